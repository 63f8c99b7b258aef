"""What many tests need."""

import subprocess
import sys
from pathlib import Path

from ecs_physics import (
    Body,
    Box,
    Capsule,
    Chain,
    Circle,
    LayerMembership,
    Polygon,
    Segment,
    Shape,
    TileGrid,
    Triangle,
    World,
)

LOOSE = [
    Circle(0.5),
    Box(1, 0.6),
    Capsule((-0.4, 0), (0.4, 0.1), 0.25),
    Triangle((0, 0), (1, 0), (0.2, 0.9)),
    Polygon([(0, 1), (0.5, 1), (0.5, 0.5), (1, 0.5), (1, 0), (0, 0)]),
    Segment((-0.6, 0), (0.6, 0.2)),
    Chain([(-0.8, 0.3), (-0.2, 0), (0.3, 0.1), (0.8, 0.6)]),
    TileGrid([[1, 1, 1], [1, 0, 1]], size=(0.4, 0.4)),
]
"""One geometry of each kind, about a metre across."""


def put(world, geometry, position=(0, 0), layer=None, motion="static", **material):
    member = [LayerMembership(layer)] if layer else []
    return world.spawn(Body(motion, position=position), Shape(geometry, **material), *member)


def weight(world, position, mass=1, **options):
    return world.spawn(Body(position=position, mass=mass, **options), Shape(Circle(0.1)))


def stack(**settings):
    """A world in which two boxes have come to rest on a floor, and those three bodies from the lowest up."""
    world = World(**settings)
    floor = put(world, Box(20, 1), (0, -0.5))
    low, high = (put(world, Box(1, 1), (0, y), motion="dynamic") for y in (0.5, 1.5))
    world.step(count=90)
    return world, floor, low, high


def pairs(contacts):
    return [(contact.a, contact.b) for contact in contacts]


def run(world, steps):
    """The contacts that began, and those that ended."""
    events = world.step(count=steps)
    return events.began, events.ended


def run_script(script, *arguments):
    """Run Python code in a process of its own, which can import the modules of this folder."""
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True)
