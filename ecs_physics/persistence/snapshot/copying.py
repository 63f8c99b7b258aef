"""The user's own components, which a pickle or a deep copy of a world brings along and a snapshot does not."""

from typing import TypeAlias

from ecs_physics.components.body import Body, state_of
from ecs_physics.components.handle_state import Components, HandleState
from ecs_physics.components.joints.joint import Joint, joint_state_of
from ecs_physics.components.user_data import UserData
from ecs_physics.runtime.simulation import Simulation

OwnComponents: TypeAlias = list[tuple[Body | Joint, Components]]


def own_components(simulation: Simulation) -> OwnComponents:
    """Return each body and joint that has user data or components of the user's own, with those."""
    registry, recorded = simulation.registry, set(simulation.lifecycle.kinds) - {UserData}
    joints = [joint for joint in registry.joints.in_order() if Body not in joint.components]
    owners: list[HandleState] = [*registry.bodies.in_order(), *joints]
    found = [
        (
            owner.handle,
            {
                kind: each
                for kind, each in owner.components.items()
                if kind not in recorded and not isinstance(each, Joint)
            },
        )
        for owner in owners
    ]
    return [(handle, components) for handle, components in found if components]


def hand_over(simulation: Simulation, copies: OwnComponents) -> None:
    """Put the copied components on the entities of the world's copy."""
    for handle, components in copies:
        owner = state_of(handle) if isinstance(handle, Body) else joint_state_of(handle)
        for kind, component in components.items():
            if kind is UserData and isinstance(handle, Body):
                simulation.lifecycle.set_component(state_of(handle), kind, component)
            else:
                simulation.registry.entities.put(owner, kind, component)
