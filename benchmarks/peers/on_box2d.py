"""The work on Box2D v3, with its usual four substeps and no sleep, and without continuous collision."""

from functools import partial
from itertools import islice

import numpy as np
import pyb2d3 as b2d

from benchmarks.scenes import DT, OFFSETS

SUBSTEPS = 4
VECTORS = [b2d.Vec2(*offset) for offset in OFFSETS]
"""Turning tuples into these is most of a ray's cost, so Box2D is given them ready-made."""


def step_with_events(world, substeps=SUBSTEPS):
    """Step, and return the pairs that began to touch and those that ceased to."""
    world.step(DT, substeps)
    events = world.get_contact_events()
    began, ended = events.begin_count, events.end_count
    # Running one of these iterators to its end costs as much as a third of a small step, so they are cut short.
    return (
        [(each.shape_a, each.shape_b) for each in islice(events.begin_events(), began)] if began else [],
        [(each.shape_a, each.shape_b) for each in islice(events.end_events(), ended)] if ended else [],
    )


class OnBox2D:
    def __init__(self, scene):
        self.world = b2d.World(gravity=scene.gravity, restitution_threshold=0 if scene.restitution else 1)
        self.world.sleeping_enabled = self.world.continuous_enabled = False
        self.step = partial(step_with_events, self.world)
        material = b2d.surface_material(friction=scene.friction, restitution=scene.restitution)
        self._shape_def = b2d.shape_def(density=1, material=material, enable_contact_events=True)
        self.spawn(scene.static, b2d.BodyType.STATIC)
        self._follow(self.spawn(scene.dynamic))

    def _follow(self, bodies):
        self.bodies, self._batch = bodies, b2d.Bodies()
        for body in bodies:
            self._batch.append(body)

    def spawn(self, items, body_type=b2d.BodyType.DYNAMIC):
        bodies, body_def = [], b2d.body_def(type=body_type)
        for position, (width, height), circle, angle, velocity in items:
            body_def.position, body_def.linear_velocity = b2d.Vec2(*position), b2d.Vec2(*velocity)
            body_def.rotation = b2d.Rot(angle)
            body = self.world.create_body_from_def(body_def)
            if circle:
                body.create_circle_shape(self._shape_def, b2d.circle(radius=width / 2))
            else:
                body.create_polygon_shape(self._shape_def, b2d.box(width / 2, height / 2))
            bodies.append(body)
        return bodies

    def aim(self, rays):
        return [(b2d.Vec2(x, y), b2d.Vec2(end_x - x, end_y - y)) for (x, y), (end_x, end_y) in rays]

    def raycast(self, aimed):
        cast = self.world.cast_ray_closest
        return [found.fraction if (found := cast(origin, offset)).hit else 1.0 for origin, offset in aimed]

    def aim_from_bodies(self, offsets):
        return [(body.position, b2d.Vec2(*offset)) for body, offset in zip(self.bodies, offsets, strict=False)]

    raycast_from_bodies = raycast

    def scan(self, origins):
        return [self._fan(b2d.Vec2(*origin)) for origin in origins]

    def scan_from_bodies(self, count):
        """Box2D's rays pass through the shape that they start in."""
        return [self._fan(body.position) for body in self.bodies[:count]]

    def _fan(self, origin):
        cast = self.world.cast_ray_closest
        return [found.fraction if (found := cast(origin, offset)).hit else 1.0 for offset in VECTORS]

    def transforms(self):
        # Left to make the array itself, this call corrupts the heap in pyb2d3 0.11.1.
        rows = self._batch.get_transforms(np.empty((len(self.bodies), 4), np.float32))
        return rows[:, :2], np.arctan2(rows[:, 3], rows[:, 2])

    def velocities(self):
        return self._batch.get_linear_velocities()


def spawn_boxes(world, positions, side):
    """Make a dynamic square at each position, with all the definitions shared."""
    body_def, shape_def, box = (
        b2d.body_def(type=b2d.BodyType.DYNAMIC),
        b2d.shape_def(density=1),
        b2d.box(side / 2, side / 2),
    )
    bodies, create = [], world.create_body_from_def
    for position in positions:
        body_def.position = position
        body = create(body_def)
        body.create_polygon_shape(shape_def, box)
        bodies.append(body)
    return bodies
