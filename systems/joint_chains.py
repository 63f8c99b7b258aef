"""Keeps long or unevenly loaded chains of joints from blowing up.

Pymunk passes a load along a chain by one link in each solver pass, so a chain of n links needs about (2n / pi)²
passes to settle: its burden. It oscillates ever harder once joints correct their error faster than that.
So a chain gets more substeps, and past the most that it can have, a gentler correction.
"""

import math
import statistics
from collections.abc import Collection
from typing import NamedTuple

from ecs_physics.components.body import Body
from ecs_physics.components.joints import Drag, Joint, Slider, Spring, Weld
from ecs_physics.core.motion import Motion
from ecs_physics.core.settings import Settings
from ecs_physics.engine.links import CORRECTION

FEWEST_SUBSTEPS, MOST_SUBSTEPS = 4, 16
SAFETY = 2
TAUT = 25
"""A span bears loads that are not its own, and its tension is many times their weight."""
STIFF_LIMITS = 1.0
"""Radians. A hinge with less room than this is often at a limit."""


class _Chain(NamedTuple):
    joints: set[Joint]
    burden: float
    taut: bool
    """Held at two places, as a bridge is."""


def steady_chains(joints: Collection[Joint], settings: Settings, dt: float) -> int:
    """Set each joint's correction for a step of this length, and return how many substeps that takes."""
    working = [joint for joint in joints if not isinstance(joint, Drag) and _movers(joint)]
    chains = _chains([joint for joint in working if not isinstance(joint, Spring)])
    heaviest = max((chain.burden * (1 + chain.taut) for chain in chains), default=0)
    needed = SAFETY * CORRECTION * dt * heaviest / settings.iterations
    substeps = settings.substeps or (max(math.ceil(min(needed, MOST_SUBSTEPS)), FEWEST_SUBSTEPS) if working else 1)
    for chain in chains:
        bearable = settings.iterations * substeps / (SAFETY * dt * chain.burden * (TAUT if chain.taut else 1))
        for joint in chain.joints:
            joint._live()[0].set_correction(min(CORRECTION, bearable))
    return substeps


def _movers(joint: Joint) -> list[Body]:
    return [body for body in (joint._a, joint._b) if body and body._options.motion == Motion.DYNAMIC]


def _chains(joints: list[Joint]) -> list[_Chain]:
    held_by: dict[Body, list[Joint]] = {}
    for joint in joints:
        for body in _movers(joint):
            held_by.setdefault(body, []).append(joint)
    chains: list[_Chain] = []
    seen: set[Body] = set()
    for start in held_by:
        if start not in seen:
            # The body furthest from any is an end of the longest path.
            members = _distances(next(reversed(_distances(start, held_by))), held_by)
            seen.update(members)
            own = {joint for body in members for joint in held_by[body]}
            chains.append(_Chain(own, _burden(members, held_by), sum(len(_movers(joint)) == 1 for joint in own) > 1))
    return chains


def _burden(members: dict[Body, int], held_by: dict[Body, list[Joint]]) -> float:
    """The length of the longest path, times the whole load against the lightest link that must pass it on."""
    length, masses = max(members.values()), [body.mass for body in members]
    links = [body for body in members if len(held_by[body]) > 1]
    if not links:
        return length
    load = 0.4 * sum(masses) + 0.6 * max(masses)
    burden = load / min(body.mass for body in links)
    # Links that also hold an angle bend as a beam does, and the load then acts on a lever.
    if stiff := [body.moment for body in links if sum(map(_holds_angle, held_by[body])) > 1]:
        lever = length * statistics.fmean(_span(body, held_by[body]) for body in links)
        burden = max(burden, load * lever**2 / min(stiff))
    return length * burden


def _holds_angle(joint: Joint) -> bool:
    limits = joint._arguments.get("limits")
    return isinstance(joint, (Weld, Slider)) or bool(limits and limits[1] - limits[0] < STIFF_LIMITS)


def _span(body: Body, joints: list[Joint]) -> float:
    """About how far a link reaches from one joint to the next."""
    anchors = [
        frame.anchor_a if joint._a is body else frame.anchor_b for joint in joints for frame in joint._live()[1:]
    ]
    return max(math.dist(anchors[0], anchor) for anchor in anchors)


def _distances(start: Body, held_by: dict[Body, list[Joint]]) -> dict[Body, int]:
    """The bodies joined to one, nearest first, each with the number of bodies on the way to it."""
    distances, queue = {start: 1}, [start]
    for body in queue:
        for other in (other for joint in held_by[body] for other in _movers(joint) if other not in distances):
            distances[other] = distances[body] + 1
            queue.append(other)
    return distances
