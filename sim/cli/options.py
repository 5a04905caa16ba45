"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Logs = Annotated[
    list[Path],
    Argument(
        metavar="LOG...",
        help="A GC log, plain or gzipped, or its rotated files; - is standard input.",
        show_default=False,
    ),
]
Set = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change one setting, such as workload.load=2. Repeatable."),
]
Flags = Annotated[
    list[str] | None, Option(metavar='"JVM FLAGS"', help='What you would pass to java, such as "-Xmx4g".')
]
Out = Annotated[Path | None, Option(metavar="DIR", help="Where to write. Default: a new folder under results/.")]
Force = Annotated[bool, Option("--force", help="Overwrite earlier results.")]
