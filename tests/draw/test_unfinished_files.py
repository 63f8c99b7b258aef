"""A picture or a table that cannot be finished leaves the old file alone."""

import errno
import os
import subprocess
import sys

import pytest

from ecs_physics import Body, Circle, Shape, World
from ecs_physics.cli import main
from ecs_physics.draw import Recorder, recorder

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes and limits")


@pytest.fixture
def film(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    world = World()
    world.spawn(Body(), Shape(Circle(1)))
    world.save("ball.json")
    film = Recorder(world, (64, 64))
    for _ in range(8):
        film.capture()
        world.step(count=3)
    return film


def test_an_interrupt_between_frames_leaves_the_old_gif(film, tmp_path, monkeypatch):
    def interrupted(times):
        yield 0, 5
        raise KeyboardInterrupt

    (tmp_path / "old.gif").write_bytes(b"old")
    monkeypatch.setattr(recorder, "_schedule", interrupted)
    with pytest.raises(KeyboardInterrupt):
        film.save("old.gif")
    assert (tmp_path / "old.gif").read_bytes() == b"old" and sorted(os.listdir()) == ["ball.json", "old.gif"]


@pytest.mark.parametrize(
    "command", ["demo old.png", *(f"run ball.json --seconds 0.1 old.{end}" for end in ("png", "gif", "csv"))]
)
def test_a_full_disk_leaves_the_old_file_and_is_named(command, film, tmp_path, monkeypatch, capsys):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left")

    *arguments, name = command.split()
    (tmp_path / name).write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    assert main([*arguments, "--out", name]) == 1
    assert f"No space left: '{name}'" in capsys.readouterr().err
    assert (tmp_path / name).read_bytes() == b"old" and sorted(os.listdir()) == ["ball.json", name]


@posix
@pytest.mark.parametrize("name", ["old.png", "old.gif"])
def test_a_real_limit_on_file_size(name, film, tmp_path):
    (tmp_path / name).write_bytes(b"old")
    code = (
        "import resource, sys; from ecs_physics.cli import main;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)); sys.exit(main(sys.argv[1:]))"
    )
    command = [sys.executable, "-B", "-c", code, "run", "ball.json", "--seconds", "0.1", "--out", name]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and name in done.stderr and (tmp_path / name).read_bytes() == b"old"


def test_errors_keep_their_kind(film):
    with pytest.raises(FileNotFoundError) as caught:
        film.save("nowhere/new.gif")
    assert caught.value.filename == "nowhere/new.gif"


@posix
def test_links_and_pipes_stay_what_they_are(film, tmp_path):
    os.symlink("real.gif", "link.gif")
    os.mkfifo("pipe.gif")
    with open(os.open("pipe.gif", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        film.save("link.gif")
        film.save("pipe.gif")
        assert os.path.islink("link.gif") and pipe.read() == (tmp_path / "real.gif").read_bytes()
