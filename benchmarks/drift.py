"""How far a restored world drifts from one that was never restored. Run it with `python -m benchmarks.drift`."""

import numpy as np

from benchmarks import scenes
from benchmarks.peers import OnEcsPhysics
from ecs_physics import Body, Box, Hinge, Shape, World

SECONDS = 5


def chain():
    world, link = World(), None
    for i in range(20):
        link, above = world.spawn(Body(position=(0.5 * i + 0.25, 0))), link
        world.connect(Hinge(link, above, (0.5 * i, 0)))
    return world


def stack():
    world = World()
    world.spawn(Body("static", position=(0, -0.5)), Shape(Box(60, 1)))
    for i in range(10):
        world.spawn(Body(position=(0, 0.51 + 1.01 * i)), Shape(Box(1, 1)))
    return world


def pile():
    return OnEcsPhysics(scenes.pile(200)).world


CASES = {
    "A swinging chain of 20 hinges, with no contacts": (chain, 0.5),
    "A stack of 10 boxes": (stack, 2),
    "A settled pile of 200": (pile, 15),
    "The same pile while it tumbles": (pile, 0.5),
}


def drift(make, age, *, every_step):
    """The greatest distance between a body and its counterpart, after SECONDS."""
    with make() as restored, make() as plain:
        for world in (restored, plain):
            world.step(count=round(age / world.dt))
        for step in range(round(SECONDS / plain.dt)):
            if every_step or not step:
                restored.restore(restored.snapshot())
            restored.step()
            plain.step()
        return np.linalg.norm(restored.group().positions() - plain.group().positions(), axis=1).max()


if __name__ == "__main__":
    print("| World | Restored once | Restored at every step |\n|---|---|---|")
    for name, (make, age) in CASES.items():
        once, always = (1000 * drift(make, age, every_step=each) for each in (False, True))
        print(f"| {name} | {once:.3g} mm | {always:.3g} mm |")
