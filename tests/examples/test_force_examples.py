"""The examples of fields and tires."""

import importlib
import re
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def figures(monkeypatch, capsys):
    def figures(name):
        monkeypatch.syspath_prepend(EXAMPLES)
        importlib.import_module(name).run_headless()
        return [list(map(float, re.findall(r"-?[\d.]*\d", line))) for line in capsys.readouterr().out.splitlines()]

    return figures


def test_the_boat_sails_against_the_current_until_a_charge_spills_its_cargo(figures):
    bare, sailing, wreck = figures("boat")
    assert -1 < bare[0] < sailing[0] - 0.5 and bare[1] == sailing[1] == 4
    assert wreck[0] < 4 and sum(wreck) == 4


def test_the_car_grips_at_a_walk_and_drifts_on_the_handbrake(figures):
    walk, drift = figures("drift_car")
    assert walk[0] > 20 and walk[1] < 2 and drift[1] > 30
