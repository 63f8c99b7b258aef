"""In these scenes joints carry heavy loads, and should not open."""

import math
from random import Random
from typing import NamedTuple

from benchmarks.gauntlet.description import (
    Body,
    Box,
    Capsule,
    Disc,
    Hinge,
    Point,
    Polygon,
    Scene,
    Weld,
    Wheel,
    at_most,
    fixed,
    floor,
)
from benchmarks.gauntlet.measures import SECOND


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
    """Dolls of ten bones, with limits and friction in their joints, fall into a heap in a shaft."""
    random, bodies, hinges = Random(seed), [], []
    for doll in range(count):
        x, y, first = random.uniform(-0.6, 0.6), 0.3 + 1.9 * doll, len(bodies)
        for start, end, radius, parent, limits in _skeleton():
            anchor = (x + start[0], y + start[1])
            dx, dy = (end[0] - start[0]) / 2, (end[1] - start[1]) / 2
            if parent is not None:
                hinges.append(Hinge(len(bodies), first + parent, anchor, limits, brake=0.5))
            bodies.append(Body(Capsule((-dx, -dy), (dx, dy), radius), (anchor[0] + dx, anchor[1] + dy), density=100))
    walls = [floor(), *(fixed(Box(1, 20), (x, 10)) for x in (-2, 2))]

    def marks(run):
        return {"gap cm": at_most(100 * run.gaps().max(), 5), "jitter cm/s": at_most(run.jitter(), 1)}

    return Scene(walls, bodies, 10, marks, hinges)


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
    car: [{"spin": 12}, {"spin": 25}, {"density": 400}, {"first_bump": 7.3}],
}
