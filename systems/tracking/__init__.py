"""Keeps the components that a game tracks, and their entities, in snapshots."""
