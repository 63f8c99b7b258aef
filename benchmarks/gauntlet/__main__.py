"""Run hard scenes on this library and on Box2D v3, and print a Markdown table of how each does."""

import argparse
import json
import math
import re
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from benchmarks.gauntlet.engines import ENGINES
from benchmarks.gauntlet.measures import Run
from benchmarks.gauntlet.scenes import SCENES, VARIANTS
from benchmarks.peers import BOX2D
from benchmarks.table import NO_BOX2D, cells
from ecs_physics import SimulationError

NOTE = "The pass marks are our own. In brackets is the mean CPU time of a step at 60 Hz."


def main(arguments=None):
    options = _parse(arguments)
    engines = dict(options.engines)
    cases = [(name, each) for name in options.scenes for each in [{}, *(VARIANTS[name] if options.variants else [])]]
    print(NOTE if BOX2D in ENGINES else f"{NOTE}\n{NO_BOX2D}", end="\n\n")
    print(cells(["Scene", "Measures (pass mark)", *engines]))
    print("|---" * (2 + len(engines)) + "|")

    passes = dict.fromkeys(engines, 0)
    for name, variant in cases:
        title = " ".join([name, *(f"{key}={value}" for key, value in variant.items())])
        scene = SCENES[name](**variant)
        runs = _run(scene, engines)
        marks = {engine: scene.marks(run) for engine, run in runs.items()}
        results = dict.fromkeys(engines, "**FAIL** (a body ran away)")
        for engine, run in runs.items():
            passed = all(mark.passed for mark in marks[engine].values())
            passes[engine] += passed
            results[engine] = f"{'ok' if passed else '**FAIL**'} {_values(marks[engine])} [{1e6 * run.cost:.0f} µs]"
        print(cells([title, _limits(next(iter(marks.values()), {})), *results.values()]), flush=True)
        if options.pictures and runs:
            _save_picture(runs, options.pictures, title)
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
    options = parser.parse_args(arguments)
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


def _run(scene, engines):
    """Return the run of each engine that reaches the end. One that blows up must not stop the table."""
    runs = {}
    for name, engine in engines.items():
        with suppress(SimulationError):
            runs[name] = Run(scene, engine(scene))
    return runs


def _values(marks):
    values = [round(mark.value, 3) for mark in marks.values()]
    return " / ".join(f"{value:z.3g}" if value < 100 else f"{value:.0f}" for value in values)


def _limits(marks):
    return " / ".join(
        f"{label} ({'<=' if low == -math.inf else f'{low:g} to'} {high:.3g})" for label, (_, low, high) in marks.items()
    )


def _save_picture(runs, folder, title):
    from benchmarks.gauntlet.film import save_strip  # Only pictures need Pillow.

    folder.mkdir(parents=True, exist_ok=True)
    save_strip(runs, folder / ("_".join(re.findall(r"[\w.=-]+", title)) + ".png"))


if __name__ == "__main__":
    main()
