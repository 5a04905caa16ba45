"""The text that the JVM wrote, a block at a time, out of whatever file or stream holds it."""

import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from sim.errors import InputError

STANDARD_INPUT = Path("-")
_BLOCK_CHARS = 1 << 16
_PREFIX_CHARS = 1000
_GZIP_MAGIC = b"\x1f\x8b"
_JSON_KEYS = ("log", "MESSAGE", "message")  # Docker's, journald's, and most log shippers'
_JSON_LINE = re.compile(r'^\{".*\}$\n?', re.MULTILINE)
_CRI_PARTIAL = re.compile(r"^(\S+ (stdout|stderr) )P (.*)\n\S+ \2 ([PF]) ", re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def read_blocks(path: Path, warnings: list[str]) -> Iterator[str]:
    """Each block is whole lines, ended by a line feed unless the file is cut short."""
    try:
        with ExitStack() as stack:
            file: Any = sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(path.open("rb"))
            content = _GzipSoFar(fileobj=file) if file.peek(2)[:2] == _GZIP_MAGIC else file
            text = io.TextIOWrapper(content, encoding="utf-8-sig", errors="replace")
            stack.callback(text.detach)  # standard input is not ours to close
            while block := text.read(_BLOCK_CHARS):
                block += text.readline(_BLOCK_CHARS)
                while _ends_in_a_piece(block) and (line := text.readline(_BLOCK_CHARS)):
                    block += line
                yield _unwrapped(block)
    except (OSError, zlib.error) as error:
        raise InputError(f"{name_of(path)}: {getattr(error, 'strerror', None) or error}") from error
    if isinstance(content, _GzipSoFar) and content.is_cut_short:
        warnings.append(f"{name_of(path)}: the gzip file is cut short; read as far as it goes")


class _GzipSoFar(gzip.GzipFile):
    """Ends where the file does, so that a log that was still being compressed keeps its last lines."""

    is_cut_short = False

    def read1(self, size: int = -1) -> bytes:
        try:
            return b"" if self.is_cut_short else super().read1(size)
        except EOFError:
            self.is_cut_short = True
            return b""


def _ends_in_a_piece(block: str) -> bool:
    """Kubernetes marks all but the last piece of a line that it has split with a P."""
    return len(block) < 4 * _BLOCK_CHARS and " stdout P " in block[block.rfind("\n", 0, -1) :]


def _unwrapped(block: str) -> str:
    """Undoes what a container runtime did to the lines, apart from prefixes, which the parsers pass over."""
    if "{" in block:
        block = _JSON_LINE.sub(_json_message, block)
    joined = " stdout " in block[:_PREFIX_CHARS] and " stdout P " in block
    while joined:
        block, count = _CRI_PARTIAL.subn(r"\1\4 \3", block)
        joined = bool(count)
    block = block.replace("\N{NO-BREAK SPACE}", " ")  # copied from a web page
    return _COLOUR.sub("", block) if "\x1b" in block else block


def _json_message(line: re.Match[str]) -> str:
    try:
        record = json.loads(line[0])
    except (ValueError, RecursionError):
        return line[0]
    message = next((record[key] for key in _JSON_KEYS if isinstance(record.get(key), str)), "")
    return message.rstrip("\r\n") + "\n"
