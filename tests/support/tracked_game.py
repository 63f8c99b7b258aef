"""A game in plain esper whose outcome depends on the ids and the order of its entities."""

import enum
import random
import sys
from dataclasses import dataclass, field
from pathlib import Path

import esper

from ecs_physics import Body, Box, Circle, Rope, Shape, Snapshot, World


class Mood(enum.Enum):
    CALM = enum.auto()
    CROSS = enum.auto()


@dataclass
class Health:
    points: int = 3
    mood: Mood = Mood.CALM
    wounds: list[str] = field(default_factory=list)
    foe: Body | None = None


@dataclass(slots=True)
class Timer:
    left: int
    target: int


@dataclass
class Director:
    dice: random.Random
    log: int = 0


@dataclass(frozen=True)
class Stunned:
    since: int


class Sprite:
    """It is not tracked."""


TRACKED = Health, Timer, Director, Stunned


class Play(esper.Processor):
    def __init__(self, world):
        self.world = world

    def process(self, dt=None):
        ((_, director),) = esper.get_component(Director)
        dice, bodies = director.dice, esper.get_components(Sprite, Body, Health)
        for entity, (_, body, health) in bodies:
            director.log = (director.log * 31 + entity + bool(health.foe and health.foe.alive)) % 1_000_003
            if body.touching and dice.random() < 0.1:
                health.points, health.mood, health.foe = health.points - 1, Mood.CROSS, body.touching[-1]
                health.wounds.append(f"at {self.world.step_count}")
                esper.add_component(entity, Stunned(self.world.step_count))
                esper.create_entity(Timer(dice.randrange(1, 9), entity), Sprite())
                if health.points <= 0:
                    esper.delete_entity(entity)
        for entity, (timer, _) in esper.get_components(Timer, Sprite):
            timer.left -= 1
            if timer.left <= 0:
                if esper.entity_exists(timer.target):
                    esper.try_remove_component(timer.target, Stunned)
                esper.delete_entity(entity, immediate=dice.random() < 0.5)
        if dice.random() < 0.3:
            body = Body(position=(dice.uniform(-3, 3), 1))
            esper.create_entity(body, Shape(Circle(0.3)), Health(), Sprite())
            if dice.random() < 0.2:
                esper.create_entity(Rope(body, None, body.position, (0, 3)), Timer(20, 0), Sprite())


def build(world):
    world.track(*TRACKED)
    world.spawn(Body("static", position=(0, -0.5)), Shape(Box(20, 1)))
    with world.context():
        esper.create_entity(Director(random.Random(1)))
    return world


def new_game():
    world = build(World())
    world.add_system(Play(world))
    return world


def dress(world):
    """Give the entities that came from bytes their untracked components."""
    with world.context():
        for entity, _ in esper.get_component(Health) + esper.get_component(Timer):
            esper.add_component(entity, Sprite())


def readings(world):
    """All that the game can see, read through esper."""
    with world.context():
        return (
            [(entity, each.dice.getstate(), each.log) for entity, each in esper.get_component(Director)],
            [(entity, each.points, each.mood, each.wounds[:]) for entity, each in esper.get_component(Health)],
            [(entity, each.left, each.target) for entity, each in esper.get_component(Timer)],
            [(entity, each.position, each.entity) for entity, each in esper.get_component(Body)],
            list(esper.get_component(Stunned)),
            list(esper.get_entities()),
        )


if __name__ == "__main__":
    game = new_game()
    game.restore(Snapshot.from_bytes(Path(sys.argv[1]).read_bytes(), track=TRACKED))
    dress(game)
    game.step(count=100)
    print(game.state_hash(), readings(game)[1:])
