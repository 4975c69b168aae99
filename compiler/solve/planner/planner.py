"""`ForwardPlanner`: the solver that finds one plan by forward search, and makes machines from it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import product

from ....runtime.machine import Machine
from ...base.budget import stage
from ...base.context import current
from ...certify.certifier import Claim
from ...certify.in_parts import certified_in_parts
from ...logic.expr import Const
from ...model.ir import Task
from ..solver import Refutation, Solver
from .agenda import GoalAgenda
from .best_first import BestFirst, Dives, Steps
from .circuit import UnsuitedError
from .crews import Crew, CrewPolicy, crews_of
from .drafts import Drafts, PhaseEdges, automaton, own_part
from .functions import Valuation
from .interleaving import interleaved
from .model import PlanningModel
from .order_policy import OrderPolicy
from .partial_order import PartialOrder
from .policy import PlanPolicy
from .relaxation import Relaxation
from .shortening import states_of, through_neighbours, without_needless
from .state_table import StateTable
from .table_policy import TablePolicy

_STINT = 100  # States that each search expands in its turn.
_MOVES_TRIED = 200  # To tell a direct task. With 200 agents, all along the plan would be 20,000.
_MOVES_A_STEP = 4  # Of each agent. With more, the plan shows too little of the task to call it direct.
_GOLDEN = 0.618  # Its multiples spread a few samples evenly over a plan.
_SMALL_TEAM = 4  # A plan for more agents takes longer to find and to certify.
_COMPARISONS = 12  # With more in a condition to keep, its diagram may be too large to make.
_WEIGHTS = (3, 2)  # Of the estimate, in the searches for a shorter plan.

_Search = BestFirst | GoalAgenda | Dives


class ForwardPlanner(Solver):
    makes_diagrams = False
    _finder: _Search | None = None  # Of the first plan.

    @property
    def patience(self) -> int:
        """Diagrams offer more plans, and they are at their best where whatever looks useful is."""
        effort, problem = current().effort, self.problem
        for_verdict = effort.patience_for_verdict * max(1, len(problem.team) // _SMALL_TEAM)
        if max(len(agent.actions) for agent in problem.game.task.agents) > effort.actions_searched:
            for_verdict = 0  # One operation on their diagrams can take longer than the whole plan.
        if _undoes_nothing(problem.game.task):
            return effort.patience_when_direct if problem.for_machines else for_verdict
        if not self._is_suited:
            return 0
        if self._model.goal.is_guarded and len(self._model.circuit.conditions) > _COMPARISONS:
            return 0
        if not problem.for_machines:
            return for_verdict
        if (plan := self._first_plan) is None:
            return 0
        if self._is_direct(plan):
            return effort.patience_when_direct
        return effort.patience if len(self._model.moves) * len(plan) <= effort.patient_plan_size else 0

    def wins(self) -> bool:
        problem = self.problem
        claim = Claim(problem.game, problem.team, problem.monitor)
        return any(certified_in_parts(claim, machines) for machines in self.machines({}, one_plan=False))

    def machines(self, joint: Mapping[str, Sequence[str]], *, one_plan: bool) -> Iterator[Sequence[Machine]]:
        for_machines = self.problem.for_machines
        for policy in self._policies(one_plan=one_plan):
            with stage("making machines"):
                drafts = Drafts(self._model, self._edges, policy, is_for_learners=for_machines)
                machines = [drafts.machine(name, one_plan=one_plan) for name in self.problem.team]
                machines += [drafts.machine(*each) for each in joint.items()]
            yield machines

    @cached_property
    def _loosest(self) -> dict[Steps, OrderPolicy]:
        return {}

    @cached_property
    def _is_suited(self) -> bool:
        with suppress(UnsuitedError):
            if self.kind == "finishing" and self._edges and self._starts:
                for name in self.problem.team:
                    own_part(self._model, self._model.seen_by([name]))
                return True
        return False

    @cached_property
    def _model(self) -> PlanningModel:
        problem = self.problem
        assert problem.formula
        return PlanningModel(problem.game.task, problem.team, problem.formula, problem.monitor)

    @cached_property
    def _edges(self) -> PhaseEdges:
        return automaton(self._model)

    @cached_property
    def _relaxation(self) -> Relaxation:
        return Relaxation(self._model)

    @cached_property
    def _starts(self) -> Sequence[Valuation]:
        starts = self._model.starts()
        if not starts or None in starts:
            raise UnsuitedError
        return [start for start in starts if start]

    @cached_property
    def _searches(self) -> list[_Search]:
        kinds = BestFirst, GoalAgenda, Dives
        return [kind(self._model, self._relaxation, self._starts[0]) for kind in kinds]

    @cached_property
    def _first_plan(self) -> Steps | None:
        with suppress(UnsuitedError):
            if not self._is_suited:
                return None
            whole = self._searches[0]
            while not whole.is_exhausted and whole.expanded < current().effort.planner_states:
                going = (each for each in self._searches if not each.is_exhausted)
                search = min(going, key=_turns_had)
                if (plan := search.plan((search.expanded // _STINT + 1) * _STINT)) is not None:
                    plan, self._finder = without_needless(self._model, self._starts[0], plan), search
                    with suppress(UnsuitedError):
                        self.is_nearly_done = bool(self._order(plan))
                    return plan
            if whole.is_exhausted and self._has_missed_nothing:
                self.refutation = Refutation.FULL_VIEW
        return None

    @property
    def _has_missed_nothing(self) -> bool:
        """Whether a search that has run out shows that there is no way to win.

        It takes one move at a time, though two at once can swap values. The relaxation loses no value, so it
        covers that too. And it lets an automaton read only what has changed, which is enough for `F target`.
        """
        model = self._model
        is_alone = sum(len(agent.actions) > 1 for agent in model.task.agents) < 2
        is_covered = (is_alone and model.goal.target) or not self._relaxation.estimate(self._starts[0])
        return bool(is_covered) and model.is_separable()

    @cached_property
    def _plan(self) -> Steps | None:
        plan = self._first_plan
        if not plan or not self.problem.for_machines:
            return plan
        model, relaxation, start, effort = self._model, self._relaxation, self._starts[0], current().effort
        meter, plans = current().meter, [plan]
        most = meter.work + effort.shortening_work
        estimate = relaxation.estimate(start)  # A plan of just that length is seldom beaten.
        for search in (each for each in self._searches[:2] if each is not self._finder):
            other = (
                search.plan(search.expanded + effort.shortening_states)
                if estimate and len(plan) != estimate.distance
                else None
            )
            if other and len(other := without_needless(model, start, other)) < len(plan):
                plans.append(other)
        for weight in _WEIGHTS:
            while meter.work < most and estimate and len(plans[-1]) != estimate.distance:
                shorter = through_neighbours(model, relaxation, start, plans[-1], effort.neighbouring_moves)
                if len(shorter) == len(plans[-1]):
                    search = BestFirst(model, relaxation, start, longest=len(shorter) - 1, weight=weight)
                    shorter = search.plan(effort.shortening_states)
                if shorter is None:
                    break
                plans.append(without_needless(model, start, shorter))
        if model.goal.is_guarded:
            plans = [
                plans[-1],
                *(interleaved(model, start, each) for each in dict.fromkeys(map(tuple, (plan, plans[-1])))),
            ]
        return min(reversed(plans), key=self._duration)

    def _duration(self, plan: Steps) -> int:
        with suppress(UnsuitedError):
            order = PartialOrder(self._model, self._starts[0], plan)
            order.keep_to_phases()
            return max(order.times(), default=0)
        return len(plan)

    def _is_direct(self, plan: Steps) -> bool:
        """Whether all along the plan, each enabled move of the relaxed plan nears the goal."""
        model, relaxation, left = self._model, self._relaxation, _MOVES_TRIED
        if len(model.usable) > _MOVES_A_STEP * len(plan) * len(model.team):
            return False
        states = states_of(self._starts[0], plan)
        for state in (states[at] for at in sorted(range(len(plan)), key=lambda at: at * _GOLDEN % 1)):
            estimate = relaxation.estimate(state)
            for move in relaxation.applicable(state):
                if estimate and relaxation.operators[move.number] & estimate.chosen:
                    if (left := left - 1) < 0:
                        return True
                    later = (relaxation.estimate(each) for each in model.after(state, move.effects) if each)
                    if not any(each and each.distance < estimate.distance for each in later):
                        return False
        return True

    def _policies(self, *, one_plan: bool) -> Iterator[PlanPolicy]:
        """For a verdict, the easiest to certify come first. Otherwise, those that offer most."""
        with stage("solving"):
            plan = self._plan
        if plan is None:
            return
        ways: list[Callable[[Steps], PlanPolicy]] = [
            self._in_turn,
            self._in_rounds,
            self._by_crews,
            self._listed,
        ]
        if not self.problem.for_machines:
            ways = [self._in_sequence, self._in_turn, self._by_crews, self._listed]
        elif not one_plan:
            ways[-1:-1] = [partial(self._listed, widens=True)]
            ways[:0] = [self._widened, self._by_anyone, self._in_any_order]
        # A shorter plan may tie agents together that the first leaves apart.
        for each, way in product(dict.fromkeys(map(tuple, (plan, self._first_plan or ()))), ways):
            try:
                with stage("making offers"):
                    policy = way(each)
            except UnsuitedError:
                continue
            yield policy

    def _order(self, plan: Steps, rounds: Sequence[int] = ()) -> PartialOrder:
        if len(self._starts) > 1:
            raise UnsuitedError
        return PartialOrder(self._model, self._starts[0], plan, rounds)

    def _in_any_order(self, plan: Steps) -> OrderPolicy:
        if plan not in self._loosest:
            self._loosest[plan] = OrderPolicy(self._order(plan))
        return self._loosest[plan]

    def _by_anyone(self, plan: Steps) -> PlanPolicy:
        if not (policy := self._in_any_order(plan)).twins:
            raise UnsuitedError
        return policy.with_twins()

    def _widened(self, plan: Steps) -> PlanPolicy:
        table = StateTable(self._model, self._relaxation, self._starts)
        most = current().effort.widened_states
        if (
            self._can_widen
            and not self._model.restless
            and table.list_cuts(self._in_any_order(plan), most)
            and table.widen()
        ):
            return TablePolicy(table)
        raise UnsuitedError

    def _in_turn(self, plan: Steps) -> PlanPolicy:
        """No agent has a choice."""
        order = self._order(plan)
        if not order.take_in_turn() and plan in self._loosest:
            raise UnsuitedError  # It has been tried.
        return OrderPolicy(order)

    def _in_rounds(self, plan: Steps) -> PlanPolicy:
        return OrderPolicy(self._in_any_order(plan).order.in_rounds())

    def _in_sequence(self, plan: Steps) -> PlanPolicy:
        return OrderPolicy(self._order(plan, range(len(plan))))

    def _listed(self, plan: Steps, *, widens: bool = False) -> PlanPolicy:
        if widens and not self._can_widen:
            raise UnsuitedError
        table = StateTable(self._model, self._relaxation, self._starts)
        table.complete(plan)
        if widens:
            table.widen()
        return TablePolicy(table)

    def _by_crews(self, plan: Steps) -> PlanPolicy:
        if len(self._starts) > 1:
            raise UnsuitedError
        policies: dict[PlanPolicy, Crew] = {}
        for crew in crews_of(self._model, self._starts[0], plan):
            table = StateTable(crew.model, Relaxation(crew.model), self._starts)
            table.complete(crew.plan)
            policies[TablePolicy(table)] = crew
        return CrewPolicy(policies)

    @property
    def _can_widen(self) -> bool:
        """Other plans would seldom look different enough to an agent that does not see everything."""
        return len(self._model.seen_by(self.problem.team)) == self._model.size


def _turns_had(search: _Search) -> int:
    """Dives join in late, and soon get fewer turns, since they seldom win after a long time."""
    turns = search.expanded // _STINT
    return max(turns + 2, 4 * (turns - 7)) if isinstance(search, Dives) else turns


def _undoes_nothing(task: Task) -> bool:
    """Whether each variable is only ever given one value."""
    written = {each for update in task.all_updates for each in update.assignments}
    return all(isinstance(value, Const) for _, value in written) and len(dict(written)) == len(written)
