"""What all kinds of worker offer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from typing import Any, Self, TypeVar

from sim.errors import InputError

Result = TypeVar("Result")
Calls = Sequence[tuple[Any, ...]]
"""The arguments of each."""
Progress = Callable[[str, int, int], object]
"""Is told what is being done, how many parts of that are finished, and of how many."""
Notify = Callable[[str], object]
OnDeath = Callable[[int, int | None], object]
"""Is told the index of the call that a process held when it died, and its exit code."""


class Died:
    """In place of a result: the call's worker died each time that it was tried."""


class Workers(ABC):
    """Each of them knows the collectors that are registered here."""

    shares_files = True
    """A path means to them what it means here."""
    start_s = 0.0
    """About how long the first call waits for its worker."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def as_ended(
        self, task: Callable[..., Result], calls: Calls, on_death: OnDeath | None = None
    ) -> Generator[tuple[int, Result | Died], None, None]:
        """Each call's index and result. What a call raises is raised here. Closing the generator stops the rest."""

    def map(self, task: Callable[..., Result], calls: Calls, on_done: Callable[[int], object] = int) -> list[Result]:
        """The results in the order of the calls. `on_done` is told how many are in."""
        results: dict[int, Result] = {}
        on_done(0)
        with closing(self.as_ended(task, calls)) as ended:
            for index, result in ended:
                if isinstance(result, Died):
                    raise InputError("a worker died or could not start, perhaps for want of memory")
                results[index] = result
                on_done(len(results))
        return [results[index] for index in range(len(calls))]


class InThisProcess(Workers):
    def close(self) -> None:
        pass

    def as_ended(
        self, task: Callable[..., Result], calls: Calls, on_death: OnDeath | None = None
    ) -> Generator[tuple[int, Result | Died], None, None]:
        return ((index, task(*arguments)) for index, arguments in enumerate(calls))
