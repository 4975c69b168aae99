import json
import subprocess
from pathlib import Path

import pytest
from attrs import evolve
from support.commands import BUTTONS, TASKS, contents, program, teamc
from support.compiling import CASES
from support.hand_machines import chores, lamp, machine
from teamc.compiler import Run, Step, loads
from teamc.compiler.cli.clocks import clock_lines
from teamc.compiler.cli.dispatch import COMMANDS
from teamc.compiler.cli.main import main
from teamc.compiler.cli.runs import print_run, run_json
from teamc.compiler.cli.terminal import console
from teamc.compiler.loading.machine_files import load_machines
from teamc.runtime import State, Team

# The coin lands before the guess, which only a strategy with a full view can use.
ISPL = """
Agent Environment
  Vars: coin : {heads, tails}; end Vars
  Actions = {none}; Protocol: Other : {none}; end Protocol Evolution: end Evolution
end Agent
Agent Ann
  Vars: said : {nothing, heads, tails}; end Vars
  Actions = {h, t}; Protocol: said = nothing : {h, t}; LAST end Protocol
  Evolution: said = heads if Action = h and said = nothing; said = tails if Action = t and said = nothing;
  end Evolution
end Agent
Evaluation
  right if Environment.coin = heads and Ann.said = heads or Environment.coin = tails and Ann.said = tails;
end Evaluation
InitStates Ann.said = nothing; end InitStates
Groups g = {Ann}; end Groups
Formulae <g> F right; EF right; end Formulae
"""
SRML = """
module m controls x
  init :: true ~> x' := true; :: true ~> x' := false;
  update :: true ~> x' := x;
  goal :: G x;
"""


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """The status, standard output and standard error of a command run in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: (main([*map(str, words)]), *capsys.readouterr())


def test_build_shows_who_does_what_and_writes_the_package(run):
    status, out, err = run("build", BUTTONS)
    assert (status, err) == (0, "")
    assert out.splitlines() == [
        "goal: holds",
        "",
        "  agent  does                    sees                states",
        "  a1     press_yellow, to_goal   yellow, red, goal   4",
        "  a2     press_green, press_red  yellow, green, red  4",
        "  a3     press_red               green, red          3",
        "",
        "  plans: all are offered",
        "  certified: local, following wins, acceptance is honest, paid once, patient, complete",
        "wrote buttons_rm",
    ]
    assert sorted(contents(Path("buttons_rm"))) == ["__init__.py", "a1.py", "a2.py", "a3.py"]


def test_build_as_json(run):
    status, out, _ = run(
        "build", TASKS / "rendezvous.team", "-D", "N=3", "--joint", "all", "-o", "x", "--json"
    )
    document = json.loads(out)
    (result,) = document["results"]
    assert (status, document["output"], result["name"], result["verdict"]) == (0, "x", "goal", "holds")
    assert [each["live_states"] for each in result["machines"].values()] == [3] * 3
    assert result["joint"]["all"]["live_states"] == 3
    assert [result[key] for key in ("complete", "unpaid", "plans", "assumptions")] == [True, None, "all", []]
    assert document["seconds"]["certifying"] > 0


def test_the_default_package_can_be_imported_whatever_the_file_is_called(run):
    Path("2 rooms-v1.1.team").write_bytes(Path(BUTTONS).read_bytes())
    assert run("build", "2 rooms-v1.1.team")[1].endswith("wrote task_2_rooms_v1_1_rm\n")


def test_the_summary_says_which_clocked_machines_count_steps(run):
    assert (
        "clocked: car[1], car[2]. Such a machine counts steps" in run("build", CASES / "bridge_clock.team")[1]
    )
    Path("lamp.team").write_text(lamp("G F lit & G F !lit"))
    assert "clocked: a. Step such a machine at every tick, changed or not.\n" in run("build", "lamp.team")[1]


def test_a_large_clocked_machine_is_not_explored_for_the_summary(monkeypatch):
    monkeypatch.setattr("teamc.runtime.clocks.counts_steps", None)
    large = evolve(machine("a", "p q r s t u v w", State(), kind="ongoing"), clocked=True)
    ((names, advice),) = clock_lines({"a": large})
    assert (names, "A wrapper says if" in advice) == (["a"], True)


@pytest.mark.parametrize("size", [3, 7], ids=["unfolded", "guarded"])
def test_one_plan_offers_one_action_at_a_time(run, size):
    Path("chores.team").write_text(chores(size))
    for flags, plans, offers in (([], "all", size), (["--one-plan"], "one", 1)):
        (result,) = json.loads(run("build", "chores.team", "--json", *flags)[1])["results"]
        team = Team(load_machines([Path("chores_rm")]).machines)
        team.reset(set())
        assert (result["plans"], len(team.offers["robot[1]"])) == (plans, offers)
        assert set(team.offers["robot[1]"]) <= set(result["machines"]["robot[1]"]["actions"])
    assert "plans: only one is offered" in run("build", "chores.team", "--one-plan")[1]
    assert run("check", "chores.team", "--one-plan")[0] == 2


def test_build_and_verify_say_that_machines_are_not_complete(run):
    task = CASES / "charge.team"
    for words in (["build", task], ["build", task, "--no-explain"], ["verify", task, "charge_rm"]):
        status, out, err = run(*words)
        assert (status, "not complete: a run can meet the goal" in out) == (0, True)
        assert (err.count("are not complete"), "help:" in err) == (1, words == ["build", task])
    (result,) = json.loads(run("verify", task, "charge_rm", "--json")[1])["results"]
    assert (result["complete"], result["plans"], bool(result["unpaid"]["cycle"])) == (False, None, True)


def test_the_summary_lists_what_was_assumed(run):
    Path("lamp.team").write_text(lamp("F (lit & (<<a>> G lit))"))
    assert "assumed: the model checker's answers for `<<a>> G lit`" in run("build", "lamp.team")[1]
    assert json.loads(run("build", "lamp.team", "--json")[1])["results"][0]["assumptions"] == ["<<a>> G lit"]


def test_the_status_follows_the_verdicts(run):
    blind = CASES / "bridge_blind.team"
    status, out, _ = run("build", blind)
    assert status == 1 and "mend: it holds if you add" in out and out.endswith("wrote nothing\n")
    assert json.loads(run("check", blind, "--json")[1])["results"][0]["explanation"]["cause"] == "view"
    assert "mend" not in run("check", blind, "--no-explain")[1]
    assert run("check", blind, "--perfect-information")[0] == 0
    assert run("check", BUTTONS, "--time-limit", "1e-9")[0] == 3
    assert run("ltl", "G (a -> F b)", "--time-limit", "1e-9") == (
        3,
        "",
        "unknown: the time limit was reached\n",
    )
    assert not list(Path().iterdir())


def test_ispl_has_numbered_results_a_count_of_states_and_a_uniform_reading(run):
    Path("coin.ispl").write_text(ISPL.replace("LAST", "Other : {h};"))
    assert run("check", "coin.ispl") == (
        0,
        "1: holds  <g> F right\n2: holds  EF right\nreachable states: 6\n",
        "",
    )
    document = json.loads(run("check", "coin.ispl", "--uniform", "--json")[1])
    assert [result["verdict"] for result in document["results"]] == ["fails", "holds"]
    assert (document["reachable_states"], run("build", "coin.ispl")[0]) == (6, 1)


def test_a_large_ispl_model_is_explained_only_on_request(run):
    text = ISPL.replace("LAST", "Other : {h};").replace("EF right", "AG right")
    Path("large.ispl").write_text(text.replace("Vars: coin", "Vars: noise : 0..100000000; coin"))
    out = run("check", "large.ispl")[1]
    assert "why:" not in out and out.endswith("as in `--goal 2`\n")
    assert "why:" in run("check", "large.ispl", "--goal", "2")[1]


def test_a_dead_end_is_reported_once(run):
    Path("coin.ispl").write_text(ISPL.replace("LAST", ""))
    warnings = json.loads(run("check", "coin.ispl", "--json")[1])["diagnostics"]
    assert [warning["code"] for warning in warnings] == ["dead-end"]


def test_an_equilibrium_has_winners_losers_and_a_run(run):
    out = run("check", CASES / "deterrent.team", "--goal", "quiet")[1]
    assert "  winners: guard\n  losers: thief\n" in out and "for ever" in out
    Path("model").write_text(SRML)
    assert run("check", "model")[0] == 2
    (result,) = json.loads(run("check", "model", "--format", "srml", "--json")[1])["results"]
    assert (result["name"], result["winners"], result["losers"]) == ("nonempty", ["m"], [])
    assert all(step["state"]["x"] for step in result["run"]["cycle"])


def test_emit_ir_prints_the_game_and_builds_nothing(run):
    status, out, _ = run("build", BUTTONS, "--emit", "ir")
    assert status == 0 and out.startswith("language team\n") and not list(Path().iterdir())
    assert json.loads(run("check", BUTTONS, "--emit", "ir", "--json")[1])["ir"] == out


@pytest.mark.parametrize("format", ["json", "icarte", "neary"])
def test_exported_machines_verify(run, format):
    run("build", BUTTONS)
    assert run("export", "buttons_rm", "--to", format, "-o", "out")[0] == 0
    status, out, _ = run("verify", BUTTONS, "out")
    assert (status, "following wins" in out) == (0, format == "json")


def test_an_empty_team_builds_and_has_nothing_to_verify_or_export(run):
    Path("alone.team").write_text("props p goal: G !p")
    assert run("build", "alone.team")[0] == 0
    assert "team is empty" in run("simulate", "alone.team")[1]
    for words in (("verify", "alone.team", "alone_rm"), ("export", "alone_rm")):
        status, _, err = run(*words)
        assert status == 2 and "is empty" in err


def test_verify_says_that_text_files_name_no_losers(run):
    Path("rivals.team").write_text(
        "timing lockstep agents a, b props p action go by a { post p } b sees p\n"
        "a wants F p  b wants G !p  goal: equilibrium F p"
    )
    run("build", "rivals.team")
    run("export", "rivals_rm", "--to", "neary")
    assert run("verify", "rivals.team", "rivals_rm")[0] == 0
    status, out, _ = run("verify", "rivals.team", "neary")
    assert status == 3 and "name no losers" in out


def test_verify_shows_a_run_that_cheats(run):
    Path("early.txt").write_text("0\n(0, 1, 'br', 1)\n")
    status, out, _ = run("verify", BUTTONS, "a1=early.txt", "--map", "br=red")
    assert status == 1 and "guarantee 3" in out and "a2 and a3: press_red" in out
    assert run("verify", BUTTONS, "--map", "br=goal", "a1=early.txt")[0] == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["biuld"], "did you mean `build`"),
        ([BUTTONS], "did you mean `teamc build"),
        (["check"], "required: FILE"),
        (["check", "nothing.team"], "there is no file nothing.team"),
        (["check", BUTTONS, "--timelimit=3"], "did you mean `--time-limit`"),
        (["check", BUTTONS, "--time-limit", "nan"], "seconds above 0"),
        (["check", BUTTONS, "--memory-limit", "500"], "with its unit"),
        (["check", BUTTONS, "--memory-limit", "1M"], "at least 128M"),
        (["check", BUTTONS, "--max-memory", "2G"], "--memory-limit"),
        (["check", BUTTONS, "--max-memory", "0"], "from 1 up"),
        (["check", BUTTONS, "-D", "N"], "as in N=5"),
        (["check", BUTTONS, "-D", "N=5"], "N"),
        (["build", BUTTONS, "-o", BUTTONS], "is a file"),
        (["verify", BUTTONS, "a1.txt", "--map", "by"], "as in by=yellow"),
    ],
)
def test_bad_usage_has_status_2_and_its_cause(run, words, message):
    status, out, err = run(*words)
    assert (status, out) == (2, "") and message in err
    status, out, err = run(*words, "--json")
    (diagnostic,) = json.loads(out)["diagnostics"]
    assert (status, err) == (2, "") and message in f"{diagnostic['message']} {diagnostic['hint']}"


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_and_a_time_limit(run, capsys, name):
    assert f"  {name} " in run("--help")[1]
    with pytest.raises(SystemExit, match="0"):
        main(["help", name])
    assert "--time-limit" in capsys.readouterr().out


def test_version_and_no_command(run):
    assert run("--version")[1].startswith("teamc 0.")
    assert run()[0] == 2


def test_a_run_shows_choices_delays_and_changes(capsys):
    task = loads("agents a, b  var x: 0..2 = 0  props p  action up by a { pre x < 2  post x := x + 1, p }")
    (delay,) = (choice.name for choice in task.choices)
    first, second = {"x": 0, "p": False}, {"x": 1, "p": True}
    tries = [Step(first, {"a": "up", "b": "wait"}, {delay: value}) for value in (False, True)]
    tries.sort(key=lambda step: not run_json(task, Run((step,)))["prefix"][0]["delayed"])
    lasso = Run(tuple(tries), (Step(second, {"a": "wait", "b": "wait"}, {delay: False}),))
    print_run(console(), task, lasso, marked=[1], columns={"[red]": ["[b]x"]})
    assert capsys.readouterr().out.splitlines() == [
        "  start: x = 0",
        "  step  choices          changes   [red]",
        "  0     a: up (delayed)  nothing   [b]x",
        "  >1    a: up            x = 1, p",
        "  2     all wait         nothing",
        "  step 2 repeats for ever",
    ]
    assert [step["changes"] for step in run_json(task, lasso)["prefix"]] == [{}, second]


def test_a_pipe_gets_utf8_in_any_locale(tmp_path):
    (tmp_path / "t.team").write_text("agents 机  props é  action go by 机 { post é }  goal: F é", "utf-8")
    done = teamc("build", "t.team", cwd=tmp_path, PYTHONIOENCODING="ascii")
    assert (done.returncode, done.stderr) == (0, "") and "机" in done.stdout


@pytest.mark.parametrize("task", [BUTTONS, CASES / "deterrent.team"], ids=["lines", "tables"])
def test_a_closed_pipe_ends_it_quietly(task):
    with subprocess.Popen(
        [*program(), "check", task], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_our_own_bug_is_not_mistaken_for_a_verdict():
    done = teamc(
        "check", BUTTONS, before="from teamc.compiler.pipeline import pipeline; pipeline.decide = None"
    )
    assert done.returncode == 70 and "TypeError" in done.stderr


def test_the_same_bytes_under_any_hash_seed(tmp_path):
    def built(seed):
        (tmp_path / seed).mkdir()
        words = ["build", CASES / "plate.team", "--joint", "all", "--tests"]
        return teamc(*words, cwd=tmp_path / seed, PYTHONHASHSEED=seed).stdout, contents(
            tmp_path / seed / "plate_rm"
        )

    assert built("1") == built("2")


def test_a_check_loads_only_the_libraries_that_it_needs():
    listing = "import sys; sys.exit = lambda _: print(*sys.modules, flush=True)"
    modules = teamc("check", BUTTONS, before=listing).stdout.split()
    assert "oxidd._oxidd" in modules
    assert not {"rich", "numpy", "pysat", "importlib.metadata", "teamc.compiler.emit"}.intersection(modules)


def test_a_flood_of_warnings_is_cut_short_but_for_json(tmp_path, capsys):
    actions = "".join(f"action idle_{n} by a {{ pre lit & !lit  post lit }}\n" for n in range(13))
    path = tmp_path / "flood.team"
    path.write_text(f"agents a\nprops lit\naction light by a {{ post lit }}\n{actions}goal: F lit\n")
    assert main(["check", str(path)]) == 0
    printed = capsys.readouterr().err
    assert printed.count("is never enabled") == 10 and "lists 3 more of the kind `never-enabled`" in printed
    main(["check", str(path), "--json"])
    assert len(json.loads(capsys.readouterr().out)["diagnostics"]) == 13
