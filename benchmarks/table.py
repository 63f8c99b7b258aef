"""The results, and their Markdown."""

import math
import os
import platform
import re
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import ecs_physics
from benchmarks.peers import BOX2D, ENGINES, OURS
from benchmarks.race.engines import NATIVE, engines, native_library

ABOUT = 1.5
"""The most that "about as much" may be."""
NO_BOX2D = "Box2D is left out, since pyb2d3 is not installed."


class Line(NamedTuple):
    """One comparison. `floor` must be met and `aim` is worked towards."""

    work: str
    ours: float
    against: str
    theirs: float
    floor: float | None = None
    aim: float | None = None
    cost: bool = False
    """Whether the ratio is ours to theirs, with limits from above. Otherwise it is how many times as fast we are."""
    unit: str = "s"

    @property
    def ratio(self):
        above, below = (self.ours, self.theirs) if self.cost else (self.theirs, self.ours)
        return above / below if below else math.inf

    @property
    def verdict(self):
        targets = {name: limit for name, limit in (("floor", self.floor), ("aim", self.aim)) if limit is not None}
        for name, limit in targets.items():
            if self.ratio > limit if self.cost else self.ratio < limit:
                return f"**miss** ({name})"
        return "met" if targets else ""


def against_peers(work, seconds, targets):
    """A line for each peer that ran, given the `(floor, aim)` of those that have any."""
    peers = [name for name in seconds if name != OURS]
    return [Line(work, seconds[OURS], name, seconds[name], *targets.get(name, ())) for name in peers]


def heading(effort):
    """The hardware, the versions and the head of the table."""
    packages = ["pymunk", "numpy", "esper", *(["pyb2d3"] if BOX2D in ENGINES else [])]
    notes = [
        f"{_processor()}, {os.cpu_count()} cores, {platform.system()} {platform.machine()}.",
        f"ecs_physics {ecs_physics.__version__} with the kernel {'on' if ecs_physics.accelerated else 'OFF'}, "
        f"Python {platform.python_version()}, {', '.join(f'{name} {version(name)}' for name in packages)}.",
        f"CPU time on one thread, the best of up to {effort.rounds} turns.",
    ]
    if BOX2D not in ENGINES:
        notes.append(NO_BOX2D)
    if NATIVE in engines():
        notes.append(f'"{NATIVE}" is the given build of Box2D {native_library().race_version().decode()}.')
    if not find_spec("Box2D"):
        notes.append("Gymnasium's own tasks are left out, since gymnasium[box2d] is not installed.")
    if not ecs_physics.accelerated:
        notes.append("The floors and aims are meant for the kernel.")
    if effort.scale != 1:
        notes.append(f"The scenes are at {effort.scale:.0%} of the size that the floors and aims are meant for.")
    columns = ["Row", "Work", "Ours", "Against", "Theirs", "Ratio", "Floor", "Aim", "Result"]
    return "\n".join([*notes, "", cells(columns), "|---" * len(columns) + "|"])


def formatted(row, line):
    """One line of the table."""
    ratio = f"{_figure(line.ratio)}x {'the cost' if line.cost else 'as fast'}"
    limits = [
        "" if limit is None else f"{'<=' if line.cost else '>='} {limit:.3g}x" for limit in (line.floor, line.aim)
    ]
    ours, theirs = _amount(line.ours, line.unit), _amount(line.theirs, line.unit)
    return cells([row, line.work, ours, line.against, theirs, ratio, *limits, line.verdict])


def cells(texts):
    """One line of any Markdown table."""
    return f"| {' | '.join(texts)} |"


def _figure(number):
    return f"{number:.0f}" if number >= 100 else f"{number:.1f}" if number >= 10 else f"{number:.2f}"


def _amount(number, unit):
    prefixes = {"k": 1e3, "": 1, "m": 1e-3, "µ": 1e-6, "n": 1e-9}
    prefix = next((prefix for prefix, size in prefixes.items() if number >= 0.9995 * size), "")
    return f"{_figure(number / prefixes[prefix])} {prefix}{unit}"


def _processor():
    listing = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", listing.read_text()) if listing.exists() else None
    return named[1] if named else platform.processor() or "An unknown processor"
