"""How far a long run or a fit has come."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from sim.events import Event, Listener
from sim.reporting.quantities import span
from sim.scenario.resolved import ResolvedScenario

_QUIET_S = 1.0


class _RunProgress:
    """A listener that only notes the time. Another thread reads it, and only once the run has proved long."""

    def __init__(self, scenario: ResolvedScenario) -> None:
        self._total_s = scenario.duration_s if scenario.workload.mode == "service" else None  # a batch's is a result
        self._now_s = 0.0
        self.shown = ExitStack()

    def __call__(self, event: Event) -> None:
        self._now_s = event.time_s

    def show(self) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.progress import BarColumn, Progress, TimeRemainingColumn

        bar = Progress("Simulating", BarColumn(), "{task.description}", TimeRemainingColumn())
        task = bar.add_task("", total=self._total_s)
        of_total = f" of {span(self._total_s * 1e3)}" if self._total_s else ""

        def updated() -> Progress:
            bar.update(task, completed=self._now_s, description=span(self._now_s * 1e3) + of_total)
            return bar

        live = Live(get_renderable=updated, console=Console(stderr=True), transient=True, redirect_stdout=False)
        self.shown.enter_context(live)


@contextmanager
def showing_progress(scenario: ResolvedScenario) -> Iterator[list[Listener]]:
    """Listeners that draw a bar after the first second; none unless standard error is a terminal."""
    if not sys.stderr.isatty():
        yield []
        return
    progress = _RunProgress(scenario)
    timer = threading.Timer(_QUIET_S, progress.show)
    with progress.shown:
        timer.start()
        try:
            yield [progress]
        finally:
            timer.cancel()
            timer.join()


class _FitProgress:
    """Rich can draw it. How many replays a fit will need is not known beforehand."""

    def __init__(self) -> None:
        self._state: tuple[int, float | None] | None = None

    def __call__(self, done: int, now_s: float | None) -> None:
        self._state = done, now_s

    def __rich__(self) -> str:
        if not self._state:
            return "Reading the log"
        done, now_s = self._state
        return f"Fitting a scenario to the log: replay {done + 1}" + (f", at {span(now_s * 1e3)}" if now_s else "")


@contextmanager
def showing_replays() -> Iterator[_FitProgress | None]:
    """Shows how far a fit is, if standard error is a terminal."""
    from rich.console import Console

    console, progress = Console(stderr=True), _FitProgress()
    with console.status(progress):
        yield progress if console.is_terminal else None
