"""Random games as tables, with goals whose parity automata are written out by hand."""

from dataclasses import dataclass, replace
from itertools import product

# For each pattern, its automaton: (state, p, q) -> (next state, priority). The least recurring priority
# must be even. State 0 is the first; in most, 1 has won and 2 has lost.
PATTERNS = {
    "F {p}": lambda at, p, q: (1, 0) if at or p else (0, 1),
    "G {p}": lambda at, p, q: (2, 1) if at or not p else (0, 0),
    "G F {p}": lambda at, p, q: (0, 0 if p else 1),
    "F G {p}": lambda at, p, q: (0, 2 if p else 1),
    "{p} U {q}": lambda at, p, q: (1, 0) if at == 1 or (at == 0 and q) else (0 if at == 0 and p else 2, 1),
    "X {p}": lambda at, p, q: (3, 1) if at == 0 else (1, 0) if at == 1 or (at == 3 and p) else (2, 1),
    "G ({p} -> F {q})": lambda at, p, q: (1, 1) if (at or p) and not q else (0, 0),
    "F G {p} | F G {q}": lambda at, p, q: (at, 2) if (q if at else p) else (int(not at), 1),
    "G F {p} -> G F {q}": lambda at, p, q: (0, 0 if q else 1 if p else 2),
}


@dataclass(frozen=True)
class Condition:
    text: str
    states: frozenset


@dataclass(frozen=True)
class Goal:
    pattern: str
    p: Condition
    q: Condition
    negated: bool = False

    def __invert__(self):
        return replace(self, negated=not self.negated)

    def __str__(self):
        return f"{'!' * self.negated}({self.pattern.format(p=self.p.text, q=self.q.text)})"

    def read(self, at, state):
        at, priority = PATTERNS[self.pattern](at, state in self.p.states, state in self.q.states)
        return at, priority + self.negated


NEVER = Condition("false", frozenset())
ANYTHING = ~Goal("F {p}", NEVER, NEVER)


@dataclass(frozen=True, eq=False)
class Table:
    """States are numbers, and 0 is the first. Action 0 is `wait`, and action 1 of player 0 is `p0_1`."""

    model: list  # The lines of a `.team` file that say the same as the next two fields.
    enabled: list  # For each state and player, its actions.
    after: dict  # From a state and a joint action.
    wants: list
    formula: Goal

    @property
    def players(self):
        return range(len(self.wants))

    def moves(self, state):
        return product(*self.enabled[state])

    def deviations(self, state, move, player):
        return {self.after[state, swapped(move, player, action)] for action in self.enabled[state][player]}

    def __str__(self):
        players = (f"agents p{i}  p{i} sees everything  p{i} wants {self.wants[i]}" for i in self.players)
        queries = [f"goal some: equilibrium {self.formula}", f"check all: every equilibrium {self.formula}"]
        return "\n".join(["timing lockstep", *players, *self.model, *queries])


def swapped(move, player, action):
    return (*move[:player], action, *move[player + 1 :])


def number_of(state):
    return state["s"] if "s" in state else sum(value << int(name[1]) for name, value in state.items())


def move_of(actions):
    return tuple(0 if action == "wait" else int(action[-1]) for action in actions.values())


def random_table(random):
    players = range(random.randint(2, 3))
    shape = random.choice((_any_graph, _one_way_graph, _propositions))
    model, enabled, after, condition = shape(random, players)

    def goal():
        return Goal(random.choice(list(PATTERNS)), condition(), condition(), random.random() < 0.3)

    wants = [goal() for _ in players]
    if shape is _one_way_graph:
        wants[0] = Goal(random.choice(("F {p}", "G F {p}", "F G {p}")), _among([len(enabled) - 1]), NEVER)
    if shape is _one_way_graph or random.random() < 0.4:
        wants[1] = ~wants[0]
    return Table(model, enabled, after, wants, goal() if random.random() < 0.5 else ANYTHING)


def _any_graph(random, players):
    states = range(random.randint(3, 5))
    choices = [(0,), (0, 1), (0, 1), (0, 1), (0, 1, 2)]
    enabled = [[random.choice(choices) for _ in players] for _ in states]
    after = {(state, move): random.choice(states) for state in states for move in product(*enabled[state])}
    return _one_variable(random, enabled, after)


def _one_way_graph(random, players):
    """Every run ends in one of the last two states. A choice is for good, so equilibria are rarer."""
    states = range(random.randint(3, 5))
    enabled = [[(0, 1) if state in states[:-2] else (0,) for _ in players] for state in states]
    after = {
        (state, move): random.choice(states[state + 1 :]) if state in states[:-2] else state
        for state in states
        for move in product(*enabled[state])
    }
    return _one_variable(random, enabled, after)


def _among(states):
    return Condition(f"({' | '.join(f's == {s}' for s in sorted(states)) or 'false'})", frozenset(states))


def _one_variable(random, enabled, after):
    states, players = range(len(enabled)), range(len(enabled[0]))
    model = [f"var s: 0..{states[-1]} = 0"]
    actions = list(product(players, (1, 2)))
    for i, action in actions:
        where = _among([state for state in states if action in enabled[state][i]])
        model.append(f"action p{i}_{action} by p{i} {{ pre {where.text} }}")
    for (state, move), target in after.items():
        chosen = (f"{'!' * (move[i] != action)}did(p{i}, p{i}_{action})" for i, action in actions)
        model.append(f"rule {{ when s == {state} & {' & '.join(chosen)}  post s := {target} }}")
    return model, enabled, after, lambda: _among(random.sample(states, random.randint(1, len(states) - 1)))


def _propositions(random, players):
    """Three propositions, which need not bear on each other. Each is one player's, or can only be set."""
    states = range(8)

    def literal():
        bit, value = random.randrange(3), random.randrange(2)
        return Condition(f"{'!' * (1 - value)}v{bit}", frozenset(s for s in states if s >> bit & 1 == value))

    model, pres, effects = ["props v0, v1, v2"], {}, {}
    toggled = {i for i in players if random.random() < 0.5}
    for i, action in product(players, (1, 2)):
        pre = literal() if random.random() < 0.6 else Condition("true", frozenset(states))
        shared = sorted({0, 1, 2} - toggled)
        bit, value = (i, 2 - action) if i in toggled else (random.choice(shared), 1)
        pres[i, action], effects[i, action] = pre.states, (bit, value)
        model.append(f"action p{i}_{action} by p{i} {{ pre {pre.text}  post {'!' * (1 - value)}v{bit} }}")
    enabled = [[(0, *(a for a in (1, 2) if state in pres[i, a])) for i in players] for state in states]
    for i in (i for i in players if random.random() < 0.2):
        model.append(f"p{i} must act")
        for row in enabled:
            row[i] = row[i][1:] or (0,)

    def result(state, move):
        for bit, value in (effects[i, move[i]] for i in players if move[i]):
            state = state & ~(1 << bit) | value << bit
        return state

    after = {(state, move): result(state, move) for state in states for move in product(*enabled[state])}
    return model, enabled, after, literal
