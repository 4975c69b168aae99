"""Unsound changes to the trusted code, each with a test that must catch it.

python benchmarks/mutants.py [WORD ...]

Each is made in a copy of the package. With words, only the mutants whose names hold one of them are run.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
SECONDS = 300
PASSED, FAILED = 0, 1  # The exit statuses of pytest.
# An installed teamc must not stand in for the copy.
RUN = """import sys, pytest, teamc.compiler
sys.exit(pytest.main(sys.argv[2:]) if teamc.compiler.__file__.startswith(sys.argv[1]) else 9)"""


class Mutant(NamedTuple):
    name: str
    file: str  # Under compiler/.
    old: str
    new: str
    test: str  # Under tests/.

    def source(self) -> str:
        text = (ROOT / "compiler" / self.file).read_text(encoding="utf-8")
        if (count := text.count(self.old)) != 1:
            raise ValueError(f"`{self.name}` does not apply: {self.file} has `{self.old}` {count} times")
        return text.replace(self.old, self.new)


def mutants() -> list[Mutant]:
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return [Mutant(name, **fields) for name, fields in table.items()]


def status_of(tests: Iterable[str], mutant: Mutant | None = None) -> int:
    with tempfile.TemporaryDirectory() as folder:
        package = Path(folder, "teamc")
        for part in ("compiler", "grammar", "runtime", "stdlib"):
            shutil.copytree(ROOT / part, package / part)
        (package / "__init__.py").touch()
        if mutant:
            (package / "compiler" / mutant.file).write_text(mutant.source(), encoding="utf-8")
        names = (f"tests/{test}" for test in tests)
        return subprocess.run(
            [sys.executable, "-c", RUN, folder, "-xq", "--tb=no", "-p", "no:cacheprovider", *names],
            cwd=ROOT,
            env={**os.environ, "PYTHONPATH": folder},
            capture_output=True,
            timeout=SECONDS,
        ).returncode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    words = parser.parse_args().words or [""]
    chosen = [mutant for mutant in mutants() if any(word in mutant.name for word in words)]
    if not chosen:
        parser.error("no mutant has such a name")
    for mutant in chosen:
        mutant.source()  # One that does not apply stops the run before it begins.
    if status_of(dict.fromkeys(mutant.test for mutant in chosen)) != PASSED:
        sys.exit("The tests do not pass without a mutant.")
    caught = 0
    for mutant in chosen:
        status = status_of([mutant.test], mutant)
        caught += status == FAILED
        print(f"{({FAILED: 'caught', PASSED: 'SURVIVED'}).get(status, 'ERROR'):9}{mutant.name}", flush=True)
    print(f"{caught} of {len(chosen)} mutants were caught")
    return caught < len(chosen)


if __name__ == "__main__":
    sys.exit(main())
