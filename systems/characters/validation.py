"""Checks the engine's tables of characters in a snapshot that came from bytes."""

import numpy as np

from ecs_physics.components.character_state import CharacterOptions, check_walkable, checked_option, options_in
from ecs_physics.core import checks
from ecs_physics.engine.layout import PINNED, TOUCHED, CharacterRow
from ecs_physics.engine.saved_state import Tables
from ecs_physics.engine.tables import Table, column
from ecs_physics.systems.base import Validated, require

_FASTEST = 1e40
"""A rope may give a character any speed in the step before that is found to have run away."""


def validate_characters(tables: Tables, known: Validated) -> None:
    """Raise `ValueError` unless a world could have these characters."""
    rows, contacts = tables.characters, tables.character_contacts
    require(tuple(rows["id"].tolist()) == known.characters, "the characters")
    for row in (CharacterRow(*values) for values in rows.tolist()):
        body = known.bodies[row.id]
        for name, value in options_in(row)._asdict().items():
            checked_option(name, value)
        if row.enabled:
            check_walkable(body.options, body.shape)
        has_run = min(row.first_contact, row.contact_count) >= 0 and row.first_contact + row.contact_count <= len(
            contacts
        )
        require(row.slot == body.slot and has_run, "a character's place")
    require(_is_within(rows, _FASTEST, *CharacterOptions._fields, "force", "steady_force"), "a character's state")
    require(all(np.isfinite(rows[name]).all() for name in ("force", "steady_force")), "a character's state")
    require(all(_are_directions(rows[name]) for name in ("up", "ground_normal", "wall_normal")), "a character's state")
    require(_is_within(contacts, checks.FINITE) and _are_directions(contacts["normal"]), "a character's contact")
    require(((contacts["kind"] >= TOUCHED) & (contacts["kind"] <= PINNED)).all(), "a character's contact")
    require(
        all((contacts[name] >= 0).all() for name in ("part", "other_part", "mass", "moment")), "a character's contact"
    )


def _is_within(table: Table, limit: float, *left_out: str) -> bool:
    names = [name for name in table.dtype.names or () if table.dtype[name].kind in "fc" and name not in left_out]
    return all((np.abs(column(table, name)) <= limit).all() for name in names)


def _are_directions(vectors: Table) -> bool:
    """Say whether each is a unit vector or zero."""
    return bool(((np.abs(np.abs(vectors) - 1) < 1e-6) | (vectors == 0)).all())
