"""A car on sprung, driven wheels crosses a bridge of hinged planks. The hinges break under too much weight.

Left, right: drive.  Down: brake.  Click: drop a heavy crate.  1: restart as a car.  2: restart as a lorry.
"""

from itertools import pairwise

import window

from ecs_physics import Body, Box, Circle, Hinge, LayerMembership, Polygon, Shape, Vec2, Wheel, World
from ecs_physics.draw import View, draw_pygame

# A mass in kilograms, and an outline.
CAR = 300, [(-1.4, -0.2), (1.4, -0.2), (1.4, 0.15), (0.7, 0.3), (0.3, 0.75), (-0.9, 0.75), (-1.4, 0.25)]
LORRY = 3000, [(-1.7, -0.2), (1.7, -0.2), (1.7, 0.4), (1.4, 0.9), (0.7, 0.9), (0.7, 1.2), (-1.7, 1.2)]


def build(mass, outline):
    world = World()
    ground, bridge, vehicle, _ = map(world.create_layer, ["ground", "bridge", "vehicle", "crates"])
    world.set_layer_collision(bridge, bridge, False)

    gorge = [(-16, 3), (-15.5, 3), (-15.5, 0), (-6, 0), (-6.5, -6), (6.5, -6), (6, 0), (15.5, 0), (15.5, 3), (16, 3)]
    land = world.spawn(
        Body("static"), Shape(Polygon([*gorge, (16, -7), (-16, -7)]), friction=1), LayerMembership(ground)
    )

    # The deck hangs in a curve from the start: a straight one would have to pull without limit to carry anything.
    pins = [Vec2(x, 0.8 * (x / 6) ** 2 - 0.9) for x in range(-6, 7)]
    planks = [
        world.spawn(
            Body(position=(left + right) / 2, angle=(right - left).angle, mass=30, linear_damping=0.5),
            Shape(Box((right - left).length, 0.2), friction=1),
            LayerMembership(bridge),
        )
        for left, right in pairwise(pins)
    ]
    for pin, (a, b) in zip(pins, pairwise([land, *planks, land]), strict=True):
        world.connect(Hinge(a, b, pin, break_force=70_000))

    chassis = world.spawn(Body(position=(-12, 0.8), mass=mass), Shape(Polygon(outline)), LayerMembership(vehicle))
    axles = []
    for x in (-12.9, -11.1):
        wheel = world.spawn(
            Body(position=(x, 0.4), mass=mass / 10), Shape(Circle(0.4), friction=1.2), LayerMembership(vehicle)
        )
        axles.append(world.connect(Wheel(wheel, chassis, (0, 1), frequency=7, max_torque=1.5 * mass)))
    return world, chassis, axles


def drive(axles, throttle, brake=False):
    for axle in axles:
        # Clockwise, which is negative, rolls to the right. None lets the wheel roll freely.
        axle.motor_speed = 0 if brake else -15 * throttle if throttle else None


def run_headless():
    for label, (mass, outline) in [("car", CAR), ("lorry", LORRY)]:
        world, chassis, axles = build(mass, outline)
        broken = []
        while world.time < 7:
            drive(axles, 1, brake=chassis.position.x > 8)
            broken += world.step().broken
        x, y = chassis.position
        print(f"The {label} of {mass} kg ends at x = {x:.1f}, y = {y:.1f}. Hinges broken: {len(broken)}")


def play():
    app = window.Window("Car and bridge", (1100, 520))
    (world, _, axles), view = build(*CAR), View((-16, -8, 16, 6), size=app.screen.size)
    for elapsed in app.frames():
        for key, vehicle in [("1", CAR), ("2", LORRY)]:
            if key in app.pressed:
                world, _, axles = build(*vehicle)
        if "click" in app.pressed:
            crate = Body(position=view.to_world(app.mouse), mass=400)
            world.spawn(crate, Shape(Box(1, 1)), LayerMembership(world.layer("crates")))
        x, y = app.stick()
        drive(axles, x, brake=y < 0)
        world.advance(elapsed)

        draw_pygame(app.screen, world, view)
        hinges = [joint for joint in world.joints if isinstance(joint, Hinge)]
        load = max((hinge.force / hinge.break_force for hinge in hinges), default=0)
        app.say(f"Load: {load:.0%}    Hinges left: {len(hinges)}", topright=(1090, 40))
        app.say("Left, right: drive    Down: brake    Click: drop a crate    1: car    2: lorry")


if __name__ == "__main__":
    window.main(__doc__, play, run_headless)
