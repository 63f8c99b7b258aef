"""Says where two snapshots differ, in words that lead to the cause of a desync."""

import enum
import random
import zlib
from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import Any

import numpy as np

from ecs_physics.components.body_state import BodyState
from ecs_physics.components.joints.joint import JOINT_KINDS, JointState
from ecs_physics.core import checks
from ecs_physics.persistence.snapshot import digest
from ecs_physics.persistence.snapshot.saved_game import dtype_from
from ecs_physics.persistence.snapshot.values import Link, Node, Row, Value, Values, bytes_of
from ecs_physics.runtime.simulation import Simulation, WorldState
from ecs_physics.systems.tracking.references import ToBody, ToCharacter, ToJoint, ToLayer

_MISSING: Any = object()
_MOST_SHOWN = 6
_BRACKETS: dict[type, str] = {list: "[{}]", tuple: "({})", dict: "{{{}}}"}


def difference(one: WorldState, other: WorldState) -> str | None:
    """Name the first difference in what the hash covers, and the first in what it does not, often the cause."""
    sides = _Side(one), _Side(other)
    try:
        found = [first for search in (_motion, _tracked) if (first := next(search(*sides), None))]
        if not found:
            return None
        found += filter(None, [next(_setup(*sides), None)])
    finally:
        for side in sides:
            side.world.close()
            side.world.space.close()
    here, there = one.clock.step_count, other.clock.step_count
    steps = f"At step {here}" if here == there else f"This snapshot is of step {here}, and the other of step {there}"
    return f"{steps}:\n" + "\n".join(f"  {each}" for each in found)


class _Side:
    """One snapshot. Its physics is put in a world, so that it is read just as `state_hash` reads it."""

    def __init__(self, state: WorldState) -> None:
        self.rows = Values(state.game).rows if state.game else []
        self.world = Simulation(None, state.settings, state.gravity, attach=False)
        self.world.restore(state.with_game(None), {}, False)
        self.bodies, self.joints = self.world.registry.bodies.in_order(), self.world.registry.joints.in_order()

    def body_name(self, body_id: int) -> str:
        body = self.world.registry.bodies.by_id.get(body_id)
        return _body_name(body) if body else f"body {body_id}"

    def row_name(self, row: Row) -> str:
        if row.owner is None:
            return f"entity {row.entity}"
        kind, number = row.owner
        return f"entity {row.entity} ({self.body_name(number) if kind == 'body' else f'joint {number}'})"

    def show(self, value: Value, depth: int = 0) -> str:
        match value:
            case Node():
                return self._show_node(value, depth)
            case Link(kind, _, place):
                return f"the {kind.__name__} of {self.row_name(self.rows[place]) if place >= 0 else 'a deleted entity'}"
            case ToBody(number, remains):
                return f"the destroyed body {number}" if remains else self.body_name(number)
            case ToJoint(number, remains):
                return f"the destroyed joint {number}" if remains else f"joint {number}"
            case ToLayer((number, _, name)):
                return f"layer {number} {name!r}"
            case ToCharacter(number):
                return f"the Character of {self.body_name(number)}"
        return "missing" if value is _MISSING else repr(value) if len(repr(value)) < 200 else checks.show(value)

    def _show_node(self, node: Node, depth: int) -> str:
        name = node.kind.__name__
        if node.kind in (np.ndarray, np.generic):
            return repr(_array(node)) if node.kind is np.generic or _array(node).size <= _MOST_SHOWN else _outline(node)
        if issubclass(node.kind, enum.Enum):
            return f"{name}.{node.items[0]!s}"
        if _is_generator(node):
            return f"a {name} in the state {zlib.crc32(bytes_of(node)):08x}"
        if depth > 1:
            return f"{name}(...)"
        parts = [(f"{self.show(key, 2)}: ", each) for key, each in _pairs(node)] if issubclass(node.kind, dict) else []
        parts += [("", each) for each in node.items if not issubclass(node.kind, dict)]
        parts += [(f"{label}=", each) for label, each in node.attributes.items()]
        shown = [label + self.show(each, depth + 1) for label, each in parts[:_MOST_SHOWN]]
        inside = ", ".join(shown + [f"and {len(parts) - _MOST_SHOWN} more"] * (len(parts) > _MOST_SHOWN))
        return _BRACKETS.get(node.kind, name + "({})").format(inside)


def _body_name(body: BodyState) -> str:
    return f"body {body.id}" + (f" {body.options.name!r}" if body.options.name else "")


def _joint_name(joint: JointState) -> str:
    ends = f"{_body_name(joint.a)} and {_body_name(joint.b) if joint.b else 'the world'}"
    return f"joint {joint.id} (the {JOINT_KINDS[joint.tag].__name__} of {ends})"


def _both(what: str, here: object, there: object) -> str:
    return f"{what} is {here} in this snapshot, and {there} in the other"


def _only(what: str, is_here: bool) -> str:
    return f"{what} is only in {'this snapshot' if is_here else 'the other snapshot'}"


def _motion(one: _Side, other: _Side) -> Iterator[str]:
    ours, theirs = digest.motion(one.world), digest.motion(other.world)
    if len(one.bodies) != len(other.bodies):
        ids = [{body.id for body in side.bodies} for side in (one, other)]
        first = min(ids[0] ^ ids[1])
        yield _only((one if first in ids[0] else other).body_name(first), first in ids[0])
    for row, body in enumerate(one.bodies if any(map(_differ, ours.values(), theirs.values())) else ()):
        for name, values in ours.items():
            if _differ(values[row], theirs[name][row]):
                yield _both(f"the {name} of {_body_name(body)}", _plain(values[row]), _plain(theirs[name][row]))
    for mine, its in zip_longest(digest.characters(one.world), digest.characters(other.world)):
        if not (mine and its):
            yield _only(f"the Character of {one.body_name((mine or its)[0])}", bool(mine))
        for name, values in mine[1].items():
            if _differ(values, its[1][name]):
                what = f"the {name} of the Character of {one.body_name(mine[0])}"
                yield _both(what, _plain(values), _plain(its[1][name]))


def _differ(one: Any, other: Any) -> bool:
    return bool(one.tobytes() != other.tobytes())


def _plain(values: Any) -> object:
    return tuple(values.tolist()) if values.size > 1 else values.item()


def _tracked(one: _Side, other: _Side) -> Iterator[str]:
    for mine, its in zip_longest(one.rows, other.rows):
        ours, theirs = _by_name(mine), _by_name(its)
        if not (mine and its) or mine.owner != its.owner or not (mine.owner or ours.keys() & theirs.keys()):
            is_here = not its or bool(mine and len(one.rows) >= len(other.rows))
            side, row = (one, mine) if is_here else (other, its)
            yield _only(f"{side.row_name(row)} with {', '.join(map(side.show, row.components.values()))}", is_here)
        for key in sorted(ours.keys() | theirs.keys()):
            here, there = ours.get(key, _MISSING), theirs.get(key, _MISSING)
            if not _are_same(here, there):
                path, shown, hint = _descend(one, other, here, there)
                yield _both(f"{key[0]}{path} of {one.row_name(mine)}", *shown) + hint


def _by_name(row: Row | None) -> dict[tuple[str, int], Value]:
    """The hash knows a class only by its name, which two classes may share."""
    named = [(kind.__name__, each) for kind, each in row.components.items()] if row else []
    return {(name, sum(name == each for each, _ in named[:at])): value for at, (name, value) in enumerate(named)}


def _are_same(one: Value, other: Value) -> bool:
    return one is not _MISSING and other is not _MISSING and bytes_of(one) == bytes_of(other)


def _descend(one: _Side, other: _Side, here: Value, there: Value) -> tuple[str, tuple[str, str], str]:
    """The path to the first part in which two values differ, that part of each, and any hint."""
    shown = one.show(here), other.show(there)
    if not (isinstance(here, Node) and isinstance(there, Node) and here.kind.__name__ == there.kind.__name__):
        return "", shown, ""
    if _is_generator(here):
        return "", shown, "; the two were seeded differently, or one has been drawn from more often"
    if here.kind is np.ndarray and _outline(here) == _outline(there):
        ours, theirs = _array(here), _array(there)
        cells = (at for at in np.ndindex(ours.shape) if _differ(ours[*at, ...], theirs[*at, ...]))
        at = next(cells, ())
        return f"[{', '.join(map(str, at))}]", (str(ours[at]), str(theirs[at])), ""
    ours, theirs = _parts(one, here), _parts(one, there)
    for label in dict.fromkeys([*ours, *theirs]):
        mine, its = ours.get(label, _MISSING), theirs.get(label, _MISSING)
        if not _are_same(mine, its):
            path, shown, hint = _descend(one, other, mine, its)
            return label[0] + path, shown, hint
    return "", shown, "; the order differs" if issubclass(here.kind, dict) else ""


def _parts(side: _Side, node: Node) -> dict[tuple[str, bytes], Value]:
    """The parts that have a name or an index. A vector has none, so that it is shown whole."""
    parts: dict[tuple[str, bytes], Value] = {}
    if node.kind.__name__.startswith("Vec2"):
        return parts
    if issubclass(node.kind, dict):
        parts = {(f"[{side.show(key)}]", bytes_of(key)): each for key, each in _pairs(node)}
    elif issubclass(node.kind, (list, tuple)) and not issubclass(node.kind, enum.Enum):
        parts = {(f"[{index}]", b""): each for index, each in enumerate(node.items)}
    return {(f".{name}", b""): each for name, each in node.attributes.items()} | parts


def _pairs(node: Node) -> list[tuple[Value, Value]]:
    middle = 1 + len(node.items) // 2
    return list(zip(node.items[1:middle], node.items[middle:], strict=True))


def _is_generator(node: Node) -> bool:
    return issubclass(node.kind, (random.Random, np.random.Generator))


def _array(node: Any) -> Any:
    values = np.frombuffer(node.items[-1], dtype_from(node.items[0].items[0]))
    return values[0] if node.kind is np.generic else values.reshape(node.items[1].items)


def _outline(node: Node) -> str:
    return f"an array of {_array(node).dtype} with the shape {_array(node).shape}"


def _setup(one: _Side, other: _Side) -> Iterator[str]:
    def world(side: _Side) -> dict[str, object]:
        return (
            {"gravity": side.world.space.gravity}
            | side.world.space.settings._asdict()
            | {"simd": None, "threads": None}
        )

    def body(each: BodyState) -> dict[str, object]:
        return each.options._asdict() | {"layer": each.layer.name, "shape": repr(each.shape)}

    def joint(each: JointState) -> dict[str, object]:
        return {"kind": _joint_name(each)} | each.arguments | each.frame._asdict()

    yield from _facts("the world", world(one), world(other))
    for mine, its in zip(one.bodies, other.bodies, strict=False):
        if mine.id == its.id:
            yield from _facts(_body_name(mine), body(mine), body(its))
    ours, theirs = ({each.id: each for each in side.joints} for side in (one, other))
    for key in sorted(ours.keys() | theirs.keys()):
        if key in ours and key in theirs:
            yield from _facts(_joint_name(ours[key]), joint(ours[key]), joint(theirs[key]))
        else:
            yield _only(_joint_name(ours.get(key) or theirs[key]), key in ours)


def _facts(owner: str, ours: Mapping[str, object], theirs: Mapping[str, object]) -> Iterator[str]:
    for name, value in ours.items():
        if value != theirs.get(name):
            yield _both(f"the {name} of {owner}", value, theirs.get(name))
