"""The diffs in the manual's recipes apply to today's source, and what they add works everywhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

TRIAL = """
import math, sys
import ecs_physics as ep
from ecs_physics import Body, Box, Circle, Shape, Snapshot, World

assert ep.__file__.startswith(sys.argv[1])
world = World(gravity=(0, 0))
world.spawn(Body(name="rocket", position=(0, 10), angle=math.pi / 2, thrust=3), Shape(Circle(0.5)))
world.spawn(Body("static", position=(0, 10)), Shape(Circle(5), field=ep.Gravity()))  # The thrust goes on in a field.
world.spawn(Body("static", position=(10, -1)), Shape(Box(4, 1), cushioning=0.75))
world.spawn(Body(name="ball", position=(10, 1), velocity=(0, -8)), Shape(Circle(0.5), restitution=1))
top = world.spawn(Body(name="top", position=(20, 0), velocity=(1, 0), angular_velocity=5), Shape(Box(1, 1)))
world.connect(ep.Upright(top, None, frequency=3))
world.save("scene.json")
NAMES = "rocket", "ball", "top"


def check(velocities, angles):
    assert math.dist(velocities[0], (0, 3)) < 1e-9, "the thrust"
    assert math.dist(velocities[1], (0, 2)) < 1e-6, "the cushioning"
    assert math.dist(velocities[2], (1, 0)) < 1e-9 and abs(angles[2]) < 1e-3, "the joint"


batch = world.batch(2)
batch.step(count=60)
group = batch.group([world.body(name) for name in NAMES])
check(group.velocities()[1], group.angles()[1])

restored = World()
restored.restore(Snapshot.from_bytes(world.snapshot().to_bytes()))
for each in (world, restored, World.load("scene.json")):
    each.step(count=60)
    check([each.body(name).velocity for name in NAMES], [each.body(name).angle for name in NAMES])
"""


def hunks():
    """Yield the path and the lines of each hunk on the page."""
    page = (ROOT / "docs" / "contributing" / "recipes.md").read_text(encoding="utf-8")
    diffs = "".join(re.findall(r"^```diff\n(.*?)^```", page, re.DOTALL | re.MULTILINE))
    for part in re.split(r"^--- ", diffs, flags=re.MULTILINE)[1:]:
        path, _, changes = part.partition("\n")
        for hunk in changes.split("@@\n"):
            yield path, [(line[:1] or " ", line[1:]) for line in hunk.splitlines()]


def apply(hunk, path):
    """A line of context need only be the start of the file's line."""
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    old = [text for mark, text in hunk if mark != "+"]
    places = [at for at in range(len(lines) - len(old) + 1) if all(map(str.startswith, lines[at:], old))]
    if len(places) != 1:
        pytest.fail(f"recipes.md is out of date: {path.name} has {old} in {len(places)} places")
    before, rest = lines[: places[0]], iter(lines[places[0] :])
    for mark, text in hunk:
        line = text if mark == "+" else next(rest)
        if mark != "-":
            before.append(line)
    path.write_text("\n".join([*before, *rest, ""]), encoding="utf-8")


def test_an_option_a_material_and_a_joint_work_in_a_world_a_batch_a_snapshot_and_a_scene(tmp_path):
    package, ignored = tmp_path / "ecs_physics", shutil.ignore_patterns("__pycache__", "*.so", "*.pyd")
    shutil.copytree(ROOT / "ecs_physics", package, ignore=ignored)  # This follows the links to the other two folders.
    for path, hunk in hunks():
        apply(hunk, package / path.removeprefix("ecs_physics/"))
    command = [sys.executable, "-W", "ignore", "-c", TRIAL, str(package)]
    on_the_twin = os.environ | {"ECS_PHYSICS_KERNEL": "0", "PYTHONPATH": str(tmp_path)}
    done = subprocess.run(command, cwd=tmp_path, env=on_the_twin, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
