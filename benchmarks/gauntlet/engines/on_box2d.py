"""This module builds a scene on Box2D v3."""

import math
from functools import partial

import numpy as np
import pyb2d3 as b2d

from benchmarks.gauntlet.description import Box, Capsule, Disc, Polygon, Weld, Wheel
from benchmarks.peers.on_box2d import SUBSTEPS, step_with_events
from benchmarks.scenes import DT

GEOMETRIES = {
    Box: lambda width, height, center: b2d.box(width / 2, height / 2, center=center),
    Disc: lambda radius: b2d.circle(radius=radius),
    Capsule: b2d.capsule,
    Polygon: lambda points: b2d.polygon(points=points),
}


class OnBox2D:
    """The settings are Box2D's defaults, except that sleep is off as ours is, since it hides both creep and cost."""

    def __init__(self, scene, substeps=SUBSTEPS, sleep=False, continuous=True):
        self.world = b2d.World(gravity=(0, -scene.gravity))
        self.world.sleeping_enabled, self.world.continuous_enabled = bool(sleep), bool(continuous)
        for body in scene.static:
            self._spawn(body)
        self.bodies = [self._spawn(body) for body in scene.moving]
        self._ground = self.world.create_body(type=b2d.BodyType.STATIC)
        for joint in scene.joints:
            self._connect(joint, scene.moving)
        self.masses = np.array([(body.mass, body.rotational_inertia()) for body in self.bodies])
        self.step = partial(self.world.step, DT, substeps)
        self.step_with_events = partial(step_with_events, self.world, substeps)
        self._batch = b2d.Bodies()
        for body in self.bodies:
            self._batch.append(body)

    def state(self):
        batch = self._batch
        cosines, sines = batch.get_rotations().astype(float).T
        velocities = batch.get_linear_velocities(), batch.get_angular_velocities()
        return np.column_stack([batch.get_positions(), np.arctan2(sines, cosines), *velocities])

    def close(self):
        self.world.destroy()

    def _spawn(self, body):
        rotation = b2d.Rot(0.0)  # Box2D's own cosine is an approximation, which would tilt a ramp.
        rotation.c, rotation.s = math.cos(body.angle), math.sin(body.angle)
        made = self.world.create_body(
            type=getattr(b2d.BodyType, body.motion.upper()),
            position=body.position,
            rotation=rotation,
            fixed_rotation=body.fixed_rotation,
        )
        material = b2d.surface_material(friction=body.friction, restitution=body.restitution)
        shape_def = b2d.shape_def(density=body.density, material=material, enable_contact_events=True)
        for part in body.parts:
            made.create_shape(shape_def, GEOMETRIES[type(part)](*part))
        made.linear_velocity, made.angular_velocity = body.velocity, body.spin
        return made

    def _connect(self, joint, described):
        child, parent = self.bodies[joint.a], self._ground if joint.b is None else self.bodies[joint.b]
        ends = {
            "body_a": parent,
            "body_b": child,
            "local_anchor_a": parent.local_point(joint.anchor),
            "local_anchor_b": child.local_point(joint.anchor),
        }
        angle = described[joint.a].angle - (0 if joint.b is None else described[joint.b].angle)
        if isinstance(joint, Weld):
            self.world.create_weld_joint(**ends, reference_angle=angle)
        elif isinstance(joint, Wheel):
            self.world.create_wheel_joint(
                **ends,
                hertz=4,  # The spring is that of our `Wheel` by default.
                damping_ratio=0.7,
                enable_motor=True,
                motor_speed=joint.motor_speed,
                max_motor_torque=joint.max_torque,
            )
        else:
            lower, upper = joint.limits or (0, 0)
            self.world.create_revolute_joint(
                **ends,
                reference_angle=angle,
                enable_limit=joint.limits is not None,
                lower_angle=lower,
                upper_angle=upper,
                enable_motor=joint.brake is not None,
                max_motor_torque=joint.brake or 0,
            )
