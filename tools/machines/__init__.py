"""Checks the library on other Pythons and systems, from Linux on x86-64. `make machines` runs it."""
