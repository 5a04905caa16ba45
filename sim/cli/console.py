"""The terminal: results go to standard output; warnings, errors and progress to standard error."""

from collections.abc import Iterable

from rich.console import Console, RenderableType

from sim.report.terminal import plain


def show(*blocks: RenderableType) -> None:
    console = Console(highlight=False)
    for index, block in enumerate(blocks):
        if index:
            console.print()
        is_line = isinstance(block, str)  # a path must not be broken across lines
        console.print(plain(block) if is_line else block, soft_wrap=is_line)


def complain(kind: str, message: str) -> None:
    label = plain(f"{kind}: ", "bold red" if kind == "error" else "bold yellow")
    Console(stderr=True).print(label, plain(message), sep="", soft_wrap=True)


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        complain("warning", message)
