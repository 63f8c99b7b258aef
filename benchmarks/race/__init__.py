"""Thirteen scenes in which a step races Box2D's. Most are equivalents of the scenes of Box2D's own benchmark."""
