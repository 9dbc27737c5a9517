"""Rendering the results of experiments as an HTML page, PNG figures and CSV tables."""

import html
import re
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from xcskit import __version__
from xcskit.experiments.reproduction.result import Claim, ExperimentResult, Verdict
from xcskit.exporters.html import render_image_tag, render_page, render_png

REPORT_FILE_NAME = "report.html"
_CSS_CLASSES = {
    Verdict.AGREES: "agrees",
    Verdict.DIFFERS: "differs",
    Verdict.FITTED: "fitted",
    Verdict.NOT_TESTED: "not",
}


def render_files(
    results: Mapping[str, ExperimentResult], seed_count: int, is_quick: bool
) -> dict[str, bytes]:
    """Render the report, which embeds its figures, and a file for each figure and table.

    Args:
        results: The result of each experiment, by the title of its section.
        seed_count: The number of seeds, which the report states.
        is_quick: Whether the budgets were reduced, which the report states.

    Returns:
        The content of each file by its name, with the report last.
    """
    files = {}
    body = [_render_introduction(seed_count, is_quick)]
    for section_title, result in results.items():
        images = {title: render_png(figure) for title, figure in result.figures.items()}
        for title, image in images.items():
            files[f"{_make_file_stem(title)}.png"] = image
        for title, table in result.tables.items():
            files[f"{_make_file_stem(title)}.csv"] = render_csv(table)
        body.append(f"<h2>{html.escape(section_title)}</h2>")
        body.extend(_render_section(result, images))
    files[REPORT_FILE_NAME] = render_page("The papers, reproduced", body).encode()
    return files


def render_csv(table: pd.DataFrame) -> bytes:
    """Return `table` as UTF-8 CSV, without its index."""
    return table.to_csv(index=False).encode()


def _render_introduction(seed_count: int, is_quick: bool) -> str:
    scope = "reduced budgets and smaller problems" if is_quick else "full budgets"
    return (
        f"<p>xcskit {__version__}, {seed_count} seeds, {scope}. "
        "Lines are means over seeds, and bands span the 10th to the 90th percentile. "
        "A layer's curve shows the accuracy of its population, and ends with that of the accepted "
        "function. Claims are tested with the papers' settings. A claim marked fitted is not "
        "reproduced: a parameter that the paper omits was tuned to give its result.</p>"
    )


def _render_section(result: ExperimentResult, images: Mapping[str, bytes]) -> Iterator[str]:
    """Yield the HTML of one experiment, with the PNG `images` of its figures."""
    yield from _render_claims(result.claims)
    for title, image in images.items():
        yield f"<h3>{html.escape(title)}</h3>{render_image_tag(image, title)}"
    for title, formula in result.formulas.items():
        yield f"<h3>{html.escape(title)}</h3><pre>{html.escape(formula)}</pre>"
    for title, table in result.tables.items():
        table_html = table.to_html(index=False, na_rep="", border=0)
        yield f'<h3>{html.escape(title)}</h3><div class="wide">{table_html}</div>'


def _render_claims(claims: Sequence[Claim]) -> Iterator[str]:
    yield "<table><tr><th>Published<th>With the paper's settings<th>Verdict<th>With the aids"
    for claim in claims:
        yield f"<tr><td>{html.escape(claim.published)}<td>{html.escape(claim.measured)}"
        yield f'<td class="{_CSS_CLASSES[claim.verdict]}">{claim.verdict}'
        yield f"<td>{html.escape(claim.aided)}"
    yield "</table>"


def _make_file_stem(title: str) -> str:
    """Convert a title to a file name without a suffix.

    >>> _make_file_stem("Table 4: large problems")
    'table-4'
    """
    main_title = re.split(r"[:(,]", title)[0]
    return "-".join(re.findall(r"\w+", main_title.lower()))
