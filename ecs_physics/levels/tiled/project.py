"""Finds the members of classes in a Tiled project, which alone has their types if a file is JSON."""

import os
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from ecs_physics.levels.documents import checked, read_json, within


class Member(Struct, rename="camel"):
    """A member of a class. If it is a class itself, `property_type` is that one's name."""

    name: str
    type: str = ""
    property_type: str = ""


class _CustomType(Struct):
    name: str = ""
    members: tuple[Member, ...] = ()


class _ProjectFile(Struct, rename="camel"):
    property_types: tuple[_CustomType, ...] = ()


class Project:
    """What surrounds the maps of one folder. A map does not name its project's file, so that is looked for."""

    def __init__(self, map_folder: str) -> None:
        self.map_folder = map_folder

    @cached_property
    def classes(self) -> dict[str, dict[str, Member]]:
        """Each class's members by their names, from the nearest file that has the class, in the folder or above it."""
        start, found = Path(os.path.abspath(self.map_folder)), dict[str, dict[str, Member]]()
        for folder in start, *start.parents:
            # macOS leaves a hidden file that is not JSON beside each one that it copies to another system's disk.
            for path in sorted(folder.glob("[!.]*.tiled-project")):
                with within(f"project {path}"):
                    for each in checked(read_json(str(path)), _ProjectFile).property_types:
                        found.setdefault(each.name, {member.name: member for member in each.members})
        return found
