"""Hypothesis strategies for the state machine. Whole and half numbers come often, to line things up exactly."""

from helpers import LOOSE
from hypothesis import strategies as st

from ecs_physics import Box, Circle, Fluid, Gravity, TileGrid


def numbers(size):
    return st.integers(-2 * size, 2 * size).map(lambda halves: halves / 2) | st.floats(-size, size)


def points(size):
    return st.tuples(numbers(size), numbers(size))


picks = st.integers(0, 63)
"""An index into whatever there is, taken round."""

places = points(3)
angles = st.just(0.0) | st.floats(-4, 4)
motions = st.sampled_from(["dynamic", "dynamic", "static", "kinematic"])
geometries = st.sampled_from(
    [*LOOSE, Box(9, 1), Circle(0.05), TileGrid([[1] * 8, [1, 0, 0, 1, 0, 0, 0, 1]], origin=(-4, -1))]
)

materials = st.sampled_from(
    [{}, {}, {"sensor": True}, {"restitution": 0.9}, {"one_way": (0, 1)}, {"surface_velocity": (1, 0)}, {"density": 0}]
) | st.sampled_from([{}, {}, {"sensor": True, "senses_sensors": True}])
materials |= st.sampled_from(
    [{"rolling_resistance": 0.2}]
    + [
        {"field": each}
        for each in (Fluid(2), Fluid(3000, drag=50, flow=(1, 0)), Gravity(pull=9), Gravity((5, 0), add=True))
    ]
)

shapes = st.none() | st.tuples(geometries, materials, st.none() | picks) | st.tuples(geometries, materials, st.none())
"""A geometry, its material, and the layer of an extra sensor part."""

properties = st.one_of(
    st.tuples(st.just("motion"), motions),
    st.tuples(st.just("position"), places),
    st.tuples(st.just("angle"), angles),
    st.tuples(st.just("velocity"), points(8) | points(200) | points(700)),
    st.tuples(st.just("angular_velocity"), numbers(9) | numbers(300)),
    st.tuples(st.just("mass"), st.sampled_from([None, 0.01, 100])),
    st.tuples(st.sampled_from(["fixed_rotation", "bullet", "enabled"]), st.booleans()),
    st.tuples(st.just("moment"), st.sampled_from([None, 0.05, 20])),
    st.tuples(st.just("center_of_mass"), st.none() | points(1)),
    st.tuples(st.just("collision_group"), st.sampled_from([None, 0, 0, -1])),
    st.tuples(st.sampled_from(["gravity_scale", "linear_damping", "angular_damping"]), st.sampled_from([0, 1, 3])),
    st.tuples(st.just("name"), st.sampled_from([None, "a", "b"])),
    st.tuples(st.just("user_data"), picks),
)

joint_properties = st.one_of(
    st.tuples(st.just("motor_speed"), st.sampled_from([None, 0, 4])),
    st.tuples(
        st.sampled_from(["break_force", "max_force", "break_torque", "max_force", "max_torque", "frequency"]),
        st.sampled_from([1, 50]),
    ),
    st.tuples(st.just("target"), places | angles | st.none()),
    st.tuples(st.sampled_from(["stiffness", "steer", "grip", "min_length"]), st.sampled_from([0, 0.5, 40])),
    st.tuples(st.just("limits"), st.sampled_from([None, (-1, 1), (0.5, 2), (0, 0)])),
)

group_writes = st.one_of(
    st.tuples(st.sampled_from(["set_positions", "set_velocities", "apply_forces"]), places),
    st.tuples(st.sampled_from(["set_angles", "set_angular_velocities"]), angles),
)

nudges = st.sampled_from([("wake", ()), ("apply_torque", (3,)), ("apply_impulse", ((1, 2), (0, 0)))])
nudges |= st.tuples(st.just("move_to"), st.tuples(places, st.none() | angles))

worlds = st.fixed_dictionaries(
    {
        "gravity": st.sampled_from([(0, -9.81), (0, 0), (3, 4)]),
        "sleep": st.booleans(),
        "substeps": st.sampled_from([None, 2]),
        "iterations": st.sampled_from([10, 10, 1, 25]),
        "simd": st.booleans(),
    }
)
