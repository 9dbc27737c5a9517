"""The manual's examples run, its links resolve, and the public interface is documented."""

import inspect
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import xcskit as xk
from xcskit.cli import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
PUBLIC_NAMES = [name for name in xk.__all__ if not name.isupper()]
PUBLIC_CLASSES = [getattr(xk, name) for name in PUBLIC_NAMES if inspect.isclass(getattr(xk, name))]
COMMANDS = typer.main.get_command(app).commands


def list_code_blocks(page):
    return re.findall(r"```(python|sh)\n(.*?)```", page.read_text(), re.DOTALL)


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[.,]", "", heading.lower()).replace(" ", "-") for heading in headings]


def list_parameters(public_object):
    """Return the parameter names of a function or of a class's constructor."""
    if inspect.isclass(public_object) and inspect.isfunction(public_object.__init__):
        public_object = public_object.__init__
    elif inspect.isclass(public_object) and issubclass(public_object, Exception):
        return []  # the built-in constructor has no signature
    return [name for name in inspect.signature(public_object).parameters if name != "self"]


@pytest.mark.parametrize("page", list(filter(list_code_blocks, PAGES)), ids=lambda page: page.name)
def test_code_blocks_run_in_order(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    namespace = {"__name__": "example"}
    for language, code in list_code_blocks(page):
        if language == "python":
            exec(code, namespace)
        else:
            assert subprocess.run(["sh", "-e", "-c", code]).returncode == 0, code


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    for target, anchor in re.findall(r"\]\(([\w./-]+)#?([\w-]*)\)", page.read_text()):
        assert (page.parent / target).exists()
        assert not anchor or anchor in list_anchors(page.parent / target)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_source_paths_exist(page):
    paths = re.findall(r"`((?:src|tests|examples|benchmarks)/[\w./]+)`", page.read_text())
    assert [path for path in paths if not (ROOT / path).exists()] == []


@pytest.mark.parametrize("name", PUBLIC_NAMES)
def test_public_name_has_a_docstring(name):
    assert len((getattr(xk, name).__doc__ or "").split()) >= 5


@pytest.mark.parametrize("name", PUBLIC_NAMES)
def test_public_name_is_in_the_reference(name):
    assert f"- {name}\n" in (ROOT / "docs" / "reference.md").read_text()


@pytest.mark.parametrize("name", PUBLIC_NAMES)
def test_docstring_mentions_every_parameter(name):
    public_object = getattr(xk, name)
    words = re.findall(r"\w+", public_object.__doc__)
    assert set(list_parameters(public_object)) - set(words) == set()


@pytest.mark.parametrize("public_class", PUBLIC_CLASSES)
def test_public_methods_have_docstrings(public_class):
    for name, value in vars(public_class).items():
        if inspect.isfunction(value) and not name.startswith("_"):
            assert inspect.getdoc(getattr(public_class, name)), name


@pytest.mark.parametrize("name", COMMANDS)
def test_command_and_its_options_have_help_sentences(name):
    command = COMMANDS[name]
    for item in (command, *command.params):
        assert re.fullmatch(r"[A-Z].{8,}\.", (item.help or "").strip(), re.DOTALL), item.name
