"""The CPUs, shared fairly among all runnable threads, with one pending timeout however many there are."""

import math
from collections import defaultdict
from typing import Literal

import simpy

from sim.machine.quota import Quota

Account = Literal["mutator", "gc_pause", "gc_concurrent", "compiler"]

_DONE_S = 1e-12
# Compiler threads run native code, and so carry on through a safepoint.
_STOPPED_AT_SAFEPOINT = ("mutator", "gc_concurrent")


class Job(simpy.Event):
    """CPU work that some identical threads share. As an event, it fires when done or cancelled."""

    def __init__(self, env: simpy.Environment, account: Account, cpu_s: float, threads: float = 1) -> None:
        super().__init__(env)
        self.account = account
        self.left_s = cpu_s
        self.threads = threads
        self.cores = 0.0

    def wanted_cores(self) -> float:
        return self.threads

    def run_for(self, seconds: float) -> None:
        self.left_s -= self.cores * seconds

    def seconds_to_change(self) -> float:
        """Until the job ends or wants other cores, if it keeps those that it has."""
        return self.left_s / self.cores if self.cores else math.inf


class Cpus:
    def __init__(self, env: simpy.Environment, count: int, quota: Quota | None = None) -> None:
        self.count = count
        self.used_s: dict[Account, float] = defaultdict(float)
        self.throttled_s = 0.0
        self._env = env
        self._quota = quota
        self._jobs: list[Job] = []
        self._at_safepoint = False
        self._accounted_s = 0.0
        self._timer: simpy.Event | None = None

    def runnable_cores(self, account: Account) -> float:
        """What one kind of thread would use if there were CPUs enough."""
        return sum(job.wanted_cores() for job in self._jobs if job.account == account)

    def start(self, job: Job) -> Job:
        self.account()
        self._jobs.append(job)
        self._reschedule()
        return job

    def run(self, account: Account, cpu_s: float, threads: float = 1) -> Job:
        return self.start(Job(self._env, account, cpu_s, threads))

    def cancel(self, job: Job) -> None:
        if not job.triggered:
            self.account()
            self._jobs.remove(job)
            job.succeed()
            self._reschedule()

    def set_safepoint(self, stopped: bool) -> None:
        self.account()
        self._at_safepoint = stopped
        self._reschedule()

    def account(self) -> None:
        """Bring every job's progress up to now."""
        now_s = self._env.now
        seconds = now_s - self._accounted_s
        if seconds <= 0:
            return
        for job in self._jobs:
            job.run_for(seconds)
            self.used_s[job.account] += job.cores * seconds
        if self._quota:
            if self._quota.is_spent and self._jobs:
                self.throttled_s += seconds
            self._quota.spend(sum(job.cores for job in self._jobs), self._accounted_s, now_s)
        self._accounted_s = now_s

    def _reschedule(self) -> None:
        cores = self._share_out()
        now_s = self._env.now
        delay_s = min((job.seconds_to_change() for job in self._jobs), default=math.inf)
        if self._quota and self._jobs:
            delay_s = min(delay_s, self._quota.next_change_s(cores, now_s) - now_s)
        self._timer = None
        if delay_s < math.inf:
            # A delay below the clock's resolution would never pass.
            self._timer = self._env.timeout(max(delay_s, math.ulp(now_s)))
            self._timer.callbacks.append(self._on_timer)

    def _share_out(self) -> float:
        """Give each thread an equal share, and what one does not want to the others. Returns the cores in use."""
        running = []
        for job in self._jobs:
            job.cores = 0.0
            if not (self._at_safepoint and job.account in _STOPPED_AT_SAFEPOINT):
                running.append(job)
        if self._quota and self._quota.is_spent:
            return 0.0
        free = float(self.count)
        threads = sum(job.threads for job in running)
        for job in sorted(running, key=lambda job: job.wanted_cores() / job.threads):
            job.cores = min(job.wanted_cores(), free * job.threads / threads)
            free -= job.cores
            threads -= job.threads
        return self.count - free

    def _on_timer(self, timer: simpy.Event) -> None:
        if timer is not self._timer:
            return
        self.account()
        resolution_s = max(_DONE_S, math.ulp(self._env.now))
        for job in [job for job in self._jobs if job.left_s <= job.cores * resolution_s]:
            job.left_s = 0.0
            self._jobs.remove(job)
            job.succeed()
        self._reschedule()
