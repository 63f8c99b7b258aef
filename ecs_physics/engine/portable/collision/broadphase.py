"""Keeps the boxes of each collider and searches by them, and holds the filters that say which may collide."""

import operator
from collections.abc import Iterable

from ecs_physics.engine.layout import DYNAMIC, SENSES_SENSORS
from ecs_physics.engine.portable.body import Body, Collider, pose_of, share_a_group
from ecs_physics.engine.portable.piece import Piece, box_of, is_line
from ecs_physics.engine.portable.vector import ANGULAR, Box, box_grown, box_swept, linear
from ecs_physics.engine.portable.world import World, id_pair
from ecs_physics.engine.tuning import LINE_SKIN


def thickness_of(piece: Piece, unit: float) -> float:
    """Return a piece's inner radius, or for a line the skin that stands in for one."""
    return LINE_SKIN * unit if is_line(piece) else piece.inner_radius


def box_over_move(end: Box, shift: complex, turn: float, reach: float) -> Box:
    """Return all that a box passes over in a move that ends there.

    The chord of a turn is no longer than its arc, nor than the diameter, so no corner strays by more than that.
    """
    return box_grown(box_swept(end, -shift), min(abs(turn), 2.0) * reach)


def fit_boxes(world: World, body: Body) -> None:
    """Bring a body's boxes up to its pose, and to the shift that took it there."""
    pose = pose_of(body)
    for collider in body.colliders:
        collider.box = box_of(collider.piece, pose)
        collider.swept_box = box_over_move(collider.box, linear(body.shift), body.shift[ANGULAR], body.reach)
        world.trees[collider.motion].move_leaf(collider)


def kept_apart(world: World, id_a: int, id_b: int) -> bool:
    """Return whether the user or a joint has turned a pair of bodies off."""
    ids = id_pair(id_a, id_b)
    return ids in world.apart or ids in world.joined


def layers_collide(world: World, layer_a: int, layer_b: int) -> bool:
    """Return whether the matrix lets two layers collide."""
    return bool(world.matrix[layer_a - 1] >> (layer_b - 1) & 1)


def is_plain_sensor(piece: Piece) -> bool:
    """Return whether a piece is a sensor that ignores others like it."""
    return piece.sensor not in (0, SENSES_SENSORS)


def may_collide(world: World, a: Collider, b: Collider) -> bool:
    """Return whether two colliders may have a contact. A character's sweeps see to solids that are not dynamic."""
    if (a.body in world.walkers or b.body in world.walkers) and DYNAMIC not in (a.motion, b.motion):
        return bool(a.piece.sensor or b.piece.sensor) and may_meet(world, a, b)
    return may_meet(world, a, b)


def may_meet(world: World, a: Collider, b: Collider) -> bool:
    """Return whether the filters let two colliders touch."""
    return (
        a.body is not b.body
        and layers_collide(world, a.layer, b.layer)
        and not share_a_group(a.body, b.body)
        and not (is_plain_sensor(a.piece) and is_plain_sensor(b.piece))
        and not kept_apart(world, a.body.row.id, b.body.row.id)
    )


def find_colliders(world: World, trees: Iterable[int], box: Box) -> list[Collider]:
    """Return the colliders of some motion types whose swept boxes meet a box, in the order of their keys."""
    found = [collider for motion in trees for collider in world.trees[motion].find_leaves(box)]
    found.sort(key=operator.attrgetter("key"))
    return found
