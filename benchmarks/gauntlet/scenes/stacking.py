"""In these scenes bodies rest on one another, and should come to rest without sinking or creeping."""

import cmath
import math
from random import Random

import numpy as np

from benchmarks.gauntlet.actions import Destroy, Rewind, Save, timetable
from benchmarks.gauntlet.description import Body, Box, Disc, Polygon, Scene, fixed, floor, room
from benchmarks.gauntlet.marks import at_most
from benchmarks.gauntlet.measures import SECOND
from benchmarks.gauntlet.series import each, listed
from benchmarks.scenes import DT


def stack10(count=10, size=1, seed=1):
    """Ten boxes stand in a column, each up to a hundredth of its width off centre."""
    return _stack(count, size, seed)


def stack20(count=20, size=1, seed=1):
    """Twenty boxes stand in such a column."""
    return _stack(count, size, seed)


def towers():
    """Such columns stand for 15 s, from 60 boxes of a metre down to ten of 2 cm."""

    def trial(size, count, seed):
        def marks(run):
            speed = np.maximum(abs(run.vx[-1]), abs(run.vy[-1])).max()
            return {
                "drift % of width": at_most(100 * abs(run.dx[-1]).max() / size, 10),
                "sag % of height": at_most(-100 * run.dy[-1, -1] / (size * count), 1),
                "widths a second": at_most(speed / size, 0.05),
            }

        height = size * count
        return Scene([floor()], _column(count, size, seed), 15, marks, view=((0, height / 2), 1.3 * height))

    builds = (1, 25), (1, 40), (1, 60), (0.5, 30), (0.1, 12), (0.1, 25), (0.02, 10)
    return listed(trial, [{"size": size, "count": count, "seed": seed} for size, count in builds for seed in (1, 2, 3)])


def leaning():
    """A column of 30 boxes leans past its balance, and must fall."""
    boxes = [Body(Box(1, 1), (0.04 * row, 0.5 + row)) for row in range(30)]
    return Scene([floor()], boxes, 10, lambda run: {"top box's height m": at_most(run.y[-1, -1], 10)})


def replay():
    """A ball strikes a tall column, and everything must move in just the same way again from a snapshot."""
    ball, saved, steps = Body(Disc(0.1), (-20, 8), velocity=(40, 0), shot=True), 13, 100
    script = timetable({saved: Save(), saved + steps: Rewind()})

    def marks(run):
        places = run.x + 1j * run.y
        return {"bodies that differ": at_most((places[-1] != places[saved + steps]).sum(), 0)}

    return Scene([floor()], [*_column(30, 0.5, 1), ball], (saved + 2 * steps) * DT, marks, script=script)


def pyramid20(base=20, size=1, gap=0):
    """A pyramid of 210 boxes stands still."""
    return _pyramid(base, size, gap)


def pyramid50(base=50, size=1, gap=0):
    """A pyramid of 1,275 boxes stands still."""
    return _pyramid(base, size, gap)


def mass100(mass=100, drop=0.5, offset=0.01):
    """A box of 100 kg falls half a metre onto a column of two boxes of 1 kg."""
    box, height = Box(1, 1), 2.5
    boxes = [Body(box, (0, 0.5)), Body(box, (offset, 1.5)), Body(box, (0, height + drop), density=mass)]
    weight, speed = max(1, mass / 100), max(1, math.sqrt(drop / 0.5))

    def marks(run):
        return {
            "crush cm": at_most(100 * (height - run.y[:, 2].min()), 25 * math.sqrt(weight) * speed),
            "sag cm": at_most(100 * (height - run.y[-1, 2]), 5 * weight),
            "still s": at_most(run.time_to_rest(), 5),
        }

    return Scene([floor()], boxes, 8, marks)


def anvil():
    """One to five boxes of 1 kg carry a box of one or ten tonnes, which is set down or dropped half a metre."""

    def trial(mass, count, drop):
        boxes = [Body(Box(1, 1), (0.01 * (row % 2), 0.5 + row)) for row in range(count)]

        def marks(run):
            rise = run.y[1:, -1] - (count + 0.5)
            return {
                "crush cm": at_most(-100 * rise.min(), 10),
                "sag cm a box": at_most(-100 * rise[-1] / count, 1),
                "hop cm": at_most(100 * rise[np.argmax(rise <= 0) :].max(), 2),
                "last cm/s": at_most(100 * abs(run.vy[-1, -1]), 1),
            }

        return Scene([floor()], [*boxes, Body(Box(1, 1), (0, count + 0.5 + drop), density=mass)], 5, marks)

    loads = (1000, 1, 0), (1000, 2, 0), (1000, 2, 0.5), (1000, 5, 0), (10_000, 1, 0), (10_000, 2, 0.5)
    return listed(trial, [{"mass": mass, "count": count, "drop": drop} for mass, count, drop in loads])


def unloading():
    """Such a load is destroyed, and the two boxes under it must stay where they were built."""

    def trial(mass):
        boxes = [Body(Box(1, 1), (0, 0.5 + row), density=density) for row, density in enumerate([1, 1, mass])]

        def marks(run):
            return {"moved cm": at_most(100 * abs(run.dy[-SECOND:, 1]).max(), 2)}

        return Scene([floor()], boxes, 3, marks, script=timetable({2 * SECOND: Destroy(2)}))

    return each(trial, mass=(1000, 10_000))


def cards(storeys=5, length=0.5, lean=0.42):
    """A house of cards that are 4 mm thick stays up."""
    thickness, friction = 0.004, 0.7
    leaning, flat = Box(thickness, length), Box(length, thickness)
    reach = length * math.sin(lean) + thickness * math.cos(lean)
    rise = length * math.cos(lean) + thickness * math.sin(lean)
    pitch, deck, y = 2 * reach + 0.02, [], 0
    for tents in range(storeys, 0, -1):
        for tent in range(tents):
            x = (tent - (tents - 1) / 2) * pitch
            for side in (-1, 1):
                deck.append(Body(leaning, (x + side * reach / 2, y + rise / 2), side * lean, friction=friction))
            if tent:  # Every other flat card lies on its neighbours.
                deck.append(Body(flat, (x - pitch / 2, y + rise + thickness * (0.5 + tent % 2)), friction=friction))
        y += rise + 2 * thickness

    def marks(run):
        return {"fallen": at_most((np.hypot(run.dx[-1], run.dy[-1]) > length / 5).sum(), 0)}

    return Scene([floor(friction=friction)], deck, 10, marks)


def arch(count=17, inner=4.0, outer=5.0):
    """A half circle of an odd number of wedges bears a load on its keystone."""
    stones = []
    for index in range(count):
        first, second = (cmath.exp(1j * math.pi * edge / count) for edge in (index, index + 1))
        corners = np.array([inner * first, outer * first, outer * second, inner * second])
        middle = corners.mean()
        outline = [(corner.real, corner.imag) for corner in (corners - middle).tolist()]
        stones.append(Body(Polygon(outline), (middle.real, middle.imag)))
    load = Body(Box(1.5, 0.5), (0, outer * math.cos(math.pi / 2 / count) + 0.25))

    def marks(run):
        return {
            "sag cm": at_most(-100 * run.dy[-1, count // 2], 10 * max(1, count / 17)),
            "still s": at_most(run.time_to_rest(), 3),
        }

    return Scene([floor()], [*stones, load], 10, marks)


def dominoes(count=20, pitch=0.7):
    """The first of a row of dominoes is pushed over, and all should fall and lie still."""
    row = [Body(Box(0.2, 1), (pitch * index, 0.5)) for index in range(count)]
    row[0] = row[0]._replace(velocity=(1.25, 0), spin=-2.5)
    limit = 11 * max(1, count / 20) * max(1, pitch / 0.7)

    def marks(run):
        return {"standing": at_most((abs(run.angle[-1]) < 1).sum(), 0), "still s": at_most(run.time_to_rest(), limit)}

    return Scene([floor()], row, limit + 1, marks)


def overlap(base=5, spacing=0.75):
    """A pyramid that is spawned at three quarters of its proper spacing should ease apart, and not burst."""
    boxes = [Body(Box(1, 1), (spacing * x, 0.5 + spacing * row)) for x, row in _pyramid_places(base)]
    overlaps = max(1, (base - 1) * (1 - spacing))  # The top box has all of these metres to rise.

    def marks(run):
        return {"peak m/s": at_most(run.speed.max(), 5 * overlaps), "still s": at_most(run.time_to_rest(), 3)}

    return Scene([floor()], boxes, 5, marks)


def confined(across=12, seed=2):
    """A room is too small for the 144 discs in it, which should neither escape nor tremble."""
    random, side, middle, discs = Random(seed), 10 * across / 12, (across - 1) / 2, []
    for index in range(across**2):
        row, column = divmod(index, across)
        discs.append(Body(Disc(0.5), (0.8 * (column - middle) + random.uniform(-0.02, 0.02), 0.8 * (row - middle))))

    def marks(run):
        outside = np.maximum(abs(run.x[-1]), abs(run.y[-1])) > side / 2
        return {"out": at_most(outside.sum(), 0), "jitter cm/s": at_most(run.jitter(), 1)}

    return Scene([fixed(room(side), (0, 0))], discs, 8, marks, gravity=0)


def _column(count, size, seed):
    random = Random(seed)
    return [Body(Box(size, size), (size * random.uniform(-0.01, 0.01), size * (0.5 + row))) for row in range(count)]


def _stack(count, size, seed):
    return Scene([floor()], _column(count, size, seed), 15, _standing(drift=size * count / 2, sag=count, rest=10))


def _pyramid(base, size, gap):
    boxes = [Body(Box(size, size), ((size + gap) * x, size * (0.5 + row))) for x, row in _pyramid_places(base)]
    return Scene([floor()], boxes, 6, _standing(drift=max(5, 12 * base / 50), sag=base, rest=max(3, base / 10)))


def _pyramid_places(base):
    return [(index - (base - row - 1) / 2, row) for row in range(base) for index in range(base - row)]


def _standing(drift, sag, rest):
    return lambda run: {
        "drift cm": at_most(100 * abs(run.dx).max(), drift),
        "sag cm": at_most(-100 * run.dy[-1].min(), sag),
        "still s": at_most(run.time_to_rest(), rest),
    }


VARIANTS = {
    stack10: [{"seed": 2}, {"seed": 3, "size": 0.5}, {"seed": 4, "size": 2}, {"seed": 5, "count": 13}],
    stack20: [{"seed": 2}, {"seed": 3}, {"seed": 4, "size": 2}, {"seed": 5, "count": 17}],
    towers: [],
    leaning: [],
    replay: [],
    pyramid20: [{"base": 12}, {"base": 27}, {"size": 0.5}, {"gap": 0.1}],
    pyramid50: [{"base": 40}, {"base": 45, "gap": 0.05}],
    mass100: [{"mass": 30}, {"mass": 200}, {"drop": 1}, {"drop": 0.37, "offset": -0.05}],
    anvil: [],
    unloading: [],
    cards: [{"storeys": 3}, {"storeys": 6}, {"length": 0.8}, {"lean": 0.38}],
    arch: [{"count": 11}, {"count": 23}, {"inner": 2.4, "outer": 3}, {"inner": 6, "outer": 7.5}],
    dominoes: [{"count": 12}, {"count": 30}, {"pitch": 0.55}, {"pitch": 0.8}],
    overlap: [{"base": 4}, {"base": 7}, {"spacing": 0.85}, {"spacing": 0.65}],
    confined: [{"seed": 3}, {"seed": 4}, {"seed": 5, "across": 9}, {"seed": 6, "across": 15}],
}
