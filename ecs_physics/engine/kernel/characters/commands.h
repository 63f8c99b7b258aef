/* The table of characters between two steps: rows that come and go, and their edits and readings. */
#pragma once

#include "access/rows.h"

const CharacterRow *character_of(const Rows *rows, const BodyRow *body);
int put_character(World *world, int slot, CharacterRow row, int only_options);
void remove_character(World *world, int64_t id);
int is_too_hard_a_push(const Rows *rows, const BodyRow *body, Vec impulse);
int command_character(const Rows *rows, BodyRow *body, int kind, const double *value);
Vec read_character(const Rows *rows, const BodyRow *body, int kind);

/* Whether `command_character` must see an edit of a body. */
INLINE int may_be_command(const Rows *rows, const BodyRow *body, int kind)
{
    return kind >= FIRST_CHARACTER_EDIT || (rows->character_count && body->motion == KINEMATIC);
}
