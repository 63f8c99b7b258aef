"""A `Race` on each engine, at its defaults but for sleep, which is off. Each has `run`, `poses` and `close`."""

import ctypes
import functools
import math
import os

import numpy as np

import ecs_physics
from benchmarks import peers
from benchmarks.gauntlet.description import Box, Capsule, Disc, Polygon
from benchmarks.race.scenes import Loop
from benchmarks.scenes import DT

NATIVE, NATIVE_VARIABLE = "native Box2D", "BOX2D_NATIVE"
SUBSTEPS = 4
"""Box2D's usual number."""


class OnEcsPhysics:
    """The settings are those of `World`."""

    def __init__(self, race, **settings):
        self.world, self._shapes = ecs_physics.World(gravity=(0, -race.gravity), dt=DT, **settings), {}
        self.static, self.bodies = list(map(self._spawn, race.static)), list(map(self._spawn, race.moving))
        for a, b, anchor, limits, motor in race.joints:
            speed, torque = motor or (None, math.inf)
            ends = self.bodies[a], None if b is None else self.bodies[b]
            self.world.connect(ecs_physics.Hinge(*ends, anchor, limits=limits, motor_speed=speed, max_torque=torque))
        self.close = self.world.close

    def _spawn(self, body):
        kinds = {
            Box: ecs_physics.Box,
            Disc: ecs_physics.Circle,
            Capsule: ecs_physics.Capsule,
            Polygon: ecs_physics.Polygon,
        }
        kinds[Loop] = functools.partial(ecs_physics.Chain, loop=True)
        material = {"density": body.density, "friction": body.friction, "restitution": body.restitution}
        if (key := repr((body.parts, material))) not in self._shapes:
            self._shapes[key] = ecs_physics.Shape(*[kinds[type(part)](*part) for part in body.parts], **material)
        options = {"velocity": body.velocity, "collision_group": body.group, "bullet": body.shot}
        return self.world.spawn(ecs_physics.Body(body.motion, position=body.position, **options), self._shapes[key])

    def run(self, steps):
        step = self.world.step
        for _ in range(steps):
            step()

    def poses(self):
        group = self.world.group(self.bodies)
        return np.column_stack([group.positions(), group.angles()])


class OnWheel:
    """The wheel of pyb2d3, which is built for SSE2."""

    def __init__(self, race):
        import pyb2d3

        self._b2d, self.world = pyb2d3, pyb2d3.World(gravity=(0, -race.gravity))
        self.world.sleeping_enabled = False
        for body in race.static:
            self._spawn(body)
        self.bodies, ground = list(map(self._spawn, race.moving)), self.world.create_body(type=pyb2d3.BodyType.STATIC)
        for a, b, anchor, limits, motor in race.joints:
            child, parent = self.bodies[a], ground if b is None else self.bodies[b]
            (lower, upper), (speed, torque) = limits or (0, 0), motor or (0, 0)
            self.world.create_revolute_joint(
                body_a=parent,
                body_b=child,
                local_anchor_a=parent.local_point(anchor),
                local_anchor_b=child.local_point(anchor),
                enable_limit=limits is not None,
                lower_angle=lower,
                upper_angle=upper,
                enable_motor=motor is not None,
                motor_speed=speed,
                max_motor_torque=torque,
            )
        self.close = self.world.destroy

    def _spawn(self, body):
        from benchmarks.gauntlet.engines.on_box2d import GEOMETRIES

        b2d, kind = self._b2d, getattr(self._b2d.BodyType, body.motion.upper())
        made = self.world.create_body(type=kind, position=body.position, is_bullet=body.shot)
        material = b2d.surface_material(friction=body.friction, restitution=body.restitution)
        group = b2d.make_filter(group_index=-(body.group or 0))
        for part in body.parts:
            if isinstance(part, Loop):
                points = np.array(part.points, np.float32)
                made.create_chain(b2d.chain_def(points=points, is_loop=True, materials=[material]))
            else:
                shape_def = b2d.shape_def(density=body.density, material=material, filter=group)
                made.create_shape(shape_def, GEOMETRIES[type(part)](*part))
        made.linear_velocity = body.velocity
        return made

    def run(self, steps):
        step = self.world.step
        for _ in range(steps):
            step(DT, SUBSTEPS)

    def poses(self):
        return np.array([(*body.position, body.angle) for body in self.bodies])


@functools.cache
def native_library():
    """The build of Box2D and `native.c` that the environment names."""
    library = ctypes.CDLL(os.path.abspath(os.environ[NATIVE_VARIABLE]))
    library.race_version.restype = ctypes.c_char_p
    return library


def _floats(*numbers):
    return (ctypes.c_float * len(numbers))(*numbers)


class OnNative:
    """Box2D with no Python between its steps. Its ids are small structs, which `native.c` passes as integers."""

    def __init__(self, race):
        self._library = library = native_library()
        library.race_add_body.restype = ctypes.c_uint64
        self._world = library.race_open(ctypes.c_float(race.gravity))
        ground = ctypes.c_uint64(library.race_add_body(self._world, False, False, _floats(0, 0, 0, 0)))
        for body in race.static:
            self._spawn(body)
        self._bodies = list(map(self._spawn, race.moving))
        for a, b, anchor, limits, motor in race.joints:
            options = [None if each is None else _floats(*each) for each in (limits, motor)]
            parent = ground if b is None else self._bodies[b]
            library.race_add_hinge(self._world, parent, self._bodies[a], _floats(*anchor), *options)

    def _spawn(self, body):
        library, start = self._library, _floats(*body.position, *body.velocity)
        made = ctypes.c_uint64(library.race_add_body(self._world, body.motion == "dynamic", body.shot, start))
        material = _floats(body.density, body.friction, body.restitution), body.group or 0
        for part in body.parts:
            if isinstance(part, Box):
                corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * part[:2] / 2 + part.center
            else:
                corners = [(0, 0)] if isinstance(part, Disc) else part[:2] if isinstance(part, Capsule) else part.points
            points, radius = _floats(*np.ravel(corners)), ctypes.c_float(getattr(part, "radius", 0))
            library.race_add_part(made, points, len(corners), radius, isinstance(part, Loop), *material)
        return made

    def run(self, steps):
        self._library.race_run(self._world, steps, ctypes.c_float(DT), SUBSTEPS)

    def poses(self):
        poses = [_floats(0, 0, 0) for _ in self._bodies]
        for body, pose in zip(self._bodies, poses, strict=True):
            self._library.race_read_pose(body, pose)
        return np.array(poses, float)

    def close(self):
        self._library.race_close(self._world)


def engines():
    """The engines that can run here, by name."""
    found = {peers.OURS: OnEcsPhysics}
    if peers.BOX2D in peers.ENGINES:
        found[peers.BOX2D] = OnWheel
    if os.environ.get(NATIVE_VARIABLE):
        found[NATIVE] = OnNative
    return found
