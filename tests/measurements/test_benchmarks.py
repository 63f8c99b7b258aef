"""Every row of the benchmark runs, at a tiny size, and its rivals agree. No time is judged."""

import math

import pytest

from benchmarks import __main__ as command
from benchmarks.agreement import Disagreement, alike, same_numbers
from benchmarks.peers import OnPymunk
from benchmarks.rows import ROWS
from benchmarks.table import Line, formatted
from benchmarks.timing import Effort, Prepared, race


@pytest.mark.parametrize("name", ROWS)
def test_the_rivals_agree(name):
    for line in ROWS[name](Effort(scale=0.02, rounds=1)):
        assert formatted(name, line).count("|") == 10


def test_a_wrong_answer_stops_the_run(monkeypatch):
    right = OnPymunk.raycast
    monkeypatch.setattr(OnPymunk, "raycast", lambda self, rays: [*right(self, rays)[:-1], 0.0])
    with pytest.raises(SystemExit, match=r"'many' DISAGREE.*1 of 1152 fractions of pymunk's rays"):
        command.main(["--quick", "many"])


def test_an_unknown_row_is_refused(capsys):
    with pytest.raises(SystemExit):
        command.main(["piles"])
    assert "there is no row 'piles'" in capsys.readouterr().err


@pytest.mark.parametrize("theirs", [[1, 2.1], [1, math.nan], [1], []])
def test_numbers_that_differ_are_a_disagreement(theirs):
    with pytest.raises(Disagreement):
        same_numbers("numbers", [1, 2], theirs)


def test_summaries_must_be_near():
    alike("height", {"ours": 10, "other": 10.9}, 0.1)
    with pytest.raises(Disagreement, match="other's height"):
        alike("height", {"ours": 10, "other": 8.9}, 0.1)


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


def test_rivals_take_turns():
    log = []
    race({"a": lambda: log.append("a"), "b": Prepared(lambda: log.append("-"), lambda: log.append("b"))}, 2, calls=2)
    assert "".join(log) == "aa-bbaa-bb"
