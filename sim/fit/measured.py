"""What a JFR recording and a class histogram settle of a logged run, in place of assumptions."""

from dataclasses import dataclass, replace
from typing import Any

from sim.fit.class_loading import so_many_methods
from sim.fit.hints import LogHints
from sim.fit.parameters import clamp
from sim.fit.runs import LoggedRun
from sim.fit.timeline import Timeline
from sim.heap.layout import PLAIN, listed_bytes
from sim.inputs.histogram.classes import class_mix, live_class, usual_size_bytes, widths_of
from sim.inputs.histogram.liveness import Census
from sim.inputs.jfr.recording import Recording
from sim.scenario.objects import ClassMix
from sim.scenario.resolved import ResolvedScenario
from sim.scenario.units import KB

_SMALLEST_BYTES, _LARGEST_BYTES = 20, 16 * KB
_MOSTLY_KNOWN = 0.6
_MUCH_KEPT = 0.2  # of all allocation


@dataclass(frozen=True)
class Measured:
    recording: Recording | None = None
    census: Census | None = None

    @staticmethod
    def of(run: LoggedRun) -> "Measured":
        stretch = run.log.stretches[0]
        recordings = [each for each in run.log.attached(Recording) if each.log.stretches[0] is stretch]
        censuses = [each for each in run.log.attached(Census) if each.stretch is stretch]
        census = censuses[-1] if censuses else None
        if census and run.events[-1].time_s < stretch[-1].time_s:  # a window that ends before the histogram
            census = replace(census, pins_live_set=False)
        return Measured(recordings[-1] if recordings else None, census)

    @property
    def live_bytes(self) -> int | None:
        """At the run's end, if the log needs to be told."""
        return self.census.histogram.size_bytes if self.census and self.census.pins_live_set else None

    @property
    def class_mix(self) -> ClassMix | None:
        return class_mix(self.census.histogram) if self.census else None

    def object_bytes(self, large_bytes: float) -> int | None:
        """The mean of the live objects, apart from those so large that the log counts them by themselves."""
        if not (mix := self.class_mix):
            return None
        all_bytes = listed_bytes(mix.classes, PLAIN)
        small_bytes = max(all_bytes - large_bytes, all_bytes / 100)
        return _bounded(small_bytes / sum(each.instances for each in mix.classes))

    @property
    def garbage_bytes(self) -> int | None:
        """The mean of the objects allocated, if the size of most of the sampled classes is known."""
        sampled = self.recording.bytes_by_class if self.recording else {}
        sizes_bytes = {name: size_bytes for name in sampled if (size_bytes := usual_size_bytes(name))}
        if census := self.census:
            widths = widths_of(census.histogram)
            shown = (row for row in census.histogram.rows if row.name in sampled)
            sizes_bytes = {row.name: live_class(row, widths).size_bytes for row in shown} | sizes_bytes
        known_bytes = sum(sampled[name] for name in sizes_bytes)
        if known_bytes <= _MOSTLY_KNOWN * sum(sampled.values()):
            return None
        return _bounded(known_bytes / sum(sampled[name] / size_bytes for name, size_bytes in sizes_bytes.items()))

    def workload_keys(self, settings: ResolvedScenario) -> dict[str, Any]:
        """A method for each compilation. That is assumed: most are compiled only once."""
        if not (self.recording and self.recording.compilations):
            return {}
        return {"methods": so_many_methods(self.recording.compilations, settings)}

    def assumptions(self, is_concurrent: bool) -> list[str]:
        conditions = {
            "objects' sizes follow from how long they take to collect (add a class histogram)": not self.census,
            "objects that die young are as large as the live ones (add a JFR recording)": (
                self.census and not self.garbage_bytes
            ),
            "the class histogram was taken at the log's end": self.live_bytes,
            "what a cycle left in place is mostly alive; JFR does not say (add the GC log or a class histogram)": (
                self.estimates_live_set(is_concurrent)
            ),
        }
        return [assumption for assumption, holds in conditions.items() if holds]

    def keeps_large_objects(self, timeline: Timeline) -> bool:
        """G1's young pauses spare any object that `jdk.OldObjectSample` watches, and it favours large ones."""
        kept_bytes = sum(each.large_bytes for each in timeline.intervals) - timeline.reclaimed_large_bytes
        return bool(self.recording and timeline.large) and kept_bytes > _MUCH_KEPT * timeline.at_bytes

    def estimates_live_set(self, is_concurrent: bool) -> bool:
        return bool(is_concurrent and self.recording and self.recording.stands_in and not self.live_bytes)


def with_recorded(hints: LogHints, run: LoggedRun) -> LogHints:
    """What the operator says comes first."""
    if not (recording := Measured.of(run).recording):
        return hints
    cores = recording.mean_cores(run.events[0].time_s, run.events[-1].time_s) or recording.mean_cores()
    threads = recording.threads if (recording.threads or 0) >= (hints.request_cores or 0) else None
    return replace(
        hints,
        threads=hints.threads or threads,
        process_cpu=hints.process_cpu or (min(cores, run.header.active_cpus or cores) if cores else None),
        rss=hints.rss or (f"{recording.rss_peak_bytes}b" if recording.rss_peak_bytes else None),
    )


def _bounded(size_bytes: float) -> int:
    return round(clamp(size_bytes, _SMALLEST_BYTES, _LARGEST_BYTES))
