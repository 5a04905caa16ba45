"""What validation found, in the terms of the file that the user wrote."""

from collections.abc import Mapping

from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from sim.errors import KeyPath, SettingError, did_you_mean, join_key
from sim.scenario.section import Section, settings_of

_EXPECTED = {
    "model_type": "a section of 'key: value' lines",
    "dict_type": "a section of 'key: value' lines",
    "tuple_type": "a list",
    "string_type": "text",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "int_from_float": "a whole number",
    "float_parsing": "a number",
    "float_type": "a number",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
}


def explain(error: ErrorDetails, model: type[Section]) -> tuple[KeyPath, str]:
    path, kind, context = error["loc"], error["type"], error.get("ctx", {})
    given = _described(error["input"])
    if kind == "extra_forbidden":
        return path, unknown_key(path, model)
    if kind == "missing":
        return path, "this key is required"
    if kind == "value_error":
        cause = context["error"]
        return (path + cause.key if isinstance(cause, SettingError) else path), str(cause)
    if kind == "literal_error":
        choices = context["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        return path, f"expected {context['expected']}, got {given}{did_you_mean(str(error['input']), choices)}"
    if kind == "tuple_type" and path[:1] == ("grid",) and isinstance(error["input"], Mapping) and error["input"]:
        return path, f"expected a list; a grid's keys are dotted, as in '{path[-1]}.{next(iter(error['input']))}'"
    if kind in _EXPECTED:
        return path, f"expected {_EXPECTED[kind]}, got {given}"
    return path, error["msg"].replace("Input should be", "expected a value").replace("Tuple", "the list")


def _described(value: object) -> str:
    if isinstance(value, Mapping):
        return "a section of 'key: value' lines"
    return "a list" if isinstance(value, list | tuple) else f"'{value}'"


def unknown_key(path: KeyPath, model: type[Section]) -> str:
    known = [key for key, _, _ in settings_of(model)]
    siblings = [str(key[-1]) for key in known if _matches(key[:-1], path[:-1])]
    word = str(path[-1])
    if elsewhere := [join_key(key) for key in known if word in (key[-1], join_key(key))]:
        section, _, leaf = elsewhere[0].rpartition(".")
        return f"unknown key (did you mean '{leaf}' {f'indented under {section}' if section else 'at the top level'}?)"
    return "unknown key" + (did_you_mean(word, siblings) or f"; expected one of {', '.join(siblings)}")


def is_contradiction(error: ErrorDetails, model: type[Section]) -> bool:
    """Whether a section refused its keys together, each being well formed."""
    return error["type"] == "value_error" and any(_matches(key[:-1], error["loc"]) for key, _, _ in settings_of(model))


def find_setting(model: type[Section], path: KeyPath) -> FieldInfo | None:
    return next((field for key, field, _ in settings_of(model) if _matches(key, path)), None)


def _matches(key: KeyPath, path: KeyPath) -> bool:
    return len(key) == len(path) and all(a in (b, "N", "NAME") for a, b in zip(key, path, strict=True))
