"""A car seen from above, on four tires that skid when more is asked of them than they can grip.

Up, down: drive and reverse.  Left, right: steer.  Space: the handbrake, which starts a drift.  R: restart.
"""

import math

import window

from ecs_physics import Body, Box, Chain, Circle, LayerMembership, Motor, Polygon, Shape, Tire, World
from ecs_physics.draw import View, draw_pygame

MASS, WHEELBASE, TRACK, MOST_STEER, TOP_SPEED = 1200, 2.6, 1.6, 0.55, 25
GRIP = 1.0 * 9.81 * MASS / 4  # A tire's friction times the weight on it.
BODY = Polygon([(-2, -0.9), (1.6, -0.9), (2.1, -0.5), (2.1, 0.5), (1.6, 0.9), (-2, 0.9)])


class Yard:
    def __init__(self):
        self.world = world = World(gravity=(0, 0), sleep=True)
        cars, cones, fence = (LayerMembership(world.create_layer(name)) for name in ("car", "cones", "fence"))
        world.spawn(Body("static"), Shape(Chain(Box(72, 44).outlines()[0][:-1], loop=True), restitution=0.2), fence)
        for turn in range(12):
            angle = turn * math.tau / 12
            cone = world.spawn(
                Body(position=(14 + 6 * math.cos(angle), 6 * math.sin(angle)), mass=5), Shape(Circle(0.4)), cones
            )
            world.connect(Motor(cone, None, max_force=0.7 * 9.81 * 5, max_torque=5))  # Friction with the ground.
        self.car = car = world.spawn(Body(position=(-30, -14), mass=MASS), Shape(BODY), cars)
        self.front, self.rear = (
            [world.connect(Tire(car, car.to_world((x, y)), (1, 0), grip=GRIP)) for y in (TRACK / 2, -TRACK / 2)]
            for x in (WHEELBASE / 2, -WHEELBASE / 2)
        )

    def drive(self, throttle, steering, handbrake=False):
        curvature = math.tan(MOST_STEER * steering) / WHEELBASE
        for tire, side in zip(
            self.front, (1, -1), strict=True
        ):  # The inner tire turns further, or the two would scrub.
            tire.steer = math.atan(WHEELBASE * curvature / (1 - side * curvature * TRACK / 2))
        for tire in self.rear:
            tire.motor_speed = 0 if handbrake else TOP_SPEED * throttle
            tire.max_force = math.inf if handbrake else 0.75 * GRIP if throttle else 0.05 * GRIP

    def slip_angle(self):
        """In degrees, between where the rear tires point and where they go."""
        tire = self.rear[0]
        velocity = self.car.velocity_at(tire.anchors[0])
        return math.degrees(math.atan2(abs(velocity.cross(tire.heading)), abs(tire.speed) + 0.5))


def run_headless():
    for label, speed, handbrake in [("At a walk", 3, False), ("At speed with the handbrake", 14, True)]:
        yard, slips = Yard(), []
        while yard.car.velocity.length < speed:
            yard.drive(1, 0)
            yard.world.step()
        for step in range(90):
            yard.drive(0, 0.6, handbrake and step < 30)
            yard.world.step()
            slips.append(yard.slip_angle())
        print(
            f"{label} the car turns by {math.degrees(yard.car.angle):.0f} degrees, and slips by up to {max(slips):.0f}"
        )


def play():
    app, yard, steering = window.Window("Drift", (1080, 680)), Yard(), 0.0
    view, skids = View((-37, -23, 37, 23), size=app.screen.size), []
    for elapsed in app.frames():
        if "r" in app.pressed:
            yard, skids = Yard(), []
        x, y = app.stick()
        steering += (-x - steering) * min(8 * elapsed, 1)
        yard.drive(y, steering, app.held("space"))
        yard.world.advance(elapsed)

        draw_pygame(app.screen, yard.world, view, contacts=False)
        if yard.slip_angle() > 8:
            skids = skids[-1500:] + [view.to_screen(tire.anchors[0]) for tire in yard.rear]
        for point in skids:
            app.pygame.draw.circle(app.screen, "gray40", point, 1)
        app.say(f"{yard.car.velocity.length * 3.6:.0f} km/h    Slip: {yard.slip_angle():.0f}°", topright=(1060, 40))
        app.say("Up, down: drive    Left, right: steer    Space: handbrake    R: restart")


if __name__ == "__main__":
    window.main(__doc__, play, run_headless)
