"""The certificate of a goal from those of its independent parts. It rests on `model/independence`.

Each fair run of the task is one of each part, so what holds on all runs of all parts holds of the whole.
But a part's proof ends when its own machines accept, and the whole episode may go on. So a finishing machine
must then stay as it is, and `F (a & b)` is `F a & F b` only if neither is ever undone. Or else each part's
machines must accept just while its target holds, and following them must keep it so.
"""

from collections.abc import Mapping, Sequence

from attrs import evolve

from ...runtime.guards import AtLeast, Condition, Guard
from ...runtime.machine import Machine, Offer, State
from ..game.game import encode
from ..logic.bdd import meets
from ..logic.expr import Expr, Op, apply
from ..logic.ltl.buchi_type import translate_goal
from ..model.independence import TaskPart
from ..model.ir import Task
from ..model.results import Certificate
from .certifier import Claim
from .product import Product
from .tables import table_of
from .violation import Guarantee


def composed(
    task: Task, team: Sequence[str], parts: Sequence[TaskPart], certificates: Mapping[Task, Certificate]
) -> Certificate | None:
    """`certificates` has one for the task of each part. None if they do not make one for the whole."""
    own = [machine for each in certificates.values() for machine in each.machines.values()]
    guarantees = [each for each in Guarantee if all(each in c.guarantees for c in certificates.values())]
    if len({machine.kind for machine in own}) != 1 or Guarantee.COMPLETE not in guarantees:
        return None
    ends = (state for machine in own if machine.kind == "finishing" for state in machine.states)
    kinds = {(part.task, part.enough, part.target) for part in parts}
    if not all(each.queries[0].team for each in certificates):
        return None
    if any(state.accepting and state.edges for state in ends):
        is_sound = all(_pays_for(target, each, enough, certificates[each]) for each, enough, target in kinds)
    else:
        is_sound = all(_is_enough(each, enough) for each, enough, _ in kinds)
    if not is_sound:
        return None
    machines = {
        part.names[name]: _renamed(machine, part.names, task)
        for part in parts
        for name, machine in certificates[part.task].machines.items()
    }
    if machines.keys() != set(team):
        return None
    return Certificate({name: machines[name] for name in team}, {}, tuple(guarantees), (), None)


def _is_enough(task: Task, enough: Expr) -> bool:
    """Whether each run that meets the part's goal, whoever does what, also meets this formula."""
    needed = task.queries[0].formula
    if needed == enough:
        return True
    claim = Claim(encode(task), (), translate_goal(apply(Op.IMPLIES, needed, enough)))
    return isinstance(claim.certify(()), Certificate)


def _pays_for(target: Expr | None, task: Task, enough: Expr, certificate: Certificate) -> bool:
    """Whether the machines all accept just while the target holds, and following them meets this formula."""
    if not target:
        return False
    game = encode(task)
    tables = [table_of(game, machine) for machine in certificate.machines.values()]
    product = Product(game, translate_goal(enough), tables)
    paid, holds = product.all_in(product.accepting), game.encoder.condition(target)
    wrong = (paid & ~holds) | (holds & ~paid & ~product.goal.lost)
    return not meets(product.free.reachable, wrong) and not next(product.failures(), None)


def _renamed(machine: Machine, names: Mapping[str, str], task: Task) -> Machine:
    """It lists all that its agent sees in the whole task. The names of its conditions stay."""

    def guard(terms: Guard) -> Guard:
        return [{names.get(name, name): values for name, values in term.items()} for term in terms]

    def condition(each: Condition) -> Condition:
        return AtLeast(each.count, guard(each.terms)) if isinstance(each, AtLeast) else guard(each)

    def state(old: State) -> State:
        return State(
            old.action and names[old.action],
            old.accepting,
            old.failed,
            [evolve(edge, guard=guard(edge.guard)) for edge in old.edges],
            offers=[Offer(names[offer.action], guard(offer.guard)) for offer in old.offers],
            progress=[evolve(each, guard=guard(each.guard)) for each in old.shares] or old.progress,
        )

    agent = task.agent[names[machine.name]]
    return Machine(
        agent.name,
        machine.kind,
        {name: task.variable[name].domain for name in agent.view},
        list(map(state, machine.states)),
        machine.initial,
        machine.clocked,
        {name: condition(each) for name, each in machine.conditions.items()},
    )
