"""The manual's code runs, its links lead somewhere, and its site explains every public name."""

import doctest
import html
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
import ecs_physics.envs
import ecs_physics.levels

ROOT = Path(__file__).parents[1]
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [ROOT / name for name in ("README.md", "CHANGELOG.md", "examples/README.md", "benchmarks/README.md")] + MANUAL


def text_of(page):
    return page.read_text(encoding="utf-8")


def code_of(page):
    return "\n".join(re.findall(r"^```python\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE))


def links_of(page):
    prose = re.sub(r"^```.*?^```", "", text_of(page), flags=re.DOTALL | re.MULTILINE)
    links = re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", prose)
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in links]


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
def test_a_plain_pages_links_lead_somewhere(page):
    for target, anchor in links_of(page):
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_and_the_references_overview_list_every_page():
    listed = {target for page in ("README.md", "docs/reference/README.md") for target, _ in links_of(ROOT / page)}
    assert [name_of(page) for page in MANUAL if page.resolve() not in listed] == []


@pytest.mark.parametrize("module", ["world", "arrays.batch.batch", "components.body", "components.shape", "core.vec2"])
def test_the_docstrings_examples_run(module):
    failed, tried = doctest.testmod(importlib.import_module(f"ecs_physics.{module}"))
    assert tried and not failed


def public_names():
    """Return each public name and member, with the places where the reference may have it: its own, or a base's."""
    names = {}
    for package in (ecs_physics, ecs_physics.draw, ecs_physics.envs, ecs_physics.levels):
        for name in package.__all__:
            thing, path = getattr(package, name), f"{package.__name__}.{name}"
            if getattr(thing, "__name__", name) != name:  # It is another name for a class.
                continue
            names[path] = [path]
            bases = thing.__mro__ if inspect.isclass(thing) else ()
            for owner in (base for base in bases if base.__module__.startswith("ecs_physics.")):
                for member in (member for member in vars(owner) if not member.startswith("_")):
                    same = [base for base in bases[1:] if owner in base.__mro__]
                    places = [f"{path}.{member}", *(f"{package.__name__}.{base.__name__}.{member}" for base in same)]
                    names.setdefault(f"{path}.{member}", places)
    return names


def reference_in(site):
    """Return the heading and the docstring of each section of the built reference, as plain text, by name."""
    sections = {}
    for page in (site / "reference").glob("*.html"):
        for section in text_of(page).split('<div class="doc doc-object')[1:]:
            heading, contents = section.split('<div class="doc doc-contents', 1)
            docstring = re.search(r"<p>(.*?)</p>", contents.split("</article>")[0], re.DOTALL)
            sections[re.search(r'id="([\w.]+)"', heading)[1]] = plain(heading), plain(docstring[1] if docstring else "")
    return sections


def plain(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def test_the_site_builds_strictly_and_explains_every_public_name(tmp_path):
    """This is one test, since each of xdist's workers would build a fixture's site again."""
    pytest.importorskip("mkdocstrings")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    reference, names = reference_in(tmp_path), public_names()
    assert [name for name, places in names.items() if reference.keys().isdisjoint(places)] == []
    assert [name for name, (_, docstring) in reference.items() if not docstring] == []

    # A descriptor shows as a property, with its type and with the docstring that it has when the library runs.
    heading, docstring = reference["ecs_physics.Spring.frequency"]
    assert "writable" in heading and "frequency: float" in heading and docstring == ecs_physics.Spring.frequency.__doc__
    assert "writable" in reference["ecs_physics.Body.gravity_scale"][0]
    assert "property" in reference["ecs_physics.World.dt"][0] and "writable" not in reference["ecs_physics.World.dt"][0]

    example = " ".join(text_of(ROOT / "examples" / "platformer.py").split())
    assert example in plain(text_of(tmp_path / "repository" / "examples" / "platformer.py.html"))
    loaded = r'<(?:script|link|img)\b[^>]*(?:src|href)="(?:https?:)?//[^"]*'
    assert [found for page in tmp_path.rglob("*.html") for found in re.findall(loaded, text_of(page))] == []
