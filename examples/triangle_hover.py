"""A triangle lights up while the mouse is strictly inside it. It is also a full shape, which balls bounce off.

Mouse: hover.  Click: drop a ball.
"""

import math

import window

from ecs_physics import Body, Box, Circle, Shape, Triangle, World, point_in_triangle
from ecs_physics.draw import draw_pygame

CORNERS = (-3, -2), (3, -2), (0, 3)


def build():
    world = World()
    triangle = world.spawn(Body("kinematic", angular_velocity=math.pi / 8), Shape(Triangle(*CORNERS)))
    world.spawn(Body("static", position=(0, -5.25)), Shape(Box(16, 0.5)))
    return world, triangle


def run_headless():
    # With three corners and no world. The answer is exact, and an edge or a corner is outside.
    for label, point in [
        ("The middle", (0, 0)),
        ("A corner", (0, 3)),
        ("On an edge", (1, -2)),
        ("One float within that edge", (1, math.nextafter(-2, 0))),
    ]:
        print(f"{label}: {'inside' if point_in_triangle(*CORNERS, point) else 'outside'}")

    # As a body, which turns under a mouse that keeps still.
    world, triangle = build()
    for _ in range(3):
        lit = triangle in world.query_point((0, 2.5))
        print(f"Turned by {math.degrees(triangle.angle):.0f} degrees: {'lit' if lit else 'dark'}")
        world.step(count=180)


def play():
    app = window.Window("Triangle")
    world, triangle = build()
    view = None
    for elapsed in app.frames():
        world.advance(elapsed)
        view = draw_pygame(app.screen, world, view, legend=False)
        mouse = view.to_world(app.mouse)
        if triangle in world.query_point(mouse):
            app.pygame.draw.polygon(app.screen, "gold", [view.to_screen(triangle.to_world(each)) for each in CORNERS])
            weights = Triangle(*CORNERS).barycentric(triangle.to_local(mouse))
            app.say("Inside, with corner weights {:.2f}, {:.2f}, {:.2f}".format(*weights), topleft=(10, 10))
        if "click" in app.pressed:
            world.spawn(Body(position=mouse), Shape(Circle(0.3), restitution=0.6))
        for body in world.bodies:
            if body.position.y < -20:
                world.destroy(body)
        app.say("Mouse: hover    Click: drop a ball")


if __name__ == "__main__":
    window.main(__doc__, play, run_headless)
