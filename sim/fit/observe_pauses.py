"""Reads a timeline off the events of Serial, Parallel or G1."""

import math
from collections.abc import Sequence

import numpy as np

from sim.events import (
    CMS_CYCLE,
    CycleEnded,
    CycleStarted,
    Event,
    JvmExited,
    JvmStarted,
    Pause,
    PhaseEnded,
    Space,
    Swept,
)
from sim.fit.parallelism import fit_parallelism
from sim.fit.tenuring import Tenuring
from sim.fit.timeline import USUAL_LOCALITY, Sighting, Timeline, UnitPrices
from sim.gc.generational.spaces import dead_space_share
from sim.scenario.resolved import ResolvedScenario
from sim.scenario.units import KB, MB

_KINDS_OF_WORK = {"Concurrent Mark From Roots": "mark", "Concurrent Rebuild Remembered Sets": "scan"}
_GAP_SHARE = 0.2  # of the heap
_LEAST_LARGE_REGIONS = 1.5  # less may be rounding
_ASSUMED_COPY_S_PER_BYTE = 2e-3 / MB
# Assumed, of what a G1 cycle seems to leave alive: regions that are mostly live keep their garbage.
_CYCLE_ERROR, _CYCLE_GARBAGE = 0.04, 0.12
_SWEEP_GARBAGE = 0.02  # assumed: CMS frees every dead object, but for those that dead young ones refer to


def observe_pauses(events: Sequence[Event], settings: ResolvedScenario, timeline: Timeline) -> None:
    costs = settings.platform.costs
    shared = settings.collector.sharing_share(costs)
    sharing = 1 + shared if (settings.gc.parallel_threads or 1) > 1 else 1
    timeline.parallelism = fit_parallelism(events, settings)
    serial_s = timeline.parallelism.serial_s if timeline.parallelism else costs.pause_setup_s
    observer = _Observer(settings, timeline, _hides_large_objects(events))
    for event in events:
        observer.see(event)
    observer.close_sweep()
    copied_bytes = sum(sighting.live_bytes for sighting, _ in timeline.timed) / max(len(timeline.timed), 1)
    object_s = USUAL_LOCALITY * costs.copy_object_s * settings.collector.copying_factor(costs, copied_bytes)
    timeline.prices = UnitPrices(sharing * object_s, sharing * costs.copy_kb_s / KB, costs.vm_roots_s + serial_s)


def _hides_large_objects(events: Sequence[Event]) -> bool:
    """JFR and JDK 8's logs count humongous objects as old, so that generation may leap between two pauses."""
    return any(isinstance(each, Pause) and not each.humongous and "Humongous" in (each.cause or "") for each in events)


class _Observer:
    def __init__(self, settings: ResolvedScenario, timeline: Timeline, hides_large_objects: bool) -> None:
        self._hides_large_objects = hides_large_objects
        self._region_bytes = settings.heap.region_size_bytes or 0
        self._workers = settings.gc.parallel_threads or 1
        self._cpus = settings.platform.cpus
        self._max_bytes = settings.heap.max_bytes
        self._waste_bytes = self._max_bytes * (settings.gc.heap_waste_percent or 0) / 100
        self._dead_share = dead_space_share(settings)
        self.timeline = timeline
        self._tenuring = Tenuring(settings)
        self._after_bytes = self._large_after_bytes = 0.0
        self._freed_by_remark_bytes = 0.0
        self._kept_share = self._promoted_share = 0.0
        self._marked: Sighting | None = None  # the old generation at a concurrent start, less what has been freed since
        self._cycle_done = self._has_remarked = False
        self._large_marked_bytes: float | None = None  # likewise, of the large objects
        self._old_after_bytes: int | None = None
        self._mixed_freed_bytes = self._last_full_s = 0.0
        self._old: Sighting | None = None  # the old generation after the last collection
        self._swept: Sighting | None = None  # that at the start of a cycle of CMS, less what has been swept since
        self._sweep_ended_s = math.inf

    def see(self, event: Event) -> None:
        match event:
            case JvmStarted():
                self.timeline.start_s = event.time_s
            case Pause(heap_before_bytes=int(before_bytes), heap_after_bytes=int(after_bytes)):
                if event.name == "Young" and not event.eden and after_bytes >= before_bytes:
                    return  # Serial found it unsafe to begin
                if event.name.startswith(("Young", "Full")):
                    self._see_collection(event, before_bytes, after_bytes)
                else:
                    self._see_cycle_pause(event, before_bytes - after_bytes)
            case CycleStarted() if event.name == CMS_CYCLE:
                self.close_sweep()
                self._swept, self._sweep_ended_s = self._old, math.inf
            case Swept():
                self._freed_by_remark_bytes += event.freed_bytes
                if self._swept:
                    self._swept = self._swept._replace(live_bytes=self._swept.live_bytes - event.freed_bytes)
            case CycleEnded():
                self._sweep_ended_s = math.inf if event.aborted else event.time_s
                self.timeline.undone_cycles += "Undo" in event.name
            case PhaseEnded():
                self._see_phase(event)
            case JvmExited(heap_used_bytes=int(used_bytes)) if self.timeline.intervals:
                self.timeline.add_mixed_interval(
                    event.time_s, used_bytes - self._after_bytes + self._freed_by_remark_bytes
                )

    def close_sweep(self) -> None:
        """What a sweep left was live. Only a later collection shows how much that is."""
        swept, self._swept, intervals = self._swept, None, self.timeline.intervals
        if swept and swept.live_bytes > 0 and intervals and intervals[-1].end_s > self._sweep_ended_s:
            error_bytes = MB / 2 + _CYCLE_ERROR * swept.live_bytes
            self.timeline.small.append(
                swept._replace(error_bytes=error_bytes, garbage_bytes=_SWEEP_GARBAGE * swept.live_bytes)
            )

    def _see_cycle_pause(self, pause: Pause, freed_bytes: float) -> None:
        self._freed_by_remark_bytes += freed_bytes
        self._cycle_done |= pause.name == "Cleanup"
        if self._marked:
            self._marked = self._marked._replace(live_bytes=self._marked.live_bytes - freed_bytes)
        if pause.name == "Remark":
            self._has_remarked = True
            self.timeline.work["remark"].append((pause.duration_s, 1))

    def _see_phase(self, phase: PhaseEnded) -> None:
        kind, began_s = _KINDS_OF_WORK.get(phase.name.partition(" and")[0]), phase.time_s - phase.duration_s
        if kind and began_s >= self._last_full_s:
            paused_s = float(self.timeline.clock.paused.between([began_s, phase.time_s])[0])
            self.timeline.work[kind].append((max(0.0, phase.duration_s - paused_s), 1))

    def _see_collection(self, pause: Pause, before_bytes: int, after_bytes: int) -> None:
        timeline, large = self.timeline, pause.humongous
        large_before_bytes, large_after_bytes = (large.before_bytes, large.after_bytes) if large else (0, 0)
        self._tenuring.begin(pause)
        if timeline.start_s is None:  # the log starts in mid-run, so this pause only sets the scene
            timeline.start_s, timeline.initial_bytes = pause.time_s, after_bytes
        else:
            if not timeline.at_bytes and pause.old:
                self._after_bytes = timeline.initial_bytes = pause.old.before_bytes
            self._bridge_gap(pause)
            if large and pause.eden and self._freed_by_remark_bytes:
                self._set_apart_large_freed(before_bytes, pause.eden, large)
            large_bytes = max(0.0, large_before_bytes - self._large_after_bytes)
            if self._region_bytes and not large:
                large_bytes = self._unlisted_large_bytes(pause)
            small_bytes = before_bytes - self._after_bytes + self._freed_by_remark_bytes - large_bytes
            if pause.eden and large:  # when a humongous allocation starts the pause, eden's last region is partly full
                small_bytes = pause.eden.before_bytes - self._region_bytes / 2 * ("Humongous" in (pause.cause or ""))
            small_bytes = max(0.0, small_bytes)
            small_after_bytes = after_bytes - large_after_bytes
            kept_bytes = small_after_bytes - (self._after_bytes - self._large_after_bytes - self._freed_by_remark_bytes)
            kept_bytes -= 0 if large else large_bytes
            plain = pause.name not in ("Full", "Young (Mixed)") and not pause.evacuation_failed
            timeline.add_interval(pause.start_s, small_bytes, large_bytes, kept_bytes if plain else np.nan)
            if large:
                self._see_large(pause, large)
            if plain:
                self._see_plain_young(pause, small_bytes, kept_bytes, small_after_bytes)
            else:
                self._see_old_collected(pause, small_bytes, kept_bytes, small_after_bytes)
        timeline.add_bound(after_bytes - large_after_bytes)
        self._tenuring.see(pause)
        self._freed_by_remark_bytes, self._old_after_bytes = 0.0, pause.old.after_bytes if pause.old else None
        self._after_bytes, self._large_after_bytes = after_bytes, large_after_bytes

    def _see_large(self, pause: Pause, large: Space) -> None:
        timeline = self.timeline
        timeline.large.append(timeline.whole_heap(large.after_bytes, self._region_bytes))
        if self._has_remarked and self._large_marked_bytes is not None:
            timeline.large_marked_bytes.append(max(0.0, self._large_marked_bytes))
        if self._has_remarked or pause.name == "Full":
            self._has_remarked, self._large_marked_bytes = False, None
        if pause.name == "Young (Concurrent Start)":
            self._large_marked_bytes = large.after_bytes
        if pause.name != "Full":
            timeline.reclaimed_large_bytes += large.before_bytes - large.after_bytes
        elif pause.eden and not pause.eden.before_bytes:  # straight after a young pause, which left these
            timeline.lingering_large_bytes += large.before_bytes - large.after_bytes
            timeline.large_marked_bytes.append(large.after_bytes)
        elif pause.cause == "System.gc()":
            timeline.large_at_system_gc_bytes.append(large.after_bytes)

    def _bridge_gap(self, pause: Pause) -> None:
        """If the old generation gained far more than eden held, collections are missing. Their promotions count."""
        if not (pause.old and pause.eden) or self._old_after_bytes is None or self._hides_large_objects:
            return
        timeline, gained_bytes = self.timeline, pause.old.before_bytes - self._old_after_bytes
        if gained_bytes > max(2 * pause.eden.before_bytes, _GAP_SHARE * self._max_bytes):
            last_s = timeline.intervals[-1].end_s if timeline.intervals else timeline.start_s or 0
            share = gained_bytes / (gained_bytes + pause.eden.before_bytes)
            timeline.add_interval(last_s + share * (pause.start_s - last_s), gained_bytes, kept_bytes=gained_bytes)
            timeline.small.append(timeline.last_interval(gained_bytes, MB))
            timeline.promote(1)
            timeline.has_gap = True
            self._after_bytes, self._old_after_bytes = self._after_bytes + gained_bytes, pause.old.before_bytes

    def _set_apart_large_freed(self, before_bytes: int, eden: Space, large: Space) -> None:
        """Of what a Remark since the last pause freed, some may have been large objects."""
        gained_bytes = max(0, before_bytes - self._after_bytes + self._freed_by_remark_bytes - eden.before_bytes)
        freed_bytes = min(self._large_after_bytes + gained_bytes - large.before_bytes, self._freed_by_remark_bytes)
        if freed_bytes < _LEAST_LARGE_REGIONS * self._region_bytes:
            return
        if self._marked:
            self._marked = self._marked._replace(live_bytes=self._marked.live_bytes + freed_bytes)
        if self._large_marked_bytes is not None:
            self._large_marked_bytes -= freed_bytes
        self.timeline.lingering_large_bytes += freed_bytes
        self._freed_by_remark_bytes -= freed_bytes
        self._after_bytes -= freed_bytes
        self._large_after_bytes -= freed_bytes

    def _unlisted_large_bytes(self, pause: Pause) -> float:
        """JDK 8's G1 counts humongous objects as old, and nothing else grows that generation between pauses."""
        if not pause.old or self._old_after_bytes is None:
            return 0
        gained_bytes = pause.old.before_bytes - self._old_after_bytes + self._freed_by_remark_bytes
        if gained_bytes < _LEAST_LARGE_REGIONS * self._region_bytes:
            return 0
        if pause.name not in ("Full", "Young (Mixed)"):
            freed_bytes = max(0, pause.old.before_bytes - pause.old.after_bytes)
            self.timeline.reclaimed_large_bytes += freed_bytes
            self.timeline.lingering_large_bytes += gained_bytes - freed_bytes
        return gained_bytes

    def _see_plain_young(self, pause: Pause, small_bytes: float, kept_bytes: float, after_bytes: float) -> None:
        timeline = self.timeline
        copying_s = max(pause.duration_s - (pause.reference_s or 0), pause.duration_s / 4)
        workers = min(pause.workers or self._workers, self._cpus)
        worker_s = timeline.parallelism.worker_s(copying_s, workers) if timeline.parallelism else copying_s * workers
        if pause.survivor and pause.old:
            promoted_bytes = max(0.0, pause.old.after_bytes - pause.old.before_bytes)
            # The last survivor region is half full on average, unless the space overflowed.
            partly_full = 0 < pause.survivor.after_bytes < (pause.survivor.capacity_bytes or 0)
            survivor_bytes = pause.survivor.after_bytes - self._region_bytes / 2 * partly_full
        else:  # plain -Xlog:gc: only the pause's length hints at what was copied
            promoted_bytes = max(0.0, kept_bytes)
            survivor_bytes = min(
                max(0.0, worker_s / _ASSUMED_COPY_S_PER_BYTE - promoted_bytes), small_bytes / 8, after_bytes
            )
        error_bytes = max(self._region_bytes, MB / 4) / 2
        if self._tenuring.keeps_only_eden(pause):
            timeline.small.append(timeline.last_interval(survivor_bytes, error_bytes))
        sighting = timeline.add_young_collection(survivor_bytes, promoted_bytes, error_bytes, self._tenuring.threshold)
        if self._tenuring.keeps_only_eden(pause):
            timeline.keep_only_last_interval()
        timeline.small.append(sighting)
        timeline.timed.append((sighting, worker_s))
        timeline.work["young"].append((pause.duration_s, sighting.live_bytes + MB))
        if small_bytes:
            self._kept_share += 0.5 * (max(0.0, kept_bytes) / small_bytes - self._kept_share)
        self._old = timeline.old_generation(after_bytes - survivor_bytes, self._region_bytes)
        self._promoted_share = promoted_bytes / max(sighting.live_bytes, 1)
        if self._marked and self._cycle_done and pause.name != "Young (Prepare Mixed)":
            self._close_cycle(self._marked)
        if pause.name == "Young (Concurrent Start)":
            self._marked = self._old
            self._cycle_done, self._mixed_freed_bytes = False, 0.0

    def _close_cycle(self, marked: Sighting) -> None:
        """What a cycle and its mixed pauses did not free was live, apart from the garbage that G1 may leave."""
        left_bytes = min(self._waste_bytes, self._mixed_freed_bytes / 2)
        live_bytes = max(0.0, marked.live_bytes - self._mixed_freed_bytes - left_bytes)
        error_bytes = left_bytes / 2 + self._region_bytes + _CYCLE_ERROR * live_bytes
        self.timeline.small.append(
            marked._replace(live_bytes=live_bytes, error_bytes=error_bytes, garbage_bytes=_CYCLE_GARBAGE * live_bytes)
        )
        self._marked = None

    def _see_old_collected(self, pause: Pause, small_bytes: float, kept_bytes: float, after_bytes: float) -> None:
        timeline = self.timeline
        if pause.name == "Full":
            self._last_full_s = pause.time_s
            dead_bytes = 0.0  # what the collector may have left in place
            if pause.old and pause.cause != "System.gc()":
                freed_bytes = max(0, pause.old.before_bytes - pause.old.after_bytes)
                dead_bytes = min(self._dead_share * (pause.old.capacity_bytes or 0), freed_bytes, after_bytes / 2)
            timeline.small.append(timeline.whole_heap(after_bytes - 0.8 * dead_bytes, MB / 2 + dead_bytes / 2))
            timeline.work["full"].append((pause.duration_s, after_bytes + 4 * MB))
        if pause.name == "Full" or pause.evacuation_failed:
            timeline.promote(1)
            self.close_sweep()
            self._marked, self._old = None, timeline.old_generation(after_bytes, 0) if pause.name == "Full" else None
        else:
            timeline.mixed_s.append(pause.duration_s)
            self._mixed_freed_bytes += max(0.0, self._kept_share * small_bytes - kept_bytes)
            timeline.promote(self._share_promoted_by_mixed(pause.survivor, small_bytes))

    def _share_promoted_by_mixed(self, survivor: Space | None, small_bytes: float) -> float:
        """The old regions that it frees hide that. Its eden is often small, and then few survivors have room."""
        if not survivor:
            return self._promoted_share
        live_bytes = survivor.before_bytes + self._kept_share * small_bytes
        return max(0.0, 1 - survivor.after_bytes / live_bytes) if live_bytes else 0
