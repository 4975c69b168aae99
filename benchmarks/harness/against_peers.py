"""The suites that run teamc beside MCMAS, STV, EVE and an earlier release."""

from collections.abc import Iterator

from teamc.compiler import load
from teamc.compiler.game.game import encode

from . import tables
from .bench import Bench
from .families import case, task
from .tables import Row
from .timing import Command
from .tools import teamc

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
SAMPLE = (
    "muddy_children",
    "_333",
    "horses_9",
    "relay_200",
    "_2_2",
    "development",
    "protocol6",
    "ne4",
    "gifford7",
)


def full_view(bench: Bench) -> Iterator[Row]:
    for path in bench.files(f"{name}.ispl" for name in FULL_VIEW):
        mcmas = bench.peers.ask_mcmas(path)
        yield _race(bench, path.stem, teamc("check", path, "--as-mcmas"), "MCMAS", mcmas)


def uniform(bench: Bench) -> Iterator[Row]:
    for path in bench.files(f"scale/{name}.ispl" for name in UNIFORM):
        mcmas = bench.peers.ask_mcmas_uniformly(path)
        yield _race(bench, path.stem, teamc("build", path), "MCMAS", mcmas)


def stv(bench: Bench) -> Iterator[Row]:
    for game in bench.instances(STV_GAMES):
        peer = bench.peers.ask_stv(game.path.stem.removeprefix("stv_"), *game.defines.values())
        row = _race(bench, game.name, game.build(), "STV", peer)
        system = encode(load(game.path, defines=game.defines)).system
        states = system.count(system.reachable)
        if peer:
            bench.expect_states(game.name, states, bench.timer.measure(peer)[0].answer.states)
        yield {"Input": game.name, "States": f"{states:,}", **row}


def equilibria(bench: Bench) -> Iterator[Row]:
    for path in bench.files(f"srml/{name}.rml" for name in EQUILIBRIA):
        question = EQUILIBRIA[path.stem]
        ours, eve = teamc("check", path, "--goal", question), bench.peers.ask_eve(path, question)
        yield _race(bench, path.stem, ours, "EVE", eve)


def release(bench: Bench) -> Iterator[Row]:
    """A sample of the other suites' inputs, which tells how their figures carry over from that release."""
    commands = {
        f"check {path.stem}": teamc("check", path, "--as-mcmas")
        for path in bench.files(f"{name}.ispl" for name in FULL_VIEW if name.endswith(SAMPLE))
    }
    for path in bench.files(f"scale/{name}.ispl" for name in UNIFORM[1:4]):
        commands[f"build {path.stem}"] = teamc("build", path)
    for game in bench.instances(STV_GAMES[1::2]):
        commands[f"build {game.name}"] = game.build()
    for path in bench.files(f"srml/{name}.rml" for name in EQUILIBRIA if name.endswith(SAMPLE)):
        commands[f"check {path.stem}"] = teamc("check", path, "--goal", EQUILIBRIA[path.stem])
    for relay in bench.instances([case("relay", N=200)]):
        commands[f"check {relay.name}"] = teamc("check", *relay.words)
    for name, command in commands.items():
        yield _race(bench, name, command, "Release", bench.peers.ask_release(command))


def _race(bench: Bench, name: str, command: Command, peer: str, rival: Command | None) -> Row:
    if rival is None:
        (ours,) = bench.timer.measure(command)
        return {"Input": name, "Verdict": bench.expect(name, ours), **tables.costs(ours)}
    ours, theirs = bench.timer.measure(command, rival)
    bench.expect(f"{peer} on {name}", theirs)
    return {
        "Input": name,
        "Verdict": bench.expect(name, ours, *theirs.answer.verdicts),
        "teamc s": tables.seconds(ours),
        f"{peer} s": tables.seconds(theirs),
        "Times faster": tables.ratio(theirs, ours),
        "teamc MB": tables.megabytes(ours),
        f"{peer} MB": tables.megabytes(theirs),
        "Stages, s": tables.stages(ours),
    }
