"""This module runs the whole gauntlet, and writes the results into its page of the manual."""

import inspect
import platform
from functools import partial
from importlib.metadata import version
from pathlib import Path

from benchmarks.gauntlet.scenes import SCENES, SECTIONS, VARIANTS
from benchmarks.gauntlet.series import Result, caption
from benchmarks.gauntlet.table import limits_text, outcome_text, outcomes_of, passed
from benchmarks.peers import BOX2D, OURS
from benchmarks.table import cells

PAGE = Path(__file__).parents[2] / "docs" / "measurements" / "gauntlet.md"
MARKER = "<!-- The rest of this page is written by `make gauntlet OPTIONS=--page`. -->\n"

TUNINGS = {"with 8 substeps": {"substeps": 8}, "with each shot flagged as a bullet": {"bullets": True}}
"""These are the settings that a user of Box2D would try first."""


def summary_of(name):
    """Return what happens in a scene, which is the first paragraph of its docstring."""
    return " ".join(inspect.getdoc(SCENES[name]).split("\n\n")[0].split())


def write_page(engines, path=PAGE):
    """Replace all that follows the marker, given makers of our engine and of Box2D by their names."""
    head = path.read_text(encoding="utf-8").split(MARKER)[0]
    tuned = {f"{BOX2D} {name}": partial(engines[BOX2D], **settings) for name, settings in TUNINGS.items()}
    standard = {name: outcomes_of(make(), engines | tuned) for name, make in SCENES.items()}
    cases = {f"`{name} {caption(each)}`": SCENES[name](**each) for name in SCENES for each in VARIANTS[name]}
    variants = {title: outcomes_of(scene, engines) for title, scene in cases.items()}

    system = f"{platform.system()} {platform.machine()}"
    lines = ["", f"These are from {system}, with pyb2d3 {version('pyb2d3')} as Box2D's binding.", ""]
    lines += _table(
        ["Engine", "Scenes passed", "Variants passed"],
        [[_title(name), _score(standard, name), _score(variants, name)] for name in engines | tuned],
    )
    if failed := [title for title, outcomes in variants.items() if not passed(outcomes[OURS])]:
        lines += ["", f"The variants that this library fails are {', '.join(failed)}."]
    for title, names in SECTIONS.items():
        rows = [_row(name, [standard[name][engine] for engine in engines]) for name in names]
        heading = ["Scene", "What happens", "Measures (pass mark)", *map(_title, engines)]
        lines += ["", f"### {title}", "", *_table(heading, rows)]
    path.write_text(head + MARKER + "\n".join(lines) + "\n", encoding="utf-8")


def _title(engine):
    return "Ours" if engine == OURS else engine


def _row(name, outcomes):
    return [f"`{name}`", summary_of(name), limits_text(outcomes), *map(outcome_text, outcomes)]


def _score(cases, engine):
    """A scene that an engine cannot express does not count against it."""
    outcomes = [case[engine] for case in cases.values() if engine in case]
    tried = [outcome for outcome in outcomes if isinstance(outcome, Result) or "FAIL" in outcome]
    return f"{sum(map(passed, tried))} of {len(tried)}" if tried else "not run"


def _table(heading, rows):
    return [cells(heading), "|---" * len(heading) + "|", *map(cells, rows)]
