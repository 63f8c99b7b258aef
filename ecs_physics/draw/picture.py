"""From a world to the list of marks that either painter paints."""

from ecs_physics import World
from ecs_physics.core import checks
from ecs_physics.draw.body_marks import body_marks
from ecs_physics.draw.camera import Size, View, ViewLike, checked_view, settled
from ecs_physics.draw.framing import down_of, extent_of, fitted
from ecs_physics.draw.legend import NO_LEGEND, Legend, legend_of
from ecs_physics.draw.marks import Mark, Measure
from ecs_physics.draw.overlay_marks import overlay_marks
from ecs_physics.draw.scene import Rays, Scene, checked_world, describe, upright


def compose(
    world: World,
    size: Size,
    view: ViewLike,
    rays: Rays,
    legend: bool,
    contacts: bool | None,
    measure: Measure,
    *,
    blended: bool,
) -> tuple[list[Mark], View]:
    """The marks, from back to front, and the view that they are in."""
    world, camera = checked_world(world), checked_view(view)
    legend, contacts = checks.flag("legend", legend), None if contacts is None else checks.flag("contacts", contacts)
    camera = camera and settled(camera, size, upright(world))
    scene = describe(world, camera, rays, contacts, blended)
    header = legend_of([scene], size, measure) if legend else NO_LEGEND
    if camera is None:
        down = down_of(world)
        camera = fitted(extent_of(world, scene.rays, down), size, down, header.height)
    return marks_of(scene, camera, header), camera


def marks_of(scene: Scene, view: View, legend: Legend) -> list[Mark]:
    """A scene's marks, from back to front."""
    return body_marks(scene.items, view) + overlay_marks(scene, view) + legend.marks
