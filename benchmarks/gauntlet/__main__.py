"""Run hard scenes on this library and on Box2D v3, and print a Markdown table of how each does."""

import argparse
import json
import re
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from benchmarks.gauntlet.actions import Unsupported
from benchmarks.gauntlet.engines import ENGINES
from benchmarks.gauntlet.measures import Run
from benchmarks.gauntlet.page import write_page
from benchmarks.gauntlet.scenes import SCENES, VARIANTS
from benchmarks.gauntlet.series import Result, caption
from benchmarks.gauntlet.table import limits_text, outcome_text, outcomes_of, passed
from benchmarks.peers import BOX2D
from benchmarks.table import NO_BOX2D, cells
from ecs_physics import SimulationError

NOTE = "The pass marks are our own. In brackets is the mean CPU time of a step at 60 Hz."


def main(arguments=None):
    options = _parse(arguments)
    if options.page:
        write_page(ENGINES)
        return
    engines = dict(options.engines)
    cases = [(name, each) for name in options.scenes for each in [{}, *(VARIANTS[name] if options.variants else [])]]
    print(NOTE if BOX2D in ENGINES else f"{NOTE}\n{NO_BOX2D}", end="\n\n")
    print(cells(["Scene", "Measures (pass mark)", *engines]))
    print("|---" * (2 + len(engines)) + "|")

    passes = dict.fromkeys(engines, 0)
    for name, variant in cases:
        title, scene = f"{name} {caption(variant)}".strip(), SCENES[name](**variant)
        outcomes = outcomes_of(scene, engines)
        for engine, outcome in outcomes.items():
            passes[engine] += passed(outcome)
        texts = [outcome_text(outcome, cost=True) for outcome in outcomes.values()]
        print(cells([title, limits_text(outcomes.values()), *texts]), flush=True)
        if options.pictures:
            _save_picture(scene, engines, outcomes.values(), options.pictures, title)
    print(cells(["Passed", f"of {len(cases)}", *map(str, passes.values())]))


def _parse(arguments):
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gauntlet", description=__doc__)
    parser.add_argument("scenes", nargs="*", metavar="SCENE", help=f"by default all of: {', '.join(SCENES)}")
    parser.add_argument("--variants", action="store_true", help="also run each scene at other seeds and sizes")
    parser.add_argument("--pictures", type=Path, metavar="FOLDER", help="save a film strip of each scene there")
    parser.add_argument(
        "--engines",
        nargs="+",
        type=_engine,
        default=list(ENGINES.items()),
        metavar="ENGINE",
        help="the columns, with any settings: ours ours:substeps=4,iterations=3 Box2D:sleep=true",
    )
    parser.add_argument("--page", action="store_true", help="instead, run everything and rewrite the manual's page")
    options = parser.parse_args(arguments)
    if options.page and BOX2D not in ENGINES:
        parser.error("--page needs pyb2d3, which the `bench` extra installs")
    if options.page and vars(options) != vars(parser.parse_args(["--page"])):
        parser.error("--page takes no other arguments")
    if unknown := [name for name in options.scenes if name not in SCENES]:
        parser.error(f"there is no scene {unknown[0]!r}; the scenes are {', '.join(SCENES)}")
    if options.pictures and not find_spec("PIL"):
        parser.error("--pictures needs Pillow, which the `draw` extra installs")
    options.scenes = options.scenes or list(SCENES)
    return options


def _engine(text):
    """Return a column's heading and a maker of its engine, from text such as "ours:substeps=4,iterations=3"."""
    name, _, settings = text.partition(":")
    engine = {known.lower(): engine for known, engine in ENGINES.items()}.get(name.lower())
    if engine is None:
        raise argparse.ArgumentTypeError(f"there is no engine {name!r}; those installed are {', '.join(ENGINES)}")
    try:
        pairs = [setting.split("=") for setting in settings.split(",") if setting]
        return text, partial(engine, **{key: json.loads(value) for key, value in pairs})
    except ValueError:
        raise argparse.ArgumentTypeError(f"settings are written as name=value in JSON, not {settings!r}") from None


def _save_picture(scene, engines, outcomes, folder, title):
    """Of a series, draw the trial behind the first mark that any engine failed, or else behind the first mark."""
    from benchmarks.gauntlet.film import save_strip  # Only pictures need Pillow.

    marks = [mark for outcome in outcomes if isinstance(outcome, Result) for mark in outcome.marks.values()]
    if not marks:
        return
    trial, runs = min(marks, key=lambda mark: mark.passed).trial, {}
    for name in trial:
        scene = scene.trials[name]
    for name, engine in engines.items():
        with suppress(SimulationError, Unsupported):
            runs[name] = Run(scene, engine(scene))
    folder.mkdir(parents=True, exist_ok=True)
    save_strip(runs, " ".join([title, *trial]), folder / ("_".join(re.findall(r"[\w.=-]+", title)) + ".png"))


if __name__ == "__main__":
    main()
