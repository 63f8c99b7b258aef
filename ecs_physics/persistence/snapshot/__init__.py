"""Snapshots, their bytes, and copies of a world."""

from ecs_physics.persistence.snapshot.snapshot import Snapshot

__all__ = ["Snapshot"]
