"""Closing and dropping worlds."""

import gc
import weakref

import esper
import pytest
from helpers import put

import ecs_physics as ep
from ecs_physics import Body, Box, Circle, Shape, StaleHandleError, UserData, World
from ecs_physics.draw import render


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


def busy_world():
    """A world in which everything that can hold it does."""
    world = World(sleep=True)

    class Holder(esper.Processor):
        def process(self, dt):
            assert world.bodies

    class Crate(Shape):
        pass

    put(world, Box(10, 1), (0, -0.5))
    crate, eyes = Crate(Box(1, 1)), world.create_layer("eyes")
    crate.world = world
    box = world.spawn(Body(position=(0, 0.5)), crate, Holder(), UserData(world))
    put(world, Circle(1), sensor=True).shape = Shape(Circle(1), sensor=True, layer=eyes)
    world.connect(ep.Rope(box, None, (0, 1), (0, 5)))
    world.add_system(holder := Holder())
    with world.context():
        esper.create_entity(Payload(), world)
        esper.set_handler("hit", holder.process)
        esper.get_component(Payload)
    world.step(count=40)
    world.checkpoint = world.snapshot()
    render(world, (40, 30))
    return world


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize(
    ("held", "use"),
    [
        (lambda world: world.bodies[1], lambda box: box.position.y == pytest.approx(0.5, abs=0.01) and box.touching),
        (lambda world: world.joints[0], lambda rope: rope.anchors[1] == (0, 5)),
        (lambda world: world.layer("eyes"), lambda layer: layer.mask == 1),
        (lambda world: world.group(), lambda group: len(group.positions()) == 3),
        (lambda world: world.queries, lambda queries: queries.query_point((4, -0.5))),
        (lambda world: world.raycast((4, 5), (4, -5)), lambda hit: hit.body.position == (0, -0.5)),
    ],
)
def test_a_handle_keeps_its_world_and_a_world_that_nothing_holds_is_freed(held, use):
    contexts, world = set(esper.list_worlds()), busy_world()
    handle, references = held(world), [weakref.ref(each) for each in (world, world._registry.space)]
    del world
    gc.collect()
    assert use(handle) and references[0]().step() is not None
    del handle
    gc.collect()
    assert [reference() for reference in references] == [None, None] and set(esper.list_worlds()) == contexts


@pytest.mark.parametrize(
    "outlives", [lambda world: world.batch(2), lambda world: World.from_snapshot(world.snapshot())]
)
def test_a_batch_or_a_copy_does_not_keep_the_original(outlives):
    world = World()
    put(world, Circle(1), layer=world.create_layer("props"), motion="dynamic")
    other, reference = outlives(world), weakref.ref(world)
    del world
    gc.collect()
    assert reference() is None and other.step() is not None


@pytest.mark.parametrize("auto_step", [True, False])
def test_an_attached_world_lasts_as_long_as_its_context(game, auto_step):
    esper.switch_world("passing")
    reference = weakref.ref(World.attach(auto_step=auto_step))
    esper.clear_database()
    gc.collect()
    assert reference() is not None
    esper.switch_world(game)
    esper.delete_world("passing")
    gc.collect()
    assert reference() is None


def test_a_closed_attached_world_is_freed_though_its_context_goes_on(game):
    with World.attach() as world:
        world.destroy(world.spawn(Body()))
    reference = weakref.ref(world)
    del world
    gc.collect()
    assert reference() is None
