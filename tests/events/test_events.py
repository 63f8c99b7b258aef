"""What events and contacts say, and when."""

import itertools

import pytest
from helpers import put, run
from pytest import approx

from ecs_physics import (
    Body,
    Box,
    Circle,
    InvalidValueError,
    LayerMembership,
    PhysicsError,
    Shape,
    TileGrid,
    UserData,
    World,
)

MOTIONS = ["static", "kinematic", "dynamic"]


@pytest.mark.parametrize("ball_first", [True, False])
@pytest.mark.parametrize("geometry", [Circle(0.5), Box(1, 1)])
def test_a_contact_runs_from_the_older_body_to_the_newer(space, ball_first, geometry):
    ball, wall = Body(position=(0, 2), velocity=(6, 0)), Body("static", position=(1.95, 0))
    entities = [(ball, Shape(geometry)), (wall, Shape(Circle(0.1, (0, -9)), Box(1, 8)))]
    for components in entities[:: 1 if ball_first else -1]:
        space.spawn(*components)
    (contact,), _ = run(space, 12)
    expected = (ball, wall, 0, 1, 1) if ball_first else (wall, ball, 1, 0, -1)
    assert (contact.a, contact.b, contact.part_a, contact.part_b, contact.normal.x) == approx(expected)
    assert (contact.sensor, contact.step, contact.speed) == (False, 10, approx(6))
    assert contact.point.x == approx(1.47, abs=0.04) and contact.point.y == approx(2, abs=0.5)
    assert contact.other(ball) is wall and contact.other(wall) is ball
    with pytest.raises(InvalidValueError):
        contact.other(space.spawn(Body()))


@pytest.mark.parametrize(("first", "second"), list(itertools.product(MOTIONS, repeat=2)))
@pytest.mark.parametrize("sensors", list(itertools.product([False, True], repeat=2)))
def test_every_pair_reports_but_two_statics_or_two_sensors(space, first, second, sensors):
    older = put(space, Circle(1), motion=first, sensor=sensors[0])
    newer = put(space, Circle(1), (1.9, 0), motion=second, sensor=sensors[1])
    expected = [(newer, older, True) if sensors[1] else (older, newer, sensors[0])]
    if all(sensors) or first == second == "static":
        expected = []
    began, ended = run(space, 3)
    assert [(c.a, c.b, c.sensor) for c in began] == expected and ended == []
    assert older.touching == [newer] * len(expected)
    newer.position = (9, 0)
    assert [(c.a, c.b, c.sensor) for c in run(space, 2)[1]] == expected and older.touching == []


def test_many_parts_make_one_contact_which_ends_after_a_destroy(yard):
    feet = Shape(Circle(0.2, (-1, 0)), Circle(0.2, (1, 0)))
    table = yard.spawn(Body(position=(0, 0.25), name="table"), feet, UserData("oak"))
    began, ended = run(yard, 60)
    assert (len(began), ended) == (1, [])
    yard.destroy(table)
    assert yard.bodies[0].touching == yard.bodies[0].contacts == []
    (ended,) = yard.step().ended
    assert (ended.b, ended.b.user_data, ended.b.name, ended.step) == (table, "oak", "table", 61)
    assert run(yard, 5) == ([], [])


def test_each_sensor_part_reports_each_body_once(space):
    zones = Shape(
        Shape(Circle(2), Circle(3), sensor=True), Circle(0.1, (0, 9)), Shape(TileGrid([[1, 1], [1, 0]]), sensor=True)
    )
    space.spawn(Body("static"), zones)
    visitor = space.spawn(Body(position=(-6, 0.9), velocity=(6, 0)), Shape(Circle(0.4), Circle(0.4, (0.5, 0))))
    began, ended = run(space, 120)
    assert [c.part_a for c in began] == [0, 2] and [c.part_a for c in ended] == [2, 0]
    assert visitor.velocity == (6, 0)


@pytest.mark.parametrize("sleep", [False, True])
@pytest.mark.parametrize("geometry", [Box(1, 1), Circle(0.5)])
def test_a_body_placed_exactly_on_the_floor_does_not_flicker(sleep, geometry):
    world = World(sleep=sleep)
    put(world, Box(40, 1), (0, -0.5))
    for index in range(12):
        put(world, geometry, (index * 1.37 - 8, 0.5), motion="dynamic")
    began, ended = run(world, 120)
    assert (len(began), ended) == (12, [])


CHANGES = {
    "wake": lambda world, floor, box, zone: box.wake(),
    "gravity": lambda world, floor, box, zone: setattr(world, "gravity", (0, -5)),
    "swap": lambda world, floor, box, zone: setattr(box, "shape", Shape(Box(2, 1), Circle(0.3), friction=1)),
    "swap floor": lambda world, floor, box, zone: setattr(floor, "shape", Shape(Box(9, 1))),
    "swap zone": lambda world, floor, box, zone: setattr(zone, "shape", Shape(Box(3, 0.5), sensor=True)),
    "layer": lambda world, floor, box, zone: setattr(box, "layer", world.create_layer("also solid")),
    "matrix": lambda world, floor, box, zone: world.set_layer_collision(box.layer, world.create_layer("x"), False),
    "mass": lambda world, floor, box, zone: setattr(box, "mass", 2),
    "motion": lambda world, floor, box, zone: setattr(box, "motion", "kinematic"),
    "floor's motion": lambda world, floor, box, zone: setattr(floor, "motion", "kinematic"),
    "nudge": lambda world, floor, box, zone: setattr(box, "position", (0.1, box.position.y)),
    "nudge zone": lambda world, floor, box, zone: setattr(zone, "position", (0.1, 1)),
    "neighbours": lambda world, floor, box, zone: [put(world, Circle(0.1), (x, 9)) for x in range(70)],
}


@pytest.mark.parametrize("steps", [20, 90], ids=["awake", "asleep"])
@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_change_that_keeps_the_touch_ends_nothing(yard, change, steps):
    box, zone = put(yard, Box(1, 1), (0, 0.5), motion="dynamic"), put(yard, Circle(0.6), (0, 1), sensor=True)
    began, ended = run(yard, steps)
    assert (len(began), ended, box.sleeping) == (2, [], steps == 90)
    change(yard, yard.bodies[0], box, zone)
    began, ended = run(yard, 90)
    assert ([c for c in began if box in (c.a, c.b)], ended) == ([], []) and box.touching == [yard.bodies[0], zone]


@pytest.mark.parametrize("steps", [20, 90], ids=["awake", "asleep"])
@pytest.mark.parametrize("cause", ["destroy", "matrix", "layer", "clear", "move_to"])
def test_a_forbidden_contact_ends_with_the_next_step(yard, cause, steps):
    props, ghosts, default = yard.create_layer("props"), yard.create_layer("ghosts"), yard.layer("default")
    yard.set_layer_collision(ghosts, default, False)
    box = put(yard, Box(1, 1), (0, 0.5), props, "dynamic")
    put(yard, Circle(0.6), (0, 1), sensor=True)
    yard.step(count=steps)
    {
        "destroy": lambda: yard.destroy(box),
        "matrix": lambda: yard.set_layer_collision(props, default, False),
        "layer": lambda: setattr(box, "layer", ghosts),
        "clear": yard.clear,
        "move_to": lambda: yard.destroy_layer(props, ghosts),
    }[cause]()
    assert [contact.a for contact in yard.step().between(props, default).ended] == [box, box]
    assert run(yard, 5) == ([], [])


def test_between_narrows_and_turns(space):
    coins, players, walls = (space.create_layer(name) for name in ("coins", "players", "walls"))
    coin = put(space, Circle(1), (1, 0), coins, sensor=True)
    player = put(space, Circle(1), layer=players, motion="kinematic")
    player.shape = Shape(Circle(0.1, (0, 9)), Circle(1))
    put(space, Circle(1), (-1.5, 0), walls)
    events = space.step()
    (plain,), (turned,) = events.between(coins, players).began, events.between(players, coins).began
    assert (plain.a, plain.b, plain.part_a, plain.part_b, plain.normal) == (coin, player, 0, 1, (-1, 0))
    assert (turned.a, turned.b, turned.part_a, turned.part_b, turned.normal) == (player, coin, 1, 0, (1, 0))
    assert (turned.point, turned.speed, turned.sensor) == (plain.point, plain.speed, True)
    assert events.between(coins, walls).began == events.between(players, players).began == [] and len(events.began) == 2


def test_bodies_can_be_destroyed_while_looping_over_events(space):
    put(space, Circle(9), sensor=True)
    balls = [put(space, Circle(0.5), (index * 0.9, 0), motion="dynamic") for index in range(4)]
    began = space.step().began
    for contact in began:
        space.destroy(contact.b, missing_ok=True)
    assert not any(ball.alive for ball in balls)
    assert [(c.a, c.b) for c in space.step().ended] == [(c.a, c.b) for c in began] and len(began) == 7


@pytest.mark.parametrize("settings", [{}, {"substeps": 4}, {"sleep": True}, {"simd": False}])
def test_live_contacts_carry_the_weight(settings):
    world = World(**settings)
    floor = put(world, TileGrid([[1, 1, 1, 1], [0, 0, 0, 1]]), (-2, -1))
    lower, upper = (put(world, Box(1, 1), (0, y), motion="dynamic", density=2) for y in (0.5, 1.5))
    zone = put(world, Circle(0.3), (0, 0.5), sensor=True)
    world.step(count=120)
    weight = 2 * 9.81 / 60
    assert lower.touching == [floor, upper, zone] and zone.touching == [lower] and zone.contacts == []
    assert [(c.a, c.b) for c in lower.contacts] == [(lower, floor), (lower, upper)]
    assert [(c.normal.y, c.impulse) for c in lower.contacts] == [
        approx((-1, 2 * weight), 1e-2),
        approx((1, weight), 1e-2),
    ]
    assert [(c.a, c.normal.y, c.impulse) for c in floor.contacts] == [(floor, approx(1), approx(2 * weight, 1e-2))]


def test_a_body_in_a_corner_has_a_contact_for_each_direction():
    world = World(gravity=(5, -5))
    put(world, TileGrid([[1, 1], [0, 1]]), (-1, -1))
    ball = put(world, Circle(0.4), (-0.5, 0.5), motion="dynamic")
    assert len(run(world, 60)[0]) == 1
    assert sorted(tuple(map(round, contact.normal)) for contact in ball.contacts) == [(0, -1), (1, 0)]


def test_a_body_that_has_jumped_has_no_contacts(yard):
    box = put(yard, Box(1, 1), (0, 0.5), motion="dynamic")
    yard.step(count=20)
    box.velocity = (0, 8)
    yard.step()
    assert box.position.y > 0.6 and box.contacts == []


def test_between_refuses_layers_that_cannot_be_meant(space):
    mine, gone = space.create_layer("mine"), space.create_layer("gone")
    space.destroy_layer(gone)
    other = World()
    for layer in (gone, other.create_layer("theirs"), "mine"):
        with pytest.raises(PhysicsError):
            space.step().between(mine, layer)


def _rain_on_two_layers():
    world = World()
    layers = world.create_layer("odd"), world.create_layer("even")
    world.spawn(Body("static", position=(0, -0.5)), Shape(Box(20, 1)), LayerMembership(layers[0]))
    for i in range(6):
        ball = Shape(Circle(0.4), restitution=0.6)
        world.spawn(Body(position=(i // 2 + 0.1 * i, 0.5 + i % 2)), ball, LayerMembership(layers[i % 2]))
    return world, layers


def _told(events):
    return [
        [(c.a.id, c.b.id, c.step, c.point, c.speed, c.impulse) for c in each] for each in (events.began, events.ended)
    ]


def test_events_say_the_same_however_late_they_are_read():
    (prompt, prompt_layers), (late, late_layers) = _rain_on_two_layers(), _rain_on_two_layers()
    start, bodies = late.snapshot(), late.bodies
    wanted, kept = [], []
    for _ in range(8):
        events = prompt.step(count=5)
        wanted.append((_told(events), _told(events.between(*prompt_layers))))
        kept.append(late.step(count=5))
    late.restore(start)
    late.clear()
    late.spawn(Body())
    late.destroy_layer(late_layers[0])
    late.create_layer("heir")
    between = [_told(events.between(*late_layers)) for events in kept if events.ended]
    assert [_told(events) for events in kept] == [whole for whole, _ in wanted]
    assert between == [part for (_, ended), part in wanted if ended] and between
    assert {contact.b for events in kept for contact in events.began} == set(bodies[1:])


def test_between_picks_the_same_contacts_from_read_and_unread_events():
    (read, read_layers), (unread, unread_layers) = _rain_on_two_layers(), _rain_on_two_layers()
    every, lazy = read.step(count=40), unread.step(count=40)
    for first, second in ((0, 1), (1, 0), (0, 0), (1, 1)):
        pair = {read_layers[first], read_layers[second]}
        found = lazy.between(unread_layers[first], unread_layers[second])
        assert len(found.began) == sum({c.a.layer, c.b.layer} == pair for c in every.began)
        assert _told(found) == _told(every.between(read_layers[first], read_layers[second]))
    assert len(every.began) > 6


def test_the_lists_of_events_are_the_users_own():
    world, _ = _rain_on_two_layers()
    events = world.step(count=30)
    events.began.clear()
    events.ended = ["mine"]
    assert events.began == [] and events.ended == ["mine"] and world.events is events
