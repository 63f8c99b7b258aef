"""The state machine's moves on the game's own components. They do nothing in a world that tracks none."""

import random
from dataclasses import dataclass, field

import esper

import ecs_physics as ep


@dataclass
class Purse:
    coins: list[int] = field(default_factory=list)
    owner: ep.Body | None = None
    dice: random.Random | None = None


@dataclass(frozen=True, slots=True)
class Badge:
    rank: int


TRACKED = Purse, Badge


def without_a_sync(world, work):
    """`world.context()` would finish the deferred deletes."""
    results = []
    world._registry.context.call(lambda _: results.append(work()), None)
    return results[0]


def tracked_readings(world):
    def read():
        purses = [
            (entity, esper.entity_exists(entity), each.coins[:], each.owner and (each.owner.id, each.owner.alive))
            for entity, each in esper.get_component(Purse)
        ]
        badges = [(entity, body.id, badge) for entity, (body, badge) in esper.get_components(ep.Body, Badge)]
        entities = [each.entity for each in world.bodies + world.joints], list(esper.get_entities())
        return purses, badges, list(esper.get_component(Badge)), entities

    return without_a_sync(world, read) if world.tracks else None


class TrackedMoves:
    def on_an_entity(self, index, work):
        def run():
            if entities := [each for each in esper.get_entities() if esper.entity_exists(each)]:
                work(entities[index % len(entities)])

        if self.world.tracks:
            without_a_sync(self.world, run)

    def create_entity(self, rank):
        self.on_an_entity(0, lambda _: esper.create_entity(Badge(rank) if rank % 3 == 0 else Purse([rank])))

    def add_component(self, index, rank):
        component = Badge(rank) if rank % 2 else Purse(dice=random.Random(rank))
        self.on_an_entity(index, lambda entity: esper.add_component(entity, component))

    def remove_component(self, index, kind):
        self.on_an_entity(index, lambda entity: esper.try_remove_component(entity, TRACKED[kind]))

    def edit_components(self, owner):
        for entity, (purse,) in self.world.each(Purse):
            purse.coins.append(purse.dice.randrange(100) if purse.dice else entity)
            purse.owner = self.body(owner) if entity % 2 else purse.owner

    def delete_entity(self, index, immediate):
        self.on_an_entity(index, lambda entity: esper.delete_entity(entity, immediate))

    def sweep(self):
        """A restore leaves other entities alone, so one from a wrong branch would rightly shift the later ids."""

        def run():
            self.world.state_hash()  # It takes in what has been done.
            held = {each.entity for each in self.world.bodies + self.world.joints}
            held.update(entity for kind in TRACKED for entity, _ in esper.get_component(kind))
            for entity in set(esper.get_entities()) - held:
                esper.delete_entity(entity, immediate=True)
            self.world.state_hash()

        if self.world.tracks:
            without_a_sync(self.world, run)
