"""Tiered compilation: counters, the compile queues, and the compiler threads that serve them."""

from collections.abc import Callable

import numpy as np
import simpy
from numpy.typing import NDArray

from sim.events import CodeCacheFull, Compilation, Listener
from sim.jit.code_cache import CodeCache
from sim.jit.compiler import StatisticalCompiler
from sim.jit.methods import Methods
from sim.jit.thresholds import DELAY_PROFILING_AT, RESUME_PROFILING_AT, TO_C1, TO_C2
from sim.machine.cpu import Cpus
from sim.machine.safepoint import Steps
from sim.scenario.costs import Costs
from sim.scenario.ergonomics import given
from sim.scenario.model import Scenario

# Counters are read, and finished code installed, at intervals that grow with the JVM's age. So a warm-up takes a few
# hundred events however many methods it has, and no method is late by more than this share of its own age.
_LATENESS = 0.12
_SHORTEST_INTERVAL_S, _LONGEST_BATCH_S = 2e-3, 0.5


class Jit:
    def __init__(self, env: simpy.Environment, scenario: Scenario, cpus: Cpus, costs: Costs, emit: Listener) -> None:
        self._env, self._cpus, self._emit = env, cpus, emit
        self._settings = settings = scenario.jit
        self._report_each = scenario.events == "all"
        self._began_s = env.now
        self._methods = Methods(scenario)
        self._compiler = StatisticalCompiler(scenario, self._methods, costs)
        self._all = np.arange(self._methods.count)
        self._top_tier = (settings.stop_at_tier if settings.tiered else 4) if settings.enabled else 0
        total = given(settings.compiler_threads)
        c1_threads = 0 if not settings.tiered else max(1, total // 3) if self._top_tier == 4 else total
        self._threads = {"C1": c1_threads, "C2": total - c1_threads}
        self._tier = np.zeros(self._methods.count, int)
        self._wanted_tier = self._tier.copy()
        self._in_progress = np.zeros(self._methods.count, bool)
        self._counting_since_s = np.zeros(self._methods.count)
        self._work_queued = env.event()
        self._profiling_delayed = self._cache_full = False
        self.code_cache = CodeCache(scenario)
        self.compilations = 0
        self._measure_speed()
        if settings.warm:
            self._wanted_tier[:] = self._top_tier
            self._install(self._all, 0.0)
            self.code_cache.unload()

    def start(self, executed_s: Callable[[], float], request_gc: Callable[[str], None]) -> None:
        """`executed_s` stops the mutators' present stint and tells their work so far, in fully compiled CPU time."""
        self._executed_s, self._request_gc = executed_s, request_gc
        self._env.process(self._watch_counters())
        for compiler, threads in self._threads.items():
            for index in range(threads):
                self._env.process(self._compile(compiler, f"{compiler} CompilerThread{index}"))

    def unload(self) -> None:
        if self.code_cache.unload():
            self._cache_full = False

    def _measure_speed(self) -> None:
        shares = self._methods.time_share
        self.slowdown = float(shares @ self._compiler.slowdown[self._tier, self._all])
        self.share_by_tier: tuple[float, ...] = tuple(np.bincount(self._tier, shares, 5).tolist())

    def _interval_s(self) -> float:
        return max(_SHORTEST_INTERVAL_S, _LATENESS * (self._env.now - self._began_s))

    def _queue(self, compiler: str) -> NDArray[np.intp]:
        waiting = (self._wanted_tier != self._tier) & ~self._in_progress
        return np.flatnonzero(waiting & ((self._wanted_tier == 4) == (compiler == "C2")))

    def _watch_counters(self) -> Steps[None]:
        while (self._tier < self._top_tier).any():
            yield self._env.timeout(self._interval_s())
            if not self._cache_full:
                self._queue_hot_methods(self._executed_s())

    def _queue_hot_methods(self, executed_s: float) -> None:
        counted_s = executed_s - self._counting_since_s
        calls, back_edges = self._methods.calls_per_s * counted_s, self._methods.back_edges_per_s * counted_s
        backlog = {name: len(self._queue(name)) / max(threads, 1) for name, threads in self._threads.items()}
        hot_for_c1, hot_for_c2 = (
            threshold.reached(
                calls, back_edges, self._settings.threshold_scaling * (1 + backlog[name] / threshold.queue_per_thread)
            )
            for name, threshold in (("C1", TO_C1), ("C2", TO_C2))
        )
        self._profiling_delayed = backlog["C2"] > (
            RESUME_PROFILING_AT if self._profiling_delayed else DELAY_PROFILING_AT
        )
        tier, idle = self._tier, self._wanted_tier == self._tier
        if not self._settings.tiered:
            self._wanted_tier[idle & hot_for_c2] = 4
        elif self._top_tier < 4:
            self._wanted_tier[idle & hot_for_c1] = self._top_tier
        elif self._profiling_delayed:
            self._wanted_tier[idle & (tier == 0) & hot_for_c1] = 2
        else:
            self._wanted_tier[idle & (tier < 3) & hot_for_c1] = 3
        if self._top_tier == 4:
            self._wanted_tier[idle & (tier == 3) & hot_for_c2] = 4
        self._work_queued.succeed()
        self._work_queued = self._env.event()

    def _compile(self, compiler: str, thread: str) -> Steps[None]:
        while True:
            queue = self._queue(compiler)
            if not len(queue):
                yield self._work_queued
                continue
            running_s = np.cumsum(self._compiler.cpu_s[self._wanted_tier[queue], queue])
            batch = queue[: 1 + np.searchsorted(running_s[1:], min(self._interval_s(), _LONGEST_BATCH_S))]
            self._in_progress[batch] = True
            yield self._cpus.run("compiler", float(running_s[len(batch) - 1]))
            self._in_progress[batch] = False
            installed = self._install(batch, self._executed_s())
            if cause := self.code_cache.gc_cause():
                self._request_gc(cause)
            if self._report_each:
                self._report(installed, thread)

    def _install(self, batch: NDArray[np.intp], executed_s: float) -> NDArray[np.intp]:
        """Install as much of a batch as the code cache has room for."""
        code_bytes, wanted = self._compiler.code_bytes, self._wanted_tier
        running_bytes = np.cumsum(code_bytes[wanted[batch], batch])
        fitting = batch[: np.searchsorted(running_bytes, self.code_cache.free_bytes, side="right")]
        self.code_cache.install(
            int(code_bytes[wanted[fitting], fitting].sum()), int(code_bytes[self._tier[fitting], fitting].sum())
        )
        self._tier[fitting] = wanted[fitting]
        self._counting_since_s[fitting[wanted[fitting] == 3]] = executed_s
        self.compilations += len(fitting)
        self._measure_speed()
        if len(fitting) < len(batch):
            wanted[~self._in_progress] = self._tier[~self._in_progress]
            if not self._cache_full:
                self._emit(
                    CodeCacheFull(time_s=self._env.now, thread="CompileBroker", used_bytes=self.code_cache.used_bytes)
                )
            self._cache_full = True
        return fitting

    def _report(self, installed: NDArray[np.intp], thread: str) -> None:
        compiler = self._compiler
        for method in installed.tolist():
            tier = int(self._tier[method])
            self._emit(
                Compilation(
                    time_s=self._env.now,
                    thread=thread,
                    method=method,
                    tier=tier,
                    bytecode_bytes=round(compiler.bytecode_bytes[tier, method]),
                    code_bytes=round(compiler.code_bytes[tier, method]),
                    cpu_s=float(compiler.cpu_s[tier, method]),
                )
            )
