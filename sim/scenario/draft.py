"""Settings as they were written, each remembering where, so that an error can point there."""

import builtins
import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeVar

import yaml
from pydantic import ValidationError

from sim.errors import InputError, KeyPath, SettingError, join_key, split_key
from sim.scenario.limits import MAX_DEPTH, MAX_FILE_BYTES, MAX_TEXT_LENGTH, MAX_VALUES
from sim.scenario.mistakes import explain, is_contradiction
from sim.scenario.section import Section

Model = TypeVar("Model", bound=Section)

_FAST_LOADER = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader


@dataclass
class Draft:
    """Nested settings before validation. Values from YAML stay text, so YAML guesses no types."""

    source: str
    data: dict[str, Any] = field(default_factory=dict)
    origins: dict[KeyPath, str] = field(default_factory=dict)
    files: builtins.set[Path] = field(default_factory=builtins.set, compare=False)
    """Every file that was read for it or for a copy of it."""

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file:
                content = file.read(MAX_FILE_BYTES + 1)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
        if len(content) > MAX_FILE_BYTES:
            raise InputError(f"{path}: larger than 1 MB, the limit for a YAML file")
        draft = cls(str(path), files={path})
        data = draft._parse(content, ())
        if not isinstance(data, dict):
            raise InputError(
                f"{path}: expected lines of 'key: value', got {'nothing' if data is None else 'other text'}"
            )
        draft.data = data
        return draft

    def copy(self) -> Self:
        return type(self)(self.source, copy.deepcopy(self.data), dict(self.origins), self.files)

    def with_values(self, settings: Mapping[str, object]) -> Self:
        """A copy with these, by dotted key, as if from `--set`."""
        changed = self.copy()
        for key, value in settings.items():
            changed.set(split_key(key), value, "--set")
        return changed

    def get(self, path: KeyPath) -> Any:
        value: Any = self.data
        for part in path:
            value = value.get(part) if isinstance(value, dict) else None
        return value

    def set(self, path: KeyPath, value: object, origin: str) -> None:
        """Change one setting. A mapping changes only the keys that it names."""
        if isinstance(value, Mapping) and value:
            for key, inner in value.items():
                self.set((*path, key), inner, origin)
            return
        holder: Any = self.data
        for depth, part in enumerate(path):
            fits = part in range(len(holder)) if isinstance(holder, list) else isinstance(holder, dict)
            if not fits:
                raise InputError(f"{origin}: {join_key(path[:depth])} has no entry '{part}'")
            if depth == len(path) - 1:
                holder[part] = copy.deepcopy(value)
            else:
                if isinstance(holder, dict) and holder.get(part) is None:
                    holder[part] = [] if isinstance(path[depth + 1], int) else {}
                holder = holder[part]
        self.origins = {known: where for known, where in self.origins.items() if known[: len(path)] != path}
        for depth in range(1, len(path)):
            self.origins.setdefault(path[:depth], origin)
        self.origins[path] = origin

    def set_default(self, path: KeyPath, value: object) -> None:
        """Fill a setting that was left out. A malformed section is left for validation to report."""
        holder: Any = self.data
        for part in path[:-1]:
            if holder.get(part) is None:
                holder[part] = {}
            if not isinstance(holder := holder[part], dict):
                return
        if holder.get(path[-1]) is None:
            holder[path[-1]] = value

    def where(self, path: KeyPath) -> str:
        """The file and line, or the option, that gave a setting or the nearest section around it."""
        return next((self.origins[path[:n]] for n in range(len(path), 0, -1) if path[:n] in self.origins), self.source)

    def describe(self, path: KeyPath, problem: object) -> str:
        return ": ".join(filter(None, (self.where(path), join_key(path), str(problem))))

    def validate(self, model: type[Model]) -> Model:
        """Where well-formed settings cannot hold together, the error's cause is a `SettingError`."""
        try:
            return model.model_validate(_without_nulls(self.data))
        except ValidationError as failure:
            errors = failure.errors()
        # A mistyped key also makes the right one missing, and a bad entry makes its list too short.
        causes = [error for error in errors if error["type"] not in ("missing", "too_short")] or errors
        problems = [explain(error, model) for error in causes[:10]]
        are_well_formed = all(is_contradiction(error, model) for error in errors)
        cause = SettingError(join_key(problems[0][0]), problems[0][1]) if are_well_formed else None
        raise InputError("\n".join(self.describe(*problem) for problem in problems)) from cause

    def _parse(self, content: bytes | str, path: KeyPath) -> Any:
        try:
            self._check_extent(content)
            root = yaml.compose(content, yaml.SafeLoader)
        except yaml.MarkedYAMLError as error:
            problem = f"{error.problem}{_hint(error)}"
            raise InputError(f"{self._line(error.problem_mark)}: not valid YAML: {problem}") from error
        except yaml.YAMLError as error:
            raise InputError(f"{self.source}: not UTF-8 text: {str(error).splitlines()[0]}") from error
        except RecursionError as error:
            raise InputError(f"{self.source}: nested deeper than the limit of {MAX_DEPTH} levels") from error
        return None if root is None else self._convert(root, path)

    def _check_extent(self, content: bytes | str) -> None:
        """A pass that builds nothing and stops at the first excess, so that the refusal is quick."""
        depth = values = 0
        try:
            for event in yaml.parse(content, _FAST_LOADER):
                depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
                values += isinstance(event, yaml.NodeEvent)
                self._check_limits(event.start_mark, depth, values)
                if isinstance(event, yaml.ScalarEvent) and len(event.value) > MAX_TEXT_LENGTH:
                    where = self._line(event.start_mark)
                    raise InputError(f"{where}: a value is longer than the limit of {MAX_TEXT_LENGTH:,} characters")
        except yaml.YAMLError as error:  # composing reports the others, in clearer words
            if isinstance(error, yaml.MarkedYAMLError) and "nesting depth" in str(error.problem):
                self._check_limits(error.problem_mark, MAX_DEPTH + 1, values)

    def _check_limits(self, mark: Any, depth: int, values: int) -> None:
        if depth > MAX_DEPTH:
            raise InputError(f"{self._line(mark)}: nested deeper than the limit of {MAX_DEPTH} levels")
        if values > MAX_VALUES:
            raise InputError(f"{self._line(mark)}: over the limit of {MAX_VALUES:,} keys and values, aliases expanded")

    def _line(self, mark: Any) -> str:
        return f"{self.source}:{mark.line + 1}" if mark else self.source

    def _convert(self, node: yaml.Node, path: KeyPath) -> Any:
        self._check_limits(node.start_mark, len(path), len(self.origins))
        if isinstance(node, yaml.ScalarNode):
            return None if node.tag.endswith(":null") else node.value
        if isinstance(node, yaml.SequenceNode):
            self.origins |= {(*path, index): self._line(item.start_mark) for index, item in enumerate(node.value)}
            return [self._convert(item, (*path, index)) for index, item in enumerate(node.value)]
        mapping: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{self._line(key.start_mark)}: expected a plain word as a key")
            inner = (*path, key.value)
            if key.value in mapping:
                first = self.origins[inner]
                raise InputError(f"{self._line(key.start_mark)}: {join_key(inner)}: given twice, first at {first}")
            self.origins[inner] = self._line(key.start_mark)
            mapping[key.value] = self._convert(value, inner)
        merged = mapping.pop("<<") if isinstance(mapping.get("<<"), dict) else {}
        return merged | mapping


def _hint(error: yaml.MarkedYAMLError) -> str:
    """Causes that cannot be seen in an editor."""
    if "'\\t'" in str(error.problem):
        return "; indent with spaces, not tabs"
    if "'`'" in str(error.problem):
        return "; if that is a Markdown fence, remove the lines of ```"
    before, found, _ = ((error.problem_mark and error.problem_mark.buffer) or "").partition("\N{NO-BREAK SPACE}")
    line = before.count("\n") + 1
    return f"; line {line} has a no-break space, which YAML does not take for a space" if found else ""


def parse_assignments(assignments: Iterable[str]) -> dict[str, object]:
    """`--set` options by key. A value is a word, or a list or mapping in YAML's flow style."""
    settings: dict[str, object] = {}
    for assignment in assignments:
        key, _, text = (part.strip() for part in assignment.partition("="))
        if not key or not text:
            raise InputError(f"--set {assignment}: expected KEY=VALUE, such as heap.max=4g")
        if key in settings:
            raise InputError(f"--set: {key}: given twice")
        is_yaml = text.startswith(("[", "{", "'", '"')) or text in ("null", "~")
        settings[key] = Draft(f"--set {key}")._parse(text, ()) if is_yaml else text
    return settings


def _without_nulls(value: Any) -> Any:
    """A key with no value means the same as no key."""
    if isinstance(value, dict):
        return {key: _without_nulls(inner) for key, inner in value.items() if inner is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value
