"""The viewer, played with pygame events."""

import math
import os
import subprocess
import sys

import pytest
from helpers import put

from ecs_physics import Box, Circle, World
from ecs_physics.draw import viewer
from ecs_physics.draw.palette import RAY
from ecs_physics.draw.viewer_controls import Controls
from ecs_physics.draw.viewer_screen import show


class Player:
    def __init__(self, pygame):
        pygame.display.init()
        self.pygame, self.world = pygame, World()
        self.floor = put(self.world, Box(10, 1), (0, -0.5), self.world.create_layer("floor"))
        self.ball = put(self.world, Circle(0.5), (0, 0.5), self.world.create_layer("ball"), "dynamic")
        self.controls = Controls(self.world, (900, 600))

    def send(self, kind, **details):
        self.controls.handle(self.pygame.event.Event(getattr(self.pygame, kind), details))

    def tap(self, name):
        for kind in ("KEYDOWN", "KEYUP"):
            self.send(kind, key=self.pygame.key.key_code(name))

    def mouse(self, kind, point, button=1):
        self.send(f"MOUSE{kind}", pos=self.controls.view.to_screen(point), button=button)

    def click_cell(self, row, column):
        for kind in ("MOUSEBUTTONDOWN", "MOUSEBUTTONUP"):
            self.send(kind, pos=self.controls.panel.middle_of(row, column), button=1)

    def wait(self, frames):
        for _ in range(frames):
            self.controls.advance(self.world.dt)

    def color_at(self, point):
        surface = self.pygame.Surface(self.controls.size)
        show(surface, self.controls)
        return surface.get_at([int(each) for each in self.controls.view.to_screen(point)])[:3]


@pytest.fixture
def player(pygame):
    return Player(pygame)


def test_pause_and_single_step(player):
    player.send("KEYDOWN", key=player.pygame.K_SPACE)
    player.tap("space")  # The key was held, so this is its repeat.
    player.wait(5)
    assert player.world.step_count == 0
    player.tap("n")
    player.wait(5)
    assert player.world.step_count == 1
    player.tap("space")
    player.wait(5)
    assert player.world.step_count == 6


def test_dragging_carries_a_body_and_lets_go(player):
    player.mouse("BUTTONDOWN", (0, 0.5))
    player.mouse("MOTION", (-2, 2))
    player.wait(60)
    assert player.ball.position == pytest.approx((-2, 2), abs=0.1)
    player.mouse("BUTTONUP", (-2, 2))
    assert player.world.joints == []


@pytest.mark.parametrize("mishap", [lambda player: player.world.destroy(player.ball), lambda player: player.tap("r")])
def test_a_drag_may_lose_its_body(player, mishap):
    player.mouse("BUTTONDOWN", (0, 0.5))
    mishap(player)
    player.mouse("MOTION", (1, 1))
    player.wait(1)
    player.mouse("BUTTONUP", (1, 1))
    assert player.world.joints == []


def test_pan_and_zoom_keep_the_point_under_the_mouse_and_fit_undoes_them(player):
    start = player.controls.view
    player.mouse("BUTTONDOWN", (-3, -0.5))
    player.send("MOUSEMOTION", pos=(300, 200))
    player.send("MOUSEBUTTONUP", pos=(300, 200), button=1)
    player.send("MOUSEWHEEL", y=3)
    assert player.controls.view.scale > 1.3 * start.scale
    assert player.controls.view.to_world((300, 200)) == pytest.approx((-3, -0.5))
    player.tap("f")
    assert player.controls.view == start


@pytest.mark.parametrize("notches", [-9, 9])
def test_zoom_has_ends(player, notches):
    scales = []
    for _ in range(40):
        player.send("MOUSEWHEEL", y=notches)
        scales.append(player.controls.view.scale)
    player.color_at(player.controls.view.center)
    assert scales[-1] == scales[-2] != scales[0]


def test_resizing_keeps_the_centre(player):
    center = player.controls.view.center
    player.send("VIDEORESIZE", w=500, h=400)
    assert player.controls.view.to_screen(center) == pytest.approx((250, 200))


def test_the_ray_hits_only_the_layers_that_are_on(player):
    def hits():
        return [math.dist(player.color_at((0, y)), RAY) < 20 for y in (1, 0)]

    player.mouse("BUTTONDOWN", (0, 2), button=3)
    player.mouse("BUTTONUP", (0, -2), button=3)
    player.tap("2")
    assert hits() == [False, True]
    player.click_cell(0, -3)
    assert hits() == [False, False]
    player.tap("2")
    assert hits() == [True, False]
    player.mouse("BUTTONDOWN", (1, 2), button=3)
    player.mouse("BUTTONUP", (1, 2), button=3)
    assert hits() == [False, False]


def test_the_matrix_is_edited_live_and_outlasts_a_restart(player):
    player.click_cell(1, 0)
    player.wait(60)
    assert player.ball.position.y < -2
    player.tap("r")
    assert player.ball.position == (0, 0.5)
    assert not player.world.layers_collide(player.ball.layer, player.floor.layer)
    player.click_cell(0, 1)
    player.wait(60)
    assert player.ball.position.y == pytest.approx(0.5, abs=0.05)


def test_the_window_runs_until_it_is_closed_and_leaves_no_joint(player, pygame, monkeypatch):
    event, pixel = pygame.event.Event, player.controls.view.to_screen((0, 0.5))
    script = [
        event(pygame.MOUSEBUTTONDOWN, pos=pixel, button=1),
        event(pygame.KEYDOWN, key=pygame.K_n),
        event(pygame.KEYDOWN, key=pygame.K_ESCAPE),
    ]
    joints = []

    def next_frame():
        joints.append(len(player.world.joints))
        pygame.event.post(script.pop(0))

    monkeypatch.setattr(pygame.display, "flip", next_frame)
    viewer.view(player.world, (900, 600))
    assert joints == [0, 1, 1]
    assert player.world.joints == []
    assert player.world.step_count >= 1
    assert not player.world.paused


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_it_says_so_in_one_line():
    code = """
from ecs_physics import PhysicsError, World
from ecs_physics.draw.viewer import view
try:
    view(World())
except PhysicsError as error:
    print(error)
"""
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "SDL_VIDEODRIVER", "PYGAME_HIDE_SUPPORT_PROMPT")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True, timeout=60)
    assert done.stdout.startswith("the viewer needs a display")
    assert (done.stdout.count("\n"), done.stderr) == (1, "")
