"""Standard output and error when they are narrow, full or closed."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from sim.errors import InputError

_BROKEN_PIPE = 1  # as Click and Rich exit


def escape_what_streams_cannot_encode() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


@contextmanager
def reporting_stream_errors() -> Iterator[None]:
    """Files report their own errors, so one without a name is a stream's. Buffered output fails only when flushed."""
    try:
        try:
            yield
        finally:
            if sys.stdout:
                sys.stdout.flush()
    except BrokenPipeError:
        sys.exit(_BROKEN_PIPE)
    except OSError as error:
        raise InputError(f"{error.filename or 'cannot write the output'}: {error.strerror or error}") from error


def abandon_broken_streams() -> None:
    """Or Python would try them again as it exits, and replace the exit status."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
