"""What the viewer's window shows."""

from typing import Any

from ecs_physics.draw.legend import short
from ecs_physics.draw.marks import Fill, Mark, Text, box
from ecs_physics.draw.overlay_marks import overlay_marks
from ecs_physics.draw.palette import CONTACT, INK, MUTED, PANEL, RAY, Color
from ecs_physics.draw.pygame_painter import draw_pygame, measure, paint
from ecs_physics.draw.scene import Ray, Scene
from ecs_physics.draw.viewer_controls import HELP, Controls

_ROW, _GAP = 19, 18


def show(surface: Any, controls: Controls) -> None:
    """Paint the world, the panel and the lines along the bottom."""
    world, layers = controls.world, [layer for layer in controls.world.layers if layer not in controls.unseen]
    # As a filter, no layers would mean all of them.
    rays = [(*controls.ray, layers)] if controls.ray and layers else []
    view = draw_pygame(surface, world, controls.view, rays=rays, contacts=controls.contacts)
    if controls.ray and not layers:
        paint(surface, overlay_marks(Scene([], [], [], [Ray(*controls.ray, None, (0, 0))], []), view))

    status: list[tuple[str, Color]] = [("PAUSED", RAY)] if world.paused else []
    status += [(f"{len(world.bodies)} bodies", INK), (f"step {world.step_count}", INK), (f"{world.time:.2f} s", INK)]
    if controls.ray:
        hit = world.raycast(*rays[0]) if rays else None
        name = hit and f"{hit.body.name or f'body {hit.body.id}'} ({hit.layer.name}) at {hit.distance:.2f}"
        status.append((short(f"ray hits {name or 'nothing'}", 80), RAY))
    if controls.problem:
        status.append((short(controls.problem, 200), CONTACT))
    keys = [(each, MUTED) for each in (HELP if controls.help else ["H: help"])]
    paint(surface, controls.panel.marks(world, controls.unseen) + _footer([status, keys], *view.size))


def _footer(lines: list[list[tuple[str, Color]]], width: int, height: int) -> list[Mark]:
    placed, row = [], -1
    for line in lines:
        x, row = 10.0, row + 1
        for text, color in line:
            if x > 10 and x + measure(text) > width:
                x, row = 10.0, row + 1
            placed.append((x, row, text, color))
            x += measure(text) + _GAP
    top = height - (row + 1) * _ROW - 8
    texts = [Text((x, top + 4 + (row + 0.5) * _ROW), text, color) for x, row, text, color in placed]
    return [Fill([box(0, top, width, height - top)], PANEL), *texts]
