"""Reads the CPU and memory in use at intervals, as a container's monitoring does."""

from collections import deque
from collections.abc import Callable

from sim.events import CpuUsed
from sim.gc.collector import Vm
from sim.jit.code_cache import CodeCache
from sim.machine.safepoint import Steps
from sim.runtime.progress import planned_s

_READINGS = 120  # at most, in a run that takes as long as planned
_READINGS_PER_DOUBLING = 20  # beyond that
_ROUND_PERIODS_S = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)
_LEAST_PEAK_WINDOW_S = 1.0


class Meter:
    def __init__(self, vm: Vm, code_cache: CodeCache, resident_bytes: Callable[[], float]) -> None:
        self._vm, self._code_cache, self._resident_bytes = vm, code_cache, resident_bytes
        least_s = planned_s(vm.scenario) / _READINGS
        self._period_s = next((period_s for period_s in _ROUND_PERIODS_S if period_s >= least_s), least_s)
        self._began_s = self._read_s = vm.env.now
        self._totals_s = (0.0, 0.0, 0.0, 0.0, 0.0)
        self._recent = deque([(vm.env.now, 0.0)])  # moments, with the CPU time until each
        self.peak_cores = 0.0
        self.peak_window_s = max(self._period_s, _LEAST_PEAK_WINDOW_S)

    @property
    def mean_cores(self) -> float:
        elapsed_s = self._read_s - self._began_s
        return self._recent[-1][1] / elapsed_s if elapsed_s else 0.0

    def run(self) -> Steps[None]:
        readings = _READINGS
        while True:
            for _ in range(readings):
                yield self._vm.env.timeout(self._period_s)
                self.read()
            self._period_s, readings = 2 * self._period_s, _READINGS_PER_DOUBLING

    def finish(self) -> None:
        """A run that is shorter than the window has only its mean."""
        self.read()
        self.peak_cores = max(self.peak_cores, self.mean_cores)
        self.peak_window_s = min(self.peak_window_s, self._read_s - self._began_s)

    def read(self) -> None:
        cpus, now_s, resident_bytes = self._vm.cpus, self._vm.env.now, self._resident_bytes()
        if now_s - self._read_s < 1e-9:
            return
        cpus.account()
        used_s, before_s = cpus.used_s, self._totals_s
        totals_s = used_s["mutator"], used_s["gc_pause"], used_s["gc_concurrent"], used_s["compiler"], cpus.throttled_s
        self._vm.emit(
            CpuUsed(
                time_s=now_s,
                thread="VM Periodic Task Thread",
                period_s=now_s - self._read_s,
                mutator_cpu_s=totals_s[0] - before_s[0],
                gc_pause_cpu_s=totals_s[1] - before_s[1],
                gc_concurrent_cpu_s=totals_s[2] - before_s[2],
                compiler_cpu_s=totals_s[3] - before_s[3],
                throttled_s=totals_s[4] - before_s[4],
                rss_bytes=round(resident_bytes),
                code_cache_bytes=self._code_cache.used_bytes,
            )
        )
        self._read_s, self._totals_s = now_s, totals_s
        self._watch_peak(now_s, sum(totals_s[:4]))

    def _watch_peak(self, now_s: float, cpu_s: float) -> None:
        recent, opens_s = self._recent, now_s - self.peak_window_s + 1e-9
        recent.append((now_s, cpu_s))
        while recent[1][0] <= opens_s:
            recent.popleft()
        then_s, cpu_then_s = recent[0]
        if then_s <= opens_s:
            self.peak_cores = max(self.peak_cores, (cpu_s - cpu_then_s) / (now_s - then_s))
