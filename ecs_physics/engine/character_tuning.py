"""The constants of characters, which the kernel gets as it does those of `tuning.py`. Lengths are in metres."""

DEFAULT_STEP_HEIGHT = DEFAULT_SNAP = 0.3
DEFAULT_PUSH_FORCE = 500.0

# What a character feels.
SKIN = 0.005
"""The gap that a character keeps to everything, so that it never catches."""
FOOTHOLD_FACING = 0.5
"""A one-way shape holds a character where its normal has this much of its direction.

It is more than for dynamic bodies, or a capsule would walk into the end of a platform at knee height.
"""
HEADROOM = 0.25
"""This is more than a dynamic floor can gain on its rider in one step, by setting off or by stopping dead."""
BULLET_SPEED = 10.0
"""Metres a second. A faster bullet is no obstacle: its own sweep will stop it at the character."""
RESTING_DEPTH = 0.01
"""A pushed body only grazes what it would overlap no more deeply than it rests in something, up to this."""
TELEPORT_DISTANCE = 1e-3
"""A character that is further than this from where its last step left it has been taken off its ground."""
ALIKE_FACING = 0.7
"""Two directions are much the same if their dot product is above this."""
PILED_SHARE = 0.5
"""Two characters are piled if their middles are nearer than this share of the sum of their inner radii."""
MOST_PILED = 3
"""A character that is piled with this many older ones, which are not buried, is buried."""
SLICE_TRAVEL = 0.5
"""A step is cut into slices in which no solid moves further than this share of a character's inner radius."""
MOST_SLICES = 1024

# Its moves.
MOST_SLIDES = 5
MOST_ESCAPES = 4
"""How many more times a character tries to get free before it counts as crushed."""
CEILING_FACING = 0.7
"""A surface whose normal has this much of straight down ends a jump. A character slides along any other."""
BRUSHING = 0.05
"""The sine of the angle within which a character walks on under a dynamic body that lies on it."""
CREEP_SPEED = 0.1
"""Metres a second. A crate that comes back any faster is stopped, and does not shove the character."""
STEEPEST_CLIMB = 8.0
"""The riders of a character are asked for at most this much headroom for each unit that it walks."""

# Its momentum.
KNOCK_FADE = 8.0
"""A rate per second: 2% of a knock-back is left after half a second."""
FADED_SPEED = 0.01
"""Metres a second. A velocity that has faded below this is dropped."""
WEAKEST_GRAVITY = 1e-100
"""World units a second squared. Any less has no direction, as its square is lost."""
SAME_FORCE = 1e-6
"""A force that has changed by less than this share since the last step is steady."""
TETHER_PASSES = 16

# The bodies around it.
DEBRIS_GYRATION = 0.2
"""The radius of gyration of a square half a metre wide."""
ROLLER_GYRATION = 0.45
"""The radius of gyration of a square a little over a metre wide."""
ROLLER_SPEED = 0.1
"""Metres a second. A body rolls if its spin has this speed at its radius of gyration."""
MOST_BETWEEN = 4
"""How many loose bodies in a row are looked through, for what carries or drives them."""
BEHIND_FACING = 0.5
"""A contact is in a direction if its normal has this much of it."""
GENTLE_HOP = 1.0
"""Metres a second. A hop up or down a step that is no faster does no harm to the bodies beside it."""

# Pushing.
MOST_PUSHES = 3
"""How many times in a step a character pushes what it has met and walks again."""
MOST_CONVOY_SWEEPS = 48
"""What lies beyond this many is left to the solver."""
MOST_CONVOY_TURNS = 3
PUSH_GLANCING = 0.1
"""The sine of the angle below which a body only slides along a dynamic one, and does not push it."""
PUSH_WEDGING = 0.4
"""A body is jammed if the first push has less than this share of the speed of its way out, or it would be shot out."""
MOST_RESISTANCE = 120.0
"""Metres a second squared. To lean any harder on a light body would shoot it off once it came loose."""
STALLED_PUSH = 0.01
"""Metres a second. A body that a push moves no faster than this has not given way."""
SLIGHT_SHARE = 0.1
"""A member with less than this share of a convoy's mass is slowed to its pace, or it would sink into the next."""
LAG_HALVINGS = 24

# Weight.
WEIGHT_SHARING = 8.0
"""Floors share a weight while they are within this many g dt² of the feet. Less would make it rock between them."""
LEAST_WEIGHT_SHARING = 0.04
"""The least that this distance comes to in a short step."""
MOST_BURDEN = 500.0
"""A body without joints bears at most this many times its own mass, or it would spring up once it was relieved."""
MOST_BURDEN_BELOW = 100.0
"""It also bears at most this many times the mass of a loose body that it rests on, for the same reason."""
BALLAST_FADE = 0.3
"""The share of its ballast that a relieved body keeps for another step, without the weight.

The solver starts from the last step's impulses, and those of a loaded body would shoot the bare one off.
"""
SAME_SURFACE = 0.9
"""If the cosine between a normal and one of the last step is above this, to meet that surface is no new hit."""
