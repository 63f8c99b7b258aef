"""The scenes, as plain data. Each function takes an `Effort`, which scales its bodies and its steps."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from benchmarks.gauntlet import SCENES as GAUNTLET
from benchmarks.gauntlet.description import Body, Box, Capsule, Disc, Hinge, Motor, Point, fixed, floor, room


class Loop(NamedTuple):
    """A closed chain that holds bodies in, so its points run clockwise."""

    points: list[Point]


class Race(NamedTuple):
    """A scene that is timed from its start. Its bodies are not turned, and a `shot` is flagged as a bullet."""

    title: str
    static: list[Body]
    moving: list[Body]
    steps: int
    reach: float
    """Metres. A body that ends further than this from where it began shows that the scene has not held together."""
    joints: Sequence[Hinge] = ()
    gravity: float = 10


def large_pyramid(effort):
    boxes = _pyramid(_side(100, effort))
    return Race(f"a pyramid of {len(boxes):,} boxes", [floor()], boxes, effort.count(100), 1.5)


def many_pyramids(effort):
    side, pitch = _side(20, effort, least=2), 11
    corners = [(pitch * column - 105, pitch * row) for row in range(side) for column in range(side)]
    boxes = [_moved(box, corner) for corner in corners for box in _pyramid(10)]
    shelves = [fixed(Box(222, 0.5), (0, pitch * row - 0.25)) for row in range(side)]
    return Race(f"{len(corners)} pyramids of 55 boxes", shelves, boxes, effort.count(30), 0.5)


def pile(effort):
    count = effort.count(2_000)
    return _borrowed(f"{count:,} discs and boxes that fall into a bin", GAUNTLET["pile"](count), effort.count(300), 12)


def big_tumbler(effort):
    side, hub = _side(45, effort), (0, 10)
    walls = [Box(1, 20, (x, 0)) for x in (-10, 10)] + [Box(20, 1, (0, y)) for y in (-10, 10)]
    boxes = [Body(Box(0.25, 0.25), (0.4 * column - 9, 1 + 0.4 * row)) for row in range(side) for column in range(side)]
    drive = Hinge(0, None, hub, motor=Motor(math.radians(25), 1e8))
    moving = [Body(walls, hub, density=50), *boxes]
    return Race(f"{len(boxes):,} boxes in a turning drum", [], moving, effort.count(300), 29, [drive])


def smash(effort):
    columns, rows = _side(120, effort), _side(80, effort)
    ram = Body(Box(8, 8), (10, 0), velocity=(40, 0), density=8)
    places = [(30 + 0.4 * column, 0.4 * (row - rows // 2)) for column in range(columns) for row in range(rows)]
    boxes = [Body(Box(0.4, 0.4), place) for place in places]
    return Race(f"a ram in a block of {len(boxes):,} boxes", [], [ram, *boxes], effort.count(100), 200, gravity=0)


def spinner(effort):
    turns = -math.tau * np.arange(360) / 360
    ring = fixed(Loop([(40 * math.cos(turn), 32 + 40 * math.sin(turn)) for turn in turns]), (0, 0), friction=0.1)
    kinds, material = (
        (Capsule((-0.25, 0), (0.25, 0), 0.25), Disc(0.35), Box(0.7, 0.7)),
        {"friction": 0.1, "restitution": 0.1},
    )
    things = [
        Body(kinds[index % 3], (index % 49 - 24, 2 + index // 49), density=0.25, **material)
        for index in range(effort.count(3_038))
    ]
    bar, drive = Body(Box(1.2, 40.4), (0, 12), friction=0), Hinge(0, None, (0, 12), motor=Motor(5, 4e6))
    return Race(f"a bar that stirs {len(things):,} bodies", [ring], [bar, *things], effort.count(200), 80, [drive])


def gas(effort):
    headings = np.random.default_rng(3).uniform(0, math.tau, 100).tolist()
    discs = [
        Body(
            Disc(0.4),
            (2 * (index % 10) - 9, 2 * (index // 10) - 9),
            velocity=_towards(heading, 8),
            restitution=1,
            friction=0,
        )
        for index, heading in enumerate(headings)
    ]
    walls = fixed(room(20), (0, 0), friction=0)
    return Race("100 elastic discs in a room", [walls], discs, effort.count(1_200), 29, gravity=0)


def bullets(effort):
    count = effort.count(200)
    rows, columns = np.divmod(np.random.default_rng(1).permutation(49 * 49)[: 2 * count], 49)
    places = list(zip((2.0 * columns - 48).tolist(), (2.0 * rows - 48).tolist(), strict=True))
    kinds, flight = (Box(0.6, 0.6), Disc(0.3)), {"restitution": 1, "friction": 0, "group": 1, "shot": True}
    obstacles = [fixed(kinds[index % 2], place, friction=0) for index, place in enumerate(places[:count])]
    shots = [
        Body(Disc(0.025), place, velocity=_towards(index, 120), **flight) for index, place in enumerate(places[count:])
    ]
    static = [fixed(room(100, 0.1), (0, 0), friction=0), *obstacles]
    return Race(f"{count} bullets at 120 m/s among as many obstacles", static, shots, effort.count(240), 142, gravity=0)


def chain(effort):
    return _borrowed("a heavy ball on a chain of 20 links", GAUNTLET["chain"](), effort.count(480), 25)


def bridge(effort):
    return _borrowed("crates on a bridge of 30 planks", GAUNTLET["bridge"](), effort.count(600), 6)


def ragdolls(effort):
    return _borrowed("8 ragdolls that fall into a heap", GAUNTLET["ragdolls"](), effort.count(600), 17)


def rain(effort):
    doll, count, bones, hinges = GAUNTLET["ragdolls"](1), effort.count(200), [], []
    for index in range(count):
        (troop, place), first = divmod(index, 5), len(bones)
        offset = 6.25 * troop - 122 + 0.5 * place, 2 + 0.4 * (troop % 20) + 1.9 * place
        bones += [_moved(bone, offset)._replace(group=index + 1) for bone in doll.moving]
        hinges += [
            each._replace(a=first + each.a, b=first + each.b, anchor=_sum(each.anchor, offset)) for each in doll.joints
        ]
    ground = fixed([Box(0.5, 0.5, (0.5 * index - 125, 0)) for index in range(501)], (0, 0))
    return Race(f"{count} ragdolls that fall in fives", [ground], bones, effort.count(200), 21, hinges)


def net(effort, side=30, steps=120):
    """Discs that miss each other hang by hinges from seven of the top row. `Hinge.b=None` stands for those seven."""
    side = _side(side, effort, least=9)
    cells = [(column, -row) for column in range(side) for row in range(side)]
    pegs = [(column, 0) for column in range(side // 2 - 3, side // 2 + 4)]
    numbers = {cell: index for index, cell in enumerate(cell for cell in cells if cell not in pegs)}
    links = [((x, y), (x, y + 1)) for x, y in cells if y] + [((x, y), (x - 1, y)) for x, y in cells if x]
    hinges = [
        Hinge(*sorted(map(numbers.get, link), key=lambda end: end is None), tuple(np.mean(link, axis=0).tolist()))
        for link in links
        if any(end in numbers for end in link)
    ]
    static = [fixed(Disc(0.4), cell, group=1) for cell in pegs]
    discs = [Body(Disc(0.4), cell, group=1) for cell in numbers]
    return Race(f"a net of {side} x {side} discs", static, discs, effort.count(steps), 1.5 * side, hinges)


def _borrowed(title, scene, steps, reach):
    return Race(title, scene.static, scene.moving, steps, reach, scene.joints, scene.gravity)


def _side(full, effort, least=3):
    return max(least, round(full * math.sqrt(effort.scale)))


def _pyramid(base):
    return [
        Body(Box(1, 1), (place - (base - row - 1) / 2, row + 0.5)) for row in range(base) for place in range(base - row)
    ]


def _sum(a, b):
    return a[0] + b[0], a[1] + b[1]


def _moved(body, offset):
    return body._replace(position=_sum(body.position, offset))


def _towards(heading, speed):
    return speed * math.cos(heading), speed * math.sin(heading)
