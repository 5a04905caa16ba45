"""A disk with little room."""

import sys
from contextlib import contextmanager
from unittest import mock

import pytest


@contextmanager
def files_limited_to(size_bytes):
    """Writes fail as on a full disk."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, limits[1]))
    try:
        with mock.patch.object(sys, "dont_write_bytecode", True):  # an import would cache a truncated file
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
