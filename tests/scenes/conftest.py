import json
from pathlib import Path

import pytest

from ecs_physics import SceneError, World


@pytest.fixture
def sample():
    """The permanent sample of version 1."""
    return Path(__file__).with_name("version_1.json")


@pytest.fixture
def load(tmp_path):
    """Loads a scene given as bytes, as text or as JSON values."""

    def load(scene):
        text = scene if isinstance(scene, (str, bytes)) else json.dumps(scene)
        (tmp_path / "scene.json").write_bytes(text if isinstance(text, bytes) else text.encode())
        return World.load(tmp_path / "scene.json")

    return load


@pytest.fixture
def refusal(load, tmp_path):
    """The message that a scene is refused with, after the file's name."""

    def refusal(scene):
        with pytest.raises(SceneError) as caught:
            load(scene)
        message, name = str(caught.value), str(tmp_path / "scene.json")
        assert message.startswith(name) and "\n" not in message
        return message.removeprefix(name)

    return refusal


@pytest.fixture
def saved(tmp_path):
    """The text that a world is saved as."""

    def saved(world):
        world.save(tmp_path / "saved.json")
        return (tmp_path / "saved.json").read_text("utf-8")

    return saved
