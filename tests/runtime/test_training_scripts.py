"""A short run of each example's training script, as `teamc example` writes it. It needs the extra."""

import math
import re
import subprocess
import sys
from importlib.util import find_spec

import pytest

SB3 = "stable_baselines3"
TEAMC = "from teamc.compiler.cli.main import run; run()"
NEEDS = {
    "foraging": ("lbforaging", SB3),
    "foraging_alone": ("lbforaging", SB3),
    "overcooked": ("jaxmarl", "optax"),
    "spread": ("mpe2", SB3),
    "warehouse": ("rware", SB3),
}


@pytest.mark.parametrize("script", NEEDS)
def test_the_script_trains_and_reports(script, tmp_path):
    if not all(map(find_spec, NEEDS[script])):
        pytest.skip(f"it needs {' and '.join(NEEDS[script])}")
    name = script.removesuffix("_alone")

    def run(*words):
        return subprocess.check_output([sys.executable, *words], cwd=tmp_path, text=True)

    run("-c", TEAMC, "example", name)
    run("-c", TEAMC, "build", f"{name}.team")
    file = tmp_path / f"train_{script}.py"
    file.write_text(re.sub(r"STEPS = [\d_]+", "STEPS = 1", file.read_text()))
    printed = run(file.name)
    if name != script:
        assert re.search(r"all the food in \d+% of the episodes", printed)
    else:
        scores = [float(score) for score in re.findall(r"steps: +(\S+)", printed)]
        assert len(scores) == 2 and all(map(math.isfinite, scores))
