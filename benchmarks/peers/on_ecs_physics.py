"""The work on this library, through its public API alone."""

import functools

from benchmarks.scenes import BEAMS, DT, REACH
from ecs_physics import Body, Box, Circle, QueryFilter, Shape, World


def step_with_events(world):
    """Step, and return the pairs that began to touch and those that ceased to."""
    events = world.step()
    return (
        [(each.a, each.b) for each in events.began] if events.began else [],
        [(each.a, each.b) for each in events.ended] if events.ended else [],
    )


class OnEcsPhysics:
    def __init__(self, scene, make_world=World):
        # Pymunk bounces at any speed, so the others are told to.
        self.world = make_world(gravity=scene.gravity, dt=DT, bounce_threshold=0 if scene.restitution else None)
        self.scene, self.step = scene, functools.partial(step_with_events, self.world)
        self.spawn(scene.static, "static")
        self.bodies = self.spawn(scene.dynamic)
        self.group = self.world.group(self.bodies)

    def spawn(self, items, motion="dynamic", *, share_shapes=False):
        world, shape = self.world, functools.cache(self._shape) if share_shapes else self._shape
        return [
            world.spawn(Body(motion, position=position, angle=angle, velocity=velocity), shape(size, circle))
            for position, size, circle, angle, velocity in items
        ]

    def _shape(self, size, circle):
        geometry = Circle(size[0] / 2) if circle else Box(*size)
        return Shape(geometry, friction=self.scene.friction, restitution=self.scene.restitution)

    def aim(self, rays):
        """Turn pairs of a start and an end into what `raycast` takes. That is done off the clock."""
        return rays

    def raycast(self, rays):
        raycast = self.world.raycast
        return [hit.fraction if (hit := raycast(start, end)) else 1.0 for start, end in rays]

    def aim_from_bodies(self, offsets):
        """Prepare a ray for each offset, from the middle of one of the first bodies, which it must not hit."""
        pairs = zip(self.bodies, offsets, strict=False)
        return [(body.position, body.position + offset, QueryFilter(ignore=body)) for body, offset in pairs]

    def raycast_from_bodies(self, aimed):
        raycast = self.world.raycast
        return [hit.fraction if (hit := raycast(start, end, seen)) else 1.0 for start, end, seen in aimed]

    def raycast_many(self, starts, ends):
        return self.world.raycast_many(starts, ends).fraction

    def scan(self, origins):
        return [self.world.scan(origin, BEAMS, REACH).fraction for origin in origins]

    def scan_from_bodies(self, count):
        return [self.world.scan(body.position, BEAMS, REACH, {"ignore": body}).fraction for body in self.bodies[:count]]

    def cast(self, geometry, rays):
        shape_cast = self.world.shape_cast
        return [hit.fraction if (hit := shape_cast(geometry, start, end)) else 1.0 for start, end in rays]

    def transforms(self):
        return self.group.positions(), self.group.angles()

    def transforms_one_by_one(self):
        return [body.render_position for body in self.bodies], [body.render_angle for body in self.bodies]

    def velocities(self):
        return self.group.velocities()

    def round_trip(self):
        self.world.restore(self.world.snapshot())
