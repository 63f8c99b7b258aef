"""Rollback between two peers. Each guesses the other's late input, and replays from a snapshot when it guessed wrong.

WASD: the left peer's player.  Arrows: the right peer's.
"""

import random
from collections import deque

import window

from ecs_physics import Body, Chain, Circle, LayerMembership, Shape, Vec2, World
from ecs_physics.draw import draw_pygame

DELAY = 10  # Steps that an input takes to reach the other peer.
IDLE = (0, 0)


def build():
    world = World(gravity=(0, 0))
    rink = Chain([(-4, -4), (-3, -5), (3, -5), (4, -4), (4, 4), (3, 5), (-3, 5), (-4, 4)], loop=True)
    world.spawn(Body("static"), Shape(rink), LayerMembership(world.create_layer("rink")))
    for name, x in [("left", -2.5), ("right", 2.5)]:
        player = Body(position=(x, 0), mass=3, linear_damping=2, name=name)
        world.spawn(player, Shape(Circle(0.6)), LayerMembership(world.create_layer(name)))
    pucks = LayerMembership(world.create_layer("pucks"))
    for y in range(-2, 3):
        world.spawn(Body(position=(0, y), linear_damping=0.4), Shape(Circle(0.4), restitution=0.9), pucks)
    return world


def simulate(world, left, right):
    """Take one step of the game, and return a snapshot from before it, from which it can be replayed."""
    before = world.snapshot()
    for name, stick in [("left", left), ("right", right)]:
        world.body(name).apply_force(Vec2(*stick) * 50)
    world.step()
    return before


class Peer:
    def __init__(self, side):
        self.world, self.side, self.rollbacks = build(), side, 0
        self.guess = IDLE  # The other player's latest known input.
        self.unconfirmed = deque()  # (the snapshot before it, our input) for each step taken on that guess.

    def step(self, ours):
        sticks = (ours, self.guess) if self.side == "left" else (self.guess, ours)
        self.unconfirmed.append((simulate(self.world, *sticks), ours))

    def receive(self, theirs):
        """Take the other player's real input for the oldest unconfirmed step."""
        if theirs != self.guess:
            self.guess, self.rollbacks = theirs, self.rollbacks + 1
            replay, self.unconfirmed = self.unconfirmed, deque()
            self.world.restore(replay[0][0])
            for _, ours in replay:
                self.step(ours)
        self.unconfirmed.popleft()


class Match:
    """Two peers, and a queue that stands for the network."""

    def __init__(self):
        self.left, self.right, self.in_flight = Peer("left"), Peer("right"), deque()

    def step(self, left, right):
        self.left.step(left)
        self.right.step(right)
        self.in_flight.append((left, right))
        if len(self.in_flight) > DELAY:
            self.deliver()

    def deliver(self):
        left, right = self.in_flight.popleft()
        self.left.receive(right)
        self.right.receive(left)

    def in_sync(self):
        return self.left.world.state_hash() == self.right.world.state_hash()


def run_headless():
    match, no_delay, dice = Match(), build(), random.Random(1)
    sticks, apart = [(1, 0), (-1, 0)], 0
    for step in range(240):
        if step >= 30 and dice.random() < 0.1:
            sticks[dice.randrange(2)] = dice.randint(-1, 1), dice.randint(-1, 1)
        match.step(*sticks)
        simulate(no_delay, *sticks)
        apart += not match.in_sync()
    while match.in_flight:
        match.deliver()
    print(f"The peers differed in {apart} of 240 steps")
    for peer in (match.left, match.right):
        print(f"The {peer.side} peer ends at {peer.world.state_hash()[:16]} after {peer.rollbacks} rollbacks")
    print(f"A game with no delay ends at {no_delay.state_hash()[:16]}")


def play():
    app = window.Window("Rollback")
    match, owed = Match(), 0.0
    for elapsed in app.frames(60):
        owed = min(owed + elapsed / match.left.world.dt, 4)
        while owed >= 1:  # Inputs belong to steps, so this loop takes the place of `advance`.
            match.step(app.stick("wasd"), app.stick("arrows"))
            owed -= 1
        for x, peer in [(0, match.left), (480, match.right)]:
            draw_pygame(app.screen.subsurface(x, 0, 480, 600), peer.world, (-4.5, -6, 4.5, 6), legend=False)
            app.say(f"Rollbacks of the {peer.side} peer: {peer.rollbacks}", midtop=(x + 240, 6))
        app.say(f"WASD: left player    Arrows: right player    {'In sync' if match.in_sync() else 'Guessing'}")


if __name__ == "__main__":
    window.main(__doc__, play, run_headless)
