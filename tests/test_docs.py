"""The manual's code runs, its links lead somewhere, and every public name is explained."""

import doctest
import importlib
import inspect
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import ecs_physics
import ecs_physics.draw
import ecs_physics.levels

ROOT = Path(__file__).parents[1]
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "examples" / "README.md", *MANUAL]

pytestmark = pytest.mark.once


def code_of(page):
    return "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE))


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", [page for page in PAGES if code_of(page)], ids=name_of)
def test_a_pages_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    shutil.copy(ROOT / "examples" / "scenes" / "platformer.tmx", tmp_path)
    (tmp_path / "page.py").write_text(code_of(page), encoding="utf-8")
    done = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_a_pages_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [name_of(page) for page in MANUAL if f"({name_of(page)})" not in readme] == []


@pytest.mark.parametrize("module", ["world", "arrays.batch.batch", "components.body", "components.shape", "core.vec2"])
def test_the_docstrings_examples_run(module):
    failed, tried = doctest.testmod(importlib.import_module(f"ecs_physics.{module}"))
    assert tried and not failed


@pytest.mark.parametrize(
    "package", [ecs_physics, ecs_physics.draw, ecs_physics.levels], ids=lambda package: package.__name__
)
def test_every_public_name_has_a_docstring(package):
    things = {name: getattr(package, name) for name in package.__all__ if name != "accelerated"}
    for name, thing in list(things.items()):
        for owner in thing.__mro__ if inspect.isclass(thing) else ():
            if owner.__module__.startswith("ecs_physics"):
                members = {key: value for key, value in vars(owner).items() if not inspect.ismemberdescriptor(value)}
                things |= {f"{name}.{key}": value for key, value in members.items() if not key.startswith("_")}
    assert [name for name, thing in things.items() if not thing.__doc__] == []
