"""Small random ISPL models, with dead ends, overflows, fairness and both semantics, and formulas for them."""

from typing import NamedTuple

ENVIRONMENT = "Environment"
PROPOSITIONS = ("p", "q", "r")
GROUPS = ("g", "h")
_TYPES = {
    "boolean": ("false", "true"),
    "0..3": ("0", "1", "2", "3"),
    "0..2": ("0", "1", "2"),
    "-1..1": ("-1", "0", "1"),
    "{low, mid, high}": ("low", "mid", "high"),
}
_UNTIL = "A({} U {})"
_UNTIL_BY_DEFINITION = "(!(E((!{1}) U ((!{0}) and (!{1}))) or (EG (!{1}))))"


class _Variable(NamedTuple):
    owner: str
    name: str
    type: str

    def seen_by(self, reader):
        return self.name if reader == self.owner else f"{self.owner}.{self.name}"


class Model:
    """A `tame` model has neither dead ends nor fairness, and each of its formulas is one `<g>`."""

    def __init__(self, random, *, tame=False, spells_out_until=False):
        self._random = random
        self._until = _UNTIL_BY_DEFINITION if spells_out_until else _UNTIL
        self._is_single = random.random() < 0.5
        self._may_idle, self._may_overflow, self.is_fair = (
            not tame and random.random() < probability for probability in (0.3, 0.35, 0.4)
        )
        self.agents = [ENVIRONMENT] * (random.random() < 0.8) + ["Ann", "Bob"][: random.choice([1, 2, 2])]
        self._actions = {name: ["go", "stay", "turn"][: random.choice([1, 2, 2, 3])] for name in self.agents}
        self._variables = [
            _Variable(owner, f"{owner[0].lower()}{number}", random.choices(list(_TYPES), [5, 1, 1, 1, 1])[0])
            for owner in self.agents
            for number in range(random.randint(1, 2))
        ]
        self._public = [each for each in self._owned(ENVIRONMENT) if random.random() < 0.4]
        self._red = [name for name in self.agents if random.random() < 0.2]
        self._head = "\n".join(self._sections())
        self.formulas = [self._goal() if tame else self._formula() for _ in range(10)]
        self.text = self.text_with(self.formulas)

    def text_with(self, formulas):
        return self._head + "\nFormulae\n" + "".join(f"  {each};\n" for each in formulas) + "end Formulae\n"

    def goals(self):
        """Further formulas, of which each is one `<g>`."""
        return [self._goal() for _ in range(5)]

    def _owned(self, owner):
        return [each for each in self._variables if each.owner == owner]

    def _sections(self):
        random = self._random
        yield f"Semantics = {'SingleAssignment' if self._is_single else 'MultiAssignment'};"
        for name in self.agents:
            yield from self._agent(name)
        yield "Evaluation"
        for name in PROPOSITIONS:
            yield f"  {name} if {self._condition(self._variables, None)};"
        fixed = [each for each in self._variables if random.random() < 0.85] or self._variables
        values = (f"{each.seen_by(None)} = {random.choice(_TYPES[each.type])}" for each in fixed)
        yield f"end Evaluation\nInitStates\n  {' and '.join(values)};\nend InitStates\nGroups"
        for name in GROUPS:
            members = random.sample(self.agents, random.randint(1, min(2, len(self.agents))))
            yield f"  {name} = {{{', '.join(members)}}};"
        yield "end Groups"
        if self.is_fair:
            shapes = (
                "{0}",
                "!{0}",
                "{0} or {1}",
                "{0} -> {1}",
                "{0} or EX {1}",
                "{0} or EF {1}",
                "!K(Ann, {0})",
            )
            entries = (random.choice(shapes).format(*random.sample(PROPOSITIONS, 2)) for _ in range(2))
            yield f"Fairness\n  {'; '.join(list(entries)[: random.choice([1, 1, 2])])};\nend Fairness"

    def _agent(self, name):
        random, own, actions = self._random, self._owned(name), self._actions[name]
        told = [
            each for each in self._owned(ENVIRONMENT) if each not in self._public and random.random() < 0.3
        ]
        view = own if name == ENVIRONMENT else [*own, *self._public, *told]
        yield f"Agent {name}"
        if name != ENVIRONMENT and told:
            yield f"  Lobsvars = {{{', '.join(each.name for each in told)}}};"
        for section, is_public in (("Obsvars", True), ("Vars", False)):
            if members := [each for each in own if (each in self._public) == is_public]:
                yield f"  {section}: {' '.join(f'{v.name}: {v.type};' for v in members)} end {section}"
        if name in self._red:
            yield f"  RedStates: {self._condition(own, name)}; end RedStates"
        yield f"  Actions = {{{', '.join(actions)}}};\n  Protocol:"
        cases = [self._condition(view, name) for _ in range(random.randint(self._may_idle, 2))]
        for case in cases + ["Other"] * (not self._may_idle or random.random() < 0.6):
            some = random.sample(actions, random.choice([random.randint(1, len(actions)), len(actions)]))
            yield f"    {case}: {{{', '.join(some)}}};"
        yield "  end Protocol\n  Evolution:"
        for _ in range(random.randint(2, 5)):
            yield f"    {self._line(name, own, view)};"
        yield "  end Evolution\nend Agent"

    def _line(self, name, own, view):
        random = self._random
        written = random.sample(own, 1 if self._is_single else random.randint(1, len(own)))
        actor = random.choice([name, *self.agents])
        action = f"{'' if actor == name else actor + '.'}Action = {random.choice(self._actions[actor])}"
        condition = self._condition(view, name)
        guard = random.choice([action, action, f"{action} and ({condition})", condition])
        return f"{' and '.join(f'{each.name} = {self._value(each)}' for each in written)} if {guard}"

    def _value(self, variable):
        random, name = self._random, variable.name
        if ".." in variable.type and self._may_overflow and random.random() < 0.5:
            return random.choice([f"{name} + 1", f"{name} + 1", f"{name} - 1"])
        if variable.type == "boolean" and random.random() < 0.3:
            return f"~{name}"
        return random.choice(_TYPES[variable.type])

    def _condition(self, view, reader):
        def comparison():
            variable = self._random.choice(view)
            signs = ["=", "=", "<", ">=", "<>"] if ".." in variable.type else ["="]
            value = self._random.choice(_TYPES[variable.type])
            return f"{variable.seen_by(reader)} {self._random.choice(signs)} {value}"

        shape = self._random.choice(["{}", "{}", "{}", "!({})", "{} and {}", "{} or {}"])
        return shape.format(comparison(), comparison())

    def _formula(self):
        logic = self._random.choices(["ATL", "LTL", "CTL*"], [7, 2, 1])[0]
        depth = self._random.randint(1, 3)
        if logic == "ATL":
            return self._branching(depth)
        path = self._path(depth, logic)
        return f"LTL {path}" if logic == "LTL" else f"CTL* {self._random.choice('AE')}({path})"

    def _goal(self):
        shape = self._random.choice(["<g>X {}", "<g>F {}", "<g>F {}", "<g>G {}", "<g>({} U {})"])
        return shape.format(self._atom(), self._atom())

    def _atom(self):
        atoms = [
            *PROPOSITIONS * 3,
            *(f"{a}.{colour}States" for a in self._red for colour in ("Red", "Green")),
        ]
        shape = self._random.choice(["{}", "{}", "(!{})", "({} and {})", "({} or {})"])
        return shape.format(*self._random.choices(atoms, k=2))

    def _knowledge(self):
        agent, group = self._random.choice(self.agents), self._random.choice(GROUPS)
        return [f"K({agent}, {{}})", *(f"{kind}({group}, {{}})" for kind in ("GK", "DK", "GCK"))]

    def _branching(self, depth):
        if not depth:
            return self._atom()
        random, group = self._random, self._random.choice(GROUPS)
        families = [
            [*(f"({each} {{}})" for each in ("AX", "AF", "AG", "EX", "EF", "EG")), self._until, "E({} U {})"],
            [*(f"(<{group}>{each} {{}})" for each in "XFG"), f"(<{group}>({{}} U {{}}))"],
            [*self._knowledge(), *(f"O({name}, {{}})" for name in self._red)],
            ["(!{})", "({} and {})", "({} or {})", "({} -> {})"],
        ]
        shape = random.choice(random.choices(families, [3, 4, 2, 2])[0])
        return shape.format(self._branching(depth - 1), self._branching(random.randrange(depth)))

    def _path(self, depth, logic):
        random = self._random
        if not depth:
            return random.choice(PROPOSITIONS)
        inner = self._path(depth - 1, logic)
        if random.random() < 0.15:
            state = inner if logic == "LTL" else f"{random.choice('AE')}({inner})"
            return random.choice(self._knowledge() + ["({})"] * 4).format(state)
        shapes = ["(X({}))", "(F({}))", "(G({}))", "(G(F({})))", "(!({}))", "(({}) U ({}))"]
        shapes += [f"(({{}}) {sign} ({{}}))" for sign in ("and", "or", "->")]
        return random.choice(shapes).format(inner, self._path(random.randrange(depth), logic))
