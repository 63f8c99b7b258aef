"""One world as the twin sees it.

The state is the tables, the contacts, the touches, the characters and the pairs that are kept apart. A step is a pure
function of these and of the pieces. All else is a cache or scratch, and no result depends on its history or on slot
numbers.
"""

from typing import NamedTuple

import numpy as np

from ecs_physics.engine.layout import (
    INDEX_BITS,
    NO_BODY,
    TWO_POINTS,
    BodyRow,
    CharacterContactRow,
    CharacterRow,
    ContactRow,
    TouchRow,
)
from ecs_physics.engine.portable.body import Body, Collider, Joint
from ecs_physics.engine.portable.collision.tree import EVERY_TREE, Tree
from ecs_physics.engine.portable.dynamics.field_state import Immersion
from ecs_physics.engine.portable.tables import Tables
from ecs_physics.engine.protocol import PairKey
from ecs_physics.engine.tables import BODY

BEGIN, END, PASS, IMPULSE, LATE_HIT = range(5)
"""These are the kinds of report. A pass is a touch that lasts for one step only, and a hit is an impact at a
contact that touches already.
"""


class Report(NamedTuple):
    """A report says what happened to one pair of pieces in a step."""

    touch: TouchRow
    rank: float
    """Of several reports that open one touch, the one of the highest rank is told to the user."""
    kind: int


class ManifoldPoint(NamedTuple):
    """This is one point of a contact, as its row holds it."""

    lever: float
    gap: float
    impulse: float


def blank_body(slot: int) -> Body:
    """Return the body of a free slot."""
    row = BodyRow(*np.zeros((), BODY).item())
    row.rotation, row.next_sleeper = 1 + 0j, NO_BODY
    return Body(slot, row)


class World:
    """This holds all that the functions of the twin work on."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.settings = tables.read_settings()
        self.matrix: list[int] = []
        """For each layer, this has a bit for every layer that it collides with."""

        # The rest of the state.
        self.materials: list[list[list[float]]] = []
        """This is empty, or has a friction and a restitution for each two layers. Those that are negative are mixed."""
        self.contacts: list[ContactRow] = []
        self.resting: list[ContactRow] = []
        """A contact rests here while one of its bodies is asleep and neither is active."""
        self.spent: list[ContactRow] = []
        """These pushed in the last step, and ended in it. Only readings use them."""
        self.touches: dict[PairKey, TouchRow] = {}
        self.characters: list[CharacterRow] = []
        self.character_contacts: list[CharacterContactRow] = []
        self.apart: set[tuple[int, int]] = set()
        """These pairs of body ids, each with the older first, are turned off."""

        # Caches. A dictionary of None is a set that keeps its order.
        self.bodies: list[Body] = []
        self.ground = blank_body(NO_BODY)
        self.active: dict[Body, None] = {}
        self.movers: dict[Body, None] = {}
        """These are all the bodies that are not static, asleep or not."""
        self.crossers: dict[Body, None] = {}
        """These bodies have a sensor, or are kinematic bullets."""
        self.watching: list[Body] = []
        """These static bodies have a sensor that has just been disturbed, and so have pairs with the sleepers."""
        self.outdated: dict[Body, None] = {}
        self.sleeper_count = 0
        self.partition_outdated = False
        self.trees = [Tree() for _ in EVERY_TREE]
        self.joints: list[Joint] = []
        """They are in creation order."""
        self.jointed: list[Body] = []
        self.joined: set[tuple[int, int]] = set()
        """A joint keeps these pairs of body ids from colliding."""
        self.joints_outdated = False

        # Scratch for one step.
        self.steps_a_second = 0.0
        self.fields: list[Collider] = []
        """These have a field, and are in the order of their keys."""
        self.immersions: dict[Body, Immersion] = {}
        self.walkers: set[Body] = set()
        """These bodies have a character that takes part in the step."""
        self.parted: list[tuple[int, int]] = []
        """Characters have put these pairs in `apart`."""
        self.effort = 1
        """The substeps of the heaps that are being solved are multiplied by this."""
        self.reports: list[Report] = []
        self.early_reports = 0
        """How many of the reports are of changes that were made before the step."""
        self.loaded: list[Body] = []
        """These bodies have a force or a torque, which the step uses up."""
        self.runaways: list[Body] = []


def id_pair(id_a: int, id_b: int) -> tuple[int, int]:
    """Return two body ids with the older first."""
    return (id_a, id_b) if id_a < id_b else (id_b, id_a)


def contact_order(contact: ContactRow) -> tuple[int, int]:
    """Return the key that contacts are sorted by."""
    return contact.key_b, contact.key_a


def points_of(contact: ContactRow) -> list[ManifoldPoint]:
    """Return a contact's one or two points."""
    first = ManifoldPoint(contact.lever_0, contact.gap_0, contact.impulse_0)
    if not contact.flags & TWO_POINTS:
        return [first]
    return [first, ManifoldPoint(contact.lever_1, contact.gap_1, contact.impulse_1)]


def least_gap(contact: ContactRow) -> float:
    """Return the gap at a contact's deepest point."""
    return min(contact.gap_0, contact.gap_1) if contact.flags & TWO_POINTS else contact.gap_0


def is_alive(world: World, contact: ContactRow) -> bool:
    """Return whether both of a contact's slots still hold the bodies that it was made for."""
    a, b = world.bodies[contact.a], world.bodies[contact.b]
    return a.row.id == contact.key_a >> INDEX_BITS and b.row.id == contact.key_b >> INDEX_BITS
