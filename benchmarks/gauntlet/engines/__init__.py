"""A class for each engine builds a scene, steps it at 60 Hz and reads its state.

Each has `step()`, `step_with_events()`, `close()`, `masses` (a mass and a moment for each moving body) and `state()`
(x, y, angle, the velocity's x and y, and spin for each).
"""

from benchmarks import peers
from benchmarks.gauntlet.engines.on_ecs_physics import OnEcsPhysics

ENGINES = {peers.OURS: OnEcsPhysics}
if peers.BOX2D in peers.ENGINES:
    from benchmarks.gauntlet.engines.on_box2d import OnBox2D

    ENGINES[peers.BOX2D] = OnBox2D
