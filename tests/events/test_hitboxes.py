"""Sensors that sense sensors, and parts that change between sensor and solid."""

import itertools

import numpy as np
import pytest
from helpers import pairs, run, stack

from ecs_physics import Body, Box, Circle, LayerMembership, Shape, World

HITBOX, HURTBOX = Shape(Circle(0.5), sensor=True, senses_sensors=True), Shape(Circle(0.5), sensor=True)


@pytest.mark.parametrize(
    ("older", "younger", "senser"),
    [(HITBOX, HURTBOX, 0), (HURTBOX, HITBOX, 1), (HITBOX, HITBOX, 0), (HURTBOX, HURTBOX, None)],
)
@pytest.mark.parametrize("options", [{"velocity": (6, 0)}, {"velocity": (900, 0), "bullet": True}])
def test_the_sensor_that_senses_is_a(older, younger, senser, options):
    world = World(gravity=(0, 0))
    bodies = world.spawn(Body(**options), older), world.spawn(Body("static", position=(3, 0)), younger)
    began, ended = run(world, 60)
    assert pairs(began) == pairs(ended) == ([] if senser is None else [(bodies[senser], bodies[1 - senser])])
    assert all(contact.sensor and contact.impulse == 0 for contact in began)
    assert bodies[0].velocity == options["velocity"]


def test_each_pair_of_sensor_parts_has_its_own_events_and_layers():
    world = World(gravity=(0, 0))
    heads, legs, swords = map(world.create_layer, ["heads", "legs", "swords"])
    parts = [HURTBOX.replace(parts=[Circle(0.5, (0, y))], layer=layer) for y, layer in ((1, heads), (-1, legs))]
    foe = world.spawn(Body(position=(3, 0)), Shape(Circle(0.2), *parts))
    sword = world.spawn(Body("kinematic", position=(3, 0)), HITBOX.replace(parts=[Box(0.1, 4)], layer=swords))
    events = world.step()
    assert sorted(contact.part_b for contact in events.began) == [0, 1, 2]
    assert [(each.a, each.part_a) for each in events.between(legs, swords).began] == [(foe, 2)]
    assert sword.touching == [foe] and sword.contacts == [] and world.group([sword]).touching(heads).all()
    world.set_layer_collision(swords, heads, False)
    assert [contact.part_b for contact in world.step().ended] == [1] and not world.group([sword]).touching(heads).any()
    sword.shape = sword.shape.replace(senses_sensors=False)
    began, ended = run(world, 2)
    assert began == [] and [contact.part_b for contact in ended] == [2]


@pytest.mark.parametrize("swords", [1, 12])
def test_hitboxes_and_queries_find_the_hurtboxes_of_a_moving_crowd(swords):
    """The kernel searches a crowd's sensors directly for a few swords, and by a tree for many."""
    world, rng = World(gravity=(0, 0)), np.random.default_rng(swords)
    people, hurtboxes, blades = map(world.create_layer, ["people", "hurtboxes", "blades"])
    for a, b in itertools.product(world.layers, repeat=2):
        world.set_layer_collision(a, b, {a, b} == {hurtboxes, blades})
    shape = Shape(Circle(0.1), HURTBOX.replace(layer=hurtboxes))

    def scatter(count, motion, shape, layer):
        starts = rng.uniform(-6, 6, (count, 2, 2))
        return [world.spawn(Body(motion, position=at, velocity=v), shape, LayerMembership(layer)) for at, v in starts]

    crowd, met = scatter(120, "dynamic", shape, people), 0
    hitboxes = scatter(swords, "kinematic", HITBOX, blades)
    for step in range(40):
        crowd[step].enabled = False
        began = {(contact.a, contact.b) for contact in world.step().began}
        for sword in hitboxes:
            gaps = {body: (body.position - sword.position).length - 1 for body in crowd if body.enabled}
            # A body that grazed the sword within the step touches it until the next.
            gaps = {
                body: gap
                for body, gap in gaps.items()
                if not (0 < gap < 0.2 and {(sword, body), (body, sword)} & began)
            }
            found = [sword.touching, *[world.overlap(Circle(0.5), sword.position, hurtboxes)] * (step % 3 == 0)]
            for bodies in found:
                assert all((body in bodies) == (gap < 0) for body, gap in gaps.items() if abs(gap) > 0.03)
                met += len(bodies)
    assert met > 10


def test_a_hitbox_meets_a_sleepers_hurtbox_and_leaves_it_asleep():
    world, _, _, high = stack(sleep=True)
    high.shape = Shape(Box(1, 1), HURTBOX.replace(parts=[Circle(0.5, (0, 2))]))
    world.step(count=90)
    sword = world.spawn(Body("kinematic", position=(-3, 3.5), velocity=(6, 0)), HITBOX)
    assert pairs(world.step(count=30).began) == [(sword, high)] and high.sleeping
    assert pairs(world.step(count=30).ended) == [(sword, high)]


@pytest.mark.parametrize("becomes", [{"sensor": True}, {"sensor": True, "senses_sensors": True}])
@pytest.mark.parametrize("ghost_is_older", [False, True])
def test_a_contact_goes_on_through_a_swap_between_solid_and_sensor(becomes, ghost_is_older):
    world, solid = World(gravity=(0, 0)), Shape(Circle(0.5))
    things = [(Body("static"), Shape(Box(5, 5), sensor=True, senses_sensors=True)), (Body(), solid)]
    zone, ghost = (body for body, _ in things)
    for thing in things[:: -1 if ghost_is_older else 1]:
        world.spawn(*thing)
    assert len(world.step().began) == 1
    for shape in [solid.replace(**becomes), solid] * 2:
        ghost.shape = shape
        events = world.step(count=2)
        assert (events.began, events.ended, zone.touching) == ([], [], [ghost])
    ghost.position = (9, 0)
    assert pairs(world.step(count=2).ended) == [(zone, ghost)]


@pytest.mark.parametrize("change", ["destroy", "disable", "reshape", "move"])
def test_a_static_sensor_comes_and_goes_without_waking_what_it_senses(change):
    world, _, low, high = stack(sleep=True)
    world.step(count=90)
    zone = world.spawn(Body("static", position=high.position), Shape(Circle(0.2), sensor=True))
    assert pairs(world.step(count=3).began) == [(zone, high)]
    match change:
        case "destroy":
            world.destroy(zone)
        case "disable":
            zone.enabled = False
        case "reshape":
            zone.shape = Shape(Circle(0.2, (9, 0)), sensor=True)
        case "move":
            zone.position = (9, 9)
    assert pairs(world.step(count=2).ended) == [(zone, high)] and low.sleeping and high.sleeping
