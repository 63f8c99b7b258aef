import numpy as np
import pytest
import shapely

from ecs_physics import Body, Polygon, Shape, World
from ecs_physics.draw.palette import BACKGROUND


@pytest.mark.parametrize("sensor", [False, True])
@pytest.mark.parametrize("half", [10, 3])
def test_holes_are_clear_and_the_solid_is_even(picture, sensor, half):
    rings = [(-9, -8), (9, -9), (8, 9), (-9, 7)], [[(-6, -5), (1, -4), (-1, 3)], [(2, 0), (7, 1), (6, 6), (2, 5)]]
    world, truth = World(), shapely.Polygon(*rings)
    world.spawn(Body("static"), Shape(Polygon(*rings), sensor=sensor))
    pixels = picture(world, (-half, -half, half, half))
    y, x = (np.indices((200, 200)) - 99.5) * half / 100
    inside, near = (shapely.contains_xy(truth.buffer(pad * half / 100), x, -y) for pad in (-4, 4))
    assert (pixels[~near] == BACKGROUND).all()
    [color] = np.unique(pixels[inside], axis=0)
    assert tuple(color) != BACKGROUND
