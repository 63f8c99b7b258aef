"""`python -m ecs_physics` is the `ecs-physics` command."""

import sys

from ecs_physics.cli import main

if __name__ == "__main__":
    sys.exit(main())
