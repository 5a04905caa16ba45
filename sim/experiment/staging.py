"""Files that appear complete or not at all, however long they take to write."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO

from sim.experiment.folders import open_text, reporting_os_errors


@contextmanager
def staged_files(folder: Path, names: Sequence[str], outdated: Sequence[str] = ()) -> Iterator[dict[str, TextIO]]:
    """Open files by name. Once all are written, the `outdated` ones go and these take their names, in order.

    After a full disk or Ctrl-C the folder is as it was.
    """
    partials = {name: folder / f"{name}.partial" for name in names}
    with reporting_os_errors(folder), ExitStack() as cleanup:
        with ExitStack() as opened:
            files = {}
            for name, partial in partials.items():
                files[name] = opened.enter_context(open_text(partial))
                cleanup.callback(partial.unlink, missing_ok=True)
            yield files
        for name in outdated:
            (folder / name).unlink(missing_ok=True)
        for name, partial in partials.items():
            partial.replace(folder / name)
