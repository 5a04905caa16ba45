"""`events.jsonl`: one flat JSON object per event, through structlog."""

import re
from dataclasses import fields
from typing import Any, TextIO, get_args

import structlog

from sim.events import Detail, Event, Pause, Space

EVENTS_FORMAT = 1


def kind_of(event_type: type[Event]) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", event_type.__name__).lower()


class EventLog:
    def __init__(self, file: TextIO, detail: Detail, run_id: str | None = None) -> None:
        levels = get_args(Detail)
        self._levels = levels[: levels.index(detail) + 1]
        context = {"format": EVENTS_FORMAT} | ({"run": run_id} if run_id else {})
        processors: list[structlog.typing.Processor] = [
            structlog.processors.EventRenamer("kind"),
            structlog.processors.JSONRenderer(separators=(",", ":")),
        ]
        # A logger of its own, so that a host program's structlog configuration has no say.
        self._logger = structlog.BoundLogger(structlog.WriteLogger(file), processors, context)

    def __call__(self, event: Event) -> None:
        if event.logged_from not in self._levels:
            return
        if isinstance(event, Pause) and "phases" in self._levels:
            at_s = event.start_s
            for phase in event.phases:
                at_s += phase.duration_s
                self._write(
                    "pause_phase",
                    time_s=at_s,
                    thread="GC Thread",
                    gc_id=event.gc_id,
                    name=phase.name,
                    duration_s=phase.duration_s,
                )
        self._write(kind_of(type(event)), **_flattened(event))

    def _write(self, kind: str, **values: Any) -> None:
        self._logger.info(
            kind, **{key: round(value, 9) if isinstance(value, float) else value for key, value in values.items()}
        )


def _flattened(record: Event | Space, prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for field in fields(record):
        value = getattr(record, field.name)
        if isinstance(value, Space):
            flat |= _flattened(value, f"{field.name}_")
        elif value is not None and not isinstance(value, tuple):
            flat[prefix + field.name] = value
    return flat
