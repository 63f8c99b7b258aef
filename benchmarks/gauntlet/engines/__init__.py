"""A class for each engine builds a scene, steps it at 60 Hz and reads its state.

Each has `step()` and `close()`, and these:

- `masses` is a mass and a moment for each moving body, `state()` a `State`'s numbers and `asleep()` a bool.
- `act(action)` carries out one of the `actions`, or raises `Unsupported`.
- `count_events(stepped)` takes what `step` returned, and counts the touches that began, the entries into sensors and
  the exits from them.
- `rounding` is the error that the engine's floats may gather in a run, in quantities of about 1.
"""

from benchmarks import peers
from benchmarks.gauntlet.engines.on_ecs_physics import OnEcsPhysics

ENGINES = {peers.OURS: OnEcsPhysics}
if peers.BOX2D in peers.ENGINES:
    from benchmarks.gauntlet.engines.on_box2d import OnBox2D

    ENGINES[peers.BOX2D] = OnBox2D
