"""Logs of services in trouble replay, and predict what really happened with other settings."""

from pathlib import Path

import pytest
from pytest import approx

import sim
from sim.fit.fitting import evidence_of
from tests.fits import short_search
from tests.support import ROOT, jvmsim, recording

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), pytest.mark.usefixtures("shared_fits")]

FIELD, LOGS = ROOT / "validation" / "field" / "logs", ROOT / "tests" / "logs"


def fit_of(path, mode="service"):
    return sim.fit_log(path, hints=sim.LogHints(mode=mode))


def real(name):
    return sim.inspect_log(FIELD / f"{name}.log.gz")


def heap(size):
    return f"-Xmx{size} -Xms{size}"


@pytest.mark.parametrize(
    ("source", "has_leak", "has_soft", "roomy", "tight", "tight_outcome"),
    [
        ("leak-jdk21-g1-192m", True, False, "768m", "128m", "oom"),
        ("surge-jdk21-g1-256m", False, False, "1024m", "192m", "oom"),
        ("soft-jdk21-g1-256m", False, True, "1024m", "128m", "ok"),
    ],
)
def test_an_incident_replays_and_its_remedy_works(source, has_leak, has_soft, roomy, tight, tight_outcome):
    fit = fit_of(FIELD / f"{source}-base.log.gz")
    for figure in ("collections", "full_pauses", "pause_total_ms", "heap_after_gc_max_mb"):
        assert getattr(fit.replayed, figure) == approx(getattr(fit.logged, figure), rel=0.25)
    assert (bool(evidence_of(fit).leak), "soft:" in fit.yaml) == (has_leak, has_soft)

    program = source.rpartition("-")[0]
    relieved, recorded = sim.predict(fit, flags=f"-Xmx{roomy}").predicted, real(f"{program}-{roomy}-base")
    assert relieved.full_pauses == recorded.full_pauses == 0
    assert relieved.pause_total_ms == approx(recorded.pause_total_ms, rel=0.75)
    # A service that thrashes falls behind, and needs longer than the log to get to the logged peak.
    squeezed = sim.predict(fit, flags=f"-Xmx{tight}", settings={"duration": "30s"}).predicted
    assert squeezed.outcome == tight_outcome


@short_search()
def test_a_leak_is_named_and_outlasts_a_doubled_heap():
    options = ("--flags=-Xmx512m", "--set", "duration=30min", "--no-ranges", "--out", "out")
    command = jvmsim("predict", LOGS / "leak-oom.log.gz", *options)
    assert "The log shows a leak" in command.out
    assert "fills this heap within" in command.err
    summary = sim.inspect_log("out/gc.log")
    assert '"outcome": "oom"' in Path("out/summary.json").read_text()
    assert summary.elapsed_s == approx(240, rel=0.35)


@short_search()
def test_periodic_collections_happen_in_any_heap():
    assert sim.predict(fit_of(LOGS / "g1-periodic.log.gz"), flags="-Xmx256m").predicted.collections == 20


@pytest.mark.parametrize("name", ["jdk8-capacity-not-whole-mb", "jdk8-young-above-heap"])
@short_search()
def test_no_log_is_refused_for_flags_that_its_jvm_ran_with(name):
    assert fit_of(LOGS / f"{name}.log.gz").replayed.outcome == "ok"


def test_what_compact_headers_save_is_rough_and_may_be_nothing():
    fit = fit_of(LOGS / "kilobyte-objects.log.gz")
    prediction = sim.predict(fit, flags="-XX:+UseCompactObjectHeaders", ranges=True)
    low, high = prediction.ranges["collections"]
    assert low <= sim.inspect_log(LOGS / "kilobyte-objects-compact.log.gz").collections <= high
    assert (prediction.trust, "layout" in prediction.trust_step) == ("rough", True)


@short_search()
def test_four_times_the_duration_is_four_times_the_work():
    fit = fit_of(recording("cache-jdk21-parallel-384m-base"), "batch")
    longer = sim.predict(fit, settings={"duration": f"{4 * sim.load_scenario(written(fit)).duration_s}s"}).predicted
    larger = sim.predict(fit, settings={"workload.load": 4}).predicted
    assert longer.pause_total_ms == approx(larger.pause_total_ms, rel=0.2)


def written(fit):
    Path("fitted.yaml").write_text(fit.yaml)
    return "fitted.yaml"


@short_search()
def test_one_programs_logs_under_five_collectors_give_one_workload():
    """Service.java keeps 9% of its 135 MB/s for 1.5 s, beside about 40 MB that stay."""
    collectors = ("serial", "parallel", "g1", "z", "shenandoah")
    fitted = [sim.load_scenario(written(fit_of(recording(f"service-jdk21-{each}-384m-base")))) for each in collectors]
    for scenario in fitted:
        workload = scenario.workload
        mortal_mb = sum(each.share * (each.mean_s or each.age_s or 0) for each in workload.lifetimes) * 135
        retained_mb = (workload.live_set_bytes + workload.retained[-1].size_bytes) / 2**20
        assert workload.allocation_rate_bytes_per_s / 2**20 == approx(135, rel=0.25)
        assert mortal_mb + retained_mb == approx(60, rel=0.25)
        assert 0.05 < scenario.platform.noise < 0.25
    lives_s = [max(each.age_s or each.mean_s or 0 for each in one.workload.lifetimes) for one in fitted[:4]]
    assert lives_s == approx([1.5] * 4, rel=0.25)
