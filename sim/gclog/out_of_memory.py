"""The errors that a JVM prints among its GC lines, when both go to the same stream."""

from collections.abc import Iterator

from sim.events import OutOfMemory
from sim.gclog.lines import compiled

ERROR_NAME = "java.lang.OutOfMemoryError"
# The class's bare name also stands in lines about class loading, and in stack traces.
_ERROR = compiled(r"(?m)java\.lang\.OutOfMemoryError(?:: ([ -~]{1,80})| thrown from| *$)")


def errors_in(text: str, now_s: float) -> Iterator[OutOfMemory]:
    return (OutOfMemory(time_s=now_s, reason=found[1] and found[1].strip()) for found in _ERROR.finditer(text))
