"""The records with which `effort.py`, `demands.py` and `statics.py` judge a heap."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ecs_physics.engine.portable.body import Body


@dataclass(slots=True, eq=False)
class Heap:
    """A heap is all the movable bodies that contacts and joints tie together."""

    work: float = 0.0
    """One solve of the heap costs as much as this many contacts."""
    weight: float = 0.0
    """This is the weight of the bodies that were surveyed."""
    squash: float = 0.0
    """At the least effort, the worst contact is squashed by this share of the thinner body."""
    buckling: float = 0.0
    """The worst stack then carries this share of its buckling load."""
    opening: float = 0.0
    """The worst joint is then opened this many times too far."""
    level: int = 0
    stirred: float = 0.0
    """So many of its contacts are between bodies that move against each other."""
    is_grounded: bool = False
    """The heap has a contact or a joint with a wall. If not, it is falling and bears no weight."""
    is_pressed: bool = False
    """The heap has a contact with a far heavier body, whose force was measured."""
    needs_survey: bool = False
    has_eased: bool = False
    """The level has just fallen."""


class Demand(NamedTuple):
    """A demand is what one contact or joint asks of the heap of a body."""

    body: Body
    squash: float = 0.0
    opening: float = 0.0
    is_pressed: bool = False
    needs_survey: bool = False


class Support(NamedTuple):
    """A support is a contact that a body rests on. Its stiffnesses leave out the square of the angular frequency."""

    point: complex
    stiffness: float
    rocking: float
    """This is the stiffness against turning."""
    thickness: float
    """This is that of the thinner body."""
    lower: Body | None
    """This is the body below, unless that is a wall."""
    is_level: bool


@dataclass(slots=True)
class Member:
    """This is a body in a survey."""

    down: complex
    load: float
    """This is the body's weight, and its share of all that stands on it."""
    free_load: float
    """This part of the load is free to tip."""
    tipping: float = 0.0
    buckling: float = 0.0
    stiffness: float = 0.0
    """This is that of its supports together."""
    supports: list[Support] = field(default_factory=list)
    waiting: int = 0
    """This many bodies have yet to hand their load to this one."""
    held_sides: int = 0
    """Contacts hold the body from these sides."""


@dataclass(slots=True)
class Bed:
    """These are sums over the supports of a bed, with their points measured from `origin`."""

    origin: complex
    moment: complex = 0j
    stiffness: float = 0.0
    rocking: float = 0.0
    tipping: float = 0.0
    is_wide: bool = False
    """The bed has more than one point."""
