"""A restore costs time for what changed, and snapshots cost memory only while they are held."""

import gc
import random
import sys
import weakref

import pytest
from helpers import put

import ecs_physics as ep
from ecs_physics import Body, Box, Circle, Shape, Snapshot, UserData, World
from ecs_physics.core.slot_table import SlotTable


class Token:
    pass


class Watched(Shape):
    """Unlike a `Shape`, it can be weakly referenced."""


def calls_in(work):
    """How many Python and built-in functions some work calls."""
    events = []
    gc.collect()
    sys.setprofile(lambda frame, event, argument: events.append(event))
    try:
        work()
    finally:
        sys.setprofile(None)
    return events.count("call") + events.count("c_call")


def level(walls):
    world = World()
    put(world, Box(9, 1), (0, -0.5))
    for i in range(4):
        world.spawn(Body(position=(0, 0.5 + i), name=f"box{i}"), Shape(Box(1, 1)))
    world.connect(ep.Weld(world.body("box2"), world.body("box3")))
    for i in range(walls):
        put(world, Box(1, 1), (2 * i, -9))
    world.step(count=5)
    return world


def own_snapshot(world):
    return world, world.snapshot()


def copied_world(world):
    snapshot = world.snapshot()
    return World.from_snapshot(snapshot), snapshot


def snapshot_from_bytes(world):
    snapshot = Snapshot.from_bytes(world.snapshot().to_bytes())
    world.restore(snapshot)
    return world, snapshot


@pytest.mark.skipif(not ep.accelerated, reason="the twin's own calls would count")
@pytest.mark.parametrize("start", [own_snapshot, copied_world, snapshot_from_bytes])
def test_a_static_level_adds_no_work_to_a_rollback(start):
    def calls_beside(walls):
        world, snapshot = start(level(walls))
        floor = world.bodies[0]

        def roll_back():
            for _ in range(3):
                floor.position = 0, -0.6
                world.destroy(world.body("box3"))
                put(world, Circle(1), (5, 5))
                world.step(count=2)
                later = world.snapshot()
                for each in (snapshot, later, snapshot):
                    world.restore(each)

        return calls_in(roll_back)

    assert calls_beside(3000) < 1.1 * calls_beside(1000)


def test_a_destroyed_body_is_freed_with_the_last_snapshot_that_holds_it():
    world, things = level(3), [Token(), Token(), Watched(Box(1, 1), Circle(1))]
    body = world.spawn(Body(position=(3, 0.4)), UserData(things[0]), things[1])
    body.shape = things[2]
    world.step()
    watched, snapshots = list(map(weakref.ref, [body, *things])), [world.snapshot(), world.snapshot()]
    world.destroy(body)
    world.restore(snapshots[0])
    world.destroy(body)
    world.step(count=3)
    world.step()
    del body, things
    while snapshots:
        gc.collect()
        assert all(each() is not None for each in watched)
        snapshots.pop()
    gc.collect()
    assert [each() for each in watched] == [None] * 4


def test_a_swapped_shape_is_freed_with_its_snapshot():
    world = level(0)
    world.body("box0").shape = Watched(Box(1, 1), Circle(0.1))
    watched, snapshot = weakref.ref(world.body("box0").shape), world.snapshot()
    world.body("box0").shape = Shape(Box(1, 1))
    del snapshot
    gc.collect()
    assert watched() is None


def test_a_destroyed_body_that_refers_to_its_joint_is_freed():
    world = World()
    door = world.spawn(Body())
    door.user_data = world.connect(ep.Hinge(door, None, (0, 0)))
    watched = weakref.ref(door)
    world.destroy(door)
    del door
    gc.collect()
    assert watched() is None


@pytest.mark.parametrize("rolls_back", [False, True])
def test_one_old_snapshot_does_not_keep_what_came_and_went_since(rolls_back):
    world = level(3)
    old = world.snapshot()

    def blocks_after(frames):
        for _ in range(frames):
            layer = world.create_layer("brief")
            a, b = put(world, Circle(0.5), (3, 0.4), layer, "dynamic"), put(world, Box(1, 1), (3, 1))
            a.user_data = world.connect(ep.Weld(a, b))
            world.set_body_collision(a, world.bodies[0], False)
            world.step()
            world.snapshot()
            if rolls_back:
                world.restore(old)
            else:
                world.destroy(a), world.destroy(b), world.destroy_layer(layer)
        gc.collect()
        return sys.getallocatedblocks()

    warm = blocks_after(100)
    assert blocks_after(400) - warm < 200
    world.restore(old)
    assert len(world.bodies) == 8


def test_every_version_of_a_slot_table_agrees_with_a_dict():
    rng, versions = random.Random(0), [(SlotTable(), {})]
    slots = [*range(70), 1023, 1024, 32767, 32768, 4_000_000]
    for _ in range(300):
        table, model = rng.choice(versions[-5:])
        changes = {slot: rng.choice([None, Token()]) for slot in rng.sample(slots, rng.choice([0, 1, 3, 60]))}
        versions.append((table.updated(changes), {slot: each for slot, each in (model | changes).items() if each}))
    for table, model in versions:
        assert dict(table.items()) == model and len(table.values()) == len(model)
        assert [table.get(slot) for slot in slots] == [model.get(slot) for slot in slots]
        other, other_model = rng.choice(versions)
        assert sorted(table.differences(other)) == [each for each in slots if model.get(each) != other_model.get(each)]
