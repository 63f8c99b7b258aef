"""Make the pictures of the README and the manual: `python docs/make_images.py`."""

import math
from pathlib import Path

from ecs_physics import (
    Body,
    Box,
    Capsule,
    Chain,
    Circle,
    Fluid,
    Gravity,
    Hinge,
    LayerMembership,
    Polygon,
    Rod,
    Rope,
    Shape,
    Spring,
    TileGrid,
    Triangle,
    Weld,
    World,
)
from ecs_physics.draw import Recorder, render

IMAGES = Path(__file__).parent / "images"

LEVEL = """
#..............................#
#..............................#
#..............................#
#..............................#
#..............................#
#..............................#
####...........................#
######...............#######...#
#..###...............#.....#...#
#..####.............##.....##..#
################################
"""


def put(world, layer, geometry, position=(0, 0), motion="dynamic", material=None, **options):
    body = Body(motion, position=position, **options)
    return world.spawn(body, Shape(geometry, **(material or {})), LayerMembership(layer))


def tiles(text, size):
    return TileGrid([[cell == "#" for cell in row] for row in reversed(text.split())], size=(size, size))


def fan(origin, first, last, count, reach, layers):
    angles = [first + (last - first) * index / (count - 1) for index in range(count)]
    return [(origin, (origin[0] + reach * math.cos(a), origin[1] + reach * math.sin(a)), layers) for a in angles]


def hero():
    """A wrecking ball, a tower and a lidar that does not see the balls."""
    world = World()
    terrain, crates, balls, machine, drone = map(world.create_layer, ["terrain", "crates", "balls", "machine", "drone"])
    put(world, terrain, tiles(LEVEL, 0.5), motion="static")
    for row in range(5):
        for column in range(2):
            put(world, crates, Box(0.55, 0.55), (7.3 + 0.58 * column, 0.775 + 0.55 * row))

    pivot, link = (6.2, 6.3), None
    along = (math.cos(-2.95), math.sin(-2.95))

    def on_chain(distance):
        return pivot[0] + along[0] * distance, pivot[1] + along[1] * distance

    for index in range(6):
        bar = Capsule((-0.24, 0), (0.24, 0), 0.09)
        before, link = link, put(world, machine, bar, on_chain(0.6 * index + 0.3), angle=-2.95, mass=0.5)
        world.connect(Hinge(link, before, on_chain(0.6 * index)))
    wrecker = put(world, machine, Circle(0.5), on_chain(4.1), mass=4)
    world.connect(Hinge(wrecker, link, on_chain(3.6)))

    for x, y in [(0.9, 4.2), (1.6, 3.6), (14.6, 5.6), (13.7, 4.6)]:
        put(world, balls, Circle(0.26), (x, y), material={"restitution": 0.7}, velocity=(1.2 if x < 8 else -1.2, 0))
    eye = put(
        world, drone, Polygon([(-0.45, 0), (0, -0.2), (0.45, 0), (0.2, 0.2), (-0.2, 0.2)]), (11.5, 6), "kinematic"
    )

    recorder = Recorder(world, (640, 320), (-0.2, -0.25, 16.2, 7.6), contacts=False)
    for _ in range(72):
        recorder.capture(fan(eye.position, -2.7, -0.7, 13, 10, [terrain, crates, machine]))
        world.step(count=3)
    recorder.save(IMAGES / "hero.gif")


def signs():
    """One of everything that a picture can show."""
    world = World(sleep=True)
    terrain, crates, balls, zones = map(world.create_layer, ["terrain", "crates", "balls", "zones"])
    put(world, terrain, tiles("###............. #.#............. ################", 1), motion="static")
    put(world, terrain, Box(2.5, 0.25), (5, 3.5), "static", {"one_way": (0, 1)})
    put(world, terrain, Chain([(0, 6), (1, 5.2), (2, 5), (3, 5.3)]), motion="static")
    put(world, zones, Circle(1), (14.6, 2.3), "static", {"sensor": True})
    put(world, crates, Box(0.9, 0.9), (5, 4.1))
    put(world, crates, Polygon([(0, 0), (2, 0), (2, 1.2), (1.5, 1.2), (1.5, 0.5), (0, 0.5)]), (4, 1))
    put(world, zones, Box(3, 2.5), (17.8, 1.25), "static", {"field": Fluid(3)})
    put(world, zones, Box(3, 2.5), (17.8, 5), "static", {"field": Gravity((4, 0))})
    world.step(count=60)

    put(world, crates, Triangle((0, 0), (1.4, 0), (0.7, 1.2)), (7.5, 1))
    put(world, balls, Circle(0.5), (10.5, 1.5), angle=0.8)
    for x, joint in [(8, Rod), (9.5, Rope), (11, Spring)]:
        world.connect(joint(put(world, balls, Circle(0.35), (x, 4.4)), None, (x, 4.4), (x, 6.4)))
    world.connect(Weld(put(world, crates, Capsule((-0.6, 0), (0.6, 0), 0.25), (12.8, 6.1)), None))
    world.step(count=5)
    rays = [((15.5, 5.5), end, [terrain, balls]) for end in [(10, 1.5), (12.5, 0), (14.8, 0), (12.3, 5)]]
    render(world, (920, 400), rays=rays).save(IMAGES / "signs.png", optimize=True)


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    hero()
    signs()
    for path in sorted(IMAGES.iterdir()):
        print(f"{path}: {path.stat().st_size // 1000} KB")
