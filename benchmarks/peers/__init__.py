"""A class for each engine, built from a scene, with the same methods in its quickest ordinary form."""

from importlib.util import find_spec

from benchmarks.peers.on_ecs_physics import OnEcsPhysics
from benchmarks.peers.on_pymunk import OnPymunk

OURS, PYMUNK, BOX2D = "ours", "pymunk", "Box2D"

ENGINES = {OURS: OnEcsPhysics, PYMUNK: OnPymunk}
if find_spec("pyb2d3"):
    from benchmarks.peers.on_box2d import OnBox2D

    ENGINES[BOX2D] = OnBox2D


def build(scene, names=ENGINES, steps=0):
    """The scene on each engine, by name, after some steps."""
    engines = {name: ENGINES[name](scene) for name in names}
    for engine in engines.values():
        for _ in range(steps):
            engine.step()
    return engines
