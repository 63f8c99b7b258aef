"""The camera, and what `view=None` chooses."""

import math

import numpy as np
import pytest
from helpers import put

from ecs_physics import Body, Box, Circle, InvalidValueError, Rope, Shape, TileGrid, World
from ecs_physics.draw import View, draw_pygame


@pytest.fixture
def fit(pygame):
    return lambda world, view=None: draw_pygame(pygame.Surface((400, 300)), world, view)


def shows(view, *points):
    return all(0 <= x <= view.size[0] and 0 <= y <= view.size[1] for x, y in map(view.to_screen, points))


def test_a_rectangle_is_shown_whole_and_undistorted():
    view = View((0, 0, 10, 10), size=(400, 200))
    assert view.to_screen((0, 0)) == (100, 200)
    assert view.to_screen((10, 10)) == (300, 0)
    assert view.bounds == (-5, 0, 15, 10)
    assert view == View(center=(5, 5), scale=20, size=(400, 200))


def test_a_bottom_above_the_top_means_y_down():
    assert View((0, 600, 800, 0)).to_screen((30, 40)) == (30, 40)


@pytest.mark.parametrize("degrees", range(0, 360, 30))
def test_to_world_undoes_to_screen(degrees):
    down = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    view = View(center=(3, -7), scale=2.5, down=down)
    assert view.to_world(view.to_screen((11, 5))) == pytest.approx((11, 5))
    assert view.to_screen(view.center + down) == pytest.approx((400, 302.5))


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        ({}, "either"),
        ({"rect": (0, 0, 1, 1), "scale": 2}, "either"),
        ({"rect": (0, 0, 0, 1)}, "rect"),
        ({"rect": (0, 0, 1, math.nan)}, "rect"),
        ({"rect": 5}, "rect"),
        ({"scale": 0}, "scale"),
        ({"scale": 1, "center": "no"}, "center"),
        ({"scale": 1, "size": (0, 5)}, "size"),
        ({"scale": 1, "down": (0, 0)}, "down"),
    ],
)
def test_a_bad_view_is_refused_by_name(arguments, word):
    with pytest.raises(InvalidValueError, match=word):
        View(**arguments)


@pytest.mark.parametrize("gravity", [(0, -10), (0, 10), (10, 0), (-10, 0), (3, -9), (-3, 9)])
def test_gravity_points_down_a_fitted_picture_that_shows_everything(fit, gravity):
    world = World(gravity=gravity)
    put(world, Box(8, 2), (20, 5))
    put(world, Circle(1), (18, 11), motion="dynamic")
    view = fit(world)
    fall = view.to_screen(gravity) - view.to_screen((0, 0))
    assert fall.normalized() == pytest.approx((0, 1))
    assert view.to_screen((1, 0)).x >= view.to_screen((0, 0)).x
    assert shows(view, (16, 4), (24, 4), (24, 6), (18, 12))
    assert view.scale > 15


@pytest.mark.parametrize("gravity", [(0, 981), (0, 0), (50, 981)])
def test_a_pixel_world_lands_on_its_own_pixels(fit, gravity):
    world = World(gravity=gravity, length_unit=100)
    for view in [(0, 0, 400, 300), View(center=(200, 150), scale=1)]:
        assert fit(world, view).to_screen((30, 40)) == (30, 40)


def test_a_pixel_world_with_no_length_unit_is_fitted_whole(fit):
    world = World(gravity=(0, 900))
    put(world, Box(800, 20), (400, 590))
    put(world, Circle(5), (700, 20), motion="dynamic")
    assert shows(fit(world), (0, 600), (800, 600), (700, 20))


def test_the_point_that_a_rope_hangs_from_is_shown(fit):
    world = World()
    world.connect(Rope(put(world, Box(1, 1), (0, 0), motion="dynamic"), None, (0, 0), (2, 12)))
    assert shows(fit(world), (0, 0), (2, 12))


def test_a_huge_floor_is_cropped_but_seen(fit):
    world = World()
    put(world, Box(1e8, 1), (3e7, -0.5))
    put(world, Circle(0.5), (0, 6), motion="dynamic")
    view = fit(world)
    assert view.scale > 20
    assert shows(view, (0, 0), (0, 6.5))


def test_large_levels_and_arenas_are_shown_whole(fit):
    level, arena = World(), World(gravity=(0, 0))
    put(level, TileGrid(np.ones((2, 300))))
    for x, y in [(60, 0), (-60, 0), (0, 60), (0, -60)]:
        put(arena, Box(1, 120) if x else Box(120, 1), (x, y))
    for world in (level, arena):
        put(world, Circle(0.5), (3, 3), motion="dynamic")
    assert shows(fit(level), (0, 0), (300, 2))
    assert shows(fit(arena), (-60, -60), (60, 60))


@pytest.mark.parametrize(
    "stray",
    [
        {"position": (1e8, 1e7)},
        {"position": (8, -40), "velocity": (0, -28)},
        {"position": (60, 1), "velocity": (300, 0), "bullet": True},
    ],
)
def test_a_stray_body_does_not_shrink_the_scene(fit, stray):
    world = World()
    put(world, Box(10, 1))
    put(world, Circle(0.5), (0, 1), motion="dynamic")
    before = fit(world)
    world.spawn(Body(**stray), Shape(Circle(0.5)))
    assert fit(world) == before


def test_next_to_nothing_can_be_fitted(fit):
    world = World()
    assert shows(fit(world), (0, 0))
    world.spawn(Body(position=(5e8, -7)))
    assert shows(fit(world), (5e8, -7))
    put(world, TileGrid([[0]]), (5e8, -5))
    assert shows(fit(world), (5e8, -7))
