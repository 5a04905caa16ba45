"""Figures side by side, with their ranges, and what got better or worse."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from sim.reporting.page import Cell
from sim.reporting.subject import Subject
from sim.reporting.summary_text import describe_outcome
from sim.reporting.terminal import compared_figures
from sim.summary import Summary

SAME_WITHIN = 0.1  # assumed: two runs of one set-up differ by about this much

Measure = Callable[[Summary], float | None]


class _Cost(NamedTuple):
    measure: Measure
    negligible: float = 0
    """A difference that nobody would notice, whatever its share."""


def _per_second(measure: Measure) -> Measure:
    """Runs may differ in length."""
    return lambda each: total / each.elapsed_s if each.elapsed_s and (total := measure(each)) is not None else None


def _is_batch(summary: Summary) -> bool:
    return summary.outcome is not None and summary.behind_s is None


# By the labels of `compared_figures`. Less of each is better.
COSTS = {
    "Elapsed": _Cost(lambda each: each.elapsed_s if _is_batch(each) else None),
    "Full collections": _Cost(_per_second(lambda each: each.full_pauses)),
    "Share paused": _Cost(lambda each: each.paused_percent, 0.1),
    "p99 pause": _Cost(lambda each: each.pause_p99_ms, 0.5),
    "Longest pause": _Cost(lambda each: each.pause_max_ms, 0.5),
    "Stalled or paced": _Cost(_per_second(lambda each: each.stall_ms + each.pacing_ms), 0.1),
    "p50 latency": _Cost(lambda each: each.latency_p50_ms, 0.5),
    "p99 latency": _Cost(lambda each: each.latency_p99_ms, 0.5),
    "p99.9 latency": _Cost(lambda each: each.latency_p999_ms, 0.5),
    "Mean CPU": _Cost(lambda each: each.cpu_mean_cores, 0.01),
    "Peak CPU": _Cost(lambda each: each.cpu_peak_cores, 0.01),
    "Throttled": _Cost(_per_second(lambda each: each.throttled_s), 0.001),
    "Process memory": _Cost(lambda each: each.rss_peak_mb),
}


class Column(NamedTuple):
    summary: Summary
    ends: tuple[Summary, Summary] | None = None
    """Of its 80% range."""
    is_guess: bool = False

    @classmethod
    def of(cls, subject: Subject) -> "Column":
        return cls(subject.summary, subject.prediction.ends, True) if subject.prediction else cls(subject.summary)

    def bounds(self, measure: Measure) -> tuple[float, float] | None:
        """Where the figure surely lies. A guess without a range could lie anywhere."""
        if self.is_guess and not self.ends:
            return None
        values = [measure(each) or 0 for each in (self.summary, *(self.ends or ()))]
        return min(values), max(values)


def cells(column: Column, against: Column | None = None) -> dict[str, Cell]:
    """By label."""
    ends = [compared_figures(each) for each in column.ends or ()]
    return {
        label: Cell(text, _range([end[label] for end in ends]), _verdict(label, column, against) if against else "")
        for label, text in compared_figures(column.summary).items()
    }


def _range(ends: Sequence[str]) -> str:
    return " to ".join("0" if end == "-" else end for end in ends) if len(set(ends)) > 1 else ""


def _verdict(label: str, column: Column, against: Column) -> str:
    if label == "Outcome":
        change = _failed(column.summary) - _failed(against.summary)
        return _worded(change, is_sure=not (column.is_guess or against.is_guess))
    # The figures of a run that ended early would look too good.
    if label not in COSTS or {column.summary.outcome, against.summary.outcome} - {"ok", None}:
        return ""
    measure, negligible = COSTS[label]
    now, was = measure(column.summary), measure(against.summary)
    if now is None or was is None or abs(now - was) <= max(negligible, SAME_WITHIN * was):
        return ""
    own, other = column.bounds(measure), against.bounds(measure)
    return _worded(now - was, is_sure=bool(own and other and (own[0] > other[1] or own[1] < other[0])))


def _failed(summary: Summary) -> bool:
    return describe_outcome(summary) not in ("ok", "-")


def _worded(change: float, is_sure: bool) -> str:
    if not change:
        return ""
    return ("" if is_sure else "may be ") + ("worse" if change > 0 else "better")


def rows_of(columns: Sequence[dict[str, Cell]]) -> list[list[str | Cell]]:
    """A label, then its cell in each column; but no row in which there is nothing to tell."""
    return [
        [label, *(column[label] for column in columns)]
        for label in columns[0]
        if any(column[label] != Cell("-") for column in columns)
    ]


def in_words(column: dict[str, Cell]) -> Iterator[str]:
    for verdict in ("worse", "better", "may be worse", "may be better"):
        if labels := [_in_a_sentence(label, cell) for label, cell in column.items() if cell.verdict == verdict]:
            yield f"{verdict.capitalize()}: {', '.join(labels)}."


def _in_a_sentence(label: str, cell: Cell) -> str:
    return label[0].lower() + label[1:] + f" ({cell.text})" * (label == "Outcome")
