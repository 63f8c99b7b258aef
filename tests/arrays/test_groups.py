"""A world's body groups and joint groups, against the bodies' and the joints' own members."""

import copy
import math
import pickle

import esper
import numpy as np
import pytest
from helpers import LOOSE
from playground import playground

import ecs_physics as ep
from ecs_physics import Body, Box, Circle, LayerMembership, QueryFilter, Shape, Snapshot, World

ANGLES = np.linspace(-3, 3, 11)


@pytest.mark.parametrize("seed", range(4))
def test_a_layers_group_follows_its_members(seed):
    rng, world = np.random.default_rng(seed), World()
    layers = world.create_layer("bots"), world.create_layer("rest")
    group, saved = world.group(layer=layers[0]), world.snapshot()
    for _ in range(250):
        member, move = LayerMembership(layers[rng.integers(2)]), rng.integers(10) if world.bodies else 0
        new, old = Body(position=rng.random(2)), rng.choice(world.bodies or [None])
        if move < 2:
            world.spawn(new, member)
        elif move == 2:
            world.destroy(old)
        elif move == 3:
            old.layer = member.layer
        elif move < 8:
            with world.context():
                if move == 4:
                    esper.create_entity(new, member)
                elif move == 5:
                    esper.add_component(old.entity, member)
                elif move == 6:
                    esper.delete_entity(old.entity, immediate=True)
                elif old.get(LayerMembership):
                    esper.remove_component(old.entity, LayerMembership)
        elif move == 8:
            saved = world.snapshot()
        else:
            world.restore(saved if rng.integers(2) else Snapshot.from_bytes(saved.to_bytes()))
        expected = [body for body in world.bodies if body.layer is layers[0]]
        assert list(group.bodies) == expected and len(group) == len(expected)
        assert group.positions().tolist() == [list(body.position) for body in expected]
        assert group.entities().tolist() == [body.entity for body in expected]
    world.clear()
    group.set_velocities((1, 0))
    assert group.scan(ANGLES, 1).shape == (0, 11) and group.touching().shape == (0,)


def test_a_layers_group_follows_any_number_of_changes_between_two_reads():
    rng, world = np.random.default_rng(0), World()
    layers = world.create_layer("bots"), world.create_layer("rest")
    group, bodies = world.group(layer=layers[0]), [world.spawn(Body()) for _ in range(90)]
    for count in range(90):
        for body in rng.choice(bodies, count, replace=False):
            body.layer = layers[body.layer is layers[0]]
        assert group.bodies == tuple(body for body in bodies if body.layer is layers[0])


def test_a_layers_group_follows_an_esper_game():
    with World.attach() as world:
        layer, body = world.create_layer("bots"), Body()
        group, entity = world.group(layer=layer), esper.create_entity(body, LayerMembership(layer))
        assert group.bodies == (body,)
        esper.delete_entity(entity)
        esper.process()
        assert group.positions().shape == (0, 2)


def test_a_layers_group_is_stale_only_when_the_layer_is():
    world = World()
    layer, heir = world.create_layer("bots"), world.create_layer("heir")
    world.spawn(Body(), LayerMembership(layer))
    group, heirs, saved = world.group(layer=layer), world.group(layer=heir), world.snapshot()
    world.destroy_layer(layer, heir)
    world.spawn(Body(), LayerMembership(world.create_layer("next")))
    for call in group.positions, group.touching, lambda: len(group), lambda: group.bodies:
        with pytest.raises(ep.StaleHandleError):
            call()
    assert len(heirs) == 1
    world.restore(saved)
    assert (len(group), len(heirs)) == (1, 0)
    with pytest.raises(ep.InvalidValueError, match="either"):
        world.group([], layer=heir)
    with pytest.raises(ep.ForeignHandleError):
        World().group(layer=heir)
    world.close()
    with pytest.raises(ep.StaleHandleError):
        group.positions()


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda things: pickle.loads(pickle.dumps(things))])
def test_groups_are_pickled_with_their_world(duplicate):
    world, joints = machine()
    layer = world.create_layer("bots")
    again, group, motors = duplicate((world, world.group(layer=layer), world.joint_group(joints)))
    body = again.spawn(Body(), LayerMembership(again.layer("bots")))
    assert group.bodies == (body,) and list(motors.joints) == again.joints


@pytest.mark.parametrize("seed", range(2))
def test_contact_flags_are_those_of_the_bodies_and_the_events(seed):
    world = playground(seed)
    group, (level, props, _, eyes) = world.group(), map(world.layer, ("level", "props", "ghosts", "eyes"))
    floor, hero, every = world.bodies[0], world.body("hero"), set(world.layers)
    filters = [
        (None, every, None),
        (0, every, None),
        (level, {level}, None),
        ([props, eyes], {props, eyes}, None),
        (eyes.mask, {eyes}, None),
        ({"ignore": floor}, every, floor),
        ({"layers": [level, eyes], "ignore": hero}, {level, eyes}, hero),
        (QueryFilter(mask=level.mask | props.mask, ignore=floor), {level, props}, floor),
    ]
    touches, seen = {}, 0
    for turn in range(50):
        events = world.advance(0.03) if turn % 3 else world.step()
        began = [side for contact in events.began for side in sides_of(contact)]
        changes = [(each.step, 1, each) for each in events.began] + [(each.step, -1, each) for each in events.ended]
        for _, change, contact in changes:
            for side in sides_of(contact):
                touches[side] = touches.get(side, 0) + change
        open_now = [side for side, count in touches.items() if count]
        assert group.touching().tolist() == [bool(body.touching) for body in group.bodies]
        assert group.sleeping().tolist() == [body.sleeping for body in group.bodies]
        for given, layers, ignored in filters:
            for flags, sides in (group.began(given), began), (group.touching(given), open_now):
                met = {own for own, other, layer in sides if layer in layers and other is not ignored}
                assert flags.tolist() == [body in met for body in group.bodies]
        seen += len(began)
    assert seen > 20


def sides_of(contact):
    """Each body, with the other and the layer of the other's part."""
    part = contact.a.shape.parts[contact.part_a]
    return (contact.a, contact.b, contact.b.layer), (
        contact.b,
        contact.a,
        getattr(part, "layer", None) or contact.a.layer,
    )


def test_a_contact_with_a_destroyed_body_has_begun_but_no_longer_touches():
    world = World()
    coins = world.create_layer("coins")
    coin = world.spawn(Body("static"), Shape(Circle(1), sensor=True), LayerMembership(coins))
    group = world.group([world.spawn(Body(), Shape(Circle(1)))])
    world.step()
    world.destroy(coin)
    assert group.began(coins).all() and not group.touching().any()
    world.destroy_layer(coins)
    assert group.began().all() and not group.began(world.create_layer("keys")).any()


def litter():
    world, rng = World(sleep=True), np.random.default_rng(3)
    world.spawn(Body("static", position=(0, -3)), Shape(ep.TileGrid(rng.random((9, 40)) < 0.2, (0.3, 0.3), (-6, -3))))
    for index, at in enumerate(rng.uniform(-4, 4, (20, 2))):
        motion = "kinematic" if index == 4 else "dynamic"
        body = Body(motion, position=at, angle=index, fixed_rotation=index == 5)
        world.spawn(body, Shape(LOOSE[index % 8]), LayerMembership(world.layers[0]))
    return world


@pytest.mark.parametrize("stepping", [lambda world: world.step(count=3), lambda world: world.advance(0.011)])
def test_torques_and_points_act_as_each_bodys_own_methods_do(stepping):
    ours, theirs, rng = litter(), litter(), np.random.default_rng(4)
    group = ours.group()
    for _ in range(8):
        forces, impulses, points = rng.uniform(-1, 1, (3, len(group), 2))
        torques = rng.uniform(-1, 1, len(group))
        group.apply_forces(forces, points), group.apply_torques(torques), group.apply_impulses(impulses / 9, points[0])
        for body, force, impulse, point, torque in zip(theirs.bodies, forces, impulses, points, torques, strict=True):
            body.apply_force(force, point), body.apply_torque(torque), body.apply_impulse(impulse / 9, points[0])
        stepping(ours), stepping(theirs)
        assert ours.state_hash() == theirs.state_hash()
    for call in group.apply_forces, group.apply_impulses:
        for bad in (np.nan, 0), points[:3]:
            with pytest.raises(ep.InvalidValueError, match="points"):
                call((1, 1), bad)
    assert ours.snapshot().to_bytes() == theirs.snapshot().to_bytes()


@pytest.mark.parametrize("turn", [True, False])
def test_a_groups_scan_is_a_scan_from_each_body(turn):
    world = litter()
    lit = world.create_layer("lit")
    for body in world.bodies[::2]:
        body.layer = lit
    for given in None, lit:
        fans = [
            world.scan(body.to_world((0.2, -0.1)), body.angle * turn + ANGLES, 6, QueryFilter(given, ignore=body))
            for body in world.bodies
        ]
        found = world.group().scan(ANGLES, 6, given, offset=(0.2, -0.1), turn=turn)
        assert np.array_equal(found, [fan.distance for fan in fans])
    with pytest.raises(ep.FilterError, match="cannot ignore"):
        world.group().scan(ANGLES, 6, {"ignore": world.bodies[0]})


def test_many_scans_are_a_scan_from_each_pose():
    world, poses = litter(), np.random.default_rng(5).uniform(-5, 5, (40, 3))
    for given in None, {"ignore": world.bodies[0]}:
        fans = [world.scan(pose[:2], pose[2] + ANGLES, 6, given).distance for pose in poses]
        assert np.array_equal(world.scan_many(poses[:, :2], poses[:, 2], ANGLES, 6, given), fans)
    assert world.scan_many((0, 0), poses[:, 2], ANGLES, 6).shape == (40, 11)
    assert world.scan_many(poses[:, :2], 0, ANGLES, 6).shape == (40, 11)
    assert world.scan_many([], [], ANGLES, 6).shape == world.scan_many([], 0, ANGLES, 6).shape == (0, 11)
    good = {"origins": poses[:, :2], "headings": poses[:, 2], "angles": ANGLES, "distance": 6}
    for name, bad in ("origins", poses), ("headings", [0, 1]), ("angles", [np.nan]), ("distance", math.inf):
        with pytest.raises(ep.InvalidValueError, match=name):
            world.scan_many(**good | {name: bad})


def machine(bend=0.0):
    world = World(gravity=(0, -1), sleep=True)
    a, b, c, d, e, f = (
        world.spawn(Body(position=(2 * x, 0), angle=x * (0.3 + bend), name=str(x)), Shape(Box(1, 0.5, (0.1, 0))))
        for x in range(6)
    )
    joints = [
        ep.Hinge(a, None, (0, 0), limits=(-2, 2)),
        ep.Hinge(b, a, (1, 0), motor_speed=1, max_torque=5),
        ep.Slider(c, b, (1, 1), limits=(-1, 1)),
        ep.Slider(d, None, (0, 1), motor_speed=0),
        ep.Wheel(e, d, (0, 1)),
        ep.Wheel(f, None, (0, 1), motor_speed=0),
    ]
    return world, list(map(world.connect, joints))


def effort_name(joint):
    return "max_force" if isinstance(joint, ep.Slider) else "max_torque"


def test_a_joint_group_reads_and_drives_as_the_joints_properties_do(tmp_path):
    (ours, joints), (theirs, others), rng = machine(), machine(), np.random.default_rng(6)
    group = ours.joint_group(joints)
    for turn in range(12):
        speeds, efforts = rng.uniform(-1, 1, 6) * (turn % 4 > 0), rng.uniform(1, 9, 6) if turn % 3 == 1 else None
        group.set_motors(speeds, efforts)
        for index, joint in enumerate(others):
            joint.motor_speed = speeds[index]
            if efforts is not None:
                setattr(joint, effort_name(joint), efforts[index])
        for world in ours, theirs:
            world.step(count=[5, 120][turn % 4 == 0])
        assert ours.state_hash() == theirs.state_hash()
        assert group.positions()[:4].tolist() == [joints[0].angle, joints[1].angle, joints[2].offset, joints[3].offset]
        assert group.speeds()[:4].tolist() == [joint.speed for joint in joints[:4]]
        assert group.speeds()[4] == joints[4].a.angular_velocity - joints[4].b.angular_velocity
        assert group.positions()[5] == pytest.approx(joints[5].a.angle - 1.5)
    saved = ours.snapshot()
    ours.save(tmp_path / "machine.json")
    group.set_motors(7, 7)
    assert {joint.motor_speed for joint in joints} == {getattr(joint, effort_name(joint)) for joint in joints} == {7}
    ours.restore(saved)
    for world in (
        ours,
        World.load(tmp_path / "machine.json"),
        World.from_snapshot(Snapshot.from_bytes(saved.to_bytes())),
    ):
        for one, other in zip(world.joints, others, strict=True):
            assert one.motor_speed == other.motor_speed
            assert getattr(one, effort_name(one)) == getattr(other, effort_name(other))


def test_motor_efforts_are_those_that_hold_the_loads():
    world = World()
    arm, lift = (world.spawn(Body(position=(x, 0), mass=2), Shape(Box(1, 1))) for x in (3, 9))
    group = world.joint_group(
        [world.connect(ep.Hinge(arm, None, (0, 0))), world.connect(ep.Slider(lift, None, (0, 1)))]
    )
    assert not group.motor_efforts().any()
    group.set_motors(0)
    world.step(count=30)
    assert group.motor_efforts() == pytest.approx([2 * 9.81 * 3, 2 * 9.81], rel=0.01)
    group.set_motors(0, [10, 5])
    world.step(count=3)
    assert group.motor_efforts() == pytest.approx([10, 5], rel=0.01)


def test_a_joint_group_follows_a_saved_game_with_other_rest_angles():
    (world, joints), (other, _) = machine(), machine(bend=0.2)
    group = world.joint_group(joints)
    group.positions()
    world.restore(other.snapshot(), match="name")
    assert group.positions()[1] == joints[1].angle == 0


def test_a_joint_group_refuses_bad_members_and_values_and_goes_stale():
    world, joints = machine()
    weld, group, saved = world.connect(ep.Weld(*world.bodies[4:])), world.joint_group(joints), world.snapshot()
    for members, cause in ([weld], "a Hinge"), (joints[:1] * 2, "twice"), (joints[0], "list"), (machine()[1], r"\[0\]"):
        with pytest.raises(ep.PhysicsError, match=cause):
            world.joint_group(members)
    for values, cause in ([np.nan], "speeds"), ([[1, 2]], "speeds"), ([1, -1], "max_efforts"), ([1, np.nan], "max_eff"):
        with pytest.raises(ep.InvalidValueError, match=cause):
            group.set_motors(*values)
    assert world.snapshot().to_bytes() == saved.to_bytes()
    world.destroy(joints[2])
    for call in group.positions, group.speeds, group.motor_efforts, lambda: group.set_motors(0):
        with pytest.raises(ep.StaleHandleError):
            call()
    world.restore(saved)
    assert group.speeds().shape == (6,) and world.joint_group([]).positions().shape == (0,)
