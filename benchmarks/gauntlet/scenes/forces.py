"""In these scenes the game applies a force before each step, which must add only the energy that it should."""

import math
from random import Random

import numpy as np

from benchmarks.gauntlet.actions import Push
from benchmarks.gauntlet.description import GRAVITY, Body, Box, Disc, Hinge, Scene, Slider, Spring, Weld, fixed, floor
from benchmarks.gauntlet.marks import at_most, near, worst
from benchmarks.gauntlet.measures import SECOND
from benchmarks.gauntlet.series import Series, each
from benchmarks.scenes import DT


def orbit():
    """A moon, of one body or two that are welded, is pulled round a circle for a minute."""

    def trial(welded):
        radius = speed = 10
        moon = Body([], (radius, 0), velocity=(0, speed), mass=1, moment=1)

        def pull(step, bodies):
            for index, body in enumerate(bodies):
                strength = -radius * speed**2 / math.hypot(body.x, body.y) ** 3
                yield Push(index, (strength * body.x, strength * body.y))

        def marks(run):
            radii = np.hypot(run.x, run.y) / radius
            return {"radius x": worst([near(radii.min(), 0.02), near(radii.max(), 0.02)])}

        return Scene([], [moon] * (1 + welded), 60, marks, [Weld(0, 1, moon.position)] * welded, gravity=0, script=pull)

    return each(trial, welded=(False, True))


def oscillator():
    """A spring of 1 Hz that is made of forces or torques swings a box for 10 s, freely, on ice or on a joint."""

    def trial(kind):
        stiffness, start = math.tau**2, (0, 0.5 if kind == "on ice" else 5)
        joints = {"on a slider": [Slider(0, None, start, (1, 0))], "twisting a hinge": [Hinge(0, None, start)]}
        twists = kind.startswith("twisting")

        def stretch(body):
            """Each starts a metre or a radian short of its rest."""
            return (body.angle if twists else body.y - start[1] if kind == "hanging" else body.x) - 1

        def spring(step, bodies):
            load = -stiffness * stretch(bodies[0])
            return [
                Push(0, torque=load) if twists else Push(0, (0, GRAVITY + load) if kind == "hanging" else (load, 0))
            ]

        def marks(run):
            return {"swing x": near(abs(stretch(run)[-SECOND:]).max(), 0.03)}

        gravity = GRAVITY if kind in ("on ice", "on a slider", "hanging") else 0
        box = Body(Box(1, 1), start, mass=1, moment=1)
        return Scene([floor(friction=0)], [box], 10, marks, joints.get(kind, []), gravity, script=spring)

    return each(trial, kind=("free", "on ice", "on a slider", "hanging", "twisting", "twisting a hinge"))


def buoy():
    """A float is dropped into water that has no drag, and must leap no higher or lower after 20 s."""

    def buoyancy(step, bodies):
        depth = min(0.5 - bodies[0].y, 1)
        return [Push(0, (0, 3 * GRAVITY * depth))] if depth > 0 else []

    def marks(run):
        return {"height x": near(run.y[-200:].max(), 0.1)}

    return Scene([], [Body([], (0, 1), mass=1, moment=1)], 20, marks, script=buoyancy)


def breeze():
    """A micronewton blows on a pendulum, a sprung weight and a bouncing ball, which must swing as they do in calm."""

    def trial(kind, gusty, wind):
        ball = Body(Disc(0.05), (0.5, 3), mass=1, restitution=1)
        joints = {"pendulum": [Hinge(0, None, (0, 3.3))], "spring": [Spring(0, None, ball.position, (0.5, 5), 1)]}

        def blow(step, bodies):
            return [Push(0, (wind * (2 + math.sin(step / 9) if gusty else 1), 0))]

        def marks(run):
            return {"swing x": near(np.ptp(run.y[-2 * SECOND :]), 0.02)}

        return Scene([floor(friction=0)], [ball], 10, marks, joints.get(kind, []), script=blow)

    def compared(kind, gusty):
        def ratio(marks):
            calm, windy = marks
            return windy._replace(value=windy.value / calm.value)

        return Series({"calm": trial(kind, gusty, 0), "windy": trial(kind, gusty, 1e-6)}, ratio)

    return each(compared, kind=("pendulum", "spring", "ball"), gusty=(False, True))


def steady_push():
    """A constant force gives Newton's speed and distance, bends a throw into the right parabola, or holds a hover."""
    probe = Body([], (0, 0), mass=2, moment=1)

    def from_rest(run):
        error = run.beyond_rounding(abs(run.vx[-1, 0] / 6 - 1))
        return {"speed error": at_most(error, 0), "distance x": near(run.x[-1, 0] / 6, 0.01)}

    def thrown(run):
        return {"throw error cm": at_most(100 * math.hypot(run.x[-1, 0] - 11, run.y[-1, 0] - (20 - 2 * GRAVITY)), 5)}

    def hovering(run):
        return {"hover error m": at_most(run.beyond_rounding(abs(run.dy[-1, 0])), 0)}

    balloon = Body(Disc(0.5), (0, 5), mass=2)
    return Series(
        {
            "from rest": Scene([], [probe], 2, from_rest, gravity=0, script=_pushes([(6, 0)] * 120)),
            "thrown": Scene([], [probe._replace(velocity=(5, 10))], 2, thrown, script=_pushes([(1, 0)] * 120)),
            "hovering": Scene([], [balloon], 10, hovering, script=_pushes([(0, 2 * GRAVITY)] * 600)),
        }
    )


def autopilot():
    """A plane that climbs and levels off stays level, and a force that should set a speed in one step does."""
    lifts = [(0, share * GRAVITY) for share in [1.5] * 30 + [0.5] * 30 + [1] * 150]
    speeds = [3 + math.sin(step // 10) for step in range(200)]
    plane, cart = Body([], (0, 0), velocity=(5, 0), mass=1, moment=1), Body([], (0, 0), mass=2, moment=1)

    def level(run):
        return {"climb mm": at_most(1000 * abs(run.y[-1, 0] - run.y[90, 0]), 1)}

    def throttle(step, bodies):
        return [Push(0, (cart.mass * (speeds[step] - bodies[0].vx) / DT, 0))]

    def on_speed(run):
        return {"speed error m/s": at_most(run.beyond_rounding(abs(run.vx[1:, 0] - speeds).max()), 0)}

    return Series(
        {
            "plane": Scene([], [plane], len(lifts) * DT, level, script=_pushes(lifts)),
            "cart": Scene([], [cart], len(speeds) * DT, on_speed, gravity=0, script=throttle),
        }
    )


def held():
    """Friction, a wall or a hinge holds a box for 10 s against a force that is steady, rising, noisy or wavering."""

    def trial(box, forces, static=(), joints=(), since=0):
        def marks(run):
            return {"creep mm": at_most(1000 * abs(run.x[-1, 0] - run.x[since, 0]), 1)}

        script = _pushes([None] * 30 + [(force, 0) for force in forces])  # It settles first.
        return Scene([floor(), *static], [box], (30 + len(forces)) * DT, marks, joints, script=script, view=((0, 1), 5))

    cube, slab = Body(Box(1, 1), (0, 0.5), mass=1), Body(Box(1, 0.5), (0, 0.25), mass=1)
    random, steps, most = Random(1), np.arange(720), 0.55 * GRAVITY  # Friction can hold 0.6 of the weight.
    shares = {
        "rising": steps / len(steps),
        "noisy": np.array([random.uniform(-1, 1) for _ in steps]),
        "wavering after a slide": np.where(steps < 20, 1.5, 0.7 + 0.2 * np.sin(steps / 20)),
    }
    trials = {
        "friction": trial(cube, [0.5 * GRAVITY] * 600),
        "wall": trial(cube, [100] * 600, static=[fixed(Box(1, 2), (1, 1))]),
        "hinge": trial(cube._replace(position=(0, 2.5)), [100] * 600, joints=[Hinge(0, None, (0, 2.5))]),
    }
    return Series(trials | {name: trial(slab, (most * share).tolist(), since=150) for name, share in shares.items()})


def _pushes(forces):
    """Return a script that gives the first body each force in turn. None leaves it alone for that step."""
    return lambda step, bodies: [Push(0, forces[step])] if forces[step] else []


VARIANTS = {scene: [] for scene in (orbit, oscillator, buoy, breeze, steady_push, autopilot, held)}
