"""Top-down stealth: reach the loot unseen. Walls stop feet and eyes, glass only feet, and bushes only eyes.

Arrows or WASD: sneak.  R: restart.
"""

import math
from dataclasses import dataclass

import esper
import numpy as np
import window

from ecs_physics import Body, Box, Character, Circle, LayerMembership, Shape, TileGrid, Vec2, World
from ecs_physics.draw import draw_pygame

PLAN = [
    "######################",
    "#......#.......#.....#",
    "#......#.......:.....#",
    "#......:...#...:.....#",
    "#......:...#...#.....#",
    "#......#...#.........#",
    "#......#.............#",
    "###..###.......#..####",
    "#.......***....#.....#",
    "#.......***..........#",
    "#.......***..........#",
    "######################",
][::-1]  # Row 0 is at the bottom, as y is up.
RANGE, HALF_ANGLE, SPEED = 6.0, math.radians(35), 3.5


@dataclass
class Guard:
    stops: list


class Patrol(esper.Processor):
    """Each guard turns to face its next stop, and then walks there."""

    def process(self, dt):
        for _, (body, guard) in esper.get_components(Body, Guard):
            way = guard.stops[0] - body.position
            turn = math.remainder(way.angle - body.angle, math.tau)
            body.angular_velocity = max(-2, min(turn / dt, 2))
            body.velocity = way.scale_to_length(1.5) if abs(turn) < 0.05 else (0, 0)
            if way.length < 0.1:
                guard.stops.append(guard.stops.pop(0))


class Heist:
    def __init__(self):
        self.world = world = World(gravity=(0, 0))
        walls, glass, bushes, guards, thieves, loot = map(
            world.create_layer, ["walls", "glass", "bushes", "guards", "thief", "loot"]
        )
        self.opaque = [walls, bushes]
        for mark, layer in [("#", walls), (":", glass), ("*", bushes)]:
            grid = TileGrid([[cell == mark for cell in row] for row in PLAN])
            world.spawn(Body("static"), Shape(grid, sensor=layer is bushes), LayerMembership(layer))
        for stops in [(9, 5.5), (13.5, 5.5), (13.5, 2), (13.5, 5.5)], [(17, 2), (17, 9.5)]:
            guard = Guard([Vec2(*stop) for stop in stops])
            world.spawn(Body("kinematic", position=stops[-1]), Shape(Circle(0.4)), LayerMembership(guards), guard)
        self.loot = world.spawn(
            Body("static", position=(20, 10)), Shape(Box(0.6, 0.6), sensor=True), LayerMembership(loot)
        )
        self.feet = Character()
        self.thief = world.spawn(
            Body("kinematic", position=(2, 9)), Shape(Circle(0.35)), LayerMembership(thieves), self.feet
        )
        world.add_system(Patrol())

    def guards(self):
        return [body for _, (body, _) in self.world.each(Body, Guard)]

    def sees(self, guard):
        """In range, within the cone, and with nothing opaque in between."""
        way = self.thief.position - guard.position
        in_cone = way.length < RANGE and abs(math.remainder(way.angle - guard.angle, math.tau)) < HALF_ANGLE
        return in_cone and self.world.raycast(guard.position, self.thief.position, self.opaque) is None

    def outcome(self):
        if any(map(self.sees, self.guards())):
            return "spotted"
        return "got the loot" if self.loot in self.thief.touching else None


def run_headless():
    hideout = (9.5, 2.5)  # In the bushes.
    for label, leave_at in [("Hasty", 0), ("Patient", 6.5)]:
        heist, route = Heist(), [(4, 5.5), (4, 3), hideout, (16.5, 2.5), (17, 5.5), (20, 6), (20, 10)]
        while not heist.outcome() and heist.world.time < 30:
            way = route[0] - heist.thief.position
            heist.feet.move = way.scale_to_length(SPEED) if way.length > 0.1 else (0, 0)
            if way.length <= 0.1 and (route[0] != hideout or heist.world.time > leave_at):
                route.pop(0)
            heist.world.step()
        print(f"{label} thief: {heist.outcome()} after {heist.world.time:.1f} s")


def play():
    app = window.Window("Stealth")
    heist, light = Heist(), app.screen.convert_alpha()
    for elapsed in app.frames():
        if "r" in app.pressed:
            heist = Heist()
        heist.feet.move = Vec2(*app.stick()).normalized() * SPEED
        outcome = heist.outcome()
        heist.world.paused = outcome is not None
        heist.world.advance(elapsed)

        view = draw_pygame(app.screen, heist.world)
        light.fill((0, 0, 0, 0))
        for guard in heist.guards():
            eye, angles = guard.position, guard.angle + np.linspace(-HALF_ANGLE, HALF_ANGLE, 90)
            cone = [eye, *heist.world.scan(eye, angles, RANGE, heist.opaque).point]
            colour = (255, 60, 60, 120) if heist.sees(guard) else (255, 210, 60, 90)
            app.pygame.draw.polygon(light, colour, [view.to_screen(point) for point in cone])
        app.screen.blit(light)
        app.say(f"{outcome.capitalize()}!    R: restart" if outcome else "Arrows or WASD: sneak to the loot, top right")


if __name__ == "__main__":
    window.main(__doc__, play, run_headless)
