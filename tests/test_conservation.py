"""Properties that hold on any scenario."""

from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from sim.events import Pause
from sim.runtime.jvm import Jvm
from tests.support import scenario

TIMES = st.sampled_from(["1ms", "100ms", "1s", "5s"])
SHAPES = st.one_of(
    *(st.fixed_dictionaries({kind: TIMES}) for kind in ("mean", "age", "batch")), st.just({"leak": True})
)
TRAITS = st.fixed_dictionaries(
    {
        "clock": st.sampled_from(["work", "wall"]),
        "size": st.sampled_from(["32b", "1k", "64k..3m", "5m"]),
        "reference_arrays": st.booleans(),
    }
)


@st.composite
def scenarios(draw):
    shares = draw(st.lists(st.sampled_from([0.001, 0.01, 0.05, 0.3]), max_size=3))
    kept = [{"share": share} | draw(SHAPES) | draw(TRAITS) for share in shares]
    heap_mb = draw(st.sampled_from([32, 128, 512]))
    jdk, collector = (
        draw(st.sampled_from([17, 21, 25])),
        draw(st.sampled_from(["serial", "parallel", "g1", "zgc", "shenandoah"])),
    )
    return scenario(
        gc__collector=collector,
        duration="5s",
        seed=draw(st.integers(0, 9)),
        jdk=jdk,
        platform__noise=0.2,
        platform__cpu_limit=draw(st.sampled_from([None, 2])),
        heap={
            "max": f"{heap_mb}m",
            "initial": draw(st.sampled_from(["16m", f"{heap_mb}m"])),
            "compressed_oops": draw(st.booleans()),
        },
        workload={
            "mode": draw(st.sampled_from(["service", "batch"])),
            "live_set": f"{heap_mb * draw(st.sampled_from([0, 0.3, 0.7]))}m",
            "allocation_rate": f"{heap_mb * draw(st.sampled_from([0.2, 1, 3]))}m/s",
            "lifetimes": [{"share": 1 - sum(shares), "mean": "1ms"}, *kept],
            "system_gc_every": draw(st.sampled_from([None, "2s"])),
            "references": {"nepotism": draw(st.sampled_from([0, 0.2]))},
        },
    )


@settings(max_examples=200)
@given(scenarios())
def test_bytes_allocated_equal_bytes_freed_plus_bytes_in_the_heap(generated):
    events = []
    totals = Jvm(generated, events.append).run()
    # Rounding may lose under a byte each time that regions are packed.
    assert totals.allocated_bytes == approx(totals.freed_bytes + totals.heap_used_bytes, abs=20 * len(events))
    assert [event.time_s for event in events] == sorted(event.time_s for event in events)
    for pause in (event for event in events if isinstance(event, Pause) and event.heap_capacity_bytes):
        assert 0 <= pause.heap_after_bytes <= pause.heap_capacity_bytes + 1 <= generated.heap.max_bytes + 1
    cpu_s = totals.mutator_cpu_s + totals.gc_cpu_s + totals.compiler_cpu_s
    assert cpu_s <= (generated.platform.cpu_limit or generated.platform.cpus) * (events[-1].time_s + 0.1)
