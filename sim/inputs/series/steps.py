"""A quantity that is level between edges in time, and unknown in its gaps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sim.heap.interface import Floats

_GAP_STEPS = 2.5  # samples that are further apart than so many usual steps have a gap between them
_FEWEST_CHANGES = 3


@dataclass(frozen=True, eq=False)
class Steps:
    edges_s: Floats
    levels: Floats
    """One fewer than the edges. NaN in a gap."""

    @staticmethod
    def of_gauge(times_s: Floats, values: Floats) -> "Steps":
        """Each value holds until the next; before a gap and at the end, for the usual step."""
        step_s = float(np.median(np.diff(times_s)))
        before_gaps = np.flatnonzero(np.diff(times_s) > _GAP_STEPS * step_s)
        edges_s = np.insert(times_s, before_gaps + 1, times_s[before_gaps] + step_s)
        return Steps(np.append(edges_s, times_s[-1] + step_s), np.insert(values, before_gaps + 1, np.nan))

    @staticmethod
    def of_counter(times_s: Floats, values: Floats) -> "Steps":
        """Its rate. It counts through a gap too, but what it counted just before a restart is lost."""
        is_fresh = _are_fresh(values)
        rates = np.diff(values[is_fresh]) / np.diff(times_s[is_fresh])
        return Steps(times_s[is_fresh], np.where(rates < 0, np.nan, rates))

    @staticmethod
    def total(parts: Sequence["Steps"]) -> "Steps":
        """A part counts as nothing where it is absent, as the series of a rare status is."""
        edges_s = np.unique(np.concatenate([part.edges_s for part in parts]))
        levels, is_known = np.zeros(len(edges_s) - 1), np.zeros(len(edges_s) - 1, bool)
        for part in parts:
            own = np.concatenate(([np.nan], part.levels, [np.nan]))[
                np.searchsorted(part.edges_s, edges_s[:-1], "right")
            ]
            levels += np.nan_to_num(own)
            is_known |= ~np.isnan(own)
        return Steps(edges_s, np.where(is_known, levels, np.nan))

    def times(self, factor: float) -> "Steps":
        return Steps(self.edges_s, self.levels * factor)

    def within(self, from_s: float, to_s: float) -> "Steps":
        return Steps(self.edges_s.clip(from_s, to_s), self.levels)

    @property
    def _known_s(self) -> Floats:
        return np.diff(self.edges_s) * ~np.isnan(self.levels)

    @property
    def covered_s(self) -> float:
        return float(self._known_s.sum())

    @property
    def mean(self) -> float:
        return float(np.average(np.nan_to_num(self.levels), weights=self._known_s))

    @property
    def peak(self) -> float:
        return float(self.levels[self._known_s > 0].max())


def _are_fresh(counts: Floats) -> NDArray[np.bool_]:
    """A query whose step is shorter than the scrapes' repeats each count, and the rate would come in spikes."""
    indices, changes = np.arange(len(counts)), np.flatnonzero(np.diff(counts)) + 1
    if len(changes) < _FEWEST_CHANGES:
        return np.ones(len(counts), bool)
    usual_steps = np.ceil(np.median(np.diff(changes)))
    steps_to_change = np.append(changes, len(counts))[changes.searchsorted(indices, "right")] - indices
    is_fresh: NDArray[np.bool_] = steps_to_change >= usual_steps + (indices > 0)
    is_fresh[changes] = True
    return is_fresh
