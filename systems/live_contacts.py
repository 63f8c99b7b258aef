"""What one body is touching now."""

from ecs_physics.components.body import Body
from ecs_physics.core.events import Contact
from ecs_physics.engine.contact_points import Press, presses_on
from ecs_physics.systems.contacts import ContactTracker

SAME_DIRECTION = 0.99


def touching(tracker: ContactTracker, body: Body) -> list[Body]:
    """The bodies in solid or sensor contact with one, in creation order."""
    return sorted({contact.other(body) for contact in tracker.pairs_of(body)}, key=lambda other: other._id)


def solid_contacts(tracker: ContactTracker, body: Body, step: int, substeps: int) -> list[Contact]:
    """One contact for each body and direction, with `body` as a."""
    presses: dict[int, list[Press]] = {}
    for press in presses_on(body._live()):
        presses.setdefault(press.other_id, []).append(press)
    found = []
    for began in tracker.pairs_of(body):
        if began.sensor or began._key in tracker.waiting:
            continue
        key, other, layers = began._key, began.other(body), began._layers
        contacts = []
        for press in presses.get(other._id, ()):
            parts_and_layers = press.part, press.other_part, body.layer.number, other.layer.number
            contacts.append(
                Contact(body, other, key, (*parts_and_layers, *press.point, *press.normal, began.speed), layers, step)
            )
            contacts[-1].impulse = press.impulse * substeps
        if not contacts:  # The solver works on no contact between two immovable bodies, such as a character's.
            contacts = [
                Contact(began.a, began.b, key, each, layers, step) for each in tracker.reported.get(key, [began._touch])
            ]
            contacts = [contact if contact.a is body else contact._turned() for contact in contacts]
        found += _merged(contacts)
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
