"""A platformer inside a plain esper game, in pixels with y down. Gather the coins and reach the flag.

A, D or arrows: run.  Space: jump.  W, S: climb a ladder.  S or down: drop through a plank.
W in the air: grab a rope, until you jump.
Click: laser.  Right click: grenade.  P: pause.  R: restart.
"""

import math
from dataclasses import dataclass, field
from pathlib import Path

import esper
import window

from ecs_physics import Body, Box, Capsule, Character, Circle, LayerMembership, Rope, Shape, TileGrid, Vec2, World
from ecs_physics.levels import read_level

TILE, SIZE, UP = 32, (960, 544), (0, -1)
RUN, CLIMB, JUMP = 250, 150, 680  # Pixels a second.
LAUNCH, ROPE = (320, -1150), 150  # The velocity that a launch pad gives, and the length of a rope.
SCENES = Path(__file__).parent / "scenes"
LEVEL = read_level(SCENES / "platformer.tmx")  # Open it in Tiled to change the level.

world = World.attach(gravity=(0, 2000), length_unit=TILE)
terrain, planks, players, slimes, crates, grenades, pickups = map(
    world.create_layer, ["terrain", "planks", "players", "slimes", "crates", "grenades", "pickups"]
)
spikes, ladders, crushers, pads, hooks = map(world.create_layer, ["spikes", "ladders", "crushers", "pads", "hooks"])
world.set_layer_collision(grenades, players, False)
world.set_layer_collision(grenades, planks, False)


@dataclass
class Player:
    safe_spot: Vec2
    started: float
    run: int = 0
    climb: int = 0
    aim: Vec2 = field(default_factory=lambda: Vec2(1, 0))
    jump_held: bool = False
    is_jumping: bool = False
    rope: Rope | None = None
    orders: set = field(default_factory=set)  # A press waits here for a step, as a fast frame may take none.
    jump_until: float = -1
    ground_until: float = -1
    coins: int = 0
    lasered: int = 0
    blasted: int = 0
    falls: int = 0
    stings: int = 0
    crushes: int = 0
    finished: float | None = None


@dataclass
class Look:
    name: str


@dataclass
class Slime:
    heading: int = -1


@dataclass
class Shuttle:
    home: Vec2
    reach: Vec2
    period: float
    age: float = 0

    @property
    def velocity(self):
        return self.reach * math.pi / self.period * math.sin(math.tau * self.age / self.period)


@dataclass
class Fuse:
    left: float = 1.2


@dataclass
class Flash:
    """A beam from `start` to `end`, or with no `end` a ring."""

    colour: str
    start: Vec2
    end: Vec2 | None = None
    radius: float = 24
    left: float = 0.25


def create(look, layer, body, shape, *others):
    esper.create_entity(body, shape, LayerMembership(layer), Look(look), *others)


def friction_of(tile):
    """None for a tile that is not solid."""
    if tile.properties.get("hurts") or tile.properties.get("climbable"):
        return None
    return tile.properties.get("friction", 0.6)


def restart():
    esper.clear_database()
    world.paused = False
    # The tiles' custom properties say what they are. Each kind becomes a body with a material of its own.
    LEVEL.spawn(world, "terrain", layer=spikes, tiles=lambda tile: tile.properties.get("hurts"), sensor=True)
    LEVEL.spawn(world, "terrain", layer=ladders, tiles=lambda tile: tile.properties.get("climbable"), sensor=True)
    for friction in sorted({friction_of(tile) for tile in LEVEL.tiles("terrain").values()} - {None}):
        LEVEL.spawn(
            world, "terrain", layer=terrain, tiles=lambda tile, f=friction: friction_of(tile) == f, friction=friction
        )
    LEVEL.spawn(world, "planks", layer=planks, one_way=UP)
    for thing in LEVEL.objects:
        place(thing.type, thing.position, **thing.properties)
    world.sync()


def place(kind, at, reach_x=0, reach_y=0, period=1):
    fixed, moving = Body("static", position=at), Body("kinematic", position=at)
    match kind:
        case "shuttle":
            route = Shuttle(at, Vec2(reach_x, reach_y), period)
            create(kind, planks, moving, Shape(Box(94, 12, center=(0, -10)), one_way=UP), route)
        case "crusher":
            create(kind, crushers, moving, Shape(Box(64, 48)), Shuttle(at, Vec2(reach_x, reach_y), period))
        case "pad":
            create(kind, pads, fixed, Shape(Box(32, 12, center=(0, -6)), sensor=True))
        case "hook":
            create(kind, hooks, fixed, Shape(Circle(6), sensor=True))
        case "coin":
            create(kind, pickups, fixed, Shape(Circle(10), sensor=True))
        case "flag":
            create(kind, pickups, fixed, Shape(Box(16, 96, center=(0, -32)), sensor=True))
        case "crate":
            create(kind, crates, Body(position=at, mass=15), Shape(Box(32, 32)))
        case "slime":
            create(kind, slimes, moving, Shape(Circle(14)), Character(), Slime())
        case "hero":
            create(kind, players, moving, Shape(Capsule((0, -16), (0, 4), 11)), Character(), Player(at, world.time))


def hero():
    return esper.get_components(Body, Character, Player)[0][1]


def pop(body, colour):
    esper.create_entity(Flash(colour, body.position))
    world.destroy(body)


# The rules. They are the world's systems, so they run once a fixed step and play alike at any frame rate.


class Controls(esper.Processor):
    def process(self, dt):
        body, character, player = hero()
        on_ladder = any(other.layer is ladders for other in body.touching)
        grabs = player.climb and character.rise <= CLIMB and not (character.grounded and player.climb < 0)
        climbing = on_ladder and (grabs or (body.gravity_scale == 0 and not character.grounded))
        body.gravity_scale = 0 if climbing and "jump" not in player.orders else 1
        grip = character.ground.shape.friction / 2 if character.grounded else 0.3  # Ice is slow to start and stop on.
        pace = character.move.x + grip * (player.run * RUN - character.move.x)
        character.move = (pace, -player.climb * CLIMB if climbing else 0)
        # A jump counts if it is pressed just before landing, or just after running off an edge.
        if "jump" in player.orders:
            player.jump_until = world.time + 0.11
        if character.grounded or climbing or player.rope:
            player.ground_until = world.time + 0.09
        if world.time < min(player.jump_until, player.ground_until):
            character.jump(JUMP)
            player.jump_until = player.ground_until = -1
            player.is_jumping = True
        elif player.is_jumping and not player.jump_held and character.rise > JUMP / 2.5:
            character.jump(JUMP / 2.5)  # Letting go cuts it short.
        if "drop" in player.orders:
            character.drop()

        hook = player.climb > 0 and world.nearest(body.position, ROPE + 20, hooks)
        if player.rope and (player.is_jumping or character.grounded):
            world.destroy(player.rope)  # The hero flies on with the speed of the swing.
            player.rope = None
        elif hook and not (player.rope or character.grounded) and character.rise <= 0:
            player.rope = world.connect(Rope(body, None, body.position, hook.body.position, length=ROPE))
            player.is_jumping = False

        muzzle = body.position - (0, 6)
        direction = (player.aim - muzzle).normalized()
        if "laser" in player.orders:
            end = muzzle + direction * 450
            hit = world.raycast(muzzle, end, [terrain, slimes, crates])
            esper.create_entity(Flash("cyan", muzzle, hit.point if hit else end))
            if hit and hit.layer is slimes:
                pop(hit.body, "green")
                player.lasered += 1
            elif hit and hit.layer is crates:
                hit.body.apply_impulse(direction * 5000, hit.point)
        if "grenade" in player.orders:
            shell = Body(position=muzzle, velocity=direction * 900, mass=2, angular_damping=8)
            create("grenade", grenades, shell, Shape(Circle(5), restitution=0.5), Fuse())
        player.orders.clear()


class Movers(esper.Processor):
    def process(self, dt):
        for _, (body, shuttle) in world.each(Body, Shuttle):
            shuttle.age += dt
            goal = shuttle.home + shuttle.reach * (1 - math.cos(math.tau * shuttle.age / shuttle.period)) / 2
            body.move_to(goal)  # Unlike a teleport, this carries its riders.
        for _, (body, character, slime) in world.each(Body, Character, Slime):
            ahead = body.position + Vec2(slime.heading * 16, 0)
            at_edge = character.grounded and not world.raycast(ahead, ahead + Vec2(0, 20), terrain)
            if at_edge or character.wall_normal.x * slime.heading < 0:
                slime.heading *= -1
            character.move = (slime.heading * 55, 0)


class Grenades(esper.Processor):
    def process(self, dt):
        for _, (body, fuse) in world.each(Body, Fuse):
            fuse.left -= dt
            if fuse.left > 0 and not any(other.layer in (slimes, crates) for other in body.touching):
                continue
            for victim in world.explode(body.position, 80, 300, [slimes, crates]):
                if victim.layer is slimes:
                    pop(victim, "green")
                    hero()[2].blasted += 1
            esper.create_entity(Flash("orange", body.position, radius=80))
            world.destroy(body)


class Touches(esper.Processor):
    def process(self, dt):
        body, character, player = hero()
        for contact in world.events.between(players, pickups).began:
            if not contact.b.alive:
                continue
            if contact.b.get(Look).name == "coin":
                pop(contact.b, "gold")
                player.coins += 1
            elif player.finished is None:
                player.finished = world.time - player.started
        for contact in world.events.between(players, slimes).began:
            if contact.b.alive and contact.normal.y > 0.5:  # From above.
                pop(contact.b, "green")
                character.jump(JUMP)
            elif contact.b.alive:
                character.push((math.copysign(900, -contact.normal.x), -400))
                esper.create_entity(Flash("red", contact.point))
        for _ in world.events.between(players, spikes).began:
            character.push((math.copysign(900, -character.move.x), -400))
            esper.create_entity(Flash("red", body.position))
            player.stings += 1
        for _ in world.events.between(players, pads).began:
            body.velocity, player.is_jumping = LAUNCH, False
        for _, (victim, its_character, _) in world.each(Body, Character, Slime):
            if its_character.crushed:
                pop(victim, "green")

        sides = (body.position + Vec2(x, 0) for x in (-60, 60))
        is_firm = character.grounded and all(world.raycast(side, side + Vec2(0, 20), terrain) for side in sides)
        if character.crushed or body.position.y > SIZE[1] + 100:
            esper.create_entity(Flash("red", body.position, radius=48))
            player.crushes, player.falls = player.crushes + character.crushed, player.falls + (not character.crushed)
            body.position, body.velocity = player.safe_spot, (0, 0)
        elif is_firm and not world.overlap(Box(100, 400), body.position, [crushers, pads]):
            player.safe_spot = body.position


class Fade(esper.Processor):
    def process(self, dt):
        for entity, flash in esper.get_component(Flash):
            flash.left -= dt
            if flash.left <= 0:
                esper.delete_entity(entity, immediate=True)


for rule in (Controls(), Movers(), Grenades(), Touches(), Fade()):
    world.add_system(rule)


# The picture. It is an ordinary esper processor, so it runs once a frame.


class Painter(esper.Processor):
    def __init__(self, app):
        self.app, self.draw, self.camera = app, app.pygame.draw, Vec2(0, 0)
        self.tiles = app.pygame.image.load(SCENES / "platformer_tiles.png")

    def process(self, elapsed):
        body, _, player = hero()
        wanted = min(max(body.render_position.x - 400, 0), LEVEL.size.x - SIZE[0])
        self.camera = self.camera.interpolate_to((wanted, 0), 1 - math.exp(-8 * elapsed))
        screen, camera = self.app.screen, Vec2(round(self.camera.x), 0)
        self.scenery(screen, camera.x)
        for hook in (each.position for each in world.bodies if each.layer is hooks):
            is_held = player.rope and (player.rope.anchor_b - hook).length < 1
            end = body.render_position if is_held else hook + Vec2(0, ROPE)
            self.draw.line(screen, (222, 190, 130), hook - camera, end - camera, 3)
        for _, (body, look) in esper.get_components(Body, Look):
            # The render position lies between the last two steps, which is what makes any frame rate smooth.
            self.sprite(screen, look.name, body.render_position - camera, body.render_angle, player.aim - camera)
        for _, flash in esper.get_component(Flash):
            width = math.ceil(flash.left * 20)
            if flash.end is None:
                self.draw.circle(screen, flash.colour, flash.start - camera, flash.radius * (1 - 2 * flash.left), width)
            else:
                self.draw.line(screen, flash.colour, flash.start - camera, flash.end - camera, width)

        seconds = player.finished or world.time - player.started
        score = f"Coins {player.coins}/{sum(thing.type == 'coin' for thing in LEVEL.objects)}    {seconds:.1f} s"
        self.app.say(score, topleft=(40, 10))
        self.app.say(
            "A, D: run   Space: jump   W: climb, grab   S: drop   Click: laser   Right: grenade   P: pause   R: restart"
        )
        if world.paused or player.finished:
            self.app.say("Paused" if world.paused else f"You made it!    {score}    R: again", center=(480, 80))

    def scenery(self, screen, scroll):
        for y in range(0, SIZE[1], 8):
            screen.fill((44 + y // 4, 52 + y // 7, 110 + y // 12), (0, y, SIZE[0], 8))
        for depth, top, colour in [(0.2, 270, (92, 82, 134)), (0.45, 370, (66, 66, 112))]:
            phases = [(x, (x + scroll * depth) / 130 + top) for x in range(0, SIZE[0] + 1, 8)]
            ridge = [(x, top + 45 * math.sin(phase) + 18 * math.sin(2.3 * phase)) for x, phase in phases]
            self.draw.polygon(screen, colour, [*ridge, SIZE, (0, SIZE[1])])
        for grid in (body.shape.parts[0] for body in world.bodies if isinstance(body.shape.parts[0], TileGrid)):
            for row, column in zip(*grid.cells.nonzero(), strict=True):
                tile = ((grid.numbers[row, column] - 1) * TILE, 0, TILE, TILE)
                screen.blit(self.tiles, (column * TILE - scroll, row * TILE), tile)

    def sprite(self, screen, name, at, angle, aim):
        def box(colour, x, y, width, height, corner=0):
            self.draw.rect(screen, colour, (at.x + x, at.y + y, width, height), border_radius=corner)

        def polygon(colour, points, width=0):
            self.draw.polygon(screen, colour, [at + Vec2(*point).rotated(angle) for point in points], width)

        match name:
            case "shuttle":
                box((130, 205, 230), -47, -16, 94, 12, 5)
            case "crusher":
                box((110, 116, 134), -6, -200, 12, 180)
                box((170, 176, 196), -32, -24, 64, 48, 3)
                box((240, 200, 70), -32, 14, 64, 10)
            case "pad":
                box((255, 110, 190), -16, -8, 32, 8, 3)
                polygon("white", [(-6, -12), (3, -22), (6, -12)])
            case "hook":
                self.draw.circle(screen, (170, 176, 196), at, 7, 3)
            case "coin":
                half = 2 + 7 * abs(math.cos(3 * world.time))
                self.draw.ellipse(screen, "gold", (at.x - half, at.y - 10, 2 * half, 20))
            case "flag":
                box("white", -2, -80, 4, 96)
                polygon("tomato", [(2, -80), (44, -64 + 3 * math.sin(5 * world.time)), (2, -50)])
            case "crate":
                corners = [(-15, -15), (15, -15), (15, 15), (-15, 15)]
                polygon((196, 140, 76), corners)
                polygon((120, 80, 44), [*corners, corners[0], corners[2]], 3)
            case "grenade":
                self.draw.circle(screen, "orange", at, 5)
            case "slime":
                box((150, 226, 96), -15, -12, 30, 27, 12)
                box("black", -7, -3, 4, 6)
                box("black", 3, -3, 4, 6)
            case "hero":
                gun = (aim - at + (0, 6)).normalized()
                box((255, 122, 104), -11, -27, 22, 43, 10)
                box("white", -7 + 4 * gun.x, -20, 14, 7, 3)
                self.draw.line(screen, (235, 240, 255), at - (0, 6), at - (0, 6) + gun * 20, 5)


def play():
    app = window.Window("Platformer", SIZE)
    painter = Painter(app)
    esper.add_processor(painter, priority=-1)  # After the physics, which has priority 0.
    restart()
    keys = {"space": "jump", "s": "drop", "down": "drop", "click": "laser", "right click": "grenade"}
    for elapsed in app.frames():
        if "r" in app.pressed:
            restart()
        if "p" in app.pressed:
            world.paused = not world.paused
        _, _, player = hero()
        if not world.paused:
            player.run, player.climb = app.stick()
            player.jump_held, player.aim = app.held("space"), painter.camera + app.mouse
            player.orders |= {keys[key] for key in app.pressed if key in keys}
        esper.process(elapsed)


class Autopilot(esper.Processor):
    """Plays for --headless: runs right, shoots or jumps what is in the way, swings, and waits for machines."""

    def process(self, dt):
        body, character, player = hero()
        reloaded = round((world.time - player.started) / dt) % 30 == 0
        ahead = body.position + Vec2(20, 0)
        footing = world.raycast(ahead, ahead + Vec2(0, 80), [terrain, planks])
        riding = character.grounded and character.ground.layer is planks
        spiky = bool(world.overlap(Box(70, 300), ahead, spikes))
        lift = footing and footing.body.get(Shuttle)
        player.run = int(spiky or (footing is not None and (riding or not lift or abs(lift.velocity.y) < 60)))
        target = world.nearest(body.position, 200, [slimes, crates])
        if target and target.point.x > body.position.x and reloaded:
            player.aim = target.body.position
            player.orders.add("laser" if target.layer is slimes and player.lasered < 3 else "grenade")
        player.jump_held = True
        if character.grounded and (character.on_wall or spiky) and not riding:
            player.orders.add("jump")
        self.pass_machines(body, character, player, footing)

    def pass_machines(self, body, character, player, footing):
        player.climb = 0
        if crusher := world.nearest(body.position, 200, crushers):
            way = crusher.body.position - body.position
            is_clear = crusher.body.get(Shuttle).velocity.y < 0 and way.y < -50
            player.run = int(is_clear or not 55 < way.x < 75)
        elif hook := world.nearest(body.position, 260, hooks):
            way = hook.body.position - body.position
            player.run, player.climb = 1, int(way.x > 0)
            player.jump_held = way.x < 0  # A hop to the rope, and a leap from it.
            if (character.grounded and not footing) or (player.rope and way.x < -50):
                player.orders.add("jump")
        elif pad := world.nearest(body.position, 400, pads):
            is_over_it = (
                character.rise <= 0 and 0 < body.position.x - pad.point.x < 60 and pad.point.y > body.position.y
            )
            player.run = -1 if is_over_it else 1


def run_headless():
    world.add_system(Autopilot(), priority=1)
    for fps in (24, 144):
        restart()
        _, _, player = hero()
        while player.finished is None and world.time - player.started < 50:
            esper.process(1 / fps)
        result = f"reached the flag in {player.finished:.2f} s" if player.finished else "did not reach the flag"
        score = f"{player.coins} coins, {player.lasered} slimes lasered, {player.blasted} blasted, {player.falls} falls"
        print(f"At {fps} fps: {result}, with {score}")


if __name__ == "__main__":
    window.main(__doc__, play, run_headless)
