"""How soon `teamc lsp` shows the errors of an edit to a 200-line file: `python benchmarks/editor.py`.

A statement is typed into the middle of the file, one character at a time, with a pause after each word. The
clock runs from each edit to its diagnostics. The server's CPU time over that stretch says what it takes on
an idle machine.
"""

import asyncio
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil
from lsprotocol import types
from pytest_lsp import client_capabilities, make_test_lsp_client

TYPED = "action skip by robot[1] { pre stock[1] > 0 & !open3  post stock[1] -= 1 }"
ROOMS = 24


def task(typed: str) -> str:
    lines = ["use patterns", "agents robot[1..2]", "events rang", "var stock[1..2]: 0..3 = 0", "props open0"]
    for n in range(1, ROOMS + 1):
        lines += [
            typed if n == ROOMS // 2 else "",
            f"# Room {n}.",
            f"props open{n}, lit{n}, done{n}",
            f"action unlock{n} by robot together {{ pre open{n - 1} & !open{n}  post open{n}, rang }}",
            f"action light{n} by robot[1] {{ pre open{n} & !lit{n}  post lit{n} }}",
            f"action clear{n} by robot[2] {{ pre lit{n} & stock[2] < 3  post done{n}, stock[2] += 1 }}",
            f"rule {{ when done{n} & lit{n}  post !lit{n} }}",
            f"robot sees done{n}",
        ]
    return "\n".join([*lines, "", "robot must act", f"goal: visit(done{ROOMS})", ""])


async def measure(uri: str) -> None:
    client = make_test_lsp_client()
    await client.start_io(sys.executable, "-c", "from teamc.compiler.cli.main import run; run()", "lsp")
    await client.initialize_session(types.InitializeParams(client_capabilities("visual-studio-code")))
    (server,) = psutil.Process().children()
    client.text_document_did_open(
        types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "team", 0, task("")))
    )
    await client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)

    seconds: dict[str, list[float]] = {"clock": [], "CPU": []}
    for version in range(1, len(TYPED) + 1):
        await asyncio.sleep(0.3 if TYPED[version - 1] == " " else 0.1)
        change = types.TextDocumentContentChangeWholeDocument(task(TYPED[:version]))
        started, busy = time.perf_counter(), sum(server.cpu_times()[:2])
        file = types.VersionedTextDocumentIdentifier(version, uri)
        client.text_document_did_change(types.DidChangeTextDocumentParams(file, [change]))
        while (
            await client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        ).version != version:
            pass
        seconds["clock"].append(time.perf_counter() - started)
        seconds["CPU"].append(sum(server.cpu_times()[:2]) - busy)
    await client.shutdown_session()
    await client.stop()

    print(f"{len(TYPED)} edits to {len(task('').splitlines())} lines\n")
    print("| ms | Median | 95% | Most |\n|---|---|---|---|")
    for name, found in seconds.items():
        figures = statistics.median(found), statistics.quantiles(found, n=20)[-1], max(found)
        print(f"| {name} | {' | '.join(f'{1000 * each:.0f}' for each in figures)} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(Path(folder, "rooms.team").as_uri()))
