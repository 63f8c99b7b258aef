"""A fighting game between two peers. Each guesses the other's late input, and replays when it has guessed wrong.

The game is plain esper, and has no code for saving: `world.track` is all that it takes.

The left peer: A and D walk, W jumps, S punches, Q throws.  The right peer: the arrows, and Return throws.
"""

import random
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import esper
import window

from ecs_physics import Body, Box, Capsule, Circle, LayerMembership, Shape, Vec2, World
from ecs_physics.draw import draw_pygame

DELAY = 8  # Steps that an input takes to reach the other peer.
FULL_HEALTH = 100
CORNERS = {"left": -2.5, "right": 2.5}


class Input(NamedTuple):
    walk: int = 0
    jump: bool = False
    punch: bool = False
    throw: bool = False


# The game's state


@dataclass
class Fighter:
    health: int = FULL_HEALTH
    busy: int = 0  # Steps until it can act again, after an attack or a hit.


@dataclass
class Attack:
    owner: Body
    damage: int
    push: float


@dataclass
class Lifetime:
    steps: int


@dataclass
class Referee:
    dice: random.Random
    wins: dict[str, int] = field(default_factory=lambda: dict.fromkeys(CORNERS, 0))
    hits: int = 0


# The game's rules


class Control(esper.Processor):
    def __init__(self, world):
        self.world, self.inputs = world, {}

    def process(self, dt):
        for _, (body, fighter) in esper.get_components(Body, Fighter):
            if fighter.busy:
                fighter.busy -= 1
                continue
            pressed, foe = self.inputs[body.name], self.world.body("right" if body.name == "left" else "left")
            facing = 1 if foe.position.x > body.position.x else -1
            jumps = pressed.jump and any(contact.normal.y < -0.7 for contact in body.contacts)
            body.velocity = 4 * pressed.walk, 9 if jumps else body.velocity.y
            if pressed.punch:
                fighter.busy = 16
                self.attack(Attack(body, 8, 4 * facing), Box(0.9, 0.4), facing, body.velocity, steps=6)
            elif pressed.throw:
                fighter.busy = 30
                self.attack(Attack(body, 5, 2 * facing), Circle(0.2), facing, (7 * facing, 0), steps=90)

    def attack(self, attack, geometry, facing, velocity, steps):
        """A punch's hitbox and a projectile differ only in their numbers."""
        body = Body("kinematic", position=attack.owner.position + Vec2(0.8 * facing, 0.3), velocity=velocity)
        layer = LayerMembership(attack.owner.layer)
        esper.create_entity(body, Shape(geometry, sensor=True), layer, attack, Lifetime(steps))


class Damage(esper.Processor):
    def process(self, dt):
        ((_, referee),) = esper.get_component(Referee)
        for entity, (hitbox, attack) in esper.get_components(Body, Attack):
            for body in hitbox.touching:
                if body is not attack.owner and (fighter := body.get(Fighter)):
                    is_critical = referee.dice.random() < 0.2
                    fighter.health -= attack.damage * (1 + is_critical) + referee.dice.randrange(3)
                    fighter.busy, body.velocity = 12, (attack.push, 3)
                    referee.hits += 1
                    esper.delete_entity(entity)


class Expiry(esper.Processor):
    def process(self, dt):
        for entity, lifetime in esper.get_component(Lifetime):
            lifetime.steps -= 1
            if lifetime.steps == 0:
                esper.delete_entity(entity)


class Rounds(esper.Processor):
    def process(self, dt):
        ((_, referee),), fighters = esper.get_component(Referee), esper.get_components(Body, Fighter)
        if any(fighter.health <= 0 for _, (_, fighter) in fighters):
            for entity, (body, fighter) in fighters:
                referee.wins[body.name] += fighter.health > 0
                body.position, body.velocity = (CORNERS[body.name], 1), (0, 0)
                esper.add_component(entity, Fighter(busy=30))


class Game:
    def __init__(self):
        self.world = world = World(gravity=(0, -25))
        world.track(Fighter, Attack, Lifetime, Referee)
        self.control, self.referee = Control(world), Referee(random.Random(1))
        for system in (self.control, Damage(), Expiry(), Rounds()):
            world.add_system(system)
        with world.context():
            esper.create_entity(self.referee)
            ring = Shape(Box(11, 1, (0, -0.5)), Box(1, 6, (-5, 3)), Box(1, 6, (5, 3)))
            esper.create_entity(Body("static"), ring, LayerMembership(world.create_layer("ring")))
            for name, x in CORNERS.items():
                body = Body(position=(x, 1), fixed_rotation=True, name=name)
                shape = Shape(Capsule((0, -0.5), (0, 0.5), 0.4), friction=0.3)
                esper.create_entity(body, shape, LayerMembership(world.create_layer(name)), Fighter())

    def step(self, inputs):
        self.control.inputs = inputs
        self.world.step()


# The netcode, which knows nothing of the game


class Peer:
    def __init__(self, side, other_side):
        self.game, self.side, self.other_side, self.rollbacks = Game(), side, other_side, 0
        self.guess = Input()  # The other player's latest known input.
        self.unconfirmed = deque()  # (the snapshot before it, our input) for each step taken on that guess.

    def step(self, ours):
        self.unconfirmed.append((self.game.world.snapshot(), ours))
        self.game.step({self.side: ours, self.other_side: self.guess})

    def receive(self, theirs):
        """Take the other player's real input for the oldest unconfirmed step, and return the snapshot before that."""
        if theirs != self.guess:
            self.guess, self.rollbacks = theirs, self.rollbacks + 1
            replay, self.unconfirmed = self.unconfirmed, deque()
            self.game.world.restore(replay[0][0])
            for _, ours in replay:
                self.step(ours)
        return self.unconfirmed.popleft()[0]


class Match:
    """Two peers, and a queue that stands for the network."""

    def __init__(self):
        self.left, self.right, self.in_flight = Peer("left", "right"), Peer("right", "left"), deque()

    def step(self, left, right):
        self.left.step(left)
        self.right.step(right)
        self.in_flight.append((left, right))
        if len(self.in_flight) > DELAY:
            self.deliver()

    def deliver(self):
        left, right = self.in_flight.popleft()
        ours, theirs = self.left.receive(right), self.right.receive(left)
        # Real peers would send each other a hash now and then, and a snapshot's bytes only if the hashes differ.
        if ours.step_count % 60 == 0 and (desync := ours.difference(theirs)):
            raise RuntimeError(desync)

    def in_sync(self):
        return self.left.game.world.state_hash() == self.right.game.world.state_hash()


def run_headless(steps=900):
    match, no_delay, dice = Match(), Game(), random.Random(1)
    inputs, apart = {"left": Input(), "right": Input()}, 0
    for _ in range(steps):
        if dice.random() < 0.1:
            side = dice.choice(["left", "right"])
            walk = dice.choice([1, 1, 0, -1]) * (1 if side == "left" else -1)
            inputs = inputs | {side: Input(walk, dice.random() < 0.2, dice.random() < 0.5, dice.random() < 0.5)}
        match.step(**inputs)
        no_delay.step(inputs)
        apart += not match.in_sync()
    while match.in_flight:
        match.deliver()
    referee = no_delay.referee
    print(f"The peers differed in {apart} of {steps} steps, with {referee.hits} hits and the wins {referee.wins}")
    for peer in (match.left, match.right):
        print(f"The {peer.side} peer ends at {peer.game.world.state_hash()[:16]} after {peer.rollbacks} rollbacks")
    print(f"A game with no delay ends at {no_delay.world.state_hash()[:16]}")


def show(app, peer, x):
    world, wins = peer.game.world, peer.game.referee.wins
    draw_pygame(app.screen.subsurface(x, 0, 480, 400), world, (-5.5, -2, 5.5, 7.2), legend=False)
    for left, name in [(x + 20, "left"), (x + 260, "right")]:
        app.screen.fill((90, 40, 40), (left, 34, 200, 12))
        app.screen.fill((240, 200, 60), (left, 34, 200 * world.body(name).get(Fighter).health / FULL_HEALTH, 12))
    app.say(
        f"The {peer.side} peer    {wins['left']} : {wins['right']}    {peer.rollbacks} rollbacks", midtop=(x + 240, 6)
    )


def play():
    app = window.Window("Rollback", (960, 400))
    match, owed = Match(), 0.0

    def read(layout, throw):
        walk, up = app.stick(layout)
        return Input(walk, up > 0, up < 0, app.held(throw))

    for elapsed in app.frames(60):
        owed = min(owed + elapsed / match.left.game.world.dt, 4)
        while owed >= 1:  # Inputs belong to steps, so this loop takes the place of `advance`.
            match.step(read("wasd", "q"), read("arrows", "return"))
            owed -= 1
        show(app, match.left, 0)
        show(app, match.right, 480)
        app.say(f"WASD and Q    Arrows and Return    Down punches    {'In sync' if match.in_sync() else 'Guessing'}")


if __name__ == "__main__":
    window.main(__doc__, play, run_headless)
