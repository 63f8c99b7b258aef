"""What every system can be told, and what it must do for snapshots. Each hook does nothing by default."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeAlias, TypeVar

from ecs_physics.components.body_options import BodyOptions
from ecs_physics.components.body_state import BodyState
from ecs_physics.components.shape import Shape
from ecs_physics.core.layers import LayerKey
from ecs_physics.core.settings import Settings
from ecs_physics.storage.clock import Reading
from ecs_physics.storage.records import BodyRecord, JointRecord

Record = TypeVar("Record")

Kept: TypeAlias = dict[object, Any]
"""The live objects that a snapshot holds on to, by system. Another world ignores them, and bytes leave them out."""

LARGEST = 1e15
"""No sound state has a coordinate or a speed beyond this, since a step stops any body before that."""
MOST_SLOTS = 1 << 22


class Restoring:
    """What the systems share in the course of one restore."""

    __slots__ = ("by_name", "everything", "kept", "revived")

    def __init__(self, kept: Kept, by_name: bool, everything: bool) -> None:
        self.kept, self.by_name = kept, by_name
        self.everything = everything
        """Whether bodies and joints must be set anew even where their records are the same."""
        self.revived: list[BodyState] = []
        """The bodies that this restore has brought to life. They have no `extras` until their systems give them."""


@dataclass
class Validated:
    """What is known so far of a snapshot that came from bytes. Each system adds what later ones check against."""

    settings: Settings
    clock: Reading
    layers: set[LayerKey] = field(default_factory=set)
    last_id: int = 0
    bodies: dict[int, BodyRecord] = field(default_factory=dict)
    """The live bodies, by id."""
    departed: dict[int, BodyRecord] = field(default_factory=dict)
    """The destroyed bodies that an event or a touch still names, by id."""
    joints: list[JointRecord] = field(default_factory=list)
    characters: tuple[int, ...] = ()
    """The ids of the bodies that have one."""


class System(Generic[Record]):
    """The base of the systems. A hook that changes state must do no harm if it is run twice, as after an interrupt."""

    key: ClassVar[str]
    """The name of its record in snapshot bytes, which never changes."""
    record_type: ClassVar[Any]
    """A type that msgspec can decode. Called with no arguments, it must give the record for bytes that have none."""
    in_batches: ClassVar[bool] = False
    """Whether a batch does all that the system does. If not, it refuses a world in which the record is not empty."""
    component: ClassVar[type | None] = None
    """The type of component that the system drives, which a body then has in its `extras`."""

    def check(self, component: Any, body: BodyState, options: BodyOptions, shape: Shape | None) -> None:
        """Raise unless a body with these options and this shape can have the system's component. Change nothing."""

    def body_added(self, body: BodyState) -> None:
        """React to a body that has been spawned, taken in from esper, or revived by a restore."""

    def bodies_added(self, bodies: list[BodyState]) -> None:
        """React to bodies that `spawn_many` has made with one shape and no `extras`, as `body_added` would to each."""
        if type(self).body_added is not System.body_added:
            for body in bodies:
                self.body_added(body)

    def body_changed(self, body: BodyState) -> None:
        """React to a change of a live body's options or components."""

    def body_removed(self, body: BodyState) -> None:
        """Let go of a body that is about to be destroyed."""

    def clear(self) -> None:
        """Drop all references to bodies and joints, because the world is being closed."""

    def capture(self, kept: Kept) -> Record:
        """Return the system's state as an immutable record, and change nothing."""
        raise NotImplementedError

    @classmethod
    def validate(cls, record: Record, known: Validated) -> Record:
        """Return a record from bytes as `restore` needs it, or raise `ValueError` if no world could have it."""
        return record

    def restore(self, record: Record, restoring: Restoring) -> None:
        """Make the system's state that of a record. The systems before it in the world's list have done so already."""


def require(holds: object, what: str) -> None:
    """Refuse a record from bytes unless something holds."""
    if not holds:
        raise ValueError(f"{what} cannot be as given")


def are_distinct(values: Iterable[object]) -> bool:
    """Say whether no value is there twice."""
    listed = list(values)
    return len(set(listed)) == len(listed)


def is_bounded(value: Any) -> bool:
    """Say whether a number, or every number in some nested tuples, is within `LARGEST`."""
    return all(map(is_bounded, value)) if isinstance(value, tuple) else bool(abs(value) <= LARGEST)
