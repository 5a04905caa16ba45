"""How much may be allocated before a collector's rules are polled again."""

import math

_FEWEST_LOOKS, _MOST_LOOKS = 8, 256  # per heap's worth of allocation
_DOUBT_PER_ERROR = 4  # so a forecast that was a quarter off earns no trust


class Stride:
    """The slack before a rule fires was worked out from a rate that may rise, so only half of it is used up.

    Where the last stride used up as much slack as it allocated, the rate is steady, and more of it is.
    """

    def __init__(self, heap_bytes: int) -> None:
        self._heap_bytes = heap_bytes
        self.forget()

    def forget(self) -> None:
        self._from_bytes, self._slack_bytes = 0.0, math.inf
        self.counts_on_rate = False

    def next_look_at_bytes(self, allocated_bytes: float, slack_bytes: float) -> float:
        doubt, stride_bytes = 1.0, allocated_bytes - self._from_bytes
        if stride_bytes > 0 and max(slack_bytes, self._slack_bytes) < math.inf:
            doubt = min(1.0, _DOUBT_PER_ERROR * abs((self._slack_bytes - slack_bytes) / stride_bytes - 1))
        self._from_bytes, self._slack_bytes, self.counts_on_rate = allocated_bytes, slack_bytes, doubt < 1
        if slack_bytes == math.inf:
            return math.inf
        least_bytes, most_bytes = self._heap_bytes / _MOST_LOOKS, self._heap_bytes / max(1, doubt * _FEWEST_LOOKS)
        return allocated_bytes + min(max(slack_bytes * (1 - doubt / 2), least_bytes), most_bytes)
