"""A boat with loose cargo, in wind and a current. The water and the wind are fields, so no Python moves anything.

Left, right: run the engine.  Up: set or furl the sail.  Click: drop a crate.  Right click: a depth charge.  R: restart.
"""

import window

from ecs_physics import Body, Box, Fluid, LayerMembership, Polygon, Shape, Triangle, World
from ecs_physics.draw import View, draw_pygame

# Densities are in kg/m². Wind is a light fluid with much drag.
WATER, WIND = Fluid(1000, drag=0.5, flow=(-1, 0)), Fluid(1, drag=80, flow=(7, 0))
HULL = Shape(
    Polygon([(-3, 0.7), (-2.6, -0.5), (2.2, -0.5), (3.4, 0.7), (3.1, 0.7), (2.8, 0.3), (-2.7, 0.3), (-2.75, 0.7)]),
    density=250,
)
SAIL = Shape(Triangle((0.6, 1.4), (2.8, 1.4), (0.6, 5)), density=3)
MAST = Shape(Box(0.1, 4.7, center=(0.55, 2.65)), density=30)
CRATE = Shape(Box(0.7, 0.7), density=400)


class Voyage:
    def __init__(self):
        self.world = world = World()
        water, boats, wind, self.cargo = map(world.create_layer, ["water", "boat", "wind", "cargo"])
        world.spawn(Body("static", position=(0, -5)), Shape(Box(4000, 10), field=WATER), LayerMembership(water))
        world.spawn(Body("static", position=(0, 10)), Shape(Box(4000, 20), field=WIND), LayerMembership(wind))
        self.boat = world.spawn(Body(position=(0, 0.2)), Shape(HULL, MAST), LayerMembership(boats))
        self.crates = [self.drop(at) for at in [(-1.3, 0.9), (-0.4, 0.9), (-0.85, 1.65), (1.5, 0.9)]]

    def drop(self, position):
        return self.world.spawn(Body(position=position), CRATE, LayerMembership(self.cargo))

    def toggle_sail(self):
        self.boat.shape = Shape(HULL, MAST) if SAIL in self.boat.shape.parts else Shape(HULL, MAST, SAIL)

    def run_engine(self, throttle):
        screw = self.boat.to_world((-2.6, -0.4))
        if screw.y < 0:
            self.boat.apply_force(self.boat.to_world((-2.6 + 4000 * throttle, -0.4)) - screw, screw)

    def depth_charge(self, position):
        self.world.explode(position, radius=6, impulse=2500)

    def aboard(self):
        return sum(abs((at := self.boat.to_local(crate.position)).x) < 3 and 0 < at.y < 3 for crate in self.crates)


def run_headless():
    voyage = Voyage()
    world, boat = voyage.world, voyage.boat
    for label in ("With a bare mast", "Under sail"):
        world.step(count=900)
        print(f"{label} the boat makes {boat.velocity.x:.1f} m/s, with {voyage.aboard()} crates aboard")
        voyage.toggle_sail()
    voyage.depth_charge(boat.to_world((-2.5, -1)))
    world.step(count=900)
    afloat = sum(abs(crate.position.y) < 0.35 for crate in voyage.crates)
    print(f"After a depth charge {voyage.aboard()} crates are aboard, and {afloat} are afloat")


def play():
    app, voyage = window.Window("Boat", (1100, 560)), Voyage()
    for elapsed in app.frames():
        x = voyage.boat.render_position.x
        view = View((x - 13, -5, x + 13, 8), size=app.screen.size)
        if "r" in app.pressed:
            voyage = Voyage()
        if "up" in app.pressed:
            voyage.toggle_sail()
        if "click" in app.pressed:
            voyage.crates.append(voyage.drop(view.to_world(app.mouse)))
        if "right click" in app.pressed:
            voyage.depth_charge(view.to_world(app.mouse))
        voyage.run_engine(app.stick()[0])
        voyage.world.advance(elapsed)

        draw_pygame(app.screen, voyage.world, view, contacts=False)
        app.say(f"{voyage.boat.velocity.x:.1f} m/s    Crates aboard: {voyage.aboard()}", topright=(1090, 40))
        app.say("Left, right: engine    Up: sail    Click: drop a crate    Right click: depth charge    R: restart")


if __name__ == "__main__":
    window.main(__doc__, play, run_headless)
