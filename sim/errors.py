"""The errors that bad input raises."""

import difflib
from collections.abc import Iterable

KeyPath = tuple[str | int, ...]


class InputError(Exception):
    """A file, flag or option cannot be used. The message says where, and what was expected."""


class SettingError(ValueError):
    """A setting is well formed but cannot hold. The loader adds the file and line of `key`."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key: KeyPath = split_key(key)


def split_key(dotted: str) -> KeyPath:
    """`workload.phases.0.load` and `workload.phases[0].load` name the same setting."""
    parts = dotted.strip().replace("[", ".").replace("]", "").split(".")
    return tuple(int(part) if part.isdecimal() else part for part in parts)


def join_key(path: KeyPath) -> str:
    return ".".join(map(str, path))


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A hint to append to a message, or nothing if no choice is close."""
    by_folded = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(word.casefold(), by_folded, n=1, cutoff=0.7)
    return f" (did you mean '{by_folded[close[0]]}'?)" if close else ""
