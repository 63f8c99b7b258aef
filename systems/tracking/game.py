"""What a snapshot holds of the game's own state."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ecs_physics.systems.tracking.checkpoint import Checkpoint, Copier
from ecs_physics.systems.tracking.forms import Layouts
from ecs_physics.systems.tracking.references import Reference


class Column(NamedTuple):
    """The components that esper has under one type, and their entities."""

    entities: list[int]
    components: list[Any]
    """Their state is in the checkpoint. The objects themselves may have changed since."""


class Seats(NamedTuple):
    """A context's entities, apart from their components."""

    bodies: dict[int, int]
    """The entity of each body, by id."""
    joints: dict[int, int]
    next_entity: int
    doomed: list[int]
    """The entities whose deferred delete has yet to happen."""
    ranks: dict[int, int]
    """For an entity that could not have its old id back, that id, which still gives its place in the order."""


class Game(NamedTuple):
    """The tracked types, their components and their entities."""

    kinds: tuple[type, ...]
    columns: dict[type, Column]
    """By the type that they are filed under, which may be a subclass of a tracked one. None is empty."""
    checkpoint: Checkpoint
    seats: Seats

    def holders(self) -> set[int]:
        """Return the entities that have a tracked component."""
        return set[int]().union(*(column.entities for column in self.columns.values()))

    def loose(self) -> set[int]:
        """Return those of the `holders` that have neither a body nor a joint."""
        return self.holders().difference(self.seats.bodies.values(), self.seats.joints.values())

    def copies(self, copier: Copier) -> dict[type, Column]:
        """Return the columns, with the components that a copier makes."""
        return {kind: Column(each.entities, copier.copies(each.components)) for kind, each in self.columns.items()}

    def detached(self) -> dict[type, Column]:
        """Return the columns with new components, which hold references in place of the parts of a world."""
        return self.copies(Copier(self.checkpoint, lambda reference: reference))

    def to_pickle(self) -> dict[str, Any]:
        """Return the game as plain data and the user's own objects. Pickles hold these keys."""
        columns = {kind: tuple(each) for kind, each in self.detached().items()}
        return {"kinds": self.kinds, "columns": columns, "seats": self.seats._asdict()}

    @classmethod
    def from_pickle(cls, saved: dict[str, Any]) -> "Game":
        """Undo `to_pickle`."""
        columns = {kind: Column(*each) for kind, each in saved["columns"].items()}
        return cls.of(saved["kinds"], columns, Seats(**saved["seats"]), Layouts(), lambda _: None)

    @classmethod
    def of(
        cls,
        kinds: tuple[type, ...],
        columns: dict[type, Column],
        seats: Seats,
        layouts: Layouts,
        name: Callable[[Any], Reference | None],
    ) -> "Game":
        """Make a game with the state that some components have now."""
        return cls(kinds, columns, Checkpoint((each.components for each in columns.values()), layouts, name), seats)
