"""The seeded scenes, as plain data that any engine can build."""

import math
from typing import NamedTuple

import numpy as np

DT = 1 / 60
WIDTH = 0.6
"""Of every loose circle and box."""
AREA = 5.0
"""Square metres for each scattered body: 2,000 take 100 x 100 m."""
REACH = 20.0
"""The length of every ray."""
CELL = (1.0, 0.25)
"""The size of a cell of `storeys`."""
STOREY = 16 * CELL[1]
BEAMS = np.linspace(0, math.tau, 360, endpoint=False)
OFFSETS = [(REACH * math.cos(angle), REACH * math.sin(angle)) for angle in BEAMS]


class Item(NamedTuple):
    """A body with one shape: a circle as wide as `size`, or a box."""

    position: tuple[float, float]
    size: tuple[float, float] = (WIDTH, WIDTH)
    circle: bool = False
    angle: float = 0.0
    velocity: tuple[float, float] = (0.0, 0.0)


class Scene(NamedTuple):
    """Bodies of one material, between the origin and the point `extent`."""

    extent: tuple[float, float]
    static: list[Item]
    dynamic: list[Item]
    gravity: tuple[float, float] = (0.0, 0.0)
    friction: float = 0.6
    restitution: float = 0.0


def field(count, area=AREA):
    """Static circles and boxes, strewn at random."""
    random, side = np.random.default_rng(1), math.sqrt(count * area)
    rows = random.uniform(0, (side, side, math.tau), (count, 3)).tolist()
    items = [Item((x, y), circle=index % 2 == 0, angle=angle) for index, (x, y, angle) in enumerate(rows)]
    return Scene((side, side), items, [])


def tiles(count, *, shuffled):
    """Static boxes on a lattice, row by row or in no order."""
    columns = math.ceil(math.sqrt(count))
    order = np.random.default_rng(2).permutation(count).tolist() if shuffled else range(count)
    items = [Item((2.0 * (index % columns), 2.0 * (index // columns))) for index in order]
    return Scene((2.0 * columns, 2.0 * columns), items, [])


def pile(count):
    """Circles and boxes about to fall into a bin, five times as many across as up."""
    random, columns, pitch = np.random.default_rng(3), math.ceil(math.sqrt(5 * count)), 0.7
    places = _lattice(count, columns, pitch) + random.uniform(-0.04, 0.04, (count, 2))
    items = [Item((x, y), circle=bool(random.integers(2))) for x, y in places.tolist()]
    extent = (columns * pitch, (count // columns + 4) * pitch)
    return Scene(extent, walls(extent), items, gravity=(0.0, -9.81))


def bouncing(count):
    """Circles and boxes that fly about a closed room at 5 m/s, with no gravity and no loss."""
    random, columns, pitch = np.random.default_rng(4), math.ceil(math.sqrt(count)), math.sqrt(AREA)
    places = _lattice(count, columns, pitch) + random.uniform(-0.6, 0.6, (count, 2))
    rows = np.hstack([places, 5 * _directions(random, count)]).tolist()
    items = [Item((x, y), circle=index % 2 == 0, velocity=(vx, vy)) for index, (x, y, vx, vy) in enumerate(rows)]
    extent = (columns * pitch, columns * pitch)
    return Scene(extent, walls(extent), items, friction=0.0, restitution=1.0)


def mixed(scene):
    """The scene with its moving bodies in no order, so that the first few are not all in a row along a wall."""
    order = np.random.default_rng(0).permutation(len(scene.dynamic))
    return scene._replace(dynamic=[scene.dynamic[index] for index in order])


def walls(extent, thickness=1.0):
    """Four boxes around a room."""
    (width, height), half = extent, thickness / 2
    across, up = (width + 2 * thickness, thickness), (thickness, height + 2 * thickness)
    floors = [Item((width / 2, y), across) for y in (-half, height + half)]
    return floors + [Item((x, height / 2), up) for x in (-half, width + half)]


def rays(scene, count):
    """Arrays of starts and ends. The starts are clear of the loose shapes, since engines differ on rays from inside."""
    random, starts = np.random.default_rng(5), []
    centres = np.array([complex(*item.position) for item in scene.static])
    while len(starts) < count:
        start = random.uniform(0, scene.extent)
        if np.abs(centres - complex(*start)).min() > 1.5 * WIDTH:
            starts.append(start)
    return np.array(starts), starts + REACH * _directions(random, count)


def cave(side, room):
    """Cells smoothed from noise. A walled square of `room` cells at the origin is the same whatever the side."""
    cells = np.random.default_rng(6).random((500, 500)) < 0.45
    for _ in range(4):
        cells = sum(np.roll(cells, (up, across), (0, 1)) for up in (-1, 0, 1) for across in (-1, 0, 1)) >= 5
    cells[[0, room - 1], :room] = cells[:room, [0, room - 1]] = True
    return cells[:side, :side]


def storeys(count, length):
    """Cells for walled corridors, 16 cells apart, whose floors have ledges one cell high."""
    cells = np.zeros((16 * count + 1, length), bool)
    cells[::16] = cells[:, [0, -1]] = True
    cells[1::16] |= (np.random.default_rng(7).random((count, length)) < 0.3).repeat(3, axis=1)[:, :length]
    return cells


def boxes(cells, size):
    """The solid cells as few boxes: each row's runs, joined to equal runs in the rows above."""
    (width, height), spans = size, {}
    for row, solid in enumerate(cells):
        edges = np.flatnonzero(np.diff(solid, prepend=False, append=False))
        for left, right in edges.reshape(-1, 2).tolist():
            spans[left, right, row + 1] = spans.pop((left, right, row), row)
    return [
        Item(
            ((left + right) / 2 * width, (bottom + top) / 2 * height), ((right - left) * width, (top - bottom) * height)
        )
        for (left, right, top), bottom in spans.items()
    ]


def _lattice(count, columns, pitch):
    rows, across = np.divmod(np.arange(count), columns)
    return (np.column_stack([across, rows]) + 0.5) * pitch


def _directions(random, count):
    angles = random.uniform(0, math.tau, count)
    return np.column_stack([np.cos(angles), np.sin(angles)])
