"""Two ways to spend less on fits, which take seconds each. Nearly all of that is the search, `estimate`."""

import hashlib
import io
import os
import pickle
from unittest import mock

from sim.fit import search


def short_search():
    """Only the first steps, about five replays of thirty. A decorator or a context.

    It is for a test of what a fit reads from the log or says of it. A test of how closely it fits searches in full.
    """
    return mock.patch.object(search, "_MOST_REPLAYS", 0)


def estimate_once(folder, subject, companions, replays):
    """`estimate`, with its results kept in a folder that pytest's workers share."""
    limits = {name: value for name, value in vars(search).items() if isinstance(value, int | float)}
    pickler = pickle.Pickler(question := io.BytesIO())
    pickler.fast = True  # equal values give equal bytes, whichever of them are one object
    pickler.dump((subject, companions, limits))
    kept = folder / f"fit-{hashlib.sha256(question.getvalue()).hexdigest()}"
    if not kept.exists():
        draft = kept.with_suffix(f".{os.getpid()}")
        draft.write_bytes(pickle.dumps(search.estimate(subject, companions, replays)))
        draft.replace(kept)
    return pickle.loads(kept.read_bytes())
