"""This module builds a scene on this library, through its public API alone."""

from functools import partial

import numpy as np

from benchmarks.gauntlet import description
from benchmarks.peers.on_ecs_physics import step_with_events
from benchmarks.scenes import DT
from ecs_physics import Body, Box, Capsule, Circle, Hinge, Polygon, Shape, Weld, Wheel, World

GEOMETRIES = {
    description.Box: Box,
    description.Disc: Circle,
    description.Capsule: Capsule,
    description.Polygon: Polygon,
}


class OnEcsPhysics:
    """The settings are those of `World`."""

    def __init__(self, scene, **settings):
        self.world = World(gravity=(0, -scene.gravity), dt=DT, **settings)
        for body in scene.static:
            self._spawn(body)
        self.bodies = [self._spawn(body) for body in scene.moving]
        for joint in scene.joints:
            self.world.connect(self._joint(joint))
        self.masses = np.array([(body.mass, body.moment) for body in self.bodies])
        self.step, self.step_with_events = self.world.step, partial(step_with_events, self.world)
        self._group = self.world.group(self.bodies)

    def state(self):
        group = self._group
        return np.column_stack([group.positions(), group.angles(), group.velocities(), group.angular_velocities()])

    def close(self):
        self.world.close()

    def _spawn(self, body):
        parts = [GEOMETRIES[type(part)](*part) for part in body.parts]
        return self.world.spawn(
            Body(
                body.motion,
                position=body.position,
                angle=body.angle,
                velocity=body.velocity,
                angular_velocity=body.spin,
                fixed_rotation=body.fixed_rotation,
            ),
            Shape(*parts, density=body.density, friction=body.friction, restitution=body.restitution),
        )

    def _joint(self, joint):
        a, b = self.bodies[joint.a], None if joint.b is None else self.bodies[joint.b]
        if isinstance(joint, description.Weld):
            return Weld(a, b)
        if isinstance(joint, description.Wheel):
            return Wheel(a, b, (0, 1), motor_speed=joint.motor_speed, max_torque=joint.max_torque)
        brake = {} if joint.brake is None else {"motor_speed": 0, "max_torque": joint.brake}
        return Hinge(a, b, joint.anchor, limits=joint.limits, **brake)
