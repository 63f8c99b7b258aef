"""The components that hold two bodies together."""

from ecs_physics.components.joints.distance import Rod, Rope, Spring
from ecs_physics.components.joints.drag import Drag
from ecs_physics.components.joints.gear import Gear
from ecs_physics.components.joints.hinge import Hinge
from ecs_physics.components.joints.joint import JOINT_KINDS, Joint
from ecs_physics.components.joints.motor import Motor
from ecs_physics.components.joints.pulley import Pulley
from ecs_physics.components.joints.slider import Slider
from ecs_physics.components.joints.tire import Tire
from ecs_physics.components.joints.weld import Weld
from ecs_physics.components.joints.wheel import Wheel

__all__ = [
    "JOINT_KINDS",
    "Drag",
    "Gear",
    "Hinge",
    "Joint",
    "Motor",
    "Pulley",
    "Rod",
    "Rope",
    "Slider",
    "Spring",
    "Tire",
    "Weld",
    "Wheel",
]
