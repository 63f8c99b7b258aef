"""The game-side examples, run as a user runs them, and the platformer's rules, played from its controls."""

import importlib
import math
import os
import re
import subprocess
import sys
from pathlib import Path

import esper
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
WINDOWED = [
    "layers_and_masks",
    "triangle_hover",
    "platformer",
    "stealth",
    "digging",
    "car_bridge",
    "rollback",
    "slingshot",
    "boat",
    "drift_car",
    "horde",
]


@pytest.fixture
def launch(tmp_path):
    def launch(name, *arguments):
        env = {key: value for key, value in os.environ.items() if key not in ("DISPLAY", "WAYLAND_DISPLAY")}
        command = [sys.executable, EXAMPLES / f"{name}.py", *arguments]
        env["SDL_VIDEODRIVER"] = "dummy"
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=120)

    return launch


@pytest.fixture
def headless(launch):
    def headless(name):
        done = launch(name, "--headless")
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()

    return headless


def numbers(line):
    return [float(each) for each in re.findall(r"-?\d+(?:\.\d+)?", line)]


def answers(lines):
    return [line.split(": ")[1] for line in lines]


def test_first_world_drops_a_ball_five_metres(headless):
    first, second, *_, rest, any_ray, terrain_ray = headless("first_world")
    assert numbers(first) == pytest.approx([math.sqrt(2 * 5 / 9.81), math.sqrt(2 * 5 * 9.81)], rel=0.04)
    assert numbers(second)[1] == pytest.approx(numbers(first)[1] / 2, rel=0.08)
    assert numbers(rest) == pytest.approx([0.5], abs=0.02)
    assert any_ray.endswith("ball after 9.0 m") and terrain_ray.endswith("floor after 10.0 m")


def test_first_esper_game_collects_the_coins_within_reach(headless):
    *pickups, total = headless("first_esper_game")
    assert [numbers(line)[1] for line in pickups] == [1, 5, 10]
    assert total == "Gold: 16. Coins left: 1"


def test_the_matrix_moves_bodies_and_filters_move_rays(headless):
    before, *rays, after = headless("layers_and_masks")
    assert (numbers(before), numbers(after)) == ([3.5, 0.5], [0.5])
    everything = "shelf, ghosts, floor"
    assert answers(rays) == [everything, "ghosts", "ghosts, floor", everything, "shelf", "shelf, floor"]


def test_the_triangle_is_strict_and_turns(headless):
    assert answers(headless("triangle_hover")) == ["inside", "outside", "outside", "inside", "lit", "dark", "lit"]


def test_only_the_patient_thief_gets_the_loot(headless):
    hasty, patient = headless("stealth")
    assert "spotted" in hasty and "got the loot" in patient


def test_digging_lets_one_boulder_down_and_each_bit_takes_a_cell(headless):
    boulders, shaft = map(numbers, headless("digging"))
    assert boulders[1] - boulders[0] == pytest.approx(3, abs=0.02) and list(shaft) == [15 - 3, 24]


def test_the_bridge_carries_the_car_and_drops_the_lorry(headless):
    car, lorry = map(numbers, headless("car_bridge"))
    assert car[1] > 6 and car[2] > 0 and car[3] == 0
    assert abs(lorry[1]) < 6.5 and lorry[2] < -3 and lorry[3] > 0


def test_the_towers_stand_until_the_shot_has_gone_through_the_glass(headless):
    alone, preview, shot, doll = headless("slingshot")
    assert alone == "Left alone: 0 blocks broken, the doll is up"
    assert numbers(preview) == pytest.approx([10 - 0.15 - 0.3], abs=0.06) and preview.endswith("kept to it")
    assert (
        shot.startswith("The shot broke glass, wood") and numbers(shot)[0] > 13 and doll.startswith("The doll is down")
    )
    assert numbers(doll)[0] > 10  # The wood that broke is there in pieces.


def test_the_preview_does_not_depend_on_where_the_last_shot_lies(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    siege = importlib.import_module("slingshot").Siege()
    first = siege.preview((9, 9))
    siege.shoot((0, 0))
    siege.world.step(count=120)
    assert len(first) > 60 and siege.preview((9, 9)) == first


def test_the_horde_falls_to_pooled_shots_and_to_the_sword(headless):
    gun, sword, left, sight = map(numbers, headless("horde"))
    assert 16 < gun[0] <= 100 and sword[0] > 300  # The pool has 16 shots, and the gun fires ten a second.
    assert left[0] == 2000 and left[1] < 16
    assert sight == pytest.approx([math.hypot(3, 3), 16], abs=0.1)  # The nearest pillar's corner, and the range.


def test_both_peers_end_as_a_game_with_no_delay_does(headless):
    differed, *ends = headless("rollback")
    assert numbers(differed)[0] > 20
    assert len(ends) == 3 and len({re.search(r"ends at (\w{16})", line)[1] for line in ends}) == 1
    assert all(numbers(line)[-1] > 0 for line in ends[:2])


def test_the_platformer_is_won_alike_at_two_frame_rates(headless):
    slow, fast = answers(headless("platformer"))
    assert slow == fast and slow.startswith("reached the flag")
    _, coins, lasered, blasted, falls = numbers(slow)
    assert coins >= 5 and lasered > 0 and blasted > 0 and falls == 0


@pytest.mark.parametrize("name", WINDOWED)
def test_no_display_is_said_in_one_line(launch, name):
    done = launch(name)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr == "There is no display to open a window on; run this with --headless.\n"


def test_the_readme_lists_every_script():
    listed = set(re.findall(r"\]\((\w+\.py)\)", (EXAMPLES / "README.md").read_text()))
    assert listed == {path.name for path in EXAMPLES.glob("*.py")}


@pytest.fixture
def game(monkeypatch):
    """The platformer's module, in an esper context of its own, with the hero standing at the start."""
    monkeypatch.syspath_prepend(EXAMPLES)
    before = esper.current_world
    esper.switch_world("platformer")
    game = importlib.import_module("platformer")
    game.restart()
    game.world.step(count=10)
    yield game
    game.world.close()
    esper.switch_world(before)
    esper.delete_world("platformer")
    del sys.modules["platformer"], sys.modules["window"]


def jump(game, held_steps):
    """How high the hero gets."""
    body, _, player = game.hero()
    player.orders.add("jump")
    heights = [body.position.y]
    for step in range(60):
        player.jump_held = step < held_steps
        esper.process()
        heights.append(body.position.y)
    return heights[0] - min(heights)


def test_a_held_jump_is_a_full_parabola_and_a_tap_is_short(game):
    assert jump(game, 60) == pytest.approx(game.JUMP**2 / (2 * game.world.gravity.y), abs=0.5)
    assert game.TILE / 2 < jump(game, 2) < 1.5 * game.TILE


def test_the_hero_jumps_up_through_a_plank_and_drops_back(game):
    body, character, player = game.hero()
    floor = body.position.y
    body.position = (24.5 * game.TILE, floor)
    game.world.step()
    jump(game, 60)
    assert character.ground.layer is game.planks
    assert body.position.y == pytest.approx(floor - 2 * game.TILE, abs=0.5)
    player.orders.add("drop")
    game.world.step(count=25)
    assert body.position.y == pytest.approx(floor, abs=0.5)


def test_a_slime_is_stomped_from_above_and_knocks_back_from_the_side(game):
    body, _, _ = game.hero()
    first, second = [each for each in game.world.bodies if each.layer is game.slimes][-2:]
    body.position = first.position - (0, 50)
    game.hero()[2].jump_held = True
    game.world.step(count=15)
    assert not first.alive and body.velocity.y < 0

    body.position, body.velocity = second.position - (32, 0), (0, 0)
    start = body.position.x
    game.world.step(count=30)
    assert second.alive and body.position.x < start - game.TILE


def test_the_hero_slides_far_on_ice_and_is_thrown_back_by_spikes(game):
    body, character, player = game.hero()
    floor, slides = body.position.y, []
    for slime in [each for each in game.world.bodies if each.layer is game.slimes]:
        game.world.destroy(slime)
    for column in 5, 23.5:
        body.position = (column * game.TILE, floor)
        game.world.step(count=2)
        character.move = (game.RUN / 2, 0)
        game.world.step(count=120)
        slides.append(body.position.x - column * game.TILE)
    assert slides[0] < 10 and slides[1] > 2 * game.TILE and player.stings == 0

    body.position, player.run = (27.5 * game.TILE, floor), 1
    for _ in range(60):
        game.world.step()
        if player.stings:
            break
    assert player.stings == 1 and body.velocity.x < 0 and body.velocity.y < 0


def test_the_hero_climbs_a_ladder_hangs_on_it_and_comes_down_again(game):
    body, character, player = game.hero()
    floor = body.position.y
    body.position, player.climb = (22.5 * game.TILE, floor), 1
    game.world.step(count=30)
    player.climb, height = 0, body.position.y
    game.world.step(count=30)
    assert body.position.y == pytest.approx(height) and height < floor - 2 * game.TILE
    assert jump(game, 60) > 3 * game.TILE

    player.climb = 1
    game.world.step(count=140)
    assert character.ground.layer is game.planks and body.position.y == pytest.approx(floor - 8 * game.TILE, abs=0.5)
    player.climb = -1
    player.orders.add("drop")
    game.world.step(count=30)
    assert body.velocity.y == pytest.approx(game.CLIMB)
    game.world.step(count=90)
    assert character.grounded and body.position.y == pytest.approx(floor, abs=0.5)


def only(game, layer):
    (body,) = [each for each in game.world.bodies if each.layer is layer]
    return body


def test_the_hero_grabs_the_rope_swings_and_flies_on(game):
    body, _, player = game.hero()
    hook = only(game, game.hooks).position
    body.position, player.climb = hook + game.Vec2(-0.6, 0.8) * game.ROPE, 1
    game.world.step(count=2)
    assert player.rope
    for _ in range(90):
        game.world.step()
        assert (body.position - hook).length == pytest.approx(game.ROPE, abs=1)
        if body.position.x > hook.x:
            break
    speed, player.climb = body.velocity.x, 0
    player.orders.add("jump")
    game.world.step(count=10)
    assert player.rope is None and speed > 100 and body.velocity.x == pytest.approx(speed, rel=0.05)


def test_the_pad_throws_the_hero_higher_than_a_jump(game):
    body, _, _ = game.hero()
    start = body.position = only(game, game.pads).position - (0, 17)
    game.world.step(count=20)
    assert body.position.y < start.y - game.JUMP**2 / (2 * game.world.gravity.y) and body.position.x > start.x + 20


def test_the_crusher_sends_the_hero_back_to_where_it_was_safe(game):
    body, _, player = game.hero()
    start, crusher = body.position, only(game, game.crushers)
    floor = game.world.raycast(crusher.position, (crusher.position.x, game.SIZE[1]), game.terrain)
    body.position = floor.point - (0, 17)
    game.world.step(count=240)
    assert player.crushes == 1 and tuple(body.position) == pytest.approx(tuple(start), abs=0.5)


def test_a_fall_puts_the_hero_back_on_firm_ground(game):
    body, character, player = game.hero()
    start = body.position
    body.position = (40 * game.TILE, 16 * game.TILE)
    game.world.step(count=60)
    assert player.falls == 1 and character.grounded
    assert tuple(body.position) == pytest.approx(tuple(start), abs=0.5)


def test_pause_holds_everything_and_restart_brings_the_coins_back(game):
    world, (body, _, player) = game.world, game.hero()
    bodies, player.run = len(world.bodies), 1
    world.step(count=50)
    assert player.coins == 2 and len(world.bodies) == bodies - 2

    world.paused, state = True, world.state_hash()
    esper.process(0.1)
    assert world.state_hash() == state

    game.restart()
    esper.process(0.1)
    assert not body.alive and not world.paused
    assert game.hero()[2].coins == 0 and len(world.bodies) == bodies
