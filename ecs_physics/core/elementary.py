"""Sine, cosine, the exponential and length, with the same bits on every system and every version of Python.

The C library's functions round differently from one system to the next, and `math.hypot` from one Python to the
next. These use only the operations that IEEE 754 fixes. The kernel's `elementary.h` does the same, in the same order.
"""

import math

QUARTER_TURN = (1.570796251296997, 7.549789415861596e-08, 5.390302858158119e-15)
"""π/2 as a sum. The first two terms have 24 bits, so their products with a count of quarter turns are exact."""
LN_2 = (0.6931471228599548, 5.7699990475432854e-08)
"""ln 2 as a sum, likewise."""
LARGEST_ANGLE = 8e8
"""Radians. A larger angle has too many quarter turns for those products, and is first reduced by a rounded 2π."""


def cos_sin(angle: float) -> tuple[float, float]:
    """The cosine and the sine of a finite angle in radians, within two units in the last place."""
    if not -LARGEST_ANGLE <= angle <= LARGEST_ANGLE:
        angle = math.fmod(angle, math.tau)
    quarters = int(angle * (2 / math.pi) + (0.5 if angle > 0 else -0.5))
    x = angle - quarters * QUARTER_TURN[0] - quarters * QUARTER_TURN[1] - quarters * QUARTER_TURN[2]
    # Taylor's series, whose first neglected terms are below 1e-17 within an eighth of a turn.
    u = x * x
    uu = u * u
    odd = (-1 / 6 + u * (1 / 120)) + uu * (-1 / 5040 + u * (1 / 362880))
    odd_tail = (-1 / 39916800 + u * (1 / 6227020800)) + uu * (-1 / 1307674368000 + u * (1 / 355687428096000))
    even = (-1 / 2 + u * (1 / 24)) + uu * (-1 / 720 + u * (1 / 40320))
    even_tail = (-1 / 3628800 + u * (1 / 479001600)) + uu * (-1 / 87178291200 + u * (1 / 20922789888000))
    sin = x + x * u * (odd + uu * uu * odd_tail)
    cos = 1 + u * (even + uu * uu * even_tail)
    if quarters & 1:
        cos, sin = 0.0 - sin, cos
    return (0.0 - cos, 0.0 - sin) if quarters & 2 else (cos, sin + 0.0)


def decay(exponent: float) -> float:
    """`exp(-exponent)`, for an exponent that is not negative."""
    if exponent > 700:
        return 0.0
    halvings = int(exponent * (1 / (LN_2[0] + LN_2[1])) + 0.5)
    x = halvings * LN_2[0] - exponent + halvings * LN_2[1]
    total = 1.0
    for order in range(14, 0, -1):
        total = 1 + x * total * (1 / order)
    return math.ldexp(total, -halvings)


def length(x: float, y: float) -> float:
    """The length of the vector (x, y)."""
    return math.sqrt(x * x + y * y)


def distance(a: tuple[float, float], b: tuple[float, float]) -> float:
    """The distance between two points."""
    return length(b[0] - a[0], b[1] - a[1])
