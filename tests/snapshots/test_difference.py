"""`Snapshot.difference` names what differs, with both values, exactly when the hashes differ."""

import random
from dataclasses import dataclass, field

import esper
import numpy as np
import pytest

import ecs_physics as ep
from ecs_physics import Body, Circle, Shape, World


@dataclass
class Fighter:
    health: float = 3
    moves: dict = field(default_factory=lambda: {"punch": [1, 2], "kick": []})
    foe: Body | None = None
    grid: np.ndarray = field(default_factory=lambda: np.zeros((2, 2)))
    dice: random.Random = field(default_factory=lambda: random.Random(1))


@dataclass
class Timer:
    left: int = 5


def game():
    world = World()
    world.track(Fighter, Timer)
    hero = world.spawn(Body(name="hero"), Shape(Circle(1)), Fighter())
    world.spawn(Body("kinematic", position=(9, 0)), Shape(Circle(1)), ep.Character())
    world.connect(ep.Hinge(hero, None, (0, 0), motor_speed=1))
    return world


def fighter(world):
    return world.body("hero").get(Fighter)


def both(what, here, there):
    return f"{what} is {here} in this snapshot, and {there} in the other"


HERO = "of entity 1 (body 1 'hero')"
CHANGES = {
    both(f"Fighter.health {HERO}", 3, 2): lambda world: setattr(fighter(world), "health", 2),
    both(f"Fighter.health {HERO}", 3, 3.0): lambda world: setattr(fighter(world), "health", 3.0),
    both(f"Fighter.moves['punch'][1] {HERO}", 2, "missing"): lambda world: fighter(world).moves["punch"].pop(),
    both(f"Fighter.foe {HERO}", None, "body 2"): lambda world: setattr(fighter(world), "foe", world.bodies[1]),
    both(f"Fighter.grid[1, 0] {HERO}", 0.0, 4.0): lambda world: fighter(world).grid[1].fill(4),
    "one has been drawn from more often": lambda world: fighter(world).dice.random(),
    both(f"Timer {HERO}", "missing", "Timer(left=5)"): lambda _: esper.add_component(1, Timer()),
    "entity 4 with Timer(left=5) is only in the other snapshot": lambda _: esper.create_entity(Timer()),
    "body 3 'arrow' is only in the other snapshot": lambda world: world.spawn(Body(name="arrow")),
    "body 1 'hero' is only in this snapshot": lambda world: world.destroy(world.body("hero")),
    both("the velocity of body 1 'hero'", (0.0, 0.0), (5e-324, 0.0)): (
        lambda world: setattr(world.body("hero"), "velocity", (5e-324, 0))
    ),
    "the Character of body 2": lambda world: world.bodies[1].get(ep.Character).push((1, 0)),
}


@pytest.mark.parametrize("words", CHANGES)
def test_it_names_the_place_and_both_values(words):
    one, other = game(), game()
    assert one.snapshot().difference(other.snapshot()) is None
    with other.context():
        CHANGES[words](other)
    assert words in one.snapshot().difference(other.snapshot()) and one.state_hash() != other.state_hash()
    assert other.snapshot().difference(one.snapshot())


def test_a_joint_is_named_once_it_has_had_an_effect():
    one, other = game(), game()
    other.joints[0].motor_speed = 2
    assert one.state_hash() == other.state_hash() and one.snapshot().difference(other.snapshot()) is None
    one.step(), other.step(count=2)
    heading, effect, cause = one.snapshot().difference(other.snapshot()).split("\n  ")
    assert heading == "This snapshot is of step 1, and the other of step 2:" and "of body 1 'hero'" in effect
    assert cause == both("the motor_speed of joint 1 (the Hinge of body 1 'hero' and the world)", 1.0, 2.0)


def test_entity_ids_and_the_sign_of_a_zero_speed_do_not_count():
    one, other = game(), game()
    other.body("hero").velocity = (-0.0, 0)
    for world, particles in ((one, 0), (other, 3)):
        with world.context():
            for _ in range(particles):
                esper.create_entity("a particle")
            esper.create_entity(Timer())
    assert one.state_hash() == other.state_hash() and one.snapshot().difference(other.snapshot()) is None


def test_what_is_no_snapshot_is_refused():
    with pytest.raises(ep.InvalidValueError, match="other must be a Snapshot"):
        game().snapshot().difference(game())
