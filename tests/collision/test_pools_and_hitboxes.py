"""Disabled bodies, collision groups, and sensors that sense sensors."""

import itertools

import numpy as np
import pytest
from helpers import put, run
from pytest import approx

import ecs_physics as ep
from ecs_physics import Body, Box, Circle, LayerMembership, Shape, World

HITBOX, HURTBOX = Shape(Circle(0.5), sensor=True, senses_sensors=True), Shape(Circle(0.5), sensor=True)


def pairs(contacts):
    return [(contact.a, contact.b) for contact in contacts]


def stack(**settings):
    world = World(**settings)
    floor = put(world, Box(20, 1), (0, -0.5))
    low, high = (put(world, Box(1, 1), (0, y), motion="dynamic") for y in (0.5, 1.5))
    world.step(count=90)
    return world, floor, low, high


@pytest.mark.parametrize("motion", ["static", "kinematic", "dynamic"])
def test_no_query_sees_a_disabled_body(motion):
    world = World(gravity=(0, 0))
    body, eye = put(world, Box(1, 1), motion=motion), world.group([world.spawn(Body(position=(-3, 0)))])

    def sightings():
        return [
            bool(world.raycast((-3, 0), (3, 0))),
            bool(world.raycast_all((-3, 0), (3, 0))),
            world.raycast_many((-3, 0), [(3, 0)] * 99).entity.all(),
            world.scan((-3, 0), [0] * 99, 6).entity.all(),
            eye.scan([0], 6).max() < 6,
            bool(world.shape_cast(Circle(0.1), (-3, 0), (3, 0))),
            bool(world.query_point((0, 0))),
            bool(world.overlap(Circle(1), (0, 0))),
            bool(world.nearest((0, 2), 2)),
        ]

    for enabled in (True, False, True, False):
        body.enabled = enabled
        assert set(sightings()) == {enabled}
        world.step()
        assert set(sightings()) == {enabled}


@pytest.mark.parametrize("motion", ["kinematic", "dynamic"])
def test_a_disabled_body_keeps_its_state_and_drops_its_forces(motion):
    world = World()
    body = world.spawn(Body(motion, velocity=(3, 0), angular_velocity=2, linear_damping=1), Shape(Circle(1)))
    body.apply_force((900, 0))
    body.enabled = False
    body.apply_force((900, 0)), body.apply_torque(9), world.group().apply_forces((900, 0))
    world.advance(0.11)
    assert (body.position, body.render_position, body.angle, body.velocity) == ((0, 0), (0, 0), 0, (3, 0))
    assert body.alive and world.bodies == [body] and body.bounds == (-1, -1, 1, 1)
    body.linear_damping, body.enabled = 0, True
    world.advance(1 / 60)
    assert (body.position.x, body.velocity.x, body.angular_velocity) == approx((0.05, 3, 2))


def test_a_body_that_is_disabled_in_flight_is_drawn_where_it_is():
    world = World()
    body = world.spawn(Body(velocity=(60, 0)))
    world.advance(1.5 / 60)
    body.enabled = False
    world.advance(1 / 60)
    assert body.render_position == body.position == tuple(world.group().render_positions()[0])


@pytest.mark.parametrize("sleep", [False, True])
def test_what_lay_on_a_disabled_body_falls(sleep):
    world, floor, low, high = stack(sleep=sleep)
    assert high.sleeping == sleep
    low.enabled = False
    assert low.touching == low.contacts == floor.touching == [] and not world.group().touching().any()
    assert pairs(world.step().ended) == [(floor, low), (low, high)]
    assert pairs(world.step(count=90).began) == [(floor, high)] and high.position.y == approx(0.5, abs=0.01)
    floor.enabled = False
    world.step(count=60)
    assert high.position.y < -4 and low.position.y == approx(0.5, abs=0.01) and not low.sleeping


def test_an_enabled_body_wakes_the_sleepers_that_it_appears_in():
    world, _, low, _ = stack(sleep=True)
    wedge = world.spawn(Body("static", position=(0.9, 0.5), enabled=False), Shape(Box(1, 1)))
    world.step(count=5)
    assert low.sleeping
    wedge.enabled = True
    assert (low, wedge) in pairs(world.step(count=60).began) and low.position.x < -0.09


def test_off_and_on_between_two_steps_gives_no_event():
    world, floor, low, high = stack()
    low.enabled = False
    low.enabled = True
    assert run(world, 10) == ([], []) and low.touching == [floor, high]


@pytest.mark.parametrize("muzzle", [4, 2, -1])
@pytest.mark.parametrize("options", [{}, {"restitution": 0.8}, {"sensor": True}])
@pytest.mark.parametrize("enabled_first", [False, True])
def test_a_shot_that_is_fired_again_from_close_by_ends_one_contact_and_then_begins_another(
    muzzle, options, enabled_first
):
    world = World(gravity=(0, 0))
    put(world, Box(1, 9), (5, 0))
    shot = world.spawn(Body(position=(4, 0), velocity=(100, 0), bullet=True), Shape(Circle(0.1), **options))
    assert len(world.step().began) == 1
    shot.enabled = False
    shot.enabled = enabled_first
    shot.position, shot.velocity, shot.enabled = (muzzle, 2), (120, 0), True
    first = world.step()
    assert (len(first.began), len(first.ended), shot.touching) == (0, 1, []) and first.ended[0].point.y == approx(0)
    copy = World.from_snapshot(ep.Snapshot.from_bytes(world.snapshot().to_bytes()))
    for each in (world, copy):
        (hit,) = each.step(count=3).began
        assert (hit.point.y, hit.speed) == approx((2, 120))


@pytest.mark.parametrize("leave", [World.destroy, lambda _, shot: setattr(shot, "enabled", False)])
def test_a_hit_that_has_not_been_reported_when_its_shot_leaves_never_is(leave):
    world = World(gravity=(0, 0))
    put(world, Box(1, 9), (5, 0))
    shot = world.spawn(Body(position=(4, 0), velocity=(100, 0), bullet=True), Shape(Circle(0.1)))
    world.step()
    shot.enabled = False
    shot.position, shot.velocity, shot.enabled = (4, 2), (100, 0), True
    assert len(world.step().ended) == 1
    leave(world, shot)
    assert run(world, 5) == ([], [])


def test_a_graze_in_a_pooled_bodys_first_step_ends_in_a_later_one():
    rng, world = np.random.default_rng(0), World()
    put(world, Box(99, 1), (0, -0.5))
    box, count = put(world, Box(0.5, 0.5), (0, 5), motion="dynamic"), 0
    for _ in range(300):
        box.enabled = False
        box.position, box.angle, box.velocity = (0, rng.uniform(0.3, 0.4)), rng.uniform(0, 2), (0, 0)
        box.angular_velocity, box.enabled = rng.uniform(-20, 20), True
        for _ in range(3):
            events = world.step()
            count += len(events.began)
            assert not (events.began and events.ended)
    assert count > 50


def test_a_shot_that_is_fired_again_at_once_reports_its_next_hit():
    world = World(gravity=(0, 0))
    wall, shot = put(world, Box(1, 9), (5, 0)), world.spawn(Body(bullet=True, enabled=False), Shape(Circle(0.1)))
    began, ended = [], []
    for _ in range(3):
        shot.position, shot.velocity, shot.enabled = (0, 0), (100, 0), True
        events = world.step(count=3)
        began, ended, shot.enabled = began + events.began, ended + events.ended, False
    assert pairs(began) == pairs(ended + world.step().ended) == [(wall, shot)] * 3


@pytest.mark.parametrize("sleep", [False, True])
def test_the_joints_of_a_disabled_body_lie_dormant(sleep):
    world = World(sleep=sleep)
    hook, load = (put(world, Circle(0.1), (0, y), motion="dynamic") for y in (0, -1))
    world.connect(ep.Hinge(hook, None, (0, 0)))
    rod = world.connect(ep.Rod(load, hook, (0, -1), (0, 0), break_force=9))
    world.step(count=90)
    hook.enabled = False
    assert not world.step(count=30).broken and rod.force == 0 and load.velocity.y == approx(-9.81 / 2)
    load.position, load.velocity, hook.enabled = (0, -1), (0, 0), True
    world.step(count=20)
    assert (load.position.y, rod.force) == approx((-1, load.mass * 9.81), rel=0.01)


def test_a_disabled_character_stays_and_a_disabled_wall_stops_none():
    world, feet = World(gravity=(0, 0)), ep.Character()
    wall, hero = put(world, Box(1, 9), (2, 0)), world.spawn(Body("kinematic", enabled=False), Shape(Circle(0.5)), feet)
    feet.move = 3, 0
    assert run(world, 60) == ([], []) and hero.position == (0, 0)
    hero.enabled = True
    assert pairs(world.step(count=60).began) == [(wall, hero)]
    wall.enabled = False
    assert len(world.step(count=60).ended) == 1 and hero.position.x == approx(4, abs=0.05)


def test_a_disabled_character_neither_gathers_speed_nor_touches():
    world = World()
    put(world, Box(9, 1), (0, -0.5))
    heroes = [
        world.spawn(Body("kinematic", position=(0, y), enabled=False), Shape(Circle(0.5)), ep.Character())
        for y in (0.505, 9)
    ]
    assert run(world, 30) == ([], []) and [hero.velocity for hero in heroes] == [(0, 0)] * 2


def test_a_group_of_bodies_keeps_its_disabled_members():
    world = World(gravity=(0, 0))
    layer = world.create_layer("shots")
    shots = [world.spawn(Body(enabled=enabled), LayerMembership(layer)) for enabled in (True, False)]
    group = world.group(layer=layer)
    group.set_velocities((6, 0))
    world.step(count=10)
    assert list(group.bodies) == shots and group.positions()[:, 0] == approx([1, 0]) and shots[1].velocity == (6, 0)


@pytest.mark.parametrize("group", [0, -1, 7, 2**61])
@pytest.mark.parametrize("sleep", [False, True])
def test_joining_a_group_ends_a_contact(group, sleep):
    world, floor, low, high = stack(sleep=sleep)
    floor.collision_group, low.collision_group = group + 1, group
    assert run(world, 60) == ([], [])
    high.collision_group = group
    assert pairs(world.step().ended) == [(low, high)]
    world.step(count=90)
    assert high.position.y == approx(0.5, abs=0.01) and world.query_point((0, 0.5)) == [low, high]
    low.collision_group = None
    assert pairs(world.step().began) == [(low, high)]


@pytest.mark.parametrize("group", [None, 3])
def test_a_group_holds_for_bullets_sensors_and_characters(group):
    world, feet = World(gravity=(0, 0)), ep.Character()
    world.spawn(Body("static", position=(2, 0), collision_group=3), Shape(Box(0.1, 20)))
    world.spawn(Body("static", position=(1, 0), collision_group=3), Shape(Box(0.1, 20), sensor=True))
    movers = [
        world.spawn(Body(position=(0, y), velocity=(300, 0), bullet=y > 3, collision_group=group), Shape(Circle(0.1)))
        for y in (3, 6)
    ]
    movers.append(world.spawn(Body("kinematic", collision_group=group), Shape(Circle(0.3)), feet))
    feet.move = 4, 0
    assert bool(world.step(count=60).began) == (group is None)
    assert [body.position.x > 2 for body in movers] == [group == 3] * 3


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


def test_replace_changes_only_what_it_is_given():
    inner = Shape(Circle(1), friction=0.1)
    shape = Shape(Box(1, 2), inner, density=3, one_way=(0, 1))
    assert shape.replace() == shape and shape.replace(parts=Circle(2)) == Shape(Circle(2), density=3, one_way=(0, 1))
    assert shape.replace(friction=1, one_way=None) == Shape(Box(1, 2), inner, density=3, friction=1)
    with pytest.raises(TypeError, match="frction"):
        shape.replace(frction=1)
    with pytest.raises(ep.InvalidValueError, match="sensor=True"):
        shape.replace(senses_sensors=True)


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
