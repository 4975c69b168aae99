"""`teamc lsp`: the language server."""

from argparse import ArgumentParser, Namespace
from importlib.util import find_spec

from ..base.context import current
from ..base.diagnostics import Diagnostic, InputError

_SECONDS = 60  # A save starts solving unasked, so it must end by itself.


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="has no effect, but some editors pass it")
    parser.set_defaults(time_limit=_SECONDS)


def run(arguments: Namespace) -> int:
    if find_spec("pygls") is None:
        hint = "run `pip install pygls`, or install teamc with its `lsp` extra"
        raise InputError(Diagnostic("missing", "the language server needs pygls", hint=hint))
    from ..lsp.server import serve

    return serve(current().effort.scaled(arguments.effort), arguments.time_limit, arguments.memory_limit)
