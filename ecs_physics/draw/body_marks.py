"""How bodies look."""

import functools
import math
from typing import TypeAlias

import numpy as np

from ecs_physics.core.vectors import Floats
from ecs_physics.draw.camera import Size, View, matrix_of
from ecs_physics.draw.field_marks import field_marks
from ecs_physics.draw.figures import Figure
from ecs_physics.draw.marks import Disc, Fill, Line, Mark, Path
from ecs_physics.draw.palette import BACKGROUND, INK, LAYER_COLORS, MUTED, Color, layer_color, mix
from ecs_physics.draw.paths import MARGIN, clipped, dashes, rim, spaced, visible
from ecs_physics.draw.scene import Item

Matrix: TypeAlias = tuple[float, float, float, float, float, float]
"""From a body's frame to pixels, laid out as a view's is."""


def body_marks(items: list[Item], view: View) -> list[Mark]:
    """From the back: sensors' tints, what is static, what moves, and sensors' outlines, so that none is hidden."""
    tints: list[Mark] = []
    borders: list[Mark] = []
    still: list[Mark] = []
    moving: list[Mark] = []
    (a, b, c, d, e, f), size, scale = matrix_of(view), view.size, view.scale
    for look, x, y, angle, layer, static, sleeping in items:
        x, y = a * x + b * y + e, c * x + d * y + f
        reach = look.reach * scale if look else 0.0
        if not (-reach - MARGIN < x < size[0] + reach + MARGIN and -reach - MARGIN < y < size[1] + reach + MARGIN):
            continue
        marks, color = still if static else moving, LAYER_COLORS[layer.number - 1]
        fill, edge = shades(color, static, sleeping)
        if look is None:
            marks += [Line(((x - 4, y), (x + 4, y)), edge), Line(((x, y - 4), (x, y + 4)), edge)]
            continue
        if reach < 1.5:
            marks.append(Disc((x, y), 1.5, edge))
            continue
        cos, sin = math.cos(angle), math.sin(angle)
        matrix = (a * cos + b * sin, b * cos - a * sin, c * cos + d * sin, d * cos - c * sin, x, y)
        for figure in look.figures:
            if figure.sensor:
                own = layer_color(figure.layer) if figure.layer else color
                tint, *border = sensor_marks(*_trace(figure, matrix, size), own)
                tints.append(tint)
                if figure.field and reach > 10:
                    tints += field_marks(figure, figure.field, matrix, size, own)
                borders += border
            else:
                marks += _solid(figure, matrix, size, fill, edge, static)
        if sleeping and reach > 6:
            marks += _snore(look.figures[0], matrix, size, min(reach / 4, 4))
    return tints + still + moving + borders


@functools.cache
def shades(color: Color, static: bool, sleeping: bool) -> tuple[Color, Color]:
    """The inside and the edge of a solid."""
    if sleeping:
        color = mix(color, MUTED, 0.35)
        return mix(BACKGROUND, color, 0.3), mix(BACKGROUND, color, 0.7)
    return (mix(BACKGROUND, color, 0.26), color) if static else (mix(BACKGROUND, color, 0.72), mix(color, INK, 0.4))


def sensor_marks(areas: list[Path], outlines: list[Path], color: Color, gap: float = 9.0) -> list[Mark]:
    """A faint tint inside a dashed outline."""
    return [Fill(areas, (*color, 38)), *(Line(dash, color) for outline in outlines for dash in dashes(outline, gap))]


def sleep_mark(x: float, y: float, half: float) -> Mark:
    """The letter z."""
    return Line([(x - half, y - half), (x + half, y - half), (x - half, y + half), (x + half, y + half)], INK, 1.2)


def one_way_marks(edge: Path, dx: float, dy: float, color: Color) -> list[Mark]:
    """Arrowheads on an edge, pointing the way that bodies can pass."""
    return [
        Line(
            [
                (x + 2 * dx - 4 * dy, y + 2 * dy + 4 * dx),
                (x + 6 * dx, y + 6 * dy),
                (x + 2 * dx + 4 * dy, y + 2 * dy - 4 * dx),
            ],
            color,
        )
        for (x, y), _ in spaced(edge, 18)
    ]


def _solid(figure: Figure, matrix: Matrix, size: Size, fill: Color, edge: Color, static: bool) -> list[Mark]:
    a, b, c, d, e, f = matrix
    marks: list[Mark]
    if figure.circle:
        x, y, radius = figure.circle
        x, y = a * x + b * y + e, c * x + d * y + f
        tip, radius = (x + a * radius, y + c * radius), radius * math.hypot(a, c)
    if figure.circle and radius < 200 and abs(x) + abs(y) < 1e5:
        marks = [Disc((x, y), radius, fill, edge)]
    else:
        areas, outlines = _trace(figure, matrix, size)
        marks = [Fill(areas, fill), *[Line(outline, edge, 2.4 if figure.hollow else 1.4) for outline in outlines]]
    if figure.circle and radius > 3 and not static and (spoke := visible(((x, y), tip), size)):
        marks.append(Line(spoke, edge))
    if figure.one_way:
        x, y = figure.one_way.normalized() / math.hypot(a, c)
        for ends in figure.open_edges:
            path = visible([(a * px + b * py + e, c * px + d * py + f) for px, py in ends], size)
            marks += one_way_marks(path, a * x + b * y, c * x + d * y, edge)
    return marks


def _snore(figure: Figure, matrix: Matrix, size: Size, half: float) -> list[Mark]:
    (a, b, c, d, e, f), (x, y) = matrix, figure.middle
    x, y = a * x + b * y + e, c * x + d * y + f
    return [sleep_mark(x, y, half)] if 0 < x < size[0] and 0 < y < size[1] else []


def _trace(figure: Figure, matrix: Matrix, size: Size) -> tuple[list[Path], list[Path]]:
    """The polygons that fill a figure and the paths around it, as far as they are in the picture."""
    a, b, c, d, e, f = matrix
    if figure.circle:
        x, y, radius = figure.circle
        paths = [clipped(rim((a * x + b * y + e, c * x + d * y + f), radius * math.hypot(a, c), size), size)]
    elif figure.points:
        paths = [visible([(a * x + b * y + e, c * x + d * y + f) for x, y in figure.points], size)]
    else:
        return _trace_large(figure, np.array([(a, c), (b, d)]), np.array((e, f)), size)
    paths = paths if paths[0] else []
    return [] if figure.hollow else paths, paths


def _trace_large(figure: Figure, turn: Floats, shift: Floats, size: Size) -> tuple[list[Path], list[Path]]:
    corners = np.array([(x, y) for x in (-MARGIN, size[0] + MARGIN) for y in (-MARGIN, size[1] + MARGIN)])
    window = (corners - shift) @ turn.T / (turn[0] @ turn[0])
    low, high, boxes = window.min(axis=0), window.max(axis=0), figure.boxes
    whole = ((boxes[:, :2] >= low) & (boxes[:, 2:] <= high)).all(axis=1).tolist()
    paths: list[Path] = []
    for index in np.flatnonzero(((boxes[:, :2] <= high) & (boxes[:, 2:] >= low)).all(axis=1)).tolist():
        points = figure.outlines[index] @ turn + shift
        if path := points.tolist() if whole[index] else clipped(points, size):
            paths.append(path)
    if figure.patches:
        patches = ((patch @ turn + shift).tolist() for patch in figure.patches)
        return [path for patch in patches if (path := visible([*patch, patch[0]], size))], paths
    if figure.tiles is None:
        return [] if figure.hollow else paths, paths
    tiles = figure.tiles[((figure.tiles[:, :2] < high) & (figure.tiles[:, 2:] > low)).all(axis=1)]
    overlap = np.array([-0.35, -0.35, 0.35, 0.35]) / math.hypot(*turn[0])  # Or rounding leaves cracks between them.
    tiles = tiles.clip(np.tile(low, 2), np.tile(high, 2)) + overlap
    fills: list[Path] = (tiles[:, [[0, 1], [2, 1], [2, 3], [0, 3]]] @ turn + shift).tolist()
    for areas in figure.part_tiles:
        lows, highs = areas.min(axis=1), areas.max(axis=1)
        inside, seen = ((lows >= low) & (highs <= high)).all(axis=1), ((lows < high) & (highs > low)).all(axis=1)
        fills += (areas[inside] @ turn + shift).tolist()
        fills += filter(None, (clipped(each @ turn + shift, size) for each in areas[seen & ~inside]))
    return fills, paths
