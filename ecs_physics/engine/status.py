"""The bits of a body's status, in the kernel and the twin. They are a cache, and no snapshot holds them."""

# These follow the body's row.
ACTIVE = 1 << 0
"""The body is kinematic, or is dynamic and awake."""
MOVABLE = 1 << 1
"""The body is dynamic and awake."""
ASLEEP = 1 << 2
JOINTED = 1 << 3
"""The body is dynamic and has a joint."""
BULLET = 1 << 4
DAMPED = 1 << 5
RAISED = 1 << 6
"""The body's `effort_level` is above 0."""
LIVELY = 1 << 7
"""A solid piece of the body bounces well."""
CROSSES = 1 << 8
"""The body has a sensor, or is a kinematic bullet."""
WATCHING = 1 << 9
"""The body is static, and has a sensor that has just been disturbed."""
LASTING = (1 << 10) - 1

# These are for one engine step.
STARTED = 1 << 10
"""The body's pose and velocity at the start of the step have been noted."""
IN_SOLVER = 1 << 11
PUSHED = 1 << 12
"""A contact has pushed the body."""
COUPLED = 1 << 13
"""Something that moves has pushed the body."""
SUNK = 1 << 14
"""The body's `sunk` is set."""
SPEEDY = 1 << 15
"""The body moves far enough to be swept against static bodies."""
BRISK = 1 << 16
"""The body moves far enough to be swept against dynamic bodies."""
MUST_SWEEP = 1 << 17
"""The solver has left one of the body's contacts to a sweep."""
TO_SWEEP = 1 << 18
"""The body is in the list of those to sweep."""
REROUTED = 1 << 19
"""The body's path is not the one that the solver gave it."""
CHANGED = 1 << 20
"""The last round of encounters has changed the body's path."""
BACKED = 1 << 21
"""The body's `backing` is set."""
SUPPORTED = 1 << 22
"""A contact pushed the body in the last step."""
RAN_AWAY = 1 << 23
CROWDED = 1 << 24
"""The body has a contact with another movable one."""
ROLLING = 1 << 25
"""The body rolls on a wall, on a round piece that is off its centre of mass."""
LAGGING = 1 << 26
"""The body has time to make up."""
OUT_OF_STEP = 1 << 27
"""The body has a contact with a moving one that has another time to make up, or none."""
IMMERSED = 1 << 28
"""The body displaces some fluid."""
