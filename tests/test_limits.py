"""Each stated limit admits its own value and refuses the next."""

import pytest

import sim

BURST = {"at": "1s", "duration": "1us", "load": 2}
BARRIER = {"access": "load", "steps": [{"do": "body", "instructions": 1}]}


def load(key, value, others):
    return sim.load_scenario({"duration": "100000s"}, settings=others | {key: value})


@pytest.mark.parametrize(
    ("key", "allowed", "refused", "others"),
    [
        ("duration", "1000d", "1001d", {}),
        ("duration", "1us", "999ns", {}),
        ("duration", "100d", "101d", {"workload.mode": "batch", "workload.load": 10}),
        ("workload.threads", 100_000, 100_001, {}),
        ("platform.cpus", 4096, 4097, {}),
        ("platform.memory", "1024t", "9" * 400 + "t", {"heap.max": "1g"}),
        ("workload.live_set", "16t", "17t", {}),
        ("workload.allocation_rate", "1t/s", "2t/s", {}),
        ("platform.costs.call", "0.000001ns", "1e-99s", {}),
        ("workload.lifetimes", [{"share": 1, "age": "36500d"}], [{"share": 1, "age": "36501d"}], {}),
        ("workload.system_gc_every", "1.1ms", "0.9ms", {}),
        ("workload.bursts", [BURST | {"every": "1.1ms"}], [BURST | {"every": "0.9ms"}], {}),
        ("workload.phases", [{"duration": "1.1ms"}], [{"duration": "0.9ms"}], {"workload.repeat_phases": True}),
        ("histogram.every", "1.1ms", "0.9ms", {"histogram.at": "1s"}),
        ("workload.bursts", [BURST] * 1000, [BURST] * 1001, {}),
        ("workload.phases", [{"duration": "1s"}] * 10_000, [{"duration": "1s"}] * 10_001, {}),
        ("barriers", *({f"b{n}": BARRIER for n in range(count)} for count in (100, 101)), {}),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_a_limit_is_where_it_is_said_to_be(key, allowed, refused, others):
    load(key, allowed, others)
    with pytest.raises(sim.InputError, match=rf"{key}.*: .*(the limit|less than or equal)"):
        load(key, refused, others)


def test_a_live_set_far_beyond_the_heap_is_not_laid_out_in_full():
    scenario = sim.load_scenario({"duration": "1s", "heap": {"max": "256m"}, "workload": {"live_set": "16t"}})
    summary = sim.run_scenario(scenario)
    assert (summary.outcome, summary.heap_peak_mb <= 32 * 256) == ("oom", True)
