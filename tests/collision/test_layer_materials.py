"""Materials for pairs of layers, against Coulomb's and Newton's laws."""

import pytest
from pytest import approx

import ecs_physics as ep
from ecs_physics import Body, Box, Circle, LayerMembership, Shape, Snapshot, World


def rink(**settings):
    world = World(**settings)
    ice, skates = world.create_layer("ice"), world.create_layer("skates")
    world.spawn(Body("static", position=(0, -0.5)), Shape(Box(99, 1)), LayerMembership(ice))
    return world, ice, skates


def test_friction_is_the_pairs_own_until_it_is_mixed_again():
    world, ice, skates = rink()
    skate, boot = (
        world.spawn(Body(position=(x, 0.25), velocity=(12, 0)), Shape(Box(1, 0.5)), *more)
        for x, more in ((9, [LayerMembership(skates)]), (-19, []))
    )
    world.set_layer_material(skates, ice, friction=0.1)
    world.step(count=60)
    assert (skate.velocity.x, boot.velocity.x) == approx((12 - 0.981, 12 - 5.886), abs=0.02)
    assert world.layer_material(ice, skates) == (0.1, None) and world.layer_material(ice, ice) == (None, None)
    world.set_layer_material(ice, skates)
    world.step(count=60)
    assert skate.velocity.x == approx(12 - 0.981 - 5.886, abs=0.04)


def test_a_change_wakes_what_it_lets_slide():
    world, ice, skates = rink(sleep=True, gravity=(2, -9))
    skate = world.spawn(Body(position=(0, 0.25)), Shape(Box(1, 0.5)), LayerMembership(skates))
    world.step(count=60)
    assert skate.sleeping
    world.set_layer_material(ice, skates, friction=0)
    world.step(count=60)
    assert skate.velocity.x == approx(2, rel=0.01)


def test_a_bounce_is_just_as_it_is_with_bouncy_shapes():
    def play(own):
        world, ice, balls = rink()
        for other in (ice, balls) if not own else ():
            world.set_layer_material(balls, other, restitution=0.9)
        for x, speed in ((0, 9), (3, -20), (5, 1)):
            ball = Body(position=(x, 1 + x / 20), velocity=(speed, -2))
            world.spawn(ball, Shape(Circle(0.3), restitution=0.9 * own), LayerMembership(balls))
        world.step(count=120)
        return world.state_hash()

    assert play(own=True) == play(own=False)


def test_it_is_in_snapshots_scenes_and_batches_and_goes_with_its_layer(tmp_path):
    world, ice, skates = rink()
    world.spawn(Body(position=(0, 1), velocity=(5, 0)), Shape(Box(1, 0.5)), LayerMembership(skates))
    plain = world.snapshot()
    world.set_layer_material(ice, skates, friction=0.05, restitution=0.5)
    world.save(tmp_path / "rink.json")
    batch, copies = world.batch(2), [World.load(tmp_path / "rink.json")]
    copies.append(World.from_snapshot(Snapshot.from_bytes(world.snapshot().to_bytes())))
    for each in (world, batch, *copies):
        each.step(count=90)
    assert {each.state_hash() for each in (*copies, World.from_snapshot(batch.snapshot(0)))} == {world.state_hash()}
    with pytest.raises(ep.InvalidValueError, match=r"layer materials.*friction"):
        batch.load(plain)
    copies[1].destroy_layer(copies[1].layer("skates"), copies[1].layer("ice"))
    assert copies[1].layer_material(copies[1].layer("ice"), copies[1].create_layer("new")) == (None, None)
    world.restore(plain)
    with pytest.raises(ep.InvalidValueError, match="restitution"):
        world.set_layer_material(ice, skates, friction=1, restitution=-1)
    assert world.layer_material(ice, skates) == (None, None)
