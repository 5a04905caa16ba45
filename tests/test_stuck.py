"""Runs that would never end, and slow ones that must not be taken for them."""

import pytest

from sim import InputError
from tests.support import run, scenario

BATCH = {"workload__mode": "batch", "duration": "1h"}
CROWD = {"workload__threads": 64, "workload__busy_cores": 64}
ENDLESS = {
    "classes die as fast as they are collected": (
        BATCH
        | {
            "gc__collector": "serial",
            "workload__classes": {"churn": "1t/s"},
            "heap__metaspace_max": "30m",
            "duration": "10s",
        },
        "2,000 pauses",
    ),
    "a thread never polls": (BATCH | {"workload__polls": {"stretch": "1000d", "stretch_share": 1}}, "whole day"),
    "a batch on next to no quota": (BATCH | CROWD | {"platform__cpu_limit": 0.01, "gc__collector": "g1"}, "an event"),
    "bursts flicker": (
        {"duration": "15min", "workload__bursts": [{"at": "0s", "duration": "5us", "load": 2, "every": "10us"}]},
        "an event",
    ),
}


@pytest.mark.parametrize(("settings", "reason"), ENDLESS.values(), ids=ENDLESS)
def test_a_run_without_progress_ends_as_stuck(settings, reason):
    summary = run(**settings).summary
    assert summary.outcome == "stuck"
    assert reason in summary.figures["stuck_because"]


@pytest.mark.parametrize(
    "settings",
    [
        {"workload__load": 200, "workload__allocation_rate": "1m/s"},
        {"duration": "3d", "workload__allocation_rate": 0},
        {
            "duration": "3.5min",
            "workload__busy_cores": 0.001,
            "workload__system_gc_every": "100ms",
            "gc__collector": "serial",
        },
        BATCH
        | {"workload__busy_cores": 4, "platform__cpu_limit": 2, "duration": "20min", "workload__allocation_rate": 0},
    ],
    ids=["overloaded", "idle for days", "idle but for its collections", "throttled in one long stint"],
)
def test_a_slow_or_idle_run_is_not_stuck(settings):
    assert run(**settings).summary.outcome == "ok"


@pytest.mark.parametrize(
    "settings",
    [
        {"workload__phases": [{"duration": "0.1ns"}], "workload__repeat_phases": True},
        {"workload__bursts": [{"at": "0s", "duration": "0.01ns", "load": 2, "every": "0.1ns"}]},
        {"workload__system_gc_every": "0.01ns"},
    ],
)
def test_a_period_below_the_schedules_resolution_is_refused(settings):
    with pytest.raises(InputError, match="at least 10us"):
        scenario(**settings)
