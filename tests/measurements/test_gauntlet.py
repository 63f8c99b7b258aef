"""Every scene of the gauntlet passes at the default settings, and the gauntlet judges, draws and reports them."""

import math
from functools import partial

import pytest

from benchmarks.gauntlet import SCENES, VARIANTS, marks_of, page
from benchmarks.gauntlet import __main__ as gauntlet
from benchmarks.gauntlet.actions import Unsupported
from benchmarks.gauntlet.description import Body, Disc, Scene
from benchmarks.gauntlet.engines import ENGINES, OnEcsPhysics
from benchmarks.gauntlet.marks import at_most, near, total, worst
from benchmarks.gauntlet.series import Result, Series, each, judge
from benchmarks.gauntlet.table import limits_text
from benchmarks.peers import BOX2D, OURS
from benchmarks.scenes import DT
from benchmarks.table import NO_BOX2D
from ecs_physics import SimulationError, World, accelerated

needs_kernel = pytest.mark.skipif(not accelerated, reason="the twin would take too long")


def assert_passes(name, marks):
    failed = {label: mark for label, mark in marks.items() if not mark.passed}
    assert marks and not failed, f"{name} fails: {failed}"


@needs_kernel
@pytest.mark.parametrize("name", SCENES)
def test_a_scene_passes_the_marks_that_the_manual_gives(name):
    marks = marks_of(name)
    row = f"| `{name}` | {page.summary_of(name)} | {limits_text([Result(marks, 0, 0)])} |"
    assert row in page.PAGE.read_text(encoding="utf-8"), "run: make gauntlet OPTIONS=--page"
    assert_passes(name, marks)


class Advancing(OnEcsPhysics):
    def __init__(self, scene):
        super().__init__(scene)
        self.step = partial(self.world.advance, DT)


@needs_kernel
@pytest.mark.parametrize("name", ["orbit", "oscillator"])
@pytest.mark.parametrize("engine", [Advancing, partial(OnEcsPhysics, substeps=4)], ids=["advance", "4 substeps"])
def test_forces_add_no_energy_however_the_world_is_stepped(name, engine):
    assert_passes(name, marks_of(name, engine))


@pytest.mark.parametrize("name", [name for name in SCENES if VARIANTS[name]])
def test_every_variant_is_another_scene(name):
    def contents(scene):
        if isinstance(scene, Series):
            return [contents(trial) for trial in scene.trials.values()]
        return scene._replace(marks=None, script=None)

    scenes = [contents(SCENES[name](**variant)) for variant in [{}, *VARIANTS[name]]]
    assert len(set(map(repr, scenes))) == len(scenes)


def scoring(mark):
    return Scene([], [Body(Disc(1), (0, 0))], DT, lambda run: {"score": mark})


@pytest.mark.parametrize("bad", [0.8, 1.2, math.nan])
def test_one_bad_trial_fails_a_series_and_is_named(bad):
    result = judge(each(lambda x: scoring(near(x, 0.1)), worst, x=[1, 1.09, bad, 0.91]), OnEcsPhysics)
    assert not result.passed and result.marks["score"].trial == (f"x={bad}",) and result.steps == 4


def test_mishaps_add_up_within_a_series_and_not_across_those_that_it_is_one_of():
    def result(*mishaps):
        def kind(count):
            return each(lambda seed: scoring(at_most(seed < count, 1)), total, seed=range(5))

        return judge(each(kind, count=mishaps), OnEcsPhysics)

    assert result(1, 0).passed
    assert result(1, 3, 0).marks["score"] == (3, -math.inf, 1, ("count=3", "seed=0"))


@pytest.mark.skipif(BOX2D not in ENGINES, reason="needs pyb2d3")
@pytest.mark.parametrize("name", SCENES)
def test_both_engines_start_from_the_same_bodies(name):
    scene = SCENES[name]()
    while isinstance(scene, Series):
        *_, scene = scene.trials.values()
    ours, theirs = ENGINES[OURS](scene), ENGINES[BOX2D](scene)
    dynamic = [body.motion == "dynamic" and not body.fixed_rotation for body in scene.moving]
    assert theirs.masses[dynamic] == pytest.approx(ours.masses[dynamic], rel=1e-4)
    assert theirs.state() == pytest.approx(ours.state(), abs=1e-4)
    theirs.close()


def test_the_gauntlet_prints_a_table_and_draws(tmp_path, capsys):
    gauntlet.main(["ramp", "shield", "replay", "--variants", "--pictures", str(tmp_path / "strips")])
    printed, cases = capsys.readouterr().out, 3 + len(VARIANTS["ramp"])
    assert "| ramp | slide % (<= 2) / creep mm (<= 5) / roll % (<= 2) | ok " in printed
    assert "| ramp degrees=30 | " in printed
    assert f"| Passed | of {cases} | {cases} |" in printed
    assert (NO_BOX2D in printed) == (BOX2D not in ENGINES)
    assert len(list(tmp_path.glob("strips/*.png"))) == cases


def test_the_gauntlet_calls_a_failure_a_failure(monkeypatch, capsys):
    def run_away(world):
        raise SimulationError("too fast")

    for step in (lambda world: None, run_away):
        monkeypatch.setattr(World, "step", step)
        gauntlet.main(["arc", "--engines", "ours:iterations=3"])
        printed = capsys.readouterr().out
        assert "**FAIL**" in printed and "| Passed | of 1 | 0 |" in printed


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["ramps"], "there is no scene 'ramps'"),
        (["--engines", "theirs"], "there is no engine 'theirs'"),
        (["--engines", "ours:substeps"], "name=value"),
        (["--page", "ramp"], "takes no other" if BOX2D in ENGINES else "needs pyb2d3"),
    ],
)
def test_the_gauntlet_refuses_what_it_does_not_know(arguments, complaint, capsys):
    with pytest.raises(SystemExit):
        gauntlet.main(arguments)
    assert complaint in capsys.readouterr().err


def test_the_page_keeps_its_head_and_does_not_count_what_an_engine_cannot_run(tmp_path, monkeypatch):
    class Frozen(OnEcsPhysics):
        def __init__(self, scene, **settings):
            super().__init__(scene)
            self.step = lambda: None

        def act(self, action):
            raise Unsupported("no scripts")

    monkeypatch.setattr(page, "SCENES", {name: SCENES[name] for name in ("arc", "autopilot")})
    monkeypatch.setattr(page, "SECTIONS", {"Flight": ["arc", "autopilot"]})
    monkeypatch.setattr(page, "version", lambda package: "1.0")
    path = tmp_path / "page.md"
    path.write_text(f"Prose\n{page.MARKER}stale")
    page.write_page({OURS: OnEcsPhysics, BOX2D: Frozen}, path)
    text = path.read_text(encoding="utf-8")
    assert text.startswith(f"Prose\n{page.MARKER}") and "stale" not in text
    assert "| Ours | 2 of 2 | 2 of 2 |\n| Box2D | 0 of 1 | 0 of 2 |" in text
    assert "| **FAIL** 38 |" in text and "| not run (no scripts) |" in text and "library fails" not in text
    page.write_page({OURS: Frozen, BOX2D: Frozen}, path)
    assert "library fails are `arc velocity=" in path.read_text(encoding="utf-8")
