"""The game of `examples/horde.py` on raw pymunk. The hero stands still and swings the sword."""

import math

import numpy as np
import pymunk
import pymunk.batch

from benchmarks import scenes
from benchmarks.peers.on_pymunk import new_space

WALL, HERO, ENEMY, HURTBOX, SWORD, SHOT = (1 << bit for bit in range(6))
"""Each is a collision type and a filter's bit."""
MEETS = {
    WALL: HERO | ENEMY | SHOT,
    HERO: WALL | ENEMY,
    ENEMY: WALL | HERO | ENEMY | SHOT,
    HURTBOX: SWORD,
    SWORD: HURTBOX,
    SHOT: WALL | ENEMY,
}
READ = pymunk.batch.BodyFields.BODY_ID | pymunk.batch.BodyFields.POSITION | pymunk.batch.BodyFields.VELOCITY


def _as(kind, shape):
    shape.collision_type, shape.filter = kind, pymunk.ShapeFilter(categories=kind, mask=MEETS[kind])
    shape.sensor = kind in (HURTBOX, SWORD)
    return shape


class HordeOnPymunk:
    """`rules` is the example's module, which has the level and the numbers."""

    def __init__(self, rules, count):
        self.rules, self.space, self.here = rules, new_space(), pymunk.Vec2d(rules.SIDE / 2, rules.SIDE / 2)
        space = self.space
        for (x, y), (width, height), *_ in scenes.boxes(rules.CELLS, (1, 1)):
            corners = [(x + across * width / 2, y + up * height / 2) for across in (-1, 1) for up in (-1, 1)]
            space.add(_as(WALL, pymunk.Poly(space.static_body, corners)))
        hero, sword = (pymunk.Body(body_type=pymunk.Body.KINEMATIC) for _ in range(2))
        hero.position, sword.position, sword.angular_velocity = self.here, self.here, rules.SWING_SPEED
        space.add(hero, _as(HERO, pymunk.Circle(hero, rules.HERO_RADIUS)))
        space.add(sword, _as(SWORD, pymunk.Poly(sword, [tuple(point) for point in rules.BLADE.outlines()[0]])))
        self.shots = shots = [pymunk.Body(math.pi * rules.SHOT_RADIUS**2, math.inf) for _ in range(rules.SHOTS)]
        self.pool, self.flying = [_as(SHOT, pymunk.Circle(shot, rules.SHOT_RADIUS)) for shot in shots], {}
        self.others = [body.id for body in (space.static_body, hero, sword, *shots)]
        self.gates, self.enemies = rules.places(count), {}
        for place in self.gates:
            self.add_enemy(place)
        self.hits, self.kills, self.reloading, self.buffer = [], 0, 0.0, pymunk.batch.Buffer()
        for pair in [(SHOT, ENEMY), (SHOT, WALL), (SWORD, HURTBOX)]:
            space.on_collision(*pair, begin=lambda arbiter, *_: self.hits.append(arbiter.shapes))
        self.fan = [(rules.SIGHT * math.cos(angle), rules.SIGHT * math.sin(angle)) for angle in rules.FAN]

    def add_enemy(self, place):
        body = pymunk.Body(math.pi * self.rules.ENEMY_RADIUS**2, math.inf)
        body.position = place
        shapes = [_as(ENEMY, pymunk.Circle(body, self.rules.ENEMY_RADIUS))]
        shapes.append(_as(HURTBOX, pymunk.Circle(body, self.rules.HURT_RADIUS)))
        self.space.add(body, *shapes)
        self.enemies[body] = shapes

    def frame(self):
        self.space.step(scenes.DT)
        self.settle_hits()
        self.shoot()
        self.steer()
        query, walls, (x, y) = self.space.segment_query_first, pymunk.ShapeFilter(mask=WALL), self.here
        ends = [(x + dx, y + dy) for dx, dy in self.fan]
        self.view = [hit.point if (hit := query((x, y), end, 0, walls)) else end for end in ends]

    def settle_hits(self):
        for weapon, target in self.hits:
            if self.flying.pop(weapon, None):
                self.space.remove(weapon.body, weapon)
            if shapes := self.enemies.pop(target.body, None):
                self.space.remove(target.body, *shapes)
                self.kills += 1
                self.add_enemy(self.gates[self.kills % len(self.gates)])
        self.hits.clear()

    def shoot(self):
        self.reloading -= scenes.DT
        if self.reloading > 0:
            return
        target = self.space.point_query_nearest(self.here, self.rules.SIGHT, pymunk.ShapeFilter(mask=ENEMY))
        shot = next((shot for shot in self.pool if shot not in self.flying), None)
        if target and shot:
            way = (target.shape.body.position - self.here).normalized()
            shot.body.position, shot.body.velocity = self.here, way * self.rules.SHOT_SPEED
            self.space.add(shot.body, shot)
            self.flying[shot], self.reloading = True, self.rules.RELOAD

    def steer(self):
        (x, y), speed = self.here, self.rules.ENEMY_SPEED
        for enemy in self.enemies:
            at_x, at_y = enemy.position
            scale = speed / (math.hypot(x - at_x, y - at_y) or 1)
            enemy.velocity = (x - at_x) * scale, (y - at_y) * scale


class HordeOnPymunksBatch(HordeOnPymunk):
    """The same, steered through `pymunk.batch`."""

    def steer(self):
        """The batch calls take every body of the space, so the others get back the velocities that they had."""
        self.buffer.clear()
        pymunk.batch.get_space_bodies(self.space, READ, self.buffer)
        ids, rows = (
            np.frombuffer(self.buffer.int_buf(), np.uintp),
            np.frombuffer(self.buffer.float_buf()).reshape(-1, 4),
        )
        steered = self.rules.towards(self.here, rows[:, :2])
        velocities = np.where(np.isin(ids, self.others)[:, None], rows[:, 2:], steered).ravel()
        written = pymunk.batch.Buffer()
        written.set_float_buf(velocities)
        pymunk.batch.set_space_bodies(self.space, pymunk.batch.BodyFields.VELOCITY, written)
