"""Changes velocities at once where pieces have struck each other.

This file finds what each impact is solved with, which is its *group*. `approach.py` says which contacts are impacts,
and `impact_solver.py` solves a group.

Impacts that share a body are solved together, so that a box which lands on two tiles bounces straight. So are the
joints and the resting contacts behind them, so that a ball bounces off a crate on the floor. A bouncy contact that is
at rest waits for the next round instead, which is how a hit runs through a row of balls.

A group is limited in size. A *hard* impact, which is fast or bounces, takes as much of a heap as it can. Any other
takes all that it reaches, or else only the two bodies that meet, and the solver passes it on in the next step.
That goes for a *jostle* too, however fast, since a churning heap has thousands of those and none of them shows.

Contacts are named here by their indices in the world's list, which set the order of the work.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import TypeAlias

from ecs_physics.engine.layout import FRESH, INERT, TOUCHING, ContactRow
from ecs_physics.engine.portable.body import Body, are_uneven, is_in_net, other_end
from ecs_physics.engine.portable.dynamics.approach import Approach, approach_of
from ecs_physics.engine.portable.dynamics.impact_solver import solve_impact
from ecs_physics.engine.portable.dynamics.shorthand import can_push
from ecs_physics.engine.portable.world import World
from ecs_physics.engine.status import CROWDED, JOINTED, MOVABLE
from ecs_physics.engine.tuning import (
    BODIES_A_FIGURE,
    HARD_IMPACT,
    HEMMED_IN,
    LIVELY_RESTITUTION,
    MOST_IMPACT_ROUNDS,
    MOST_SOFTLY_STRUCK,
    MOST_STRUCK,
)

ContactLists: TypeAlias = dict[Body, list[int]]
"""This gives each body's contacts that can push, in their order."""


@dataclass(slots=True)
class Group:
    """A group is the bodies and the contacts that are solved with one impact."""

    bodies: list[Body] = field(default_factory=list)
    contacts: list[int] = field(default_factory=list)
    figure_count: int = 0
    """A loose body counts as one."""


def may_be_impact(contact: ContactRow) -> bool:
    """Return whether a contact that the narrowphase has just found is of a kind that can be an impact."""
    return bool(contact.flags & FRESH or contact.restitution > 0) and not contact.flags & INERT


def list_contacts_by_body(world: World) -> ContactLists:
    """Give each body a list of its contacts that can push."""
    contacts_of: defaultdict[Body, list[int]] = defaultdict(list)
    for index, contact in enumerate(world.contacts):
        if can_push(world, contact):
            contacts_of[world.bodies[contact.a]].append(index)
            contacts_of[world.bodies[contact.b]].append(index)
    return contacts_of


def can_join(group: Group, body: Body) -> bool:
    """Return whether a body is movable and is not yet in a group."""
    return bool(body.status & MOVABLE) and body not in group.bodies


def add_figure(group: Group, first: Body) -> None:
    """Add a body to a group with its figure, breadth first, if it can join."""
    if not can_join(group, first):
        return
    figure, known = [first], {first, *group.bodies}
    for body in figure:
        for joint in () if is_in_net(first) else body.joints:  # A net's joints give, so its bodies are struck alone.
            other = other_end(joint, body)
            if other.status & MOVABLE and other not in known:
                known.add(other)
                figure.append(other)
    group.bodies += figure
    group.figure_count += 1


def takes_part(world: World, contact: ContactRow, group_bounces: bool, dt: float) -> bool:
    """Return whether a contact of a body in a group takes part in the impact."""
    waits_for_next_round = group_bounces and contact.restitution > 0
    supports = bool(contact.flags & TOUCHING) and not waits_for_next_round
    return supports or approach_of(world, contact, dt).is_impact


def is_jostle(world: World, contact: ContactRow) -> bool:
    """Return whether an impact is of two loose bodies of like mass that hardly bounce, and were among others."""
    a, b = world.bodies[contact.a], world.bodies[contact.b]
    is_in_crowd = bool(a.status & b.status & CROWDED) and not (a.status | b.status) & JOINTED
    return is_in_crowd and contact.restitution < LIVELY_RESTITUTION and not are_uneven(a, b)


def gather_group(
    world: World, contacts_of: ContactLists, group: Group, seed: int, approach: Approach, dt: float
) -> bool:
    """Fill an empty group with all that an impact reaches, breadth first. Return whether it may be used."""
    jostles = is_jostle(world, world.contacts[seed])
    ends = world.bodies[world.contacts[seed].a], world.bodies[world.contacts[seed].b]
    if jostles and all(len(contacts_of[body]) >= HEMMED_IN for body in ends):
        return False  # The group would hardly be small enough to use.
    bounces = approach.bounces and not jostles
    is_hard = bounces or (approach.fastest > HARD_IMPACT * world.settings.unit and not jostles)
    for body in ends:
        add_figure(group, body)
    for body in group.bodies:
        for index in contacts_of[body]:
            contact = world.contacts[index]
            if index in group.contacts or (index != seed and not takes_part(world, contact, bounces, dt)):
                continue
            other = world.bodies[contact.a if contact.b == body.slot else contact.b]
            is_full = group.figure_count + len(group.bodies) // BODIES_A_FIGURE > MOST_STRUCK
            if not is_full or not can_join(group, other):
                add_figure(group, other)
                group.contacts.append(index)
            elif not is_hard:
                return False
    return is_hard or len(group.bodies) <= MOST_SOFTLY_STRUCK


def gather_pair(world: World, seed: int) -> Group:
    """Return the group of one contact and its two bodies alone."""
    ends = world.bodies[world.contacts[seed].a], world.bodies[world.contacts[seed].b]
    return Group(bodies=[body for body in ends if body.status & MOVABLE], contacts=[seed])


def resolve_impact(
    world: World, contacts_of: ContactLists, seed: int, approach: Approach, done: set[int], dt: float
) -> set[int]:
    """Resolve one impact, and return its seeds for the next round. `done` has the contacts solved in this round."""
    group = Group()
    is_group = gather_group(world, contacts_of, group, seed, approach, dt)
    if not is_group:
        done.difference_update(group.contacts)  # A group that is given up opens its contacts to this round again.
        group = gather_pair(world, seed)
    done.update(group.contacts)
    contacts = [world.contacts[index] for index in group.contacts]
    solve_impact(world, group.bodies, contacts, dt, with_joints=is_group)
    return seed_next_round(world, contacts_of, group.bodies, is_group=is_group)


def seed_next_round(world: World, contacts_of: ContactLists, struck: list[Body], *, is_group: bool) -> set[int]:
    """Return the struck bodies' bouncy contacts, which may be impacts now. In a heap only the lively are followed."""
    reached = ((index, world.contacts[index].restitution) for body in struck for index in contacts_of[body])
    return {
        index for index, restitution in reached if (restitution > 0 if is_group else restitution >= LIVELY_RESTITUTION)
    }


def resolve_impacts(world: World, seeds: list[int], dt: float) -> None:
    """Resolve the impacts among some contacts, and in further rounds the bounces that those bring about."""
    contacts_of: ContactLists = {}  # Most steps have no impact, and never need the lists.
    for _ in range(MOST_IMPACT_ROUNDS):
        done: set[int] = set()
        next_seeds: set[int] = set()
        for seed in seeds:
            if seed in done or not can_push(world, world.contacts[seed]):
                continue
            approach = approach_of(world, world.contacts[seed], dt)
            if approach.is_impact:
                contacts_of = contacts_of or list_contacts_by_body(world)
                next_seeds.update(resolve_impact(world, contacts_of, seed, approach, done, dt))
        if not next_seeds:
            return
        seeds = sorted(next_seeds)
