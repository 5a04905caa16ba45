"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

_HINTS = "What the log does not tell"

Logs = Annotated[
    list[Path], Argument(metavar="LOG...", help="A GC log, plain or gzipped, or its rotated files.", show_default=False)
]
Set = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change one setting, such as heap.max=4g. Repeatable.")
]
Flags = Annotated[
    list[str] | None, Option(metavar='"JVM FLAGS"', help='What you would pass to java, such as "-Xmx4g".')
]
Out = Annotated[Path | None, Option(metavar="DIR", help="Where to write. Default: a new folder under results/.")]
Force = Annotated[bool, Option("--force", help="Overwrite earlier results.")]
Mode = Annotated[
    str,
    Option(
        metavar="service|batch",
        help="A service keeps the logged allocation rate; a batch, the logged work.",
        rich_help_panel=_HINTS,
    ),
]
Threads = Annotated[
    int | None, Option(metavar="N", help="Application threads. Default: one per CPU.", rich_help_panel=_HINTS)
]
ProcessCpu = Annotated[
    float | None,
    Option(metavar="CORES", help="Mean cores that the process used, GC and JIT included.", rich_help_panel=_HINTS),
]
RequestRate = Annotated[
    str | None, Option(metavar="RATE", help="The logged traffic, such as 2000/s.", rich_help_panel=_HINTS)
]
ServiceTime = Annotated[
    str | None, Option(metavar="TIME", help="Mean time per request, such as 0.2ms.", rich_help_panel=_HINTS)
]
LogFlags = Annotated[
    str,
    Option(metavar='"JVM FLAGS"', help="Flags that the logged JVM had, such as a pause goal.", rich_help_panel=_HINTS),
]
