"""Scenes that are written in metres with y up, and played at any `length_unit` with gravity in any direction."""

import math

from ecs_physics import Body, Box, Capsule, Chain, Circle, Polygon, Segment, Shape, TileGrid, Triangle, Vec2, World

G = 9.81
DT = 1 / 60
MATERIAL = {"density", "friction", "restitution"}


def scaled(geometry, factor):
    def each(*points):
        return [Vec2(*point) * factor for point in points]

    match geometry:
        case Circle():
            return Circle(geometry.radius * factor, *each(geometry.center))
        case Box():
            return Box(geometry.width * factor, geometry.height * factor, *each(geometry.center), geometry.angle)
        case Capsule():
            return Capsule(*each(geometry.a, geometry.b), geometry.radius * factor)
        case Triangle():
            return Triangle(*each(geometry.a, geometry.b, geometry.c))
        case Segment():
            return Segment(*each(geometry.a, geometry.b))
        case Chain():
            return Chain(each(*geometry.points), loop=geometry.loop)
        case TileGrid():
            return TileGrid(geometry.cells, *each(geometry.size, geometry.origin))
    return Polygon(each(*geometry.points))


class Stage:
    """A world, of which a metre is `unit` long, and which is turned by `tilt`."""

    def __init__(self, unit=1, tilt=0, gravity=G, **settings):
        self.unit, self.tilt = unit, tilt
        self.world = World(gravity=self.to_world((0, -gravity)), length_unit=unit, **settings)
        self.step = self.world.step

    @classmethod
    def any(cls, rng, **settings):
        return cls(rng.choice([1, 1, 0.01, 32, 1000]), rng.choice([0, math.pi, rng.uniform(-3, 3)]), **settings)

    def to_world(self, vector):
        return Vec2(*vector).rotated(self.tilt) * self.unit

    def from_world(self, vector):
        return vector.rotated(-self.tilt) / self.unit

    def add(self, parts, at=(0, 0), motion="dynamic", *, angle=0, velocity=(0, 0), spin=0, **more):
        material = {name: more.pop(name) for name in MATERIAL & set(more)}
        more |= {"position": self.to_world(at), "velocity": self.to_world(velocity), "angle": angle + self.tilt}
        parts = [scaled(part, self.unit) for part in (parts if isinstance(parts, list) else [parts])]
        return self.world.spawn(Body(motion, angular_velocity=spin, **more), Shape(*parts, **material))

    def fix(self, parts, at=(0, 0), **more):
        return self.add(parts, at, "static", **more)

    def floor(self, **material):
        """Its top is at y = 0."""
        return self.fix(Box(200, 2), (0, -1), **material)

    def position(self, body):
        return self.from_world(body.position)

    def velocity(self, body):
        return self.from_world(body.velocity)

    def angle(self, body):
        return body.angle - self.tilt

    def energy(self, bodies):
        """In joules, for bodies whose origin is their centre of mass."""
        return sum(self._kinetic(body) - body.mass * self.world.gravity.dot(body.position) for body in bodies) / (
            self.unit**2
        )

    def _kinetic(self, body):
        spinning = body.moment * body.angular_velocity**2 if body.angular_velocity else 0
        return (body.mass * body.velocity.dot(body.velocity) + spinning) / 2

    def until_began(self, most=600):
        """Steps until a contact begins, and returns those of that step."""
        for _ in range(most):
            if began := self.step().began:
                return began
        raise AssertionError(f"nothing met in {most} steps")


def polar(length, angle):
    return Vec2(length, 0).rotated(angle)


def log_uniform(rng, low, high):
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def tiled_floor(stage, kind, width, count, **material):
    """A floor at y = 0 from x = 0, which has a join at every `width`."""
    starts = [i * width for i in range(count)]
    tiles = [Box(width, 1, center=(x + width / 2, -0.5)) for x in starts]
    if kind == "parts":
        stage.fix(tiles, **material)
    elif kind == "chain":
        stage.fix(Chain([(x, 0) for x in (*starts, count * width)]), **material)
    else:
        for i, x in enumerate(starts):
            choices = {
                "bodies": Box(width, 1, center=(width / 2, -0.5)),
                "grids": TileGrid([[1, 0], [1, 1]], size=(width / 2, 0.5), origin=(0, -1)),
                "segments": Segment((0, 0), (width, 0)),
                "wedges": Triangle((0, 0), (width, 0), (width / 3, -1)),
            }
            stage.fix(list(choices.values())[i % 4] if kind == "mixed" else choices[kind], (x, 0), **material)


FLOORS = ["parts", "chain", "bodies", "grids", "segments", "wedges", "mixed"]
