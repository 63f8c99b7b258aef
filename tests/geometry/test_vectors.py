"""A `Vec2` with one point is pymunk's `Vec2d`, and with rows of points is a numpy array."""

import operator
import pickle

import numpy as np
import pymunk
import pytest
from helpers import put

import ecs_physics as ep
from ecs_physics import Circle, Vec2

HERE = Vec2(0.3, -2.5)
OPERATORS = [operator.add, operator.sub, operator.mul, operator.truediv, operator.floordiv]
WITH_A_POINT = {
    "dot": (), "cross": (), "get_distance": (), "get_dist_sqrd": (), "get_angle_between": (), "projection": (),
    "get_angle_degrees_between": (), "cpvrotate": (), "cpvunrotate": (), "interpolate_to": (0.25,),
}  # fmt: skip
WITHOUT = {
    "rotated": (1,), "rotated_degrees": (30,), "normalized": (), "perpendicular": (), "perpendicular_normal": (),
    "scale_to_length": (2,), "zero": (), "unit": (), "ones": (), "__neg__": (), "__pos__": (), "__mul__": (2,),
    "__rmul__": (2.5,), "__truediv__": (2,), "__floordiv__": (2,), "__radd__": ((1, 2),), "__rsub__": ((1, 2),),
    "convert_to_basis": ((2, 0), (0, 4)),
}  # fmt: skip


def rows(*shape):
    return np.random.default_rng(0).uniform(1, 9, shape)


@pytest.mark.parametrize("operation", OPERATORS)
@pytest.mark.parametrize("shape", [(0, 2), (1, 2), (2, 2), (5, 2), (2, 1), (3, 2, 2)])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.uint8])
def test_arithmetic_with_rows_is_numpys(operation, shape, dtype):
    others = rows(*shape).astype(dtype)
    for vector in (HERE, Vec2(1, -2)):
        assert np.array_equal(operation(vector, others), operation(np.array(vector), others))
        assert np.array_equal(operation(others, vector), operation(others, np.array(vector)))


@pytest.mark.parametrize("other", [(1, 2), [1.0, 2.0], np.array([1, 2]), pymunk.Vec2d(1, 2), (np.float32(1), 2)])
def test_one_point_of_any_kind_gives_a_vector(other):
    for result, expected in ((HERE + other, (1.3, -0.5)), (HERE - other, (-0.7, -4.5))):
        assert type(result) is Vec2 and result == expected
    assert type(pymunk.Vec2d(1, 2) - HERE) is Vec2 and sum([HERE, HERE], (0, 0)) == (0.6, -5)


@pytest.mark.parametrize("other", [np.zeros(5), np.zeros((2, 3)), (1, 2, 3), 7])
def test_what_is_no_point_is_refused(other):
    for use in (HERE.__add__, HERE.__sub__, HERE.__rsub__, HERE.cross):
        with pytest.raises(ValueError, match="pair"):
            use(other)
    with pytest.raises(TypeError, match="number"):
        HERE * (1, 2)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", WITH_A_POINT)
@pytest.mark.parametrize("count", [2, 3])
def test_a_method_gives_for_each_row_what_pymunk_gives_for_one_point(name, count):
    others, rest = rows(count, 2), WITH_A_POINT[name]
    expected = [getattr(pymunk.Vec2d(*HERE), name)(tuple(each), *rest) for each in others.tolist()]
    assert np.allclose(getattr(HERE, name)(others, *rest), expected, rtol=1e-14, atol=0)
    one = getattr(HERE, name)(others[1].tolist(), *rest)
    assert one == expected[1] and type(one) in (float, Vec2)


@pytest.mark.parametrize("name", WITHOUT)
@pytest.mark.parametrize("vector", [HERE, Vec2(0.0, 1e-3)])
def test_a_method_makes_pymunks_vector_as_a_vec2(name, vector):
    made = getattr(vector, name)(*WITHOUT[name])
    assert type(made) is Vec2 and made == getattr(pymunk.Vec2d(*vector), name)(*WITHOUT[name])


def test_no_method_of_pymunks_that_makes_a_vector_is_left_out():
    makers = [name for name, each in vars(pymunk.Vec2d).items() if callable(each) and name[0] != "_"]
    returns = {name: str(getattr(getattr(pymunk.Vec2d, name), "__annotations__", {}).get("return")) for name in makers}
    assert [name for name in makers if "Vec2d" in returns[name] and name not in vars(Vec2)] == []


def test_the_library_returns_such_vectors(yard):
    ball = put(yard, Circle(0.5), (0, 0.5), motion="dynamic")
    (contact,), hit = yard.step().began, yard.raycast((0, 5), (0, 0))
    rope = yard.connect(ep.Rope(ball, None, (0, 0.5), (0, 3)))
    found = [ball.position, ball.velocity, ball.render_position, ball.to_local((1, 1)), contact.normal, hit.point]
    found += [yard.gravity, *rope.anchors, rope.anchor_a, Circle(1).center, pickle.loads(pickle.dumps(HERE))]
    assert {type(each) for each in found} == {Vec2} and isinstance(HERE, pymunk.Vec2d)


def test_nothing_lies_along_a_zero_vector():
    assert HERE.projection((0, 0)) == (0, 0) == Vec2(0, 0).normalized()
    assert HERE.projection(np.array([[0, 0], [0, 2]])).tolist() == [[0, 0], [0, -2.5]]


def test_a_vector_is_the_same_on_every_pymunk():
    assert not Vec2(0, 0) and Vec2(0, 1)
    assert (Vec2(3, 4).length_squared, Vec2(0, 2).polar_tuple) == (25, (2, np.pi / 2))
