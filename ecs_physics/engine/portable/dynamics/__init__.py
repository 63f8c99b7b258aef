"""Moves the bodies under their forces, contacts and joints. `step.py` calls all the rest."""
