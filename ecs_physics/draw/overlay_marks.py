"""How joints, contacts and rays look."""

import math

from ecs_physics.core.vectors import Point
from ecs_physics.draw.camera import Size, View, matrix_of
from ecs_physics.draw.marks import Disc, Fill, Line, Mark, Path, box
from ecs_physics.draw.palette import BACKGROUND, CONTACT, INK, RAY, mix
from ecs_physics.draw.paths import MARGIN, dashes, visible
from ecs_physics.draw.scene import Scene

_MISS = mix(BACKGROUND, RAY, 0.3)
_HIT = mix(BACKGROUND, RAY, 0.62)


def overlay_marks(scene: Scene, view: View) -> list[Mark]:
    """What is drawn over the bodies."""
    (a, b, c, d, e, f), size = matrix_of(view), view.size

    def place(point: Point) -> Point:
        return a * point[0] + b * point[1] + e, c * point[0] + d * point[1] + f

    lines: list[Mark] = []
    marks: list[Mark] = []
    for start, end, point, (x, y) in scene.rays:
        if path := visible((place(start), place(end if point is None else point)), size):
            lines.append(Line(path, _MISS if point is None else _HIT, 1.0))
        if point is not None and _shows(at := place(point), size):
            marks += hit_marks(at, (a * x + b * y) / view.scale, (c * x + d * y) / view.scale)
    marks += [Disc(at, 2.0, RAY) for at in dict.fromkeys(place(ray.start) for ray in scene.rays) if _shows(at, size)]
    marks += [contact_mark(at) for at in map(place, scene.contacts) if _shows(at, size)]
    for kind, on_a, on_b in scene.links:
        marks += joint_marks(kind, place(on_a), place(on_b), size)
    return lines + marks


def hit_marks(at: Point, dx: float, dy: float) -> list[Mark]:
    """A dot, and an arrow along the normal unless the ray started inside."""
    if not (dx or dy):
        return [Disc(at, 4.0, BACKGROUND, RAY)]
    x, y = at[0] + 13 * dx, at[1] + 13 * dy
    head = [(x - 4 * dx - 2.5 * dy, y - 4 * dy + 2.5 * dx), (x, y), (x - 4 * dx + 2.5 * dy, y - 4 * dy - 2.5 * dx)]
    return [Line((at, (x, y)), INK, 1.1), Line(head, INK, 1.1), Disc(at, 2.6, RAY)]


def contact_mark(at: Point) -> Mark:
    """A small diamond, so that it differs from a ray's hit in more than colour."""
    x, y = at
    return Fill([[(x - 3, y), (x, y - 3), (x + 3, y), (x, y + 3)]], CONTACT)


def joint_marks(kind: str, a: Point, b: Point, size: Size) -> list[Mark]:
    """A pin at each anchor, square if it cannot turn, and between them a line that tells the kind."""
    if kind == "Tire":
        return _tire(a, b) if _shows(a, size) else []
    marks: list[Mark] = []
    apart = math.dist(a, b) > 3
    if apart and (path := visible((a, b), size)):
        if kind in ("Rope", "Drag", "Motor"):
            marks += [Line(dash, INK) for dash in dashes(path, 6)]
        elif kind == "Gear":
            marks += [Line(dash, INK, 3.0) for dash in dashes(path, 6)]
        elif kind in ("Spring", "Wheel"):
            marks.append(Line(_coil(path), INK, 1.2))
        else:
            marks.append(Line(path, INK, 2.0 if kind == "Rod" else 1.0))
    for x, y in (b, a) if apart else (a,):
        if not _shows((x, y), size):
            continue
        if kind in ("Weld", "Slider"):
            square = box(x - 3, y - 3, 6, 6)
            marks += [Fill([square], BACKGROUND), Line(square, INK)]
        elif kind == "Motor":
            marks.append(Disc((x, y), 1.8, INK))
        else:
            marks.append(Disc((x, y), 2.8, BACKGROUND, INK))
    return marks


def _tire(at: Point, ahead: Point) -> list[Mark]:
    """A wheel seen from above, which points at a place."""
    length = math.dist(at, ahead) or 1.0
    (x, y), dx, dy = at, (ahead[0] - at[0]) / length, (ahead[1] - at[1]) / length
    corners = [(-6, -2.5), (6, -2.5), (6, 2.5), (-6, 2.5), (-6, -2.5)]
    path = [(x + dx * along - dy * aside, y + dy * along + dx * aside) for along, aside in corners]
    return [Fill([path], BACKGROUND), Line(path, INK)]


def _coil(path: Path) -> Path:
    (x, y), (to_x, to_y) = path[0], path[-1]
    dx, dy = to_x - x, to_y - y
    length = math.hypot(dx, dy) or 1.0
    swing, turns = min(5.0, length / 4) / length, 12 if length > 30 else 4
    bends = [(0.15 + 0.7 * (turn + 0.5) / turns, swing * (-1) ** turn) for turn in range(turns)]
    shape = [(0, 0), (0.15, 0), *bends, (0.85, 0), (1, 0)]
    return [(x + dx * along - dy * aside, y + dy * along + dx * aside) for along, aside in shape]


def _shows(at: Point, size: Size) -> bool:
    return -MARGIN < at[0] < size[0] + MARGIN and -MARGIN < at[1] < size[1] + MARGIN
