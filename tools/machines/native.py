"""The checks that run on this system, each in a new virtual environment."""

import os
import sys
from pathlib import Path

from machines.workshop import DEPENDENCIES, GOLDEN_HASHES, UV, conda, fresh, run, sdist, stage, test, wheel

SUBJECTS = ["bodies", "entities", "events", "geometry", "queries", "scenes", "snapshots", "world"]
SAMPLE = [*(f"tests/{subject}" for subject in SUBJECTS), "tests/arrays/test_batch_equality.py", GOLDEN_HASHES]
SAMPLE_NEEDS = ["hypothesis", "jsonschema", "pillow", "pytest", "shapely"]


def oldest() -> None:
    """The golden hashes hold on the oldest Python that the library supports."""
    test([_install("oldest", _python("python=3.11"), sdist(), "pytest")], GOLDEN_HASHES)


def newest() -> None:
    """The golden hashes hold on the newest Python, with a kernel that is built there."""
    test([_install("newest", _python("python=3.14"), sdist(), "pytest")], GOLDEN_HASHES)


def free_threaded() -> None:
    """Free-threaded Python installs the library, and the golden hashes hold on the twin."""
    python = _install("free-threaded", _python("python-freethreading=3.14"), sdist(), "pytest")
    test([python], GOLDEN_HASHES, kernel=False)


def frozen() -> None:
    """A game that PyInstaller freezes with no flags runs on the kernel, draws and loads scenes."""
    python = _install("frozen", sys.executable, f"{wheel()}[draw]", "pyinstaller")
    folder = fresh("game")
    run(python, "-m", "PyInstaller", stage() / "tests/platforms/game.py", cwd=folder, PYI_LOG_LEVEL="WARN")
    run(folder / "dist/game/game", cwd=folder, SDL_VIDEODRIVER="dummy")


def lower_bounds() -> None:
    """The tests pass with the lowest version that each core dependency may have."""
    lowest = [each.replace(">=", "==") for each in DEPENDENCIES]
    print(*lowest, flush=True)
    python = _install("lower-bounds", _python("python=3.11"), wheel(), *lowest, *SAMPLE_NEEDS)
    test([python], *os.environ.get("TESTS", "").split() or SAMPLE)


def _python(package: str) -> Path:
    return conda("linux-64", package) / "bin" / "python"


def _install(name: str, base: str | Path, *packages: str | Path) -> Path:
    """Install packages in a new environment, and return its Python."""
    folder = fresh(name)
    run(*UV, "venv", "--python", base, folder)
    run(*UV, "pip", "install", "--python", folder / "bin" / "python", *packages)
    return folder / "bin" / "python"
