"""Physics attached to a plain esper game: a ball rolls through three coins. It opens no window."""

from dataclasses import dataclass

import esper

from ecs_physics import Body, Box, Circle, LayerMembership, Shape, World

world = World.attach()  # From here on, esper.process(elapsed) also moves the bodies.
players, coins = world.create_layer("players"), world.create_layer("coins")


@dataclass
class Purse:
    gold: int = 0


@dataclass
class Coin:
    worth: int


class Collect(esper.Processor):
    def process(self, elapsed):
        for contact in world.events.between(players, coins).began:
            worth = contact.b.get(Coin).worth
            contact.a.get(Purse).gold += worth
            esper.delete_entity(contact.b.entity)
            print(f"{world.time:.2f} s: picked up {worth} gold")


esper.add_processor(Collect(), priority=-1)  # After the physics, which has priority 0.

esper.create_entity(Body("static", position=(0, -0.5)), Shape(Box(40, 1)))
player = esper.create_entity(
    Body(position=(0, 0.5), velocity=(6, 0)), Shape(Circle(0.5)), LayerMembership(players), Purse()
)
for position, worth in [((3, 0.5), 1), ((6, 0.5), 5), ((7, 3), 100), ((9, 0.5), 10)]:  # One hangs too high.
    esper.create_entity(
        Body("static", position=position), Shape(Circle(0.2), sensor=True), LayerMembership(coins), Coin(worth)
    )

for _ in range(90):
    esper.process(1 / 30)  # Any frame rate will do: the physics keeps to steps of 1/60 s.

print(f"Gold: {esper.component_for_entity(player, Purse).gold}. Coins left: {len(esper.get_component(Coin))}")
