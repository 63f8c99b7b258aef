"""Turns Tiled's custom properties into Python's own values, alike from XML and JSON."""

import os
import re
from pathlib import PurePath
from typing import Any, NamedTuple

from msgspec import Struct

from ecs_physics import SceneError
from ecs_physics.levels.documents import checked, referred_path, within
from ecs_physics.levels.tiled.records import Described

_TYPES: dict[str, type] = {"int": int, "object": int, "float": float, "bool": bool}
_NOT_RELATIVE = re.compile(r"$|[/\\]|:/|[A-Za-z][A-Za-z0-9+.-]*:")
"""Matches no path at all, an absolute one, and a URL."""


class _Property(Struct):
    name: str = ""
    type: str = ""
    value: Any = None


def property_values(owner: Described, path: str, folder: str) -> dict[str, Any]:
    """The properties of something in the file at `path`, for a map in `folder`. A class is a dict of its members."""
    return _Reader(path, folder).members(owner.properties, owner.propertytypes) if owner.properties else {}


class _Reader(NamedTuple):
    path: str
    folder: str

    def members(self, given: object, types: dict[str, str]) -> dict[str, Any]:
        """Read a list of typed values. In JSON, a class is a plain table instead, and so were all properties once."""
        if isinstance(given, dict):
            records = [_Property(name, types.get(name) or _type_of(value), value) for name, value in given.items()]
        elif isinstance(given, list):
            records = checked(given, list[_Property])
        else:
            raise SceneError(f"a class must hold properties, got {given!r}")
        return {each.name: self.value(each) for each in records}

    def value(self, record: _Property) -> Any:
        with within(f"property {record.name!r}"):
            if record.type == "class":
                return self.members(record.value or {}, {})
            if record.type == "list":
                return [self.value(_item(each)) for each in checked(record.value or [], list[Any])]
            if kind := _TYPES.get(record.type):
                return kind() if record.value in (None, "") else checked(record.value, kind)
            if record.type == "file":
                return self.from_the_map(checked(record.value or "", str))
            return "" if record.value is None else record.value

    def from_the_map(self, reference: str) -> str:
        if _NOT_RELATIVE.match(reference) or os.path.dirname(self.path) == self.folder:
            return reference
        target = referred_path(self.path, reference)
        try:
            target = os.path.relpath(target, self.folder or os.curdir)
        except ValueError:  # On Windows, no relative path leads to another drive.
            target = os.path.abspath(target)
        return PurePath(target).as_posix()


def _type_of(value: object) -> str:
    return "class" if isinstance(value, dict) else "list" if isinstance(value, list) else ""


def _item(value: object) -> _Property:
    is_typed = isinstance(value, dict) and value.keys() <= {"type", "propertytype", "value"}
    return checked(value, _Property) if is_typed else _Property("", _type_of(value), value)
