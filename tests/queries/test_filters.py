"""Every form of filter, on every query."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import put

from ecs_physics import Body, Box, Circle, FilterError, ForeignHandleError, QueryFilter, Shape, StaleHandleError, World


@pytest.fixture
def row(space):
    """Balls at x = 2, 4 and 6, on the layers a, b and c."""
    layers = {name: space.create_layer(name) for name in "abc"}
    first, *_ = [put(space, Circle(0.5), (2 + 2 * index, 0), layer) for index, layer in enumerate(layers.values())]
    return SimpleNamespace(world=space, first=first, **layers)


def bodies_at(world, hits):
    return [world.body(entity) for entity in set(hits.entity[hits.hit])]


def body_of(hit):
    return [hit.body] if hit else []


QUERIES = {
    "raycast": lambda w, x, f: body_of(w.raycast((x, 3), (x, 0), f)),
    "raycast_all": lambda w, x, f: [hit.body for hit in w.raycast_all((x, 3), (x, 0), f)],
    "raycast_many": lambda w, x, f: bodies_at(w, w.raycast_many((x, 3), [(x, 0)] * 64, f)),
    "scan": lambda w, x, f: bodies_at(w, w.scan((x, 1), np.linspace(-2, -1, 16), 1, f)),
    "shape_cast": lambda w, x, f: body_of(w.shape_cast(Circle(0.1), (x, 3), (x, 0), f)),
    "overlap": lambda w, x, f: w.overlap(Circle(0.1), (x, 0), f),
    "query_point": lambda w, x, f: w.query_point((x, 0), f),
    "nearest": lambda w, x, f: body_of(w.nearest((x, 1), 1, f)),
}
every_query = pytest.mark.parametrize("query", QUERIES.values(), ids=QUERIES)


@every_query
def test_each_form_selects_what_it_should(row, query):
    a, b, c, first = row.a, row.b, row.c, row.first
    everything = [None, 0, 0.0, [], (), set(), {}, 2**32 - 1, np.uint32(2**32 - 1), QueryFilter(), {"layers": []}]
    forms = {
        "abc": [*everything, {"mask": 0, "layers": [a]}, QueryFilter([a], 0), dict.fromkeys(["mask", "ignore"])],
        "b": [b, [b], 2, {"layers": b}, QueryFilter(layers=[b]), {"layers": [a, b], "ignore": first}],
        "ac": [[c, a, c], (a, c), {a, c}, 5, 5.0, np.int8(5), np.float32(5), {"mask": None, "layers": [a, c]}],
        "c": [{"mask": 5, "ignore": first}, {"mask": 4, "layers": [a]}, {"mask": 4, "layers": "not looked at"}],
        "bc": [{"ignore": first}, QueryFilter(ignore=first), {"layers": [], "ignore": first}],
        "": [8, 2**31, {"layers": a, "ignore": first}],
    }
    for expected, filters in forms.items():
        for given in filters:
            found = [body.layer.name for x in (2, 4, 6) for body in query(row.world, x, given)]
            assert "".join(found) == expected, given


@every_query
def test_a_bad_mask_is_refused(row, query):
    for mask in (-1, 2**32, 10**400, 1.5, math.nan, math.inf, True, np.True_, "a", "5", b"5", 1j, np.int64(-1)):
        for given in (mask, {"mask": mask}):
            with pytest.raises(FilterError):
                query(row.world, 2, given)
        with pytest.raises(FilterError, match="4294967295"):
            QueryFilter(mask=mask)


@pytest.mark.parametrize("key", ["sensor", "motion", "sleeping", "user_data", "entity", "part", "friction"])
def test_selecting_by_anything_but_layers_is_refused_by_design(row, key):
    for use in (lambda: row.world.query_point((0, 0), {key: False}), lambda: QueryFilter(**{key: False})):
        with pytest.raises(FilterError, match=f"{key}.*By design"):
            use()


def test_only_one_body_can_be_ignored_and_only_layers_listed(row):
    for given in ({"ignore": 1}, {"ignore": row.world.bodies}, {"ignore": [row.first]}, lambda body: True, [1, 2]):
        with pytest.raises(FilterError, match="By design"):
            row.world.query_point((0, 0), given)
    for given in (row.first, ["a"], {"layers": 1}, {"ignore": row.a}, [[row.a]], {"mask": row.a}, {"ignore": False}):
        with pytest.raises(FilterError):
            row.world.query_point((0, 0), given)


@every_query
def test_a_reused_filter_is_checked_each_time(row, query):
    world, kept = row.world, [QueryFilter(ignore=row.first), QueryFilter([row.b, row.a]), row.a, {"layers": [row.a]}]
    for given in kept:
        query(world, 2, given)
        with pytest.raises(ForeignHandleError):
            query(World(), 2, given)
    world.destroy(row.first)
    world.destroy_layer(row.a)
    put(world, Circle(0.5), (2, 0), world.create_layer("heir"))
    for given in kept:
        with pytest.raises(StaleHandleError):
            query(world, 2, given)
    assert query(world, 4, {"mask": 2, "layers": [row.a]}) != []


@every_query
def test_ignore_leaves_out_every_part_and_sensors_are_hit(space, query):
    vision = space.create_layer("vision")
    guard = space.spawn(Body(), Shape(Box(0.2, 0.2), Circle(0.3), Shape(Circle(0.5), sensor=True, layer=vision)))
    assert query(space, 0, vision) == query(space, 0, guard.layer) == query(space, 0, None) == [guard]
    assert query(space, 0, {"ignore": guard}) == []


def test_a_filter_keeps_its_own_copy_of_the_list(row):
    layers = [row.a]
    kept = QueryFilter(layers)
    layers[0] = row.b
    assert row.world.raycast((0, 0), (9, 0), kept).layer is row.a
