"""Workers on this machine.

The standard library's pools cannot say which call a dead process held, and their processes outlive a `kill -9`.
"""

import multiprocessing
import os
import pickle
import signal
import threading
import traceback
from collections import deque
from collections.abc import Callable, Generator
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any

from sim.errors import InputError
from sim.workers.base import Calls, Died, OnDeath, Result, Workers
from sim.workers.collectors import PackedCollectors

_IMPORTS_S = 1.5


def usable_cpus() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Processes(Workers):
    """They start when first needed, and serve until the pool is closed."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._idle: list[_Worker] = []
        method = multiprocessing.get_start_method(allow_none=True) or multiprocessing.get_all_start_methods()[0]
        self.start_s = 0 if method == "fork" else _IMPORTS_S

    def close(self) -> None:
        while self._idle:
            self._idle.pop().stop()

    def as_ended(
        self, task: Callable[..., Result], calls: Calls, on_death: OnDeath | None = None
    ) -> Generator[tuple[int, Result | Died], None, None]:
        """A call whose worker dies gets one more try, since the fault may not be its own."""
        waiting, retried = deque(range(len(calls))), set()
        busy: dict[_Worker, int] = {}
        try:
            while waiting or busy:
                while waiting and len(busy) < self._count:
                    worker = self._idle.pop() if self._idle else _Worker()
                    busy[worker] = waiting.popleft()
                    worker.give(task, calls[busy[worker]])
                ready = wait([worker.pipe for worker in busy])
                for worker in [worker for worker in busy if worker.pipe in ready]:
                    result, index = worker.take(), busy.pop(worker)
                    if not isinstance(result, Died):
                        self._idle.append(worker)
                        yield index, result
                        continue
                    worker.stop()
                    if on_death:
                        on_death(index, worker.process.exitcode)
                    if index in retried:
                        yield index, result
                    else:
                        retried.add(index)
                        waiting.appendleft(index)
        finally:
            for worker in busy:
                worker.stop()


class _Worker:
    def __init__(self) -> None:
        collectors = PackedCollectors.of_this_process()
        try:
            self.pipe, far_end = multiprocessing.Pipe()
            self.process = multiprocessing.Process(target=_serve, args=(far_end, collectors), daemon=True)
            self.process.start()
        except OSError as error:
            raise InputError(f"cannot start another worker: {error.strerror}; use fewer --jobs") from error
        far_end.close()

    def give(self, task: Callable[..., object], arguments: tuple[Any, ...]) -> None:
        with suppress(OSError):  # `take` finds out that it has died
            self.pipe.send((task, arguments))

    def take(self) -> Any:
        try:
            result, error = self.pipe.recv()
        except (EOFError, OSError):
            return Died()
        if error:
            raise error
        return result

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


def _serve(pipe: Connection, collectors: PackedCollectors) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the main process's to handle
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            pipe.send(_reply_to(pipe.recv_bytes(), collectors))


def _reply_to(call: bytes, collectors: PackedCollectors) -> tuple[object, Exception | None]:
    try:
        collectors.install()  # first, since the call may hold a plug-in's classes
        task, arguments = pickle.loads(call)
        return task(*arguments), None
    except Exception as error:
        return None, _portable(error)


def _portable(error: Exception) -> Exception:
    """Pickling loses an exception's traceback, and cannot rebuild every kind."""
    where = f"In a worker:\n{''.join(traceback.format_exception(error))}"
    try:
        copy: Exception = pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(where)
    if not isinstance(copy, InputError):
        copy.add_note(where)
    return copy


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
