"""The JSON of Prometheus's `query_range`, or the bare list of series that `promtool query range -o json` prints."""

import json
import re

from pydantic import BaseModel, TypeAdapter, ValidationError

from sim.errors import InputError
from sim.inputs.series.samples import Samples

_OPENING = re.compile(rb'\s*(?:\[\s*\{\s*"metric"\s*:\s*\{|\{\s*"(?:status|data|error\w*|warnings|infos)"\s*:)')
_SIGN = re.compile(rb'"resultType"\s*:\s*"(?:matrix|vector|scalar)"|"errorType"|\[\s*\{\s*"metric"\s*:\s*\{')


class _Series(BaseModel):
    metric: dict[str, str]
    values: list[tuple[float, float]]


def is_prometheus(opening: bytes) -> bool:
    return bool(_OPENING.match(opening) and _SIGN.search(opening))


def read_prometheus(name: str, text: str) -> list[Samples]:
    try:
        found = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}: begins as Prometheus's JSON, but is cut short or damaged: {error}") from error
    if isinstance(found, dict):
        if not isinstance(data := found.get("data"), dict):
            raise InputError(f"{name}: holds Prometheus's error in place of data: {found.get('error')!s:.200}")
        if data.get("resultType") != "matrix":
            raise InputError(f"{name}: holds one moment, not a range; ask /api/v1/query_range")
        found = data.get("result")
    try:
        series = TypeAdapter(list[_Series]).validate_python(found)
    except ValidationError as error:
        raise InputError(f"{name}: expected a range query's series, each with 'metric' and 'values'") from error
    return [
        Samples(each.metric.pop("__name__", ""), each.metric, "zoned", each.values, is_as_scraped=True)
        for each in series
    ]
