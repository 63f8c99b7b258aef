"""What the characters' stage works on. None of it outlasts a step."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from ecs_physics.core.planar import dot
from ecs_physics.engine.character_tuning import CEILING_FACING
from ecs_physics.engine.layout import DYNAMIC, SHOVED, CharacterContactRow, CharacterRow
from ecs_physics.engine.portable.body import Body, Collider, Joint
from ecs_physics.engine.portable.dynamics.flight import Flight
from ecs_physics.engine.portable.piece import Hull
from ecs_physics.engine.portable.vector import Box, times
from ecs_physics.engine.portable.world import World


@dataclass(slots=True, eq=False)
class Actor:
    """An actor is a character that takes part in this step."""

    body: Body
    collider: Collider
    """This is its solid piece."""
    row: CharacterRow
    last: CharacterRow
    """This is the row as the last step left it."""
    last_velocity: complex
    ground: Body | None = None
    carry: complex = 0j
    """Its ground takes it this far in the step."""
    riders: list["Actor"] = field(default_factory=list)
    has_run_away: bool = False


class Obstacle(NamedTuple):
    """An obstacle is a solid that has been met."""

    collider: Collider
    share: float
    """This share of the sweep came before it was met."""
    gap: float
    """This is the gap where the sweep started."""
    point: complex
    normal: complex
    """The normal points at the seeker."""
    is_true: bool
    """The point is on the outline, and not on a seam."""
    is_piled: bool

    @property
    def body(self) -> Body:
        """The body that was met."""
        return self.collider.body

    @property
    def is_loose(self) -> bool:
        """Whether that body is dynamic."""
        return self.collider.motion == DYNAMIC


@dataclass(slots=True)
class Tether:
    """A tether is a joint that holds a character to something immovable. `tethers.py` has the equations."""

    joint: Joint
    offset: complex
    """Added to the character's position, this gives the way from the anchor at the step's end."""
    normal: complex
    """This is the direction of that way at the step's start."""
    velocity: complex
    """This is the anchor's."""
    distance: float
    """This is the distance at the step's start. It must end from `low` to `high`, which then change at `pace`."""
    low: float = -math.inf
    high: float = math.inf
    pace: float = 0.0
    phase: float = 0.0
    """This is a spring's angular frequency times the step."""
    is_spring: bool = False
    is_gliding: bool = False
    pull: float = 0.0
    """It draws the character back this far in the step."""
    strain: float = 0.0
    """It has taken this further speed from the character."""
    force: float = 0.0


@dataclass(slots=True)
class Ballast:
    """This is added to a dynamic body's mass and moment for one step. The inverses are the body's own."""

    inverse_mass: float
    inverse_moment: float
    mass: float = 0.0
    moment: float = 0.0


class Hop(NamedTuple):
    """A hop is a move of a character, of which `leap` is made at once."""

    body: Body
    is_upward: bool
    start: complex
    end: complex
    leap: complex


@dataclass(slots=True, eq=False)
class Cast:
    """This is the characters' work in one step."""

    world: World
    dt: float
    characters: list[CharacterRow]
    """With `contacts`, these are the tables that the step will leave."""
    contacts: list[CharacterContactRow] = field(default_factory=list)
    actors: dict[Body, Actor] = field(default_factory=dict)
    margin: float = 0.0
    """No obstacle moves further than this in the step."""
    has_drivers: bool = False
    """There is a solid kinematic body that is no character."""
    tethers: list[Tether] = field(default_factory=list)
    ballast: dict[Body, Ballast] = field(default_factory=dict)
    springs: dict[Joint, tuple[float, float]] = field(default_factory=dict)
    """These springs have been retuned from this frequency and damping ratio."""
    hops: list[Hop] = field(default_factory=list)
    partings: list[tuple[Body, Body]] = field(default_factory=list)
    """Each is a character's body, and a dynamic one that it stands on or passes through."""


@dataclass(slots=True, eq=False)
class Seeker:
    """A seeker is the piece that searches: a character's, or one of a body that it pushes or bears."""

    cast: Cast
    collider: Collider
    hull: Hull
    """This is turned as it will be, about its body's origin, and `box` is around it."""
    box: Box
    unit: float
    skin: float
    ahead: float
    """The others are taken where they will be this many seconds into the step."""
    slice: float
    """They have moved for this many seconds since the seeker last got free."""
    unheeded: set[Collider]
    """These are the members of its pile that it leaves out."""
    is_buried: bool
    floor: Body | None = None
    """While a character gets free, this is what it stood on."""
    riders: list[Body] = field(default_factory=list)
    """These are taken higher by `lift`, or are left out if they have all the room."""
    ignores_riders: bool = False
    lift: complex = 0j
    pins: list[CharacterContactRow] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Stride:
    """A stride is one step of one character."""

    cast: Cast
    actor: Actor
    row: CharacterRow
    old_contacts: list[CharacterContactRow]
    seeker: Seeker
    dt: float
    unit: float
    skin: float
    flattest: float
    step_height: float
    snap: float
    strength: float
    up: complex
    """This is zero where there is no gravity."""
    pull: complex
    """This is the acceleration of its weight."""
    flight: Flight
    position: complex

    # What it starts from.
    old_ground: Body | None
    carry: complex
    """That takes it this far."""
    drift: complex = 0j
    """It has this velocity from a belt, or has inherited it."""
    deck: complex = 0j
    """This is the sum of those two, as a velocity."""

    # What acts on it through the step.
    acceleration: complex = 0j
    """Forces give it this, across its gravity if it has any."""
    sinking: float = 0.0
    """Its weight and forces give it this acceleration against up."""
    restraint: complex = 0j
    """Leashes add this to its velocity, for this step only."""
    tethers: list[Tether] = field(default_factory=list)
    most_height: float = math.inf
    """It can lift its riders by this much."""
    borne_mass: float = 0.0
    """They add this to its own weight."""

    # How it went.
    velocity: complex = 0j
    """This is the velocity that it wanted."""
    ground: Obstacle | None = None
    blockers: list[Obstacle] = field(default_factory=list)
    touched: list[Obstacle] = field(default_factory=list)
    passed: list[Body] = field(default_factory=list)
    """It is on its way through one-way shapes of these dynamic bodies."""
    pushes: dict[Body, CharacterContactRow] = field(default_factory=dict)
    flies: bool = False
    is_crushed: bool = False

    def is_floor(self, normal: complex) -> bool:
        """Return whether it can stand on a surface."""
        return dot(normal, self.up) >= self.flattest

    def is_ceiling(self, normal: complex) -> bool:
        """Return whether a surface is overhead."""
        return dot(normal, self.up) <= -CEILING_FACING

    def stands_on(self, obstacle: Obstacle) -> bool:
        """Return whether an obstacle is underfoot, if only by a corner."""
        return (self.ground is not None and obstacle.body is self.ground.body) or self.is_floor(obstacle.normal)

    def gives_way(self, obstacle: Obstacle) -> bool:
        """Return whether an obstacle is a dynamic body or another character."""
        return obstacle.is_loose or obstacle.body in self.cast.actors

    def along_floor(self, move: complex, floor: complex) -> complex:
        """Return a move across gravity, raised or lowered to follow a floor with this normal, if there is one."""
        return move - times(self.up, dot(move, floor) / dot(self.up, floor)) if floor else move

    def last_push_of(self, body: Body) -> CharacterContactRow | None:
        """Return what it did to a body in its last step, if it pushed that."""
        return next((each for each in self.old_contacts if each.kind == SHOVED and each.other_id == body.row.id), None)


def contact_with(body: Body, kind: int, normal: complex = 0j) -> CharacterContactRow:
    """Return a character's contact with a body, whose other fields are zero."""
    return CharacterContactRow(
        other_id=body.row.id, other=body.slot, kind=kind, part=0, other_part=0, point=0j, normal=normal, place=0.0,
        speed=0.0, acceleration=0.0, resistance=0.0, mass=0.0, moment=0.0,
    )  # fmt: skip
