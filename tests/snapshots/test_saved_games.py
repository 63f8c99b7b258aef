"""`restore(snapshot, match="name")` loads a saved game into a level that was built afresh."""

import random
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import esper
import pytest
from helpers import put
from playground import history, playground

import ecs_physics as ep
from ecs_physics import Body, Box, Capsule, Character, Circle, LayerMembership, Shape, Snapshot, UserData, World

NAMES = ["floor", "hero", "door", "crate", "ghost"]


@dataclass
class Sprite:
    name: str


def build(world, seed):
    """The same level for each seed, but with its layers, bodies and joints made in another order."""
    rng = random.Random(seed)
    for name in rng.sample(["walls", "actors", "ghosts", "eyes"], 4):
        world.create_layer(name)
    world.set_layer_collision(world.layer("ghosts"), world.layer("walls"), False)
    eye = Shape(Circle(2), sensor=True, layer=world.layer("eyes"))
    plans = {
        "floor": ("static", (0, -0.5), "walls", Shape(Box(30, 1))),
        "hero": ("kinematic", (-3, 1), "actors", Shape(Capsule((0, -0.3), (0, 0.3), 0.3), eye), Character()),
        "door": ("dynamic", (5, 3), "actors", Shape(Box(2, 0.2))),
        "crate": ("dynamic", (0, 1), "actors", Shape(Box(1, 1))),
        "ghost": ("dynamic", (9, 1), "ghosts", Shape(Circle(0.5))),
    }
    for name in rng.sample(NAMES, len(NAMES)):
        motion, position, layer, *others = plans[name]
        member = LayerMembership(world.layer(layer))
        world.spawn(Body(motion, position=position, name=name), member, UserData([name]), Sprite(name), *others)
    door, crate = world.body("door"), world.body("crate")
    joints = [ep.Hinge(door, None, (4, 3)), ep.Rope(crate, door, (0, 1), (5, 3))]
    for joint in rng.sample(joints, 2):
        world.connect(joint)
    return joints


def played():
    world = World()
    hinge, _ = build(world, 0)
    hinge.motor_speed, world.body("hero").get(Character).move = 1, (1, 0)
    put(world, Circle(0.2), (-6, 2), motion="dynamic")
    world.step(count=40)
    return world


def saved(world):
    return Snapshot.from_bytes(world.snapshot().to_bytes())


@pytest.mark.parametrize("seed", range(6))
def test_the_levels_own_handles_take_on_the_saved_state(seed):
    first, world = played(), World(sleep=seed % 2 == 1, length_unit=1 + seed // 3)
    hinge, rope = build(world, seed)
    bodies, layers, character = list(map(world.body, NAMES)), world.layers, world.body("hero").get(Character)
    group, entities = world.group(bodies), [each.entity for each in (*bodies, hinge, rope)]
    ghosts_only = ep.QueryFilter(world.layer("ghosts"))
    world.step(count=7 * seed)
    world.overlap(Circle(99), (0, 0), ghosts_only)
    world.restore(saved(first), match="name")
    assert list(map(world.body, NAMES)) == bodies and set(world.joints) == {hinge, rope} and hinge.motor_speed == 1
    assert [each.entity for each in (*bodies, hinge, rope)] == entities
    assert [(body.user_data, body.get(Sprite)) for body in bodies] == [([name], Sprite(name)) for name in NAMES]
    assert all(world.layer(each.name) is each and each.number == first.layer(each.name).number for each in layers)
    assert world.overlap(Circle(99), (0, 0), ghosts_only) == [world.body("ghost")]
    assert world.body("hero").get(Character) is character and character.ground is world.body("floor")
    assert world.body("hero").shape.parts[1].layer is world.layer("eyes")
    assert group.positions().tolist() == [list(first.body(name).position) for name in NAMES]
    assert world.raycast((0, -5), (0, 5), world.layer("walls")).entity == entities[0]
    assert history(world, 40) == history(first, 40)


def test_a_game_that_another_process_saved_goes_on_alike():
    script = "import sys, test_saved_games as t; sys.stdout.buffer.write(t.played().snapshot().to_bytes())"
    folder = Path(__file__).parent
    script = f"import sys; sys.path.append({str(folder.parent / 'support')!r}); {script}"
    data = subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, check=True).stdout
    world = World()
    build(world, 4)
    world.restore(Snapshot.from_bytes(data), match="name")
    assert len(world.each(Sprite)) == 5 and history(world, 30) == history(played(), 30)


def test_the_snapshot_decides_which_bodies_there_are():
    first, world = played(), World()
    first.destroy(first.body("door"))
    first.spawn(Body(name="loot"))
    joints, unnamed = build(world, 1), world.spawn(Body(), Sprite("unnamed"))
    door = world.body("door")
    world.restore(saved(first), match="name")
    assert [body.name for body in world.bodies] == [body.name for body in first.bodies]
    assert not any(each.alive for each in (door, unnamed, *joints)) and world.body("loot").get(Sprite) is None
    with world.context():
        assert len(esper.get_component(Sprite)) == 4 and len(list(esper.get_entities())) == len(world.bodies)


def test_an_unnamed_body_that_was_spawned_alike_keeps_its_handle():
    first, world = World(), World()
    walls = [each.spawn(Body("static"), Sprite("wall")) for each in (first, world)]
    world.restore(saved(first), match="name")
    assert world.bodies == walls[1:] and walls[1].get(Sprite)


def test_a_character_comes_and_goes_with_the_saved_game():
    with_one, without, world = played(), played(), World()
    with without.context():
        esper.remove_component(without.body("hero").entity, Character)
    build(world, 2)
    hero = world.body("hero")
    world.restore(saved(without), match="name")
    assert hero.get(Character) is None
    world.restore(saved(with_one), match="name")
    assert hero.get(Character).move == (1, 0) and history(world, 9) == history(with_one, 9)


def test_an_attached_game_keeps_its_entities():
    first = played()
    esper.switch_world("saved game")
    try:
        with World.attach() as world:
            score = esper.create_entity(Sprite("score"))
            build(world, 3)
            world.destroy(world.body("ghost"))
            ghost = esper.create_entity(Body(name="ghost"), Sprite("not yet taken in"))
            sprites = sorted(esper.get_component(Sprite))
            world.restore(saved(first), match="name")
            esper.process()
            first.step()
            assert sorted(esper.get_component(Sprite)) == sprites and esper.entity_exists(score)
            assert esper.component_for_entity(ghost, Shape) == Shape(Circle(0.5))
            assert esper.component_for_entity(ghost, LayerMembership).layer is world.layer("ghosts")
            assert world.state_hash() == first.state_hash()
    finally:
        esper.switch_world("default")
        esper.delete_world("saved game")


@pytest.mark.parametrize("through_bytes", [False, True])
def test_a_snapshot_from_before_the_load_still_restores(through_bytes):
    world, never_loaded, game = World(), World(), saved(played())
    joints, _ = build(world, 5), build(never_loaded, 5)
    handles, start = world.bodies + world.joints + world.layers, saved(world) if through_bytes else world.snapshot()
    world.restore(game, match="name")
    loaded, future = world.snapshot(), history(world, 20)
    expected = history(never_loaded, 20)
    for _ in range(2):
        world.restore(start)
        assert world.bodies + world.joints + world.layers == handles and history(world, 20) == expected
        for snapshot in (loaded, game):
            world.restore(snapshot)
            assert len(world.each(Sprite)) == 5 and all(each.alive for each in joints) and history(world, 20) == future


def test_a_name_that_has_changed_hands_does_not_mix_up_the_handles_of_earlier_snapshots():
    world = World()
    old = world.spawn(Body(name="king"), Sprite("old"))
    weld, reign = world.connect(ep.Weld(old, None)), world.snapshot()
    old.name = "retired"
    new = world.spawn(Body(name="king"), Sprite("new"))
    both = world.snapshot()
    for snapshot, bodies in ((both, [old, new]), (reign, [old])):
        world.restore(both)
        world.restore(reign, match="name")
        assert world.bodies == [new]
        world.restore(snapshot)
        assert world.bodies == bodies and world.joints == [weld]


def test_any_world_can_take_any_others_state():
    rng, worlds = random.Random(0), [playground(seed, loose=seed + 2, sleep=seed != 1) for seed in range(3)]
    for turn in range(12 if ep.accelerated else 3):
        source, target = rng.sample(worlds, 2)
        for world in (source, target):
            for body in rng.sample(world.bodies, 6):
                body.name = None
            for index, body in enumerate(rng.sample(world.bodies, 6)):
                body.name = body.name or f"{turn}.{index}"
            world.destroy(rng.choice(world.bodies))
            world.step(count=rng.choice([0, 1, 35]))
        target.restore(rng.choice([saved, World.snapshot])(source), match="name")
        assert target.snapshot().to_bytes() == source.snapshot().to_bytes()
        assert history(target, 5) == history(source, 5)


@pytest.mark.parametrize("match", ["id", "", "Name", True, ["name"]])
def test_another_match_is_refused(match):
    world = World()
    snapshot, body = world.snapshot(), world.spawn(Body())
    with pytest.raises(ep.InvalidValueError, match="match"):
        world.restore(snapshot, match=match)
    assert body.alive
