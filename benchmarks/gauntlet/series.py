"""A series judges many trials as one scene, where a single one could pass or fail by luck."""

from collections import defaultdict
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

from benchmarks.gauntlet.marks import Mark, worst
from benchmarks.gauntlet.measures import Run

PHASES = [index / 20 for index in range(20)]
"""An impact is tried at each of these shares of the way through a step."""


class Series(NamedTuple):
    """Each trial is a `Scene` or another series, and runs in a world of its own."""

    trials: dict
    combine: Callable = worst
    """This function makes one mark of the trials' marks that have the same label."""


class Result(NamedTuple):
    """The marks of a scene or a series by their labels, and the CPU seconds that its steps took in all."""

    marks: dict[str, Mark]
    seconds: float
    steps: int

    @property
    def passed(self):
        return all(mark.passed for mark in self.marks.values())


def each(make, combine=worst, **values):
    """Return a series with a trial for every combination of the values that are listed for the keywords of `make`."""
    return listed(make, [dict(zip(values, chosen, strict=True)) for chosen in product(*values.values())], combine)


def listed(make, cases, combine=worst):
    """Return a series with a trial for each dictionary of keywords for `make`."""
    return Series({caption(case): make(**case) for case in cases}, combine)


def caption(keywords):
    """Return keywords as text, such as "seed=2 size=0.5"."""
    return " ".join(f"{key}={value}" for key, value in keywords.items())


def judge(scene, engine):
    """Run a scene or a series on the engine that `engine(scene)` makes, and return the `Result`."""
    if not isinstance(scene, Series):
        run = Run(scene, engine(scene))
        return Result(scene.marks(run), run.cpu_seconds, len(run.speed))
    results, by_label = {name: judge(trial, engine) for name, trial in scene.trials.items()}, defaultdict(list)
    for name, result in results.items():
        for label, mark in result.marks.items():
            by_label[label].append(mark._replace(trial=(name, *mark.trial)))
    _, seconds, steps = zip(*results.values(), strict=True)
    return Result({label: scene.combine(marks) for label, marks in by_label.items()}, sum(seconds), sum(steps))
