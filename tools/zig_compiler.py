"""Fetches zig, which contains clang, into a temporary folder, and builds an extension with it.

The `ziglang` package is not declared as a build requirement, because an installer gives up altogether when it cannot
get one of those. This module runs the installer itself, so that a failure costs only the kernel. That second run sees
the user's environment variables and configuration files, but not the options on the first one's command line.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from setuptools import Extension

REQUIREMENT = "ziglang==0.17.1"
WINDOWS_TARGETS = {"win-amd64": "x86_64-windows-gnu", "win-arm64": "aarch64-windows-gnu", "win32": "x86-windows-gnu"}

# pip hides itself from a build through PYTHONPATH, which -E ignores. -P keeps the source tree off the path.
PYTHON = [sys.executable, "-E", "-P"]

Command = Sequence[str | Path]


class ZigError(Exception):
    """Zig could not be fetched, or could not build the extension."""


@dataclass(frozen=True)
class Target:
    """The Python that an extension is built for."""

    platform: str
    """As `sysconfig.get_platform` spells it."""
    headers: Sequence[str | Path]
    libraries: Sequence[Path] = ()


def windows_libraries(python: Path, system: Path) -> list[Path]:
    """Return what an extension links against on Windows, given Python's folder and the system's."""
    return [python / "libs" / "python3.lib", *(system / name for name in ("ucrtbase.dll", "ntdll.dll", "kernel32.dll"))]


def _this_python() -> Target:
    platform, headers = sysconfig.get_platform(), [sysconfig.get_path("include"), sysconfig.get_path("platinclude")]
    if platform not in WINDOWS_TARGETS:
        return Target(platform, headers)
    system = Path(os.environ["SYSTEMROOT"], "System32")
    return Target(platform, headers, windows_libraries(Path(sys.base_prefix), system))


def build(extension: Extension, output: Path, target: Target | None = None) -> None:
    """Build the extension as the file `output`, by default for this Python, and leave nothing else behind."""
    target = target or _this_python()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        zig = _fetch(folder)
        run = partial(_run, f"{REQUIREMENT} failed", ZIG_GLOBAL_CACHE_DIR=name, ZIG_LOCAL_CACHE_DIR=name)
        # The objects are numbered, because sources in different folders may share a name.
        objects = {source: folder / f"{number}.o" for number, source in enumerate(extension.sources)}
        compiler: Command = [zig, *_compile_arguments(extension, target)]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(run, ([*compiler, source, "-o", each] for source, each in objects.items())))
        library = folder / output.name  # The linker's by-products stay out of the wheel.
        run([zig, *_link_arguments(library, target), *objects.values()])
        output.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(library, output)


def _fetch(folder: Path) -> Path:
    """Install zig under the folder, with uv if uv started this build and otherwise with pip, and return its program."""
    installer: Command
    if uv := os.environ.get("UV"):
        installer = [uv, "pip", "install", "--python", sys.executable]
    else:
        installer = [*_pip(folder), "install", "--no-user", "--no-compile", "--no-input", "--retries", "2"]
    options: Command = ["--quiet", "--no-deps", "--only-binary", ":all:", "--target", folder / "site"]
    _run(f"{REQUIREMENT} could not be fetched", [*installer, *options, REQUIREMENT])
    return folder / "site" / "ziglang" / ("zig.exe" if os.name == "nt" else "zig")


def _pip(folder: Path) -> Command:
    """Return the command for this Python's pip. If it has none, a new environment under the folder supplies one."""
    if subprocess.run([*PYTHON, "-m", "pip", "--version"], capture_output=True).returncode == 0:
        return [*PYTHON, "-m", "pip"]
    _run(f"there is no pip to fetch {REQUIREMENT}", [*PYTHON, "-m", "venv", folder / "venv"])
    return [folder / "venv" / ("Scripts" if os.name == "nt" else "bin") / "python", "-E", "-P", "-m", "pip"]


def _compile_arguments(extension: Extension, target: Target) -> Command:
    """Return zig's arguments for compiling one source. Left alone, zig would target this very processor."""
    arguments = ["cc", "-c", "-g0", "-mcpu=baseline", "-fPIC", "-fno-stack-protector"]
    if triple := WINDOWS_TARGETS.get(target.platform):
        # Clang would merge a sine and a cosine into `sincos`, which Windows does not have.
        arguments += ["-target", triple, "-fno-builtin-sin", "-fno-builtin-cos"]
    arguments += [f"-I{folder}" for folder in [*extension.include_dirs, *target.headers]]
    arguments += [f"-D{name}={value}" for name, value in extension.define_macros]
    return [*arguments, *extension.extra_compile_args]


def _link_arguments(library: Path, target: Target) -> Command:
    """Return zig's arguments for linking against the C library that Python has already loaded.

    `zig cc -shared` would spend minutes building a C runtime of its own, whose mathematics rounds differently.
    """
    if target.platform in WINDOWS_TARGETS:
        return [
            *("lld-link", "-lldmingw", "-dll", "-noentry", "-nodefaultlib", f"-out:{library}"),
            *("-alternatename:___chkstk_ms=__chkstk", "-include:__chkstk"),  # Large stack frames call this.
            *target.libraries,
        ]
    if target.platform.startswith("macosx"):
        return ["cc", "-shared", "-undefined", "dynamic_lookup", "-o", library]
    return ["ld.lld", "-shared", "-z", "noexecstack", "-o", library]


def _run(failure: str, command: Command, **variables: str) -> None:
    """Run a command with some more environment variables. If it fails, raise `failure` with what it printed."""
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise ZigError(f"{failure}\n{done.stdout}{done.stderr}")
