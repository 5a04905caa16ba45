"""`--trace`, for the commands that write a run folder. They pass it on to `running.run_in_folder`."""

from typing import Annotated

from typer import Option

Trace = Annotated[bool, Option("--trace", help="Also write trace.json, a timeline of every thread for Perfetto.")]
