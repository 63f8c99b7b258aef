"""The kernel's short ways, for calls that do so little that Python's own share would be most of their time.

The kernel reads and writes the `__slots__` of the library's objects where they lie. It handles the usual case, and
leaves the rest to the Python that is its reference. Without the kernel that Python does it all.
"""

from collections.abc import Callable, Mapping, Sequence, Sized
from typing import Any, NamedTuple, TypeVar

from ecs_physics.core.subclasses import replaced
from ecs_physics.core.vectors import Vec2
from ecs_physics.engine import kernel

Value = TypeVar("Value")

if kernel.accelerated:
    from ecs_physics.engine.kernel import _native


def clones(original: Value, count: int) -> list[Value]:
    """Return shallow copies of an object that has only `__slots__`."""
    return _native.clones(original, count) if kernel.accelerated else [replaced(original) for _ in range(count)]


def fill(objects: list[Any], **columns: list[Any]) -> None:
    """Set some `__slots__` of objects of one class, each from a list with a value for each object."""
    for name, values in columns.items():
        if kernel.accelerated:
            _native.fill(objects, name, values)
        else:
            for each, value in zip(objects, values, strict=True):
                setattr(each, name, value)


def read_rows_directly(body: type, state: type, rigid: type, *names: str) -> None:
    """Have the kernel answer some properties of `Body` while a body is alive. Each must then only read its row."""
    if kernel.accelerated:
        _native.describe_bodies(body, state, rigid, Vec2)
        for name in names:
            old = vars(body)[name]
            setattr(body, name, property(_native.reader(name, old.fget), old.fset, doc=old.__doc__))


class QueryScope(NamedTuple):
    """What the short ways of one ray and one cast read of a world."""

    registry: object
    space: object
    bodies: object
    layers: object
    link: object
    noted: set[int]
    """The entities that plain esper calls have changed, which only the long way takes in."""
    grid_ids: set[int]
    probes: dict[object, Any]
    """The probes of the geometries that the long way has cast lately."""
    resting: float
    """The metres of overlap that are a resting contact."""


def _no_short_way(*_: object) -> Any:
    return False


ray_hit: Callable[[QueryScope, object, object, object], Any] = _native.ray_hit if kernel.accelerated else _no_short_way
"""Takes a scope and the arguments of `raycast`. It returns what that would, or False for the long way to be taken."""

cast_hit: Callable[..., Any] = _native.cast_hit if kernel.accelerated else _no_short_way
"""The same for `shape_cast`."""


def make_hits_directly(*classes: type, place_of: Callable[[Any], object]) -> None:
    """Prepare `ray_hit` and `cast_hit`. `place_of` takes the state of a body with a grid.

    The classes are those of a scope's first four parts, a body's state, a layer, a filter and a hit.
    """
    if kernel.accelerated:
        _native.describe_queries(*classes, place_of)


class QuietStep(NamedTuple):
    """What the short way through a step reads and writes. `bars_of` makes the `bars`."""

    bars: object
    event_bars: object
    """What bars only the making of a step's events in the kernel."""
    stepper: object
    gate: object
    space: object
    log: object
    bodies: object
    layers: object
    clock: object
    no_events: object
    """What a step without events returns a copy of."""
    blank_step: object
    """A `StepEvents` with no broken joint and no grid, of which the kernel fills in a copy."""


def bars_of(slots: Mapping[Any, Sequence[str]], collections: Sequence[Sized]) -> tuple[object, ...]:
    """List what bars the short way through a step: some `__slots__` that are true, or a collection that has anything.

    The slots are given by their owners. Each collection must be one that is never replaced by another.
    """
    pairs = [(owner, getattr(type(owner), name)) for owner, names in slots.items() for name in names]
    return tuple(each for pair in [*pairs, *((collection, None) for collection in collections)] for each in pair)


def quiet_stepper(classes: QuietStep) -> Callable[[QuietStep], Any]:
    """Return the short way through one step of a small world, given the class of each of the things that it takes.

    It returns the `Events`, or False if it has taken no step. Where a joint has broken, a body has run away or the
    events are barred, it calls the stepper's `_finish` and returns the `StepLog`.
    """
    if not kernel.accelerated:
        return _no_short_way
    _native.describe_steps(*classes)
    return _native.step_quietly
