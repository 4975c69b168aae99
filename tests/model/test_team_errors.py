"""Each kind of error in a `.team` file, and the limits. UPDATE_SNAPSHOTS=1 rewrites the snapshots."""

import os
from io import StringIO

import pytest
from rich.console import Console
from support.places import ROOT
from teamc.compiler.base.diagnostics import Diagnostic, InputError, Label, Source, Span
from teamc.compiler.base.findings import MOST_FINDINGS
from teamc.compiler.cli.diagnostics import diagnostic_json, print_diagnostics
from teamc.compiler.loading import load, loads
from teamc.compiler.logic.expr import walk
from teamc.compiler.model.printing import show_task
from teamc.compiler.model.team import errors, limits
from teamc.compiler.model.team.symbols import Meter

SNAPSHOTS = ROOT / "tests" / "snapshots" / "team"


def rendered(diagnostics, width=110):
    output = StringIO()
    print_diagnostics(Console(file=output, width=width, color_system=None), diagnostics)
    return output.getvalue()


def refusal(text):
    with pytest.raises(InputError) as caught:
        loads(text)
    return caught.value.diagnostics


@pytest.mark.parametrize("path", sorted(SNAPSHOTS.glob("*.team")), ids=lambda path: path.stem)
def test_snapshot(path, monkeypatch):
    monkeypatch.chdir(SNAPSHOTS)
    with pytest.raises(InputError) as caught:
        load(path.name)
    text, expected = rendered(caught.value.diagnostics), path.with_suffix(".err")
    if os.environ.get("UPDATE_SNAPSHOTS"):
        expected.write_text(text, encoding="utf-8")
    assert text == expected.read_text(encoding="utf-8")


def test_each_kind_of_error_has_a_snapshot():
    problems = [problem for problem in vars(errors).values() if isinstance(problem, errors.Problem)]
    codes = {problem.code for problem in problems if problem.severity == "error"}
    assert codes <= {path.stem.replace("_", "-") for path in SNAPSHOTS.glob("*.err")}


def test_a_bad_declaration_causes_no_further_errors():
    (error,) = refusal("""
        const N = M
        agents robot[1..N]
        props home[1..N]
        for i in 1..N { action go[i] by robot[i] { post home[i] } }
        exclusive go
        rule { when did(robot[1], go[1]) }
        goal: <<robot>> F home[N]
    """)
    assert error.labels[0].span.text == "M"


def doubling(first, step):
    return "\n".join([first, *(step.format(new=n + 1, old=n) for n in range(60))])


TOO_LARGE = {
    "family": "props p[1..10000000000]",
    "product of indices": "props p[1..1000, 1..1000, 1..1000]",
    "declarations": "props p[1..300000]",
    "agents": "agents a[1..5000]",
    "brackets": "check: " + "(" * 100_000 + "true" + ")" * 100_000,
    "negations": "check: " + "!" * 300 + "true",
    "operators that may be names": "props p goal: " + "X (" * 1000 + "p" + ")" * 1000,
    "loops": "for i in 1..1 {" * 1000 + "}" * 1000,
    "products": "var x: 0..1 check: x" + " * x" * 1000 + " > 0",
    "literal": "const N = " + "9" * 10_000,
    "squares": doubling("const N0 = 2", "const N{new} = N{old} * N{old}"),
    "def": doubling("props p def d0 = p", "def d{new} = d{old} <-> X d{old}") + " goal: d60",
    "words": "props p check: p" + "&p" * 300_000,
}


@pytest.mark.parametrize("name", TOO_LARGE)
def test_what_is_too_large_is_refused(name):
    assert [error.code for error in refusal(TOO_LARGE[name])] == ["limit"]


@pytest.mark.parametrize("operator", ["&", "|", "+", "-"])
def test_long_chains_are_flat(operator):
    operand, end = ("x[{}]", " > 0") if operator in "+-" else ("x[{}] > 0", "")
    chain = f" {operator} ".join(operand.format(i) for i in range(1500))
    (query,) = loads(f"var x[0..1499]: 0..1 check: {chain}{end}").queries
    assert max(len(getattr(node, "args", ())) for node in walk(query.formula)) >= 1499


@pytest.mark.parametrize(
    "opening, closing",
    [("X ", ""), ("p & (q | ", ")"), ("if p then q else ", ""), ("any(i in 1..1: X ", ")")],
)
def test_deep_nesting_within_the_limit_loads(opening, closing):
    depth = limits.MOST_DEPTH // 2 - 1
    assert show_task(loads(f"props p, q goal: {opening * depth}p{closing * depth}")).count("\n") == 8


def test_only_so_many_errors_are_reported():
    assert len(refusal("check: " + " & ".join(f"p{i}" for i in range(500)))) == MOST_FINDINGS


def marking(text, part, message="wrong"):
    start = text.index(part)
    return Diagnostic("test", message, (Label(Span(Source("f.team", text), start, start + len(part))),))


def test_marks_stand_under_the_span_after_tabs_and_wide_letters():
    assert rendered([marking("\t門 & 窓口 | p", "窓口")]).splitlines()[2:4] == [
        "1 |     門 & 窓口 | p",
        "  |          ^^^^",
    ]


@pytest.mark.parametrize("part", ["here", "here" + "y" * 500])
def test_a_long_line_is_cut_around_the_span(part):
    line, marks = rendered([marking("x" * 5000 + part + "z" * 5000, part)], width=60).splitlines()[2:4]
    assert len(marks) <= len(line) <= 60
    assert marks.index("^") == line.index("here")


def test_text_is_neither_markup_nor_control_codes():
    text = rendered([marking("p[bold] \x1b[2J :smile:", "p[bold]", message="no `[/red]`")])
    assert "error: no `[/red]`" in text
    assert r"p[bold] \x1b[2J :smile:" in text


def test_json():
    (error,) = refusal("props yellow\ncheck: !yelow")
    place = {"file": "<string>", "line": 2, "column": 9}
    assert diagnostic_json(error) == {
        "severity": "error",
        "code": "unknown-name",
        "message": "`yelow` is not declared",
        **place,
        "labels": [{**place, "end_line": 2, "end_column": 14, "text": ""}],
        "notes": [],
        "hint": "did you mean `yellow`?",
    }


@pytest.mark.parametrize(
    "text",
    [
        TOO_LARGE["def"],
        "const N = 99999 props p for i in 1..100 { rule { when all(j in 1..N + 1: p) } }",
        "agents a props p action go[1..9999] by a { post all(i in 1..999: p) }",
    ],
    ids=["def", "loop", "family"],
)
def test_what_is_surely_too_large_is_not_written_out(text, monkeypatch):
    sizes, add = [], Meter.add
    monkeypatch.setattr(Meter, "add", lambda meter, size: sizes.append(size) or add(meter, size))
    assert "written out" in refusal(text)[0].message
    assert sum(sizes) < 1000


@pytest.mark.parametrize(
    "text",
    [
        "for i in 1..999 where i == 1 { rule { when all(j in 1..9999: p) } }",
        "for i in 1..0 { rule { when all(j in 1..9999, k in 1..9999: p) } }",
        "const N = 9999 for N in 1..2 { rule { when all(j in 1..N, k in 1..N: p) } }",
        "const N = 9999 def f(N) = all(j in 1..N, k in 1..N: p) check: f(2)",
        "def first(x, y) = x check: first(p, all(j in 1..9999, k in 1..9999: p))",
    ],
    ids=["where", "no rounds", "index", "parameter", "unused argument"],
)
def test_what_only_looks_too_large_loads(text):
    assert list(loads(f"props p {text}").variable) == ["p"]


def test_the_limit_holds_where_the_size_cannot_be_foreseen():
    (error,) = refusal("props p check: all(i in 1..2, j in 1..i * 250000: p)")
    assert "this statement has more than" in error.message


def test_an_equilibrium_stands_only_at_the_top():
    assert "just after `:`" in refusal("props p check: !equilibrium F p")[0].hint
