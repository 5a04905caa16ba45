"""Settings for a process that is all ours. The Python API leaves its host's alone."""

import atexit
import gc
import os

_OBJECTS_BETWEEN_COLLECTIONS = 300_000  # start-up makes about half as many


def tune_process() -> None:
    """Call it before numpy and pydantic are imported. A sweep's workers inherit the environment."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the arrays are small, so more threads would only spin
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # looking for them reads every package's metadata
    # Most objects that outlive a moment are modules and classes, which Python would trace over and over, and at exit.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
