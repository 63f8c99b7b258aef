"""In these scenes something small and fast meets a loose body or a sensor. Nothing is flagged as a bullet."""

import math
from functools import partial
from random import Random

import numpy as np

from benchmarks.gauntlet.actions import Launch, timetable
from benchmarks.gauntlet.description import (
    GRAVITY,
    Body,
    Box,
    Capsule,
    Disc,
    Hinge,
    Line,
    Scene,
    Weld,
    fixed,
    floor,
    rider_of,
)
from benchmarks.gauntlet.marks import at_most, total
from benchmarks.gauntlet.series import PHASES, each
from benchmarks.scenes import DT

PANEL = Box(0.05, 2)


def door():
    """A baseball at 10 to 300 m/s hits a door of 5 cm that is loose, hinged or asleep."""

    def trial(kind, speed, phase):
        ball, asleep = _baseball(speed, phase), kind == "asleep"
        wait = 41 if asleep else 1

        def marks(run):
            return {"through of 180": at_most(run.seen_from(0)[-1, 1].real > 0, 0)}

        return _volley(
            [Body(PANEL, (0, 0), mass=20), ball._replace(velocity=(0, 0))],
            wait + 10,
            marks,
            joints=[Hinge(0, None, (0, 1))] if kind == "hinged" else [],
            script=timetable({wait: Launch(1, ball.velocity)}),
            sleep=asleep,
        )

    return each(trial, total, kind=("loose", "hinged", "asleep"), speed=(10, 50, 300), phase=PHASES)


def two_doors():
    """A baseball at 80 m/s has two doors within a step's reach, and must move only the first."""

    def trial(phase):
        def marks(run):
            _, first, ball = run.x[-1]
            return {"wrong of 20": at_most(ball > first or run.vx[-1, 0] != 0, 0)}

        return _volley([*(Body(PANEL, (x, 0), mass=200) for x in (0.3, 0)), _baseball(80, phase)], 6, marks)

    return each(trial, total, phase=PHASES)


def barrage():
    """Random spinning balls, boxes and sticks fly at up to 300 m/s at seven kinds of door. Some shots are jointed."""
    kinds = "loose", "hinged", "line", "oncoming", "before a wall", "jointed shot", "both jointed"
    return each(lambda kind: each(partial(_random_shot, kind), total, seed=range(100)), kind=kinds)


def recoil():
    """A baseball and a light panel part at the speeds that momentum and restitution give."""

    def trial(restitution, speed, phase):
        panel, ball = Body(PANEL, (0, 0), mass=2), _baseball(speed, phase, restitution=restitution)
        shares = np.array([ball.mass, -panel.mass]) / (ball.mass + panel.mass)
        expected = speed * (shares[0] + restitution * shares)

        def marks(run):
            return {"error %": at_most(100 * abs(run.vx[-1] - expected).max() / speed, 1)}

        return _volley([panel, ball], 10, marks)

    return each(trial, restitution=(0, 0.5, 1), speed=(10, 50), phase=PHASES)


def cut_shot():
    """A pool ball that is aimed at the edge of another sends it off at 30 degrees."""

    def trial(speed, phase):
        radius = 0.0286
        struck = Body(Disc(radius), (0, radius), restitution=1, friction=0)
        cue = struck._replace(position=(-0.2 - phase * speed * DT, 0), velocity=(speed, 0), shot=True)

        def marks(run):
            return {"error degrees": at_most(abs(math.degrees(math.atan2(run.vy[-1, 0], run.vx[-1, 0])) - 30), 2)}

        return _volley([struck, cue], 8, marks, view=((0, 0), 1))

    return each(trial, speed=(5, 40), phase=PHASES)


def near_miss():
    """A baseball at 50 m/s passes 5 mm from a panel, and neither notices."""

    def trial(phase):
        def marks(run):
            change = abs(run.vx[-1] - run.vx[0]).max()
            return {"touches": at_most(run.touches.sum(), 0), "change m/s": at_most(run.beyond_rounding(change), 0)}

        return _volley([Body(PANEL, (0, 0), mass=2), _baseball(50, phase, y=1.042)], 6, marks, events=True)

    return each(trial, phase=PHASES)


def safe():
    """A baseball, bare or welded to another body, hits a safe of a tonne. Its momentum is worth a millimetre."""

    def trial(welded, phase):
        ball = _baseball(40, phase)
        bodies = [Body(Box(2, 2), (1, 0), mass=1000), ball, *[rider_of(ball, moment=1e-4)] * welded]

        def marks(run):
            return {"moved mm": at_most(1000 * abs(run.dx[-1, 0]), 5)}

        return _volley(bodies, 6, marks, joints=[Weld(2, 1, ball.position)] * welded)

    return each(trial, welded=(False, True), phase=PHASES)


def hammer():
    """A crate on the floor is struck from above at 12 m/s, by up to ten times its mass."""

    def trial(mass, phase):
        crate = Body(Box(0.5, 0.5), (0, 0.25), mass=1)
        weight = crate._replace(position=(0, 2 + phase / 5), velocity=(0, -12), mass=mass, shot=True)

        def marks(run):
            return {"depth cm": at_most(-100 * run.dy[:, 0].min(), 2)}

        return Scene([floor()], [crate, weight], 15 * DT, marks)

    return each(trial, mass=(1, 10), phase=PHASES)


def tripwire():
    """A coin falls 3 to 100 m through a sensor with no thickness, and must enter and leave it once."""

    def trial(height, phase):
        wire = fixed(Line((-1, 0), (1, 0)), (0, 0), sensor=True)
        coin = Body(Disc(0.05), (0, height * (1 + phase / 10)), shot=True)

        def marks(run):
            return {"wrong of 60": at_most((run.entries.sum(), run.exits.sum()) != (1, 1), 0)}

        return Scene([wire], [coin], math.sqrt(2.2 * height / GRAVITY) + 10 * DT, marks, events=True)

    return each(trial, total, height=(3, 10, 100), phase=PHASES)


def shield():
    """A wall stops a baseball at 50 m/s, so the sensor just behind it must feel nothing."""

    def trial(phase):
        static = [fixed(PANEL, (0, 0)), fixed(Line((0, -1), (0, 1)), (0.1, 0), sensor=True)]

        def marks(run):
            return {"tripped of 20": at_most(run.entries.any(), 0)}

        return _volley([_baseball(50, phase)], 6, marks, static, events=True)

    return each(trial, total, phase=PHASES)


def _volley(moving, steps, marks, static=(), view=((0, 0), 5), **options):
    """Return a short scene with no gravity, whose action is near the origin."""
    return Scene(list(static), moving, steps * DT, marks, gravity=0, view=view, **options)


def _baseball(speed, phase, y=0, restitution=0):
    """Return a ball that flies along x from over a step away. The phase moves it back by that share of a step."""
    start = (-0.3 - (1 + phase) * speed * DT, y)
    return Body(Disc(0.037), start, velocity=(speed, 0), mass=0.145, friction=0, restitution=restitution, shot=True)


def _random_shot(kind, seed):
    random = Random(seed)
    speed, mass, size = (10 ** random.uniform(*powers) for powers in [(0.7, 2.5), (0, 2), (-1.8, -0.7)])
    outline = Line((0, -2), (0, 2)) if kind == "line" else Box(random.uniform(0.02, 0.1), 4)
    leaf = Body(outline, (0, 0), velocity=(-speed if kind == "oncoming" else 0, 0), mass=mass, moment=mass * 4 / 3)
    walls = [fixed(Box(0.1, 8), (random.uniform(0.1, 0.4), 0))] if kind == "before a wall" else []
    stick = Capsule((-2 * size, 0), (2 * size, 0), size / 2)
    shot = Body(
        random.choice([Disc(size), Box(2 * size, 2 * size), stick, Box(4 * size, size)]),
        (-0.6 - speed * DT * random.uniform(0, 2), random.uniform(-0.3, 0.3)),
        angle=random.uniform(0, 6),
        velocity=(speed, 0),
        spin=random.uniform(-20, 20),
        mass=mass * 10 ** random.uniform(-2.5, -0.5),
        restitution=random.choice([0, 0, 0.5, 1]),
        shot=True,
    )
    bodies, joints = [leaf, shot], [Hinge(0, None, (0, 2))] if kind in ("hinged", "both jointed") else []
    if "jointed" in kind:
        bodies.append(rider_of(shot, moment=shot.mass * size**2))
        joints.append(Hinge(2, 1, shot.position))

    def marks(run):
        place = run.seen_from(0)[:, 1]
        crossed = (place.real[:-1] < 0) & (place.real[1:] > 0)
        # A shot may fairly go round the end, and a door that whirls may turn its other face to it between two steps.
        squarely = (abs(place.imag[:-1]) < 1.7) & (abs(place.imag[1:]) < 1.7) & (abs(run.spin[1:, 0]) < 30)
        return {"through of 100": at_most((crossed & squarely).any(), 1)}

    return _volley(bodies, 14, marks, walls, ((0, 0), 12), joints=joints)


VARIANTS = {
    scene: [] for scene in (door, two_doors, barrage, recoil, cut_shot, near_miss, safe, hammer, tripwire, shield)
}
