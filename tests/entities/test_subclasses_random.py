"""Random calls with subclasses, restores and copies, after each of which the world and esper tell the same story."""

import copy
import pickle
import random

import esper
import pytest

from ecs_physics import Body, Circle, Hinge, LayerMembership, Shape, Snapshot, UserData, Weld, World

BASES = {"Player": Body, "Enemy": Body, "Crate": Shape, "Barrel": Shape, "Tag": UserData, "Team": LayerMembership}
BASES |= {"Door": Hinge, "Latch": Hinge}
OWN = {name: type(name, (base,), {"__module__": __name__}) for name, base in BASES.items()}
globals().update(OWN)


def kinds_of(base):
    return [base, *(kind for kind in OWN.values() if issubclass(kind, base))]


def make_a_call(world, rng):
    def made(base, *arguments):
        return rng.choice(kinds_of(base))(*arguments)

    def part():
        choices = [(Shape, Circle(rng.choice([1, 2]))), (UserData, rng.random()), (LayerMembership, world.layer("a"))]
        return made(*rng.choice(choices))

    def joint(body):
        return made(Hinge, body, None, (0, 0)) if rng.random() < 0.7 else Weld(body, None)

    def remove(body):
        kind = type(rng.choice(esper.components_for_entity(body.entity)))
        kind = rng.choice([each for each in kind.__mro__[:2] if esper.has_component(body.entity, each)])
        esper.remove_component(body.entity, kind)
        if issubclass(kind, Body):
            world.sync()

    calls = [
        lambda body: esper.create_entity(made(Body), part()),
        lambda body: world.spawn(made(Body), part()),
        lambda body: esper.add_component(body.entity, part()),
        lambda body: esper.add_component(body.entity, part()),
        lambda body: (esper.add_component(body.entity, made(Body)), world.sync()),
        remove,
        lambda body: (esper.delete_entity(body.entity, immediate=rng.random() < 0.5), world.sync()),
        lambda body: (world.sync(), world.destroy(rng.choice([body, *world.joints]))),
        lambda body: setattr(body, "shape", rng.choice([None, made(Shape, Circle(3))])),
        lambda body: setattr(body, "user_data", rng.random()),
        lambda body: setattr(body, "layer", world.layer("a")),
        lambda body: (esper.add_component(rng.choice(live).entity, joint(body)), world.sync()),
        lambda body: world.connect(joint(body)),
        lambda body: world.raycast((0, 0), (1, 1)),
        lambda body: rng.random() < 0.2 and esper.clear_database(),
    ]
    live = [body for _, body in sorted(esper.get_component(Body), key=lambda row: row[0]) if body.alive]
    rng.choice(calls)(rng.choice(live)) if live else rng.choice(calls[:2])(None)


def story(world):
    """Check that the world has what esper has, and return that."""
    world.step()
    with world.context():
        for base, handles in ((Body, world.bodies), ((Hinge, Weld), world.joints)):
            filed = {
                row
                for kind in [Body, Hinge, Weld, *OWN.values()]
                for row in esper.get_component(kind)
                if isinstance(row[1], base)
            }
            assert filed == {(each.entity, each) for each in handles}
        for body in world.bodies:
            for base in (Body, Shape, UserData, LayerMembership):
                part = body.get(base)
                assert all(body.get(kind) is (part if type(part) is kind else None) for kind in kinds_of(base)[1:])
            data, membership = body.get(UserData), body.get(LayerMembership)
            assert (body.shape, body.user_data) == (body.get(Shape), data and data.value)
            assert body.layer.name == (membership.layer.name if membership else "default")
        kinds = [*BASES.values(), Weld, *OWN.values()]
        return [sorted(entity for entity, _ in esper.get_component(kind)) for kind in kinds]


@pytest.mark.parametrize("seed", range(25))
def test_the_world_follows_the_context(seed):
    rng, world = random.Random(seed), World(gravity=(0, 0))
    world.set_layer_collision(layer := world.create_layer("a"), layer, False)
    world.snapshots = [world.snapshot()]
    for _ in range(40):
        with world.context():
            for _ in range(rng.randint(1, 4)):
                make_a_call(world, rng)
        told, choice = story(world), rng.random()
        if choice < 0.25:
            world.snapshots = [*world.snapshots[-2:], world.snapshot()]
        elif choice < 0.5:
            snapshot = rng.choice(world.snapshots)
            snapshot = rng.choice([snapshot, Snapshot.from_bytes(snapshot.to_bytes())])
            world.restore(snapshot, match=rng.choice([None, "name"]))
            story(world)
        elif choice < 0.65:
            world = copy.deepcopy(world) if rng.random() < 0.5 else pickle.loads(pickle.dumps(world))
            assert story(world) == told
