"""The package as users get it, outside the checkout. Its dependencies are borrowed from this environment.

The tests that build with zig or on another Python fetch packages, so they need the package index.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from ecs_physics.engine import chipmunk

ROOT = Path(__file__).parents[2]
KERNEL = Path("ecs_physics/engine/kernel")
PIP = [sys.executable, "-m", "pip", "install", "--verbose", "--no-deps", "--no-cache-dir", "--no-compile"]
UV = [sys.executable, "-m", "uv"]
BORROWED = [sysconfig.get_path("purelib"), sysconfig.get_path("platlib")]
NO_COMPILER = {"CC": "no-such-compiler"}

pytestmark = pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")

# Prints a hash of a short run and of some queries. The tiny number is lost if loading the kernel changed the rounding.
RESULTS = """
import hashlib
import numpy as np
from ecs_physics import Body, Box, Circle, Shape, World

world = World()
world.spawn(Body("static", angle=0.1), Shape(Box(20, 1)))
for i in range(6):
    world.spawn(Body(position=(0.1 * i, 1.2 + i), angle=0.3 * i), Shape(Box(0.7, 0.5) if i % 2 else Circle(0.3)))
world.step(count=60)
scan = world.scan((2, 3), np.linspace(0, 6, 200), 10)
casts = [world.shape_cast(Box(0.3, 0.2), (x / 7, 9), (0, -1), angle=x).point for x in range(20)]
queries = scan.distance.tobytes() + scan.normal.tobytes() + repr(casts).encode()
print(world.state_hash(), hashlib.sha256(queries).hexdigest(), float("1e-308") / 4 > 0)
"""

# Prints how far the counts of references to None, True and False fall during many calls of the kernel.
LOST_REFERENCES = """
import gc, os, sys
import ecs_physics
from ecs_physics import Body, Box, Circle, Shape, World

assert ecs_physics.accelerated and sys.version_info[:2] == (3, 11)
world = World()
world.spawn(Body("static"), Shape(Box(20, 1)))
ball = world.spawn(Body(position=(0, 1)), Shape(Circle(0.5)))
group = world.group([ball])

def play(rounds):
    for _ in range(rounds):
        for _ in range(40):
            group.set_velocities((0, -1))
            world.step()
            world.raycast((0, 5), (0, -5))
            world.raycast((0, 5), (0, 9))
            world.raycast([0, 5], [0, 9])
        group.positions()
        world.raycast_all((0, 5), (0, -5))
        world.raycast_many([(0, 5)], [(0, -5)])
        world.scan((0, 5), [0, -1.5], 10)
        world.shape_cast(Circle(0.1), (0, 5), (0, 9))
        world.overlap(Circle(1))
        world.query_point((0, 0))
        world.nearest((0, 5), 1)
        world.destroy(world.spawn(Body(position=(5, 5)), Shape(Circle(0.5))))
        world.restore(world.snapshot())
        World().close()

def counts():
    sys._clear_type_cache()  # Its empty entries refer to None.
    gc.collect()
    return [sys.getrefcount(each) for each in (None, True, False)]

spare = [None, True, False] * 1_000_000  # With these, a faulty kernel gives a count instead of a crash.
play(10)
before = counts()
play(500)
after = counts()
print(*(max(old - new, 0) for old, new in zip(before, after)), flush=True)
os._exit(0)
"""

EMPTY_KERNEL = """
#include <Python.h>
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_native"};
PyMODINIT_FUNC PyInit__native(void) { return PyModuleDef_Init(&module); }
"""


def run(*command, cwd=None, **variables):
    """Run a command and return all that it printed. `UV` is dropped, since it would make pip's builds call uv."""
    environment = {name: value for name, value in os.environ.items() if name not in ("ECS_PHYSICS_KERNEL", "UV")}
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=environment | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def run_installed(target, *arguments):
    """Without `site`, the editable install of the checkout is out of reach."""
    path = os.pathsep.join([str(target), *BORROWED])
    return run(sys.executable, "-S", "-W", "ignore", *arguments, cwd=target.parent, PYTHONPATH=path)


def libraries_in(target):
    return [path for path in (target / KERNEL).glob("_native*") if path.suffix != ".pyi"]


def check_installed(target, results, *, kernel):
    report = "import ecs_physics as e; print(e.accelerated); print(e.__file__)" + RESULTS
    expected = [str(kernel), str(target / "ecs_physics" / "__init__.py"), results]
    assert run_installed(target, "-c", report).splitlines() == expected
    assert (target / "ecs_physics" / "py.typed").exists()
    assert {each.name for each in target.iterdir() if "-" not in each.name} <= {"ecs_physics", "bin", ".lock"}
    assert len(libraries_in(target)) == kernel


@pytest.fixture(scope="module")
def results():
    """What the checkout's own build computes."""
    return run(sys.executable, "-W", "ignore", "-c", RESULTS).strip()


@pytest.fixture
def source(tmp_path):
    """A repository of the working tree as it is now, so that changes are tested before they are committed."""
    folder = tmp_path / "source"
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if name and os.path.lexists(ROOT / name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    run("git", "init", "--quiet", cwd=folder)
    commit(folder)
    return folder


def commit(folder):
    run("git", "add", "--all", cwd=folder)
    settings = "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"
    run("git", *settings, "commit", "--quiet", "--no-verify", "--message", "Test", cwd=folder)


def add_nested_sources(source):
    """Add two files of one name in subfolders, one of which needs the other, and a header that both include."""
    files = {
        "one/nested.h": "int nested_one(void), nested_two(void);\n",
        "one/nested.c": '#include "one/nested.h"\nint nested_one(void) { return nested_two(); }\n',
        "two/deeper/nested.c": '#include "one/nested.h"\nint nested_two(void) { return nested_one != 0; }\n',
    }
    for name, text in files.items():
        (source / KERNEL / name).parent.mkdir(parents=True, exist_ok=True)
        (source / KERNEL / name).write_text(text)
    commit(source)


def has_nested_sources(target):
    (library,) = libraries_in(target)
    return sys.platform == "win32" or all(name in library.read_bytes() for name in (b"nested_one", b"nested_two"))


def test_a_wheel_built_from_the_sdist_of_a_checkout_without_links_and_with_reckless_flags(tmp_path, source, results):
    add_nested_sources(source)
    run("git", "clone", "--quiet", "-c", "core.symlinks=false", source, tmp_path / "clone")
    flags = "-march=native -Ofast -ffast-math -funsafe-math-optimizations -ffp-contract=fast"
    build = sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", tmp_path / "clone"
    assert "zig will be fetched" not in run(*build, cwd=tmp_path, CFLAGS=flags)
    (wheel,) = (tmp_path / "dist").glob("*-abi3-*.whl")
    site = tmp_path / "site"
    run(*PIP, "--target", site, wheel)
    check_installed(site, results, kernel=True)
    assert has_nested_sources(site)
    assert "stale" in run_installed(site, "-m", "ecs_physics", "demo").lower()
    assert "bodies" in run_installed(site, "-m", "ecs_physics", "schema")


def test_pip_builds_a_git_url_without_a_compiler(tmp_path, source, results):
    add_nested_sources(source)
    run(*PIP, "--target", tmp_path / "site", f"git+{source.as_uri()}", **NO_COMPILER)
    check_installed(tmp_path / "site", results, kernel=True)
    assert has_nested_sources(tmp_path / "site")


def test_uv_builds_an_editable_install_with_a_compiler_that_fails(tmp_path, source, results):
    """The test above shows that zig builds the real kernel, so this one saves time with an empty module."""
    for path in (source / KERNEL).rglob("*.c"):
        path.unlink()
    (source / KERNEL / "empty.c").write_text(EMPTY_KERNEL)
    run(*UV, "venv", "--python", sys.executable, tmp_path / "venv")
    python = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin") / "python"
    run(*UV, "pip", "install", "--python", python, "--no-deps", "--editable", source, CFLAGS="--no-such-option")
    report = f"import sys; sys.path += {BORROWED}; import ecs_physics.engine.kernel._native as n; print(n.__file__)"
    found = run(python, "-I", "-W", "ignore", "-c", report + RESULTS, ECS_PHYSICS_KERNEL="0").splitlines()
    assert found == [*map(str, libraries_in(source)), results]


def offer_broken_zig(folder):
    """Write a wheel that passes for the pinned `ziglang`, and whose compiler always fails."""
    version = run(sys.executable, "-c", "from zig_compiler import *; print(REQUIREMENT)", cwd=ROOT / "tools")
    version = version.strip().partition("==")[2]
    with zipfile.ZipFile(folder / f"ziglang-{version}-py3-none-any.whl", "w") as wheel:
        program = zipfile.ZipInfo("ziglang/zig")
        program.external_attr = 0o100755 << 16
        wheel.writestr(program, "#!/bin/sh\necho this zig is broken\nexit 1\n")
        info = f"ziglang-{version}.dist-info"
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: ziglang\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_the_twin_is_installed_when_zig_cannot_be_fetched(tmp_path, source, results, installer):
    install = PIP if installer == "pip" else [*UV, "pip", "install", "-v", "--no-deps", "--python", sys.executable]
    offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path), "UV_OFFLINE": "1", "UV_NO_CACHE": "1"}
    log = run(*install, "--no-build-isolation", "--target", tmp_path / "site", source, **NO_COMPILER, **offline)
    assert "could not be fetched" in log
    check_installed(tmp_path / "site", results, kernel=False)


def build_in_place(source, *, prelude="", **variables):
    """Build over an older kernel, as an editable install does, check that no kernel is left, and return the log."""
    (source / KERNEL / "_native.abi3.so").write_text("an older kernel")
    script = f"{prelude}\nimport runpy; runpy.run_path('setup.py')"
    log = run(sys.executable, "-c", script, "build_ext", "--inplace", cwd=source, **variables)
    assert "portable twin" in log and not list(source.rglob("_native*.so"))
    return log


posix_only = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX system")


@posix_only
def test_the_build_goes_on_when_zig_fails(tmp_path, source):
    offer_broken_zig(tmp_path)
    assert "this zig is broken" in build_in_place(source, **NO_COMPILER, PIP_NO_INDEX="1", PIP_FIND_LINKS=str(tmp_path))


@posix_only
def test_nothing_is_fetched_without_pythons_headers(source):
    prelude = "import sysconfig; sysconfig._INSTALL_SCHEMES[sysconfig.get_default_scheme()]['include'] = 'nowhere'"
    log = build_in_place(source, prelude=prelude)
    assert "headers are not installed" in log and "zig" not in log.replace(str(source), "")


@posix_only
def test_nothing_is_built_or_fetched_with_the_kernel_turned_off(source):
    log = build_in_place(source, ECS_PHYSICS_KERNEL="0")
    assert "turns it off" in log and "zig" not in log.replace(str(source), "")


def find_python(minors):
    """A Python with headers, of the first of these minor versions that is here, on PATH, in pyenv or in uv."""
    homes = [Path(run(*UV, "python", "dir", NO_COLOR="1").strip())]
    if shutil.which("pyenv"):
        homes.append(Path(run("pyenv", "root").strip(), "versions"))
    for minor in minors:
        name = f"python3.{minor}"
        check = (
            f"import os, sys, sysconfig as s; assert sys.version_info[:2] == (3, {minor}); "
            "assert not s.get_config_var('Py_GIL_DISABLED') and os.path.exists(s.get_path('include') + '/Python.h')"
        )
        for python in [sys.executable, shutil.which(name), *(p for home in homes for p in home.glob(f"*/bin/{name}"))]:
            if python and subprocess.run([python, "-I", "-c", check], capture_output=True).returncode == 0:
                return python
    return None


def test_a_kernel_built_on_a_newer_python_keeps_the_reference_counts_of_3_11(tmp_path, source):
    """From 3.12 on, None, True and False are immortal, and the headers' macros return them without a reference."""
    old, new = find_python([11]), find_python(range(12, 20))
    if not (old and new):
        pytest.skip(f"needs Python {'3.12 or later' if old else '3.11'} with its headers, on PATH, in pyenv or in uv")
    run(*UV, "build", "--wheel", "--python", new, "--out-dir", tmp_path / "dist", source)
    (wheel,) = (tmp_path / "dist").glob("*-cp311-abi3-*.whl")
    site = tmp_path / "site"
    borrowing = old == sys.executable
    run(*UV, "pip", "install", "--python", old, "--target", site, wheel, *["--no-deps"] * borrowing)
    path = os.pathsep.join([str(site), *BORROWED * borrowing])
    lost = run(old, "-S", "-c", LOST_REFERENCES, cwd=tmp_path, PYTHONPATH=path)
    assert lost.split() == ["0", "0", "0"]


def test_the_oldest_pymunk_that_is_allowed_is_the_one_that_is_tested():
    (oldest,) = re.findall(r'^dependencies = .*"pymunk>=([\d.]+),', (ROOT / "pyproject.toml").read_text(), re.MULTILINE)
    assert f"PYMUNK ?= {oldest}.0\n" in (ROOT / "Makefile").read_text()
    assert f"pymunk=={oldest}.0" in (ROOT / ".github/workflows/ci.yml").read_text()
    assert f"pymunk>={oldest}," in chipmunk.REMEDY
