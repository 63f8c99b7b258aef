"""How an option or a material is declared, once: as a field of a named tuple, with its check and its meaning.

The property, the key in a scene file, the field in a snapshot and the value in the engine's row all follow from that.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, get_type_hints

from ecs_physics.core import checks

Check: TypeAlias = Callable[[str, Any], Any]
"""Takes an argument's name and value, and returns the value in its plain form or raises."""


class Declared(NamedTuple):
    """What goes in a field's `Annotated`. The `doc` stands alone, with the subject and the unit."""

    check: Check
    doc: str


@functools.cache
def declarations_of(record: Any) -> dict[str, Declared]:
    """Return the declaration of each field of a named tuple, in their order."""
    return {name: hint.__metadata__[0] for name, hint in get_type_hints(record, include_extras=True).items()}


def checker_of(record: Any) -> Callable[..., Any]:
    """Return a function that checks a value for each field, in their order, and makes the record.

    It remembers recent answers, since programs make many bodies and shapes that are alike.
    """
    fields = [(name, declared.check) for name, declared in declarations_of(record).items()]

    def check_each(*values: object) -> Any:
        return record._make([check(name, value) for (name, check), value in zip(fields, values, strict=True)])

    @functools.lru_cache(maxsize=64, typed=True)
    def remembered(*values: object) -> Any:
        # Any other value might change, or keep a world alive.
        if not all(value is None or isinstance(value, (int, float, str, tuple)) for value in values):
            raise TypeError
        return check_each(*values)

    def checked(*values: object) -> Any:
        try:
            return remembered(*values)
        except TypeError:
            return check_each(*values)

    return checked


def or_none(check: Check) -> Check:
    """Let a check pass None too."""
    return lambda name, value: None if value is None else check(name, value)


def between(low: float, high: float) -> Check:
    """Return the check of a number from `low` to `high`."""
    return functools.partial(checks.number, low=low, high=high)


not_negative = between(0, checks.LIMIT)
