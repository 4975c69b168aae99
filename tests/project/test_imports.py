"""Imports run one way."""

import ast
from collections import Counter
from graphlib import TopologicalSorter

import pytest
from support.places import ROOT

# Each part may import only those before it. So the certifier imports no search.
LAYERS = """
    runtime grammar stdlib
    base logic syntax model game certify solve machines pipeline emit
    loading explain simulate testing draw train formatter driver lsp __init__ cli
""".split()  # noqa: SIM905
SYNTAX_NODES = {"Action", "Coalition", "Const", "Number", "Query", "Rule", "Word"}


def imports(path):
    """Each module that a source file imports, at any depth, as a tuple of names from the top of the tree."""
    here = path.relative_to(ROOT).parts
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (tuple(alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = (
                *(here[: -node.level] if node.level else ()),
                *filter(None, (node.module or "").split(".")),
            )
            yield from ((*start, alias.name) for alias in node.names)


def part(names):
    return names[1].removesuffix(".py") if names[0] == "compiler" else names[0]


def importers(library):
    sources = (path for folder in ("compiler", "runtime") for path in (ROOT / folder).rglob("*.py"))
    return {p.relative_to(ROOT).as_posix() for p in sources if any(n[0] == library for n in imports(p))}


@pytest.mark.parametrize("folder", ["compiler", "runtime"])
def test_each_part_imports_only_those_beneath_it(folder):
    upward = [
        f"{path.relative_to(ROOT)} imports {'.'.join(names)}"
        for path in (ROOT / folder).rglob("*.py")
        for names in imports(path)
        if names[0] in ("compiler", "runtime", "grammar", "stdlib")
        and LAYERS.index(part(names)) > LAYERS.index(part(path.relative_to(ROOT).parts))
    ]
    assert not upward


def modules():
    paths = (path for folder in ("compiler", "runtime") for path in (ROOT / folder).rglob("*.py"))
    return {tuple(n for n in p.relative_to(ROOT).with_suffix("").parts if n != "__init__"): p for p in paths}


def test_no_modules_import_each_other_even_inside_functions():
    known = modules()
    needs = {
        module: {names if names in known else names[:-1] for names in imports(path)} - {module}
        for module, path in known.items()
    }
    TopologicalSorter(needs).prepare()  # Its error lists a cycle.


def test_class_names_are_unique():
    """But for the syntax nodes that are read as `tree.Action`, beside what they lower to."""
    classes = [
        (node.name, module == ("compiler", "syntax", "team", "tree"))
        for module, path in modules().items()
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ClassDef)
    ]
    counts = Counter(name for name, is_syntax in classes if not (is_syntax and name in SYNTAX_NODES))
    assert [name for name, count in counts.items() if count > 1] == []


def test_each_solver_library_is_behind_one_module():
    assert importers("oxidd") == {"compiler/logic/oxidd_core.py"}
    assert importers("pysat") == {"compiler/logic/sat.py"}


def test_the_source_imports_itself_by_relative_names():
    assert not importers("teamc")
