"""A container's CPU quota, enforced per period as Linux's scheduler does."""

import math

_SPENT_S = 1e-9


class Quota:
    def __init__(self, cores: float, period_s: float) -> None:
        self._period_s = period_s
        self._full_s = cores * period_s
        self._left_s = self._full_s
        self._period = 0

    @property
    def is_spent(self) -> bool:
        return self._left_s <= _SPENT_S

    def spend(self, cores: float, start_s: float, end_s: float) -> None:
        period = math.floor((end_s + _SPENT_S) / self._period_s)
        if period > self._period:
            self._period, self._left_s = period, self._full_s
            start_s = period * self._period_s
        self._left_s -= cores * max(0.0, end_s - start_s)

    def next_change_s(self, cores: float, now_s: float) -> float:
        """When threads that use `cores` are next throttled, or released. Never, while they stay within the quota."""
        refill_s = (self._period + 1) * self._period_s
        if self.is_spent:
            return refill_s
        if cores * (refill_s - now_s) > self._left_s + _SPENT_S:
            return now_s + self._left_s / cores
        if cores * self._period_s > self._full_s + _SPENT_S:
            return refill_s + self._full_s / cores
        return math.inf
