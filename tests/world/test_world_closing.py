"""Closing and dropping worlds."""

import gc
import weakref

import esper
import pytest
from helpers import put

from ecs_physics import Body, Box, Circle, StaleHandleError, UserData, World


class Payload:
    pass


def test_worlds_coexist_and_leave_the_current_context_alone(game):
    worlds = [World(gravity=(0, pull)) for pull in range(5)]
    bodies = [world.spawn(Body()) for world in worlds]
    worlds[2].close()
    for world in worlds[:2] + worlds[3:]:
        world.step(1)
    assert [body.velocity.y for body in bodies if body.alive] == [0, 1, 3, 4]
    assert esper.current_world == game and esper.get_component(Body) == []


def test_closing_makes_everything_stale():
    with World() as world:
        layer = world.create_layer("props")
        body = put(world, Circle(1), layer=layer)
        group, queries = world.group(), world.queries
    world.close()
    assert not body.alive and not layer.alive and world.bodies == world.layers == []
    for use in (
        lambda: body.position, group.positions, world.step, world.sync, world.clear, world.group, world.each,
        lambda: world.advance(1), lambda: world.spawn(Body()), lambda: world.create_layer("new"),
        lambda: queries.raycast((0, 0), (1, 0)), lambda: world.raycast_all((0, 0), (1, 0)),
        lambda: world.raycast_many((0, 0), (1, 0)), lambda: world.scan((0, 0), [0], 1), lambda: world.body(1),
        lambda: world.query_point((0, 0)), lambda: setattr(world, "gravity", (1, 1)), lambda: world.collision_matrix,
    ):  # fmt: skip
        with pytest.raises(StaleHandleError, match="closed"):
            use()


def test_an_attached_world_leaves_the_games_things_in_place(game):
    ticks = []

    class Clock(esper.Processor):
        def process(self):
            ticks.append(1)

    esper.add_processor(Clock())
    with World.attach() as world:
        body = world.spawn(Body(), UserData("mine"))
    esper.process()
    assert ticks == [1] and world.step_count == 0 and not body.alive
    assert esper.component_for_entity(body.entity, UserData).value == "mine"


def test_an_attached_world_lives_without_a_reference(game):
    world = weakref.ref(World.attach())
    gc.collect()
    esper.process()
    assert world().step_count == 1
    world().close()


def test_a_deleted_context_can_be_made_and_joined_again(game):
    old = World.attach()
    esper.switch_world("default")
    esper.delete_world(game)
    esper.switch_world(game)
    with World.attach() as new:
        old.close()
        esper.process()
        assert new.step_count == 1


def test_a_world_may_be_closed_inside_its_own_context(game):
    contexts, world = set(esper.list_worlds()), World()
    with world.context():
        world.close()
    assert esper.current_world == game and set(esper.list_worlds()) <= contexts


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_dropped_world_is_freed_with_its_contacts_and_components():
    contexts, world, payload = set(esper.list_worlds()), World(sleep=True), Payload()
    put(world, Box(10, 1), (0, -0.5))
    boxes = [put(world, Box(1, 1), (2 * index, 0.5), motion="dynamic") for index in range(3)]
    world.spawn(Body(), payload)
    world.step(count=60)
    boxes[0].wake()
    references = weakref.ref(world), weakref.ref(payload)
    del world, payload
    gc.collect()
    assert not boxes[0].alive and set(esper.list_worlds()) <= contexts
    del boxes
    gc.collect()
    assert [reference() for reference in references] == [None, None]
