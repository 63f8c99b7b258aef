"""In these scenes sleep is on. It must stop only what has come to rest, and must last until something disturbs that."""

from benchmarks.gauntlet.actions import Teleport, timetable
from benchmarks.gauntlet.description import Body, Box, Disc, Hinge, Motor, Scene, Slider, fixed, floor
from benchmarks.gauntlet.marks import at_most, near, within
from benchmarks.gauntlet.measures import SECOND
from benchmarks.gauntlet.series import each
from benchmarks.scenes import DT


def slow_fall():
    """A probe falls for 10 s in a gravity of 5 cm/s², and must keep gaining speed."""
    gravity, seconds = 0.05, 10

    def marks(run):
        return {"speed x": near(-run.vy[-1, 0] / (gravity * seconds), 0.01)}

    return Scene([], [Body(Disc(0.5), (0, 0))], seconds, marks, gravity=gravity, sleep=True, view=((0, -1), 5))


def weak_motor():
    """A weak motor on a hinge or a slider takes 10 s to bring a tonne up to 0.2 rad/s or m/s."""

    def trial(turns):
        load, motor = Body(Disc(1), (0, 0), mass=1000, moment=1000), Motor(speed=1, limit=20)
        joint = Hinge(0, None, (0, 0), motor=motor) if turns else Slider(0, None, (0, 0), (1, 0), motor=motor)

        def marks(run):
            return {"speed x": near((run.spin if turns else run.vx)[-1, 0] / 0.2, 0.01)}

        return Scene([], [load], 10, marks, [joint], gravity=0, sleep=True, view=((0, 0), 5))

    return each(trial, turns=(True, False))


def stalled_motor():
    """A motor that is stopped by a wall, by its limit or by its load's weight lets the load sleep."""

    def trial(stop):
        start, axis = ((0, 0.5), (0, 1)) if stop == "weight" else ((0, 2), (1, 0))
        slider = Slider(0, None, start, axis, (-1, 0.2) if stop == "limit" else None, Motor(speed=1, limit=50))
        static = [floor(), *[fixed(Box(1, 1), (1.2, 2))] * (stop == "wall")]

        def marks(run):
            return {"awake": at_most(not run.asleep[-1, 0], 0)}

        return Scene(static, [Body(Box(1, 1), start, mass=10)], 3, marks, [slider], sleep=True, view=((0, 1), 5))

    return each(trial, stop=("wall", "limit", "weight"))


def searchlight():
    """A sensor is teleported onto ten sleeping crates and off again. It must sense them all, and wake none."""

    def trial(motion):
        crates = [Body(Box(1, 1), (2 * index, 0.5)) for index in range(10)]
        zone = Body(Box(30, 4), (9, 12), motion=motion, sensor=True)
        script = timetable({SECOND: Teleport(10, (9, 2.5)), 2 * SECOND: Teleport(10, zone.position)})

        def marks(run):
            return {
                "woken": at_most((~run.asleep[SECOND:, :10]).any(axis=0).sum(), 0),
                "entered": within(run.entries[SECOND], 10, 10),
                "left": within(run.exits[2 * SECOND :].sum(), 10, 10),
            }

        options = {"script": script, "sleep": True, "events": True, "view": ((9, 5), 34)}
        return Scene([floor()], [*crates, zone], 2 + 2 * DT, marks, **options)

    return each(trial, motion=("static", "kinematic"))


VARIANTS = {scene: [] for scene in (slow_fall, weak_motor, stalled_motor, searchlight)}
