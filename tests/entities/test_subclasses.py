"""A user's subclasses count as their bases."""

import copy
import pickle
from dataclasses import dataclass

import esper
import pytest
from helpers import LOOSE, put

import ecs_physics as ep
from ecs_physics import Body, Circle, Shape, Snapshot, UserData, World
from ecs_physics.draw import render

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


OWN_KINDS = [type(f"Own{type(each).__name__}", (type(each),), {"__module__": __name__}) for each in LOOSE]
globals().update({kind.__name__: kind for kind in OWN_KINDS})


class Hero(ep.Character):
    pass


class Tag(UserData):
    pass


class Team(ep.LayerMembership):
    pass


class Arena(World):
    __slots__ = ("score",)

    def __init__(self, players):
        super().__init__(gravity=(0, 0))
        self.players = {self.spawn(Body(position=(i, 0))): i for i in range(players)}
        self.score, self.team, self.itself = [0], self.group(), self


def plainly(world, *components):
    with world.context():
        return world.body(esper.create_entity(*components))


def one_by_one(world, *components):
    with world.context():
        entity = esper.create_entity()
        for component in reversed(components):
            esper.add_component(entity, component)
            world.sync()
        return world.body(entity)


MAKERS = [World.spawn, plainly, one_by_one]


def walker(world, make=World.spawn):
    parts = Player("kinematic", position=(0, 5)), Hitbox(Coin()), Hero(), Tag("mine"), Team(world.create_layer("red"))
    return make(world, *parts), parts


def assert_filed(world, body, parts):
    """Each part is found by its own type and by its base."""
    with world.context():
        for part in parts:
            for kind in type(part).__mro__[:2]:
                assert esper.get_component(kind) == [(body.entity, part)] and body.get(kind) is part
                assert world.each(kind) == [(body.entity, (part,))]


@pytest.mark.parametrize("make", MAKERS)
def test_a_subclass_counts_as_its_base_and_is_found_by_both(make):
    world = World()
    body, parts = walker(world, make)
    parts[2].move = (2, 0)
    world.step(count=30)
    assert tuple(body.position) == pytest.approx((1, 5 - 9.81 / 8))
    hit = world.raycast(body.position - (5, 0), body.position)
    assert (hit.body, hit.layer.name, hit.user_data) == (parts[0], "red", "mine")
    assert_filed(world, body, parts)


def test_a_subclass_that_was_there_before_the_world_or_after_clear_database_counts():
    esper.switch_world("subclasses")
    try:
        esper.create_entity(early := Player())
        with World.attach() as world:
            esper.process()
            assert world.bodies == [early]
            esper.clear_database()
            esper.create_entity(late := type("Late", (Player,), {})())
            esper.process()
            assert world.bodies == [late]
    finally:
        esper.switch_world("default")
        esper.delete_world("subclasses")


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize("by", ["own type", "base"])
@pytest.mark.parametrize("index", range(5))
def test_removing_a_subclass_by_either_type_removes_it(make, by, index):
    world = World()
    body, parts = walker(world, make)
    kinds = type(parts[index]).__mro__[:2]
    with world.context():
        if index == 1:
            esper.remove_component(body.entity, Hero)
        esper.remove_component(body.entity, kinds[by == "base"])
    with world.context():
        assert [esper.get_component(kind) for kind in kinds] == [[], []]
    gone = [not body.alive] if index == 0 else [None, body.shape is None, not parts[2].ground, body.user_data is None]
    assert [*gone, body.layer.name == "default"][index] is True


@pytest.mark.parametrize("synced", [True, False])
def test_a_later_component_replaces_one_of_the_same_base(synced):
    class Hurtbox(Shape):
        pass

    world, shapes = World(), [Shape(Circle(1)), Hitbox(Circle(2)), Hurtbox(Circle(3)), Hitbox(Circle(4)), Shape(Coin())]
    for count in range(2, 6):
        with world.context():
            entity = esper.create_entity(body := Body(), shapes[0])
            for shape in shapes[1:count]:
                if synced:
                    world.sync()
                esper.add_component(entity, shape)
        assert body.shape is shape
        assert [body.get(kind) for kind in (Hitbox, Hurtbox)] == [
            shape if type(shape) is kind else None for kind in (Hitbox, Hurtbox)
        ]


def test_a_subclass_that_is_taken_off_and_put_back_in_one_frame_stays():
    world = World()
    body = world.spawn(Body(), shape := Hitbox(Coin()))
    for kind, alias in ((Shape, None), (Hitbox, None), (Hitbox, Shape)):
        with world.context():
            esper.add_component(body.entity, esper.remove_component(body.entity, kind), type_alias=alias)
        assert body.shape is body.get(Shape) is shape


@pytest.mark.parametrize("make", MAKERS[:2])
@pytest.mark.parametrize("twice", [lambda: (Player(), Body()), lambda: (Body(), Shape(Coin()), Hitbox(Coin()))])
def test_two_components_that_count_as_one_type_are_refused(make, twice):
    world = World()
    with pytest.raises(ep.InvalidValueError, match="at most one"):
        make(world, *twice())
    world.step()
    assert world.bodies == []


@pytest.mark.parametrize("make", MAKERS[:2])
@pytest.mark.parametrize("base", [Body, Shape, ep.Character, UserData])
def test_a_subclass_that_forgets_its_bases_constructor_is_refused(make, base):
    forgetful = type("Forgetful", (base,), {"__init__": lambda self: None})()
    world = World()
    with pytest.raises(ep.InvalidValueError, match=r"Forgetful.__init__ must call super"):
        make(world, forgetful, *[Body()] * (base is not Body))
    world.step()


def test_subclasses_on_an_entity_without_a_body_are_left_alone():
    world, other = World(), type("Other", (UserData,), {})(2)
    with world.context():
        entity = esper.create_entity(tag := Tag(1))
        esper.add_component(entity, other)
        world.sync()
        assert esper.components_for_entity(entity) == (tag, other)


def test_a_bodys_setters_keep_the_classes():
    world = World()
    body, _ = walker(world)
    body.get(Tag).note, body.get(Hitbox).note = "tag", "shape"
    body.user_data, body.layer, body.shape = "new", world.create_layer("blue"), body.shape.replace(friction=0)
    assert_filed(world, body, [body.get(kind) for kind in (Tag, Team, Hitbox)])
    assert (body.get(Tag).value, body.get(Team).layer.name, body.get(Hitbox).friction) == ("new", "blue", 0)
    assert (body.get(Tag).note, body.shape.note) == ("tag", "shape")
    body.shape = Shape(Coin())
    assert body.get(Hitbox) is None


def test_several_subclasses_of_one_joint_may_share_an_entity():
    class Latch(Door):
        pass

    world = World()
    leaf = world.spawn(Body())
    alone = world.connect(Door(leaf))
    with world.context():
        entity = esper.create_entity(door := Door(leaf), latch := Latch(leaf))
        assert world.joints == [alone, door, latch]
        assert sorted(esper.get_component(ep.Hinge), key=lambda row: row[0]) == [(alone.entity, alone), (entity, door)]
        esper.remove_component(entity, ep.Hinge)
        world.sync()
        assert world.joints == [alone, latch] and esper.component_for_entity(entity, ep.Hinge) is latch


@pytest.mark.parametrize(
    "removal",
    [
        World.destroy,
        lambda world, body: esper.delete_entity(body.entity),
        lambda world, body: esper.remove_component(body.entity, Player),
        lambda world, body: esper.add_component(body.entity, Shape(Circle(3))),
    ],
)
@pytest.mark.parametrize("match", [None, "name"])
def test_a_restore_brings_subclasses_back(removal, match):
    world = World()
    body, parts = walker(world)
    snapshot = world.snapshot()
    with world.context():
        removal(world, body)
    world.restore(snapshot, match=match)
    assert_filed(world, body, parts)


def test_a_saved_game_leaves_a_level_its_subclasses():
    worlds = World(), World()
    for world in worlds:
        body, parts = walker(world)
        body.name = "hero"
    worlds[0].step(count=9)
    world.restore(Snapshot.from_bytes(worlds[0].snapshot().to_bytes()), match="name")
    assert_filed(world, body, parts)


@pytest.mark.parametrize("clone", CLONES)
@pytest.mark.parametrize("first", range(6))
def test_a_copy_keeps_subclasses_and_their_attributes_whichever_comes_first(clone, first):
    world = World()
    body, parts = walker(world)
    parts = (*parts, world.connect(Door(body)))
    for part in (*parts[:4], parts[5]):
        part.owner, part.notes = body, [type(part).__name__]
    _, twin, copies = clone((parts[first], world, parts))
    assert (
        list(map(type, copies)) == list(map(type, parts)) and twin.bodies == [copies[0]] and twin.joints == [copies[5]]
    )
    assert all(each.owner is copies[0] and each.notes == [type(each).__name__] for each in (*copies[:4], copies[5]))
    assert_filed(twin, copies[0], copies[:5])
    assert copies[0].shape is copies[1] and copies[0].user_data == "mine" and copies[4].layer is twin.layer("red")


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
    assert [type(each) for each in copy.deepcopy(world).bodies] == [Player]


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
def test_joints_and_geometries_keep_their_classes_in_all_but_bytes(clone):
    world = World()
    world.connect(Door(put(world, Coin(), motion="dynamic")))
    for index, geometry in enumerate(LOOSE):
        put(world, OWN_KINDS[index](*geometry.__reduce__()[1]), (9 + 3 * index, 0))
    twin = clone(world)
    kinds = [type(twin.joints[0]), *(type(body.shape.parts[0]) for body in twin.bodies)]
    assert kinds == ([ep.Hinge, Circle, *map(type, LOOSE)] if clone is through_bytes else [Door, Coin, *OWN_KINDS])
    assert twin.joints[0].limits == (0, 2)
    assert [body.shape.parts[0] for body in twin.bodies] == [Circle(0.25), *LOOSE]
    world.step(count=9), twin.step(count=9)
    assert twin.state_hash() == world.state_hash()


def test_a_scene_file_holds_them_as_their_bases(tmp_path):
    world = World()
    world.connect(Door(put(world, Coin())))
    world.save(tmp_path / "door.json")
    assert World.load(tmp_path / "door.json").joints[0].a.shape == Shape(Circle(0.25))


@pytest.mark.parametrize("clone", CLONES)
def test_a_joint_that_is_not_connected_keeps_its_class(clone):
    door = clone(Door(Player(position=(3, 4))))
    assert (type(door), door.limits, type(door.a), door.a.position) == (Door, (0, 2), Player, (3, 4))


@pytest.mark.parametrize("clone", CLONES)
def test_a_copy_of_a_world_keeps_its_class_and_its_attributes(clone):
    arena = Arena(2)
    twin = clone(arena)
    assert type(twin) is Arena and twin.itself is twin and twin.score == [0] and twin.score is not arena.score
    assert list(twin.players) == list(twin.team.bodies) == twin.bodies


@pytest.mark.parametrize("clone", CLONES)
def test_a_joint_on_a_bodys_entity_does_not_double_its_components_in_a_copy(clone):
    world = World()
    body = world.spawn(Body(), "mine")
    with world.context():
        esper.add_component(body.entity, ep.Weld(body, None))
    twin = clone(world)
    with twin.context():
        assert esper.get_component(str) == [(twin.bodies[0].entity, "mine")] and len(twin.joints) == 1


def test_a_body_that_is_a_dataclass_and_so_has_no_hash_works():
    @dataclass
    class Enemy(Body):
        health: int = 3

        def __post_init__(self):
            super().__init__(position=(0, 0.9))

    world = World()
    floor, enemies = put(world, Circle(0.5)), [world.spawn(Enemy(), Shape(Circle(0.5))) for _ in range(2)]
    world.step()
    assert len(floor.touching) == len(world.group(enemies)) == len(copy.deepcopy(world).each(Enemy)) == 2
    assert render(world, (40, 30)).size == (40, 30)
