"""Random plain esper calls mixed with the world's own, after which both must tell the same story."""

import random

import esper
import pytest

from ecs_physics import Body, Circle, LayerMembership, Shape, UserData


@pytest.mark.parametrize("seed", range(10))
def test_the_world_follows_the_context(attached, seed):
    rng, layers = random.Random(seed), [attached.create_layer(name) for name in "ab"]

    def part():
        return rng.choice([Shape(Circle(rng.choice([1, 2]))), LayerMembership(rng.choice(layers)), UserData(seed)])

    calls = [
        lambda entity, body: esper.create_entity(Body("static"), part()),
        lambda entity, body: attached.spawn(Body("static"), part()),
        lambda entity, body: esper.add_component(entity, part()),
        lambda entity, body: esper.add_component(entity, part()),
        lambda entity, body: esper.add_component(entity, Body("static")),
        lambda entity, body: esper.try_remove_component(entity, rng.choice([Body, type(part())])),
        lambda entity, body: esper.delete_entity(entity, immediate=rng.random() < 0.5),
        lambda entity, body: attached.destroy(body),
        lambda entity, body: setattr(body, "layer", rng.choice(layers)),
        lambda entity, body: setattr(body, "shape", rng.choice([None, Shape(Circle(3))])),
        lambda entity, body: setattr(body, "user_data", rng.random()),
        lambda entity, body: setattr(body, "mass", 2),
        lambda entity, body: rng.random() < 0.1 and esper.clear_database(),
    ]
    for _ in range(80):
        for _ in range(rng.randint(1, 4)):
            live = [row for row in esper.get_component(Body) if esper.entity_exists(row[0])]
            rng.choice(calls)(*rng.choice(live)) if len(live) > 2 else rng.choice(calls[:2])(None, None)
        esper.process()
        assert {body.entity: body for body in attached.bodies} == dict(esper.get_component(Body))
        distances = {hit.body: hit.distance for hit in attached.raycast_all((9, 0), (0, 0))}
        for body in attached.bodies:
            shape, member, data = (
                esper.try_component(body.entity, kind) for kind in (Shape, LayerMembership, UserData)
            )
            assert distances.get(body) == (shape and 9 - shape.parts[0].radius)
            assert body.layer.name == (member.layer.name if member else "default")
            assert body.user_data == (data and data.value)
