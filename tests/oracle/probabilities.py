"""The best chance of success for a team that sees everything: by brute force, and by Storm."""

from copy import copy

from teamc.compiler.logic.expr import TEMPORAL, Apply, Op, walk
from teamc.compiler.model.interpret import evaluate

from .chance import tables, winning_positions
from .end_components import end_components


def best_chance(game, tries=400):
    """Of the tables with an action for each position, where the outcome is still open."""
    won, cut = winning_positions(game), copy(game)
    risky = game.winnable - won
    cut.replies = lambda position, move: game.replies(position, move) if position in risky else []

    def key_of(agent, position):
        return (agent, position) if position in risky else None

    return max(
        worst_chance(game, each, game.starts, won) for each in tables(cut, key_of, lambda _: True, tries)
    )


def worst_chance(game, process, starts, won=()):
    """By value iteration from above. A node with no choices is lost, unless it is `won`."""
    lost = {node for nodes in end_components(process, game.is_loss, game.goal_marks) for node in nodes}
    risky = [node for node, choices in process.items() if choices and node not in lost]
    values = {node: float(node in won) for node in process} | dict.fromkeys(risky, 1.0)
    change = 1
    while change > 1e-13:
        change = 0
        for node in risky:
            value = min(
                sum(weight * min(values[target] for target, _ in draw) for draw, weight in reply.items())
                for reply in process[node]
            )
            change, values[node] = max(change, values[node] - value), value
    return min(values[start] for start in starts)


def has_other_side(game):
    """Whether anything but the team and chance ever has a say."""
    replies = (game.draws(state, move) for state, _ in game.graph for move in game.moves(state))
    return any(len(some) > 1 or any(len(after) > 1 for after, _ in some[0][1]) for some in replies)


def in_prism(game):
    """The model and the property, for a game with no other side. Storm translates the formula itself."""
    states = sorted({state for state, _ in game.graph})

    def among(some):
        return "(" + (" | ".join(f"s={state}" for state in some) or "false") + ")"

    def text(formula):
        if not any(isinstance(node, Apply) and node.op in TEMPORAL for node in walk(formula)):
            return among(state for state in states if evaluate(formula, game.states[state]))
        parts = list(map(text, formula.args))
        if formula.op in (Op.AND, Op.OR, Op.UNTIL):
            return "(" + f" {formula.op} ".join(parts) + ")"
        forms = {
            Op.IMPLIES: "(!{0} | {1})",
            Op.IFF: "(({0} & {1}) | (!{0} & !{1}))",
            Op.RELEASE: "(!(!{0} U !{1}))",
            Op.WEAK_UNTIL: "(({0} U {1}) | (G {0}))",
        }
        return forms.get(formula.op, f"({formula.op} {{0}})").format(*parts)

    commands = {
        f"[] s={state} -> " + " + ".join(f"{weight}: (s'={after})" for (after,), weight in draws) + ";": None
        for state in states
        for move in game.moves(state)
        for _, draws in game.draws(state, move)
    }
    starts = among(state for state, _ in game.starts)
    lines = [
        "mdp",
        "module task",
        f"s: [0..{states[-1] + 1}];",
        *commands,
        "endmodule",
        f"init {starts} endinit",
    ]
    return "\n".join(lines), f"Pmax=? [ {text(game.formula)} ]"
