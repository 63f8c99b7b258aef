"""`CharacterGroup`, in a world and in a batch."""

import math
import pickle

import esper
import numpy as np
import pytest
from character_stage import Stage

from ecs_physics import Character, Circle, ForeignHandleError, InvalidValueError, Shape, StaleHandleError, World


@pytest.fixture
def three():
    """One stands at a wall, one under a ceiling, and one on a plank under a press."""
    stage = Stage()
    stage.block(-9, -1, 4, 0)
    stage.block(-3.5, 0, -3.405, 2)
    stage.block(-1, 1.1, 1, 2)
    stage.block(4, -0.1, 8, 0, one_way=(0, 1))
    stage.characters = [stage.actor(x, 0.005)[1] for x in (-3, 0, 6)]
    stage.run()
    return stage


@pytest.mark.parametrize("in_batch", [False, True])
def test_each_gets_its_own_command_and_gives_its_own_flags(three, in_batch):
    three.block(-4, 1.05, -2, 2, "kinematic", (0, -2))
    maker = three.world.batch(2) if in_batch else three.world
    group = maker.character_group(three.characters)
    group.set_moves([(-2, 0), (0, 0), (0, 0)])
    group.jump([0, 4, 0])
    group.drop([False, True, True])
    maker.step(count=2)
    flags = np.array([group.grounded(), group.on_wall(), group.on_ceiling(), group.crushed()])
    assert flags.dtype == bool and flags.shape == ((4, 2, 3) if in_batch else (4, 3))
    assert (flags[:, 1] if in_batch else flags).tolist() == [[1, 0, 0], [1, 0, 0], [0, 1, 0], [1, 0, 0]]
    assert group.characters == tuple(three.characters) and len(group) == 3


def test_a_jump_of_zero_leaves_a_flight_alone(three):
    three.characters[0].jump(5)
    three.world.character_group(three.characters).jump([0, 0, 2])
    assert [each.rise for each in three.characters] == [5, 0, 2]


def test_where_picks_copies_and_a_reset_puts_them_back(three):
    batch = three.world.batch(3)
    group = batch.character_group(three.characters[2:])
    group.jump([[5], [math.nan], [5]], where=np.array([True, False, True]))
    batch.step()
    batch.reset(np.array([False, False, True]))
    assert group.grounded()[:, 0].tolist() == [False, True, True] and three.characters[2].rise == 0


def test_a_copys_own_mass_takes_its_impulses(three):
    batch = three.world.batch(2)
    bodies = batch.group(three.world.bodies[-1:])
    bodies.set_masses([[2], [4]])
    bodies.apply_impulses((0, 8))
    assert bodies.velocities()[:, 0, 1].tolist() == [4, 2]


@pytest.mark.parametrize(
    "call, value, name",
    [
        ("set_moves", [(1, 0), (1, 0), (math.nan, 0)], "velocities"),
        ("set_moves", [(1, 0), (1, 0)], "velocities"),
        ("jump", [1, 1, math.inf], "speeds"),
        ("jump", "high", "speeds"),
        ("drop", [0, 2], "which"),
        ("drop", [True, True], "which"),
    ],
)
def test_bad_commands_are_refused_whole(three, call, value, name):
    before = three.world.snapshot().to_bytes()
    for maker in (three.world, three.world.batch(2)):
        with pytest.raises(InvalidValueError, match=name):
            getattr(maker.character_group(three.characters), call)(value)
    assert three.world.snapshot().to_bytes() == before


def test_bad_members_are_refused(three):
    other = Stage()
    for maker in (three.world, three.world.batch(2)):
        for members in ([Character()], three.world.bodies[-1:], three.characters[:1] * 2, three.characters[0]):
            with pytest.raises(InvalidValueError, match="characters"):
                maker.character_group(members)
        with pytest.raises(ForeignHandleError):
            maker.character_group([other.enter()])
        with pytest.raises(AttributeError, match="set_moves"):
            maker.character_group([]).move = (1, 0)


def test_a_shape_that_it_cannot_walk_with_is_refused_in_a_batch_too(three):
    for maker in (three.world, three.world.batch(2)):
        group = maker.group(three.world.bodies[-1:])
        group.set_shapes([None, Shape(Circle(0.2))], 1)
        with pytest.raises(InvalidValueError, match="one solid part"):
            group.set_shapes([None, Shape(Circle(0.2))], 0)


def test_a_group_is_stale_while_a_member_has_left_and_is_copied_with_its_world(three):
    world, group = three.world, three.world.character_group(three.characters)
    snapshot = world.snapshot()
    with world.context():
        esper.remove_component(world.bodies[-1].entity, Character)
    world.step()
    with pytest.raises(StaleHandleError):
        group.grounded()
    world.restore(snapshot)
    copy, its_group = pickle.loads(pickle.dumps((world, group)))
    its_group.jump(3)
    assert isinstance(copy, World) and copy.bodies[-1].get(Character).rise == 3 and group.grounded().all()
