"""A world beside plain esper calls."""

import esper
import numpy as np
import pytest
from helpers import put
from pytest import approx

import ecs_physics as ep
from ecs_physics import (
    Body,
    Box,
    Circle,
    InvalidValueError,
    LayerMembership,
    PhysicsError,
    Shape,
    StaleHandleError,
    UserData,
    World,
)


class Tag:
    pass


def test_a_game_drives_the_world_through_esper_alone(attached):
    body = Body(velocity=(6, 0))
    entity = esper.create_entity(body, Shape(Circle(0.5)))
    for _ in range(5):
        esper.process(2 / 60)
    assert body.position.x == approx(1) and attached.raycast((1, 5), (1, -5)).entity == entity
    esper.process(1 / 240)
    assert (attached.step_count, attached.alpha) == (10, 0.25)
    esper.process()
    assert attached.step_count == 11
    esper.delete_entity(entity)
    esper.process(1 / 60)
    assert not body.alive and attached.raycast((1, 5), (1, -5)) is None


def test_priority_places_the_step_among_the_games_processors(game):
    log = []

    class Watcher(esper.Processor):
        def process(self):
            log.append(world.step_count)

    esper.add_processor(Watcher(), 4)
    esper.add_processor(Watcher(), 2)
    with World.attach(priority=3) as world:
        esper.process()
    assert log == [0, 1]


def test_without_auto_step_the_game_steps_it(game):
    body = Body(velocity=(1, 0))
    esper.create_entity(body)
    with World.attach(auto_step=False, gravity=(0, 0), dt=0.5) as world:
        esper.process(1)
        assert world.step_count == 0
        world.step()
        assert body.position == (0.5, 0)


def test_a_context_has_room_for_one_open_world(game, space):
    with World.attach(), pytest.raises(PhysicsError, match="already"):
        World.attach()
    with space.context(), pytest.raises(PhysicsError, match="already"):
        World.attach()
    with World.attach() as second:
        esper.process()
        assert second.step_count == 1


def test_entities_are_taken_in_by_their_order(attached):
    for _ in range(100):
        esper.create_entity(Tag())
    entities = [esper.create_entity(Body()) for _ in range(40)]
    attached.sync()
    assert [(body.id, body.entity) for body in attached.bodies] == list(enumerate(entities, 1))


def test_components_are_added_swapped_and_removed(attached):
    layer, body = attached.create_layer("walls"), Body("static", position=(5, 0))
    entity = esper.create_entity(body)

    def seen():
        attached.sync()
        hit = attached.raycast((0, 0), (9, 0))
        return hit and (hit.distance, hit.layer.name, hit.user_data)

    assert seen() is None
    for component, expected in [
        (Shape(Box(2, 2)), (4, "default", None)),
        (Shape(Box(4, 2)), (3, "default", None)),
        (LayerMembership(layer), (3, "walls", None)),
        (UserData("old"), (3, "walls", "old")),
        (UserData("new"), (3, "walls", "new")),
    ]:
        esper.add_component(entity, component)
        assert seen() == expected
    for kind, expected in [(UserData, (3, "walls", None)), (LayerMembership, (3, "default", None)), (Shape, None)]:
        esper.remove_component(entity, kind)
        assert seen() == expected
    esper.add_component(entity, successor := Body())
    attached.sync()
    assert attached.bodies == [successor] and not body.alive
    esper.remove_component(entity, Body)
    attached.sync()
    assert attached.bodies == []


def test_a_bodys_setters_reach_the_entity(attached):
    body, layer, shape = attached.spawn(Body()), attached.create_layer("props"), Shape(Circle(1))
    body.layer, body.shape, body.user_data = layer, shape, "crate"
    assert esper.component_for_entity(body.entity, LayerMembership).layer is layer
    assert esper.component_for_entity(body.entity, Shape) is shape
    esper.component_for_entity(body.entity, UserData).value = "barrel"
    body.shape = None
    assert body.user_data == "barrel" and not esper.has_component(body.entity, Shape)


def test_the_worlds_own_calls_hide_no_plain_one(attached):
    body = attached.spawn(Body())
    attached.step()
    esper.add_component(body.entity, Shape(Circle(1)))
    esper.add_component(body.entity, np.zeros(3))
    body.user_data = "kept"
    attached.destroy(attached.spawn(Body()))
    attached.step()
    esper.add_component(body.entity, np.ones(3))
    attached.step()
    assert attached.query_point((0, 0)) == [body] and body.user_data == "kept"


def test_a_new_body_can_be_used_before_the_next_step(attached):
    body = Body()
    esper.create_entity(body, Shape(Box(2, 2)), UserData("crate"))
    body.apply_impulse((8, 0))
    assert body.velocity == (2, 0) and body.user_data == "crate"


@pytest.mark.parametrize(("name", "expected"), [("mass", 4), ("user_data", "crate"), ("moment", approx(8 / 3))])
def test_a_new_body_answers_for_its_entity_before_the_next_step(attached, name, expected):
    body = Body()
    esper.create_entity(body, Shape(Box(2, 2)), UserData("crate"))
    assert getattr(body, name) == expected


@pytest.mark.parametrize("immediate", [True, False])
def test_destroying_what_esper_has_deleted_leaves_esper_working(attached, immediate):
    body = attached.spawn(Body(), Tag())
    esper.delete_entity(body.entity, immediate=immediate)
    attached.destroy(body, missing_ok=True)
    esper.process()
    esper.process()
    assert attached.step_count == 2 and esper.get_component(Tag) == []


def broken_joint(world):
    joint = world.connect(ep.Weld(world.spawn(Body(velocity=(9, 0))), None, break_force=0))
    world.step()
    return joint


def joint_of_a_destroyed_body(world):
    joint = world.connect(ep.Weld(world.spawn(Body()), None))
    world.destroy(joint.a)
    return joint


def body_gone_by(removal):
    def gone(world):
        before, body = world.snapshot(), world.spawn(Body())
        removal(world, body, before)
        return body

    return gone


REMOVALS = {
    "destroy": body_gone_by(lambda world, body, _: world.destroy(body)),
    "clear": body_gone_by(lambda world, *_: world.clear()),
    "restore": body_gone_by(lambda world, _, before: world.restore(before)),
    "finished delete": body_gone_by(lambda world, body, _: (esper.delete_entity(body.entity), world.step())),
    "break": broken_joint,
    "lost body": joint_of_a_destroyed_body,
}


@pytest.mark.parametrize("removal", REMOVALS)
@pytest.mark.parametrize("kind", ["attached", "space"])
def test_a_deferred_delete_of_an_entity_that_the_library_removed_does_nothing(removal, kind, request):
    world = request.getfixturevalue(kind)
    with world.context():
        gone, other = REMOVALS[removal](world), esper.create_entity(Tag())
        esper.delete_entity(gone.entity)
        esper.process(), world.step(), esper.process()
        assert not gone.alive and not esper.entity_exists(gone.entity) and esper.entity_exists(other)


def test_such_a_delete_spares_a_body_that_comes_back_and_outlasts_the_world(attached):
    body = attached.spawn(Body())
    entity, joint, snapshot = body.entity, attached.connect(ep.Weld(body, None)), attached.snapshot()
    attached.destroy(body)
    esper.delete_entity(entity)
    attached.restore(snapshot)
    esper.process()
    assert attached.body(entity) is body
    attached.close()
    esper.delete_entity(joint.entity)
    esper.process()
    assert list(esper.get_entities()) == [entity]


@pytest.mark.parametrize(
    "sees",
    [
        lambda world, body: world.raycast((-5, 0), (5, 0)).body is body,
        lambda world, body: world.queries.overlap(Box(1, 1)) == [body],
        lambda world, body: world.scan((-5, 0), [0], 9).distance[0] == 4,
        lambda world, body: world.bodies == [body],
        lambda world, body: world.group().bodies == (body,),
        lambda world, body: world.spawn(Body()).id == 2,
    ],
)
def test_an_entity_is_seen_before_the_next_step(attached, sees):
    esper.create_entity(body := Body(), Shape(Circle(1)))
    assert sees(attached, body)


def test_a_query_leaves_deletes_and_errors_to_the_next_sync(attached):
    bomb, swapped = put(attached, Circle(1)), put(attached, Circle(1), (9, 0))
    esper.delete_entity(bomb.entity, immediate=True)
    esper.add_component(swapped.entity, successor := Body())
    half_made, wrong = esper.create_entity(late := Body(), Circle(1)), esper.create_entity(Body(), Box(1, 1))
    assert attached.overlap(Circle(3), bomb.position, {"ignore": bomb}) == [] and attached.bodies == [bomb, swapped]
    esper.add_component(half_made, Shape(Circle(1)))
    with pytest.raises(InvalidValueError, match=f"entity {wrong} "):
        attached.step()
    assert attached.bodies == [successor, late]


def test_clear_database_is_not_hidden_by_reused_ids(attached):
    old, older = put(attached, Circle(1)), put(attached, Circle(1))
    esper.clear_database()
    new = Body(position=(5, 0))
    assert [esper.create_entity(new), esper.create_entity(Tag())] == [old.entity, older.entity]
    attached.destroy(older)
    esper.process()
    assert attached.bodies == [new] and not old.alive and attached.query_point((0, 0)) == []
    assert attached.body(old.entity) is new and len(esper.get_component(Tag)) == 1


def test_each_refused_entity_raises_once_by_id(attached):
    gone, shared = attached.create_layer("gone"), Body(name="taken")
    attached.destroy_layer(gone)
    good = esper.create_entity(shared)
    refused = [
        (esper.create_entity(Body(), LayerMembership(gone)), StaleHandleError),
        (esper.create_entity(Body(name="taken")), InvalidValueError),
        (esper.create_entity(shared), InvalidValueError),
    ]
    for entity, error in refused:
        with pytest.raises(error, match=f"entity {entity} "):
            esper.process()
    esper.add_component(refused[0][0], Tag())
    esper.process()
    assert [body.entity for body in attached.bodies] == [good] and attached.step_count == 1
    esper.remove_component(refused[0][0], LayerMembership)
    esper.process()
    assert len(attached.bodies) == 2


def test_the_context_block_syncs_and_steps_aside(space, game):
    other = World()
    with space.context():
        entity = esper.create_entity(Body(), Shape(Circle(1)))
        with other.context():
            assert esper.get_component(Body) == []
    assert space.query_point((0, 0)) == [space.body(entity)]
    with pytest.raises(ZeroDivisionError), space.context():
        esper.delete_entity(entity)
        raise ZeroDivisionError
    space.step()
    assert esper.current_world == game and space.bodies == []


def test_an_attached_world_works_from_another_context(attached, game, space):
    with space.context():
        body = attached.spawn(Body(velocity=(1, 0)))
        attached.step(1)
    assert space.bodies == [] and esper.component_for_entity(body.entity, Body).position == (1, 0)


@pytest.mark.parametrize("call", ["each", "body", "first use"])
def test_looking_things_up_leaves_the_games_deferred_deletes_waiting(attached, call):
    enemy, debris = esper.create_entity(Tag()), Body(name="debris")
    esper.create_entity(debris)
    esper.delete_entity(enemy)
    {"each": attached.each, "body": lambda: attached.body("debris"), "first use": debris.wake}[call]()
    esper.delete_entity(enemy)
    esper.process()
    assert attached.bodies == [debris] and esper.get_component(Tag) == []


def test_a_snapshot_leaves_deferred_deletes_to_the_game(attached):
    body, own = attached.spawn(Body()), esper.create_entity("a spark")
    for _ in range(2):
        esper.delete_entity(own)
        esper.delete_entity(body.entity)
        attached.restore(attached.snapshot())
        assert esper.component_for_entity(own, str) == "a spark" and not body.alive
    esper.process()
    assert list(esper.get_entities()) == []


def test_a_body_and_a_joint_on_one_entity_are_revived_once(attached):
    body = Body()
    esper.create_entity(body, joint := ep.Hinge(body, None, (0, 0)))
    snapshot = attached.snapshot()
    esper.delete_entity(body.entity)
    attached.restore(snapshot)
    esper.process()
    assert esper.get_component(Body) == [(body.entity, body)] and attached.joints == [joint]


def test_a_second_world_overlooks_what_the_first_left(game):
    with World.attach() as first:
        body = first.spawn(Body())
        marked = esper.create_entity(ep.Weld(body, None), "the game's own")
        first.sync()
    with World.attach() as second:
        esper.process()
        assert second.bodies == [] and esper.entity_exists(marked) and esper.entity_exists(body.entity)
