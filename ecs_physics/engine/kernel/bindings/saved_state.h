/* The moving state of a world as one block of bytes. `saved_state.py` describes the block. */
#pragma once

#include "bindings/call.h"

#include "contact_tables.h"

/* A block starts with these. */
typedef struct {
    int64_t bodies, joints, contacts, resting, touches, characters, character_contacts, spent;
} RowCounts;

/* Where the parts of a block are, in their order. */
typedef struct {
    int body_count, joint_count;
    WorldRow *settings;
    int64_t *slots;
    BodyRow *bodies;
    JointRow *joints;
    ConstraintRow *constraints;
    ContactTables contact_tables;
} SavedState;

uint64_t saved_size(const RowCounts *counts);
SavedState saved_state_at(RowCounts *counts);
SavedState take_saved_state(Call *call, PyObject *bytes, const World *world);
