"""Stale and foreign handles, and the errors' family."""

import pytest
from helpers import put

import ecs_physics
from ecs_physics import (
    Body,
    Circle,
    ForeignHandleError,
    InvalidValueError,
    LayerMembership,
    PhysicsError,
    Shape,
    StaleHandleError,
    UserData,
    World,
)

STILL_ANSWERED = {"alive", "id", "entity", "generation", "name", "layer", "user_data"}
CALLS = {
    "wake": (), "get": (Shape,), "apply_torque": (1,), "apply_force": ((1, 0),), "apply_impulse": ((1, 0),),
    "to_world": ((1, 0),), "to_local": ((1, 0),), "velocity_at": ((1, 0),), "set_tiles": ({},),
    "move_to": ((1, 0),),
}  # fmt: skip
SETTABLE = [
    "motion", "position", "angle", "velocity", "angular_velocity", "mass", "fixed_rotation", "gravity_scale",
    "linear_damping", "angular_damping", "bullet", "name", "layer", "shape", "user_data",
]  # fmt: skip


def uses_of_a_body(world, body, other):
    return [
        lambda: world.destroy(body),
        lambda: world.spawn(body),
        lambda: world.group([other, body]),
        lambda: world.set_body_collision(other, body, False),
        lambda: world.raycast((0, 0), (1, 0), {"ignore": body}),
    ]


def uses_of_a_layer(world, layer, body):
    return [
        lambda: world.set_layer_collision(body.layer, layer, False),
        lambda: world.layers_collide(layer, body.layer),
        lambda: world.destroy_layer(layer),
        lambda: world.destroy_layer(body.layer, move_to=layer),
        lambda: world.spawn(Body(), LayerMembership(layer)),
        lambda: world.spawn(Body(), Shape(Circle(1), sensor=True, layer=layer)),
        lambda: world.raycast((0, 0), (1, 0), layer),
        lambda: setattr(body, "layer", layer),
        lambda: setattr(body, "shape", Shape(Circle(1), sensor=True, layer=layer)),
    ]


def test_a_stale_body_says_who_it_was_and_nothing_else(space):
    layer = space.create_layer("props")
    old = space.spawn(Body(name="crate"), Shape(Circle(1)), LayerMembership(layer), UserData("wood"))
    identity = old.id, old.entity, old.generation, "crate", layer, "wood"
    space.destroy(old)
    heir = put(space, Circle(1), motion="dynamic")
    before = space.state_hash()
    assert (old.id, old.entity, old.generation, old.name, old.layer, old.user_data) == identity and not old.alive
    assert heir.generation > old.generation and len({old, heir, layer}) == 3
    for name in {name for name in dir(Body) if not name.startswith("_")} - STILL_ANSWERED:
        with pytest.raises(StaleHandleError, match=r"crate.*destroyed"):
            getattr(old, name)(*CALLS[name]) if name in CALLS else getattr(old, name)
    for name in SETTABLE:
        with pytest.raises(StaleHandleError, match=r"crate.*destroyed"):
            setattr(old, name, getattr(heir, name))
    for use in uses_of_a_body(space, old, heir):
        with pytest.raises(StaleHandleError, match=r"crate.*destroyed"):
            use()
    space.destroy(old, missing_ok=True)
    assert space.state_hash() == before and heir.alive and heir.velocity == (0, 0)


def test_a_stale_layer_never_reaches_its_heir(space):
    old = space.create_layer("old")
    space.destroy_layer(old)
    body = put(space, Circle(1), layer=space.create_layer("heir"))
    assert (body.layer.number, old.number, old.alive) == (1, 1, False) and body.layer != old
    for use in [*uses_of_a_layer(space, old, body), lambda: old.mask]:
        with pytest.raises(StaleHandleError, match=r"old.*destroyed"):
            use()
    assert space.bodies == [body] and space.collision_matrix.all() and body.shape == Shape(Circle(1))


def test_another_worlds_handles_are_refused(space):
    other = World()
    mine, theirs = put(space, Circle(1)), put(other, Circle(1))
    assert (mine.id, mine.entity) == (theirs.id, theirs.entity) and mine != theirs and mine.layer != theirs.layer
    uses = uses_of_a_body(space, theirs, mine) + uses_of_a_layer(space, theirs.layer, mine)
    for use in [*uses, lambda: space.destroy(theirs, missing_ok=True)]:
        with pytest.raises(ForeignHandleError, match="another world"):
            use()
    assert space.bodies == [mine] and other.bodies == [theirs]


def test_a_body_belongs_to_one_entity_once(space):
    body = Body()
    with pytest.raises(PhysicsError, match="no world yet"):
        body.apply_force((1, 0))
    assert not body.alive and space.spawn(body) is body
    with pytest.raises(InvalidValueError, match="one entity"):
        space.spawn(body)


def test_the_errors_form_one_family():
    bases = {
        PhysicsError: ["StaleHandleError", "ForeignHandleError", "LayerError", "SimulationError", "InvalidValueError"],
        InvalidValueError: ["FilterError", "GeometryError", "SceneError"],
        ValueError: ["InvalidValueError"],
    }
    assert all(issubclass(getattr(ecs_physics, name), base) for base, names in bases.items() for name in names)
