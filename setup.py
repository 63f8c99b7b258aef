"""Builds the kernel. Everything else is in pyproject.toml."""

import sys
from glob import glob

from setuptools import Extension, setup

# Fused multiply-adds would round differently from the portable twin.
FLAGS = (
    ["/fp:precise"]
    if sys.platform == "win32"
    else ["-O2", "-ffp-contract=off", "-fno-math-errno", "-fvisibility=hidden"]
)

setup(
    ext_modules=[
        Extension(
            "ecs_physics.engine.kernel._native",
            sources=sorted(glob("ecs_physics/engine/kernel/*.c")),
            depends=sorted(glob("ecs_physics/engine/kernel/*.h")),
            define_macros=[("Py_LIMITED_API", "0x030B0000")],
            extra_compile_args=FLAGS,
            py_limited_api=True,
            optional=True,
        )
    ],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
