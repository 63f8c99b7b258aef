"""A scene written in metres with y up, and played at any scale, turn of gravity and step length."""

import cmath
import math

import pytest

from ecs_physics import Body, Box, Capsule, Chain, Character, Circle, Shape, TileGrid, World, accelerated

FIGURES = {
    "box": lambda unit: Box(0.8 * unit, unit),
    "capsule": lambda unit: Capsule((0, -0.2 * unit), (0, 0.2 * unit), 0.3 * unit),
    "circle": lambda unit: Circle(0.5 * unit),
}
"""Each is a metre high."""

HALF_WIDTHS = {"box": 0.4, "capsule": 0.3, "circle": 0.5}

SETTINGS = [
    ("box", 1, 0, 1 / 60),
    ("capsule", 100, math.pi, 1 / 50),
    ("circle", 1, 2.1, 1 / 30),
    ("box", 100, -0.7, 1 / 120),
]


def on_every_stage():
    """A fixture that runs a test once for each of the settings."""

    @pytest.fixture(params=SETTINGS[: None if accelerated else 2], ids=lambda each: "{}-{}-{:.1f}-{:.3f}".format(*each))
    def stage(request):
        return Stage(*request.param)

    return stage


class Stage:
    """Points and velocities come out as complex numbers, in the scene's own frame."""

    def __init__(self, figure="box", unit=1, turn=0, dt=1 / 60, **settings):
        self.figure, self.unit, self.turn, self.dt = figure, unit, turn, dt
        self.half_width = HALF_WIDTHS[figure]
        self._frame = cmath.rect(unit, turn)
        self.world = World(gravity=self.out(0, -9.81), length_unit=unit, dt=dt, **settings)
        self.began, self.ended = [], []

    def out(self, x, y):
        vector = complex(x, y) * self._frame
        return vector.real, vector.imag

    def back(self, vector):
        return complex(*vector) / self._frame

    def direction(self, normal):
        return self.back(normal) * self.unit

    def place(self, shape, x=0, y=0, motion="static", *more, tilt=0, velocity=(0, 0), **options):
        body = Body(motion, position=self.out(x, y), angle=self.turn + tilt, velocity=self.out(*velocity), **options)
        return self.world.spawn(body, shape, *more)

    def block(self, left, bottom, right, top, motion="static", velocity=(0, 0), mass=None, **material):
        shape = Shape(Box((right - left) * self.unit, (top - bottom) * self.unit), **material)
        return self.place(shape, (left + right) / 2, (bottom + top) / 2, motion, velocity=velocity, mass=mass)

    def floor(self, **material):
        return self.block(-50, -1, 50, 0, **material)

    def line(self, *points, **material):
        return self.place(Shape(Chain([(x * self.unit, y * self.unit) for x, y in points]), **material))

    def tiles(self, cells, x=0, y=0, size=1, **material):
        return self.place(Shape(TileGrid(cells, size=(size * self.unit,) * 2), **material), x, y)

    def slope(self, degrees):
        """Ground through the origin that rises to the right."""
        return self.place(Shape(Box(80 * self.unit, self.unit, (0, -self.unit / 2))), tilt=math.radians(degrees))

    def actor(self, x=0, feet=0, **options):
        character = Character(**options)
        return self.place(Shape(FIGURES[self.figure](self.unit)), x, feet + 0.5, "kinematic", character), character

    def enter(self, x=0, feet=0, **options):
        """The character that the stage follows."""
        self.body, self.hero = self.actor(x, feet, **options)
        return self.hero

    def walk(self, x, y=0):
        self.hero.move = self.out(x, y)

    def feet_of(self, body):
        return self.back(body.position) - 0.5j

    @property
    def x(self):
        return self.feet_of(self.body).real

    @property
    def feet(self):
        return self.feet_of(self.body).imag

    @property
    def velocity(self):
        return self.back(self.body.velocity)

    def steps(self, seconds):
        for index in range(max(round(seconds / self.dt), 1)):
            events = self.world.step()
            self.began += events.began
            self.ended += events.ended
            yield index

    def run(self, seconds=0):
        """At least one step."""
        for _ in self.steps(seconds):
            pass

    def keeps_grounded(self, seconds):
        return all(self.hero.grounded for _ in self.steps(seconds))
