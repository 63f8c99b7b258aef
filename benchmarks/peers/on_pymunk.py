"""The work on raw pymunk, with its quickest solver and this library's slop, iterations and materials."""

import math
import pickle

import numpy as np
import pymunk
import pymunk.batch

from benchmarks.scenes import DT, OFFSETS

EVERYTHING = pymunk.ShapeFilter()


def new_space(gravity=(0, 0)):
    space = pymunk.Space()
    space.gravity, space.collision_slop, space.iterations = gravity, 0.005, 10
    space.solver_mode = pymunk.SolverMode.AUTO
    return space


class OnPymunk:
    def __init__(self, scene):
        self.space, self.scene = new_space(scene.gravity), scene
        self.spawn(scene.static, pymunk.Body.STATIC)
        self.bodies = self.spawn(scene.dynamic)
        self._began, self._ended, self._buffer = [], [], pymunk.batch.Buffer()

    def spawn(self, items, body_type=pymunk.Body.DYNAMIC):
        # Pymunk multiplies the two shapes' values.
        friction, elasticity = math.sqrt(self.scene.friction), math.sqrt(self.scene.restitution)
        bodies = []
        for position, size, circle, angle, velocity in items:
            body = pymunk.Body(body_type=body_type)
            body.position, body.angle, body.velocity = position, angle, velocity
            shape = pymunk.Circle(body, size[0] / 2) if circle else pymunk.Poly.create_box(body, size)
            shape.density, shape.friction, shape.elasticity = 1, friction, elasticity
            self.space.add(body, shape)
            bodies.append(body)
        return bodies

    def aim(self, rays):
        return rays

    def raycast(self, rays, radius=0.0):
        query = self.space.segment_query_first
        return [hit.alpha if (hit := query(start, end, radius, EVERYTHING)) else 1.0 for start, end in rays]

    def aim_from_bodies(self, offsets):
        pairs = zip(self.bodies, offsets, strict=False)
        return [
            (tuple(body.position), tuple(body.position + offset), shape.filter)
            for body, offset in pairs
            for shape in body.shapes
        ]

    def raycast_from_bodies(self, aimed):
        query = self.space.segment_query_first
        return [hit.alpha if (hit := query(start, end, 0, seen)) else 1.0 for start, end, seen in aimed]

    def sweep_every_shape(self, start, end, radius):
        """Slow but whole: the space's own sweep passes over shapes whose bounds the centre line misses."""
        hits = [shape.segment_query(start, end, radius) for shape in self.space.shapes]
        return min((hit.alpha for hit in hits if hit), default=1.0)

    def scan(self, origins):
        return [self._fan(origin, EVERYTHING) for origin in origins]

    def scan_from_bodies(self, count):
        return [self._fan(body.position, shape.filter) for body in self.bodies[:count] for shape in body.shapes]

    def _fan(self, origin, seen):
        query, (x, y) = self.space.segment_query_first, origin
        start = (x, y)
        return [hit.alpha if (hit := query(start, (x + dx, y + dy), 0, seen)) else 1.0 for dx, dy in OFFSETS]

    def report_events(self):
        """Turn events on, without which a step is bare."""
        self.space.on_collision(
            begin=lambda arbiter, *_: self._began.append(arbiter.shapes),
            separate=lambda arbiter, *_: self._ended.append(arbiter.shapes),
        )

    def hide_from_own_rays(self, count):
        for group, body in enumerate(self.bodies[:count], 1):
            for shape in body.shapes:
                shape.filter = pymunk.ShapeFilter(group=group)

    def step(self):
        self._began, self._ended = [], []
        self.space.step(DT)
        return self._began, self._ended

    def bare_step(self):
        self.space.step(DT)

    def transforms_one_by_one(self):
        return [body.position for body in self.bodies], [body.angle for body in self.bodies]

    def transforms(self):
        fields = pymunk.batch.BodyFields
        self._buffer.clear()
        pymunk.batch.get_space_bodies(self.space, fields.POSITION | fields.ANGLE, self._buffer)
        rows = np.frombuffer(self._buffer.float_buf()).reshape(-1, 3)[: len(self.bodies)].copy()  # Statics come last.
        return rows[:, 1:], rows[:, 0]

    def velocities(self):
        return np.array([body.velocity for body in self.bodies])

    def pickled_copy(self):
        return pickle.loads(pickle.dumps(self.space))
