"""In these scenes bodies move fast, cross the joins of a floor, or churn in great numbers."""

import math
from random import Random

import numpy as np

from benchmarks.gauntlet.description import GRAVITY, Body, Box, Disc, Scene, fixed, floor, room
from benchmarks.gauntlet.marks import at_most


def thin_wall(thickness=0.1, fastest=100, seed=5):
    """Ordinary balls, boxes and spinning sticks, 30 of each, fly at a static wall of 10 cm at 10 to 100 m/s."""
    random, shapes = Random(seed), (Disc(0.1), Box(0.3, 0.3), Box(1, 0.08))
    shots, walls = [], []
    for index in range(90):
        rank, kind = divmod(index, 3)
        y, speed = 40 * index - 1800, 10 + (fastest - 10) * rank / 29
        x, angle, spin = -random.uniform(2, 4), random.uniform(0, 3), random.uniform(-30, 30)
        shots.append(Body(shapes[kind], (x, y), angle, (speed, 0), spin if kind else 0))
        walls.append(fixed(Box(thickness, 39), (0, y)))

    def marks(run):
        at_the_wall = abs(run.dy) < 19  # A shot that glances off may fairly go round the end.
        crossed = ((run.x[:-1] <= 0) & (run.x[1:] > 0) & at_the_wall[1:]).any(axis=0)
        stuck = (abs(run.x[-1]) < thickness / 2 + 0.02) & at_the_wall[-1]
        return {"through or stuck of 90": at_most(((crossed & (run.x[-1] > 0)) | stuck).sum(), 0)}

    return Scene(walls, shots, 1, marks, gravity=0)


def landing(size=0.5, lowest=2):
    """Crates of half a metre fall from 2 to 12 m, and should not go deep into the floor."""
    crates = [Body(Box(size, size), (2 * index - 20, size / 2 + lowest + 0.5 * index)) for index in range(21)]

    def marks(run):
        return {"depth cm": at_most(100 * (size / 2 - run.y.min()), 5)}

    return Scene([floor()], crates, 3, marks)


def tiles(tile=1, size=0.8, slowest=2):
    """Boxes slide at 2 to 7.5 m/s, each over a row of separate static tiles. Half of the boxes cannot turn."""
    speeds, friction, seconds = [slowest + 0.5 * row for row in range(12)], 0.05, 3
    columns = math.ceil((seconds * speeds[-1] + 1.5) / tile)
    ground, boxes = [], []
    for row, speed in enumerate(speeds):
        ground += [fixed(Box(tile, 1), (tile * x, 5 * row - 0.5), friction=friction) for x in range(columns)]
        start = (0, 5 * row + (size / 2 + 0.05))
        boxes.append(Body(Box(size, size), start, velocity=(speed, 0), friction=friction, fixed_rotation=row % 2 == 1))

    def marks(run):
        free_slide = seconds * np.array(speeds) - friction * GRAVITY * seconds**2 / 2
        return {"caught of 12": at_most((run.dx[-1] < 0.95 * free_slide).sum(), 0)}

    return Scene(ground, boxes, seconds, marks)


def tumbler(count=200, spin=0.8):
    """A square kinematic drum of 8 m, whose walls are 30 cm thick, churns 200 small boxes."""
    side, wall, size = 8, 0.3, 0.25
    drum = Body(room(side, wall), (0, 0), spin=spin, motion="kinematic")
    boxes = [Body(Box(size, size), (0.3 * (index % 20 - 9.5), 0.3 * (index // 20) - 3)) for index in range(count)]

    def marks(run):
        places = run.seen_from(0)[:, 1:]
        furthest = np.maximum(abs(places.real), abs(places.imag)).max(axis=0)
        inside = furthest < side / 2 + wall
        depth = furthest[inside].max(initial=0) - (side - size) / 2
        return {"out": at_most((~inside).sum(), 0), "wall depth cm": at_most(100 * depth, 2)}

    return Scene([], [drum, *boxes], 10, marks)


def pile(count=2000, seed=3):
    """A wide bin is filled with 2,000 discs and boxes, which should come to rest."""
    random, columns, pitch, bodies = Random(seed), math.ceil(math.sqrt(5 * count)), 0.7, []
    for index in range(count):
        (row, column), shape = divmod(index, columns), random.choice((Disc(0.25), Box(0.5, 0.5)))
        x = pitch * (column - columns / 2 + 0.5) + random.uniform(-0.04, 0.04)
        bodies.append(Body(shape, (x, pitch / 2 + pitch * row)))
    walls = [floor(), *(fixed(Box(1, 40), (side * (pitch / 2 * columns + 0.5), 20)) for side in (-1, 1))]
    return Scene(walls, bodies, 8, lambda run: {"jitter cm/s": at_most(run.jitter(), 2)})


VARIANTS = {
    thin_wall: [{"seed": 6}, {"seed": 7, "thickness": 0.02}, {"seed": 8, "fastest": 300}, {"seed": 9, "fastest": 1000}],
    landing: [{"size": 0.2}, {"size": 1.2}, {"lowest": 0.17}, {"lowest": 15}],
    tiles: [{"tile": 0.5}, {"tile": 1.7}, {"size": 0.3}, {"slowest": 8.2}],
    tumbler: [{"count": 100}, {"count": 300}, {"spin": 0.4}, {"spin": -1.1}],
    pile: [{"seed": 4}, {"seed": 5, "count": 1000}, {"seed": 6, "count": 500}, {"seed": 7, "count": 100}],
}
