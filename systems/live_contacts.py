"""What one body is touching now."""

from ecs_physics.components.body import Body
from ecs_physics.core.events import Contact, turned
from ecs_physics.engine.protocol import ContactRecord
from ecs_physics.systems.contacts import ContactTracker
from ecs_physics.systems.registry import Registry

SAME_DIRECTION = 0.99


def touching(registry: Registry, body: Body) -> list[Body]:
    """The bodies in solid or sensor contact with one, in creation order."""
    ids = {each for key, *_ in registry.space.kernel.touches_of(body._slot) for each in key[:2]}
    return [registry.bodies[each] for each in sorted(ids - {body._id})]


def solid_contacts(registry: Registry, tracker: ContactTracker, body: Body, step: int) -> list[Contact]:
    """One contact for each body and direction, with `body` as a."""
    kernel, by_other = registry.space.kernel, dict[int, list[ContactRecord]]()
    for record in sorted(kernel.contacts_of(body._slot)):
        by_other.setdefault(record[0], []).append(record)
    found = []
    for key, began, epoch, _ in kernel.touches_of(body._slot):
        if key[2] >= 0:
            continue
        is_first, layers = key[0] == body._id, registry.layers.at(epoch)
        other, began = registry.bodies[key[is_first]], began if is_first else turned(began)
        touches = [
            ((part, other_part, body.layer.number, other.layer.number, x, y, nx, ny, *began[8:]), impulse)
            for _, part, other_part, x, y, nx, ny, impulse in by_other.get(other._id, ())
        ] or [(each if is_first else turned(each), 0.0) for each in tracker.reported.get(key, ())]
        found += _merged([Contact(body, other, key, touch, layers, step, impulse) for touch, impulse in touches])
    return found


def _merged(contacts: list[Contact]) -> list[Contact]:
    merged: list[Contact] = []
    for contact in contacts:
        alike = next((kept for kept in merged if kept.normal.dot(contact.normal) > SAME_DIRECTION), None)
        if alike is None:
            merged.append(contact)
        else:
            alike.impulse += contact.impulse
    return merged
