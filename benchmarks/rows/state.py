"""Snapshots and scene files."""

import tempfile
from pathlib import Path

from benchmarks import footprint, scenes
from benchmarks.agreement import same_numbers
from benchmarks.peers import OURS, PYMUNK, OnEcsPhysics
from benchmarks.rows.steps import settled_pile
from benchmarks.table import ABOUT, Line
from benchmarks.timing import Prepared, race
from ecs_physics import Snapshot


def snapshot(effort):
    few, many = effort.count(200, least=10), effort.count(2_000, least=20)
    ours, theirs = settled_pile(few, (OURS, PYMUNK)).values()
    large = settled_pile(many, [OURS])[OURS]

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
    rivals = {
        OURS: Prepared(ours.step, ours.round_trip),
        "bytes": Prepared(ours.step, through_bytes),
        PYMUNK: Prepared(theirs.step, theirs.pickled_copy),
        "large": Prepared(large.step, large.round_trip),
    }
    seconds, pickle = race(rivals, effort.rounds), "pymunk's pickle"
    each_of_many, each_of_few = seconds["large"] / many, seconds[OURS] / few
    return [
        Line(f"`restore(snapshot())`, a pile of {few}", seconds[OURS], pickle, seconds[PYMUNK], floor=8),
        Line("the same through `to_bytes` and `from_bytes`", seconds["bytes"], pickle, seconds[PYMUNK]),
        Line(f"`restore(snapshot())`, a body of {many:,}", each_of_many, f"of {few}", each_of_few, ABOUT, cost=True),
    ]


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
