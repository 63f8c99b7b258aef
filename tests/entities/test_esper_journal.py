"""The world learns of plain esper calls from its own sets in esper's tables, and leaves a game's deletes to esper."""

import inspect
import itertools
from unittest import mock

import esper
import pytest
from helpers import put

import ecs_physics as ep
from ecs_physics import Body, Circle, Shape, UserData, World
from ecs_physics.systems.lifecycle import Lifecycle


class Tag:
    pass


def test_esper_keeps_a_context_in_the_tables_that_the_library_edits(game):
    names = [
        "_entity_count", "_components", "_entities", "_dead_entities", "_get_component_cache", "_get_components_cache",
        "_processors", "_processors_dict", "_cache_dirty", "process_times", "event_registry",
    ]  # fmt: skip
    esper.switch_world(game)
    stored, tag = esper._context_map[game], Tag()
    assert all(getattr(esper, name) is each for name, each in zip(names, stored, strict=True))
    assert list(map(type, stored)) == [itertools.count, dict, dict, set, dict, dict, list, dict, bool, dict, dict]
    entity = esper.create_entity(tag)
    esper.delete_entity(entity)
    assert stored[1:4] == ({Tag: {entity}}, {entity: {Tag: tag}}, {entity})
    assert esper.get_component(Tag) is stored[4][Tag] and esper.get_components(Tag) is stored[5][Tag,]
    esper.clear_database()
    assert all(getattr(esper, name) is each and not each for name, each in zip(names[1:6], stored[1:6], strict=True))
    assert inspect.isfunction(esper.process) and inspect.isfunction(esper.timed_process)


@pytest.mark.parametrize(
    "change",
    [
        lambda entity: esper.create_entity(Tag()),
        lambda entity: esper.add_component(entity, Tag()),
        lambda entity: esper.add_component(entity, "alias", type_alias=Tag),
        lambda entity: esper.remove_component(entity, Tag),
        lambda entity: esper.try_remove_component(entity, Tag),
        lambda entity: esper.delete_entity(entity, immediate=True),
        lambda entity: (esper.delete_entity(entity), esper.process()),
    ],
)
def test_esper_makes_each_change_with_add_or_discard_and_keeps_a_set_that_is_true(game, change):
    entity = esper.create_entity(Tag())
    components, listed = esper._entities[entity], mock.MagicMock(spec=["add", "discard", "__bool__"])
    esper._components[Tag] = listed
    change(entity)
    assert listed.add.call_count + listed.discard.call_count == 1 and esper._components[Tag] is listed
    assert esper._entities.get(entity, components) is components
    assert entity in esper._entities or Tag in components


def test_a_sync_looks_only_at_entities_whose_physics_components_changed(attached):
    bodies = [put(attached, Circle(1), (3 * i, 0)) for i in range(20)]
    attached.step()
    with mock.patch.object(Lifecycle, "take_in", autospec=True, side_effect=Lifecycle.take_in) as take_in:
        esper.delete_entity(esper.create_entity(Tag()), immediate=True)
        esper.add_component(bodies[0].entity, Tag())
        assert not attached._registry.context.has_news()
        esper.delete_entity(esper.create_entity(Tag()))
        esper.add_component(bodies[1].entity, UserData(1))
        new = esper.create_entity(Body())
        esper.process()
        esper.process()
    assert [call.args[1] for call in take_in.call_args_list] == [bodies[1].entity, new]


@pytest.mark.parametrize("process", [esper.process, esper.timed_process])
@pytest.mark.parametrize("stepped_by", ["auto_step", "a processor", "the loop"])
def test_an_entity_may_be_deleted_before_and_after_the_step_of_one_frame(game, stepped_by, process):
    class Delete(esper.Processor):
        def process(self):
            for entity in doomed:
                assert esper.has_component(entity, Tag)
                esper.delete_entity(entity)

    class Step(esper.Processor):
        def process(self):
            world.step()

    with World.attach(auto_step=stepped_by == "auto_step") as world:
        body = world.spawn(Body(), Tag())
        doomed = [esper.create_entity(Tag()), body.entity, esper.create_entity(Body(), Tag())]
        esper.add_processor(Delete(), 1)
        esper.add_processor(Delete(), -1)
        if stepped_by == "a processor":
            esper.add_processor(Step())
        for _ in range(3):
            process()
            if stepped_by == "the loop":
                world.step()
                Delete().process()
            assert world.bodies == [] and not body.alive
            doomed = []
        assert world.step_count == 3 and list(esper.get_entities()) == []


def test_a_step_finishes_the_deletes_of_a_game_that_has_no_processors(attached):
    esper.delete_entity(esper.create_entity(Body(), Tag()))
    attached.step()
    assert list(esper.get_entities()) == []


@pytest.mark.parametrize(
    "destroy",
    [
        World.destroy,
        lambda world, body: esper.delete_entity(body.entity),
        lambda world, body: esper.delete_entity(body.entity, immediate=True),
        lambda world, body: esper.clear_database(),
    ],
)
def test_what_was_added_just_before_a_destroy_comes_back_with_a_restore(attached, destroy):
    body, tag = put(attached, Circle(1)), Tag()
    snapshot = attached.snapshot()
    for component in (UserData("late"), tag, Shape(Circle(9))):
        esper.add_component(body.entity, component)
    destroy(attached, body)
    attached.restore(snapshot)
    esper.process()
    assert (body.user_data, body.get(Tag), body.shape) == ("late", tag, Shape(Circle(1)))
    assert esper.get_components(Body, Shape) == [(body.entity, (body, body.shape))]


@pytest.mark.parametrize("first_call", ["sync", "spawn", "connect"])
def test_plain_calls_are_still_seen_after_clear_database(attached, first_call):
    for _ in range(2):
        old = attached.connect(ep.Weld(attached.spawn(Body()), None))
        esper.clear_database()
        if first_call != "sync":
            made = attached.spawn(Body())
            if first_call == "connect":
                attached.connect(ep.Weld(made, None))
        attached.sync()
        assert not old.alive and not old.a.alive and len(attached.joints) == (first_call == "connect")
        entity = esper.create_entity(body := Body())
        joint = esper.create_entity(weld := ep.Weld(body, None))
        esper.process()
        esper.add_component(entity, Shape(Circle(1)))
        esper.remove_component(joint, ep.Weld)
        esper.process()
        assert attached.query_point((0, 0)) == [body] and weld.generation and not weld.alive


def test_closing_gives_esper_its_plain_sets_back(game):
    with World.attach() as world:
        body = world.spawn(Body())
    assert esper._components == {Body: {body.entity}} and type(esper._components[Body]) is set
