"""How to call teamc and each peer, and how to read their answers."""

import json
import re
import sys
import sysconfig
from pathlib import Path

from attrs import frozen

from .timing import Answer, Command

TEAMC = str(Path(sysconfig.get_path("scripts")) / "teamc")
STV_DRIVER = Path(__file__).with_name("stv_driver.py")
EVE_QUESTIONS = {"nonempty": "n", "e_nash": "e", "a_nash": "a"}


def teamc(*words: str | Path) -> Command:
    """A command that has `--json`, which gives each verdict and each stage's time."""
    return Command((TEAMC, *map(str, words), "--json"), _read_json)


def plain_teamc(*words: str | Path) -> Command:
    """A command as it is typed, with its output for people."""
    return Command((TEAMC, *map(str, words)), _read_status)


def python(code: str) -> Command:
    return Command((sys.executable, "-c", code), _read_success)


@frozen
class Peers:
    """Each method gives None for a peer that is not at hand."""

    mcmas: Path | None
    stv: Path | None
    stv_python: Path
    eve: Path | None
    downward: Path | None
    release: Path | None  # The `teamc` program of an earlier release.

    def ask_release(self, command: Command) -> Command | None:
        """Release 0.1.0 always answers as MCMAS does, and has no flag for it."""
        words = (word for word in command.words[1:] if word != "--as-mcmas")
        return self.release and Command((str(self.release), *words), command.read)

    def ask_mcmas(self, model: Path, *flags: str) -> Command | None:
        return self.mcmas and Command((str(self.mcmas), *flags, str(model)), _read_mcmas)

    def ask_mcmas_uniformly(self, model: Path) -> Command | None:
        return self.ask_mcmas(model, "-uniform", "-ufgroup", "g")

    def ask_stv(self, game: str, *sizes: int) -> Command | None:
        words = (self.stv_python, STV_DRIVER, self.stv, game, *sizes)
        return self.stv and Command(tuple(map(str, words)), _read_stv)

    def ask_eve(self, model: Path, question: str) -> Command | None:
        return self.eve and Command((str(self.eve), EVE_QUESTIONS[question], str(model)), _read_eve)


def _read_json(status: int, output: str) -> Answer:
    if status not in (0, 1, 2, 3) or not output:
        return Answer(())
    report = json.loads(output)
    results = report["results"]
    reasons = [result["reason"] for result in results if result["verdict"] == "unknown"]
    reasons += [each["message"] for each in report["diagnostics"] if each["severity"] == "error"]
    verdicts = tuple(result["verdict"] for result in results)
    return Answer(verdicts, report["reachable_states"], report["seconds"], "; ".join(reasons))


def _read_status(status: int, output: str) -> Answer:
    # Python itself ends with 1 after a traceback, but prints nothing on standard output.
    return _read_success(status, output) if status != 1 or not output else Answer(("fails",))


def _read_success(status: int, _: str) -> Answer:
    return Answer(("holds",) if status == 0 else ())


def _verdicts(pattern: str, yes: str, output: str) -> tuple[str, ...]:
    return tuple("holds" if word == yes else "fails" for word in re.findall(pattern, output))


def _read_mcmas(_: int, output: str) -> Answer:
    return Answer(_verdicts(r"is (TRUE|FALSE) in the model", "TRUE", output))


def _read_eve(_: int, output: str) -> Answer:
    return Answer(_verdicts(r">>> (YES|NO)", "YES", output))


def _read_stv(status: int, output: str) -> Answer:
    if status != 0:
        return Answer(())
    verdict, states = output.split()[-2:]
    return Answer((verdict,), int(states))
