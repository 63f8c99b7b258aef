"""This module builds a scene on this library, through its public API alone."""

import math
from itertools import compress

import numpy as np

from benchmarks.gauntlet import description
from benchmarks.gauntlet.actions import Destroy, Launch, Push, Rewind, Save, Teleport
from benchmarks.scenes import DT
from ecs_physics import Body, Box, Capsule, Circle, Hinge, Polygon, Segment, Shape, Slider, Spring, Weld, Wheel, World

GEOMETRIES = {
    description.Box: Box,
    description.Disc: Circle,
    description.Capsule: Capsule,
    description.Polygon: Polygon,
    description.Line: Segment,
}


class OnEcsPhysics:
    """The settings are those of `World`."""

    rounding = 1e-9

    def __init__(self, scene, **settings):
        self.world = World(gravity=(0, -scene.gravity), dt=DT, **{"sleep": scene.sleep} | settings)
        for body in scene.static:
            self._spawn(body)
        self.bodies = [self._spawn(body) for body in scene.moving]
        for joint in scene.joints:
            self.world.connect(self._joint(joint))
        self.masses = np.array([(body.mass, body.moment) for body in self.bodies])
        self.step = self.world.step
        self._group, self._alive = self.world.group(self.bodies), np.ones(len(self.bodies), bool)

    def state(self):
        group, rows = self._group, np.full((len(self.bodies), 6), np.nan)
        velocities = group.velocities(), group.angular_velocities()
        rows[self._alive] = np.column_stack([group.positions(), group.angles(), *velocities])
        return rows

    def asleep(self):
        return [body.sleeping for body in self.bodies]

    def count_events(self, events):
        entries, exits = (sum(contact.sensor for contact in each) for each in (events.began, events.ended))
        return len(events.began) - entries, entries, exits

    def act(self, action):
        match action:
            case Push(index, force, torque):
                self.bodies[index].apply_force(force)
                self.bodies[index].apply_torque(torque)
            case Launch(index, velocity):
                self.bodies[index].velocity = velocity
            case Teleport(index, position):
                self.bodies[index].position = position
            case Destroy(index):
                self.world.destroy(self.bodies[index])
                self._alive[index] = False
                self._group = self.world.group(compress(self.bodies, self._alive))
            case Save():
                self._snapshot = self.world.snapshot()
            case Rewind():
                self.world.restore(self._snapshot)

    def close(self):
        self.world.close()

    def _spawn(self, body):
        parts = [GEOMETRIES[type(part)](*part) for part in body.parts]
        material = {"density": body.density, "friction": body.friction, "restitution": body.restitution}
        return self.world.spawn(
            Body(
                body.motion,
                position=body.position,
                angle=body.angle,
                velocity=body.velocity,
                angular_velocity=body.spin,
                fixed_rotation=body.fixed_rotation,
                mass=body.mass,
                moment=body.moment,
                center_of_mass=body.center_of_mass,
                collision_group=body.group,
            ),
            *[Shape(*parts, **material, sensor=body.sensor)] if parts else [],
        )

    def _joint(self, joint):
        a, b = self.bodies[joint.a], None if joint.b is None else self.bodies[joint.b]
        match joint:
            case description.Weld():
                return Weld(a, b)
            case description.Wheel():
                return Wheel(a, b, (0, 1), motor_speed=joint.motor_speed, max_torque=joint.max_torque)
            case description.Spring():
                return Spring(a, b, joint.anchor, joint.far_anchor, frequency=joint.frequency, damping_ratio=0)
        speed, limit = joint.motor or (None, math.inf)
        if isinstance(joint, description.Slider):
            return Slider(a, b, joint.axis, limits=joint.limits, motor_speed=speed, max_force=limit)
        return Hinge(a, b, joint.anchor, limits=joint.limits, motor_speed=speed, max_torque=limit)
