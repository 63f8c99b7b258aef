"""Runs the checks that are named, by default all, and prints a line for each. Any that cannot run is a failure."""

import argparse
import subprocess
import sys

from machines import foreign, native
from machines.workshop import CheckError
from zig_compiler import ZigError

CHECKS = {
    "oldest": native.oldest,
    "newest": native.newest,
    "windows": foreign.windows,
    "aarch64": foreign.aarch64,
    "free-threaded": native.free_threaded,
    "frozen": native.frozen,
    "lower-bounds": native.lower_bounds,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="make machines", description=__doc__)
    parser.add_argument("checks", nargs="*", help=f"any of {', '.join(CHECKS)}")
    names = parser.parse_args().checks or list(CHECKS)
    if unknown := [name for name in names if name not in CHECKS]:
        parser.error(f"there is no check called {unknown[0]}; the checks are {', '.join(CHECKS)}")
    failures = {}
    for name in names:
        print(f"== {name}", flush=True)
        try:
            CHECKS[name]()
        except (CheckError, ZigError, OSError, subprocess.CalledProcessError) as error:
            failures[name] = f"FAILED: {error}"
    for name in names:
        print(f"{name:14} {failures.get(name, 'passed')}")
    return bool(failures)


sys.exit(main())
