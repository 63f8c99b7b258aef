"""Perfectly symmetric cases, in which geometry alone picks no direction."""

import math

import numpy as np
import pytest
from helpers import LOOSE, put
from pytest import approx
from ray_oracle import fan

from ecs_physics import Box


@pytest.mark.parametrize("geometry", LOOSE[:4], ids=lambda geometry: type(geometry).__name__)
def test_bodies_spawned_on_one_spot_come_apart(space, geometry):
    first, second = (put(space, geometry, motion="dynamic") for _ in range(2))
    assert space.step(count=120).began[0].normal.length == approx(1)
    assert (first.position - second.position).length > 0.4


def test_a_body_at_the_centre_of_a_sensor_has_a_normal(space):
    put(space, Box(3, 3), sensor=True)
    put(space, Box(1, 1), motion="kinematic")
    assert space.step().began[0].normal.length == approx(1)


@pytest.mark.parametrize("origin", [(0, 0), (1, 2), (5, -3)])
def test_a_fan_and_single_rays_pick_the_same_face_at_a_corner(space, origin):
    for corner in ((3, 3), (-3, 3), (-3, -3), (3, -3)):
        put(space, Box(2, 2), np.add(origin, corner))
    for distance in (5, 10):
        hits = fan(space, origin, np.arange(1, 8, 2) * math.pi / 4, distance)
        assert [hit.distance for hit in hits] == approx([math.sqrt(8)] * 4)
