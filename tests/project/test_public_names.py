"""The Python names that the manual has shown. Users' programs import them."""

from pkgutil import resolve_name

import attrs
import pytest
from support.commands import BUTTONS, TASKS

NAMES = {
    "compiler": """
        Diagnostic Effort InputError Limits Report Result Run Step Task Verdict build check load loads verify
    """,
    "compiler:Report": """
        diagnostics explanations files machines reachable_states results seconds_by_stage verdict write
    """,
    "compiler:Result": "certified joint kind losers machines name reason run verdict winners",
    "compiler:Limits": "memory progress seconds",
    "compiler.loading": "read_source",
    "compiler.train": "GridEnv load_world",
    "compiler.train.reader": "read_world",
    "compiler.train.environment": "GridEnv",
    "compiler.testing:Spec": "accepted arbitrary_runs check_env following_runs holds replay",
    "runtime": """
        BOOLEAN FORMAT Edge Event Experience FormatError Machine ObservationError Outcome Rewards State Status
        Team guard_text require_format
    """,
    "runtime:Machine": "clocked explain initial name partners sees states step",
    "runtime:Team": "copy counterfactuals explain only reset step",
    "runtime.batch:Batch": "counterfactuals encode step",
    "runtime.solo": "Teammates",
    "runtime.pictures": "picture_of",
    "runtime.monitor": "ImpossibleChangeError",
    "runtime.formats.json": "dumps loads",
    "runtime.formats.icarte": "export parse",
    "runtime.formats.neary": "export parse",
    "runtime.adapters.gymnasium": "MachineWrapper TupleWrapper",
    "runtime.adapters.pettingzoo": "TeamWrapper",
    "runtime.adapters.solo": "SoloWrapper",
    "runtime.adapters.vector": "VectorMachineWrapper",
}


@pytest.mark.parametrize("place", NAMES)
def test_each_name_is_there(place):
    if "adapters" in place or "train" in place:
        pytest.importorskip("pettingzoo")
    holder = resolve_name(f"teamc.{place}")
    fields = attrs.fields_dict(holder) if isinstance(holder, type) and attrs.has(holder) else {}
    assert not [name for name in NAMES[place].split() if not (name in fields or hasattr(holder, name))]


def test_a_world_is_loaded_by_the_short_names():
    pytest.importorskip("pettingzoo")
    from teamc.compiler import build
    from teamc.compiler.train import GridEnv, load_world

    report = build(BUTTONS)
    env = GridEnv(load_world(TASKS / "buttons.toml", report.task), report.machines)
    assert set(env.reset(seed=0)[0]) == set(report.machines)
