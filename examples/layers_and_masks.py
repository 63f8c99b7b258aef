"""The layer matrix decides what collides. A query's filter decides what a ray sees. Neither affects the other.

1, 2: let the balls, or the ghosts, through the shelf.  3, 4, 5: hide a layer from the ray.  Mouse: aim.  R: restart.
"""

import window

from ecs_physics import Body, Box, Circle, LayerMembership, Shape, World
from ecs_physics.draw import View, draw_pygame

EYE = (-7, 3.5)


def build():
    world = World()
    floor, shelf, balls, ghosts = map(world.create_layer, ["floor", "shelf", "balls", "ghosts"])
    world.set_layer_collision(ghosts, shelf, False)
    world.set_layer_collision(ghosts, balls, False)

    world.spawn(Body("static", position=(0, -0.25)), Shape(Box(16, 0.5)), LayerMembership(floor))
    world.spawn(Body("static", position=(0, 2.85)), Shape(Box(9, 0.3)), LayerMembership(shelf))
    for x in (-3, 0, 3):
        world.spawn(Body(position=(x - 0.7, 6)), Shape(Circle(0.5), restitution=0.3), LayerMembership(balls))
        world.spawn(Body(position=(x + 0.7, 7)), Shape(Box(1, 1)), LayerMembership(ghosts))
    return world


def run_headless():
    world = build()
    shelf, balls, ghosts = map(world.layer, ["shelf", "balls", "ghosts"])
    ball, ghost = world.bodies[2:4]

    world.step(count=180)
    print(f"Ghosts ignore the shelf: ball at y = {ball.position.y:.1f}, ghost at y = {ghost.position.y:.1f}")

    down = (ghost.position.x, 10), (ghost.position.x, -10)
    for label, query_filter in [
        ("no filter", None),
        ("the ghosts' layer", ghosts),
        ("mask 0b1001", 0b1001),  # Layer n is bit n-1: the floor and the ghosts.
        ("an empty list", []),  # Empty, like 0, means every layer.
        ("a mask and layers", {"mask": shelf.mask, "layers": [ghosts]}),  # The mask wins.
        ("the ghost ignored", {"ignore": ghost}),
    ]:
        print(f"A ray with {label} hits: {', '.join(hit.layer.name for hit in world.raycast_all(*down, query_filter))}")

    world.set_layer_collision(balls, shelf, False)
    world.step(count=180)
    print(f"Balls ignore it too: ball at y = {ball.position.y:.1f}")


def play():
    app = window.Window("Layers and masks")
    world, view, hidden = build(), View((-8.5, -1.5, 8.5, 8), size=app.screen.size), set()
    for elapsed in app.frames():
        if "r" in app.pressed:
            world = build()
        shelf, balls, ghosts = map(world.layer, ["shelf", "balls", "ghosts"])
        for key, layer in [("1", balls), ("2", ghosts)]:
            if key in app.pressed:
                world.set_layer_collision(layer, shelf, not world.layers_collide(layer, shelf))
        hidden ^= {name for key, name in [("3", "shelf"), ("4", "balls"), ("5", "ghosts")] if key in app.pressed}
        seen = [layer for layer in world.layers if layer.name not in hidden]

        world.advance(elapsed)
        draw_pygame(app.screen, world, view, rays=[(EYE, view.to_world(app.mouse), seen)])
        held = [layer.name for layer in (balls, ghosts) if world.layers_collide(layer, shelf)]
        app.say(f"[1, 2] the shelf holds: {', '.join(held) or 'nothing'}", topright=(950, 40))
        app.say(f"[3, 4, 5] the ray sees: {', '.join(layer.name for layer in seen)}", topright=(950, 66))
        app.say("Mouse: aim    R: restart")


if __name__ == "__main__":
    window.main(__doc__, play, run_headless)
