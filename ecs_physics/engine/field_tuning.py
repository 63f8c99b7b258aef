"""The constants of fields, which the kernel gets as it does those of `tuning.py`."""

STIFFEST_FIELD = 0.5
"""The most that a field's stiffness, divided by a body's mass, comes to in an engine step: (omega dt)^2."""
SOFTENED_FIELD = 0.1
"""What added inertia brings a far greater (omega dt)^2 down to. There, a float that tilts can be damped critically."""
WATERLINE_DEPTH = 0.0625
"""A light body's waterline is measured as a strip that is this many times g dt^2 deep."""
