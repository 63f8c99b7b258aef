"""Reads the projects of the LDtk level editor."""
