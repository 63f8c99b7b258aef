"""Layers and the collision matrix."""

import itertools
import random

import numpy as np
import pytest
from helpers import put, run

from ecs_physics import Body, Box, Circle, InvalidValueError, LayerError, Shape, World


def test_a_layer_takes_the_lowest_free_number(space):
    layers = [space.create_layer(name) for name in "abcd"]
    assert [(layer.number, layer.mask) for layer in layers] == [(1, 1), (2, 2), (3, 4), (4, 8)]
    space.destroy_layer(layers[2])
    space.destroy_layer(layers[1])
    again = space.create_layer("b")
    assert again.number == 2 and again.generation > layers[1].generation and again != layers[1]
    assert space.layers == [layers[0], layers[3], again] and space.layer("b") is again
    with pytest.raises(KeyError):
        space.layer("c")


def test_a_layer_is_not_an_integer(space):
    layer = space.create_layer("first")
    assert layer != 1
    for use in (lambda: int(layer), lambda: layer | layer, lambda: 1 << layer):
        with pytest.raises(TypeError):
            use()
    with pytest.raises(InvalidValueError, match="Layer"):
        space.set_layer_collision(1, layer, False)


def test_names_are_unique_and_there_are_32_numbers(space):
    layers = [space.create_layer(str(index)) for index in range(31)]
    with pytest.raises(LayerError, match="'7'"):
        space.create_layer("7")
    assert space.create_layer("last").mask == 2**31
    for call in (lambda: space.create_layer("33rd"), lambda: space.spawn(Body())):
        with pytest.raises(LayerError, match="32"):
            call()
    assert space.bodies == [] and put(space, Circle(1), layer=layers[0]).id == 1


def test_the_default_layer_is_made_on_need_with_the_highest_number(space):
    put(space, Circle(1), layer=space.create_layer("mine"))
    assert [layer.name for layer in space.layers] == ["mine"]
    default = space.spawn(Body()).layer
    assert (default.name, default.number, space.create_layer("next").number) == ("default", 32, 2)
    space.destroy_layer(default, move_to=space.layer("next"))
    assert space.spawn(Body()).layer is space.layer("default") is not default


@pytest.mark.parametrize("seed", range(8))
def test_a_random_matrix_governs_contacts_and_never_queries(space, seed):
    rng, expected = random.Random(seed), np.ones((32, 32), bool)
    layers = [space.create_layer(str(index)) for index in range(32)]
    bodies = [put(space, Circle(1), (5, 0), layer, "kinematic") for layer in layers * 2]
    touching = set()
    for share in ([0, 0.02, 0.1, 0.5][seed % 4], 0.05):
        for i, j in itertools.combinations_with_replacement(range(32), 2):
            expected[i, j] = expected[j, i] = enabled = rng.random() < share
            space.set_layer_collision(*rng.sample([layers[i], layers[j]], 2), enabled)
        began, ended = run(space, 1)
        touching = (touching | {(c.a, c.b) for c in began}) - {(c.a, c.b) for c in ended}
        pairs = itertools.combinations(bodies, 2)
        assert touching == {(a, b) for a, b in pairs if expected[a.layer.number - 1, b.layer.number - 1]}
        assert (space.collision_matrix == expected).all()
        assert [[space.layers_collide(a, b) for b in layers] for a in layers] == expected.tolist()
        for index, layer in enumerate(layers):
            assert [hit.body for hit in space.raycast_all((0, 0), (9, 0), layer)] == bodies[index::32]


def test_the_matrix_array_is_read_only(space):
    matrix = space.collision_matrix
    assert matrix.shape == (32, 32) and matrix.dtype == bool and matrix.all()
    with pytest.raises(ValueError, match="read-only"):
        matrix[0, 0] = False


def test_the_systems_offer_the_worlds_calls(space):
    layer = space.create_layer("ghosts")
    ghost = put(space, Circle(1), layer=layer)
    space.collisions.set_layer_collision(layer, layer, False)
    assert not space.layers_collide(layer, layer) and space.queries.raycast((5, 0), (0, 0)).body is ghost


def test_a_reused_number_collides_with_all_again(space):
    old, other = space.create_layer("old"), space.create_layer("other")
    resident = put(space, Circle(1), layer=other)
    space.set_layer_collision(old, other, False)
    space.set_layer_collision(old, old, False)
    space.destroy_layer(old)
    heir = put(space, Circle(1), layer=space.create_layer("heir"), motion="dynamic")
    assert space.collision_matrix.all() and [(c.a, c.b) for c in space.step().began] == [(resident, heir)]


def test_members_and_sensors_need_a_layer_to_move_to(space):
    old, vision, home = (space.create_layer(name) for name in ("old", "vision", "home"))
    member = put(space, Circle(1), layer=old)
    guard = space.spawn(Body(position=(9, 0)), Shape(Circle(1), Shape(Circle(3), sensor=True, layer=vision)))
    for layer in (old, vision):
        for move_to in (None, layer):
            with pytest.raises(LayerError):
                space.destroy_layer(layer, move_to)
        space.destroy_layer(layer, move_to=home)
    assert member.layer is home and guard.layer.name == "default" and not old.alive
    assert [(hit.body, hit.distance) for hit in space.raycast_all((-2, 0), (9, 0), home)] == [(member, 1), (guard, 8)]


def test_a_sensor_part_follows_its_own_layers_row(space):
    guards, vision, thieves = (space.create_layer(name) for name in ("guards", "vision", "thieves"))
    guard = put(space, Circle(1), layer=guards, motion="kinematic")
    guard.shape = Shape(Circle(1), Shape(Circle(5), sensor=True, layer=vision))
    thief = put(space, Circle(1), (1, 0), thieves, "dynamic")
    space.set_layer_collision(guards, thieves, False)
    assert [(c.sensor, c.part_a) for c in space.step().began] == [(True, 1)]
    space.set_layer_collision(thieves, vision, False)
    assert len(space.step().ended) == 1 and thief.position == (1, 0)


@pytest.mark.parametrize("floor_first", [True, False])
@pytest.mark.parametrize("sleep", [False, True])
def test_one_pair_of_bodies_can_be_turned_off_and_on(floor_first, sleep):
    world = World(sleep=sleep)
    floor = put(world, Box(10, 4), (0, -2)) if floor_first else None
    ghost, solid = (put(world, Box(1, 1), (x, 0.5), motion="dynamic") for x in (-2, 2))
    floor = floor or put(world, Box(10, 4), (0, -2))
    world.step(count=90)
    world.set_body_collision(ghost, floor, False)
    assert [contact.other(floor) for contact in world.step().ended] == [ghost]
    world.step(count=15)
    assert ghost.position.y < 0.3 and world.query_point((-2, -0.1)) == sorted([floor, ghost], key=lambda b: b.id)
    assert world.raycast((-2, 5), (-2, -5), {"ignore": ghost}).body is floor
    world.set_body_collision(floor, ghost, True)
    assert [contact.other(floor) for contact in world.step().began] == [ghost]
    world.step(count=90)
    assert ghost.position.y > 0.48 and solid.position.y > 0.48


def test_a_pair_that_is_off_is_forgotten_with_its_body(space):
    shooter, shot = put(space, Circle(1), sensor=True), put(space, Circle(1), motion="dynamic")
    space.set_body_collision(shooter, shot, False)
    assert space.step().began == []
    space.destroy(shot)
    heir = put(space, Circle(1), motion="dynamic")
    assert [contact.b for contact in space.step().began] == [heir]
