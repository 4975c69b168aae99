"""Verdicts and guarantees with probability 1, by brute force."""

from functools import cache, cached_property
from itertools import count, pairwise, product, starmap

from teamc.compiler.model import interpret
from teamc.compiler.model.ir import Step

from .end_components import end_components, has_end_component, unfold
from .game import Game
from .graphs import TooLargeError, bits_of
from .guarantees import HONEST, broken_in, dishonesty
from .play import Play
from .stepping import valuations

TEAM, WORLD, CHANCE = "team", "world", "chance"


class ChanceGame(Game):
    """A *reply* to a move is what the opponents and delays do: the weights of its draws, and their edges."""

    def __init__(self, text, goal="goal"):
        super().__init__(text, goal)
        self.replies, self.draws = cache(self.replies), cache(self.draws)

    def draws(self, state, move):
        """Each reply as its fairness, and the probability of each set of next states."""
        task, values = self.task, self.states[state]
        options = {name: self.enabled(name, state) for name in task.agent}
        options |= {name: [action] for name, action in zip(self.team, move, strict=True)}
        delays = {choice.name: choice.domain for choice in task.choices if choice not in task.chances}
        found = {}
        for actions, choices in product(valuations(options), valuations(delays)):
            if interpret.is_allowed(task, step := Step(values, actions, choices)):
                met = map(interpret.evaluator(step), (each.condition for each in task.fairness))
                fairness = sum(is_met << len(self.monitor.parts) + n for n, is_met in enumerate(met))
                weights = {}
                for drawn, weight in interpret.chance_outcomes(task, step):
                    after = tuple(sorted(set(map(self.number, interpret.successors(task, drawn)))))
                    weights[after] = weights.get(after, 0) + weight
                found[fairness, tuple(sorted(weights.items()))] = None
        return list(found)

    def outcomes(self, state, move, alone=False):
        replies = self.draws(state, move)
        return list({(each, fair): None for fair, draws in replies for after, _ in draws for each in after})

    def replies(self, position, move):
        def edge(state, fairness):
            automata, marks = self.read(position[1], state)
            return (state, automata), marks | fairness

        return [
            {tuple(edge(state, fairness) for state in after): float(weight) for after, weight in draws}
            for fairness, draws in self.draws(position[0], move)
        ]


class _Muller:
    """McNaughton's recursion with chance, after Horn, "Random fruits on the Zielonka tree" (2009)."""

    def __init__(self, game):
        self._game, self._after, self._marks = game, {}, {}
        for position in game.graph:
            for move in game.moves(position[0]):
                for reply in game.replies(position, move):
                    for draw in reply:
                        for edge in draw:
                            path = (
                                (TEAM, position),
                                (WORLD, position, move),
                                (CHANCE, tuple(reply)),
                                (WORLD, "clash", draw),
                                (WORLD, "edge", edge),
                                (TEAM, edge[0]),
                            )
                            self._marks[path[-2]] = edge[1]
                            for node, target in pairwise(path):
                                self._after.setdefault(node, set()).add(target)
        self.nodes = frozenset(self._after)
        self._before = {node: [] for node in self.nodes}
        for node, targets in self._after.items():
            for target in targets:
                self._before[target].append(node)
        self.won = cache(self.won)

    def won(self, nodes):
        """Where the team wins the subgame with probability 1."""
        if self._game.is_loss(self._present(nodes)):
            lost = nodes
            while hope := next(filter(None, map(self.won, self._avoiding(WORLD, lost))), None):
                lost -= self._attractor(TEAM, hope, lost)
                if not self._game.is_loss(self._present(lost)):
                    lost -= self.won(lost)
                    break
        else:
            lost = next(filter(None, (part - self.won(part) for part in self._avoiding(TEAM, nodes))), None)
        return self.won(nodes - self._attractor(WORLD, lost, nodes)) if lost else nodes

    def _present(self, nodes):
        return sum({mark for node in nodes for mark in bits_of(self._marks.get(node, 0))})

    def _avoiding(self, side, nodes):
        for mark in bits_of(self._present(nodes)):
            yield nodes - self._attractor(side, {n for n in nodes if self._marks.get(n, 0) & mark}, nodes)

    def _attractor(self, side, target, nodes):
        """Where the side reaches the target with a probability above 0."""
        attracted, pending = set(target), list(target)
        for node in pending:
            for source in self._before[node]:
                is_open = source in nodes and source not in attracted
                if is_open and (source[0] in (side, CHANCE) or self._after[source] & nodes <= attracted):
                    attracted.add(source)
                    pending.append(source)
        return attracted


def winning_positions(game):
    muller = _Muller(game)
    return {node[1] for node in muller.won(muller.nodes) if node[0] == TEAM}


def tables(game, key_of, keeps, tries):
    """Each way to give every key that is met one action, as its process.

    A key is an agent and what it knows, or None where the action does not matter. A table is dropped as soon
    as `keeps` refuses the process so far.
    """
    tried = count()

    def extended(table):
        if next(tried) == tries:
            raise TooLargeError

        def replies(position):
            move = tuple(table.get(key_of(agent, position)) for agent in game.team)
            return [] if None in move else game.replies(position, move)

        if keeps(process := unfold(game.starts, replies)):
            gaps = ((agent, p) for p in process for agent in game.team if key_of(agent, p) not in table)
            if not (gap := next(gaps, None)):
                yield process
                return
            for action in game.enabled(gap[0], gap[1][0]):
                yield from extended({**table, key_of(*gap): action})

    return extended({None: "wait"})


def allowed_verdicts(game, tries=300):
    region = winning_positions(game)
    if not region.issuperset(game.starts):
        return {"fails"}
    if game.is_open_book:
        return {"holds"}

    def may_win(process):
        return region.issuperset(process) and not has_end_component(process, game.is_loss, game.goal_marks)

    try:
        if any(tables(game, lambda agent, position: (agent, game.view(agent, position[0])), may_win, tries)):
            return {"holds"}
    except TooLargeError:
        return {"holds", "fails"} if game.task.memoryless else {"holds", "fails", "unknown"}
    return {"fails"} if game.task.memoryless else {"holds", "fails", "unknown"}


class ChancePlay(Play):
    def choices(self, node, move, more_marks=lambda _: 0):
        def edge(position, marks):
            currents = self.read(node[1], position[0])
            return (position, currents), marks | self._accepted(currents) | more_marks(marks)

        replies = self.game.replies(node[0], move)
        return [{tuple(starmap(edge, draw)): weight for draw, weight in each.items()} for each in replies]

    def _following_choices(self, node):
        game = self.game
        for move in () if self.is_stuck(node) else product(*self.offers(node)):
            members = zip(self._prompt, game.team, strict=True)
            joined = [(mark, game.fair_mark(a)) for mark, a in members if not self._is_missed(node, move, a)]
            yield from self.choices(
                node, move, lambda marks, joined=joined: sum(m for m, fair in joined if marks & fair == fair)
            )

    def first_choices(self, node):
        return [] if self.is_stuck(node) else self.choices(node, next(product(*self.offers(node))))

    def free_choices(self, node):
        moves = () if self.has_failed(node) else self.game.moves(node[0][0])
        return [choice for move in moves for choice in self.choices(node, move)]

    @cached_property
    def avoidable(self):
        return self.game.goal_marks | sum(self.marks)

    def can_follow_so_that(self, happens):
        ways = ((self._following_choices, self.partners_meet), (self.first_choices, self.game.is_fair))
        return any(
            has_end_component(
                unfold(self.starts, choices),
                lambda seen, fair=fair: fair(seen) and happens(seen),
                self.avoidable,
            )
            for choices, fair in ways
        )


def broken_by_chance(play):
    """As `broken_in`, but a run counts only if it takes no endless luck."""
    game, broken = play.game, broken_in(play)
    if HONEST in broken and all("fair run" in reason for _, reason in dishonesty(play)):
        free = unfold(play.starts, play.free_choices)
        if not has_end_component(free, lambda s: game.is_loss(s) and play.all_accept(s), game.goal_marks):
            del broken[HONEST]
    return broken


def is_complete(play):
    game = play.game
    if any(play.has_failed(node) and node[0] in likely(game) for node in play.episodes):
        return False
    episodes = unfold(play.starts, lambda node: [] if play.has_ended(node) else play.free_choices(node))
    return not has_end_component(
        episodes, lambda s: game.is_win(s) and not play.all_accept(s), play.avoidable
    )


@cache
def likely(game):
    """The positions from which the goal is met with a probability above 0, if everyone helps."""
    process = unfold(game.starts, lambda p: [r for move in game.moves(p[0]) for r in game.replies(p, move)])
    found = {node for nodes in end_components(process, game.is_win, game.goal_marks) for node in nodes}
    while more := {p for p, edges in game.graph.items() if any(t in found for t, _ in edges)} - found:
        found |= more
    return found
