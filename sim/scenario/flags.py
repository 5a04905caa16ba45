"""What one passes to `java`, as changes to a scenario's settings."""

import re
import shlex
from collections.abc import Iterator
from functools import cache

from sim.errors import InputError, KeyPath, did_you_mean
from sim.scenario.draft import Draft
from sim.scenario.model import Scenario
from sim.scenario.section import Flag, marker, settings_of
from sim.scenario.units import parse_size

_COLLECTORS = {
    "UseSerialGC": "serial",
    "UseParallelGC": "parallel",
    "UseG1GC": "g1",
    "UseZGC": "zgc",
    "UseShenandoahGC": "shenandoah",
    "UseEpsilonGC": "epsilon",
}
_REMOVED = ("UseConcMarkSweepGC", "UseParNewGC", "UseParallelOldGC")
_SHORTHANDS = {"-Xmx": ["MaxHeapSize"], "-Xms": ["InitialHeapSize"], "-Xmn": ["NewSize", "MaxNewSize"]}
_XX = re.compile(r"-XX:(?:([+-])(\w+)|(\w+)=(.*))")
_MAX, _INITIAL, _MIN = ("heap", "max"), ("heap", "initial"), ("heap", "min")


@cache
def modelled_flags() -> dict[str, tuple[KeyPath, Flag]]:
    return {flag.name: (path, flag) for path, field, _ in settings_of(Scenario) if (flag := marker(field, Flag))}


def apply_flags(draft: Draft, flags: str) -> list[str]:
    """Change what the flags name, and return warnings about those that are not modelled."""
    changes: dict[KeyPath, tuple[object, str]] = {}
    unknown = []
    for word in _words(flags):
        settings = list(_settings_of(word))
        for path, value in settings:
            if path == ("gc", "collector") and changes.get(path, (value,))[0] != value:
                raise InputError(f"{word}: conflicts with {changes[path][1]}; choose one collector")
            changes[path] = (value, word)
        if not settings:
            found = _XX.fullmatch(word)
            unknown.append(
                word + (did_you_mean(found[2] or found[3], [*modelled_flags(), *_COLLECTORS]) if found else "")
            )
    for path, (value, word) in (_implied(draft, changes) | changes).items():
        draft.set(path, value, word)
    return [f"not modelled, so ignored: {', '.join(unknown)}"] if unknown else []


def _words(flags: str) -> list[str]:
    try:
        # A command pasted from a script has line continuations.
        return shlex.split(re.sub(r"\\\r?\n", " ", flags))
    except ValueError as error:
        raise InputError(f"--flags: {error}") from error


def _settings_of(word: str) -> Iterator[tuple[KeyPath, object]]:
    if word.startswith(("\u2013", "\u2014", "\u2212")):
        raise InputError(f"{word}: starts with a typographic dash; expected a plain '-'")
    if word == "-Xint":
        yield ("jit", "enabled"), False
    for name in _SHORTHANDS.get(word[:4], []):
        yield _setting(name, word[4:])
    if not word.startswith("-XX:"):
        return
    found = _XX.fullmatch(word)
    if not found:
        raise InputError(f"{word}: expected -XX:+Name, -XX:-Name or -XX:Name=value")
    name = found[2] or found[3]
    if word == "-XX:ShenandoahGCMode=generational":
        raise InputError(f"{word}: JDK 17 and 21 have no generational Shenandoah, and that of 25 is not modelled")
    if name in _REMOVED:
        raise InputError(f"{word}: JDK 17 and later have no such collector")
    if name in _COLLECTORS and found[1] != "+":
        raise InputError(f"{word}: name the collector that you want, as in -XX:+UseSerialGC")
    if name in _COLLECTORS:
        yield ("gc", "collector"), _COLLECTORS[name]
    elif name in modelled_flags():
        yield _setting(name, {"+": "true", "-": "false"}.get(found[1], found[4]))


def _setting(name: str, value: str) -> tuple[KeyPath, object]:
    path, flag = modelled_flags()[name]
    return path, (value + flag.unit if re.fullmatch(r"[\d.]+", value) else value)


def _implied(draft: Draft, changes: dict[KeyPath, tuple[object, str]]) -> dict[KeyPath, tuple[object, str]]:
    """What must follow for the named changes to take effect as they would on a command line."""
    implied: dict[KeyPath, tuple[object, str]] = {}
    for path, percent in ((_MAX, "max_ram_percent"), (_INITIAL, "initial_ram_percent")):
        if change := changes.get(("heap", percent)):
            implied[path] = (None, change[1])
    new_max = changes.get(_MAX) or implied.get(_MAX)
    if new_max and _INITIAL not in implied and _same_size(draft.get(_INITIAL), draft.get(_MAX)):
        implied[_INITIAL] = new_max
        if new_max[0] is None:
            implied["heap", "initial_ram_percent"] = changes["heap", "max_ram_percent"]
    if change := changes.get(_INITIAL) or implied.get(_INITIAL):
        implied[_MIN] = (None, change[1])
    return implied


def _same_size(one: object, other: object) -> bool:
    try:
        return parse_size(one) == parse_size(other)
    except ValueError:
        return False
