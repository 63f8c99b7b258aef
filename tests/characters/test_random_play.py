"""Characters move bit for bit alike in the kernel and its twin, in a world and a batch, and after a restore."""

import math
import random

import pytest
from playground import portable
from random_play import Play

from ecs_physics import Snapshot, World, accelerated

SEEDS = range(12 if accelerated else 1)


def history(seed, rounds):
    play, rng = Play(seed), random.Random(seed)
    for _ in range(rounds):
        play.command(rng, play.world)
        if rng.random() < 0.1:
            play.world.gravity = rng.choice([play.stage.out(0, -9.81), play.stage.out(6, 3), (0, 0)])
        events = play.world.step(count=3)
        touches = [(each.a.id, each.b.id, each.point, each.speed) for each in events.began + events.ended]
        touches += [(each.b.id, each.point, each.normal) for body in play.bodies for each in body.contacts]
        forces = [joint.force for joint in play.world.joints]
        yield play.world.state_hash(), touches, forces, play.flags(play.world).tolist()


@pytest.mark.skipif(not accelerated, reason="needs the compiled kernel")
@pytest.mark.parametrize("seed", range(4))
def test_the_twin_gives_the_same_bits(seed):
    expected = list(history(seed, 12))
    with portable():
        assert list(history(seed, 12)) == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_each_copy_of_a_batch_moves_as_a_world_does(seed):
    play = Play(seed)
    for joint in play.world.joints if seed % 2 else ():
        joint.break_force = math.inf
    with play.world.batch(2, threads=2) as batch:
        for number in range(20 if accelerated else 4):
            for maker in (play.world, batch):
                play.command(random.Random(seed * 100 + number), maker)
                maker.step(count=4)
            assert (play.flags(batch)[:, 1] == play.flags(play.world)).all()
        copy = World.from_snapshot(batch.snapshot(1))
        if seed % 2:  # A batch loads no snapshot in which a joint has broken.
            batch.reset()
            batch.load(play.world.snapshot())
        for each in (copy, play.world, batch):
            each.step(count=5)
        assert copy.state_hash() == play.world.state_hash() == World.from_snapshot(batch.snapshot(0)).state_hash()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_restored_world_goes_on_alike(seed):
    plays = Play(seed), Play(seed)
    for number in range(15 if accelerated else 3):
        for play in plays:
            play.command(random.Random(seed * 100 + number), play.world)
        world = plays[1].world
        snapshot = world.snapshot()
        world.step(count=2)
        plays[1].characters[0].jump(3)
        world.restore(Snapshot.from_bytes(snapshot.to_bytes()) if number % 2 else snapshot)
        first, second = (play.world.step(count=4) for play in plays)
        assert plays[0].world.state_hash() == world.state_hash()
        assert (len(first.began), len(first.ended)) == (len(second.began), len(second.ended))
