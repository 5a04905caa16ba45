"""Where results go. Nothing that is already there is overwritten unasked."""

import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from sim.errors import InputError

RESULTS = Path("results")


@contextmanager
def reporting_os_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror}") from error


def claim_folder(out: Path | None, name: str, overwrite: bool = False) -> Path:
    """`out` if it is empty or may be overwritten; without it, the next numbered folder under results/."""
    with reporting_os_errors(out or RESULTS):
        if out is None:
            return _next_folder(_stem(name))
        if out.is_file():
            raise InputError(f"{out}: is a file; expected a folder")
        out.mkdir(parents=True, exist_ok=True)
        if not overwrite and any(out.iterdir()):
            raise InputError(f"{out}: already holds files; choose another folder, or pass --force to overwrite them")
        return out


def numbered_folders(name: str) -> list[Path]:
    """Those that `claim_folder` has made for this name, from the highest number down."""
    stem = _stem(name)
    numbers = (path.name.removeprefix(f"{stem}-") for path in RESULTS.glob(f"{stem}-*"))
    return [RESULTS / f"{stem}-{number}" for number in sorted(filter(str.isdecimal, numbers), key=int, reverse=True)]


def _stem(name: str) -> str:
    return re.sub(r"[^\w-]+", "-", name).strip("-")[:60] or "run"


def _next_folder(stem: str) -> Path:
    RESULTS.mkdir(exist_ok=True)
    for count in itertools.count(1):
        try:
            (folder := RESULTS / f"{stem}-{count}").mkdir()
        except FileExistsError:
            continue
        break
    return folder


def open_text(path: Path) -> TextIO:
    """The same bytes on every platform."""
    return path.open("w", encoding="utf-8", newline="\n")


def write_whole(path: Path, text: str) -> None:
    """The file appears complete or not at all."""
    partial = path.with_name(path.name + ".partial")
    with reporting_os_errors(path):
        try:
            with open_text(partial) as file:
                file.write(text)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
