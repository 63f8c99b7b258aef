"""What would be ignored beside a `Body` is refused, and a shared `UserData` is not written through."""

from typing import NamedTuple

import esper
import pytest

import ecs_physics as ep
from ecs_physics import Body, Box, Circle, InvalidValueError, LayerMembership, Shape, UserData, World


def plainly(world, *components):
    with world.context():
        return world.body(esper.create_entity(*components))


class Coin(Circle):
    pass


BARE = {
    "geometry": (lambda layer: Circle(1), "Shape"),
    "subclass": (lambda layer: Coin(1), "Shape"),
    "grid": (lambda layer: ep.TileGrid([[1]]), "Shape"),
    "list of shapes": (lambda layer: [Shape(Box(1, 1))], "Shape"),
    "tuple of geometries": (lambda layer: (Box(1, 1), Circle(1)), "Shape"),
    "layer": (lambda layer: layer, "LayerMembership"),
    "set of layers": (lambda layer: {layer}, "LayerMembership"),
}


@pytest.mark.parametrize("make", [World.spawn, plainly])
@pytest.mark.parametrize("name", BARE)
def test_a_bare_value_is_refused_unless_its_wrapper_is_there_too(space, make, name):
    layer = space.create_layer("props")
    wrappers = {"Shape": Shape(Circle(2)), "LayerMembership": LayerMembership(layer)}
    bare, needed = BARE[name][0](layer), BARE[name][1]
    with pytest.raises(InvalidValueError, match=rf"use (one )?{needed}\("):
        make(space, Body(), bare, *(each for key, each in wrappers.items() if key != needed))
    space.step()
    assert space.bodies == []
    assert make(space, Body(), bare, wrappers[needed]).get(type(bare)) is bare


def test_a_bare_value_that_is_added_later_is_refused_once_until_it_is_mended(attached):
    body = attached.spawn(Body())
    for bare in (Circle(1), Circle(2)):
        esper.add_component(body.entity, bare)
        with pytest.raises(InvalidValueError, match=f"entity {body.entity} .*Shape"):
            esper.process()
        esper.process()
    esper.add_component(body.entity, Shape(bare))
    esper.process()
    assert attached.query_point((1.5, 0)) == [body]


@pytest.mark.parametrize("make", [World.spawn, plainly])
def test_a_class_in_place_of_a_component_is_refused(space, make):
    with pytest.raises(InvalidValueError, match="an instance"):
        make(space, Body("kinematic"), Shape(Circle(1)), ep.Character)


def test_the_users_own_uses_of_geometries_are_left_alone(attached):
    class Loadout(NamedTuple):
        shape: Shape

    class Reach:
        pass

    body = attached.spawn(Body(), Loadout(Shape(Circle(1))), ["a", "list"], ())
    esper.add_component(body.entity, Circle(3), type_alias=Reach)
    esper.add_component(body.entity, UserData(1))
    esper.create_entity(Circle(1), attached.create_layer("props"))
    esper.process()
    assert body.user_data == 1


def test_setting_user_data_changes_that_body_alone(attached):
    shared = UserData("crate")
    one, other, gone = (attached.spawn(Body(), shared) for _ in range(3))
    attached.destroy(gone)
    one.user_data = "barrel"
    later = World().spawn(Body(), shared)
    assert [each.user_data for each in (one, other, gone, later)] == ["barrel", "crate", "crate", "crate"]
    assert esper.component_for_entity(one.entity, UserData).value == "barrel"
    shared.value = "box"
    assert (one.user_data, other.user_data) == ("barrel", "box")
