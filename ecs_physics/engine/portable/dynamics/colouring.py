"""Puts the contact solver's contacts in the order in which they are solved.

The kernel solves several contacts at once, in the lanes of a vector. So they are coloured such that no two of a colour
share a movable body. Within a colour the order cannot matter, so solving them one by one, colour after colour, gives
the same result.

The colouring is greedy, in the contacts' order. A contact between movable bodies takes the first colour that is free at
both. One with a wall takes the last that is free, so that the walls have the last word. One that finds no colour free
*overflows*, and comes after all others.
"""

from collections import defaultdict

from ecs_physics.engine.portable.body import Body
from ecs_physics.engine.portable.dynamics.contact_constraints import ContactConstraint
from ecs_physics.engine.status import MOVABLE
from ecs_physics.engine.tuning import COLOURS

OVERFLOW_COLOUR = COLOURS
ALL_COLOURS = (1 << COLOURS) - 1


def take_colour(colours: defaultdict[Body, int], a: Body, b: Body) -> int:
    """Choose a contact's colour, and note that its movable bodies have it. A body has a bit for each of its colours."""
    free_colours = ALL_COLOURS & ~(colours[a] | colours[b])
    if not free_colours:
        return OVERFLOW_COLOUR
    is_with_wall = not a.status & MOVABLE
    lowest_bit = free_colours & -free_colours
    colour = (free_colours if is_with_wall else lowest_bit).bit_length() - 1
    colours[b] |= 1 << colour
    if not is_with_wall:
        colours[a] |= 1 << colour
    return colour


def colour_contacts(constraints: list[ContactConstraint]) -> list[ContactConstraint]:
    """Return the contacts in the order of their colours."""
    colours: defaultdict[Body, int] = defaultdict(int)
    by_colour: list[list[ContactConstraint]] = [[] for _ in range(OVERFLOW_COLOUR + 1)]
    for constraint in constraints:
        by_colour[take_colour(colours, constraint.a, constraint.b)].append(constraint)
    return [constraint for of_colour in by_colour for constraint in of_colour]
