"""The user's own systems."""

import esper
import pytest
from helpers import put
from pytest import approx

from ecs_physics import Body, Circle, InvalidValueError, PhysicsError, Rod, Shape, UserData, World


class Calls(esper.Processor):
    def __init__(self, function):
        self.function = function

    def process(self, dt):
        self.function(dt)


def test_systems_run_before_each_step_by_priority_then_age(space):
    log = []
    for name, priority in [("late", -1), ("first", 0), ("second", 0), ("early", 5)]:
        space.add_system(Calls(lambda dt, name=name: log.append((name, space.step_count, dt))), priority)
    space.step(0.5, count=2)
    assert log == [(name, step, 0.5) for step in (0, 1) for name in ("early", "first", "second", "late")]


def test_one_of_two_systems_of_a_type_can_be_removed(space):
    log = []
    kept, removed = Calls(lambda _: log.append("kept")), Calls(lambda _: log.append("removed"))
    space.add_system(kept)
    space.add_system(removed)
    space.remove_system(removed)
    space.step()
    assert log == ["kept"]
    for call in (lambda: space.remove_system(removed), lambda: space.add_system(kept), lambda: space.add_system(Calls)):
        with pytest.raises(InvalidValueError, match="processor"):
            call()


def test_a_system_may_remove_itself_and_a_later_one(space):
    log = []
    later = Calls(lambda _: log.append("later"))
    first = Calls(lambda _: (log.append("first"), space.remove_system(first), space.remove_system(later)))
    space.add_system(first)
    space.add_system(later)
    space.step(count=2)
    assert log == ["first"]


def test_what_a_system_makes_with_esper_moves_in_that_step(space, game):
    body = Body(velocity=(1, 0))
    space.add_system(Calls(lambda _: body.alive or esper.create_entity(body)))
    space.step(0.5)
    assert body.position.x == 0.5 and esper.current_world == game and esper.get_component(Body) == []


def test_a_system_sees_each_steps_events_once(space):
    put(space, Circle(0.5), sensor=True)
    put(space, Circle(0.5), (-1.6, 0), motion="dynamic").velocity = (10, 0)
    seen = []
    space.add_system(Calls(lambda _: seen.extend((c.step, space.step_count) for c in space.events.began)))
    for _ in range(20):
        space.advance(space.dt * 0.4)
        space.advance(space.dt * 2)
    assert seen == [(4, 4)]


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
@pytest.mark.parametrize("call", [lambda w: w.step(count=5), lambda w: w.advance(5 * w.dt)])
def test_a_failing_system_leaves_the_world_usable_and_loses_no_event(space, game, error, call):
    def fail_in_the_third(_):
        if space.step_count == 2:
            raise error

    put(space, Circle(1), sensor=True)
    ball = put(space, Circle(1), motion="dynamic")
    space.add_system(system := Calls(fail_in_the_third))
    ball.apply_force((60 * ball.mass, 0))
    with pytest.raises(error):
        call(space)
    assert (space.step_count, esper.current_world) == (2, game)
    space.remove_system(system)
    assert [contact.step for contact in space.step().began] == [1]
    assert ball.velocity.x == approx(2)


@pytest.mark.parametrize("call", [World.step, lambda world: world.advance(1), World.close])
def test_a_system_cannot_step_or_close_its_own_world(space, call):
    space.add_system(Calls(lambda _: call(space)))
    with pytest.raises(PhysicsError, match="own systems"):
        space.step()
    assert space.step_count == 0


def test_a_system_may_step_another_world(space):
    other, found = World(), []
    mine = space.spawn(Body())
    other.spawn(Body())
    other.add_system(Calls(lambda _: None))
    space.add_system(Calls(lambda _: (other.step(), found.extend(esper.get_component(Body)))))
    space.step()
    assert other.step_count == 1 and found == [(mine.entity, mine)]


def test_a_system_may_clear_the_world_while_forces_are_held(space):
    put(space, Circle(1), motion="dynamic").apply_force((5, 0))
    space.add_system(Calls(lambda _: space.step_count == 1 and (space.clear(), space.spawn(Body()))))
    space.advance(3.5 * space.dt)
    assert [body.velocity for body in space.bodies] == [(0, 0)]


def test_clear_keeps_layers_matrix_and_systems(space):
    layer, ticks = space.create_layer("kept"), []
    space.set_layer_collision(layer, layer, False)
    space.add_system(Calls(ticks.append))
    old = space.spawn(Body(name="old"), Shape(Circle(1)), UserData("old"))
    joint = space.connect(Rod(old, None, (0, 0), (0, 5)))
    space.clear()
    assert space.bodies == space.joints == [] and not (old.alive or joint.alive) and space.query_point((0, 0)) == []
    with space.context():
        assert esper.get_component(UserData) == []
    for _ in range(2):
        put(space, Circle(1), layer=layer, motion="dynamic")
    assert space.step().began == [] and len(ticks) == 1 and space.layer("kept") is layer
