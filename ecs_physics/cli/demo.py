"""`ecs-physics demo`: a small world, and what its steps and queries really give."""

import os

from ecs_physics import (
    Body,
    Box,
    Circle,
    Hit,
    InvalidValueError,
    LayerMembership,
    Shape,
    StaleHandleError,
    Triangle,
    World,
    point_in_triangle,
)
from ecs_physics.cli.outputs import check_writable
from ecs_physics.core.files import save_file

_RAMP = (-6.0, 0.0), (-2.0, 0.0), (-6.0, 3.0)
_START, _END = (1.0, 4.5), (1.0, -1.0)


def demo(out: str | None) -> None:
    """Print the tour, and write its picture to `out`, or else to demo.png if that can be done."""
    if out is not None:
        if not out.lower().endswith(".png"):
            raise InvalidValueError(f"--out must end in .png, got {out!r}")
        check_writable(out)
    with World() as world:
        _furnish(world)
        _show_the_matrix(world)
        _show_rays(world)
        _show_the_triangle(world)
        _show_a_stale_handle(world)
        try:
            print(f"\nWrote a picture of this world to {_draw(world, out or 'demo.png')}")
        except (ImportError, OSError) as error:
            if out is not None:
                raise
            print(f"\nNo picture: {error}")
    print("To play with a world in a window: ecs-physics view")


def _furnish(world: World) -> None:
    terrain, props, ghosts = (LayerMembership(world.create_layer(name)) for name in ("terrain", "props", "ghosts"))
    world.set_layer_collision(props.layer, ghosts.layer, False)
    world.spawn(Body("static", position=(0, -0.25), name="floor"), Shape(Box(12, 0.5)), terrain)
    world.spawn(Body("static", name="ramp"), Shape(Triangle(*_RAMP)), terrain)
    world.spawn(Body(position=(1, 1), name="crate"), Shape(Box(2, 2)), props)
    world.spawn(Body(position=(1, 5), name="ghost"), Shape(Circle(0.5)), ghosts)
    for x, y in ((3.7, 0.5), (4.9, 0.5), (4.3, 1.6)):
        world.spawn(Body(position=(x, y)), Shape(Box(1, 1)), props)


def _show_the_matrix(world: World) -> None:
    ghost, crate = world.body("ghost"), world.body("crate")
    height = ghost.position.y
    met = [contact.other(ghost).name for contact in world.step(count=120).began if ghost in (contact.a, contact.b)]
    print("1. Two layers pass through each other")
    print(f"   props and ghosts collide: {world.layers_collide(crate.layer, ghost.layer)}")
    print(f"   A ghost is dropped from y = {height:.2f} over a crate whose top is at y = {crate.bounds.top:.2f}.")
    print(
        f"   After {world.time:.0f} s it lies at y = {ghost.position.y:.2f}, having touched: {', '.join(map(str, met))}"
    )


def _show_rays(world: World) -> None:
    both = [world.layer("props"), world.layer("ghosts")]
    print("\n2. A ray still hits both, since queries never consult the matrix")
    print(f"   Straight down, on props and ghosts: {', '.join(map(_told, world.raycast_all(_START, _END, both)))}")
    print("\n3. A ray can ignore a body")
    print(f"   The nearest hit: {_told(world.raycast(_START, _END))}")
    print(f"   Ignoring the crate: {_told(world.raycast(_START, _END, {'ignore': world.body('crate')}))}")


def _told(hit: Hit | None) -> str:
    return "nothing" if hit is None else f"{hit.body.name} at {hit.distance:.2f} m"


def _show_the_triangle(world: World) -> None:
    print("\n4. A point in a triangle, strictly and exactly")
    for point, where in (((-5, 1), "within the ramp"), ((-4, 1.5), "on its edge"), ((-3, 2), "above it")):
        found = [body.name for body in world.query_point(point)]
        print(
            f"   {point}, {where}: point_in_triangle is {point_in_triangle(*_RAMP, point)}, query_point finds {found}"
        )


def _show_a_stale_handle(world: World) -> None:
    print("\n5. A stale handle is caught, even after its slot is reused")
    props = LayerMembership(world.layer("props"))
    old = world.spawn(Body(name="old"), props)
    world.destroy(old)
    new = world.spawn(Body(name="new"), props)
    try:
        print(f"   The destroyed body is at {old.position}")
    except StaleHandleError as error:
        print(f"   {type(error).__name__}: {error}")
    world.destroy(new)


def _draw(world: World, path: str) -> str:
    from ecs_physics.draw import render

    # The second ray sees only ghosts, so it passes through the crate that stops the first.
    eye = (-3.5, 4.0)
    rays = [(eye, (5.5, -1.0), None), (eye, (2.8, -0.9), world.layer("ghosts")), (eye, (-5.0, 0.0), None)]
    picture = render(world, size=(900, 480), rays=rays)
    check_writable(path)
    save_file(path, lambda file: picture.save(file, "PNG"))
    return os.path.abspath(path)
