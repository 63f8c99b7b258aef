"""Seeded worlds of gears, pulleys, winches, pools and hitboxes. Each yields its world before each step."""

from helpers import LOOSE, put

import ecs_physics as ep
from ecs_physics import Body, Box, Circle, Shape, World


def hoists(rng, **settings):
    """Lengths and limits change in a winch, a ram that stalls, a tackle that runs into its stop and some gears."""
    world = World(**{"sleep": True, **settings})
    put(world, Box(40, 1), (0, -0.5))

    def load(x, y, **options):
        centre = rng.uniform(-0.2, 0.2), rng.uniform(-0.2, 0.2)
        return world.spawn(Body(position=(x, y), center_of_mass=centre, **options), Shape(Box(0.5, 0.5)))

    rope = world.connect(ep.Rope(load(-9, 0.25), None, (-9, 0.5), (-8.5, 4)))
    rod = world.connect(ep.Rod(load(-6, 2, moment=0.3), load(-4, 2), (-6, 2.1), (-4, 2)))
    light, heavy = load(-1, 3, mass=1), load(1, 3, mass=rng.uniform(6, 9))
    world.connect(ep.Pulley(light, heavy, (-1, 3.2), (1.1, 3), (-1, 4), (1, 6), ratio=2))
    cogs = [world.spawn(Body(position=(x, 3), moment=x), Shape(Circle(0.5))) for x in (4, 6, 8)]
    hinges = [world.connect(ep.Hinge(cog, None, cog.position, angle=0.25)) for cog in cogs]
    hinges[0].motor_speed, hinges[0].max_torque = 3, 40
    world.connect(ep.Gear(cogs[0], cogs[1], -0.5)), world.connect(ep.Gear(cogs[1], cogs[2], rng.uniform(1, 3)))
    slider = world.connect(ep.Slider(load(12, 3), None, (0, 1), limits=(-1, 1)))
    put(world, Box(2, 0.2), (16, 3.8))
    ram = world.connect(ep.Slider(load(16, 3), None, (0, 1), limits=(0, 0), motor_speed=0))
    for step in range(70):
        ram.limits = min(step, 40) / 50, 2
        rope.length += -0.02 if step < 40 else 0.03
        if step % 20 == 10:
            rod.length, slider.limits = rng.uniform(1, 3), (rng.uniform(-1, 1), 1)
            hinges[2].limits = rng.choice([None, (-0.2, 0.3)])
        cogs[1].enabled = not 45 < step < 55
        yield world


def pools(rng, **settings):
    """Bodies are switched off and on, and change groups, among sensors that sense each other."""
    world = World(**{"sleep": True, **settings})
    walls = [put(world, Box(8, 1), (0, -0.5)), *(put(world, Box(1, 9), (x, 4)) for x in (-4, 4))]
    hitbox, hurtbox = Shape(Circle(0.7), sensor=True, senses_sensors=True), Shape(Box(1, 1), sensor=True)
    bodies = [
        world.spawn(
            Body(position=(rng.uniform(-3, 3), rng.uniform(0.5, 3)), collision_group=i % 4 or None, enabled=i != 5),
            Shape(LOOSE[i % 8], *[[], [hitbox], [hurtbox], [hurtbox, hitbox]][i % 4]),
        )
        for i in range(10)
    ]
    world.connect(ep.Rope(bodies[0], bodies[1], bodies[0].position, bodies[1].position))
    world.spawn(Body("kinematic", position=(0, 1), angular_velocity=5), hitbox.replace(parts=[Box(5, 0.1)]))
    shot = world.spawn(Body(bullet=True, enabled=False), hitbox.replace(parts=[Circle(0.05)]))
    pellet = world.spawn(Body(bullet=True), Shape(Circle(0.05), restitution=0.5))
    for step in range(70):
        if step % 7 < 4:
            pellet.enabled = False
            pellet.position, pellet.velocity, pellet.enabled = (3, 6), (rng.uniform(10, 60), 0), step % 5 > 0
        if step % 3 == 0:
            rng.choice([*bodies, walls[1]]).enabled = rng.random() < 0.6
            rng.choice(bodies).collision_group = rng.choice([None, 0, 1])
        shot.enabled = step % 10 < 4
        if step % 10 == 0:
            shot.position, shot.velocity = (-5, rng.uniform(0, 2)), (200, 0)
        yield world
