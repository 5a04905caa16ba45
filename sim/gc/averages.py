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
