"""The calls that find bodies and loop over them."""

from dataclasses import dataclass

import esper
import numpy as np
import pytest

from ecs_physics import Body, Shape


@dataclass
class Health:
    points: int


def test_each_lists_entities_with_a_body_in_creation_order(space):
    bodies = [space.spawn(Body(), Health(index)) for index in range(70)]
    for body in bodies[:60]:
        space.destroy(body)
    space.spawn(Body())
    with space.context():
        esper.create_entity(Health(-1))
    rows = [(entity, health.points, body) for entity, (health, body) in space.each(Health, Body)]
    assert rows == [(body.entity, 60 + index, body) for index, body in enumerate(bodies[60:])]
    assert [health.points for _, (health,) in space.each(Health)] == list(range(60, 70))


def test_destroying_while_looping_is_safe(space):
    bodies = [space.spawn(Body(), Health(index)) for index in range(6)]
    visited = []
    for _, (body, health) in space.each(Body, Health):
        visited.append(health.points)
        space.destroy(body)
        space.destroy(bodies[health.points + 1])
        space.spawn(Body(), Health(99))
    assert visited == [0, 2, 4]
    for body in space.bodies:
        space.destroy(body)
    assert space.bodies == [] and list(space.each(Health)) == []


def test_a_body_is_found_by_entity_or_name(space):
    body = space.spawn(Body(name="hero"))
    assert space.body("hero") is space.body(body.entity) is space.body(np.int64(body.entity)) is body
    body.name = "champion"
    assert space.body("champion") is body
    space.destroy(body)
    for key in ("hero", "champion", body.entity, 0, None, True, 1.5, []):
        with pytest.raises(KeyError):
            space.body(key)
    assert space.spawn(Body(name="champion")).id == 2


def test_get_finds_a_bodys_own_component_from_any_context(space, game):
    esper.create_entity(Health(-1))
    body = space.spawn(Body(), health := Health(3))
    assert body.get(Health) is health and body.get(Shape) is None and esper.current_world == game
    with space.context():
        esper.remove_component(body.entity, Health)
        assert body.get(Health) is None
