"""The strip along the top that names the layers and the signs."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ecs_physics import Layer
from ecs_physics.draw.body_marks import one_way_marks, sensor_marks, shades, sleep_mark
from ecs_physics.draw.camera import Size
from ecs_physics.draw.marks import Fill, Line, Mark, Measure, Text, box
from ecs_physics.draw.overlay_marks import contact_mark, hit_marks, joint_marks
from ecs_physics.draw.palette import INK, MUTED, PANEL, Color, layer_color
from ecs_physics.draw.scene import Scene

_ROW, _PAD, _ICON, _GAP = 19, 5, 19, 14

_SIGNS: dict[str, Callable[[float, float], list[Mark]]] = {
    "sensor": lambda x, y: sensor_marks([box(x - 6, y - 6, 12, 12)], [box(x - 6, y - 6, 12, 12)], INK, 4),
    "one-way": lambda x, y: [Line(edge := ((x - 7, y + 4), (x + 7, y + 4)), INK), *one_way_marks(edge, 0, -1, INK)],
    "joint": lambda x, y: joint_marks("Hinge", (x, y), (x, y), (int(x), int(y))),
    "ray hit": lambda x, y: hit_marks((x - 6, y), 1, 0),
    "contact": lambda x, y: [contact_mark((x, y))],
    "asleep": lambda x, y: [sleep_mark(x, y, 3.5)],
}


class Legend(NamedTuple):
    """Its marks, and the pixels that it takes from the top of the picture."""

    marks: list[Mark]
    height: int


NO_LEGEND = Legend([], 0)


def legend_of(scenes: Iterable[Scene], size: Size, measure: Measure) -> Legend:
    """One legend for all that is in these scenes. It takes at most a third of the picture."""
    layers: dict[Layer, None] = {}
    signs: set[str] = set()
    for scene in scenes:
        layers |= dict.fromkeys(scene.layers)
        signs |= _signs_in(scene)
    entries: list[tuple[str, Color | None]] = [(short(layer.name), layer_color(layer)) for layer in layers]
    entries += [(sign, None) for sign in _SIGNS if sign in signs]
    rows = (size[1] // 3 - 2 * _PAD) // _ROW
    if not entries or rows < 1:
        return NO_LEGEND
    marks: list[Mark] = []
    x, row = 10.0, 0
    for name, color in entries:
        width = _ICON + round(measure(name))
        if x > 10 and x + width > size[0] - _GAP:
            if row + 1 == rows:
                marks.append(Text((x - 10, _PAD + (row + 0.5) * _ROW), "...", MUTED))
                break
            x, row = 10.0, row + 1
        y = _PAD + (row + 0.5) * _ROW
        marks += swatch(x + 6.5, y, color) if color else _SIGNS[name](x + 6.5, y)
        marks.append(Text((x + _ICON, y), name, INK if color else MUTED))
        x += width + _GAP
    height = (row + 1) * _ROW + 2 * _PAD
    return Legend([Fill([box(0, 0, size[0], height)], PANEL), *marks], height)


def swatch(x: float, y: float, color: Color) -> list[Mark]:
    """A small square in a layer's colour."""
    square = box(x - 5, y - 5, 10, 10)
    return [Fill([square], color), Line(square, shades(color, False, False)[1], 1.0)]


def short(name: str, most: int = 24) -> str:
    """A layer's name as one short line."""
    name = "".join(each if each.isprintable() else " " for each in name[: most + 1])
    return name if len(name) <= most else name[: most - 2] + "..."


def _signs_in(scene: Scene) -> set[str]:
    figures = [figure for look in {item.look for item in scene.items} if look for figure in look.figures]
    present = {
        "sensor": any(figure.sensor for figure in figures),
        "one-way": any(figure.open_edges for figure in figures),
        "joint": scene.links,
        "ray hit": scene.rays,
        "contact": scene.contacts,
        "asleep": any(item.sleeping for item in scene.items),
    }
    return {sign for sign, there in present.items() if there}
