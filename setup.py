"""Builds the kernel, as tools/build_kernel.py describes. Everything else is in pyproject.toml."""

import sys
from pathlib import Path

from setuptools import setup

sys.path.insert(0, str(Path(__file__).parent / "tools"))

from build_kernel import FREE_THREADED, BuildKernel, kernel_extension

setup(
    ext_modules=[kernel_extension()],
    cmdclass={"build_ext": BuildKernel},
    options={} if FREE_THREADED else {"bdist_wheel": {"py_limited_api": "cp311"}},
)
