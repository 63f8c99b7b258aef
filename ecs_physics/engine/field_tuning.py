"""The constants of fields, which the kernel gets as it does those of `tuning.py`."""

STIFFEST_FIELD = 0.5
"""The most that a field's stiffness, divided by a body's mass, comes to in an engine step: (omega dt)^2."""
SOFTENED_FIELD = 0.1
"""What added inertia brings a far greater (omega dt)^2 down to. There, a float that tilts can be damped critically."""
WATERLINE_DEPTH = 0.0625
"""A light body's waterline is measured as a strip that is this many times g dt^2 deep."""
FINEST_SLICE = 0.005
"""A body crosses the edge of a gravity field in slices of this many metres, and a fluid's in none that are finer."""
MOST_SLICES = 128
"""An engine step in which a body crosses the edge of a field is cut into no more slices than this."""
