"""The records with which `effort.py` and `statics.py` judge a heap."""

from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from ecs_physics.engine.layout import ContactRow
from ecs_physics.engine.portable.body import Body

Member = TypeVar("Member")


class SolverContact(NamedTuple):
    """A link is a contact that the solver works on."""

    number: int
    """This is the contact's index in the world's list."""
    contact: ContactRow
    a: Body
    b: Body
    apart: bool
    """The two pieces were not touching at the start of the engine step."""


@dataclass(slots=True, eq=False)
class Heap:
    """A heap is all the awake dynamic bodies that contacts and joints tie together."""

    work: float = 0.0
    """One solve of the heap costs as much as this many contacts."""
    weight: float = 0.0
    """This is the weight of the bodies that were surveyed."""
    squash: float = 0.0
    """At the least effort, the worst contact is squashed by this share of the thinner body."""
    buckling: float = 0.0
    """The worst stack then carries this share of its buckling load."""
    whirl: float = 0.0
    """The worst joint is then opened this many times too far."""
    level: int = 0
    is_grounded: bool = False
    is_pressed: bool = False
    needs_survey: bool = False
    has_eased: bool = False


class Demand(NamedTuple):
    """A demand is what one contact or joint asks of the heap of a body."""

    body: Body
    squash: float = 0.0
    whirl: float = 0.0
    is_pressed: bool = False
    needs_survey: bool = False


def root_in(parents: dict[Member, Member], member: Member) -> Member:
    """Return the member that stands for a disjoint set, and shorten the way there."""
    while (parent := parents.setdefault(member, member)) != member:
        parents[member] = member = parents[parent]
    return member


def unite(parents: dict[Member, Member], a: Member, b: Member) -> None:
    """Join two disjoint sets."""
    parents[root_in(parents, a)] = root_in(parents, b)
