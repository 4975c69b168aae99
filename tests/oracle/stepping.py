"""Two ways to step a task. Each gives a step's next values, and the fairness conditions that it misses."""

import re
from collections import defaultdict
from itertools import combinations, product
from typing import NamedTuple

from teamc.compiler.model import interpret
from teamc.compiler.model.ir import Step


def valuations(domains):
    return [dict(zip(domains, values, strict=True)) for values in product(*domains.values())]


class Lowered:
    """By the compiler's intermediate form, so for any task."""

    def __init__(self, task):
        self._task = task
        self._choices = valuations({choice.name: choice.domain for choice in task.choices})
        self.fairness = [each.agent or number for number, each in enumerate(task.fairness)]

    def view(self, agent):
        return self._task.agent[agent].view

    def company(self, agent, action):
        return {agent, *self._task.agent[agent].action[action].partners}

    def enabled(self, agent, values):
        return interpret.enabled_actions(self._task.agent[agent], values)

    def outcomes(self, values, actions):
        for choices in self._choices:
            step = Step(values, actions, choices)
            if interpret.is_allowed(self._task, step):
                value, pairs = interpret.evaluator(step), zip(self.fairness, self._task.fairness, strict=True)
                missed = {name for name, each in pairs if not value(each.condition)}
                yield from ((after, missed) for after in interpret.successors(self._task, step))


_NAMES = r"\w+(?:, \w+)*"
_TERM = r"(?:<->|:=|[<>=!]=|-(?!>)|[<>](?= )|[\w !&|()+%,])+?"
_OPERAND = r"!*(?:\w+|\([^()]*\))"
_STATEMENTS = {
    "setting": r"(timing lockstep|memory none)",
    "agents": rf"agents ({_NAMES})",
    "declaration": rf"(?:props {_NAMES}|var \w+: (?:bool|-?\d+\.\.\d+|\{{{_NAMES}\}}) = [-\w]+)",
    "action": rf"action (\w+) by ({_NAMES})( together)? \{{ (?:pre ({_TERM})  )?(?:post ({_TERM}) )?\}}",
    "rule": rf"rule \{{ when ({_TERM})  post ({_TERM}) \}}",
    "exclusive": rf"exclusive ({_NAMES})",
    "sees": rf"({_NAMES}) sees ({_NAMES})",
    "must act": r"(\w+) must act",
    "assumption": r"assume [ !&|()<>=XFGUWR\w-]*",
    "query": r"(?:goal|check): (?!.*\b(?:sees|must|exclusive|timing|memory|props|agents|init)\b)[^:{]*",
}


def _python(expression):
    text = re.sub(rf"({_OPERAND}) <-> ({_OPERAND})", r"(\1) == (\2)", expression)
    text = re.sub(r"did\((\w+), (\w+)\)", r"(('\1', '\2') in did)", text)
    text = re.sub("!(?!=)", " not ", text).replace("&", " and ").replace("|", " or ")
    return compile(text.strip(), "<task>", "eval")


def _effects(text):
    found = []
    for effect in filter(None, re.split(r", (?![^()]*\))", text or "")):
        name, _, value = effect.partition(" := ")
        found.append((name.lstrip("!"), _python(value or str(name[0] != "!"))))
    return found


class _Action(NamedTuple):
    agents: tuple
    is_joint: bool
    pre: object
    post: list
    words: set


class Written:
    """By "What a task means" in the manual, for the statements that `random_tasks` writes, one to a line.

    Of the compiler's reading it takes only the variables and their values.
    """

    def __init__(self, task, statements):
        self._constants = {v: v for each in task.variables for v in each.domain if isinstance(v, str)}
        self._constants |= {"true": True, "false": False}
        self._variables = list(task.variable)
        self._is_lockstep = ("timing lockstep",) in statements["setting"]
        self._actions = {
            name: _Action(
                tuple(who.split(", ")),
                bool(together),
                _python(pre or "true"),
                _effects(post),
                set(re.findall(r"\w+", f"{pre} {post}")),
            )
            for name, who, together, pre, post in statements["action"]
        }
        self._rules = [(_python(when), _effects(post)) for when, post in statements["rule"]]
        self._exclusive = [names.split(", ") for (names,) in statements["exclusive"]]
        self._sees = [(who.split(", "), what.split(", ")) for who, what in statements["sees"]]
        self._restless = {name for (name,) in statements["must act"]}
        doers = {agent for action in self._actions.values() for agent in action.agents}
        self.fairness = [] if self._is_lockstep else [name for name in task.agent if name in doers]

    def view(self, agent):
        seen = {word for each in self._actions.values() if agent in each.agents for word in each.words}
        seen |= {name for who, what in self._sees if agent in who for name in what}
        return tuple(name for name in self._variables if name in seen or "everything" in seen)

    def company(self, agent, action):
        is_joint = action != "wait" and self._actions[action].is_joint
        return set(self._actions[action].agents) if is_joint else {agent}

    def enabled(self, agent, values):
        scope = self._constants | values
        work = [
            name for name, each in self._actions.items() if agent in each.agents and eval(each.pre, scope)
        ]
        return work if work and agent in self._restless else ["wait", *work]

    def outcomes(self, values, actions):
        attempts = {
            (action, frozenset(self.company(agent, action)))
            for agent, action in actions.items()
            if action != "wait" and all(actions[each] == action for each in self.company(agent, action))
        }
        for size in reversed(range(len(attempts) + 1)):
            for done in combinations(sorted(attempts, key=lambda each: (each[0], min(each[1]))), size):
                undone = attempts.difference(done)
                if self._may_complete([action for action, _ in done], [action for action, _ in undone]):
                    delayed = {agent for _, agents in undone for agent in agents}
                    yield from ((after, delayed) for after in self._landed(values, done))

    def _may_complete(self, done, undone):
        winners = [sum(action in rivals for action in done) for rivals in self._exclusive]
        beaten = {
            name for rivals, won in zip(self._exclusive, winners, strict=True) if won for name in rivals
        }
        return max(winners, default=0) <= 1 and (not self._is_lockstep or beaten.issuperset(undone))

    def _landed(self, values, done):
        scope = self._constants | values | {"did": {(a, action) for action, agents in done for a in agents}}
        effects = [self._actions[action].post for action, _ in done]
        effects += [post for when, post in self._rules if eval(when, scope)]
        written = defaultdict(dict)
        for name, value in (effect for post in effects for effect in post):
            written[name][eval(value, scope)] = None
        return [values | change for change in valuations(written)]


def stepper_for(task, text):
    statements = defaultdict(list)
    for line in text.splitlines():
        matches = ((kind, re.fullmatch(pattern, line)) for kind, pattern in _STATEMENTS.items())
        kind, match = next(((kind, match) for kind, match in matches if match), (None, None))
        if not match:
            return Lowered(task)
        statements[kind].append(match.groups())
    return Written(task, statements)
