"""GIFs, read back with Pillow."""

import numpy as np
import pytest
from helpers import put
from PIL import Image, ImageSequence

from ecs_physics import Box, Circle, InvalidValueError, PhysicsError, World
from ecs_physics.draw import Recorder, render


@pytest.fixture
def world():
    world = World()
    put(world, Box(6, 1), (0, -0.5), world.create_layer("floor"))
    put(world, Circle(0.5), (-2, 3), world.create_layer("ball"), "dynamic").velocity = (3, 4)
    return world


@pytest.fixture
def play(tmp_path):
    def play(recorder):
        recorder.save(tmp_path / "out.gif")
        with Image.open(tmp_path / "out.gif") as gif:
            assert gif.info["loop"] == 0
            frames = [(np.asarray(each.convert("RGB")), each.info["duration"]) for each in ImageSequence.Iterator(gif)]
        return np.array([pixels for pixels, _ in frames], int), [duration for _, duration in frames]

    return play


def test_each_frame_is_the_still_of_its_moment_even_after_the_world_is_gone(world, play):
    size, view, rays = (200, 150), (-4, -1, 4, 5), [((3, 4), (-3, -1))]
    recorder, stills = Recorder(world, size, view), []
    for _ in range(6):
        recorder.capture(rays)
        stills.append(np.asarray(render(world, size, view, rays=rays)))
        world.step(count=6)
    world.close()
    frames, _ = play(recorder)
    error = np.abs(frames - stills)
    assert len(recorder) == 6
    assert error.max() < 40
    assert error.mean() < 2


def test_a_fitted_view_stands_still_and_holds_the_whole_flight(world, play):
    recorder = Recorder(world, (160, 160), legend=False)
    for _ in range(10):
        recorder.capture()
        world.step(count=6)
    frames, _ = play(recorder)
    assert (frames[:, 135:] == frames[0, 135:]).all()
    ball = frames[..., 0] - frames[..., 2] > 60
    areas = ball.sum(axis=(1, 2))
    assert areas.min() > 0.9 * areas.max() > 100


@pytest.mark.parametrize("steps", [[1] * 60, [2] * 30, [3, 3, 30, 12, 6, 6]])
def test_it_plays_at_the_speed_of_the_world(world, play, steps):
    recorder = Recorder(world, (30, 30))
    for count in steps:
        recorder.capture()
        world.step(count=count)
    _, durations = play(recorder)
    assert sum(durations) == pytest.approx(1000, abs=20)
    assert min(durations) >= 20


def test_a_world_that_never_steps_or_rolls_back_still_gives_every_frame(world, play):
    posed, rolled, start = Recorder(world, (30, 30)), Recorder(world, (30, 30)), world.snapshot()
    posed.capture()
    assert play(posed)[1] == [100]
    posed.capture()
    assert play(posed)[1] == [100, 100]
    for _ in range(2):
        world.restore(start)
        for _ in range(2):
            world.step(count=3)
            rolled.capture()
    assert play(rolled)[1] == [50] * 4


def test_saving_nothing_or_no_gif_is_refused(world, tmp_path):
    recorder = Recorder(world)
    with pytest.raises(PhysicsError, match="capture"):
        recorder.save(tmp_path / "out.gif")
    recorder.capture()
    with pytest.raises(InvalidValueError, match=r"\.gif"):
        recorder.save(tmp_path / "out.mp4")
    assert not list(tmp_path.iterdir())
