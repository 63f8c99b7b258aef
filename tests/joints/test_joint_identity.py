"""A joint keeps its own handle and its entity, and one that broke says where and how hard."""

import copy
import pickle

import esper
import pytest
from pytest import approx

import ecs_physics as ep
from ecs_physics import Body, Box, Hinge, Rope, Shape, Snapshot, Weld, World


def as_bytes(world):
    return Snapshot.from_bytes(world.snapshot().to_bytes())


def through_a_scene(world, folder):
    world.save(folder / "scene.json")
    return World.load(folder / "scene.json")


def sign_on(ropes, spare=0):
    world = World()
    for _ in range(spare):
        world.destroy(world.connect(Weld(world.spawn(Body()), None)).a)
    sign = world.spawn(Body(position=(0, 2), name="sign"), Shape(Box(2, 1)))
    return world, {key: world.connect(Rope(sign, None, (key[0], 2), (key[0], 5), length=key[1])) for key in ropes}


@pytest.mark.parametrize("ropes", [[(-1, 3), (0, 3), (1, 3)], [(0, 3), (0, 4), (0, 5)]], ids=["places", "lengths"])
@pytest.mark.parametrize("cut", range(3))
@pytest.mark.parametrize(("order", "spare"), [(1, 0), (-1, 0), (1, 2)])
def test_loading_by_name_gives_each_rope_its_own_handle(ropes, cut, order, spare):
    played, tied = sign_on(ropes)
    played.destroy(tied[ropes[cut]])
    played.connect(Rope(played.body("sign"), None, (0, 2), (7, 7)))
    played.step(count=5)
    fresh, handles = sign_on(ropes[::order], spare)
    entities = {key: rope.entity for key, rope in handles.items()}
    fresh.restore(as_bytes(played), match="name")
    intact = [key for key in ropes if key != ropes[cut]]
    assert [key for key in ropes if handles[key].alive] == intact
    assert all((handles[key].anchor_b.x, handles[key].length) == key for key in intact)
    assert all(handles[key].entity == entities[key] for key in intact) and len(fresh.joints) == 3


def test_a_winched_rope_and_one_of_two_twins_keep_their_handles():
    def level():
        world, ropes = sign_on([(0, 3)])
        return world, ropes[0, 3], world.connect(Rope(world.body("sign"), None, (0, 2), (0, 5), length=3))

    (played, first, second), (fresh, *ropes) = level(), level()
    played.destroy(first)
    second.length = 1
    fresh.restore(as_bytes(played), match="name")
    assert not ropes[0].alive and ropes[1].length == 1


def test_another_worlds_snapshot_gives_no_rope_the_place_of_another():
    (played, _), (fresh, ropes) = sign_on([(-1, 3), (1, 3)]), sign_on([(1, 3), (-1, 3)])
    fresh.restore(as_bytes(played))
    assert not any(rope.alive for rope in ropes.values())


def door_with_its_hinge():
    world = World()
    world.spawn(Body())
    door = world.spawn(Body(name="door"), Shape(Box(1, 2)), "mine")
    with world.context():
        esper.add_component(door.entity, hinge := Hinge(door, None, (0.5, 0)))
    return world, door, hinge


@pytest.mark.parametrize(
    "change",
    [
        lambda world, door, hinge: world.destroy(door),
        lambda world, door, hinge: world.destroy(hinge),
        lambda world, door, hinge: world.clear(),
        lambda world, door, hinge: esper.delete_entity(door.entity),
        lambda world, door, hinge: esper.remove_component(door.entity, Body),
        lambda world, door, hinge: esper.add_component(door.entity, Body()),
        lambda world, door, hinge: esper.add_component(door.entity, Hinge(door, None, (-0.5, 0))),
        lambda world, door, hinge: (esper.clear_database(), [esper.create_entity(i) for i in range(3)]),
        lambda world, door, hinge: esper.clear_database(),
    ],
)
@pytest.mark.parametrize("match", [None, "name"])
def test_a_joint_on_its_bodys_entity_is_there_again_after_a_restore(change, match):
    world, door, hinge = door_with_its_hinge()
    snapshot = world.snapshot()
    with world.context():
        change(world, door, hinge)
    world.restore(snapshot, match=match)
    with world.context():
        others = [esper.create_entity() for _ in range(5)]
        assert esper.get_components(Body, Hinge, str) == [(door.entity, (door, hinge, "mine"))]
    assert world.joints == [hinge] and hinge.entity == door.entity not in others and len(world.bodies) == 2


@pytest.mark.parametrize(
    "clone",
    [
        lambda world, _: copy.deepcopy(world),
        lambda world, _: pickle.loads(pickle.dumps(world)),
        lambda world, _: World.from_snapshot(world.snapshot()),
        lambda world, _: World.from_snapshot(as_bytes(world)),
        lambda world, _: World.from_snapshot(world.batch(1).snapshot(0)),
        through_a_scene,
    ],
)
def test_it_is_there_in_every_kind_of_copy(clone, tmp_path):
    twin = clone(door_with_its_hinge()[0], tmp_path)
    door = twin.body("door")
    assert door.get(Hinge) is twin.joints[0]
    twin.destroy(twin.joints[0])
    assert twin.body(door.entity) is door


def test_joints_that_share_an_entity_go_one_by_one_and_come_back_together():
    world = World()
    body = world.spawn(Body())
    with world.context():
        entity = esper.create_entity(weld := Weld(body, None), rope := Rope(body, None, (0, 0), (0, 1)), "mine")
        snapshot = world.snapshot()
        world.destroy(weld), world.step()
        assert rope.alive
        world.destroy(rope)
        assert not esper.entity_exists(entity)
        world.restore(snapshot)
        assert esper.get_components(Weld, Rope, str) == [(entity, (weld, rope, "mine"))]
        esper.add_component(entity, Body())
        world.sync(), world.restore(snapshot), world.step()
        assert world.joints == [weld, rope] and world.bodies == [body] and weld.entity == entity


BREAKING = {
    "hinge": lambda lamp: Hinge(lamp, None, (3, 5), break_force=5),
    "slider": lambda lamp: ep.Slider(lamp, None, (1, 0), break_force=5),
    "rope": lambda lamp: Rope(lamp, None, (3, 4), (3, 5), break_force=5),
    "drag": lambda lamp: ep.Drag(lamp, (3, 4), break_force=5),
}


@pytest.mark.parametrize("kind", BREAKING)
def test_a_broken_joint_answers_as_an_unbreakable_one_did_in_that_step(kind):
    world, firm = World(), World()
    joint, twin = (each.connect(BREAKING[kind](each.spawn(Body(position=(3, 4), mass=10)))) for each in (world, firm))
    twin.break_force = 1e9
    before = world.snapshot()
    firm.step()
    assert world.step().broken == [joint]
    just_after, seen = as_bytes(world), []
    world.step(count=30)
    later = world.snapshot()
    world.restore(before), world.restore(later)
    world.destroy(joint.a)

    class Watcher:
        def process(self, dt):
            seen.extend(elsewhere.events.broken)

    elsewhere = World.from_snapshot(just_after)
    elsewhere.add_system(Watcher()), elsewhere.step()
    copies = [copy.deepcopy(joint), pickle.loads(pickle.dumps(joint)), *seen]
    world.close()
    for each in (joint, copy.deepcopy(joint), *copies):
        assert (each.alive, each.anchors, each.force) == (False, twin.anchors, twin.force)
    assert len(seen) == 1 and twin.force == approx(98.1, rel=0.9)


def test_a_joint_that_was_destroyed_does_not_answer_though_it_once_broke():
    world = World()
    joint = world.connect(BREAKING["hinge"](world.spawn(Body(position=(3, 4), mass=10))))
    before = world.snapshot()
    world.step(), world.restore(before)
    assert joint.force == 0
    world.destroy(joint.a)
    for name in ("force", "anchors"):
        with pytest.raises(ep.StaleHandleError):
            getattr(joint, name)
