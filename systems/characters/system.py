"""The system that binds each `Character` to its body's row in the engine."""

from ecs_physics.components.body_options import BodyOptions
from ecs_physics.components.body_state import BodyState
from ecs_physics.components.character import Character, character_state_of
from ecs_physics.components.character_state import ZERO, CharacterState, check_walkable
from ecs_physics.components.shape import Shape
from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.interrupts import atomically
from ecs_physics.core.vectors import Point
from ecs_physics.storage.registry import Registry
from ecs_physics.systems.base import Kept, Restoring, System, Validated, require


class CharacterSystem(System[tuple[int, ...]]):
    """Knows which bodies have a character. Its record is their ids, and the engine's state has all else."""

    key, record_type, component = "characters", tuple[int, ...], Character
    in_batches = True

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self.by_id: dict[int, CharacterState] = {}
        """The live characters, by the id of the body."""
        self.revision = 0
        """This grows whenever a character leaves its body."""

    def check(self, component: Character, body: BodyState, options: BodyOptions, shape: Shape | None) -> None:
        state = character_state_of(component)
        if state.body is not None and state.body is not body and state.body.link is not None:
            raise InvalidValueError(
                f"one Character belongs to one body, and this is {state.body.handle!r}'s; make a new Character"
            )
        if state.options.enabled:
            check_walkable(options, shape)

    def body_added(self, body: BodyState) -> None:
        if Character in body.extras and body.id not in self.by_id:
            state = character_state_of(body.extras[Character])
            atomically(self._attach, state, body, body.live().velocity() if state.is_new else ZERO)

    def body_changed(self, body: BodyState) -> None:
        old = self.by_id.get(body.id)
        new = character_state_of(body.extras[Character]) if Character in body.extras else None
        if old is new:
            return
        self.body_removed(body)
        if old is not None and old.body is body:
            old.body = None
        if new is not None:
            self._attach(new, body, ZERO)

    def _attach(self, state: CharacterState, body: BodyState, velocity: Point) -> None:
        state.attach(body, velocity)
        self.by_id[body.id] = state

    def body_removed(self, body: BodyState) -> None:
        if state := self.by_id.get(body.id):
            if state.body is body:
                state.detach()
            self._registry.space.kernel.put_character(body.slot, b"", False)
            self.revision += 1
            del self.by_id[body.id]

    def clear(self) -> None:
        for state in self.by_id.values():
            state.detach()
        self.by_id.clear()
        self.revision += 1

    def capture(self, kept: Kept) -> tuple[int, ...]:
        if not self.by_id:
            return ()
        kept[self] = {key: self._registry.bodies.by_id[key].extras[Character] for key in self.by_id}
        return tuple(sorted(self.by_id))

    @classmethod
    def validate(cls, record: tuple[int, ...], known: Validated) -> tuple[int, ...]:
        require(list(record) == sorted(known.bodies.keys() & record), "the characters")
        known.characters = record
        return record

    def restore(self, record: tuple[int, ...], restoring: Restoring) -> None:
        if not (record or self.by_id or restoring.revived):
            return
        bodies, originals, wanted = self._registry.bodies.by_id, restoring.kept.get(self, {}), set(record)
        for body in [*map(bodies.__getitem__, self.by_id), *restoring.revived]:
            is_another = body.id in originals and originals[body.id] is not body.extras.get(Character)
            if body.id not in wanted and (Character in body.components or body.id in self.by_id):
                self._give(body, None)
            elif is_another and not restoring.by_name:
                self._bind(body, None)  # Its character may be the original of another body.
        for body in [bodies[body_id] for body_id in record if body_id not in self.by_id]:
            choices = [originals.get(body.id), body.components.get(Character)][:: -1 if restoring.by_name else 1]
            self._give(body, next((each for each in choices if _is_free(each, body)), None) or Character())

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
