import csv
import io
import json
import os
import subprocess
import sys
import types

import pytest
from PIL import Image
from pytest import approx

import ecs_physics
from ecs_physics import SimulationError, World
from ecs_physics.cli import main, run
from ecs_physics.cli.playground import playground

COMMAND = [sys.executable, "-m", "ecs_physics"]
BALL = {"parts": [{"type": "circle", "radius": 0.5}]}


@pytest.fixture(autouse=True)
def scene(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bodies = [{"name": "ball", "velocity": [2, 0], "shape": BALL}, {"motion": "static", "position": [-3, 0]}]
    path = tmp_path / "fall.json"
    path.write_text(json.dumps({"world": {"dt": 0.01, "gravity": [0, -10]}, "bodies": bodies}))
    return path


@pytest.fixture
def failure(capsys):
    """The one line that a command fails with."""

    def failure(*arguments, status=1):
        assert main(arguments) == status
        [line] = [line for line in capsys.readouterr().err.splitlines() if "without its compiled kernel" not in line]
        return line

    return failure


@pytest.fixture
def no_pillow(monkeypatch):
    monkeypatch.setitem(sys.modules, "PIL", None)


def stepping_raises(monkeypatch, error):
    def step(*_, **__):
        raise error

    monkeypatch.setattr(World, "step", step)


def test_the_version_says_whether_the_kernel_is_in_use(capsys):
    assert main(["--version"]) == 0
    said = capsys.readouterr().out
    assert ecs_physics.__version__ in said and ("kernel in use" in said) == ecs_physics.accelerated


def test_with_no_arguments_the_demo_runs(tmp_path):
    said = subprocess.run(COMMAND, capture_output=True, text=True, check=True).stdout
    assert "y = 0.50, having touched: floor\n" in said and "crate at 2.50 m, ghost at 3.50 m" in said
    assert "Ignoring the crate: ghost" in said and "StaleHandleError" in said
    assert said.count("point_in_triangle is True") == 1 and said.count("point_in_triangle is False") == 2
    assert str(tmp_path.resolve() / "demo.png") in said
    with Image.open("demo.png") as picture:
        assert len(picture.getcolors(1 << 20)) > 20


def test_without_pillow_the_demo_says_what_to_install(no_pillow, capsys, failure):
    assert main(["demo"]) == 0
    assert "pip install" in capsys.readouterr().out and not os.path.exists("demo.png")
    assert "pip install" in failure("demo", "--out", "asked.png")


def test_run_summarises_and_writes_the_final_scene(capsys):
    assert main(["run", "fall.json", "--seconds", "1", "--out", "end.JSON"]) == 0
    said, expected = capsys.readouterr(), World.load("fall.json")
    expected.step(count=100)
    assert "1 s in 100 steps" in said.out and "1 static, 1 dynamic" in said.out and expected.state_hash() in said.out
    assert World.load("end.JSON").body("ball").position == approx((2, -5), abs=0.06) and not said.err


def test_a_trajectory_is_a_parabola():
    assert main(["run", "fall.json", "--seconds", "0.5", "--out", "path.csv"]) == 0
    with open("path.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["step"], row["name"]) for row in rows] == [(str(n), name) for n in range(51) for name in ("ball", "")]
    for row in rows[::2]:
        time = float(row["time"])
        found = [float(row[column]) for column in ("x", "y", "vx", "vy")]
        assert found == approx([2 * time, -5 * time**2, 2, -10 * time], abs=0.03)


def test_names_stay_text_in_a_spreadsheet(scene):
    risky = ["=1+1", "+a", "-a", "@a", "\t=a", " 1", "007", "1e5", "1/2", "$5", "TRUE", "MARCH1", "Sept 2", "'a"]
    risky += ["1 Mai", "déc 3", "ene-24", "box1", "a\n2", "false "]
    plain = ["ball", "left wall", "_spare", "café", 'a,"b"\nc', "truer"]
    scene.write_text(json.dumps({"layers": ["=x"], "bodies": [{"name": n, "layer": "=x"} for n in risky + plain]}))
    assert main(["run", "fall.json", "--seconds", "0", "--out", "names.csv"]) == 0
    with open("names.csv", newline="", encoding="utf-8") as file:
        assert file.read(1) == "\ufeff"
        rows = list(csv.DictReader(file))
    assert [row["name"] for row in rows] == [f"'{name}" for name in risky] + plain and rows[0]["layer"] == "'=x"


def test_pictures_and_films():
    for out in ("end.png", "film.gif"):
        assert main(["run", "fall.json", "--seconds", "0.3", "--out", out]) == 0
    with Image.open("end.png") as picture, Image.open("film.gif") as film:
        assert (picture.format, film.format) == ("PNG", "GIF") and 5 < film.n_frames <= 11


@pytest.mark.parametrize(
    ("out", "cause"),
    [
        ("out.txt", ".csv, .json, .png, .gif"),
        ("no/out.csv", "cannot be written"),
        ("folder.csv", "cannot be written"),
        ("out.png", "pip install"),
        ("out.gif", "pip install"),
    ],
)
def test_an_output_that_cannot_be_made_is_refused_before_the_run(out, cause, failure, no_pillow, monkeypatch):
    os.mkdir("folder.csv")
    stepping_raises(monkeypatch, AssertionError("it ran"))
    assert cause in failure("run", "fall.json", "--out", out)
    assert sorted(os.listdir()) == ["fall.json", "folder.csv"]


@pytest.mark.parametrize("command", ["run", "view"])
def test_a_bad_file_gives_one_line(command, scene, failure):
    assert "missing.json: cannot be read" in failure(command, "missing.json")
    scene.write_text('{"bodys": []}')
    assert 'fall.json, line 1, column 2: bodys: unknown key "bodys"' in failure(command, "fall.json")


@pytest.mark.parametrize("seconds", ["-1", "nan", "inf", "soon"])
def test_bad_seconds_are_refused(seconds, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["run", "fall.json", "--seconds", seconds])
    assert "--seconds: must be a finite number" in capsys.readouterr().err


def test_an_endless_run_is_refused(failure):
    assert "--seconds must be at most" in failure("run", "fall.json", "--seconds", "1e308")


@pytest.mark.parametrize(
    ("error", "status", "said"), [(KeyboardInterrupt(), 130, "interrupted"), (SimulationError("lost"), 1, "0 s: lost")]
)
def test_a_run_that_is_cut_short_keeps_the_old_file(error, status, said, tmp_path, failure, monkeypatch):
    (tmp_path / "old.csv").write_text("old")
    stepping_raises(monkeypatch, error)
    assert said in failure("run", "fall.json", "--out", "old.csv", status=status)
    assert (tmp_path / "old.csv").read_text() == "old" and sorted(os.listdir()) == ["fall.json", "old.csv"]


@pytest.mark.skipif(os.name != "posix", reason="a closed pipe is another error elsewhere")
@pytest.mark.parametrize("command", ["schema", "--version"])
def test_a_closed_pipe_gives_one_line(command):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, command], stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert done.returncode == 141 and len(done.stderr.splitlines()) == 1


def shown_by_a_run(monkeypatch, *, terminal, delay):
    screen = type("Screen", (io.StringIO,), {"isatty": lambda _: terminal})()
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(run, "BAR_DELAY", delay)
    assert main(["run", "fall.json", "--seconds", "1"]) == 0
    return screen.getvalue()


@pytest.mark.parametrize(("terminal", "delay", "shown"), [(True, 0, True), (True, 1000, False), (False, 0, False)])
def test_only_a_long_run_on_a_terminal_shows_progress(terminal, delay, shown, monkeypatch):
    pytest.importorskip("tqdm")
    screen = shown_by_a_run(monkeypatch, terminal=terminal, delay=delay)
    assert ("0/100" in screen) == screen.endswith(" \r") == shown


def test_without_tqdm_a_run_shows_no_bar(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "tqdm", None)
    assert "/100" not in shown_by_a_run(monkeypatch, terminal=True, delay=0)
    assert "100 steps" in capsys.readouterr().out


def test_schema_prints_the_schema(capsys):
    assert main(["schema"]) == 0
    assert "bodies" in json.loads(capsys.readouterr().out)["$defs"]["Scene"]["properties"]


def test_view_opens_a_scene_or_the_playground(monkeypatch):
    seen = []
    viewer = types.SimpleNamespace(view=lambda world: seen.append([layer.name for layer in world.layers]))
    monkeypatch.setitem(sys.modules, "ecs_physics.draw.viewer", viewer)
    assert main(["view", "fall.json"]) == main(["view"]) == 0
    assert seen[0] == ["default"] and len(seen[1]) >= 4


def test_the_playground_is_lively_and_keeps_its_bodies():
    world = playground()
    began = world.step(count=600).began
    assert any({contact.a.layer.name, contact.b.layer.name} == {"machines", "crates"} for contact in began)
    assert all(abs(body.position.x) < 13 and body.position.y >= 0 for body in world.bodies)
