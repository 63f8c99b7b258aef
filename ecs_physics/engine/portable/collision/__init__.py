"""Finds where pieces touch, and keeps fast bodies from passing through each other."""
