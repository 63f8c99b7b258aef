"""Hard scenes with pass marks, each described once as plain data and run on this library and on Box2D v3.

`python -m benchmarks.gauntlet --help` explains the command. A test can run one scene:

    marks = marks_of("stack10", seed=2)
    assert all(mark.passed for mark in marks.values()), marks
"""

from benchmarks.gauntlet.engines import OnEcsPhysics
from benchmarks.gauntlet.scenes import SCENES, VARIANTS
from benchmarks.gauntlet.series import judge

__all__ = ["SCENES", "VARIANTS", "marks_of"]


def marks_of(name, engine=OnEcsPhysics, **variant):
    """Run a scene, by default on this library at its defaults, and return each `Mark` by its label.

    The keywords are the scene's own, such as those that `VARIANTS[name]` lists.
    """
    return judge(SCENES[name](**variant), engine).marks
