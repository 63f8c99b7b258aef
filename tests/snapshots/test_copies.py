"""A pickle or a deep copy is the whole world."""

import copy
import gc
import pickle
from dataclasses import dataclass

import esper
import pytest
from helpers import put
from playground import history, playground

import ecs_physics as ep
from ecs_physics import Body, Box, Circle, Shape, UserData, World


@pytest.fixture(params=["deepcopy", "pickle"])
def clone(request):
    return copy.deepcopy if request.param == "deepcopy" else lambda value: pickle.loads(pickle.dumps(value))


@dataclass
class Score:
    points: int


class Director(esper.Processor):
    def __init__(self, world, log, name):
        self.world, self.log, self.name = world, log, name

    def process(self, dt=None):
        self.log.append(self.name)
        for _, score in esper.get_component(Score):
            score.points += len(self.world.events.began)
        if self.world.step_count % 5 == 0:
            esper.create_entity(Body(position=(0, 9)), Shape(Circle(0.2)))

    def heard(self, word):
        self.log.append(word)


def entities(world):
    with world.context():
        return [(entity, set(map(type, esper.components_for_entity(entity)))) for entity in esper.get_entities()]


def test_a_copy_goes_on_as_the_original_does(clone):
    world = playground(loose=4)
    world.log = []
    for name, priority in (("last", -1), ("first", 2)):
        world.add_system(Director(world, world.log, name), priority)
    with world.context():
        scored = esper.create_entity(Score(0))
        esper.create_entity()
        esper.delete_entity(esper.create_entity("gone"), immediate=True)
    world.step(count=20)
    world.destroy(world.body("sleeper1")), world.destroy(world.joints[1]), world.destroy(world.body("sleeper0"))
    world.destroy_layer(world.create_layer("passing"))
    twin = clone(world)
    assert entities(twin) == entities(world) and history(twin, 20) == history(world, 20)
    assert twin.log == world.log == ["first", "last"] * 40 and entities(twin) == entities(world)
    facts = []
    for each in (world, twin):
        with each.context():
            handles = [*each.bodies, *each.joints]
            numbers = [(handle.entity, handle.generation) for handle in handles], each.create_layer("new").generation
            facts.append((numbers, esper.component_for_entity(scored, Score), esper.create_entity()))
    assert facts[0] == facts[1] and facts[0][1].points > 0


def test_espers_processors_handlers_and_deferred_deletes_come_along(clone):
    world = World()
    director = Director(world, [], "frame")
    with world.context():
        esper.add_processor(director)
        esper.set_handler("said", director.heard)
        esper.delete_entity(doomed := esper.create_entity(Score(1)))
        twin = clone(world)
    with twin.context():
        assert not esper.entity_exists(doomed) and esper.has_component(doomed, Score)
        esper.process()
        esper.dispatch_event("said", "hello")
        assert esper.get_processor(Director).log == ["frame", "hello"] and esper.get_component(Score) == []
    assert director.log == []


def test_an_entity_that_was_refused_stays_left_out_until_it_is_mended(clone):
    world = World()
    with pytest.raises(ep.InvalidValueError), world.context():
        entity = esper.create_entity(Body(), Circle(1))
    twin = clone(world)
    with twin.context():
        esper.create_entity(Body())
        twin.step()
        esper.add_component(entity, Shape(Circle(1)))
    assert twin.query_point((0, 0)) == [twin.body(entity)]


def test_destroyed_bodies_in_events_keep_their_user_data(clone):
    world = World()
    floor, coin = put(world, Box(9, 1)), world.spawn(Body(position=(0, 0.9)), Shape(Circle(0.5)), UserData([10]))
    world.step()
    world.destroy(coin)
    twin = clone(world)
    (began,), (ended,) = twin.events.began, twin.step().ended
    assert began.b is ended.b and began.a is twin.body(floor.entity)
    assert (ended.b.user_data, ended.b.entity, ended.b.alive) == ([10], coin.entity, False)
    for order in (1, -1):
        twin, gone = clone((world, coin)[::order])[::order]
        assert twin.step().ended[0].b is gone and gone.user_data is not coin.user_data


@pytest.mark.parametrize("held", ["snapshot", "handles"])
def test_a_restore_of_the_copy_brings_back_the_components_of_what_was_destroyed(clone, held):
    world = World()
    body, later = (world.spawn(Body(), UserData(name), Score(3)) for name in ("early", "later"))
    joint = world.connect(ep.Weld(body, None))
    with world.context():
        esper.add_component(joint.entity, Score(4))
    before, snapshot = entities(world), world.snapshot()
    world.destroy(body), world.step(), world.step()
    world.kept = snapshot if held == "snapshot" else (joint, later, snapshot.to_bytes())
    twin = clone(clone(world))
    twin.destroy(twin.body(later.entity)), twin.step(), gc.collect()
    twin.restore(twin.kept if held == "snapshot" else ep.Snapshot.from_bytes(twin.kept[2]))
    assert [each.user_data for each in twin.bodies] == ["early", "later"] and sorted(entities(twin)) == before
    assert held == "snapshot" or twin.joints == [twin.kept[0]]


def test_a_snapshot_by_itself_takes_nothing_of_the_users_along(clone):
    world = World()
    world.spawn(Body(), Score(1))
    clone(world)
    world.spawn(Body(), UserData(each for each in "cannot be copied"))
    assert len(World.from_snapshot(clone(world.snapshot())).bodies) == 2


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_a_world_with_events_pickles_with_every_protocol(protocol):
    world = World()
    put(world, Box(9, 1)), put(world, Circle(0.5), (0, 0.9), motion="dynamic")
    world.step()
    twin = pickle.loads(pickle.dumps(world, protocol))
    assert [contact.b for contact in twin.events.began] == twin.bodies[1:]
