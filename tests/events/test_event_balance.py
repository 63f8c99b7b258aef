"""Random play, in which every `began` must get one `ended` and the open contacts must be the true ones."""

import itertools
import random

import pytest
from helpers import LOOSE, put

from ecs_physics import Body, Box, Chain, Circle, LayerMembership, Shape, World, accelerated

MOTIONS = ["dynamic"] * 4 + ["static", "kinematic"]


class Play:
    def __init__(self, seed, geometries, **settings):
        self.rng, self.world, self.geometries = random.Random(seed), World(**settings), geometries
        self.layers = [self.world.create_layer(name) for name in "abc"]
        self.bodies, self.open = [], set()

    def shape(self):
        choose = self.rng.choice
        zone = Shape(Circle(0.8), sensor=True, layer=choose([None, *self.layers]))
        solid = choose(self.geometries)
        return choose([Shape(solid), Shape(solid), Shape(solid, zone), Shape(zone, solid), zone])

    def place(self):
        return self.rng.uniform(-3, 3), self.rng.uniform(0.5, 2.5)

    def disturb(self):
        rng, world, choose = self.rng, self.world, self.rng.choice
        while len(self.bodies) < 10:
            body = Body(choose(MOTIONS), position=self.place(), linear_damping=3, angular_damping=3)
            self.bodies.append(world.spawn(body, self.shape(), LayerMembership(choose(self.layers))))
        body = choose(self.bodies)
        choose(
            [
                lambda: (world.destroy(body), self.bodies.remove(body)),
                lambda: setattr(body, "position", self.place()),
                lambda: setattr(body, "shape", self.shape()),
                lambda: setattr(body, "layer", choose(self.layers)),
                lambda: (
                    setattr(body, "motion", choose(MOTIONS)),
                    setattr(body, "velocity", (0, 0)),
                    setattr(body, "angular_velocity", 0),
                ),
                lambda: world.set_layer_collision(choose(self.layers), choose(self.layers), rng.random() < 0.6),
                body.wake,
            ]
        )()

    def step(self, count):
        for _ in range(count):
            events = self.world.step()
            for contact in events.began:
                assert key_of(contact) not in self.open
                self.open.add(key_of(contact))
            for contact in events.ended:
                self.open.remove(key_of(contact))
            assert all(a.alive and b.alive for a, b, _ in self.open)


def key_of(contact):
    return contact.a, contact.b, contact.part_a if contact.sensor else None


def discs_of(body):
    """Each part's index if it is a sensor, its radius and its layer."""
    for index, part in enumerate(body.shape.parts):
        material, circle = (part, part.parts[0]) if isinstance(part, Shape) else (body.shape, part)
        yield index if material.sensor else None, circle.radius, material.layer or body.layer


def pairs_within(world, gap):
    for a, b in itertools.permutations(world.bodies, 2):
        for (sensor, radius, layer), (other_sensor, other_radius, other_layer) in itertools.product(
            discs_of(a), discs_of(b)
        ):
            reports = (
                other_sensor is None and (sensor is not None or a.id < b.id) and not a.motion == b.motion == "static"
            )
            near = (a.position - b.position).length < radius + other_radius + gap
            if reports and near and world.layers_collide(layer, other_layer):
                yield a, b, sensor


@pytest.mark.parametrize("seed", range(12 if accelerated else 4))
def test_every_began_gets_one_ended(seed):
    play = Play(seed, LOOSE[:5], sleep=bool(seed % 2), substeps=1 + seed % 3)
    put(play.world, Chain([(-5, 9), (-5, 0), (5, 0), (5, 9)]))
    put(play.world, Box(9, 1), (0, -0.4))
    for _ in range(60):
        play.disturb()
        play.step(play.rng.choice([0, 0, 1, 1, 2, 5, 5, 40]))
        for body in play.bodies:
            expected = {a if b is body else b for a, b, _ in play.open if body in (a, b) and a.alive and b.alive}
            assert set(body.touching) == expected and {contact.b for contact in body.contacts} <= expected
    play.world.clear()
    play.step(1)
    assert not play.open


@pytest.mark.parametrize("seed", range(12 if accelerated else 4))
def test_the_open_contacts_are_the_discs_that_overlap(seed):
    play = Play(seed, [Circle(0.4), Circle(0.6)], gravity=(0, 0), sleep=bool(seed % 3))
    for _ in range(40):
        for _ in range(play.rng.randint(1, 3)):
            play.disturb()
        play.step(play.rng.choice([15, 45]))
        assert set(pairs_within(play.world, -0.02)) <= play.open <= set(pairs_within(play.world, 0.02))
