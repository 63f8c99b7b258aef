"""What it costs to change a grid."""

import itertools

import numpy as np

from benchmarks.agreement import require
from benchmarks.table import Line
from benchmarks.timing import race
from ecs_physics import Body, Circle, Shape, TileGrid, World


def dig(effort):
    """The large grid is the small one many times over, and both have the same ten balls."""
    rng = np.random.default_rng(0)
    cave = np.kron(rng.random((8, 8)) < 0.6, np.ones((4, 4), bool)) ^ (rng.random((32, 32)) < 0.03)
    cave[0] = True

    def digger(side, then):
        world, numbers = World(), np.tile(cave, (side // 32, side // 32))
        ground = world.spawn(Body("static"), Shape(TileGrid(numbers)))
        for row, col in np.argwhere(~cave)[::20][:10].tolist():
            world.spawn(Body(position=(col + 0.5, row + 0.5)), Shape(Circle(0.3)))
        world.step(count=60)
        cells = itertools.cycle(map(tuple, rng.integers((1, 0), side, (4096, 2)).tolist()))

        def work():
            row, col = cell = next(cells)
            numbers[cell] = not numbers[cell]
            ground.set_tiles({cell: numbers[cell]})
            if then == "`bounds`":
                require(ground.bounds.right == side, "the floor spans the grid")
                return
            world.step()
            require((ground in world.query_point((col + 0.5, row + 0.5))) == numbers[cell], "a query sees the dig")

        work()
        return work

    side, lines = 32 * effort.count(16, least=2), []
    for then in ("a step and a query", "`bounds`"):
        rivals = {"large": digger(side, then), "small": digger(32, then)}
        seconds = race(rivals, effort.few_rounds + 1, calls=effort.count(40))
        work = f"`set_tiles` of one cell and then {then}, in {side} x {side} cells"
        lines.append(Line(work, seconds["large"], "in 32 x 32", seconds["small"], floor=2, cost=True))
    return lines
