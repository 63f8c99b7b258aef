"""Time this library against its peers, check that their answers agree, and print a Markdown table."""

import argparse
import gc
import sys
import warnings

import ecs_physics
from benchmarks import table
from benchmarks.agreement import Disagreement
from benchmarks.rows import GROUPS, ROWS
from benchmarks.timing import Effort


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "rows", nargs="*", metavar="ROW", help=f"`race` for the 13 scenes; by default all of: {', '.join(ROWS)}"
    )
    parser.add_argument(
        "--quick", action="store_true", help="a tenth of the sizes, for which the targets are not meant"
    )
    options = parser.parse_args(arguments)
    names = [each for name in options.rows for each in GROUPS.get(name, [name])]
    if unknown := [name for name in names if name not in ROWS]:
        parser.error(f"there is no row {unknown[0]!r}; the rows are {', '.join(ROWS)}")

    warnings.filterwarnings("ignore", "ecs_physics is running without")  # The heading says so.
    effort = Effort(scale=0.1 if options.quick else 1, rounds=15 if ecs_physics.accelerated else 3)
    print(table.heading(effort))
    for name in names or ROWS:
        try:
            for line in ROWS[name](effort):
                print(table.formatted(name, line), flush=True)
        except Disagreement as error:
            sys.exit(f"\nThe answers in row {name!r} DISAGREE, so its times mean nothing: {error}")
        gc.collect()


if __name__ == "__main__":
    main()
