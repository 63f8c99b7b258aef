"""What both painters put on the picture."""

import gc
import itertools
import math
import subprocess
import sys
import weakref

import numpy as np
import pytest
import shapely
from helpers import LOOSE, put

from ecs_physics import (
    Body,
    Box,
    Circle,
    Drag,
    FilterError,
    Gear,
    Hinge,
    InvalidValueError,
    Pulley,
    Rod,
    Rope,
    Shape,
    Spring,
    TileGrid,
    Weld,
    World,
)
from ecs_physics.draw import Recorder, View, draw_pygame, layer_color, render
from ecs_physics.draw.palette import BACKGROUND, CONTACT
from ecs_physics.draw.paths import MARGIN, clipped

NEAR = View((-2, -2, 2, 2), size=(200, 200))


def inked(pixels):
    return (pixels != BACKGROUND).any(axis=-1)


def at(pixels, point, view=NEAR):
    x, y = view.to_screen(point)
    return pixels[int(y), int(x)]


def all_differ(pictures):
    return all((a != b).any(axis=-1).sum() > 10 for a, b in itertools.combinations(pictures, 2))


@pytest.mark.parametrize("sensor", [False, True])
@pytest.mark.parametrize("down", [(0, -1), (0, 1), (1, -2)])
@pytest.mark.parametrize("geometry", [*LOOSE, TileGrid([[1, 1, 1], [1, 0, 1], [1, 1, 1]], size=(0.4, 0.4))], ids=repr)
def test_a_shape_covers_what_queries_find_in_one_flat_colour(picture, geometry, down, sensor):
    world, view = World(), View(center=(0.3, 0.2), scale=110, size=(200, 200), down=down)
    body = world.spawn(Body("static", position=(0.1, -0.2), angle=0.4), Shape(geometry, sensor=sensor))
    pixels, inside = picture(world, view), set()
    edges = shapely.MultiLineString([[body.to_world(point) for point in path] for path in geometry.outlines()])
    assert inked(pixels).any()
    for x, y in itertools.product(range(0, 200, 7), repeat=2):
        point = view.to_world((x + 0.5, y + 0.5))
        if edges.distance(shapely.Point(point)) * view.scale > 3:
            assert inked(pixels[y, x]) == bool(world.query_point(point))
            inside |= {tuple(pixels[y, x])} - {BACKGROUND}
    assert len(inside) == (geometry.area > 0)


@pytest.mark.parametrize(
    ("geometry", "position"),
    [(Box(1e9, 1e6), (0, -5e5)), (Circle(1e6), (0, -1e6)), (TileGrid([[1] * 9], (1e6, 1e6)), (-4.5e6, -1e6))],
)
def test_a_huge_shape_has_its_edge_in_the_right_place(picture, geometry, position):
    world = World()
    put(world, geometry, position)
    ink = inked(picture(world, NEAR))
    assert ink[102:].all()
    assert not ink[:98].any()


def test_clipping_keeps_exactly_what_is_in_the_frame():
    random, frame = np.random.default_rng(3), shapely.box(-MARGIN, -MARGIN, 100 + MARGIN, 80 + MARGIN)
    for _ in range(100):
        angles = np.linspace(0, math.tau, 12, endpoint=False)
        star = random.uniform(10, 300, (12, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
        star += random.uniform(-200, 300, 2)
        path = clipped(np.vstack([star, star[0]]), (100, 80))
        assert shapely.Polygon(path).area == pytest.approx((shapely.Polygon(star) & frame).area, abs=1e-6)


def test_every_layer_has_a_colour_of_its_own(picture):
    world, view = World(), View((-0.5, -0.5, 7.5, 3.5), size=(200, 200))
    for index in range(32):
        put(world, Box(0.9, 0.9), (index % 8, index // 8), world.create_layer(str(index)), "dynamic")
    pixels = picture(world, view)
    assert len({tuple(at(pixels, body.position, view)) for body in world.bodies}) == 32
    assert min(math.dist(*pair) for pair in itertools.combinations(map(layer_color, world.layers), 2)) > 25


def test_a_sensor_part_has_its_own_layers_colour(picture):
    world = World()
    blue, orange = world.create_layer("blue"), world.create_layer("orange")
    put(world, Box(1, 1), layer=blue).shape = Shape(Box(1, 1), Shape(Circle(1.5), sensor=True, layer=orange))
    pixels = picture(world, NEAR)
    assert (at(pixels, (0, 0)) - BACKGROUND).argmax() == 2
    assert (at(pixels, (1, 0)) - BACKGROUND).argmax() == 0


def test_kinds_of_body_look_different(picture):
    pictures = []
    for motion, material, steps in [
        ("static", {}, 0),
        ("static", {"one_way": (0, 1)}, 0),
        ("static", {"one_way": (0, -1)}, 0),
        ("static", {"sensor": True}, 0),
        ("dynamic", {}, 0),
        ("dynamic", {}, 60),
    ]:
        world = World(gravity=(0, 0), sleep=True)
        body = put(world, Box(2, 1), motion=motion, **material)
        world.step(count=steps)
        assert body.sleeping == bool(steps)
        pictures.append(picture(world, NEAR))
    assert all_differ(pictures)


def test_a_circle_shows_its_turn_and_a_new_shape_shows_at_once(picture):
    world = World()
    ball = put(world, Circle(1), motion="dynamic")
    first = picture(world, NEAR)
    ball.angle = 1
    turned = picture(world, NEAR)
    ball.shape = Shape(Box(1, 1))
    assert all_differ([first, turned, picture(world, NEAR)])


def test_kinds_of_joint_look_different(picture):
    world = World()
    body = put(world, Circle(0.3), motion="dynamic")
    pictures = [picture(world, NEAR)]
    far = [kind(body, None, (0, 0), (0, 1e6)) for kind in (Rod, Rope, Spring)]
    for joint in [*far, Hinge(body, None, (0, 0)), Weld(body, None), Drag(body, (0.2, 0))]:
        world.connect(joint)
        pictures.append(picture(world, NEAR))
        world.destroy(joint)
    assert all_differ(pictures)


def test_a_pulley_runs_over_its_points_and_a_gear_joins_its_centres(picture):
    world = World()
    a, b = (put(world, Circle(0.2), (x, -1.5), motion="dynamic") for x in (-1, 1))

    def crossed(x, y):
        column, row = map(int, NEAR.to_screen((x, y)))
        return inked(picture(world, NEAR))[row - 8 : row + 8, column - 8 : column + 8].any()

    world.connect(Pulley(a, b, a.position, b.position, (-1, 1.5), (1, 1.5)))
    assert crossed(-1, 0) and crossed(0, 1.5) and crossed(1, 0) and not crossed(0, -1.5)
    world.connect(Gear(a, b, 2))
    assert crossed(0, -1.5)


def test_a_disabled_body_and_its_joints_are_not_drawn_or_framed(picture):
    world = World()
    near = put(world, Circle(0.3), motion="dynamic")
    alone = picture(world)
    far = put(world, Box(1, 1), (2, 1), motion="dynamic")
    world.connect(Rod(near, far, near.position, far.position))
    assert (picture(world) != alone).any()
    far.enabled = False
    assert (picture(world) == alone).all()


def test_a_contact_is_marked_where_it_is(picture):
    world = World()
    put(world, Box(4, 1), (0, -0.5))
    put(world, Circle(0.5), (1, 0.5), motion="dynamic")
    world.step(count=5)
    assert tuple(at(picture(world, NEAR), (1, 0))) == CONTACT
    assert tuple(at(picture(world, NEAR, contacts=False), (1, 0))) != CONTACT


def test_a_ray_stops_at_what_its_filter_selects(picture):
    world = World()
    wall, other = world.create_layer("wall"), world.create_layer("other")
    put(world, Box(0.2, 2), layer=wall)
    ray = (-1.5, 0), (1e8, 0)
    stopped, through = (inked(picture(world, NEAR, rays=[each]))[98:102].any(axis=0) for each in (ray, (*ray, other)))
    assert stopped[30:100].all()
    assert not stopped[110:].any()
    assert through[30:].all()


def test_a_normal_points_away_from_the_surface(picture):
    world = World()
    put(world, Box(4, 1), (0, -0.5))
    assert inked(picture(world, NEAR, rays=[((-1, 1), (1, -1))]))[87:97, 99:102].any(axis=1).all()


def test_the_legend_shows_each_layer_above_a_fitted_scene(picture):
    world = World()
    layers = [world.create_layer(name) for name in ("ground", "two\nlines\0", "long" * 99, "ünï 層")]
    put(world, Box(1, 9), layer=layers[0])
    pixels = picture(world, size=(700, 300), legend=True)
    assert all((pixels[:29] == layer_color(layer)).all(axis=-1).sum() > 30 for layer in layers)
    assert not inked(pixels[31:36]).any()


@pytest.mark.parametrize("size", [(1, 1), (3, 500), (500, 3)])
def test_any_size_will_do(picture, size):
    world = World()
    put(world, Circle(1))
    assert picture(world, size=size, legend=True).shape == (size[1], size[0], 3)


def test_pygame_draws_blended_and_over_the_games_background(pygame):
    world, surface = World(gravity=(0, 0)), pygame.Surface((200, 200))
    world.spawn(Body(position=(-1, 0), velocity=(120, 0)), Shape(Box(0.4, 0.4)))
    world.advance(1.5 * world.dt)
    surface.fill(BACKGROUND[::-1])
    draw_pygame(surface, world, NEAR, legend=False, background=None)
    changed = np.argwhere((pygame.surfarray.array3d(surface) != BACKGROUND[::-1]).any(axis=-1))
    assert changed.mean(axis=0) == pytest.approx((100, 100), abs=1)
    assert np.argwhere(inked(np.asarray(render(world, (200, 200), NEAR, legend=False))))[:, 1].mean() == pytest.approx(
        150, abs=1
    )


def test_drawing_changes_nothing_and_keeps_no_world_alive(picture):
    def outcome(draw):
        world = World(sleep=True)
        zone = world.create_layer("zone")
        put(world, Box(20, 1), (0, -0.5))
        world.spawn(Body("static"), Shape(Circle(2), sensor=True, layer=zone))
        for index, geometry in enumerate(LOOSE[:5]):
            put(world, geometry, (0.1 * index, 1 + 1.2 * index), motion="dynamic")
        began = 0
        for _ in range(20):
            began += len(world.step(count=10).began)
            draw(world)
        return (world.state_hash(), began, len(world.layers)), weakref.ref(world)

    drawn, world = outcome(lambda world: picture(world, size=(60, 60), rays=[((0, 9), (0, -9))]))
    assert drawn == outcome(lambda world: None)[0]
    gc.collect()
    assert world() is None


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ({"view": (1, 2)}, "view"),
        ({"rays": 5}, "rays"),
        ({"rays": ((0, 0), (1, 1))}, r"rays\[0\] must be \(start, end\)"),
        ({"rays": [((0, 0), (1, math.inf))]}, r"rays\[0\]\[1\]"),
        ({"legend": "no"}, "legend"),
        ({"contacts": "no"}, "contacts"),
        ({"background": "red"}, "background"),
    ],
)
def test_bad_arguments_are_refused_by_name(picture, options, word):
    with pytest.raises(InvalidValueError, match=word):
        picture(World(), **options)


def test_swapped_arguments_and_bad_filters_are_refused(pygame):
    with pytest.raises(InvalidValueError, match="surface"):
        draw_pygame(World(), pygame.Surface((9, 9)))
    with pytest.raises(InvalidValueError, match="world"):
        render(None)
    with pytest.raises(FilterError):
        render(World(), rays=[((0, 0), (1, 1), -1)])


def test_importing_loads_neither_package():
    code = "import sys, ecs_physics.draw.viewer; print(sorted({'PIL', 'pygame'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


@pytest.mark.parametrize(
    ("package", "call"), [("PIL", render), ("PIL", Recorder), ("pygame", lambda world: draw_pygame(None, world))]
)
def test_a_missing_package_says_what_to_install(monkeypatch, package, call):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ImportError, match=r'pip install "\.\[draw\]"'):
        call(World())
