"""Fuzzes one parser with atheris: `python benchmarks/fuzz.py team|ltl|ispl|srml CPU_SECONDS CORPUS_FOLDER`.

Any exception but `InputError` is a finding, and its input is written to the current folder. The project's own
files are the seeds. Further arguments go to libFuzzer.
"""

import os
import re
import sys
import time
from contextlib import suppress
from pathlib import Path
from random import Random

import atheris

with atheris.instrument_imports(include=["teamc"]):
    import teamc.compiler.model.ispl.lower
    import teamc.compiler.model.srml
    import teamc.compiler.model.team.lower  # noqa: F401
    from teamc.compiler.base.budget import LimitError, time_limit
    from teamc.compiler.base.context import Context
    from teamc.compiler.base.diagnostics import Diagnostic, InputError, Source
    from teamc.compiler.formatter import format_text
    from teamc.compiler.loading import STDLIB, loads, read_source, source_of
    from teamc.compiler.lsp.analysis import Analysis
    from teamc.compiler.syntax.ltl import parse_ltl
    from teamc.compiler.syntax.team.parser import parse_partly
    from teamc.compiler.syntax.team.tokens import comments

ROOT = Path(__file__).resolve().parent.parent
WORK = 500_000  # A few bytes can ask for a task that takes minutes to write out.
SUFFIXES = {"team": ".team", "ispl": ".ispl", "srml": ".rml"}
FORMULAS = ["G (a -> F[2:5] b) & X[3] !c", '[]<> "x == 3" U GFa xor b\u0304', "a M b <-> (c R 1) W G[1:] ~d"]


def analysed(text: str) -> Analysis:
    """A `use` opens no file of this machine but the patterns."""
    main = Path("fuzzed.team")

    def read(path: Path) -> Source:
        if path == STDLIB / "patterns.team":
            return read_source(path)
        if not re.fullmatch(r"\w+\.team", str(path)):
            raise InputError(Diagnostic("file", f"there is no file {path}"))
        return source_of(str(path), text if path == main else "const USED = 2")

    return Analysis(main, read)


def comments_of(text: str) -> list[str]:
    source = source_of("fuzzed", text)
    return [span.text.rstrip() for span in comments(source, parse_partly(source).tokens)]


def team(text: str) -> None:
    analysis = analysed(text)
    task, found = analysis.lowered()
    assert all(each.span.text.isidentifier() for each in analysis.occurrences)
    assert not (task and analysis.program.errors)
    if (formatted := format_text("fuzzed", text)) != text:
        assert format_text("fuzzed", formatted) == formatted
        assert comments_of(formatted) == comments_of(text)
        after, later = analysed(formatted).lowered()
        assert (after, [each.code for each in later]) == (task, [each.code for each in found])


def run(language: str, text: str) -> None:
    with Context().entered(), time_limit(None, work=WORK), suppress(InputError, LimitError):
        if language == "team":
            team(text)
        elif language == "ltl":
            parse_ltl(Source("formula", text))
        else:
            loads(text, format=language)


def seeds(language: str) -> list[str]:
    if language == "ltl":
        return FORMULAS
    paths = ROOT.glob(f"[!.]*/**/*{SUFFIXES[language]}")
    return [path.read_text(encoding="utf-8", errors="replace") for path in paths]


def main(language: str, seconds: str, corpus: str, *options: str) -> None:
    texts = seeds(language)
    grammar = (ROOT / "grammar" / f"{language}.lark").read_text(encoding="utf-8")
    words = sorted(
        {*re.findall(r'"([^"\s]+)"', grammar), *re.findall(r"\w+|\S", " ".join(texts)), "\n", "#\n"}
    )
    Path(corpus).mkdir(parents=True, exist_ok=True)
    for number, text in enumerate(texts):
        Path(corpus, f"seed{number}").write_text(text, encoding="utf-8")

    def mutate(data: bytes, most: int, seed: int) -> bytes:
        """Changes to whole words keep more inputs past the parser than changes to bytes do."""
        random = Random(seed)
        if random.random() < 0.3:
            return atheris.Mutate(data, most)
        pieces = re.findall(r"\s*(?:\w+|\S)", data.decode(errors="replace")) or [""]
        at, start = random.randrange(len(pieces)), random.randrange(len(pieces))
        new = [[], [f" {random.choice(words)} "], pieces[start : start + random.choice((1, 1, 3, 12))]]
        pieces[at : at + random.choice((0, 1, 1, 3))] = random.choice(new)
        return "".join(pieces).encode()[:most]

    def attempt(data: bytes) -> None:
        if time.process_time() > float(seconds):
            print("no finding", flush=True)
            os._exit(0)
        run(language, data.decode(errors="replace"))

    atheris.Setup([sys.argv[0], corpus, "-max_len=1500", *options], attempt, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
