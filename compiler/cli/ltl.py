"""`teamc ltl`: prints a formula's deterministic parity automaton."""

import sys
from argparse import ArgumentParser, Namespace

from ..base.diagnostics import Source
from ..logic.ltl.hoa import formula_to_hoa
from ..syntax.ltl import parse_ltl
from .progress import limited


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "formula",
        metavar="FORMULA",
        help="LTL, such as 'G (request -> F grant)'. GFa means G F a, so a proposition "
        'that starts with F, G or X goes in quotes: "Goal"',
    )


def run(arguments: Namespace) -> int:
    text: str = arguments.formula
    source, name = Source("formula", text), " ".join(text.split())
    sys.stdout.write(limited(arguments, lambda: formula_to_hoa(parse_ltl(source), name)))
    return 0
