/* Reads the members of a group. `access.py` lists the kinds of reading. */
#pragma once

#include "access/rows.h"
#include "queries/contact_lists.h"

/* For each kind of reading, how many numbers it gives for a member. */
extern const int WIDTHS[];

void read_members(const Rows *rows, int kind, Members members, Vec argument, double *numbers);
void flag_members(World *world, const TouchEntries *entries, Members members, uint32_t mask, int64_t ignored_slot,
                  unsigned char *flags);
