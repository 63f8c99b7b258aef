"""What the viewer's window shows."""

from typing import Any

from ecs_physics.draw.legend import legend_of, short
from ecs_physics.draw.marks import Fill, Mark, Text, box
from ecs_physics.draw.palette import BACKGROUND, CONTACT, INK, MUTED, PANEL, RAY, Color
from ecs_physics.draw.picture import marks_of
from ecs_physics.draw.pygame_painter import measure, paint
from ecs_physics.draw.scene import Ray, describe
from ecs_physics.draw.viewer_controls import HELP, Controls

_ROW, _GAP = 19, 15


def show(surface: Any, controls: Controls) -> None:
    """Paint the world, the panel and the lines along the bottom."""
    world, layers = controls.world, [layer for layer in controls.world.layers if layer not in controls.unseen]
    # As a filter, no layers would mean all of them.
    rays = [(*controls.ray, layers)] if controls.ray and layers else []
    # While paused it shows the very state that the step count names.
    view, scene = controls.view, describe(world, controls.view, rays, controls.contacts, blended=not world.paused)
    if controls.ray and not layers:
        scene.rays.append(Ray(*controls.ray, None, (0, 0)))
    named = scene._replace(layers=[]) if controls.matrix else scene  # The panel names the layers already.
    marks = marks_of(scene, view, legend_of([named], view.size, measure))

    status: list[tuple[str, Color]] = [("PAUSED", RAY)] if world.paused else []
    count = len(world.bodies)
    status += [
        (f"{count} {'body' if count == 1 else 'bodies'}", INK),
        (f"step {world.step_count}", INK),
        (f"{world.time:.2f} s", INK),
    ]
    if controls.ray:
        hit = world.raycast(*rays[0]) if rays else None
        name = hit and f"{hit.body.name or f'body {hit.body.id}'} ({hit.layer.name}) at {hit.distance:.2f}"
        status.append((short(f"ray hits {name or 'nothing'}", 80), RAY))
    if controls.problem:
        status.append((short(controls.problem, 200), CONTACT))
    keys: list[tuple[str, Color]] = [(each, MUTED) for each in (HELP if controls.help else ["H: help"])]
    surface.fill(BACKGROUND)
    paint(surface, marks + controls.panel.marks(world, controls.unseen) + _footer([status, keys], *view.size))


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
