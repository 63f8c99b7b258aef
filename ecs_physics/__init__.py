"""A 2D physics world on esper, pymunk and numpy. Start with `World`."""

from ecs_physics.arrays.batch.batch import Batch
from ecs_physics.arrays.body_group import BodyGroup
from ecs_physics.arrays.character_group import CharacterGroup
from ecs_physics.arrays.joint_group import JointGroup
from ecs_physics.components.body import Body
from ecs_physics.components.character import Character
from ecs_physics.components.events import Contact, Events
from ecs_physics.components.joints import (
    Drag,
    Gear,
    Hinge,
    Joint,
    Motor,
    Pulley,
    Rod,
    Rope,
    Slider,
    Spring,
    Tire,
    Weld,
    Wheel,
)
from ecs_physics.components.layer_membership import LayerMembership
from ecs_physics.components.shape import Shape
from ecs_physics.components.user_data import UserData
from ecs_physics.core import released_pickles as _released_pickles
from ecs_physics.core.errors import (
    FilterError,
    ForeignHandleError,
    GeometryError,
    InvalidValueError,
    LayerError,
    PhysicsError,
    SceneError,
    SimulationError,
    StaleHandleError,
)
from ecs_physics.core.fields import Fluid, Gravity
from ecs_physics.core.geometry import (
    Box,
    Capsule,
    Chain,
    Circle,
    Geometry,
    Polygon,
    Segment,
    TileGrid,
    Triangle,
    point_in_triangle,
    points_in_triangle,
)
from ecs_physics.core.layers import Layer
from ecs_physics.core.motion import Motion
from ecs_physics.core.vectors import Vec2
from ecs_physics.engine.kernel import accelerated
from ecs_physics.persistence.snapshot import Snapshot
from ecs_physics.systems.collision.materials import LayerMaterial
from ecs_physics.systems.collision.system import CollisionSystem
from ecs_physics.systems.query.filters import QueryFilter
from ecs_physics.systems.query.hits import Hit, Hits
from ecs_physics.systems.query.system import QuerySystem
from ecs_physics.world import World

_released_pickles.register_aliases()

__version__ = "0.2.0"

BatchBodyGroup = BodyGroup
"""Another name for `BodyGroup`, which serves a world and a batch alike."""
BatchJointGroup = JointGroup
"""Another name for `JointGroup`, which serves a world and a batch alike."""

__all__ = [
    "Batch", "BatchBodyGroup", "BatchJointGroup", "Body", "BodyGroup", "Box", "Capsule", "Chain", "Character",
    "CharacterGroup", "Circle", "CollisionSystem", "Contact", "Drag", "Events", "FilterError", "Fluid",
    "ForeignHandleError", "Gear", "Geometry", "GeometryError", "Gravity", "Hinge", "Hit", "Hits", "InvalidValueError",
    "Joint", "JointGroup", "Layer", "LayerError", "LayerMaterial", "LayerMembership", "Motion", "Motor", "PhysicsError",
    "Polygon", "Pulley", "QueryFilter", "QuerySystem", "Rod", "Rope", "SceneError", "Segment", "Shape",
    "SimulationError", "Slider", "Snapshot", "Spring", "StaleHandleError", "TileGrid", "Tire", "Triangle", "UserData",
    "Vec2", "Weld", "Wheel", "World", "accelerated", "point_in_triangle", "points_in_triangle",
]  # fmt: skip
