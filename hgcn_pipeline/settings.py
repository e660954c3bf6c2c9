"""From a preset, a TOML file and `--set` to one validated settings object."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ValidationError

from stages.errors import InputError, unknown_name
from stages.settings import Settings

Changes = dict[str, Any]
"""Values by dotted name, such as `{"topics.count": 20}`."""

CLASS_NAMES = "names"
"""As `labels.descriptions`, this makes every class's name a description of it."""


class TaskSettings(Settings):
    """All the settings of one task, in sections."""

    presets: ClassVar[dict[str, Changes]]
    preset: str = "default"


Resolved = TypeVar("Resolved", bound=TaskSettings)


def resolve(
    settings_class: type[Resolved], preset: str, changes: Mapping[str, Any], carried: Changes | None = None
) -> Resolved:
    """`changes` are a user's. They override what is `carried` from a stored run or a benchmark, ablations too."""
    if preset not in settings_class.presets:
        raise unknown_name("preset", preset, settings_class.presets)
    nested = settings_class(preset=preset).model_dump()
    known = dict(described_fields(settings_class))
    usual = flatten(nested).items()
    for name, value in (changes := flatten(changes)).items():
        if (name, value) not in usual:  # a file that lists every value may also list an ablation's
            _check_name(name, nested, known)
    for name, value in (settings_class.presets[preset] | (carried or {}) | changes).items():
        *sections, last = name.split(".")
        section = nested
        for part in sections:
            section = section.setdefault(part, {})
        section[last] = value
    try:
        return settings_class.model_validate(nested)
    except ValidationError as error:
        problem = error.errors()[0]
        name, reason = ".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")
        if isinstance(problem["input"], dict):
            raise InputError(f"The {name or 'given'} settings conflict: {reason}") from None
        raise InputError(f"The setting {name} can't be {problem['input']!r}: {reason}.") from None


def read_changes(config: Path | None, assignments: Sequence[str]) -> Changes:
    """The changes in a TOML file, overridden by `key=value` assignments."""
    changes: Changes = {}
    if config is not None:
        try:
            changes = flatten(tomllib.loads(config.read_text(encoding="utf-8-sig")))
        except (OSError, ValueError) as error:
            raise InputError(f"Can't read the settings in {config}: {error}. It must be TOML, in UTF-8.") from error
    for assignment in assignments:
        name, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"--set takes key=value, such as topics.count=20, not {assignment!r}.")
        changes[name] = _as_list(value) if value.startswith("[") else value  # pydantic converts the strings
    return changes


def flatten(nested: Mapping[str, Any], prefix: str = "") -> Changes:
    flat: Changes = {}
    for name, value in nested.items():
        flat |= flatten(value, f"{prefix}{name}.") if isinstance(value, Mapping) else {prefix + name: value}
    return flat


def described_fields(settings_class: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, str]]:
    """The dotted name of each setting that a user may change, and what it means."""
    for name, field in settings_class.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from described_fields(type(field.default), f"{prefix}{name}.")
        elif field.description:
            yield prefix + name, field.description


def _check_name(name: str, nested: Changes, known: Mapping[str, str]) -> None:
    section, _, key = name.partition(".")
    is_free_form = section in known and isinstance(nested[section], dict)
    if (name in known and not is_free_form) or (is_free_form and key):
        return
    related = [other for other in known if other.startswith(f"{section}.") or other.endswith(f".{name}")]
    raise unknown_name("setting", name, related or known)


def _as_list(value: str) -> list[str]:
    return [item.strip(" \"'") for item in value.strip("[]").split(",") if item.strip()]
