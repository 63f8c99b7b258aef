import errno
import json
import os
import pickle
import stat
import sys
import tracemalloc

import pytest

from ecs_physics import Body, SceneError, World
from ecs_physics.persistence.scene import disk as scene_disk

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, modes and pipes")


@pytest.mark.parametrize("call", [World.load, lambda path: World().save(path)], ids=["load", "save"])
class TestPaths:
    @posix
    @pytest.mark.parametrize(
        ("name", "kind"),
        [
            ("no/such.json", FileNotFoundError),
            ("", IsADirectoryError),
            ("file/a", NotADirectoryError),
            ("loop", OSError),
        ],
    )
    def test_the_error_is_also_the_systems_own(self, call, name, kind, tmp_path):
        (tmp_path / "file").touch()
        (tmp_path / "loop").symlink_to("loop")
        with pytest.raises(kind) as caught:
            call(tmp_path / name)
        error = pickle.loads(pickle.dumps(caught.value))
        assert isinstance(error, SceneError) and str(error).startswith(f"{tmp_path / name}: cannot be ")

    @pytest.mark.parametrize("path", [None, 0, {"version": 1}, "", "a\0b"])
    def test_what_is_no_path_is_refused(self, call, path):
        with pytest.raises(SceneError, match="path must be the name of a file"):
            call(path)

    @posix
    def test_a_pipe_with_nobody_at_its_other_end_does_not_hang(self, call, tmp_path):
        os.mkfifo(tmp_path / "pipe")
        with pytest.raises(SceneError, match=r"empty|not a regular file"):
            call(tmp_path / "pipe")
        assert (tmp_path / "pipe").is_fifo()


def test_a_file_past_the_limit_is_not_read(tmp_path):
    with open(tmp_path / "huge.json", "wb") as file:
        file.truncate(256 * 2**20 + 1)
    with pytest.raises(SceneError, match="at most 256 MB, and this has 268,435,457 bytes"):
        World.load(tmp_path / "huge.json")


def test_nor_is_one_written(tmp_path, monkeypatch):
    monkeypatch.setattr(scene_disk, "MAX_BYTES", 10)
    with pytest.raises(SceneError, match="at most 256 MB"):
        World().save(tmp_path / "scene.json")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("call", ["fsync", "replace"])
@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()], ids=repr)
def test_a_failed_save_leaves_the_old_file_and_no_other(call, failure, tmp_path, monkeypatch):
    def fail(*_):
        raise failure

    path = tmp_path / "scene.json"
    path.write_text("old")
    monkeypatch.setattr(os, call, fail)
    with pytest.raises(SceneError if isinstance(failure, OSError) else KeyboardInterrupt):
        World().save(path)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


@posix
def test_a_save_follows_a_link_and_keeps_the_mode(tmp_path):
    real, link, new, plain = (tmp_path / name for name in ("real.json", "link.json", "new.json", "plain"))
    real.write_text("old")
    real.chmod(0o662)
    link.symlink_to(real.name)
    plain.touch()
    world = World()
    world.spawn(Body(name="new"))
    world.save(link)
    world.save(str(new))
    assert link.is_symlink() and World.load(real).body("new") and stat.S_IMODE(real.stat().st_mode) == 0o662
    assert new.stat().st_mode == plain.stat().st_mode


def test_a_read_only_file_is_not_replaced(tmp_path, monkeypatch):
    (tmp_path / "scene.json").write_text("old")
    monkeypatch.setattr(os, "access", lambda *_: False)  # A mode would not stop the superuser.
    with pytest.raises(PermissionError):
        World().save(tmp_path / "scene.json")
    assert (tmp_path / "scene.json").read_text() == "old"


def test_work_and_memory_grow_linearly(load):
    def cost(count):
        shape = {"parts": [{"type": "circle", "radius": 0.4}]}
        bodies = [{"name": f"b{i}", "motion": "Static", "position": [i, 0], "shape": shape} for i in range(count)]
        text = json.dumps({"bodies": bodies, "joints": [{"type": "weld", "a": f"b{i}"} for i in range(count)]})
        calls = 0

        def count_call(*_):
            nonlocal calls
            calls += 1

        tracemalloc.start()
        sys.setprofile(count_call)
        try:
            with load(text):
                return calls, tracemalloc.get_traced_memory()[1]
        finally:
            sys.setprofile(None)
            tracemalloc.stop()

    small, large = cost(100), cost(400)
    assert large[0] < 5 * small[0] and large[1] < 5 * small[1]
