"""The running averages that HotSpot's policies steer by."""

import math


class DecayingAverage:
    """Mean and variance, in which each new sample has the weight `alpha`."""

    def __init__(self, alpha: float = 0.3) -> None:
        self.mean = 0.0
        self.count = 0
        self._variance = 0.0
        self._alpha = alpha

    def add(self, sample: float) -> None:
        if self.count:
            difference = sample - self.mean
            self.mean += self._alpha * difference
            self._variance = (1 - self._alpha) * (self._variance + self._alpha * difference**2)
        else:
            self.mean = sample
        self.count += 1

    @property
    def deviation(self) -> float:
        return math.sqrt(self._variance)

    def upper(self, deviations: float) -> float:
        return self.mean + deviations * self.deviation


class WeightedAverage:
    """Mean and mean deviation, in which a new sample has the given weight, or its even share while that is more."""

    def __init__(self, weight_percent: int, padding: float = 0) -> None:
        self.mean = 0.0
        self.count = 0
        self._deviation = 0.0
        self._weight_percent, self._padding = weight_percent, padding

    def add(self, sample: float, *, zero_is_typical: bool = True) -> None:
        self.count += 1
        weight = max(self._weight_percent, 100 // self.count) / 100
        self.mean += weight * (sample - self.mean)
        if sample or zero_is_typical:
            self._deviation += weight * (abs(sample - self.mean) - self._deviation)

    @property
    def padded(self) -> float:
        return self.mean + self._padding * self._deviation
