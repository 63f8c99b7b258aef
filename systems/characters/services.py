"""What a character needs to know of the bodies around it, and the parts of a world that it acts through."""

import math
from typing import NamedTuple

from ecs_physics.components.body_state import BodyState
from ecs_physics.components.joints.joint import JointState
from ecs_physics.core.planar import dot
from ecs_physics.engine.layout import DYNAMIC
from ecs_physics.engine.rigid import Rigid
from ecs_physics.storage.registry import Registry
from ecs_physics.systems.characters.backing import Drivers
from ecs_physics.systems.characters.convoy import Convoy
from ecs_physics.systems.characters.surroundings import Obstacle, Surroundings
from ecs_physics.systems.forces import Forces
from ecs_physics.systems.joints import JointSystem

DEBRIS = 0.2
"""Metres: the radius of gyration of a square half a metre wide."""

ROLLER = 0.45
"""Metres: the radius of gyration of a square a little over a metre wide."""

ROLLING = 0.1
"""Metres a second. A body rolls if its spin has this speed at its radius of gyration."""

MOST_IN_FIGURE = 32
"""How many jointed bodies are counted into the mass of a figure."""


class Services(NamedTuple):
    """The parts of a world that a character needs."""

    registry: Registry
    forces: Forces
    joints: JointSystem
    drivers: Drivers
    kept: dict[Rigid, list[float]]
    """How the bodies were that characters have moved or loaded in this step, in case that is interrupted."""

    def keep(self, rigid: Rigid) -> Rigid:
        """Return a body that is about to be given a velocity or a load."""
        if rigid not in self.kept:
            self.kept[rigid] = rigid.set_aside()
        return rigid

    def is_jointed(self, rigid: Rigid) -> bool:
        """Whether a body has a joint that is not dormant."""
        return bool(self._working_joints(self.registry.bodies.by_id[rigid.id]))

    def _working_joints(self, body: BodyState) -> list[JointState]:
        joints = self.joints.on_body(body)
        return joints and [each for each in joints if all(end.options.enabled for end in (each.a, each.b) if end)]

    def is_debris(self, rigid: Rigid) -> bool:
        """Whether a body is dynamic, loose, and small enough to roll underfoot."""
        dynamics, radius = rigid.dynamics, DEBRIS * self.registry.space.settings.length_unit
        small = dynamics.motion == DYNAMIC and dynamics.moment < dynamics.mass * radius * radius
        return small and not self.is_jointed(rigid)

    def gives_underfoot(self, rigid: Rigid) -> bool:
        """Whether a body would be driven on by the feet of a character that it carried along."""
        return self.is_debris(rigid) or self._is_rolling(rigid)

    def _is_rolling(self, rigid: Rigid) -> bool:
        """Whether a body is dynamic, loose, no larger than a crate or a barrel, and turning over."""
        dynamics, unit = rigid.dynamics, self.registry.space.settings.length_unit
        if dynamics.motion != DYNAMIC or (radius := math.sqrt(dynamics.moment / dynamics.mass)) > ROLLER * unit:
            return False
        return abs(rigid.angular_velocity()) * radius > ROLLING * unit and not self.is_jointed(rigid)

    def is_jammed(self, around: Surroundings, dt: float, obstacle: Obstacle, move: complex) -> bool:
        """Whether a dynamic body has no room to get out of the way of a move."""
        speed = -dot(move, obstacle.normal) / dt
        if obstacle.rigid.dynamics.motion != DYNAMIC or speed <= 0:
            return False
        return Convoy(around, dt, lambda _: False).add(obstacle.rigid, -obstacle.normal, speed) < speed / 2

    def figure_mass(self, rigid: Rigid) -> float:
        """The mass of a body and of the dynamic bodies that are jointed to it."""
        figure = [self.registry.bodies.by_id[rigid.id]]
        for body in figure:
            for joint in sorted(self._working_joints(body), key=lambda joint: joint.id):
                other = joint.b if joint.a is body else joint.a
                if other and other.live().dynamics.motion == DYNAMIC and other not in figure:
                    figure += [other][: MOST_IN_FIGURE - len(figure)]
        return math.fsum(body.live().dynamics.mass for body in figure)
