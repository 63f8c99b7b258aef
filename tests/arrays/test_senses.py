"""What groups sense, against single queries and against the balance of momentum."""

import contextlib

import numpy as np
import pytest
from playground import portable
from pytest import approx

import ecs_physics as ep
from ecs_physics import Body, Box, Capsule, Chain, Circle, LayerMembership, Shape, World

ANGLES = np.linspace(-3, 3, 9)


@pytest.fixture(params=["usual", "twin"])
def either_engine(request):
    with portable() if request.param == "twin" else contextlib.nullcontext():
        yield


def crowd():
    """Bodies in three groups and in none, on bumpy ground that has a group too."""
    rng, world = np.random.default_rng(4), World()
    land, things = world.create_layer("land"), world.create_layer("things")
    ground = Shape(Chain([(x / 3 - 6, x % 2 / 5) for x in range(37)]))
    world.spawn(Body("static", collision_group=0), ground, LayerMembership(land))
    for index in range(14):
        part = [Circle(0.4), Box(1, 0.5), Capsule((-0.4, 0), (0.4, 0), 0.2), ep.Segment((0, -0.5), (0, 0.5))][index % 4]
        eye = Shape(Circle(0.9), sensor=True, layer=land)
        body = Body(
            position=rng.uniform((-4, 0), (4, 2)), angle=index, collision_group=[None, 0, 1, -5, None][index % 5]
        )
        world.spawn(body, Shape(part, *[eye] * (index == 6)), LayerMembership(things))
    return world, world.group(world.bodies[1:])


@pytest.mark.parametrize("ignore_group", [False, True])
def test_a_groups_hits_are_those_of_single_scans(ignore_group, either_engine):
    world, group = crowd()
    options = {"offset": (0.1, 0.2), "ignore_group": ignore_group}
    batch = world.batch(2).group(group.bodies).scan_hits(ANGLES, 4, **options)
    for _ in range(30 if ep.accelerated else 1):  # By then the ground has a grid for rays.
        hits = group.scan_hits(ANGLES, 4, **options)
    assert np.array_equal(group.scan(ANGLES, 4, **options), hits.distance)
    for row, body in enumerate(group.bodies):
        is_grouped = ignore_group and body.collision_group is not None
        hidden = [each for each in world.bodies if is_grouped and each.collision_group == body.collision_group]
        world.group(hidden).set_enabled(False)
        wanted = world.scan(body.to_world((0.1, 0.2)), body.angle + ANGLES, 4, {"ignore": body})
        world.group(hidden).set_enabled(True)
        for name in ("hit", "entity", "layer", "point", "normal", "distance", "fraction"):
            assert np.array_equal(getattr(hits, name)[row], getattr(wanted, name)), name
            assert np.array_equal(getattr(batch, name)[1, row], getattr(wanted, name)), name


def test_overlapping_is_a_query_of_each_bodys_solid_parts(either_engine):
    world, group = crowd()
    for filter in (None, world.layer("land"), {"ignore": world.bodies[2], "layers": world.layer("things")}):
        wanted = [
            bool({*world.overlap(each.shape.parts[0], each.position, filter, angle=each.angle)} - {each})
            for each in group.bodies
        ]
        assert group.overlapping(filter).tolist() == wanted and 0 < sum(wanted) < len(wanted)
        assert world.batch(2).group(group.bodies).overlapping(filter).tolist() == [wanted] * 2


def test_touching_pairs_are_each_bodys_touching(either_engine):
    world, group = crowd()
    batch, others = world.batch(2), world.bodies[::-2]
    world.step(count=3), batch.step(count=3, where=np.array([False, True]))
    wanted = [[other in body.touching for other in others] for body in group.bodies]
    assert group.touching_pairs(world.group(others)).tolist() == wanted and np.any(wanted)
    pairs = batch.group(group.bodies).touching_pairs(batch.group(others))
    assert pairs[1].tolist() == wanted and not pairs[0].any()
    assert group.touching_pairs(world.group([])).shape == (14, 0)
    for other, error in (batch.group(others), ep.ForeignHandleError), (others, ep.InvalidValueError):
        with pytest.raises(error, match="other"):
            group.touching_pairs(other)


@pytest.mark.parametrize("settings", [{}, {"substeps": 2}, {"length_unit": 50, "gravity": (100, -400)}])
@pytest.mark.parametrize("is_jointed", [False, True])
def test_the_contact_forces_account_for_every_change_of_momentum(settings, is_jointed, either_engine):
    world = World(**settings)
    unit, gravity = world.length_unit, np.array(world.gravity)
    world.spawn(Body("static", angle=0.2), Shape(Box(99 * unit, unit), friction=0.5))
    places = [(each * unit).rotated(0.2) for each in (ep.Vec2(0, 0.8), ep.Vec2(0.1, 1.3))]
    bodies = [
        world.spawn(Body(position=at, angle=0.2, velocity=(3 * unit, 0)), Shape(Box(unit, 0.4 * unit))) for at in places
    ]
    if is_jointed:
        world.connect(ep.Hinge(*bodies, places[1]))
    group, pushed = world.group(bodies), 0
    for step in range(40):
        before, dt = group.velocities(), [1 / 60, 1 / 100][step % 2]
        world.step(dt)
        gained, forces = (
            group.masses()[:, None] * ((group.velocities() - before) / dt - gravity),
            group.contact_forces(),
        )
        if is_jointed:
            gained, forces = gained.sum(axis=0), forces.sum(axis=0)
        assert forces == approx(gained, abs=0.03 * np.abs(gained).max() + 1e-6)
        pushed += np.abs(forces).max() > unit
    assert pushed > 20


def test_a_sleeping_stack_on_a_slope_still_has_its_weight_and_a_filter_picks_who_pushes():
    world = World(sleep=True)
    ground = world.spawn(Body("static", angle=0.2), Shape(Box(9, 1)), LayerMembership(world.create_layer("land")))
    boxes = [
        world.spawn(Body(position=ground.to_world((0, y)), angle=0.2, mass=2), Shape(Box(2, 0.5))) for y in (0.75, 1.25)
    ]
    group = world.group([ground, *boxes])
    assert not group.contact_forces().any()
    world.step(count=120)
    assert boxes[0].sleeping
    for each in group, World.from_snapshot(ep.Snapshot.from_bytes(world.snapshot().to_bytes())).group():
        assert each.contact_forces() / 9.81 == approx(np.array([(0, -4), (0, 2), (0, 2)]), abs=0.01)
    assert group.contact_forces(ground.layer)[:, 1] / 9.81 == approx([0, 4, 0], abs=0.01)
    assert group.contact_forces({"ignore": ground})[:, 1] / 9.81 == approx([-4, -2, 2], abs=0.01)


@pytest.mark.parametrize("substeps", [None, 4])
def test_contacts_that_end_within_the_step_count_too(substeps, either_engine):
    world = World(substeps=substeps)
    turns = np.linspace(np.pi, 2 * np.pi, 90)
    world.spawn(Body("static"), Shape(Chain(3 * np.column_stack([np.cos(turns), np.sin(turns)]))))
    starts = [((-2, -1.8), (3, -3), 0), ((1, -2.2), (0, -5), 0.8)]
    balls = [
        world.spawn(Body(position=at, velocity=velocity, mass=1), Shape(Circle(0.3), restitution=bounce))
        for at, velocity, bounce in starts
    ]
    group, batch, impulses = world.group(balls), world.batch(1), 0
    before = group.velocities()
    for _ in range(15):
        world.step(), batch.step()
        saved = World.from_snapshot(ep.Snapshot.from_bytes(batch.snapshot(0).to_bytes()))
        assert np.array_equal(saved.group(saved.bodies[1:]).contact_forces(), group.contact_forces())
        impulses += group.contact_forces() * world.dt
    assert impulses == approx(group.velocities() - before - world.time * np.array(world.gravity), abs=0.02)
    assert np.all(impulses[:, 1] > 2)
