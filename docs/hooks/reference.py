"""Writes the reference: each name in a table of docs/reference/ gets its docstrings below that table.

As a plain file, the table links each name to its source. In the site it links to the name's section instead.
"""

import inspect
import json
import pkgutil
import re

ROW = re.compile(r"^\| \[`([\w.]+)`\]\(\S+\.py\)", re.MULTILINE)

MADE_BY_THE_LIBRARY = {
    "Batch", "BodyGroup", "CollisionSystem", "Contact", "Events", "Geometry",
    "Hit", "Hits", "Joint", "JointGroup", "Layer", "QuerySystem", "Snapshot", "levels.Level", "levels.LevelObject",
    "levels.LevelTile",
}  # fmt: skip
"""Users never call these constructors, so they are not shown."""


def is_public(kind):
    """Return whether a class has a section of its own."""
    return any(kind.__name__ in pkgutil.resolve_name(name).__all__ for name in ("ecs_physics", "ecs_physics.envs"))


def members_of(kind):
    """Return the names of a class's public members, with those from its private bases, in the source's order."""
    shown_elsewhere = {each for base in kind.__mro__[1:] if is_public(base) for each in base.__mro__}
    owners = [each for each in kind.__mro__ if each.__module__.startswith("ecs_physics.")]
    names = [
        name
        for owner in owners
        if owner not in shown_elsewhere
        for name in (*inspect.get_annotations(owner), *vars(owner))
    ]
    return [name for name in dict.fromkeys(names) if not name.startswith("_")]


def section_of(name):
    """Return the instruction for mkdocstrings that shows one public name."""
    thing, options = pkgutil.resolve_name(f"ecs_physics.{name}"), {}
    if inspect.isclass(thing):
        options = {
            "members": members_of(thing),
            "inherited_members": members_of(thing),
            "merge_init_into_class": name not in MADE_BY_THE_LIBRARY,
            "show_bases": any(is_public(base) for base in thing.__bases__),
        }
    return f"::: ecs_physics.{name}\n    options: {json.dumps(options)}\n"


def on_page_markdown(markdown, page, **_):
    if not page.file.src_uri.startswith("reference/"):
        return markdown
    sections = [section_of(name) for name in ROW.findall(markdown)]
    return "\n".join([ROW.sub(r"| [`\1`][ecs_physics.\1]", markdown), *sections])
