"""`Effort`: how much work each search may do before it gives up."""

import math

from attrs import field, fields, frozen


def _switch(default: int) -> int:
    """Where one method takes over from another. It is tuned for speed, so more effort does not raise it."""
    return field(default=default, metadata={"most": default})


@frozen(eq=False, repr=False, slots=False)  # With so many fields, each slows every start.
class Effort:
    """Each field is a count. Work is counted as `Spending` does."""

    # The work of each solver's first turn. With 0, it is switched off.
    decision_turn: int = 2_000_000
    planner_turn: int = 6_000_000
    ladder_turn: int = 1_000_000
    frugal_turn: int = 40_000_000
    frugal_patience: int = 5_500_000  # The work that machines which follow the whole goal get first.
    completing_patience: int = 11_000_000  # The same, where only they can be complete.
    unshared_patience: int = 50_000_000  # And for plain conjuncts that cannot be shared out.
    parts_of_a_small_goal: int = 10  # With more, and with alternatives, they get none.
    fewest_parts_shared: int = 4
    leaping_turn: int = 3_000_000

    # The search for a strategy. A round tries one candidate.
    early_memoryless_rounds: int = 12  # For an ongoing goal, before any guess that needs memory.
    first_memoryless_rounds: int = 40  # Before the game on pooled beliefs.
    memoryless_rounds: int = 400
    memory_rounds: int = 120  # For each size and kind of memory.
    signalling_rounds: int = 200  # Shared among the scouts.
    scouts_tried: int = 4
    views_told_apart: int = 20_000  # To ask for a strategy that differs from one that was found.
    pooled_beliefs: int = 6_000
    pooled_joint_actions: int = 200  # In one belief.
    projected_beliefs: int = 600  # Of one agent.
    goal_states_recalled: int = 64  # By one agent, in the first guess.
    lap_layer_nodes: int = 6_000  # Past that, a plan heads for the nearest target, not the shortest lap.
    hastened_plan_nodes: int = 20_000
    polishing_nodes: int = 40_000  # Visited in checking candidates, only to find a better strategy.
    fewest_polishing_trials: int = _switch(8)  # Fewer seldom find anything.
    stray_nodes: int = 5_000  # Summed over the layers of states that an agent off the plan can reach.
    strategies_tried: int = 8  # For machines that can be certified.
    fruitless_searches: int = 4  # For one `<<team>>` in a check. Each may take seconds.
    restored_steps: int = 10_000  # Added to a run, until the variables that were sliced away repeat too.
    explicit_states: int = 1 << 20  # Of a task in which the best chance of success is sought.
    explicit_transitions: int = 40_000_000
    # In multiples of a fixed size, since with less no task could be answered.
    small_task_room: int = 1  # For the diagrams of a task with few bits.
    machine_room: int = 1  # For the edges of one machine.
    automaton_room: int = 1  # For the states and edges of a formula's automaton.

    # Translating formulas.
    goal_kind_work: int = 200_000  # On automata that a verdict did not need.
    operators_before_latching: int = _switch(7)  # Of a part. With as many, a verdict may give each a latch.

    # The planner.
    states_before_planning: int = _switch(1 << 16)  # Declared. With more, it goes before the diagrams.
    planner_facts: int = 20_000  # Values, summed over the variables.
    planner_cases: int = 40_000  # Of the operands of one sum or comparison.
    planner_outcomes: int = 256  # Of one step.
    planner_states: int = 300_000  # Expanded in the search for a plan.
    planner_edges: int = 2_500  # Of the product of the goal's automata.
    shortening_work: int = 600_000
    shortening_states: int = 400  # Expanded in one search for a shorter plan.
    neighbouring_moves: int = 10_000  # Tried round a plan, in the search for a short cut.
    plan_widening_work: int = 300_000
    widened_states: int = 200  # Of a plan that is to be widened, and again of what is added.
    twinned_plan_size: int = 5_000  # Steps, times the other moves that do what one of them does.
    # The work that diagrams get before the planner's machines are taken.
    patience_for_verdict: int = 300_000
    patience: int = 1_000_000
    patience_when_direct: int = 40_000_000  # If every action that looks useful is.
    patient_plan_size: int = 2_000  # Steps times actions. With more, diagrams would not finish in that.
    policy_states: int = 4_000  # Listed one by one, when a plan can go in several ways.

    # Games and fair cycles.
    bits_solved_as_one: int = _switch(16)  # Of the state. With more, independent parts are solved apart.
    parts_built_as_one: int = _switch(24)
    ordering_rounds: int = 12
    goal_states_followed: int = 2048  # By one observer.
    acceptance_clauses: int = 64
    updates_of_a_duty: int = _switch(4)  # Past that, whatever affects one of its variables is a cause.
    unordered_duties: int = _switch(4)  # More are met in turn, as any order takes a state for each subset.
    leaps: int = 64  # Of each action, in a chain from the goal to the start.
    reachable_work: int = _switch(3_000_000)  # After that, an ISPL model is checked on the fly if it can be.
    on_the_fly_work: int = 30_000_000  # For one formula.
    rounds_a_bit_before_squaring: int = _switch(8)
    rounds_before_freezing: int = _switch(8)
    bits_projected_at_once: int = _switch(8)
    nearest_conditions: int = _switch(4)  # If one of these removes states, the search starts over.
    first_cluster_nodes: int = _switch(2_000)
    cluster_nodes: int = _switch(40_000)
    last_cluster_nodes: int = _switch(300_000)
    values_kept_apart: int = _switch(8)  # Of a memory, whose update then joins no cluster of the game's.
    states_kept_apart: int = _switch(4)  # The same for a machine.
    piece_nodes: int = _switch(200_000)
    bits_taken_in_turns: int = _switch(9)  # Of a joint action. From here on, one agent at a time is faster.
    wide_bits: int = _switch(12)  # From here on, a solver cannot afford the joint action.
    small_board_bits: int = _switch(40)  # With more, a verdict is worth the large manager.
    turn_nodes: int = _switch(100_000)
    nodes_outside_turns: int = _switch(500)
    solo_nodes: int = _switch(2_000)
    joined_nodes: int = _switch(300_000)

    large_machine: int = _switch(12)  # Its states, and also the variables that it reads.
    bits_certified_in_shares: int = _switch(20)  # Of machines and automata. With fewer, one product does.
    nodes_before_seeking_cycles: int = _switch(2_000)  # For an unpaid run, among the states found so far.
    # Before the certifier guesses which states are reachable.
    machines_before_guessing: int = _switch(9)
    steps_before_guessing: int = _switch(6)
    nodes_before_guessing: int = _switch(500)

    followed_nodes: int = 15_000  # Of the states that following leads to, in certifying in parts.
    parts_work: int = 6_000_000  # On certifying in parts, before all reachable states are sought.

    # Offers.
    actions_searched: int = 12  # Of each agent in a crowd. With more, what looks useful is tried first.
    chained_conditions: int = 5_000  # That the goal lacks, and what those lack in turn.
    chained_values: int = 24  # Of a variable that is compared with others.
    chained_nodes: int = 3_000_000  # Summed over all the sets of states that are passed down.
    reach_nodes: int = 2_000  # Past that, a condition counts as within reach everywhere.
    dead_end_nodes: int = 2_000  # Of the open states, past which an endless goal's dead ends are not sought.
    offer_nodes: int = 60_000  # Of the whole team.
    unwidened_nodes: int = 400_000  # Of offers that are too large to widen, and are certified as they are.
    widening_work: int = 2_500_000  # Images, times the nodes that they pass over.
    guiding_nodes: int = 16_000  # For one round against needless circles, or for agents off the offers.
    ragged_nodes: int = 600  # Of the dead ends, or of a plan's runs. Guards cannot go round larger sets.
    guiding_rule_nodes: int = 4_000  # Off its own runs, a larger strategy would not fit into guards.
    straying_controller_states: int = 10_000  # Of the team. Off their own runs, controllers fall out of step.
    distances_compared: int = 64
    repairing_rounds: int = 24  # For offers that give up.
    agents_studied_alone: int = 8  # By what takes a pass over the whole game for each, as beliefs do.

    # Machines.
    paritised_states: int = 256  # In the search for a Büchi automaton that a goal's form hides.
    guards_polished: int = 1_000_000  # Over one view. Later ones get a few plain terms, or their diagram.
    solo_guards_polished: int = 30
    share_states: int = 256  # Of the automata in one agent's share of a goal.
    solo_progress_nodes: int = 2_000
    excusing_states: int = 400  # Of the whole team, in machines that watch for a broken premise.
    excusing_work: int = 10_000_000  # On making and certifying those.
    machine_beliefs: int = 250
    local_states_told_apart: int = 64
    progress_nodes: int = 25_000  # Summed over the levels. Past that, they would not fit into guards.
    # Past these, the edges between unfolded states would dwarf the guards of offers.
    unfolded_cell_nodes: int = 3_000
    unfolded_edge_nodes: int = 8_000
    acceptance_rounds: int = 240  # Shared among the observers.
    acceptance_work: int = 200_000_000
    acceptance_work_before_delegating: int = 1_500_000
    acceptance_nodes: int = 150

    explanation_work: int = 10_000_000  # For one explanation, besides its share of the verdict's work.
    explanation_work_per_verdict_work: int = 4
    lint_work: int = 5_000_000
    # For what the count of work misses. Both are besides the time that the verdicts took.
    advice_seconds: int = 20  # For all of a file's lints and explanations.
    advice_step_seconds: int = 1  # For one operation of theirs on diagrams.
    bits_explained_unasked: int = 24  # Of the state, in a language whose formulas often fail on purpose.
    fixes_tried: int = 8  # Of one kind.
    smaller_sets_tried: int = 40  # After a set from which nothing can be left out has been found.
    racing_pairs_tried: int = 200  # For one variable.
    hulls_compared: int = 3  # For the shortest run.
    parts_pursued: int = 4  # Of a formula that no run satisfies.

    def scaled(self, factor: float) -> "Effort":
        """No bound falls to 0, so a tiny factor puts them all at their minimum."""
        if not 0 < factor < math.inf:
            raise ValueError(f"the effort must be a number above 0, not {factor!r}")
        most: dict[str, int] = {each.name: each.metadata.get("most", 2**62) for each in fields(Effort)}
        return Effort(**{name: math.ceil(min(getattr(self, name) * factor, most[name])) for name in most})
