"""Parity automata in the Hanoi Omega-Automata format, version 1."""

from ..expr import Apply, Const, Expr, Op, Var, variables_of
from .graph import Graph
from .parity import parity_automaton

_LONGEST_INLINE = 400  # A longer label that is used again gets an alias, or the text could be exponential.


def formula_to_hoa(formula: Expr, name: str) -> str:
    """The deterministic, complete parity automaton of a formula whose atoms are `Var`s."""
    alphabet, graph = parity_automaton(formula)
    propositions = variables_of(formula)
    labels = _Labels(propositions)
    body: list[str] = []
    for state, row in enumerate(graph):
        body.append(f"State: {state}")
        body.extend(
            f"[{labels.text(alphabet.condition(guard))}] {target} {{{priority}}}"
            for guard, target, priority in row
        )
    header = [
        "HOA: v1",
        f"name: {_quote(name)}",
        f"States: {len(graph)}",
        "Start: 0",
        " ".join([f"AP: {len(propositions)}", *map(_quote, propositions)]),
        *(f"Alias: @{number} {text}" for number, text in enumerate(labels.aliases)),
        *_acceptance(graph),
        "properties: trans-labels explicit-labels trans-acc colored complete deterministic",
    ]
    return "\n".join([*header, "--BODY--", *body, "--END--", ""])


def _acceptance(graph: Graph) -> tuple[str, str]:
    count = 1 + max(move.priority for row in graph for move in row)
    condition = ""
    for priority in reversed(range(count)):
        test, operator = ("Fin", "&") if priority % 2 else ("Inf", "|")
        rest = f"({condition})" if priority < count - 2 else condition
        condition = f"{test}({priority})" + (f" {operator} {rest}" if rest else "")
    return f"acc-name: parity min even {count}", f"Acceptance: {count} {condition}"


def _quote(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


class _Labels:
    def __init__(self, propositions: tuple[str, ...]) -> None:
        self.aliases: list[str] = []
        self._texts: dict[Expr, str] = {Var(name): str(number) for number, name in enumerate(propositions)}

    def text(self, guard: Expr) -> str:
        if guard not in self._texts:
            self._texts[guard] = self._write(guard)
        elif len(self._texts[guard]) > _LONGEST_INLINE:
            self.aliases.append(self._texts[guard])
            self._texts[guard] = f"@{len(self.aliases) - 1}"
        return self._texts[guard]

    def _write(self, guard: Expr) -> str:
        match guard:
            case Const(value):
                return "t" if value else "f"
            case Apply(Op.NOT, (atom,)):
                return f"!{self.text(atom)}"
            case Apply(Op.OR, members):
                return " | ".join(map(self.text, members))
            case Apply(Op.AND, members):
                return "&".join(f"({text})" if "|" in text else text for text in map(self.text, members))
            case _:
                raise ValueError(f"not a guard over propositions: {guard}")
