"""The kernel's twin in plain Python, for where there is no compiler and as the kernel's oracle in tests.

Each expression is written in the same order as in C, so that both round alike. The C files explain the algorithms.
"""

from ecs_physics.engine.portable.contact_state import ContactState
from ecs_physics.engine.portable.creation import Creation
from ecs_physics.engine.portable.joints import JointTallies
from ecs_physics.engine.portable.rays import RayLoops
from ecs_physics.engine.portable.sweep import SweepLoops


class PortableKernel(Creation, ContactState, JointTallies, RayLoops, SweepLoops):
    """Implements `protocol.Kernel`."""
