"""What the checks share: the built package, a copy of the tests, and Pythons from conda-forge."""

import functools
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from zig_compiler import Command

ROOT = Path(__file__).resolve().parents[2]
FOLDER = ROOT / "build" / "machines"
UV = [sys.executable, "-m", "uv", "--quiet"]
DEPENDENCIES: list[str] = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
GOLDEN_HASHES = "tests/engine/test_golden_hashes.py"

# These would hide the installed package, turn its kernel off, or make the golden hashes agree with anything.
_NOT_INHERITED = ("PYTHONPATH", "ECS_PHYSICS_KERNEL", "UPDATE_GOLDEN_HASHES")

_REPORT = """
import platform, sys, ecs_physics
print(platform.system(), platform.machine(), sys.version.split()[0], "kernel:", ecs_physics.accelerated)
sys.exit(ecs_physics.accelerated != {kernel})
"""


class CheckError(Exception):
    """A check could not run, or did not pass."""


def need(*programs: str) -> None:
    """Fail early if a program is missing."""
    if missing := [each for each in programs if not shutil.which(each)]:
        raise CheckError(f"it needs {' and '.join(missing)} on PATH; see docs/contributing/checks.md")


def run(*command: str | os.PathLike[str], cwd: Path = ROOT, **variables: str) -> None:
    """Run a command with some more environment variables. Its output is piped, because Wine needs that."""
    environment = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED} | variables
    with subprocess.Popen(
        command, cwd=cwd, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        assert process.stdout
        while output := os.read(process.stdout.fileno(), 4096):
            sys.stdout.buffer.write(output)
            sys.stdout.flush()
    if process.returncode:
        raise CheckError(f"{Path(command[0]).name} ended with status {process.returncode}, as printed above")


def fresh(name: str) -> Path:
    """Return an empty folder."""
    folder = FOLDER / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def conda(platform: str, *packages: str) -> Path:
    """Return the folder of a Python from conda-forge. It is fetched once, and nothing is installed into it."""
    folder = FOLDER / "pythons" / f"{platform}-{packages[0].replace('=', '-')}"
    if not (folder / "complete").exists():
        need("micromamba")
        shutil.rmtree(folder, ignore_errors=True)
        options = "--quiet", "--yes", "--override-channels", "--channel", "conda-forge", "--platform", platform
        run("micromamba", "create", *options, "--prefix", folder, *packages)
        (folder / "complete").touch()
    return folder


@functools.cache
def sdist() -> Path:
    """Build the source package of the working tree."""
    folder = fresh("sdist")
    run(*UV, "build", "--sdist", "--out-dir", folder)
    return next(folder.glob("*.tar.gz"))


@functools.cache
def wheel(*, kernel: bool = True) -> Path:
    """Build a wheel from the source package, on this Python."""
    folder = fresh("wheel" if kernel else "bare-wheel")
    options: Command = "--wheel", "--python", sys.executable, "--out-dir", folder
    run(*UV, "build", *options, sdist(), ECS_PHYSICS_KERNEL=str(int(kernel)))
    return next(folder.glob("*.whl"))


@functools.cache
def stage() -> Path:
    """Copy the tests to where the checkout's library is out of their reach."""
    folder = fresh("stage")
    for name in ("tests", "benchmarks", "docs", "examples"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", folder)
    return folder


def test(python: Command, *tests: str, kernel: bool = True, **variables: str) -> None:
    """Run tests on an installed library. Without a kernel they would skip and pass, so that is checked first."""
    run(*python, "-c", _REPORT.format(kernel=kernel), cwd=stage(), **variables)
    run(*python, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", *tests, cwd=stage(), **variables)
