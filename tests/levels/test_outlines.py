import math
from types import SimpleNamespace

import numpy as np
import pygame
import pytest
import shapely
from PIL import Image
from pytest import approx

from ecs_physics import Body, GeometryError, InvalidValueError, Shape, World
from ecs_physics.levels import polygons

FLAG = np.array([[1, 1, 1, 0, 0], [1, 0, 1, 0, 1], [1, 1, 1, 0, 0], [1, 0, 0, 0, 0]], bool)


def solid_of(made):
    return shapely.union_all([shapely.Polygon(each.points, each.holes) for each in made])


def pixels_of(made, shape):
    rows, columns = np.indices(shape)
    return shapely.intersects_xy(solid_of(made), columns + 0.5, rows + 0.5)


def image_of(solid):
    return Image.fromarray(np.dstack([np.full((*solid.shape, 3), 90), np.where(solid, 128, 127)]).astype(np.uint8))


def surface_of(solid):
    return pygame.image.frombytes(image_of(solid).tobytes(), solid.shape[::-1], "RGBA")


def blobs(seed, side=60):
    noise = Image.fromarray(np.random.default_rng(seed).integers(256, size=(side // 4, side // 4), dtype=np.uint8))
    return np.asarray(noise.resize((side, side), Image.Resampling.BICUBIC)) > 110


@pytest.mark.parametrize("share", [0, 0.3, 0.6, 0.85, 1])
def test_noise_is_covered_pixel_for_pixel(share):
    solid = np.random.default_rng(0).random((23, 31)) < share
    made = polygons(solid)
    assert sum(each.area for each in made) == solid.sum() and np.array_equal(pixels_of(made, solid.shape), solid)


def test_every_kind_of_picture_gives_the_same_polygons():
    keyed = pygame.surfarray.make_surface(np.dstack([FLAG.T * 200] * 3))
    keyed.set_colorkey((0, 0, 0))
    indexed = Image.fromarray(FLAG.astype(np.uint8)).convert("P")
    indexed.info["transparency"] = 0
    expected = polygons(FLAG)
    assert sorted((each.area, len(each.holes)) for each in expected) == [(1, 0), (9, 1)]
    for source in FLAG.tolist(), image_of(FLAG), indexed, surface_of(FLAG), keyed, pygame.mask.from_surface(keyed):
        assert polygons(source) == expected


@pytest.mark.parametrize("tolerance", [0.5, 1, 2.5])
def test_a_simpler_outline_stays_within_the_tolerance(tolerance):
    for seed in range(6):
        exact, simple = polygons(blobs(seed)), polygons(blobs(seed), tolerance=tolerance, scale=0.25)
        edges = solid_of(exact).boundary, shapely.transform(solid_of(simple).boundary, lambda points: points * 4)
        assert shapely.hausdorff_distance(*edges) <= tolerance + 1e-9
        assert sum(len(each.holes) for each in simple) == sum(len(each.holes) for each in exact)
        assert shapely.get_num_coordinates(edges[1]) < shapely.get_num_coordinates(edges[0])


def test_the_outlines_of_pygame_masks_are_repaired():
    touching = 0
    for seed in range(30):
        solid = np.random.default_rng(seed).random((16, 16)) < 0.7
        ring = pygame.mask.from_surface(surface_of(solid)).connected_component().outline()
        touching += not shapely.Polygon(ring).is_valid
        # The walk goes one way around, so the shoelace formula gives its area however it touches itself.
        assert sum(each.area for each in polygons(ring)) == approx(shapely.Polygon(ring).area)
    assert touching > 20


def test_scribbles_keep_their_area_however_they_are_turned():
    rng = np.random.default_rng(0)
    for angle in rng.uniform(0, math.tau, 150):
        lattice = rng.integers(6, size=(9, 2))
        ring = lattice @ [[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]]
        made = polygons(ring, scale=0.1)
        assert sum(each.area for each in made) == approx(shapely.make_valid(shapely.Polygon(ring)).area / 100, abs=1e-6)


def test_geo_interfaces():
    ring, beside = shapely.box(0, 0, 4, 4) - shapely.box(1, 1, 2, 2), shapely.box(3, 0, 6, 4)
    features = [{"type": "Feature", "geometry": each.__geo_interface__} for each in (ring, beside)]
    collection = SimpleNamespace(__geo_interface__={"type": "FeatureCollection", "features": features})
    for source, area in (
        (ring, 15),
        (shapely.force_3d(ring, 7), 15),
        (ring.exterior, 16),
        (shapely.MultiPolygon([ring, beside]), 23),
        (collection, 23),
        (shapely.GeometryCollection([ring, shapely.Point(9, 9)]), 15),
    ):
        assert [each.area for each in polygons(source)] == [area]


def test_an_outline_with_too_many_points_is_cut_up():
    disc = shapely.Point(0, 0).buffer(100, quad_segs=2600)
    made = polygons(disc)
    assert len(made) == 2 and sum(each.area for each in made) == approx(disc.area)
    World().spawn(Body("static"), Shape(*made))


@pytest.mark.parametrize(
    "source", [[], [(1, 1)], [(0, 0), (1, 1), (2, 2)], shapely.Polygon(), np.zeros((0, 3), bool), pygame.Mask((0, 0))]
)
def test_a_source_without_area_gives_nothing(source):
    assert polygons(source, tolerance=1) == []


@pytest.mark.parametrize(
    "source",
    [
        None,
        "sprite.png",
        FLAG.astype(int),
        np.ones((2, 2, 2), bool),
        [(0, 0), (1, math.nan), (1, 1)],
        [(0, 0), (1e10, 0), (0, 1e10)],
        {"type": "Polygon"},
        shapely.LineString([(0, 0), (1, 0), (1, 1)]),
    ],
)
def test_other_sources_are_refused(source):
    with pytest.raises(GeometryError, match=r"^source"):
        polygons(source)


@pytest.mark.parametrize("name", ["tolerance", "scale"])
@pytest.mark.parametrize("value", [-1, math.nan, "2", None, True])
def test_bad_numbers_are_refused(name, value):
    with pytest.raises(InvalidValueError, match=f"^{name}"):
        polygons(FLAG, **{name: value})
