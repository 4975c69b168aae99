"""Conducts a job in a child process, which is killed at the limit.

The child is a new interpreter. A fork would copy the locks of other threads, and `multiprocessing` would
run the caller's script again, and refuses daemonic workers. The child sends each `Standing` as it is
reached, so the verdicts found so far outlive it.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from operator import itemgetter
from queue import Empty, SimpleQueue
from tempfile import TemporaryFile
from typing import IO, Any

from attrs import evolve

from ..base.budget import OUT_OF_MEMORY, OUT_OF_TIME, time_limit
from ..base.context import Context, current
from ..logic.expr import Apply, Modal, children
from .job import Job, Standing
from .report import Report
from .supervisor import TICK, Limits

_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"

# The current stages, what is known so far, the end, or a child that ended without saying why.
_Message = tuple[str, ...] | Standing | Report | BaseException | None


class _Pickler(pickle.Pickler):
    """Writes expressions from their leaves up, since they may be too deep for recursion."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._ordered: dict[int, object] = {}

    def reducer_override(self, obj: object) -> Any:
        if not isinstance(obj, Apply | Modal) or id(obj) in self._ordered:
            return NotImplemented
        nodes: list[object] = []
        pending = [(evolve(obj), False)]
        while pending:
            node, is_leaving = pending.pop()
            if is_leaving:
                nodes.append(node)
            elif id(node) not in self._ordered:
                self._ordered[id(node)] = node
                pending += [
                    (node, True),
                    *((n, False) for n in children(node) if isinstance(n, Apply | Modal)),
                ]
        return itemgetter(-1), (nodes,)


def conduct_in_child(work: Callable[[Job], None], standing: Standing, limits: Limits) -> Report:
    context = current()
    messages: SimpleQueue[_Message] = SimpleQueue()
    with time_limit(limits.seconds) as budget, TemporaryFile() as request, TemporaryFile() as log:
        _Pickler(request).dump((work, standing, context.effort, context.memory))
        request.seek(0)
        command = [sys.executable, "-P", "-c", _PROGRAM, *map(str, sys.path)]
        # In a session of its own, it leaves Ctrl-C to us.
        child = subprocess.Popen(
            command, stdin=request, stdout=subprocess.PIPE, stderr=log, start_new_session=True
        )
        try:
            threading.Thread(target=_listen, args=(child.stdout, messages), daemon=True).start()
            while (left := budget.deadline - time.monotonic()) > 0 or not messages.empty():
                if left <= 0:
                    child.kill()  # What it has sent still counts.
                try:
                    message = messages.get(timeout=min(TICK, max(left, 0)))
                except Empty:
                    continue
                match message:
                    case Report():
                        return message
                    case BaseException():
                        raise message
                    case Standing():
                        standing = message
                        limits.found(standing.report)
                    case None:
                        return standing.cut_short(
                            _cause_of_death(child.wait(), log) if left > 0 else OUT_OF_TIME
                        )
                    case _ if limits.progress:
                        limits.progress(message)
                    case _:
                        pass
            return standing.cut_short(OUT_OF_TIME)
        finally:
            child.kill()
            child.wait()


def _listen(pipe: IO[bytes], messages: SimpleQueue[_Message]) -> None:
    with pipe:
        unpickler = pickle.Unpickler(pipe)  # It remembers, so the task is sent only once.
        try:
            while True:
                messages.put(unpickler.load())
        except (EOFError, pickle.UnpicklingError):
            messages.put(None)
        except Exception as error:
            messages.put(error)


def _cause_of_death(status: int, log: IO[bytes]) -> str:
    """The system kills a process that has too much memory, and Rust aborts one that can get no more."""
    log.seek(0)
    text = log.read().decode(errors="replace")
    if "memory" in text.lower() or (sys.platform != "win32" and status == -signal.SIGKILL):
        return OUT_OF_MEMORY
    raise RuntimeError(f"teamc's child process ended with status {status}\n{text}".rstrip())


def serve() -> None:
    """The child's whole life."""
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    pickler, turn = _Pickler(pipe), threading.Lock()

    def send(message: _Message) -> None:
        with turn:
            pickler.dump(message)
            pipe.flush()

    try:
        work, standing, effort, memory = pickle.load(sys.stdin.buffer)
        with Context(effort, memory).resumed():
            send(Job(standing, send).conduct(work, Limits(None, memory, send)))
    except BaseException as error:
        error.add_note("In teamc's child process:\n" + "".join(traceback.format_tb(error.__traceback__)))
        traceback.print_exc()  # For the log, should the error be one that cannot be sent.
        with suppress(BrokenPipeError):  # The parent has gone, which the next report of progress finds.
            send(error)
    finally:
        os._exit(0)
