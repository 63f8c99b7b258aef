"""These scenes have an answer that mechanics gives in closed form."""

import math
from random import Random

import numpy as np

from benchmarks.gauntlet.description import GRAVITY, Body, Box, Disc, Hinge, Scene, fixed, floor, room
from benchmarks.gauntlet.marks import at_most, near, total, within
from benchmarks.gauntlet.measures import SECOND
from benchmarks.gauntlet.series import PHASES, each, listed
from benchmarks.scenes import DT


def ramp(degrees=20, size=1):
    """Two boxes slide, one just holds, and a disc rolls, each on a ramp of its own."""
    slope, seconds = math.radians(degrees), 3
    sine, cosine = math.sin(slope), math.cos(slope)
    # Friction keeps its ratio to the least that holds a box, so each rider does the same on any slope.
    steepness = math.tan(slope) / math.tan(math.radians(20))
    frictions = [friction * steepness for friction in (0.1, 0.3, 0.38, 0.6)]
    shapes, height = [Box(size, size)] * 3 + [Disc(size / 2)], 0.499 + size / 2
    ramps, riders = [], []
    for index, (shape, friction) in enumerate(zip(shapes, frictions, strict=True)):
        ramps.append(fixed(Box(60, 1), (0, 10 * index), angle=-slope, friction=friction))
        riders.append(Body(shape, (height * sine, 10 * index + height * cosine), -slope, friction=friction))

    def marks(run):
        gone = run.dx[-1] * cosine - run.dy[-1] * sine
        accelerations = 2 * gone / seconds**2
        sliding = GRAVITY * (sine - np.array(frictions[:2]) * cosine)
        rolling = 2 / 3 * GRAVITY * sine
        return {
            "slide %": at_most(100 * abs(accelerations[:2] / sliding - 1).max(), 2),
            "creep mm": at_most(1000 * abs(gone[2]), 5),
            "roll %": at_most(100 * abs(accelerations[3] / rolling - 1), 2),
        }

    return Scene(ramps, riders, seconds, marks)


def bounce(radius=0.25, lowest=1, restitutions=(0.5, 0.8), elastic_height=3):
    """Balls of two restitutions fall from ten heights, and a perfectly elastic one bounces for 20 s."""
    drops = [(restitution, lowest + 0.37 * index) for restitution in restitutions for index in range(10)]
    balls = [
        Body(Disc(radius), (index - 10, radius + height), restitution=restitution)
        for index, (restitution, height) in enumerate([*drops, (1, elastic_height)])
    ]

    def marks(run):
        heights, errors = run.y - radius, []
        for index, (restitution, height) in enumerate(drops):
            first_bounce = np.argmax(run.vy[:, index] > 0.5)
            errors.append(abs(heights[first_bounce:, index].max() / (restitution**2 * height) - 1))
        return {
            "apex error %": at_most(100 * max(errors), 10),
            "e=1 height x": within(heights[-2 * SECOND :, -1].max() / elastic_height, 0.9, 1.1),
        }

    return Scene([floor()], balls, 20, marks)


def threshold():
    """A ball lands at 0.9 to 1.3 m/s. It must bounce only above 1 m/s, which is each engine's threshold."""

    def trial(speed, phase):
        fall = (4 + phase) * DT
        start = speed - GRAVITY * fall
        ball = Body(Disc(0.1), (0, 0.1 + fall * (start + speed) / 2), velocity=(0, -start), restitution=0.8)

        def marks(run):
            return {"wrong of 120": at_most((run.vy[1:].max() > 0.4 * speed) != (speed > 1), 0)}

        return Scene([floor()], [ball], 10 * DT, marks, view=((0, 0.15), 0.6))

    return each(trial, total, speed=(0.9, 0.98, 1.02, 1.1, 1.17, 1.3), phase=PHASES)


def cradle(count=5, speed=4, gap=0.03):
    """A ball strikes a row of four that touch, and another a row with gaps. The last should take all the speed."""
    balls = []
    for y, pitch in ((0, 0.9999), (3, 1 + gap)):
        balls.append(Body(Disc(0.5), (-1, y), velocity=(speed, 0), restitution=1, friction=0))
        balls += [Body(Disc(0.5), (index * pitch, y), restitution=1, friction=0) for index in range(1, count)]

    def marks(run):
        return {
            "touching x": within(run.vx[-1, count - 1] / speed, 0.9, 1.02),
            "gapped x": within(run.vx[-1, -1] / speed, 0.9, 1.02),
        }

    return Scene([], balls, 2, marks, gravity=0)


def gas(across=10, seeds=(0, 1, 2), kinds=((0.4, 8), (0.4, 2), (0.1, 8), (0.4, 30))):
    """A hundred elastic discs, of 20 or 80 cm, fly about a room at 2 to 30 m/s, and keep their energy for 20 s."""

    def trial(radius, speed, seed):
        random, pitch, middle, discs = Random(seed), 5 * radius, (across - 1) / 2, []
        for index in range(across**2):
            (row, column), heading = divmod(index, across), random.uniform(0, math.tau)
            position = (pitch * (column - middle), pitch * (row - middle))
            velocity = (speed * math.cos(heading), speed * math.sin(heading))
            discs.append(Body(Disc(radius), position, velocity=velocity, restitution=1, friction=0))

        def marks(run):
            energy = run.energy()
            return {"energy x": near(energy[-1] / energy[0], 0.02)}

        return Scene([fixed(room(pitch * across, pitch), (0, 0), friction=0)], discs, 20, marks, gravity=0)

    return listed(
        trial, [{"radius": radius, "speed": speed, "seed": seed} for radius, speed in kinds for seed in seeds]
    )


def loaded_ball():
    """A ball whose centre of mass is off centre rocks or rolls for 20 s. It never slips, so it keeps its energy."""

    def trial(offset, angle, spin):
        radius, grip = 0.5, 2
        lowest = radius - offset
        ball = Body(Disc(radius), (0, radius), angle, (-spin * lowest, 0), spin, friction=grip)
        ball = ball._replace(mass=1, moment=radius**2 / 2, center_of_mass=(0, -offset))
        label, least = ("wide swing x", 0.7) if offset * angle >= 0.25 else ("others x", 0.9)

        def marks(run):
            energy = run.energy() - GRAVITY * lowest
            return {label: within(energy[-2 * SECOND :].mean() / energy[0], least, 1.02)}

        return Scene([floor(friction=grip)], [ball], 20, marks)

    starts = (0.25, 1, 0), (0.25, 0.2, 0), (0.1, 2, 0), (0.1, 0, -6)
    return listed(trial, [{"offset": offset, "angle": angle, "spin": spin} for offset, angle, spin in starts])


def arc(velocity=(5, 10), seconds=2):
    """A thrown ball follows its parabola."""
    height = velocity[1] * seconds - GRAVITY * seconds**2 / 2

    def marks(run):
        return {"error cm": at_most(100 * abs(run.y[-1, 0] - height), 2.5 * seconds)}

    return Scene([], [Body(Disc(0.1), (0, 0), velocity=velocity)], seconds, marks)


def pendulum(length=2, degrees_down=0, seconds=20):
    """A bob is let go from level with its pivot, and should keep its energy for 20 s."""
    start = math.radians(degrees_down)
    # Its lowest point is at y = 0, where it has no potential energy.
    bob = Body(Disc(length / 10), (length * math.cos(start), length - length * math.sin(start)))

    def marks(run):
        energy = run.energy()
        return {"energy x": within(energy[-2 * SECOND :].mean() / energy[0], 0.9, 1.02)}

    return Scene([], [bob], seconds, marks, [Hinge(0, None, (0, length))])


VARIANTS = {
    ramp: [{"degrees": 10}, {"degrees": 30}, {"size": 0.3}, {"degrees": 25, "size": 2}],
    bounce: [{"radius": 0.1}, {"lowest": 1.13, "elastic_height": 1.7}, {"lowest": 4}, {"restitutions": (0.6, 0.9)}],
    threshold: [],
    cradle: [{"count": 3}, {"count": 7}, {"speed": 1.7, "gap": 0.01}, {"speed": 11, "gap": 0.1}],
    gas: [{"across": 6}, {"seeds": (6, 7), "kinds": ((0.4, 16), (0.6, 8))}],
    loaded_ball: [],
    arc: [{"velocity": (-30, 40), "seconds": 6}, {"velocity": (0, 0), "seconds": 1}],
    pendulum: [{"length": 0.5}, {"length": 0.5, "seconds": 60}, {"length": 5}, {"degrees_down": 60}],
}
