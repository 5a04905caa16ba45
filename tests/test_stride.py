"""Polls of a concurrent collector's rules that are skipped must be ones that could not have fired."""

import math

import pytest
from pytest import approx

from sim.events import CycleStarted
from sim.gc.concurrent.stride import Stride
from tests.support import mostly_garbage, run

HEAP = 8192


def test_the_first_stride_is_half_the_slack_and_at_most_an_eighth_of_the_heap():
    assert [Stride(HEAP).next_look_at_bytes(100, slack) for slack in (600, 6000, 1, math.inf)] == [
        400,
        1124,
        132,
        math.inf,
    ]


@pytest.mark.parametrize(("slack", "next_stride"), [(3000, 3000), (2000, 1000), (3875, 1024), (2875, 2048)])
def test_a_stride_grows_as_far_as_the_last_forecast_came_true(slack, next_stride):
    stride = Stride(HEAP)
    stride.next_look_at_bytes(0, 4000)
    assert stride.next_look_at_bytes(1000, slack) == approx(1000 + next_stride)


@pytest.mark.parametrize("flags", ["-XX:+UseZGC", "-XX:+UseZGC -XX:+ZGenerational", "-XX:+UseShenandoahGC"])
def test_cycles_start_as_with_every_poll_even_when_the_load_leaps(flags, monkeypatch):
    def starts_s():
        phases = [{"duration": "9s", "load": 0.3}, {"duration": "7s", "load": 2}]
        lifetimes = mostly_garbage({"share": 0.05, "mean": "2s"})
        result = run(flags, duration="30s", workload__phases=phases, workload__lifetimes=lifetimes)
        assert result.summary.stall_ms == 0
        return [each.time_s for each in result.events if isinstance(each, CycleStarted)]

    skipping = starts_s()
    monkeypatch.setattr(Stride, "next_look_at_bytes", lambda _, allocated_bytes, __: allocated_bytes + 4 * 2**20)
    assert skipping == approx(starts_s(), abs=0.25)
