"""The user's own things, which a pickle or a deep copy of a world brings along and a snapshot does not."""

import esper

from ecs_physics.components.body import Body
from ecs_physics.components.character import Character
from ecs_physics.components.joints import Joint
from ecs_physics.components.layer_membership import LayerMembership
from ecs_physics.components.shape import Shape
from ecs_physics.systems.simulation import Simulation

Belongings = list[tuple[Body | Joint, list[object]]]

_IN_A_SNAPSHOT = (Body, Shape, LayerMembership, Character)


def belongings(simulation: Simulation) -> Belongings:
    """Each body and joint that has user data or components of the user's own, with those."""
    owners: list[Body | Joint] = [*simulation.registry.bodies.values(), *simulation.joints.alive]
    found = []
    with simulation.registry.context:
        for owner in owners:
            held: tuple[object, ...] = esper.components_for_entity(owner.entity)
            if own := [each for each in held if type(each) not in _IN_A_SNAPSHOT and not isinstance(each, Joint)]:
                found.append((owner, own))
    return found


def hand_over(simulation: Simulation, things: Belongings) -> None:
    """Put the copied belongings on the copy's entities."""
    context = simulation.registry.context
    with context:
        for owner, components in things:
            for component in components:
                esper.add_component(owner.entity, component)
    exposed, context.exposed = context.exposed, True
    simulation.sync.run()
    context.exposed = exposed
