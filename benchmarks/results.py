"""The writer of docs/results.md, which has one section for each benchmark."""

import re
from collections.abc import Iterable
from pathlib import Path

RESULTS_PATH = Path(__file__).parents[1] / "docs" / "results.md"
_HEADER = """# Results

`make bench` writes this page: a section for each benchmark, under its method.
[benchmarks.md](benchmarks.md) describes the machine and the data.
"""
_SECTION_PATTERN = re.compile(r"^## (\S+)\n(.*?)(?=^## |\Z)", re.MULTILINE | re.DOTALL)


def write_section(title: str, method: str, lines: Iterable[str]) -> None:
    """Add or replace one section, keeping the others. Sections are sorted by title.

    Args:
        title: The benchmark's "group.name".
        method: A description of what is measured and how.
        lines: The results, which become a bulleted list.
    """
    text = RESULTS_PATH.read_text() if RESULTS_PATH.exists() else ""
    bodies = dict(_SECTION_PATTERN.findall(text))
    bulleted_list = "".join(f"- {line}\n" for line in lines)
    bodies[title] = f"\n{method}\n\n{bulleted_list}"
    sections = [f"## {name}\n{body.rstrip()}\n" for name, body in sorted(bodies.items())]
    RESULTS_PATH.write_text("\n".join([_HEADER, *sections]))
