"""Builds the kernel with the machine's C compiler, or else with zig, or else leaves the work to the portable twin."""

import os
import re
import sys
import sysconfig
from pathlib import Path

from setuptools import Extension
from setuptools.command.build_ext import build_ext
from setuptools.errors import BaseError, CCompilerError

import zig_compiler

KERNEL_FOLDER = Path("ecs_physics/engine/kernel")

# The kernel must round exactly as the twin does. -fno-fast-math resets the two flags after it, so it goes before them.
FLAGS = [
    "-O3",
    "-fno-tree-vectorize",  # The loops are short, and those that gain by vectors are written with them.
    "-ftree-slp-vectorize",
    "-fno-wrapv",
    "-fno-fast-math",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fno-strict-aliasing",
    "-fvisibility=hidden",
    "-std=gnu11",
]

# GCC's vectoriser fuses the multiplies and adds of a rotation despite -ffp-contract=off, if the target lets it.
# Some distributions' compilers have such a target by default.
NO_FUSING = ["-mno-fma", "-mno-fma4", "-mno-avx512f"]

# These flags of a user's change the arithmetic even when ours follow them, so they are dropped.
# Some also link in code that makes the whole process flush tiny numbers to zero.
UNSAFE_FLAG = re.compile(
    r"-Ofast|-ffast-math|-funsafe-math-optimizations|-fsingle-precision-constant|-m(arch|cpu|fpmath)=.*|-mpc\d+|-mdaz-ftz"
)

FREE_THREADED = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))


def kernel_extension(platform: str = sysconfig.get_platform()) -> Extension:
    """Describe the kernel, which is every C file under its folder. One build serves Python 3.11 and all later ones."""
    return Extension(
        ".".join([*KERNEL_FOLDER.parts, "_native"]),
        sources=sorted(path.as_posix() for path in KERNEL_FOLDER.rglob("*.c")),
        depends=sorted(path.as_posix() for path in KERNEL_FOLDER.rglob("*.h")),
        include_dirs=[KERNEL_FOLDER.as_posix()],
        define_macros=[("Py_LIMITED_API", "0x030B0000")],
        extra_compile_args=[*(NO_FUSING if platform == "linux-x86_64" else []), *FLAGS],
        py_limited_api=True,
        optional=True,
    )


class BuildKernel(build_ext):
    """This command stands in for `build_ext`. A kernel that cannot be built is a warning, and the install goes on."""

    def copy_extensions_to_source(self) -> None:
        """Put the new kernel in an editable install, and leave no older one there if this build made none."""
        for extension in self.extensions:
            Path(self.get_ext_fullpath(extension.name)).unlink(missing_ok=True)
        super().copy_extensions_to_source()

    def build_extension(self, extension: Extension) -> None:
        """Try each compiler in turn."""
        output = Path(self.get_ext_fullpath(extension.name))
        output.unlink(missing_ok=True)  # An earlier build may have had other sources or flags.
        if obstacle := self._obstacle():
            self._warn_of_twin(obstacle)
        elif not self._build_with_own_compiler(extension):
            try:
                zig_compiler.build(extension, output)
            except (zig_compiler.ZigError, OSError) as error:
                self._warn_of_twin(str(error))

    def _obstacle(self) -> str | None:
        """Say why no compiler need be tried, if that is so."""
        if os.environ.get("ECS_PHYSICS_KERNEL") == "0":
            return "ECS_PHYSICS_KERNEL=0 turns it off"
        if FREE_THREADED:
            return "free-threaded Python has no limited API"
        if not Path(sysconfig.get_path("include"), "Python.h").exists():
            return "Python's headers are not installed"
        return None

    def _build_with_own_compiler(self, extension: Extension) -> bool:
        """Build with the compiler that setuptools chose, and say whether that worked."""
        if sys.platform == "win32":
            return False  # MSVC has no vector extensions.
        for name in ("compiler_so", "linker_so"):
            safe = [word for word in getattr(self.compiler, name) if not UNSAFE_FLAG.fullmatch(word)]
            self.compiler.set_executable(name, safe)
        try:
            super().build_extension(extension)
        except (BaseError, CCompilerError, OSError) as error:
            self.warn(f"the C compiler did not build the kernel, so zig will be fetched to try: {error}")
            return False
        return True

    def _warn_of_twin(self, reason: str) -> None:
        self.warn(f"ecs_physics will run on its slow portable twin, because the kernel was not built: {reason}")
