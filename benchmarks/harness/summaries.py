"""Sums up the stored results in the marked sections of docs/performance.md and README.md."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from statistics import geometric_mean

from . import tables
from .results import Stored, load, number
from .tables import NOTHING, Row

Load = Callable[[str], Stored]

# For each suite: the work, the peer, and the seconds from which the peer's time is worth comparing.
PEERS = {
    "full-view": ("Checking ISPL", "MCMAS", 1),
    "uniform": ("Uniform synthesis", "MCMAS", 1),
    "stv": ("Uniform synthesis", "STV", 1),
    "equilibria": ("Equilibria", "EVE", 1),
}
TELLING = {
    "full-view": ("mcmas__muddy_children", "stv__bridge_2_2", "castles_333"),
    "uniform": ("relay_20",),
    "stv": ("stv_horses N=6",),
    "equilibria": ("gifford7",),
}


def write_pages(root: Path) -> None:
    for page, sections in PAGES.items():
        for name, text in sections.items():
            tables.replace_section(root / page, name, text(lambda suite: load(suite, root)))


def _columns(rows: Iterable[Row], *headers: str) -> str:
    return tables.markdown([{header: row[header] for header in headers} for row in rows])


def _least(cell: str) -> float:
    """A figure, or its lower bound."""
    return number(cell.removeprefix("over ")) or 0


def _range(cells: Iterable[str]) -> str:
    ordered = sorted((cell for cell in cells if cell != NOTHING), key=_least)
    return " to ".join(dict.fromkeys((ordered[0], ordered[-1])))


def _speedups(read: Load, suite: str, *, is_hard: bool = True) -> str:
    _, peer, seconds = PEERS[suite]
    rows = (row for row in read(suite).rows if (_least(row[f"{peer} s"]) >= seconds) == is_hard)
    return _range(row["Times faster"] for row in rows)


def _peers(read: Load) -> str:
    ranges = [
        {
            "Work": work,
            "Peer": peer,
            "Times faster": _speedups(read, suite),
        }
        for suite, (work, peer, _) in PEERS.items()
    ]
    telling = [
        {"Input": name, "Peer": PEERS[suite][1], "Peer s": row[f"{PEERS[suite][1]} s"], **row}
        for suite, names in TELLING.items()
        for name in names
        for row in [read(suite).row(name)]
    ]
    return f"{tables.markdown(ranges)}\n\n{_columns(telling, 'Input', 'Peer', 'teamc s', 'Peer s')}"


def _solved(rows: Iterable[Row], header: str) -> int:
    return sum(number(row.get(header, NOTHING)) is not None for row in rows)


def _sets(stored: Stored) -> dict[str, list[Row]]:
    found: dict[str, list[Row]] = {}
    for row in stored.rows:
        found.setdefault(row["Set"], []).append(row)
    return found


def _times_faster(rows: Iterable[Row], peer: str, seconds: float) -> str:
    """The geometric mean where the peer needs so long. Whoever has no answer counts as at the limit."""
    rows = list(rows)
    limit = max(_least(row[header]) for row in rows for header in ("teamc s", peer))
    pairs = [
        (_least(row[peer]), _least(row["teamc s"]) or limit) for row in rows if _least(row[peer]) >= seconds
    ]
    return f"{tables.figure(geometric_mean(a / b for a, b in pairs))} on {len(pairs)}" if pairs else NOTHING


def _synthesis(read: Load) -> str:
    def summary(name: str, rows: list[Row]) -> Row:
        built = f"{_solved(rows, 'teamc build s')} against {_solved(rows, 'ltlsynt --aiger s')}"
        return {
            "Problems": f"{len(rows)} `{name}`",
            "Decided": f"{_solved(rows, 'teamc s')} against {_solved(rows, 'ltlsynt s')}",
            "Times faster, where it needs 1 s": _times_faster(rows, "ltlsynt s", 1),
            "Built": built if _solved(rows, "ltlsynt --aiger s") else NOTHING,
        }

    return tables.markdown([summary(*each) for each in _sets(read("synthesis")).items()])


def _planning(read: Load) -> str:
    def summary(name: str, rows: list[Row]) -> Row:
        both = [row for row in rows if number(row["teamc steps"]) and number(row["LAMA steps"])]
        ours, theirs = (sum(_least(row[f"{who} steps"]) for row in both) for who in ("teamc", "LAMA"))
        return {
            "Problems": f"{len(rows)} `{name}`",
            "Solved: teamc, LAMA, optimal": ", ".join(
                f"{_solved(rows, f'{who} s')}" for who in ("teamc", "LAMA", "Optimal")
            ),
            "Seconds": _range(row["teamc s"] for row in rows if number(row["teamc s"])),
            "Steps against LAMA's": f"{ours:,.0f} against {theirs:,.0f}",
            "Times faster than optimal, where it needs 2 s": _times_faster(rows, "Optimal s", 2),
        }

    return tables.markdown([summary(*each) for each in _sets(read("planning")).items()])


def _release(read: Load) -> str:
    def slowdowns(command: str) -> str:
        rows = (row for row in read("release").rows if row["Input"].startswith(command))
        return _range(f"{1 / _least(row['Times faster']):.2f}" for row in rows)

    return (
        f"Side by side on {len(read('release').rows)} inputs, checks take {slowdowns('check')} times "
        f"as long as those of release 0.1.0. Builds, which also make offers, take {slowdowns('build')} times."
    )


def _extremes(read: Load) -> str:
    return _columns(read("extremes").rows, "Task", "`check`, s", "`build`, s", "MB")


def _builds(read: Load) -> str:
    """The largest of each family."""
    rows = {row["Task"].split()[0]: row for suite in ("builds", "shapes") for row in read(suite).rows}
    ordered = sorted(rows.values(), key=lambda row: _least(row["Seconds"]))
    half = (len(ordered) + 1) // 2
    pairs = zip(ordered[:half], [*ordered[half:], {"Task": "", "Seconds": ""}], strict=False)
    table = [{"Task": a["Task"], "s": a["Seconds"], "Task ": b["Task"], "s ": b["Seconds"]} for a, b in pairs]
    return f"{tables.markdown(table)}\n\nEach takes {_range(row['MB'] for row in ordered)} MB."


def _commands(read: Load) -> str:
    def seconds(name: str) -> str:
        rows = read("commands").rows
        return _range(row["Seconds"] for row in rows if row["Input"] == name and row["Command"][-1] == "`")

    shuffled = max(_least(row["Worst ratio"]) for row in read("shuffled").rows)
    return (
        f"`build`, `check`, `verify`, `draw` and `simulate` take {seconds('buttons')} s on `buttons`, and "
        f"{seconds('relay N=200')} s on a relay of 200. Shuffling and renaming the declarations of "
        f"{len(read('shuffled').rows)} inputs makes the worst take {shuffled:g} times as long."
    )


def _headline(read: Load) -> str:
    small = read("full-view").row("mcmas__muddy_children")
    relay, workers = read("builds").row("relay N=200"), read("extremes").row("independent N=2000")
    goals, plans = read("synthesis").rows, read("planning").rows
    rows = (
        (
            f"Deciding {len(goals)} LTL synthesis problems",
            "`ltlsynt`",
            f"{_solved(goals, 'teamc s')} against {_solved(goals, 'ltlsynt s')}",
        ),
        (
            f"Solving {len(plans)} planning problems",
            "Fast Downward",
            f"{_solved(plans, 'teamc s')} against {_solved(plans, 'LAMA s')} for LAMA, which is faster",
        ),
        ("Checking ISPL models", "MCMAS", f"{_speedups(read, 'full-view')} times faster"),
        (
            "Uniform synthesis; equilibria",
            "STV; EVE",
            f"{_speedups(read, 'stv')}; {_speedups(read, 'equilibria')} times faster",
        ),
        (
            "Certified machines",
            "",
            f"a relay of 200 in {relay['Seconds']} s; 2,000 independent agents in {workers['`build`, s']} s",
        ),
        ("A textbook model", "MCMAS", f"slower: {small['teamc s']} s against {small['MCMAS s']} s"),
    )
    table = tables.markdown([dict(zip(("Work", "Against", "Result"), row, strict=True)) for row in rows])
    return f"{table}\n\nCounts allow 10 s each. Ratios are for inputs that take the peer over 1 s."


PAGES: Mapping[str, Mapping[str, Callable[[Load], str]]] = {
    "docs/performance.md": {
        "hardware": lambda read: read("builds").note,
        "synthesis": _synthesis,
        "planning": _planning,
        "peers": _peers,
        "release": _release,
        "extremes": _extremes,
        "builds": _builds,
        "commands": _commands,
    },
    "README.md": {"headline": _headline},
}
