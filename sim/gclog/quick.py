"""Constructors for the commonest events. A frozen dataclass's own would take a third of the reader's time."""

from collections.abc import Callable
from dataclasses import field, fields, make_dataclass
from typing import Any, ParamSpec, TypeVar

from sim.events import CycleEnded, CycleStarted, Pause, PhaseEnded, PhaseTime, Space, Traced

_Fields = ParamSpec("_Fields")
_Frozen = TypeVar("_Frozen")


def _quick(constructor: Callable[_Fields, _Frozen]) -> Callable[_Fields, _Frozen]:
    """A subclass that allows plain assignment. Once filled in, its instance turns into one of the frozen class."""
    frozen: Any = constructor

    def freeze(made: object) -> None:
        made.__class__ = frozen

    hook = {"__post_init__": freeze}
    same_fields = [(each.name, each.type, field(default=each.default, kw_only=each.kw_only)) for each in fields(frozen)]
    plain: Any = make_dataclass(frozen.__name__, same_fields, namespace=hook)
    methods = {"__init__": plain.__init__, "__setattr__": object.__setattr__, "__delattr__": object.__delattr__}
    return type(frozen.__name__, (frozen,), {"__slots__": (), **methods, **hook})


new_pause, new_phase_ended = _quick(Pause), _quick(PhaseEnded)
new_cycle_started, new_cycle_ended, new_traced = _quick(CycleStarted), _quick(CycleEnded), _quick(Traced)
new_phase_time, new_space = _quick(PhaseTime), _quick(Space)
