"""Turns Tiled's custom properties into Python's own values, alike from XML and JSON."""

import os
import re
from pathlib import PurePath
from typing import Any, NamedTuple

from msgspec import Struct

from ecs_physics import SceneError
from ecs_physics.levels.documents import checked, referred_path, within
from ecs_physics.levels.tiled.project import Project
from ecs_physics.levels.tiled.records import Described

_TYPES: dict[str, type] = {"int": int, "object": int, "float": float, "bool": bool}
_NOT_RELATIVE = re.compile(r"$|[/\\]|:/|[A-Za-z][A-Za-z0-9+.-]*:")
"""Matches no path at all, an absolute one, and a URL."""


class _Property(Struct):
    name: str = ""
    type: str = ""
    value: Any = None
    propertytype: str = ""


def property_values(owner: Described, path: str, project: Project) -> dict[str, Any]:
    """The properties of something in the file at `path`, for a map of a project. A class is a dict of its members."""
    return _Reader(path, project).members(_typed(owner.properties, owner.propertytypes)) if owner.properties else {}


class _Reader(NamedTuple):
    path: str
    project: Project

    @property
    def is_elsewhere(self) -> bool:
        return os.path.dirname(self.path) != self.project.map_folder

    def members(self, records: list[_Property]) -> dict[str, Any]:
        return {each.name: self.value(each) for each in records}

    def class_members(self, record: _Property) -> list[_Property]:
        records = _typed(record.value or {}, {})
        # Only a path from another folder needs the type that JSON leaves out, so no other map depends on a project.
        if records and record.propertytype and isinstance(record.value, dict) and self.is_elsewhere:
            declared = self.project.classes.get(record.propertytype, {})
            for each in records:
                if member := declared.get(each.name):
                    each.propertytype = member.property_type
                    if member.type == "file" and isinstance(each.value, str):
                        each.type = "file"
        return records

    def value(self, record: _Property) -> Any:
        with within(f"property {record.name!r}"):
            if record.type == "class":
                return self.members(self.class_members(record))
            if record.type == "list":
                return [self.value(_item(each)) for each in checked(record.value or [], list[Any])]
            if kind := _TYPES.get(record.type):
                return kind() if record.value in (None, "") else checked(record.value, kind)
            if record.type == "file":
                return self.from_the_map(checked(record.value or "", str))
            return "" if record.value is None else record.value

    def from_the_map(self, reference: str) -> str:
        if _NOT_RELATIVE.match(reference) or not self.is_elsewhere:
            return reference
        target = referred_path(self.path, reference)
        try:
            target = os.path.relpath(target, self.project.map_folder or os.curdir)
        except ValueError:  # On Windows, no relative path leads to another drive.
            target = os.path.abspath(target)
        return PurePath(target).as_posix()


def _typed(given: object, types: dict[str, str]) -> list[_Property]:
    """Read a list of typed values. In JSON, a class is a plain table instead, and so were all properties once."""
    if isinstance(given, dict):
        return [_Property(name, types.get(name) or _type_of(value), value) for name, value in given.items()]
    if not isinstance(given, list):
        raise SceneError(f"a class must hold properties, got {given!r}")
    return checked(given, list[_Property])


def _type_of(value: object) -> str:
    return "class" if isinstance(value, dict) else "list" if isinstance(value, list) else ""


def _item(value: object) -> _Property:
    is_typed = isinstance(value, dict) and value.keys() <= {"type", "propertytype", "value"}
    return checked(value, _Property) if is_typed else _Property("", _type_of(value), value)
