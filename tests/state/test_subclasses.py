"""A user's subclasses count as their bases."""

import copy
import pickle

import esper
import pytest
from helpers import LOOSE, put

import ecs_physics as ep
from ecs_physics import Body, Circle, Shape, Snapshot, UserData, World

pytestmark = pytest.mark.once

CLONES = [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))]


class Player(Body):
    pass


class Hitbox(Shape):
    pass


class Coin(Circle):
    def __init__(self):
        super().__init__(0.25)


class Door(ep.Hinge):
    def __init__(self, leaf):
        super().__init__(leaf, None, (1, 0), limits=(0, 2))


class Arena(World):
    __slots__ = ("score",)

    def __init__(self, players):
        super().__init__(gravity=(0, 0))
        self.players = {self.spawn(Body(position=(i, 0))): i for i in range(players)}
        self.score, self.team, self.itself = [0], self.group(), self


class Idle(esper.Processor):
    def process(self, dt):
        raise AssertionError


@pytest.mark.parametrize("joint_alias", [ep.Hinge, ep.Joint])
def test_components_that_are_added_under_an_alias_count(joint_alias):
    world, body, shape = World(), Player(), Hitbox(Coin())
    door = Door(body)
    with world.context():
        entity, joint = esper.create_entity(), esper.create_entity()
        esper.add_component(entity, body, type_alias=Body)
        esper.add_component(entity, shape, type_alias=Shape)
        esper.add_component(joint, door, type_alias=joint_alias)
    snapshot = world.snapshot()
    for _ in range(2):
        assert world.raycast((-5, 0), (5, 0)).body is body and body.shape is shape and world.joints == [door]
        with world.context():
            assert esper.get_component(joint_alias) == [(door.entity, door)]
            esper.remove_component(door.entity, joint_alias)
        assert not door.alive
        world.destroy(body)
        world.restore(snapshot)
    assert [type(each) for each in copy.deepcopy(world).bodies] == [Body]


@pytest.mark.parametrize("alias", [Body, Shape, UserData, ep.LayerMembership, ep.Character, ep.Hinge])
def test_something_else_under_one_of_the_librarys_types_is_refused(alias):
    world = World()
    body = world.spawn(Body())
    snapshot = world.snapshot()
    with pytest.raises(ep.InvalidValueError, match=f"alias {alias.__name__}"), world.context():
        esper.add_component(body.entity, "text", type_alias=alias)
    world.step()
    world.clear()
    world.restore(snapshot)
    world.step()
    assert world.bodies == [body]


def through_bytes(world):
    return World.from_snapshot(Snapshot.from_bytes(world.snapshot().to_bytes()))


@pytest.mark.parametrize("clone", [*CLONES, through_bytes])
def test_joints_and_geometries_are_copied_as_their_bases(clone):
    world = World()
    world.connect(Door(put(world, Coin(), motion="dynamic")))
    for index, geometry in enumerate(LOOSE):
        put(world, type("Own", (type(geometry),), {})(*geometry.__reduce__()[1]), (9 + 3 * index, 0))
    twin = clone(world)
    assert [type(each) for each in twin.joints] == [ep.Hinge] and twin.joints[0].limits == (0, 2)
    assert [body.shape.parts[0] for body in twin.bodies] == [Circle(0.25), *LOOSE]
    world.step(count=9), twin.step(count=9)
    assert twin.state_hash() == world.state_hash()


def test_a_scene_file_holds_them_as_their_bases(tmp_path):
    world = World()
    world.connect(Door(put(world, Coin())))
    world.save(tmp_path / "door.json")
    assert World.load(tmp_path / "door.json").joints[0].a.shape == Shape(Circle(0.25))


@pytest.mark.parametrize("clone", CLONES)
def test_a_joint_that_is_not_connected_is_copied_as_its_base(clone):
    door = clone(Door(Player(position=(3, 4))))
    assert (type(door), door.limits, type(door.a), door.a.position) == (ep.Hinge, (0, 2), Player, (3, 4))


@pytest.mark.parametrize("clone", CLONES)
def test_a_copy_of_a_world_keeps_its_attributes_and_leaves_out_its_systems_and_other_entities(clone):
    arena = Arena(2)
    arena.add_system(Idle())
    with arena.context():
        esper.create_entity("no body")
    twin = clone(arena)
    assert type(twin) is Arena and twin.itself is twin and twin.score == [0] and twin.score is not arena.score
    assert list(twin.players) == list(twin.team.bodies) == twin.bodies
    twin.step()
    with twin.context():
        assert esper.get_component(str) == []


@pytest.mark.parametrize("clone", CLONES)
def test_a_joint_on_a_bodys_entity_does_not_double_its_components_in_a_copy(clone):
    world = World()
    body = world.spawn(Body(), "mine")
    with world.context():
        esper.add_component(body.entity, ep.Weld(body, None))
    twin = clone(world)
    with twin.context():
        assert esper.get_component(str) == [(twin.bodies[0].entity, "mine")] and len(twin.joints) == 1
