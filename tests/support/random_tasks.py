"""Small random tasks as `.team` text: `tasks()` for Hypothesis, `random_task(Random(seed))` elsewhere.

Actions are drawn as a story: each may need what an earlier one brings about, and goals ask for such
facts. So many tasks can be won, and few by waiting. Every statement is one line, for `shrink`.
"""

import re
from random import Random
from typing import NamedTuple

from hypothesis import strategies as st
from teamc.compiler.base.diagnostics import InputError

KINDS = ("safety", "finishing", "ongoing")

# {a} {b} {c} are facts that actions bring about, {h} holds at the start, and {x} {y} are any conditions.
GOALS = {
    "safety": (
        "G {h}",
        "G !({a} & {b})",
        "G ({a} -> {b})",
        "G ({a} -> X {x})",
        "G ({a} -> G {a})",
        "G ({h} | X {h})",
        "G ({h} | X {h} | X X {h})",
        "!{b} W {a}",
        "{a} R {h}",
        "G {h} & G ({a} -> X {b})",
        "G {h} | G !{a}",
    ),
    "finishing": (
        "F {a}",
        "F {a}",
        "F ({a} & {b})",
        "F ({a} & {b})",
        "F {a} & F {b}",
        "F {a} & F {b} & F {c}",
        "F {a} | F {b}",
        "{h} U {a}",
        "!{b} U {a}",
        "(!{b} U ({a} & !{b})) & F {b}",
        "F {a} & G {h}",
        "F {a} & G !({b} & {c})",
        "F {a} & G ({a} -> {b})",
        "F ({a} & F {b})",
        "F ({a} & X F !{a})",
        "F ({a} & F ({b} & F {c}))",
        "F ({a} & X {x})",
        "{x} -> F {a}",
        "X {a}",
        "X X {a}",
        "X ({x} U {a})",
    ),
    "ongoing": (
        "G F {a}",
        "G F {a} & G F !{a}",
        "G F {a} & G F !{a}",
        "G F {a} & G F {b}",
        "G F {a} & G F {b} & G F {h}",
        "G F {a} & G {h}",
        "G F {a} & F {b}",
        "G F ({a} & X !{a})",
        "G F ({a} & F {h})",
        "F G {a}",
        "F G {a} & G F {b}",
        "F G {a} | G F {b}",
        "G ({a} -> F {b})",
        "G ({a} -> F !{a})",
        "G ({a} -> F !{a}) & G F {b}",
        "G ({a} -> F {b}) & G ({c} -> F {h})",
        "G ({a} -> ({a} U {b})) & F {a}",
        "G F {x} -> G F {a}",
        "F G {h} -> F {a}",
        "(G F {x} -> G F {a}) & (G F {y} -> G F {b})",
        "G F {a} <-> G F {b}",
    ),
}


class _Variable(NamedTuple):
    name: str
    values: tuple
    start: object

    def declaration(self, unknown):
        if self.values == (False, True):
            if not unknown and not self.start:
                return f"props {self.name}"
            kind = "bool"
        elif isinstance(self.start, str):
            kind = "{" + ", ".join(self.values) + "}"
        else:
            kind = f"{self.values[0]}..{self.values[-1]}"
        return f"var {self.name}: {kind} = {'unknown' if unknown else str(self.start).lower()}"

    def equals(self, value):
        return self.becomes(value) if isinstance(value, bool) else f"({self.name} == {value})"

    def becomes(self, value):
        if isinstance(value, bool):
            return self.name if value else f"!{self.name}"
        return f"{self.name} := {value}"


class _Story:
    def __init__(self, random, variables):
        self.random = random
        self.variables = []
        for name in "pqrstuvw"[:variables]:
            numbers = random.choice([(0, 1, 2), (0, 1, 2), (0, 1, 2, 3), (-1, 0, 1)])
            words = tuple(f"{name}_{word}" for word in ("low", "mid", "high"))
            values = random.choices([(False, True), numbers, words], [8, 1.2, 0.8])[0]
            self.variables.append(_Variable(name, values, values[self.chance(0.1)]))
        self.facts = []  # Each is a variable and a value that some effect gives it.
        self.actions = []

    def chance(self, probability):
        return self.random.random() < probability

    def literal(self):
        variable = self.random.choice(self.variables)
        value = self.random.choice(variable.values)
        if isinstance(value, bool) or self.chance(0.5):
            return variable.equals(value)
        signs = ["!="] if isinstance(value, str) else ["!=", "<", ">=", "<="]
        return f"({variable.name} {self.random.choice(signs)} {value})"

    def condition(self):
        if self.chance(0.75):
            return self.literal()
        return f"({self.literal()} {self.random.choice(['&', '|', '|', '<->'])} {self.literal()})"

    def change(self, undo):
        """A variable and a value for it: with probability `undo`, a changed variable's starting value."""
        if self.facts and self.chance(undo):
            variable, _ = self.random.choice(self.facts)
            return variable, variable.start
        changes = [(each, value) for each in self.variables for value in each.values if value != each.start]
        fresh = [change for change in changes if change not in self.facts]
        return self.random.choice(fresh if fresh and self.chance(0.8) else changes)

    def effect(self, variable, value):
        name, values = variable.name, variable.values
        if value != variable.start:
            self.facts.append((variable, value))
        if isinstance(value, str) or self.chance(0.8):
            return variable.becomes(value)
        if isinstance(value, bool):
            return f"{name} := {self.random.choice([f'!{name}', self.literal()])}"
        up, down = f"min({name} + 1, {values[-1]})", f"max({name} - 1, {values[0]})"
        around = f"({name} + {1 - values[0]}) % {len(values)} + {values[0]}"
        return f"{name} := {self.random.choice([up, up, down, around])}"

    def earlier(self, apart_from):
        facts = [each.equals(value) for each, value in self.facts if each != apart_from]
        return self.random.choice(facts) if facts and self.chance(0.8) else self.condition()

    def action(self, agents, undo, together=False):
        name = f"do{len(self.actions)}"
        variable, value = self.change(undo)
        needs = [self.earlier(variable)] if self.facts and self.chance(0.5) else []
        if self.chance(0.6):
            needs.append(f"!{variable.equals(value)}".removeprefix("!!"))
        effects = [self.effect(variable, value)]
        if self.chance(0.25) and (other := self.change(0.5))[0] != variable:
            effects.append(self.effect(*other))
        self.actions.append((name, agents))
        who = ", ".join(agents) + " together" * together
        pre = f"pre {' & '.join(needs)}  " if needs else ""
        return f"action {name} by {who} {{ {pre}post {', '.join(effects)} }}"

    def rule(self, undo):
        variable, value = self.change(undo)
        name, agents = self.random.choice(self.actions)
        did, condition = f"did({self.random.choice(agents)}, {name})", self.earlier(variable)
        when = self.random.choice([did, f"{did} & {self.literal()}", f"!{did} & {condition}", condition])
        return f"rule {{ when {when}  post {self.effect(variable, value)} }}"

    def aftermath(self):
        """Rules by which an action has an effect that nobody need see, at once or some steps later."""
        name, agents = self.random.choice(self.actions)
        cause, lines = f"did({self.random.choice(agents)}, {name})", []
        for step in range(self.random.choice([0, 1, 1, 2])):
            lines += [f"props fuse{step}", f"rule {{ when {cause}  post fuse{step} }}"]
            cause = f"fuse{step}"
        self.variables.append(hidden := _Variable("unseen", (False, True), False))
        lines += ["props unseen", f"rule {{ when {cause}  post {self.effect(hidden, True)} }}"]
        if self.chance(0.6):
            lines.append(f"rule {{ when unseen  post {self.effect(*self.change(0.3))} }}")
        return lines

    def formula(self, kind):
        facts = list(dict.fromkeys(each.equals(value) for each, value in reversed(self.facts)))
        if self.chance(0.6):
            self.random.shuffle(facts)
        a, b, c = [*facts, self.literal(), self.literal(), self.literal()][:3]
        kept = self.random.choice(self.variables)
        h = self.random.choice([kept.equals(kept.start), f"!{c}", f"!({b} & {c})"])
        template = self.random.choice(GOALS[kind])
        return template.format(a=a, b=b, c=c, h=h, x=self.condition(), y=self.condition()).replace("!!", "")


def _actions(story, agents, outsiders, undo):
    random, lines = story.random, []
    count = random.randint(max(2, len(agents)), len(story.variables) + 2)
    doers = [*agents, *random.choices(agents, k=count - len(agents)), *outsiders]
    random.shuffle(doers)
    for doer in doers:
        if doer in agents and len(agents) > 1 and story.chance(0.22):
            company = sorted(random.sample(agents, random.randint(2, len(agents))))
            lines.append(story.action(company, undo, together=story.chance(0.65)))
        else:
            lines.append(story.action([doer], undo))
    if story.chance(0.15):
        lines.append("exclusive " + ", ".join(sorted(name for name, _ in random.sample(story.actions, 2))))
    return lines


def random_task(
    random,
    *,
    kind=None,
    lockstep=None,
    memoryless=None,
    full_view=None,
    agents=None,
    variables=None,
    hidden=False,
):
    """A task with one goal, named `goal`. Whatever is None is drawn. `agents` counts opponents too.

    `kind` picks the goal's template, and simplification may leave a goal of a simpler kind. With `hidden`,
    some action has a hidden or delayed effect, which the goal is likely to want or to forbid.
    """

    def drawn(value, probability):
        return random.random() < probability if value is None else value

    kind = kind or random.choices(KINDS, [2, 4, 4])[0]
    names = ["a", "b", "c", "d", "e", "f"][: agents or random.choices([1, 2, 3], [2, 5, 2])[0]]
    story = _Story(random, variables or random.choice([2, 3, 3, 4]))
    team = names[:-1] if len(names) > 1 and story.chance(0.25) else names
    undo = {"safety": 0.4, "finishing": 0.15, "ongoing": 0.45}[kind]
    restless = 0.6 if kind == "safety" else 0.25  # An invariant is work only if something threatens it.

    lines = ["timing lockstep"] * drawn(lockstep, 0.45) + ["memory none"] * drawn(memoryless, 0.3)
    lines.append("agents " + ", ".join(names))
    lines += [variable.declaration(story.chance(0.1)) for variable in story.variables]
    lines += _actions(story, names, ["environment"] * story.chance(restless), undo)
    lines += [story.rule(undo) for probability in (restless + 0.1, 0.15) if story.chance(probability)]
    lines += story.aftermath() if hidden else []
    if drawn(full_view, 0.15):
        lines.append(", ".join(names) + " sees everything")
    else:
        lines += [f"{name} sees {random.choice(story.variables).name}" for name in names if story.chance(0.5)]
    lines += [f"{name} must act" for name in names if story.chance(0.06 if name in team else 0.4)]
    who = "" if team == names and story.chance(0.7) else f"<<{', '.join(team)}>> "
    formula = story.formula(kind)
    if hidden and "unseen" not in formula:
        formula = f"({formula}) & {random.choice(['G !unseen', 'F unseen'])}"
    return "\n".join([*lines, f"goal: {who}{formula}", ""])


def tasks(**settings):
    """Takes the settings of `random_task`. Hypothesis draws only the seed; `shrink` makes a case small."""
    return st.integers(0, 2**32).map(lambda seed: random_task(Random(seed), **settings))


def _recurrences(random, place, leaves):
    if leaves == 1:
        return f"{random.choice(['G F ', 'G F ', 'F G !'])}{place()}"
    left = random.randint(1, leaves - 1)
    sign = random.choice("&|")
    return f"({_recurrences(random, place, left)} {sign} {_recurrences(random, place, leaves - left)})"


def random_maze(random, *, lockstep=None, memoryless=None, full_view=False):
    """A game on a random graph, where each agent sees only a hint of the place. Its goal is named `goal`.

    Unlike `random_task`, it often needs memory, and may ask for any Boolean combination of `G F` and `F G`.
    """
    places = range(random.randint(3, 6))
    names = ["a", "b", "c"][: random.choices([1, 2, 3], [4, 5, 1])[0]]
    team = names[:-1] if len(names) > 1 and random.random() < 0.4 else names
    hints = {name: [0, *random.choices([0, 1], k=len(places) - 1)] for name in team if not full_view}
    moves = [(name, f"{name}_{way}") for name in names for way in ("left", "right")[: random.randint(1, 2)]]

    def place():
        return "(" + " | ".join(f"at == {at}" for at in random.sample(places[1:], random.randint(1, 2))) + ")"

    lines = ["timing lockstep"] * (random.random() < 0.5 if lockstep is None else lockstep)
    lines += ["memory none"] * (random.random() < 0.3 if memoryless is None else memoryless)
    lines += ["agents " + ", ".join(names), f"var at: 0..{places[-1]} = 0"]
    lines += [f"action {move} by {name} {{ }}" for name, move in moves]
    for at in places:
        for _ in range(random.randint(1, 3)):
            dids = [f"did({name}, {move})" for name, move in random.sample(moves, min(2, len(moves)))]
            cause = random.choices(
                [dids[0], " & !".join(dids), " & ".join(dids), f"!{dids[0]}"], [8, 2, 1, 1]
            )
            to = random.choice([other for other in places if other != at])
            shown = "".join(f", hint_{name} := {hint[to]}" for name, hint in hints.items())
            lines.append(f"rule {{ when at == {at} & {cause[0]}  post at := {to}{shown} }}")
    for name in team:
        seen = "everything" if full_view else f"hint_{name}"
        lines += [f"var {seen}: 0..1 = 0"] * (not full_view) + [f"{name} sees {seen}"]
    lines += [f"{name} must act" for name in names if random.random() < (0.1 if name in team else 0.5)]
    template = random.choice(GOALS[random.choice(KINDS[1:])])
    goal = template.format(**{letter: place() for letter in "abcxy"}, h=f"!{place()}").replace("!!", "")
    if random.random() < (0.7 if full_view else 0.25):
        goal = _recurrences(random, place, random.randint(2, 4))
    return "\n".join([*lines, f"goal: <<{', '.join(team)}>> {goal}", ""])


def mazes(**settings):
    """Takes the settings of `random_maze`."""
    return st.integers(0, 2**32).map(lambda seed: random_maze(Random(seed), **settings))


_ATOM = r"!?(?:\w+|\([^()]*\))"
# A conjunct, a disjunct, an effect, an agent or a precondition.
_PIECES = (
    rf" [&|] (?:[XFG] )*{_ATOM}",
    rf"(?:[XFG] )*{_ATOM} [&|] ",
    r", !?\w+(?: := [-\w]+)?",
    r"!?\w+(?: := [-\w]+)?, ",
    r"pre .*?  ",
    r" together",
)


def shrink(text, is_interesting):
    """Drops lines and pieces of lines for as long as the text compiles and stays interesting."""

    def stays(candidate):
        try:
            return is_interesting(candidate)
        except InputError:
            return False

    while True:
        spans = [found.span() for piece in (r".*\n", *_PIECES) for found in re.finditer(piece, text)]
        smaller = next(filter(stays, (text[:start] + text[end:] for start, end in spans)), None)
        if smaller is None:
            return text
        text = smaller


# A task for random formulas: the world sets `a`, and each agent has a switch.
SWITCHES = """
timing lockstep
agents left, right
props a, b, c
rule { post a }  rule { post !a }
action flip_b by left { post b := !b }
action flip_c by right { post c := !c }
left, right sees everything
"""
