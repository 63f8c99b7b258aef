"""Behaviour, a system to a file."""
