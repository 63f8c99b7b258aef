"""The package as users get it, outside the checkout. Its dependencies are borrowed from this environment."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PIP = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation", "--no-cache-dir"]

pytestmark = [pytest.mark.once, pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")]


def run(*command, cwd=None, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "ECS_PHYSICS_KERNEL"} | variables
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def check_installed(target, *, kernel):
    """Without `site`, the editable install of the checkout is out of reach."""
    path = os.pathsep.join([str(target), sysconfig.get_path("purelib"), sysconfig.get_path("platlib")])
    python = sys.executable, "-S"
    found = run(
        *python, "-c", "import ecs_physics as e; print(e.accelerated, e.__file__)", cwd=target.parent, PYTHONPATH=path
    )
    assert found.split() == [str(kernel), str(target / "ecs_physics" / "__init__.py")]
    assert "stale" in run(*python, "-m", "ecs_physics", "demo", cwd=target.parent, PYTHONPATH=path).lower()
    assert "bodies" in run(*python, "-m", "ecs_physics", "schema", cwd=target.parent, PYTHONPATH=path)
    assert (target / "ecs_physics" / "py.typed").exists()
    assert {each.name for each in target.iterdir() if "-" not in each.name} <= {"ecs_physics", "bin"}


def test_a_wheel_built_from_the_sdist_of_a_checkout_without_links(tmp_path):
    run("git", "clone", "--quiet", "-c", "core.symlinks=false", ROOT, tmp_path / "clone")
    run(
        sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", tmp_path / "clone", cwd=tmp_path
    )
    (wheel,) = (tmp_path / "dist").glob("*-abi3-*.whl")
    run(*PIP, "--target", tmp_path / "site", wheel)
    check_installed(tmp_path / "site", kernel=True)


@pytest.mark.parametrize("compiler", [True, False])
def test_a_git_url_with_and_without_a_compiler(tmp_path, compiler):
    run(*PIP, "--target", tmp_path / "site", f"git+{ROOT.as_uri()}", **{} if compiler else {"CC": "no-such-compiler"})
    check_installed(tmp_path / "site", kernel=compiler)
