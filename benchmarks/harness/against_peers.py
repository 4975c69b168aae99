"""The suites that run teamc beside MCMAS, STV and EVE."""

from collections.abc import Iterator, Mapping

from teamc.compiler import load
from teamc.compiler.game.game import encode

from . import tables
from .bench import Bench
from .families import task
from .tables import Row
from .timing import Command
from .tools import teamc

# From this many seconds of the peer's, we mean to be this many times faster.
FULL_VIEW_TARGETS = {1: 1, 3: 2}
SYNTHESIS_TARGETS = {10: 30}

FULL_VIEW = (
    "ispl/mcmas__muddy_children",
    "ispl/mcmas__book_store",
    "ispl/paper__coop_buttons",
    "scale/castles_222",
    "scale/castles_322",
    "scale/castles_333",
    "scale/horses_8",
    "scale/horses_9",
    "scale/horses_blind_11",
    "scale/relay_100",
    "scale/relay_200",
    "scale/rendezvous_100",
    "ispl/stv__bridge_2_2",
    "ispl/mcmas__software_development",
    "ispl/mcmas__go_back_n",
    "ispl/multicoal__tmp",
    "ispl/stv__tmn_protocol_v2",
)
UNIFORM = ("relay_18", "relay_20", "rendezvous_10", "castles_222", "horses_4")
STV_GAMES = (
    task("stv_castles", A=1, B=1, C=1),
    task("stv_castles", A=2, B=2, C=1),
    task("stv_horses", N=4),
    task("stv_horses", N=6),
)
EQUILIBRIA = {
    "gossip_protocol2": "nonempty",
    "gossip_protocol6": "nonempty",
    "gossip_protocol_enash5": "e_nash",
    "gossip_protocol_anash5": "a_nash",
    "bisim_none5": "nonempty",
    "bisim_ne4": "nonempty",
    "gifford7": "nonempty",
    "gifford_enash7": "e_nash",
    "gifford_anash5": "a_nash",
}


def full_view(bench: Bench) -> Iterator[Row]:
    for path in bench.files(f"{name}.ispl" for name in FULL_VIEW):
        mcmas = bench.peers.ask_mcmas(path)
        yield _race(bench, path.stem, teamc("check", path, "--as-mcmas"), "MCMAS", mcmas, FULL_VIEW_TARGETS)


def uniform(bench: Bench) -> Iterator[Row]:
    for path in bench.files(f"scale/{name}.ispl" for name in UNIFORM):
        mcmas = bench.peers.ask_mcmas_uniformly(path)
        yield _race(bench, path.stem, teamc("build", path), "MCMAS", mcmas, SYNTHESIS_TARGETS)


def stv(bench: Bench) -> Iterator[Row]:
    for game in bench.instances(STV_GAMES):
        peer = bench.peers.ask_stv(game.path.stem.removeprefix("stv_"), *game.defines.values())
        row = _race(bench, game.name, game.build(), "STV", peer, SYNTHESIS_TARGETS)
        system = encode(load(game.path, defines=game.defines)).system
        states = system.count(system.reachable)
        if peer:
            bench.expect_states(game.name, states, bench.timer.measure(peer)[0].answer.states)
        yield {"Input": game.name, "States": f"{states:,}", **row}


def equilibria(bench: Bench) -> Iterator[Row]:
    for path in bench.files(f"srml/{name}.rml" for name in EQUILIBRIA):
        question = EQUILIBRIA[path.stem]
        ours, eve = teamc("check", path, "--goal", question), bench.peers.ask_eve(path, question)
        yield _race(bench, path.stem, ours, "EVE", eve, SYNTHESIS_TARGETS)


def _race(
    bench: Bench, name: str, command: Command, peer: str, rival: Command | None, targets: Mapping[int, int]
) -> Row:
    if rival is None:
        (ours,) = bench.timer.measure(command)
        return {"Input": name, "Verdict": bench.expect(name, ours), **tables.costs(ours)}
    ours, theirs = bench.timer.measure(command, rival)
    bench.expect(f"{peer} on {name}", theirs)
    wanted = max((times for start, times in targets.items() if theirs.seconds >= start), default=0)
    met = ours.is_decided and theirs.seconds >= wanted * ours.seconds
    return {
        "Input": name,
        "Verdict": bench.expect(name, ours, *theirs.answer.verdicts),
        "teamc s": tables.seconds(ours),
        f"{peer} s": tables.seconds(theirs),
        "Times faster": tables.ratio(theirs, ours),
        "Target": tables.target(f"{wanted}", met) if wanted and theirs.is_measured else tables.NOTHING,
        "teamc MB": tables.megabytes(ours),
        f"{peer} MB": tables.megabytes(theirs),
        "Stages, s": tables.stages(ours),
    }
