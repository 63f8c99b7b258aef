"""Every row of the benchmark runs, at a tiny size, and its rivals agree. So does the gauntlet. No time is judged."""

import math

import pytest

from benchmarks import __main__ as command
from benchmarks.agreement import Disagreement, alike, same_numbers
from benchmarks.gauntlet import SCENES, VARIANTS, marks_of
from benchmarks.gauntlet import __main__ as gauntlet
from benchmarks.peers import BOX2D, OnPymunk
from benchmarks.rows import ROWS
from benchmarks.table import NO_BOX2D, Line, formatted
from benchmarks.timing import Effort, Prepared, race
from ecs_physics import SimulationError, World

SLOW = {"memory", "load", "lidar", "landers", "walkers", "tumbler", "chain", "bridge", "ragdolls", "horde"}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.once) if name in SLOW else name for name in ROWS]
)
def test_the_rivals_agree(name):
    for line in ROWS[name](Effort(scale=0.02, rounds=1)):
        assert formatted(name, line).count("|") == 10


def test_a_wrong_answer_stops_the_run(monkeypatch):
    right = OnPymunk.raycast
    monkeypatch.setattr(OnPymunk, "raycast", lambda self, rays: [*right(self, rays)[:-1], 0.0])
    with pytest.raises(SystemExit, match=r"'many' DISAGREE.*1 of 1152 fractions of pymunk's rays"):
        command.main(["--quick", "many"])


@pytest.mark.once
def test_an_unknown_row_is_refused(capsys):
    with pytest.raises(SystemExit):
        command.main(["piles"])
    assert "there is no row 'piles'" in capsys.readouterr().err


@pytest.mark.once
@pytest.mark.parametrize("theirs", [[1, 2.1], [1, math.nan], [1], []])
def test_numbers_that_differ_are_a_disagreement(theirs):
    with pytest.raises(Disagreement):
        same_numbers("numbers", [1, 2], theirs)


@pytest.mark.once
def test_summaries_must_be_near():
    alike("height", {"ours": 10, "other": 10.9}, 0.1)
    with pytest.raises(Disagreement, match="other's height"):
        alike("height", {"ours": 10, "other": 8.9}, 0.1)


@pytest.mark.once
@pytest.mark.parametrize(
    ("ours", "theirs", "targets", "verdict"),
    [
        (1, 12, {"floor": 6, "aim": 12}, "met"),
        (1, 9, {"floor": 6, "aim": 12}, "**miss** (aim)"),
        (1, 5, {"floor": 6, "aim": 12}, "**miss** (floor)"),
        (3, 1, {"floor": 3, "cost": True}, "met"),
        (4, 1, {"floor": 3, "cost": True}, "**miss** (floor)"),
        (4, 1, {}, ""),
    ],
)
def test_a_miss_is_called_a_miss(ours, theirs, targets, verdict):
    assert formatted("row", Line("work", ours, "peer", theirs, **targets)).endswith(f"| {verdict} |")


@pytest.mark.once
def test_rivals_take_turns():
    log = []
    race({"a": lambda: log.append("a"), "b": Prepared(lambda: log.append("-"), lambda: log.append("b"))}, 2, calls=2)
    assert "".join(log) == "aa-bbaa-bb"


@pytest.mark.once
def test_the_gauntlet_prints_a_table_and_draws(tmp_path, capsys):
    gauntlet.main(["ramp", "--variants", "--pictures", str(tmp_path / "strips")])
    printed, cases = capsys.readouterr().out, 1 + len(VARIANTS["ramp"])
    assert "| ramp | slide % (<= 2) / creep mm (<= 5) / roll % (<= 2) | ok " in printed
    assert "| ramp degrees=30 | " in printed
    assert f"| Passed | of {cases} | {cases} |" in printed
    assert (NO_BOX2D in printed) == (BOX2D not in gauntlet.ENGINES)
    assert len(list(tmp_path.glob("strips/ramp*.png"))) == cases


@pytest.mark.once
def test_the_gauntlet_calls_a_failure_a_failure(monkeypatch, capsys):
    def run_away(world):
        raise SimulationError("too fast")

    for step in (lambda world: None, run_away):
        monkeypatch.setattr(World, "step", step)
        gauntlet.main(["arc", "--engines", "ours:iterations=3"])
        printed = capsys.readouterr().out
        assert "**FAIL**" in printed and "| Passed | of 1 | 0 |" in printed


@pytest.mark.once
@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["ramps"], "there is no scene 'ramps'"),
        (["--engines", "theirs"], "there is no engine 'theirs'"),
        (["--engines", "ours:substeps"], "name=value"),
    ],
)
def test_the_gauntlet_refuses_what_it_does_not_know(arguments, complaint, capsys):
    with pytest.raises(SystemExit):
        gauntlet.main(arguments)
    assert complaint in capsys.readouterr().err


@pytest.mark.once
@pytest.mark.parametrize("name", SCENES)
def test_every_variant_is_another_scene(name):
    scenes = [SCENES[name](**variant)._replace(marks=None) for variant in [{}, *VARIANTS[name]]]
    assert len(set(map(repr, scenes))) == len(scenes) > 2


def test_a_scene_gives_its_marks():
    marks = marks_of("ramp", degrees=30)
    assert list(marks) == ["slide %", "creep mm", "roll %"] and all(mark.passed for mark in marks.values())
