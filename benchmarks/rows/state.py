"""Snapshots and scene files."""

import copy
import tempfile
from collections import deque
from dataclasses import dataclass
from pathlib import Path

import esper

from benchmarks import footprint, scenes
from benchmarks.agreement import require, same_numbers
from benchmarks.peers import OURS, PYMUNK, OnEcsPhysics
from benchmarks.rows.steps import settled_pile
from benchmarks.table import Line
from benchmarks.timing import Prepared, race
from ecs_physics import Body, Box, Shape, Snapshot, World


def snapshot(effort):
    count, level = effort.count(200, least=10), effort.count(20_000)
    ours, theirs = settled_pile(count, (OURS, PYMUNK)).values()
    beside, tile = settled_pile(count, [OURS])[OURS], Shape(Box(1, 1))
    for index in range(level):
        beside.world.spawn(Body("static", position=(2 * (index % 200), -10 - 2 * (index // 200))), tile)

    def through_bytes():
        ours.world.restore(Snapshot.from_bytes(ours.world.snapshot().to_bytes()))

    saved, before = ours.world.snapshot(), ours.transforms()[0]
    ours.world.step(count=10)
    ours.world.restore(saved)
    through_bytes()
    same_numbers("restored positions", before, ours.transforms()[0], 0)
    copied = [body.position for body in theirs.pickled_copy().bodies if body.body_type == body.DYNAMIC]
    same_numbers("unpickled positions", theirs.transforms()[0], copied, 0)

    # Each trip follows a step, as in rollback.
    quick = {OURS: Prepared(ours.step, ours.round_trip), "beside": Prepared(beside.step, beside.round_trip)}
    slow = {"bytes": Prepared(ours.step, through_bytes), PYMUNK: Prepared(theirs.step, theirs.pickled_copy)}
    seconds, pickle = race(quick, 10 * effort.rounds) | race(slow, effort.rounds), "pymunk's pickle"
    return [
        Line(f"`restore(snapshot())`, a pile of {count}", seconds[OURS], pickle, seconds[PYMUNK], 100, 400),
        Line(
            f"the same beside {level:,} static bodies",
            seconds["beside"],
            "beside none",
            seconds[OURS],
            1.6,
            1.1,
            cost=True,
        ),
        Line("the same through `to_bytes` and `from_bytes`", seconds["bytes"], pickle, seconds[PYMUNK]),
    ]


def rollback(effort):
    return [
        _rollback(effort.count(2_000, least=20), (1, 0.4), effort.rounds),
        _rollback(10, (5, 2), 20 * effort.rounds),
    ]


def _rollback(count, targets, rounds):
    pile = settled_pile(count, [OURS])[OURS]
    world, history = pile.world, deque(maxlen=8)

    def play_on():
        for _ in range(8):
            history.append(world.snapshot())
            world.step()

    def roll_back():
        return world.snapshot(), world.restore(history[0])

    play_on()
    before = world.state_hash()
    roll_back()
    play_on()
    require(world.state_hash() == before, "eight steps after a rollback end where they did")
    seconds = race({"back": Prepared(play_on, roll_back), "step": Prepared(pile.step, pile.step)}, rounds)
    work = f"a snapshot and a restore 8 steps back, a pile of {count:,}"
    return Line(work, seconds["back"], "one step", seconds["step"], *targets, cost=True)


@dataclass
class _Fighter:
    health: int
    stamina: float
    stance: str
    is_blocking: bool


def tracking(effort):
    count, world = effort.count(1_000, least=10), World()
    fighters = [_Fighter(index, index / 2, "idle", False) for index in range(count)]
    world.track(_Fighter)
    with world.context():
        for fighter in fighters:
            esper.create_entity(fighter)
    start = world.snapshot()

    def fight():
        for fighter in fighters:
            fighter.health -= 1

    def roll_back():
        return world.snapshot(), world.restore(start)

    before = copy.deepcopy(fighters)
    fight()
    roll_back()
    require(fighters == before, "a restore puts every value back")
    seconds = race({"ours": Prepared(fight, roll_back), "copy": lambda: copy.deepcopy(fighters)}, effort.rounds)
    work = f"a snapshot and a restore of {count:,} tracked flat dataclasses"
    return [Line(work, seconds["ours"], "one `copy.deepcopy`", seconds["copy"], 3, 10)]


def load(effort):
    few, many = effort.count(10_000), effort.count(100_000)
    with tempfile.TemporaryDirectory() as folder:
        costs = {}
        for count in (few, many):
            path = Path(folder, f"{count}.json")
            with OnEcsPhysics(scenes.bouncing(count)).world as world:
                world.save(path)
            costs[count] = footprint.measure(count, path)
    against = f"of {few:,}"
    lines = [Line(f"`World.load`, a body of {many:,}", costs[many].seconds, against, costs[few].seconds, 2, cost=True)]
    if footprint.KNOWS_MEMORY:
        lines.append(Line("its peak memory", costs[many].size, against, costs[few].size, 2, cost=True, unit="B"))
    return lines
