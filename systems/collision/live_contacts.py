"""What one body is touching now."""

from ecs_physics.components.body import Body
from ecs_physics.components.body_state import BodyState
from ecs_physics.components.events import Contact, set_places
from ecs_physics.engine.protocol import ContactRecord, Touch
from ecs_physics.storage.registry import Registry
from ecs_physics.systems.collision.grid_touches import places_of

SAME_DIRECTION = 0.99


def touching(registry: Registry, body: BodyState) -> list[Body]:
    """Return the bodies in solid or sensor contact with one, in creation order."""
    ids = {each for key, *_ in body.live().touches() for each in key[:2]}
    others = [registry.bodies.by_id[each] for each in sorted(ids - {body.id})]
    return [other.handle for other in others if other.options.enabled and body.options.enabled]


def solid_contacts(registry: Registry, body: BodyState, step: int) -> list[Contact]:
    """Return one contact for each body and direction, with `body` as a."""
    rigid, by_other = body.live(), dict[int, list[ContactRecord]]()
    for record in sorted(rigid.contacts()):
        by_other.setdefault(record[0], []).append(record)
    across_skin = dict[int, list[ContactRecord]]()
    for record in registry.space.kernel.skin_contacts_of(body.slot):
        across_skin.setdefault(record[0], []).append(record)
    found, by_other = [], across_skin | by_other
    for key, numbers, epoch, _ in rigid.touches():
        if key[2] >= 0:
            continue
        is_first, layers = key[0] == body.id, registry.layers.at(epoch)
        other, began = registry.bodies.by_id[key[is_first]], Touch(*numbers) if is_first else Touch(*numbers).turned()
        if not (body.options.enabled and other.options.enabled):
            continue
        numbered = {"layer_a": body.layer.number, "layer_b": other.layer.number}
        touches = [
            (began._replace(part_a=part, part_b=other_part, **numbered, x=x, y=y, normal_x=nx, normal_y=ny), impulse)
            for _, part, other_part, x, y, nx, ny, impulse in by_other.get(other.id, ())
        ]
        found += _merged(
            [Contact(body.handle, other.handle, key, touch, layers, step, impulse) for touch, impulse in touches]
        )
    for contact in found:
        if any(places := places_of(contact)):
            set_places(contact, places)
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
