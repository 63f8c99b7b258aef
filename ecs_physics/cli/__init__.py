"""The `ecs-physics` command. It uses the library's public API alone."""

from ecs_physics.cli.entry import main

__all__ = ["main"]
