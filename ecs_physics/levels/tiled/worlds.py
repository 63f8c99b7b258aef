"""Reads a Tiled world: a list of maps with their places, and patterns that take the places from the files' names."""

import os
import re
from collections.abc import Iterator
from functools import cache, partial

from msgspec import Struct

from ecs_physics import SceneError
from ecs_physics.levels.documents import Number, checked, read_json, referred_path, within
from ecs_physics.levels.level import Level, Listing, placed
from ecs_physics.levels.tiled.maps import MAP_SUFFIXES, MapReader
from ecs_physics.levels.tiled.patterns import compiled


class _Entry(Struct, rename="camel"):
    file_name: str
    x: Number = 0.0
    y: Number = 0.0


class _Pattern(Struct, rename="camel"):
    regexp: str
    multiplier_x: Number = 1.0
    multiplier_y: Number = 1.0
    offset_x: Number = 0.0
    offset_y: Number = 0.0


class _World(Struct):
    maps: list[_Entry] = []
    patterns: list[_Pattern] = []


def read_world(path: str, scale: float, y_up: bool) -> Listing:
    """List the maps that a world names, and then those of its folder that its patterns match."""
    document = read_json(path)
    if not document.keys() & {"maps", "patterns"} and document.get("type") != "world":
        raise SceneError("it is not a Tiled world, which has maps or patterns")
    world, read_map = checked(document, _World), cache(MapReader(scale, y_up).read)
    entries, listed = world.maps, {referred_path(path, entry.file_name) for entry in world.maps}
    for entry in _matches(world.patterns, os.path.dirname(path) or os.curdir):
        if (file := referred_path(path, entry.file_name)) not in listed:
            listed.add(file)
            entries.append(entry)

    def read(file: str, entry: _Entry) -> Level:
        with within(f"map {file}"):
            return placed(read_map(file), (entry.x, entry.y), scale, y_up)

    files = [(referred_path(path, entry.file_name), entry) for entry in entries]
    return [(os.path.splitext(os.path.basename(file))[0], partial(read, file, entry)) for file, entry in files]


def _matches(patterns: list[_Pattern], folder: str) -> Iterator[_Entry]:
    try:
        files = [each.name for each in os.scandir(folder) if each.is_file()] if patterns else []
    except OSError as error:
        raise SceneError(f"its folder cannot be read: {error.strerror}") from None
    names = sorted(
        (name for name in files if name.lower().endswith(MAP_SUFFIXES)), key=lambda name: (name.lower(), name)
    )
    for pattern in patterns:
        with within(f"pattern {pattern.regexp!r}"):
            for match in filter(None, map(compiled(pattern.regexp, names).search, names)):
                column, row = (int(text) if re.fullmatch(r"[-+]?[0-9]+", text) else 0 for text in match.groups(""))
                x, y = column * pattern.multiplier_x + pattern.offset_x, row * pattern.multiplier_y + pattern.offset_y
                yield _Entry(match.string, x, y)
