"""Binds characters to their rows in the engine, whose step moves them."""
