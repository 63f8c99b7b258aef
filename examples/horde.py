"""A horde game in plain esper calls: 2,000 enemies close in through the fog. The gun aims at the nearest by itself.

Arrows or WASD: run.  Space: swing the sword.
"""

import math
from dataclasses import dataclass

import esper
import numpy as np
import window

from ecs_physics import Body, Box, Character, Circle, LayerMembership, Shape, TileGrid, Vec2, World

SIDE, SIGHT = 96, 16
RUN_SPEED, ENEMY_SPEED, SHOT_SPEED = 6.0, 2.0, 40.0
HERO_RADIUS, ENEMY_RADIUS, HURT_RADIUS, SHOT_RADIUS = 0.4, 0.3, 0.4, 0.1
BLADE = Box(2.2, 0.2, center=(1.6, 0))
SHOTS, RELOAD, SWING_SPEED = 16, 0.1, 12.0
FAN = np.linspace(0, math.tau, 360, endpoint=False)

CELLS = np.ones((SIDE, SIDE), bool)
CELLS[1:-1, 1:-1] = False
CELLS[4::8, 4::8] = True  # Pillars.


@dataclass
class Hero:
    kills: int = 0
    reloading: float = 0.0
    swinging: bool = False


def places(count):
    """Free cells out of the hero's first sight, in a fixed random order."""
    cells = np.argwhere(~CELLS)[:, ::-1] + 0.5
    far = cells[np.hypot(*(cells - SIDE / 2).T) > SIGHT]
    return np.random.default_rng(1).permutation(far)[:count].tolist()


def towards(goal, positions):
    """Velocities that lead to a goal. Numpy is far quicker on complex numbers than on rows of two."""
    ways = complex(*goal) - positions.view(complex)
    return (ways * (ENEMY_SPEED / np.maximum(abs(ways), 1e-9))).view(float)


class Horde(esper.Processor):
    """The game's rules. They run after the physics, which has priority 0."""

    priority = -1

    def __init__(self, world, count=2000):
        self.world = world
        layers = [world.create_layer(name) for name in ("walls", "hero", "enemies", "hurtboxes", "sword", "shots")]
        self.walls, heroes, self.enemies, self.hurtboxes, self.swords, self.shots = layers
        meeting = [{self.walls, heroes}, {self.walls, self.enemies}, {self.walls, self.shots}, {self.enemies}]
        meeting += [{self.enemies, heroes}, {self.enemies, self.shots}, {self.swords, self.hurtboxes}]
        for a in layers:
            for b in layers:
                world.set_layer_collision(a, b, {a, b} in meeting)

        esper.create_entity(Body("static"), Shape(TileGrid(CELLS), friction=0), LayerMembership(self.walls))
        self.hero, self.feet, self.body = Hero(), Character(), Body("kinematic", position=(SIDE / 2, SIDE / 2))
        esper.create_entity(self.body, Shape(Circle(HERO_RADIUS)), LayerMembership(heroes), self.feet, self.hero)
        self.sword = Body("kinematic", angular_velocity=SWING_SPEED, enabled=False)
        hitbox = Shape(BLADE, sensor=True, senses_sensors=True)
        esper.create_entity(self.sword, hitbox, LayerMembership(self.swords))
        self.pool = [Body(bullet=True, enabled=False) for _ in range(SHOTS)]
        for shot in self.pool:
            esper.create_entity(shot, Shape(Circle(SHOT_RADIUS)), LayerMembership(self.shots))

        hurtbox = Shape(Circle(HURT_RADIUS), sensor=True, layer=self.hurtboxes)
        self.enemy_shape, self.gates = Shape(Circle(ENEMY_RADIUS), hurtbox, friction=0), places(count)
        for place in self.gates:
            self.add_enemy(place)
        self.swarm = world.group(layer=self.enemies)  # It follows the layer, as enemies come and go.
        self.view = np.zeros((len(FAN), 2))

    def add_enemy(self, place):
        esper.create_entity(Body(position=place, fixed_rotation=True), self.enemy_shape, LayerMembership(self.enemies))

    def process(self, elapsed):
        here = self.body.position
        self.settle_hits()
        self.sword.enabled, self.sword.position = self.hero.swinging, here
        self.shoot(here, elapsed)
        self.swarm.set_velocities(towards(here, self.swarm.positions()))
        self.view = self.world.scan(here, FAN, SIGHT, self.walls).point

    def settle_hits(self):
        events = self.world.events
        shot, slashed = events.between(self.shots, self.enemies), events.between(self.swords, self.hurtboxes)
        for contact in shot.began + events.between(self.shots, self.walls).began:
            contact.a.enabled = False  # Back to the pool.
        for enemy in dict.fromkeys(contact.b for contact in shot.began + slashed.began):
            esper.delete_entity(enemy.entity, immediate=True)
            self.hero.kills += 1
            self.add_enemy(self.gates[self.hero.kills % len(self.gates)])

    def shoot(self, here, elapsed):
        self.hero.reloading -= elapsed
        if self.hero.reloading > 0:
            return
        target = self.world.nearest(here, SIGHT, self.enemies)
        shot = next((shot for shot in self.pool if not shot.enabled), None)
        if target and shot:
            shot.position, shot.velocity = here, (target.body.position - here).normalized() * SHOT_SPEED
            shot.enabled, self.hero.reloading = True, RELOAD


def start(count=2000):
    """Join the current esper context. From here on, `esper.process` runs the game."""
    game = Horde(World.attach(gravity=(0, 0)), count)
    esper.add_processor(game, game.priority)
    return game


def run_headless():
    game = start()
    for label, swinging in [("With the gun", False), ("With the sword too", True)]:
        game.hero.swinging, before = swinging, game.hero.kills
        for _ in range(600):
            esper.process(1 / 60)
        print(f"{label}: {game.hero.kills - before} kills in 10 s")
    reach = np.hypot(*(game.view - game.body.position).T)
    print(f"Enemies: {len(game.swarm)}. Shots in flight: {sum(shot.enabled for shot in game.pool)} of {SHOTS}")
    print(f"The hero sees from {reach.min():.1f} to {reach.max():.1f} m")


def play():
    app, game, zoom = window.Window("Horde", (800, 800)), start(), 24
    draw, fog = app.pygame.draw, app.screen.convert_alpha()
    for elapsed in app.frames():
        game.feet.move, game.hero.swinging = Vec2(*app.stick()).normalized() * RUN_SPEED, app.held("space")
        esper.process(elapsed)

        def on_screen(points):
            return ((np.reshape(points, (-1, 2)) - game.body.render_position) * (zoom, -zoom) + 400).tolist()

        app.screen.fill((205, 200, 180))
        shots = [shot.render_position for shot in game.pool if shot.enabled]
        for points, radius, colour in [
            (game.swarm.render_positions(), ENEMY_RADIUS, "firebrick"),
            (shots, 2 * SHOT_RADIUS, "darkorange"),
            (game.body.render_position, HERO_RADIUS, "royalblue"),
        ]:
            for point in on_screen(points):
                draw.circle(app.screen, colour, point, radius * zoom)
        if game.sword.enabled:
            draw.polygon(app.screen, "white", on_screen([game.sword.to_world(p) for p in BLADE.outlines()[0]]))
        fog.fill((15, 15, 25))
        draw.polygon(fog, (0, 0, 0, 0), on_screen(game.view))
        app.screen.blit(fog)
        for corner in on_screen(np.argwhere(CELLS)[:, ::-1] + np.array([0, 1])):
            draw.rect(app.screen, "slategray", (corner, (zoom, zoom)))
        app.say(f"Kills: {game.hero.kills}    Arrows or WASD: run    Space: sword")


if __name__ == "__main__":
    window.main(__doc__, play, run_headless)
