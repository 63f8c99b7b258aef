"""This module builds a scene on Box2D v3."""

import math
from functools import partial
from itertools import compress

import numpy as np
import pyb2d3 as b2d

from benchmarks.gauntlet.actions import Destroy, Launch, Push, Rewind, Save, Teleport, Unsupported
from benchmarks.gauntlet.description import Box, Capsule, Disc, Line, Polygon, Slider, Spring, Weld, Wheel
from benchmarks.peers.on_box2d import SUBSTEPS
from benchmarks.scenes import DT

GEOMETRIES = {
    Box: lambda width, height, center: b2d.box(width / 2, height / 2, center=center),
    Disc: lambda radius: b2d.circle(radius=radius),
    Capsule: b2d.capsule,
    Polygon: lambda points: b2d.polygon(points=points),
    Line: b2d.segment,
}
STRONGEST = 1e9
"""Box2D takes only finite limits, so this force or torque stands for an unlimited one."""


class OnBox2D:
    """The settings are Box2D's defaults, except that sleep is on only in the scenes where ours is."""

    rounding = 1e-4  # Its floats have 32 bits.

    def __init__(self, scene, substeps=SUBSTEPS, sleep=False, continuous=True, bullets=False):
        self.world = b2d.World(gravity=(0, -scene.gravity))
        self.world.sleeping_enabled, self.world.continuous_enabled = bool(sleep or scene.sleep), bool(continuous)
        self._bullets, self._sensing = bullets, scene.events
        for body in scene.static:
            self._spawn(body)
        self.bodies = [self._spawn(body) for body in scene.moving]
        self._ground = self.world.create_body(type=b2d.BodyType.STATIC)
        for joint in scene.joints:
            self._connect(joint, scene.moving)
        self.masses = np.array([(body.mass, body.rotational_inertia()) for body in self.bodies])
        self.step = partial(self.world.step, DT, substeps)
        self._alive = np.ones(len(self.bodies), bool)
        self._angles = np.array([body.angle for body in scene.moving], float)
        self._gather()

    def state(self):
        batch, rows = self._batch, np.full((len(self.bodies), 6), np.nan)
        cosines, sines = batch.get_rotations().astype(float).T
        velocities = batch.get_linear_velocities(), batch.get_angular_velocities()
        rows[self._alive] = np.column_stack([batch.get_positions(), np.arctan2(sines, cosines), *velocities])
        # Box2D keeps no count of whole turns.
        self._angles = rows[:, 2] = np.unwrap([self._angles, rows[:, 2]], axis=0)[1]
        return rows

    def asleep(self):
        return [not body.awake for body in self.bodies]

    def count_events(self, stepped):
        sensed = self.world.get_sensor_events()
        return self.world.get_contact_events().begin_count, sensed.begin_count, sensed.end_count

    def act(self, action):
        match action:
            case Push(index, force, torque):
                self.bodies[index].apply_force_to_center(force)
                self.bodies[index].apply_torque(torque)
            case Launch(index, velocity):
                self.bodies[index].linear_velocity = velocity
            case Teleport(index, position):
                self.bodies[index].set_transform(position, self.bodies[index].rotation)
            case Destroy(index):
                self.bodies[index].destroy()
                self._alive[index] = False
                self._gather()
            case Save() | Rewind():
                raise Unsupported("it has no snapshots")

    def close(self):
        self.world.destroy()

    def _gather(self):
        self._batch = b2d.Bodies()
        for body in compress(self.bodies, self._alive):
            self._batch.append(body)

    def _spawn(self, body):
        rotation = b2d.Rot(0.0)  # Box2D's own cosine is an approximation, which would tilt a ramp.
        rotation.c, rotation.s = math.cos(body.angle), math.sin(body.angle)
        made = self.world.create_body(
            type=getattr(b2d.BodyType, body.motion.upper()),
            position=body.position,
            rotation=rotation,
            fixed_rotation=body.fixed_rotation,
            is_bullet=self._bullets and body.shot,
        )
        material = b2d.surface_material(friction=body.friction, restitution=body.restitution)
        shape_def = b2d.shape_def(
            density=body.density,
            material=material,
            filter=b2d.make_filter(group_index=-(body.group or 0)),
            is_sensor=body.sensor,
            enable_contact_events=True,
            enable_sensor_events=self._sensing,
        )
        for part in body.parts:
            made.create_shape(shape_def, GEOMETRIES[type(part)](*part))
        if body.mass:
            data = made.mass_data
            data.rotational_inertia = body.moment or data.rotational_inertia * body.mass / data.mass
            data.mass, data.center = body.mass, body.center_of_mass or data.center
            made.mass_data = data
        made.linear_velocity, made.angular_velocity = body.velocity, body.spin
        return made

    def _connect(self, joint, described):
        child, parent = self.bodies[joint.a], self._ground if joint.b is None else self.bodies[joint.b]
        ends = {
            "body_a": parent,
            "body_b": child,
            "local_anchor_a": parent.local_point(joint.far_anchor if isinstance(joint, Spring) else joint.anchor),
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
        elif isinstance(joint, Spring):
            length = math.dist(joint.anchor, joint.far_anchor)
            self.world.create_distance_joint(
                **ends, length=length, enable_spring=True, hertz=joint.frequency, damping_ratio=0
            )
        else:
            (lower, upper), (speed, limit) = joint.limits or (0, 0), joint.motor or (0, 0)
            ends |= {"reference_angle": angle, "enable_limit": joint.limits is not None}
            ends |= {"enable_motor": joint.motor is not None, "motor_speed": speed}
            if isinstance(joint, Slider):
                self.world.create_prismatic_joint(
                    **ends,
                    local_axis_a=parent.local_vector(joint.axis),
                    lower_translation=lower,
                    upper_translation=upper,
                    max_motor_force=min(limit, STRONGEST),
                )
            else:
                self.world.create_revolute_joint(
                    **ends, lower_angle=lower, upper_angle=upper, max_motor_torque=min(limit, STRONGEST)
                )
