"""The stage of a step that walks the characters. `stage.py` is the place to start reading."""
