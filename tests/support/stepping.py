"""Everything that the stepper can do, found by answering its questions in every way."""

from random import Random


def every_outcome(work):
    """The value of `work(choose)` for each sequence of answers."""
    scripts = [()]
    while scripts:
        script, given = scripts.pop(), []

        def choose(decision, script=script, given=given):
            if len(given) >= len(script):
                scripts.extend((*given, option) for option in decision.options[1:])
            given.append(script[len(given)] if len(given) < len(script) else decision.options[0])
            return given[-1]

        yield work(choose)


def steps_from(stepper, state, actions):
    """Each step in which the agents choose these actions, with the state after it."""

    def step(choose):
        return stepper.step(state, lambda d: actions[d.who] if d.kind == "action" else choose(d), Random(0))

    return list(every_outcome(step))
