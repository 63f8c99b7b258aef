"""Keeps springs stable at any frequency and mass."""

import math
from collections import Counter
from collections.abc import Collection, Iterator

from ecs_physics.components.body import Body
from ecs_physics.components.joints import Joint
from ecs_physics.core.motion import Motion
from ecs_physics.core.vectors import Point

DAMPING_AT_THE_LIMIT = 0.3


def tune_springs(joints: Collection[Joint], dt: float) -> None:
    """Turn each frequency and damping ratio into constants that are stable at this length of the engine's step."""
    springs = [joint for joint in joints if "frequency" in joint._arguments]
    shares = Counter(body for joint in springs for body, _ in _dynamic_ends(joint))
    for joint in springs:
        link, frequency, ratio = joint._live()[0], joint._arguments["frequency"], joint._arguments["damping_ratio"]
        link.rhythm = frequency, ratio
        if not (ends := list(_dynamic_ends(joint))):
            continue
        mass = 1 / sum(1 / body.mass for body, _ in ends)
        # The worst case: all of a body's springs pull together, each at right angles to its lever.
        lightest = 1 / sum(shares[body] * _mobility(body, anchor) for body, anchor in ends)
        stiffest = math.sqrt(lightest / mass) / dt
        omega = min(2 * math.pi * frequency, stiffest)
        if omega == stiffest or any(_mobility(body, anchor) > 1.01 / body.mass for body, anchor in ends):
            # A taut spring also swings its lever, ever faster with the stretch, and would gain energy near the limit.
            ratio = max(ratio, DAMPING_AT_THE_LIMIT * (omega / stiffest) ** 3)
        link.tune_spring(mass * omega**2, mass * math.log1p(2 * ratio * omega * dt) / dt)


def _dynamic_ends(joint: Joint) -> Iterator[tuple[Body, Point]]:
    frame = joint._live()[1]
    for body, anchor in ((joint._a, frame.anchor_a), (joint._b, frame.anchor_b)):
        if body is not None and body._options.motion == Motion.DYNAMIC:
            yield body, anchor


def _mobility(body: Body, anchor: Point) -> float:
    dynamics = body._live().dynamics
    return 1 / dynamics.mass + math.dist(anchor, dynamics.centre) ** 2 / dynamics.moment
