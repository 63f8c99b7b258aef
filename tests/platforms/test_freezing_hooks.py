"""PyInstaller's hooks name what the library loads by name. `make machines` freezes and runs a real game."""

import re
import runpy
from pathlib import Path

import ecs_physics
from ecs_physics._pyinstaller import hook_folders

PACKAGE = Path(ecs_physics.__file__).parent


def hook(module):
    return runpy.run_path(str(Path(*hook_folders(), f"hook-{module}.py")))


def test_the_hook_brings_the_schema():
    found = [Path(folder, Path(file).name).as_posix() for file, folder in hook("ecs_physics")["datas"]]
    assert "ecs_physics/persistence/scene.schema.json" in found


def test_the_hook_brings_each_module_that_drawing_loads():
    source = "".join(path.read_text("utf-8") for path in PACKAGE.rglob("*.py"))
    loaded = {f"PIL.{name}" for name in re.findall(r'\bpillow\("(\w+)"\)', source)}
    assert loaded and loaded | {"pygame"} <= set(hook("ecs_physics.draw")["hiddenimports"])
