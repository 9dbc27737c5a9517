"""Copies definitions out of xcskit's modules, so that exported Python runs the same code."""

import ast
import functools
import importlib
import inspect
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_PACKAGE_PREFIX = "xcskit."


class _ModuleIndex(NamedTuple):
    """The top-level names of a module.

    Attributes:
        definitions: The source code of each function, class and constant, and the names it reads.
        imports: The module that each imported name comes from, and the statement that imports it.
    """

    definitions: dict[str, tuple[str, list[str]]]
    imports: dict[str, tuple[str, str]]


def collect_definitions(module_name: str, names: Iterable[str]) -> tuple[list[str], list[str]]:
    """Return the source code of `names`, and of all that they use within the package.

    A name that the module defines replaces one of the same name in any other module. Names that
    only annotations use are omitted.

    Returns:
        The sorted import statements, and the definitions, each after those that it uses.
    """
    overrides = _index_module(module_name).definitions
    visited_names = set()
    imports = set()
    definitions = []

    def visit_name(owner_name: str, name: str) -> None:
        index = _index_module(module_name if name in overrides else owner_name)
        if name in index.imports:
            origin_name, statement = index.imports[name]
            if origin_name.startswith(_PACKAGE_PREFIX):
                visit_name(origin_name, name)
            else:
                imports.add(statement)
        elif name in index.definitions and name not in visited_names:
            visited_names.add(name)
            source, used_names = index.definitions[name]
            for used_name in used_names:
                visit_name(module_name if name in overrides else owner_name, used_name)
            definitions.append(source)

    for name in names:
        visit_name(module_name, name)
    return sorted(imports, key=lambda line: (line.startswith("from"), line)), definitions


@functools.cache
def _index_module(module_name: str) -> _ModuleIndex:
    source = inspect.getsource(importlib.import_module(module_name))
    lines = source.splitlines()
    index = _ModuleIndex({}, {})
    for node in ast.parse(source).body:
        match node:
            case ast.Import(names=[alias]):
                index.imports[alias.asname or alias.name] = (alias.name, ast.unparse(node))
            case ast.ImportFrom(module=str(origin_name)):
                for alias in node.names:
                    statement = f"from {origin_name} import {alias.name}"
                    index.imports[alias.name] = (origin_name, statement)
            case (
                ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.Assign([ast.Name(name)])
            ):
                first_node = next(iter(getattr(node, "decorator_list", ())), node)
                text = "\n".join(lines[first_node.lineno - 1 : node.end_lineno])
                index.definitions[name] = (text, list(_iter_used_names(node)))
    return index


def _iter_used_names(node: ast.AST) -> Iterator[str]:
    """Yield the names in `node`, other than those in annotations."""
    if isinstance(node, ast.Name):
        yield node.id
    annotations = (getattr(node, "annotation", None), getattr(node, "returns", None))
    for child in ast.iter_child_nodes(node):
        if child not in annotations:
            yield from _iter_used_names(child)
