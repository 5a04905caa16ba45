"""Helpers for the tests of the log reader."""

import gzip
from pathlib import Path

from sim.events import Pause
from sim.gclog.reader import read_log
from sim.scenario.units import MB


def fixture(name):
    """A recording of tests/logs/Ring.java, which allocates 1,000 MB."""
    return Path(__file__).parent / "logs" / f"{name}.log.gz"


def text_of(path):
    return gzip.decompress(path.read_bytes()).decode()


def saved(text, name="gc.log"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return Path(name)


def events_of(path, kind):
    return [event for stretch in read_log([path]).stretches for event in stretch if isinstance(event, kind)]


def pauses_of(path):
    return events_of(path, Pause)


def allocated_mb(path):
    """Up to the last collection: what all of them freed, and what is left."""
    pauses = [pause for pause in pauses_of(path) if pause.heap_before_bytes]
    return (
        sum(pause.heap_before_bytes - pause.heap_after_bytes for pause in pauses) + pauses[-1].heap_after_bytes
    ) / MB
