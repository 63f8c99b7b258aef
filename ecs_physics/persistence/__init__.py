"""Snapshots and scene files."""
