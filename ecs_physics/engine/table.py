"""What the kernel knows of each body: one row for each slot."""

import numpy as np

STATIC, KINEMATIC, DYNAMIC = range(3)

ROW = np.dtype(
    [
        ("address", "u8"),
        ("entity", "i8"),
        ("stamp", "i8"),  # The last step in which the body moved, from the previous pose below.
        ("gravity_scale", "f8"),
        ("linear_damping", "f8"),
        ("angular_damping", "f8"),
        ("previous_x", "f8"),
        ("previous_y", "f8"),
        ("previous_angle", "f8"),
        ("motion", "i4"),
        ("spins", "i4"),
    ]
)

EMPTY_ROW = np.zeros((), ROW).item()
