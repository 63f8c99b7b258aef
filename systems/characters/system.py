"""The system that binds each `Character` to its body, and keeps it in snapshots."""

import math
from typing import NamedTuple

from ecs_physics.components.body_options import BodyOptions
from ecs_physics.components.body_state import BodyState
from ecs_physics.components.character import (
    ZERO,
    Character,
    CharacterOptions,
    CharacterState,
    Intent,
    Stance,
    character_state_of,
    checked_option,
)
from ecs_physics.components.shape import Shape, compiled
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.geometry import Box, Capsule, Circle
from ecs_physics.core.motion import Motion
from ecs_physics.core.vectors import Vec2, unit
from ecs_physics.storage.registry import Registry
from ecs_physics.systems.base import Kept, Restoring, System, Validated, are_distinct, is_bounded, require


class CharacterRecord(NamedTuple):
    """A character, and the id of its body."""

    id: int
    options: CharacterOptions
    intent: Intent
    stance: Stance


class CharacterSystem(System[tuple[CharacterRecord, ...]]):
    """Knows which bodies have a character. `Mover` moves them."""

    key, record_type, component = "characters", tuple[CharacterRecord, ...], Character

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self.by_id: dict[int, CharacterState] = {}
        """The live characters, by the id of the body."""

    def check(self, component: Character, body: BodyState, options: BodyOptions, shape: Shape | None) -> None:
        owner = character_state_of(component).body
        if owner is not None and owner is not body and owner.link is not None:
            raise InvalidValueError(
                f"one Character belongs to one body, and this is {owner.handle!r}'s; make a new Character"
            )
        _check_walkable(options, shape)

    def body_added(self, body: BodyState) -> None:
        if body.extras:
            self.body_changed(body)

    def body_changed(self, body: BodyState) -> None:
        old, new = (
            self.by_id.get(body.id),
            character_state_of(body.extras[Character]) if Character in body.extras else None,
        )
        if old is new:
            return
        if old is not None and old.body is body:
            old.body = None
        if new is None:
            del self.by_id[body.id]
        else:
            new.body, new.stance = body, Stance()
            self.by_id[body.id] = new

    def body_removed(self, body: BodyState) -> None:
        self.by_id.pop(body.id, None)

    def velocity_set(self, body: BodyState) -> None:
        if character := self.by_id.get(body.id):
            gravity = Vec2(*self._registry.space.gravity) * body.options.gravity_scale
            rise = -body.live().velocity().dot(unit(gravity)) if any(gravity) else 0.0
            character.intent = character.intent._replace(rise=rise, knock=ZERO, inherited=ZERO)

    def clear(self) -> None:
        self.by_id.clear()

    def capture(self, kept: Kept) -> tuple[CharacterRecord, ...]:
        if not self.by_id:
            return ()
        kept[self] = {key: self._registry.bodies.by_id[key].extras[Character] for key in self.by_id}
        return tuple(
            CharacterRecord(key, each.options, each.intent, each.stance) for key, each in sorted(self.by_id.items())
        )

    @classmethod
    def validate(cls, record: tuple[CharacterRecord, ...], known: Validated) -> tuple[CharacterRecord, ...]:
        require(are_distinct(each.id for each in record), "the characters")
        for body_id, options, intent, stance in record:
            _check_walkable(known.bodies[body_id].options, known.bodies[body_id].shape)
            for name, value in options._asdict().items():
                checked_option(name, value)
            require(is_bounded(intent) and is_bounded(stance._replace(pushes=(), ballast=())), "a character's state")
            require(all(math.isfinite(x) for each in stance.pushes for x in (*each.direction, *each[2:])), "a push")
            require(all(0 <= x < math.inf for each in stance.ballast for x in each), "a character's weight")
        return record

    def restore(self, record: tuple[CharacterRecord, ...], restoring: Restoring) -> None:
        if not (record or self.by_id or restoring.revived):
            return
        bodies, originals, wanted = (
            self._registry.bodies.by_id,
            restoring.kept.get(self, {}),
            {each.id for each in record},
        )
        for body in [*map(bodies.__getitem__, self.by_id), *restoring.revived]:
            if body.id not in wanted and (Character in body.components or body.id in self.by_id):
                self._give(body, None)
            elif (
                not restoring.by_name and body.id in originals and originals[body.id] is not body.extras.get(Character)
            ):
                self._bind(body, None)  # Its character may be the original of another body.
        for body_id, *values in record:
            body = bodies[body_id]
            if body_id not in self.by_id:
                choices = [originals.get(body_id), body.components.get(Character)][:: -1 if restoring.by_name else 1]
                self._give(body, next((each for each in choices if _is_free(each, body)), None) or Character())
            character = self.by_id[body_id]
            character.options, character.intent, character.stance = values  # type: ignore[assignment]

    def _give(self, body: BodyState, character: Character | None) -> None:
        self._registry.entities.put(body, Character, character)
        self._bind(body, character)

    def _bind(self, body: BodyState, character: Character | None) -> None:
        body.set_extra(Character, character)
        self.body_changed(body)


def _is_free(character: object, body: BodyState) -> bool:
    """A character that another live body has, in this world or in another, cannot be taken back."""
    if not isinstance(character, Character):
        return False
    owner = character_state_of(character).body
    return owner is None or owner is body or owner.link is None or owner.extras.get(Character) is not character


def _check_walkable(options: BodyOptions, shape: Shape | None) -> None:
    if options.motion != Motion.KINEMATIC:
        raise InvalidValueError(f"motion must be 'kinematic' for a body with a Character, got {options.motion.value!r}")
    solids = (
        [surface.geometry for surface in compiled(shape).model.surfaces if not surface.material.sensor] if shape else []
    )
    if len(solids) != 1 or not isinstance(solids[0], (Capsule, Box, Circle)):
        raise InvalidValueError(
            f"a Character's Shape must have one solid part, a Capsule, Box or Circle; got {shape!r}"
        )
