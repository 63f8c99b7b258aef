"""Walks characters through a level."""
