"""Rays, sweeps and overlaps. Nothing here knows the collision matrix."""
