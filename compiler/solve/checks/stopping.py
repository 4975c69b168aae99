"""Withholds the verdicts that rest on runs that stop, or on there being no run.

MCMAS counts a step with no next state as meeting `AF p` and `<g> F p`, whatever `p` is. So a robot that
only knocks "opens" a door once its count of knocks overflows. Each formula is therefore also answered in
the game where a run that stops stays in its last state, and the verdict stands if the two agree.
"""

from attrs import evolve

from ...game.encoder import Encoder
from ...game.game import Game, Player
from ...game.relation import Conjunct, conjunct
from ...logic.bdd import meets
from ...model.results import Options, Result, Verdict
from .dead_ends import lack_of_runs


def can_stop(game: Game) -> bool:
    return game.idle.satisfiable() or game.overflows.satisfiable()


def staying(game: Game) -> Game:
    """The game in which a step with no next state changes nothing. Its fairness is yet to be read."""
    manager, system = game.manager, game.system
    stuck = {
        name: ~player.enabled.diagram.exists(manager.cube(player.action.now))
        for name, player in game.players.items()
    }
    misfits = [~part.diagram.exists(manager.cube(part.reads & system.next)) for part in game.updates]
    stops = manager.any_of(each for each in (*stuck.values(), *misfits) if meets(each, system.reachable))

    def able(player: Player) -> Player:
        """With no action enabled, it goes through the motions of its first."""
        enabled = player.enabled.diagram | (stuck[player.name] & player.action.at(0))
        return evolve(player, enabled=conjunct(enabled))

    def held(part: Conjunct) -> Conjunct:
        manager.checkpoint()
        written = (block for block in system.state if not part.reads.isdisjoint(block.next))
        unchanged = manager.all_of(block.unchanged for block in written)
        total = conjunct(stops.ite(unchanged, part.diagram))
        return Conjunct(total.diagram, total.reads | part.reads)

    players = {name: able(player) for name, player in game.players.items()}
    updates = tuple(map(held, game.updates))
    conjuncts = (*(player.enabled for player in players.values()), *game.world, *updates)
    return evolve(
        game,
        task=evolve(game.task, fairness=()),
        encoder=Encoder(manager, game.blocks),
        players=players,
        updates=updates,
        system=evolve(system, conjuncts=conjuncts, fairness=()),
    )


def unless_vacuous(game: Game, result: Result, options: Options) -> Result:
    if result.verdict is Verdict.HOLDS and not options.as_mcmas and (lack := lack_of_runs(game)):
        return withheld(result, f"{lack}, so it is true of no run at all")
    return result


def withheld(result: Result, cause: str) -> Result:
    reason = f"{cause}\nby the rules of MCMAS it {result.verdict}, and `--as-mcmas` gives that answer"
    return Result(
        result.name,
        Verdict.UNKNOWN,
        reason,
        result.kind,
        reachable_states=result.reachable_states,
        as_mcmas=result.verdict,
    )


def cause_of_change(game: Game, other: Verdict) -> str:
    ways = {"an agent has no enabled action": game.idle, "a variable overflows": game.overflows}
    where = " or ".join(text for text, steps in ways.items() if steps.satisfiable())
    outcome = {Verdict.HOLDS: "hold", Verdict.FAILS: "fail", Verdict.UNKNOWN: "be undecided"}[other]
    return f"runs stop where {where}, and it would {outcome} if they stayed in their last state"
