"""Which entities a restore leaves, with which ids and in which order, against a game that was never rolled back."""

import copy
import os
import pickle
import random
import subprocess
import sys
import weakref
from dataclasses import dataclass

import esper
import pytest
import tracked_game
from interruptions import interrupt
from tracked_game import TRACKED, Director, Health, Play, Sprite, Stunned, Timer, build, dress, new_game, readings

import ecs_physics as ep
from ecs_physics import Body, Box, Circle, Shape, Snapshot, UserData, World


def through_bytes(snapshot, classes=TRACKED):
    return Snapshot.from_bytes(snapshot.to_bytes(), track=classes)


def create(world, *components):
    with world.context():
        return esper.create_entity(*components)


def contents(world):
    with world.context():
        return {entity: set(map(type, esper.components_for_entity(entity))) for entity in esper.get_entities()}


@pytest.fixture
def world():
    world = World()
    world.track(*TRACKED)
    return world


def test_a_game_that_goes_back_and_forth_plays_as_one_that_never_does():
    straight, rolled, dice = new_game(), new_game(), random.Random(0)
    visited = []
    for _ in range(150):
        home = rolled.snapshot()
        for _ in range(dice.randrange(3)):
            rolled.each(Director)[0][1][0].dice.random()  # It goes another way.
            rolled.step(count=dice.randrange(9))
            visited.append((rolled.snapshot(), readings(rolled)))
            snapshot, seen = dice.choice(visited)
            rolled.restore(snapshot)
            assert readings(rolled) == seen
        rolled.restore(home)
        straight.step(), rolled.step()
        assert readings(rolled) == readings(straight)
    assert len(straight.bodies) > 5 and rolled.state_hash() == straight.state_hash()


def test_an_attached_game_replays_with_its_deferred_deletes():
    def play(rolls_back):
        esper.switch_world(f"rolls back: {rolls_back}")
        seen, pending = [], 0
        with build(World.attach()) as world:
            esper.add_processor(Play(world), priority=-1)
            for frame in range(120):
                if rolls_back:
                    snapshot, before = world.snapshot(), world.state_hash()
                    doomed = [each for each in esper.get_entities() if not esper.entity_exists(each)]
                    for _ in range(frame % 5):
                        esper.process()
                    world.restore(snapshot)
                    assert [each for each in esper.get_entities() if not esper.entity_exists(each)] == doomed
                    assert world.state_hash() == before
                    pending += len(doomed)
                esper.process()
                seen.append([(entity, each.log) for entity, each in esper.get_component(Director)])
            assert pending or not rolls_back
            return seen, world.state_hash(), esper.create_entity()

    assert play(True) == play(False)


def test_a_saved_game_goes_on_bit_for_bit_in_a_new_process(tmp_path):
    world = new_game()
    world.step(count=100)
    (tmp_path / "save.bin").write_bytes(world.snapshot().to_bytes())
    world.step(count=100)
    command = [sys.executable, "-W", "ignore", tracked_game.__file__, tmp_path / "save.bin"]
    printed = subprocess.check_output(command, text=True, env=os.environ | {"PYTHONHASHSEED": "7"})
    assert printed == f"{world.state_hash()} {readings(world)[1:]}\n"


@pytest.mark.parametrize("way", ["from_snapshot", "bytes", "pickled snapshot", "deepcopy", "pickle"])
def test_another_world_plays_on_alike_and_shares_nothing(way):
    world = new_game()
    world.step(count=80)
    snapshot, before = world.snapshot(), readings(world)
    if way in ("deepcopy", "pickle"):
        other = copy.deepcopy(world) if way == "deepcopy" else pickle.loads(pickle.dumps(world))
    else:
        carried = {"bytes": through_bytes, "pickled snapshot": lambda each: pickle.loads(pickle.dumps(each))}
        other = World.from_snapshot(carried.get(way, lambda each: each)(snapshot))
        other.add_system(Play(other))
        dress(other)
    assert other.state_hash() == world.state_hash() and other.snapshot().to_bytes() == snapshot.to_bytes()
    other.step(count=60)
    assert readings(world) == before
    world.step(count=60)
    assert readings(other) == readings(world) and other.state_hash() == world.state_hash()


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_a_copy_rolls_back_to_a_snapshot_that_its_world_held(copied):
    world = new_game()
    world.step(count=60)
    world.checkpoint, expected = world.snapshot(), readings(world)
    sprites = [entity for entity, kinds in contents(world).items() if Sprite in kinds]
    world.step(count=30)
    twin = copied(world)
    ((_, (director,)),) = twin.each(Director)
    twin.restore(twin.checkpoint)
    assert readings(twin) == expected and twin.each(Director)[0][1][0] is director
    assert [entity for entity, kinds in contents(twin).items() if Sprite in kinds] == sprites


def test_entities_come_and_go_and_others_are_left_alone(world):
    sprite = Sprite()
    timer, scenery, doomed = create(world, Timer(1, 0), sprite), create(world, Sprite()), create(world, Sprite())
    snapshot = world.snapshot()
    late, particle = create(world, Timer(2, 0), Sprite()), create(world, Sprite())
    with world.context():
        esper.delete_entity(timer), esper.delete_entity(doomed)
    world.restore(snapshot)
    assert contents(world) == {timer: {Timer, Sprite}, scenery: {Sprite}, particle: {Sprite}}
    assert world.each(Timer, Sprite)[0][1][1] is sprite
    assert [create(world), world.spawn(Body()).entity] == [late, particle + 1]


@pytest.mark.parametrize("tracked", [(), (Health(),)])
@pytest.mark.parametrize("gained", [Stunned(1), Body])
def test_an_entity_outlasts_what_it_has_gained_since(world, tracked, gained):
    entity = create(world, Sprite(), *tracked)
    before, snapshot = contents(world), world.snapshot()
    with world.context():
        esper.add_component(entity, Body() if gained is Body else gained)
    after, later = contents(world), world.snapshot()
    for _ in range(2):
        world.restore(snapshot)
        assert contents(world) == before
        world.restore(later)
        assert contents(world) == after


@pytest.mark.parametrize("carried", [through_bytes, lambda each: each])
def test_an_entity_whose_id_is_taken_gets_another_and_keeps_its_place(world, carried):
    start = world.snapshot()
    create(world, Health(1))
    ball = world.spawn(Body(), Shape(Circle(1)), Health(2))
    create(world, Health(3))
    snapshot, expected = carried(world.snapshot()), world.state_hash()
    world.restore(start)
    assert [create(world, Sprite()), create(world, Sprite())] == [1, 2]
    for _ in range(2):
        world.restore(snapshot)
        with world.context():
            assert [(entity, each.points) for entity, each in esper.get_component(Health)] == [(4, 1), (5, 2), (3, 3)]
        assert contents(world)[1] == contents(world)[2] == {Sprite} and world.state_hash() == expected
        assert ball.entity == world.raycast_many([(-5, 0)], [(5, 0)]).entity[0] == 5 and world.body(5) is ball
        assert World.from_snapshot(through_bytes(world.snapshot())).state_hash() == expected
    assert create(world) == 6


def test_a_saved_game_loads_by_name_into_a_level_that_was_built_in_another_order():
    def level(order):
        world = World()
        world.track(*TRACKED)
        makers = {
            "hero": lambda: world.spawn(Body(position=(0, 2), name="hero"), Shape(Circle(0.5)), Health(), Sprite()),
            "floor": lambda: world.spawn(Body("static", name="floor"), Shape(Box(9, 1))),
            "director": lambda: create(world, Director(random.Random(1)), Sprite()),
        }
        for name in order:
            makers[name]()
        return world, world.body("hero"), world.each(Director)[0][1][0]

    saved, hero, director = level(["floor", "director", "hero"])
    hero.get(Health).foe = saved.body("floor")
    create(saved, Timer(5, hero.entity))
    director.dice.random()
    saved.step(count=60)
    loaded, hero, director = level(["hero", "floor", "director"])
    health, dice = hero.get(Health), director.dice
    loaded.restore(through_bytes(saved.snapshot()), match="name")
    assert hero.get(Health) is health and health.foe is loaded.body("floor") and hero.get(Sprite)
    assert loaded.each(Director, Sprite)[0][1][0] is director and director.dice is dice
    assert loaded.body(loaded.each(Timer)[0][1][0].target) is hero
    saved.step(count=30), loaded.step(count=30)
    assert readings(loaded) == readings(saved) and hero.touching == [health.foe]


def test_joints_share_their_entity_again(world):
    a, b = world.spawn(Body()), world.spawn(Body(position=(1, 0)))
    entity = create(world, ep.Rod(a, b, (0, 0), (1, 0)), ep.Weld(b, None), Timer(1, 0))
    other = World.from_snapshot(through_bytes(world.snapshot()))
    assert contents(other) == contents(world) and [joint.entity for joint in other.joints] == [entity, entity]
    with other.context():
        esper.delete_entity(entity)
    assert other.joints == []


def test_a_restore_undoes_clear_database(world):
    world.spawn(Body(), Health(1)), create(world, Timer(1, 0), Sprite())
    before, snapshot = contents(world), world.snapshot()
    with world.context():
        esper.clear_database()
    create(world, Stunned(1)), world.spawn(Body(), Sprite())
    world.restore(snapshot)
    assert contents(world) == before and create(world) == 3


@pytest.mark.parametrize("foreign", [False, True])
def test_an_interrupted_restore_is_whole_or_not_begun(foreign):
    world = new_game()
    world.step(count=40)
    early, then = world.snapshot(), readings(world)
    world.step(count=12)
    late, now = world.snapshot(), readings(world)
    target, outcomes = through_bytes(early) if foreign else early, set()
    places = interrupt(10**9, lambda: world.restore(target))
    for at in range(0, places, places // 150 + 1):
        world.restore(late)
        interrupt(at, lambda: world.restore(target))
        assert readings(world) in (then, now)
        outcomes.add(readings(world) == then)
    assert outcomes == {False, True}


def test_each_lists_entities_without_a_body_only_for_tracked_types(world):
    first, body, last = (
        create(world, Health(), Sprite()),
        world.spawn(Body(), Health(), Sprite()),
        create(world, Health()),
    )
    assert [entity for entity, _ in world.each(Health)] == [first, body.entity, last]
    assert [entity for entity, _ in world.each(Sprite, Health)] == [first, body.entity]
    assert [entity for entity, _ in world.each(Sprite)] == [body.entity] == [world.each(Health, Body)[0][0]]
    rows = world.each(Health)
    with world.context():
        esper.delete_entity(last)
    assert [entity for entity, _ in rows] == [first, body.entity]


def test_a_subclass_and_an_alias_are_tracked(world):
    @dataclass
    class Armoured(Health):
        plates: int = 2

    own, aliased = Armoured(), Armoured()
    create(world, own)
    with world.context():
        esper.add_component(esper.create_entity(), aliased, type_alias=Health)
    snapshot = world.snapshot()
    own.plates = aliased.plates = 0
    world.restore(snapshot)
    other = World.from_snapshot(through_bytes(snapshot))
    assert own == aliased == other.each(Armoured)[0][1][0] == other.each(Health)[0][1][0] == Armoured()


def test_user_data_is_tracked_with_its_subclasses():
    class Tag(UserData):
        pass

    world = World()
    world.track(UserData)
    plain, tagged, bare = world.spawn(Body(), UserData({"hp": 3})), world.spawn(Body(), Tag("a")), world.spawn(Body())
    snapshot = world.snapshot()
    for each in (snapshot, through_bytes(snapshot, [Tag])):
        plain.user_data["hp"], bare.user_data = 0, "new"
        with world.context():
            esper.add_component(tagged.entity, UserData("b"))
        world.restore(each)
        assert [body.user_data for body in world.bodies] == [{"hp": 3}, "a", None]
        assert type(tagged.get(UserData)) is Tag and tagged.get(Tag) is tagged.get(UserData)
    with world.context():
        esper.remove_component(tagged.entity, Tag)
    assert tagged.user_data is None


def test_types_that_a_snapshot_did_not_track_are_left_alone_and_stay_tracked():
    world = World()
    health = world.spawn(Body(), Health()).get(Health)
    untracked, bytes_before, hash_before = world.snapshot(), world.snapshot().to_bytes(), world.state_hash()
    world.track(Timer)
    assert world.state_hash() == hash_before and b"tracked" not in bytes_before
    partial = world.snapshot()
    world.track(Health)
    health.points, entity = 1, create(world, Health(2))
    for snapshot in (untracked, partial):
        world.restore(snapshot)
        assert health.points == 1 and entity in contents(world)
    snapshot, health.points = world.snapshot(), 0
    world.restore(snapshot)
    assert health.points == 1


def test_a_batchs_copies_keep_the_tracked_values(world):
    world.spawn(Body(), Shape(Circle(1)), Health(2))
    create(world, Timer(4, 1))
    with world.batch(2) as batch:
        batch.step(count=5), world.step(count=5)
        assert batch.snapshot(1).difference(world.snapshot()) is None


@pytest.mark.parametrize("wrong", [Health(), [Health], "Health", object, Body, Shape, ep.Hinge, ep.LayerMembership])
def test_what_is_no_component_of_the_games_is_refused(wrong):
    world = World()
    create(world, Timer(1, 0))
    with pytest.raises(ep.InvalidValueError, match=r"component_types|cannot be tracked"):
        world.track(Timer, wrong)
    assert world.each(Timer) == []


def test_a_context_counts_on_after_its_world_is_closed():
    esper.switch_world("closing")
    for expected in (1, 2):
        with World.attach() as world:
            world.track(Health)
            snapshot = world.snapshot()
            esper.create_entity(Health())
            world.restore(snapshot)
        assert esper.create_entity(Sprite()) == expected


@pytest.mark.parametrize("steps", [0, 1, 40])
def test_the_events_that_the_last_call_returned_come_back(world, steps):
    def seen(world):
        events = world.events
        return [
            (each.a.id, each.b.id, each.b.alive, each.step) for each in events.began + events.ended + events.hits
        ], len(events.broken)

    world.spawn(Body("static"), Shape(Box(20, 1)))
    balls = [world.spawn(Body(position=(2 * each, 1 + each)), Shape(Circle(0.5))) for each in range(3)]
    world.connect(ep.Weld(balls[2], None, break_force=0.1))
    world.step(count=0 if steps else 1)
    world.step(count=steps)
    world.destroy(balls[0])
    snapshot, expected = world.snapshot(), seen(world)
    twin = copy.deepcopy(world)
    assert bool(expected[0]) == bool(expected[1]) == bool(steps)
    for each, carried in [(world, snapshot), (World(), through_bytes(snapshot)), (twin, twin.snapshot())]:
        each.step(count=30)
        each.restore(carried)
        assert seen(each) == expected


def test_only_a_snapshot_keeps_a_deleted_entity(world):
    entity = create(world, Health(), sprite := Sprite())
    snapshot, watched = world.snapshot(), weakref.ref(sprite)
    with world.context():
        esper.delete_entity(entity)
    del sprite
    assert watched()
    del snapshot
    assert not watched()


def test_a_body_that_was_made_and_deleted_since_gives_up_its_id_at_once(game):
    with build(World.attach()) as world:
        snapshot = world.snapshot()
        esper.delete_entity(entity := world.spawn(Body(), Sprite()).entity)
        world.restore(snapshot)
        assert esper.get_component(Sprite) == [] and esper.create_entity() == entity and esper.entity_exists(entity)
