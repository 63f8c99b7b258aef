"""In these scenes joints carry heavy loads, and should not open."""

import cmath
import math
from random import Random
from typing import NamedTuple

import numpy as np

from benchmarks.gauntlet.description import (
    GRAVITY,
    Body,
    Box,
    Capsule,
    Disc,
    Hinge,
    Motor,
    Point,
    Polygon,
    Scene,
    Weld,
    Wheel,
    fixed,
    floor,
)
from benchmarks.gauntlet.marks import at_most, near
from benchmarks.gauntlet.measures import SECOND
from benchmarks.gauntlet.series import PHASES, each, listed
from benchmarks.scenes import DT


class Bone(NamedTuple):
    """A bone is a capsule that is hinged at its start to an earlier bone."""

    start: Point
    end: Point
    radius: float
    parent: int | None = None
    limits: tuple[float, float] | None = None


def chain(count=20, mass=100):
    """A ball of 100 kg swings down on a chain of 10 m, whose links weigh 1 kg each."""
    length, link = count / 2, Capsule((-0.2, 0), (0.2, 0), 0.05)
    links = [Body(link, (0.25 + 0.5 * index, 0), density=20.9) for index in range(count)]
    ball = Body(Disc(1), (length + 1, 0), density=mass / math.pi)
    hinges = [Hinge(index, _previous(index), (0.5 * index, 0)) for index in range(count + 1)]

    def marks(run):
        return {"stretch %": at_most(100 * run.gaps().sum(axis=0).max() / length, 5)}

    return Scene([], [*links, ball], 8, marks, hinges)


def bridge(count=30, mass=50, offset=0):
    """Three crates of 50 kg fall onto a taut bridge of 30 m, whose planks weigh 5 kg each."""
    planks = [Body(Box(1, 0.25), (index - count / 2 + 0.5, 0), density=20) for index in range(count)]
    crates = [Body(Box(1, 1), (x + offset, 1.5), density=mass) for x in (-2.1, 0.1, 2.2)]
    hinges = [Hinge(index, _previous(index), (index - count / 2, 0)) for index in range(count)]
    hinges.append(Hinge(count - 1, None, (count / 2, 0)))

    def marks(run):
        return {
            "gap cm": at_most(100 * run.gaps().max(), 5),
            "sag m": at_most(-run.y[-2 * SECOND :, count // 2].mean(), 2 * count / 30),
        }

    return Scene([], planks + crates, 10, marks, hinges)


def cantilever(count=8, length=1, tip_density=20):
    """A beam of welded bars juts from a wall, and should hardly droop."""
    bars = [Body(Box(length, 0.25), (length * (0.5 + index), 0), density=20) for index in range(count)]
    bars[-1] = bars[-1]._replace(density=tip_density)
    welds = [Weld(index, _previous(index), (length * index, 0)) for index in range(count)]
    span = count * length

    def marks(run):
        return {
            "worst droop cm": at_most(-100 * run.y[:, -1].min(), 5 * span),
            "last droop cm": at_most(100 * abs(run.y[-2 * SECOND :, -1]).max(), 2.5 * span),
        }

    return Scene([], bars, 10, marks, welds)


def ragdolls(count=8, seed=4):
    """Eight dolls of ten bones, with limits and friction in their joints, fall into a heap in a shaft."""
    random, bodies, hinges = Random(seed), [], []
    for doll in range(count):
        x, y, first = random.uniform(-0.6, 0.6), 0.3 + 1.9 * doll, len(bodies)
        for start, end, radius, parent, limits in _skeleton():
            anchor = (x + start[0], y + start[1])
            dx, dy = (end[0] - start[0]) / 2, (end[1] - start[1]) / 2
            if parent is not None:
                hinges.append(Hinge(len(bodies), first + parent, anchor, limits, Motor(0, 0.5)))
            bodies.append(Body(Capsule((-dx, -dy), (dx, dy), radius), (anchor[0] + dx, anchor[1] + dy), density=100))
    walls = [floor(), *(fixed(Box(1, 20), (x, 10)) for x in (-2, 2))]

    def marks(run):
        return {"gap cm": at_most(100 * run.gaps().max(), 5), "jitter cm/s": at_most(run.jitter(), 1)}

    return Scene(walls, bodies, 10, marks, hinges)


def doll_heaps():
    """One, three or eight such dolls fall in ten ways each, and all must lie still within 10 s."""

    def trial(count, seed):
        return ragdolls(count, seed)._replace(marks=lambda run: {"jitter cm/s": at_most(run.jitter(), 1)})

    return each(trial, count=(1, 3, 8), seed=range(10))


def car(spin=20, density=100, first_bump=12):
    """A car drives over three bumps. With wheels of 0.4 m at 20 rad/s, its speed should come to 8 m/s."""
    radius, bump = 0.4, Polygon([(-1, 0), (1, 0), (0, 0.15)])
    bumps = [fixed(bump, (first_bump + 6 * index, 0)) for index in range(3)]
    parts = [Body(Box(3, 0.5), (0, 0.9), density=density)]
    parts += [Body(Disc(radius), (x, radius), density=40, friction=0.9) for x in (-1, 1)]
    axles = [Wheel(index, 0, parts[index].position, -spin, max_torque=1.5 * density) for index in (1, 2)]

    def marks(run):
        speed = run.x[-1, 0] - run.x[-1 - SECOND, 0]
        along_the_chassis = run.seen_from(0)[:, 1:].real
        return {
            "speed error %": at_most(100 * abs(speed / (spin * radius) - 1), 2),
            "axle play cm": at_most(100 * abs(along_the_chassis - along_the_chassis[0]).max(), 2),
        }

    return Scene([floor(), *bumps], parts, 8, marks, axles)


def winch():
    """A motor with no limit keeps its speed while it turns a chain of 30 to 120 links with friction in their hinges."""

    def trial(count, friction):
        speed, seconds = 0.4, 3
        links, hinges = _stiff_chain(count, friction, first=1)
        hub, drive = Body([], (0, 0), mass=1, moment=0.01), Hinge(0, None, (0, 0), motor=Motor(speed))

        def marks(run):
            return {"angle x": near(run.angle[-1, 0] / (speed * seconds), 0.005)}

        return Scene([], [hub, *links], seconds, marks, [drive, *hinges])

    chains = (30, 0.5), (30, 5), (60, 0.5), (60, 5), (120, 2)
    return listed(trial, [{"count": count, "friction": friction} for count, friction in chains])


def rusty_chain():
    """Such a chain of 60 links swings down from level, and its friction may only take energy away."""
    links, hinges = _stiff_chain(60, 0.5, first=0)
    return Scene([], links, 5, lambda run: {"gain J": at_most(run.energy().max(), 1)}, hinges)


def propeller():
    """An arm of 2 m whirls about its end at 40 to 150 rad/s, stays on its hinge and keeps its spin for a second."""

    def trial(spin):
        def marks(run):
            return {"gap cm": at_most(100 * run.gaps().max(), 2), "spin x": near(run.spin[-1, 0] / spin, 0.1)}

        arm = Body(Box(2, 0.1), (1, 0), velocity=(0, spin), spin=spin)
        return Scene([], [arm], 1, marks, [Hinge(0, None, (0, 0))], gravity=0, view=((0, 0), 5))

    return each(trial, spin=(40, 83, 150))


def thrown_chain():
    """A chain of five links is thrown aslant at a wall, at 30, 60 and 100 m/s, and stays whole."""
    widest = {30: 3, 60: 10, 100: 15}

    def trial(speed, phase):
        slant, tip = 2.5, -1 - (1 + phase) * speed * DT
        points = [(each.real, each.imag) for each in (tip + cmath.rect(0.25 * index, slant) for index in range(10))]
        links = [Body(Box(0.5, 0.1), middle, slant, (speed, 0)) for middle in points[1::2]]
        hinges = [Hinge(index, index + 1, anchor) for index, anchor in enumerate(points[2::2])]

        def marks(run):
            gap = at_most(100 * run.gaps().max(), widest[speed])
            return {"links through": at_most((run.x[-1] > 0).sum(), 0), f"gap cm at {speed}": gap}

        return Scene([fixed(Box(0.5, 100), (0.25, 0))], links, 20 * DT, marks, hinges, gravity=0, view=((-3, 0), 10))

    return each(trial, speed=widest, phase=PHASES[::4])


def out_of_limits():
    """A hinge that is made up to 2 rad outside its limits glides in, no faster than its tip would fall that far."""

    def trial(outside):
        def marks(run):
            return {
                "peak speed x": at_most(abs(np.diff(run.angle[:, 0])).max() / DT / math.sqrt(2 * GRAVITY * outside), 1),
                "error rad": at_most(abs(run.angle[-1, 0] - outside), 0.02),
                "last rad/s": at_most(abs(run.spin[-1, 0]), 0.02),
            }

        hinge = Hinge(0, None, (0, 0), (outside, outside + 1))
        return Scene([], [Body(Box(1, 0.1), (0.5, 0))], 2, marks, [hinge], gravity=0, view=((0, 0), 2.5))

    return each(trial, outside=(0.08, 0.5, 2))


def _stiff_chain(count, friction, first):
    """Return level links of 25 cm and 1 kg, whose indices start at `first`, and the hinges that they hang by."""
    links = [Body(Box(0.25, 0.05), (0.25 * (index + 0.5), 0), mass=1, group=1) for index in range(count)]
    indices = range(first, first + count)
    return links, [Hinge(at, _previous(at), (0.25 * (at - first), 0), motor=Motor(0, friction)) for at in indices]


def _previous(index):
    """Return what a link hangs from, which for the first is the world."""
    return index - 1 if index else None


def _skeleton():
    """Return the trunk, the head, and for each side a thigh, a shin, an upper arm and a forearm."""
    bones = [Bone((0, 1.0), (0, 1.4), 0.12), Bone((0, 1.62), (0, 1.68), 0.1, 0, (-0.6, 0.6))]
    for side in (-1, 1):
        thigh, upper_arm = len(bones), len(bones) + 2
        bones += [
            Bone((0.08 * side, 0.92), (0.1 * side, 0.52), 0.06, 0, (-1.2, 1.2)),
            Bone((0.1 * side, 0.5), (0.12 * side, 0.08), 0.05, thigh, (-2, 0.1)),
            Bone((0.16 * side, 1.42), (0.45 * side, 1.4), 0.045, 0, (-1.5, 1.5)),
            Bone((0.47 * side, 1.4), (0.75 * side, 1.4), 0.04, upper_arm, (-0.1, 2)),
        ]
    return bones


VARIANTS = {
    chain: [{"count": 10}, {"count": 40}, {"mass": 10}, {"mass": 1000}],
    bridge: [{"count": 15}, {"count": 50}, {"mass": 200}, {"offset": 7.3}],
    cantilever: [{"count": 4}, {"count": 16}, {"length": 0.4}, {"tip_density": 400}],
    ragdolls: [{"seed": 5}, {"seed": 6}, {"seed": 7, "count": 4}, {"seed": 8, "count": 10}],
    doll_heaps: [],
    car: [{"spin": 12}, {"spin": 25}, {"density": 400}, {"first_bump": 7.3}],
    winch: [],
    rusty_chain: [],
    propeller: [],
    thrown_chain: [],
    out_of_limits: [],
}
