import copy
import os
import pickle
import random
import subprocess
import sys
from dataclasses import dataclass

import esper
import pytest
from helpers import put
from playground import digest, history, playground
from pytest import approx

import ecs_physics as ep
from ecs_physics import Body, Box, Circle, LayerMembership, Shape, Snapshot, UserData, World

STEPS = 120 if ep.accelerated else 40


@dataclass
class Health:
    points: int
    rival: object = None


def tower(lean, **settings):
    world = World(**settings)
    put(world, Box(60, 1), (0, -0.5))
    for i in range(10):
        world.spawn(Body(position=(lean * i * (-1) ** i, 0.51 + 1.01 * i), name=f"box{i}"), Shape(Box(1, 1)))
    return world


def through_bytes(snapshot):
    return Snapshot.from_bytes(snapshot.to_bytes())


def test_taking_snapshots_changes_no_bit():
    watched, plain = playground(), playground()
    for _ in range(STEPS):
        watched.snapshot()
        assert history(watched, 1) == history(plain, 1)


@pytest.mark.parametrize("age", [0, 1, 25, 70])
def test_every_restore_continues_alike(age):
    world = playground(age)
    world.step(count=age)
    world.body("sleeper2").apply_force((0.1, 0))
    world.advance(0.004)
    world.body("shot").apply_torque(1e-4)
    world.destroy(world.bodies[9])
    snapshot, before = world.snapshot(), world.state_hash()
    futures = []
    for make in (lambda: world.restore(snapshot), lambda: world.restore(through_bytes(snapshot))):
        make()
        assert world.state_hash() == before
        futures.append((digest(world.advance(0.04)), history(world, STEPS)))
    for other in (World.from_snapshot(snapshot), World.from_snapshot(pickle.loads(pickle.dumps(snapshot)))):
        futures.append((digest(other.advance(0.04)), history(other, STEPS)))
    assert futures[0] == futures[1] == futures[2] == futures[3]
    assert len({state for _, state in futures[0][1]}) == STEPS


@pytest.mark.parametrize("kernel", ["0", "1"])
def test_another_process_continues_alike(kernel):
    world = playground()
    world.step(count=60)
    snapshot = world.snapshot()
    script = """
import sys, ecs_physics as ep
world = ep.World.from_snapshot(ep.Snapshot.from_bytes(sys.stdin.buffer.read()))
print(len(world.step(count=60).began), world.state_hash())
"""
    environment = os.environ | {"ECS_PHYSICS_KERNEL": kernel, "PYTHONHASHSEED": "7"}
    result = subprocess.run(
        [sys.executable, "-c", script], input=snapshot.to_bytes(), env=environment, capture_output=True
    )
    assert result.stdout.decode().split() == [str(len(world.step(count=60).began)), world.state_hash()]


def give_input(world, seed):
    rng = random.Random(seed)
    loose = [body for body in world.bodies if body.motion == "dynamic" and not body.name]
    rng.choice(loose).apply_force((rng.uniform(-9, 9), 0))
    match rng.randrange(12):
        case 0:
            put(world, Circle(0.3), (rng.uniform(-9, 9), 1), world.layer("props"), "dynamic")
        case 1:
            world.destroy(rng.choice(loose))
        case 2:
            world.set_layer_collision(world.layer("props"), world.layer("ghosts"), rng.random() < 0.5)
        case 3:
            dict(world.each(ep.Character))[world.body("hero").entity][0].jump(4)
        case 4:
            a, b = rng.sample(loose, 2)
            world.connect(ep.Rope(a, b, a.position, b.position, break_force=30))
        case 5:
            rng.choice(loose).shape = Shape(Box(0.5, 0.5))
        case 6:
            world.set_body_collision(*rng.sample(loose, 2), False)


def test_a_peer_that_guesses_wrong_and_rolls_back_stays_equal():
    steady, guessing = playground(), playground()
    for frame in range(STEPS):
        confirmed = guessing.snapshot()
        for guess in range(frame % 3):
            give_input(guessing, f"wrong {frame} {guess}")
            guessing.destroy_layer(guessing.create_layer("doubt"))
            guessing.step()
        guessing.restore(confirmed)
        for world in (steady, guessing):
            give_input(world, frame)
        assert history(steady, 1) == history(guessing, 1), frame


@pytest.mark.parametrize("sleep", [False, True])
def test_a_restore_at_every_step_leaves_a_stack_standing(sleep):
    world = tower(0.001, sleep=sleep)
    world.step(count=120)
    for _ in range(4 * STEPS):
        world.restore(world.snapshot())
        assert digest(world.step()) == ([], [], [])
    assert world.body("box9").position == approx((0, 9.5), abs=0.2)


def restored_and_plain(make, steps):
    restored, plain = make(), make()
    for _ in range(steps):
        restored.restore(restored.snapshot())
        yield history(restored, 1)[0], history(plain, 1)[0], restored, plain


def test_joints_and_flight_do_not_drift_at_all():
    def make():
        world, link = World(), None
        for i in range(8):
            link, above = put(world, ep.Triangle((0, 0), (0.5, 0), (0, 0.1)), (0.7 * i, 0), motion="dynamic"), link
            world.connect(ep.Hinge(link, above, (0.7 * i, 0), limits=(-0.6, 0.6)))
        world.connect(ep.Spring(link, None, link.position, (5, 2), frequency=0.3))
        world.spawn(Body(velocity=(1, 9), angular_velocity=3, linear_damping=0.5))
        return world

    for restored, plain, _, _ in restored_and_plain(make, STEPS):
        assert restored == plain


def test_a_landed_box_is_pushed_out_and_falls_asleep_on_time():
    def make():
        world = World(sleep=True)
        put(world, Box(9, 1), (0, -0.5))
        put(world, Box(1, 1), (0, 3), motion="dynamic")
        return world

    for _, _, restored, plain in restored_and_plain(make, 100):
        ours, theirs = restored.bodies[1], plain.bodies[1]
        assert ours.position == approx(tuple(theirs.position), abs=1e-3) and ours.sleeping == theirs.sleeping
        assert [c.impulse for c in ours.contacts] == approx([c.impulse for c in theirs.contacts], rel=0.01, abs=1e-3)
    assert ours.sleeping


def test_sleepers_stay_asleep_and_wake_together():
    world = playground()
    world.step(count=90)
    other = World.from_snapshot(through_bytes(world.snapshot()))
    sleepers = [other.body(f"sleeper{i}") for i in range(3)]
    assert all(body.sleeping for body in sleepers) and len(sleepers[1].contacts) == 2
    sleepers[0].wake()
    assert not any(body.sleeping for body in sleepers)


def test_a_body_half_way_through_a_one_way_platform_goes_on():
    def make():
        world = World()
        put(world, Box(4, 0.1), (0, 1.95), one_way=(0, 1))
        world.spawn(Body(position=(0, 0.5), velocity=(0, 6.1), fixed_rotation=True), Shape(Box(1, 1)))
        return world

    for restored, plain, _, _ in restored_and_plain(make, 90):
        assert restored == plain and not restored[0][0]


def test_a_handle_is_alive_exactly_if_the_snapshot_holds_it():
    world = tower(0)
    layer, health = world.create_layer("extra"), Health(3)
    top = world.spawn(Body(position=(0, 12)), Shape(Box(1, 1)), LayerMembership(layer), UserData(["a"]), health)
    joint = world.connect(ep.Weld(top, None))
    group, snapshot = world.group(), world.snapshot()
    top.user_data.append("b")
    world.destroy(top)
    world.destroy_layer(layer)
    late, late_layer = world.spawn(Body()), world.create_layer("late")
    late_joint = world.connect(ep.Weld(late, None))
    for source in (snapshot, through_bytes(snapshot)):
        world.restore(source)
        assert [each.alive for each in (top, layer, joint, late, late_layer, late_joint)] == [True] * 3 + [False] * 3
        assert world.raycast((0, 20), (0, 0), layer).body is top and top.user_data == ["a", "b"]
        assert world.each(Health) == [(top.entity, (health,))] and group.entities()[-1] == top.entity
        world.destroy(top)
        heir = world.spawn(Body())
        assert heir.id == late.id and heir.generation > late.generation
    with pytest.raises(ep.StaleHandleError):
        _ = late.position


def test_another_worlds_snapshot_keeps_only_the_handles_that_were_spawned_alike():
    ours, theirs = tower(0), tower(0)
    shared, own = ours.body("box3"), ours.spawn(Body(position=(5, 5)), UserData("ours"))
    theirs.spawn(Body(position=(7, 7)))
    ours.restore(through_bytes(theirs.snapshot()))
    assert shared.alive and not own.alive and ours.bodies[-1].user_data is None


def test_a_restore_undoes_plain_esper_calls_in_an_attached_world():
    esper.switch_world("rollback")
    try:
        with World.attach(gravity=(0, 0)) as world:
            shape, body, own = Shape(Circle(1)), Body(), esper.create_entity(Health(1))
            entity = esper.create_entity(body, shape)
            snapshot = world.snapshot()
            esper.add_component(entity, Shape(Box(9, 9)))
            late = esper.create_entity(Body())
            world.restore(snapshot)
            esper.process()
            assert esper.component_for_entity(entity, Shape) is shape and world.bodies == [body]
            assert esper.entity_exists(own) and not esper.entity_exists(late)
            esper.clear_database()
            world.restore(snapshot)
            assert esper.get_components(Body, Shape) == [(body.entity, (body, shape))]
    finally:
        esper.switch_world("default")
        esper.delete_world("rollback")


def test_an_end_that_is_pending_still_comes_and_names_its_body():
    world = tower(0)
    world.step(count=60)
    world.destroy(world.body("box9"))
    other = World.from_snapshot(through_bytes(world.snapshot()))
    (ended,) = other.step().ended
    assert (ended.a.name, ended.b.name, ended.b.alive, ended.b.layer.name) == ("box8", "box9", False, "default")


def test_a_destroyed_body_is_named_as_it_was_though_it_has_lived_again_since():
    world = tower(0)
    world.step(count=60)
    top, before = world.body("box9"), world.snapshot()
    world.destroy(top)
    after = world.snapshot()
    world.restore(before)
    top.name, top.layer = "renamed", world.create_layer("other")
    world.restore(after)
    assert world.step().ended[0].b is top and (top.name, top.layer.name) == ("box9", "default")


def test_a_system_sees_the_events_of_the_step_before_the_snapshot():
    class Reaper(esper.Processor):
        def process(self, dt):
            for contact in world.events.began:
                world.destroy(contact.b)

    world = World()
    put(world, Circle(1), sensor=True)
    victim = put(world, Circle(1), motion="dynamic")
    world.add_system(Reaper())
    world.step()
    snapshot = world.snapshot()
    for _ in range(2):
        world.step(count=3)
        assert not victim.alive
        world.restore(snapshot)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_a_copy_brings_the_users_things_and_the_handles_copied_with_it(clone):
    world = playground()
    gone = world.spawn(Body(name="gone"), UserData("was here"))
    world.destroy(gone)
    hero, character = world.each(Body, ep.Character)[0][1]
    body = world.spawn(Body(), Health(5, rival=hero), UserData({"world": world}))
    world.step(count=20)
    handles = body, character, world.joints[0], ep.QueryFilter(world.layer("props"), ignore=hero), gone, world.group()
    (twin, character, joint, chosen, gone, group), other = clone((handles, world))
    assert twin is other.bodies[-1] and twin.id == body.id and twin.user_data["world"] is other
    assert other.each(Health)[0][1][0] == Health(5, other.body("hero")) and other.each(ep.Character)[0][1] == (
        character,
    )
    assert joint is other.joints[0] and chosen == ep.QueryFilter(other.layer("props"), ignore=other.body("hero"))
    assert (gone.alive, gone.user_data, list(group.bodies)) == (False, "was here", other.bodies)
    copied, queries = clone((world, world.queries))
    assert queries is copied.queries
    assert history(other, 20) == history(world, 20)


def test_the_hash_knows_motion_and_nothing_of_entities():
    plain, renumbered = World(), World()
    renumbered.destroy(renumbered.spawn(Body()))
    a, b = plain.spawn(Body(position=(0.0, 1))), renumbered.spawn(Body(position=(-0.0, 1)))
    assert a.entity != b.entity and plain.state_hash() == renumbered.state_hash()
    b.angular_velocity = 5e-324
    assert plain.state_hash() != renumbered.state_hash()


def test_a_walkers_contacts_are_the_same_after_a_restore(yard):
    character = ep.Character()
    walker = yard.spawn(Body("kinematic", position=(0, 0.51)), Shape(Box(1, 1)), character)
    character.move = (3, 0)
    yard.step(count=60)
    before = walker.contacts
    yard.restore(yard.snapshot())
    assert walker.contacts == before and before[0].point.x == approx(3, abs=0.6)
