"""What is wrong with a scene, and where in it."""

import difflib
import json
from collections.abc import Collection
from dataclasses import dataclass
from types import TracebackType
from typing import TypeAlias

from ecs_physics.core.errors import PhysicsError

Place: TypeAlias = tuple[str | int, ...]
"""The keys and indices that lead to a value."""
Spot: TypeAlias = tuple[int, int]
"""A line and a column, from 1."""

_LONGEST_QUOTE = 60
_MOST_CANDIDATES = 200_000


class Fault(Exception):
    """Becomes a `SceneError` once the file's name is put to it."""

    def __init__(self, cause: str, *place: str | int, spot: Spot | None = None) -> None:
        super().__init__(cause)
        self.cause, self.place, self.spot = cause, place, spot


@dataclass
class Flaw:
    """Stands in for a value that the parser had to refuse, until its place is known."""

    cause: str
    members: dict[str, object]


class Within:
    """A `with` block whose faults, and the library's refusals, lie at or below a place."""

    def __init__(self, *place: str | int) -> None:
        self._place = place

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        if isinstance(error, Fault):
            error.place = self._place + error.place
        elif isinstance(error, PhysicsError):
            raise Fault(str(error), *self._place) from None


def spelled(place: Place) -> str:
    """Such as `bodies[2].shape`."""
    steps = (f".{step}" if isinstance(step, str) and _is_plain(step) else f"[{quoted(step)}]" for step in place)
    return "".join(steps).removeprefix(".")


def _is_plain(key: str) -> bool:
    return key.isidentifier() and len(key) <= _LONGEST_QUOTE


def quoted(value: object, depth: int = 0) -> str:
    """A JSON value as a file would spell it, cut short."""
    if isinstance(value, (dict, Flaw)):
        return "an object"
    if isinstance(value, list):
        items = [quoted(item, depth + 1) for item in value[:4]] if depth < 2 else []
        return f"[{', '.join(items + ['...'] * (len(value) > len(items)))}]"
    text = json.dumps(value[: _LONGEST_QUOTE + 1] if isinstance(value, str) else value, ensure_ascii=False)
    text = "".join(each if each.isprintable() else f"\\u{ord(each):04x}" for each in text)
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}..."


def advice(word: str, known: Collection[str], otherwise: str = "") -> str:
    """The end of a message: the nearest of the known words, or else all of them if they are few."""
    if len(word) <= 100 and len(known) <= _MOST_CANDIDATES:
        folded = {each.casefold(): each for each in known}
        if close := difflib.get_close_matches(word.casefold(), folded, 1):
            return f"; did you mean {quoted(folded[close[0]])}?"
    if otherwise:
        return f"; {otherwise}"
    return f"; it must be one of {', '.join(map(quoted, known))}" if 0 < len(known) <= 32 else ""
