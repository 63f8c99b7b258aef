/* Many copies of one world. A copy is only its state, and is worked on inside a workspace: a `World` that has the same
 * bodies, pieces and joints in the same slots. So the copies share the level and every cache.
 *
 * A step is a pure function of the state, so it does not matter which workspace a copy gets, or what was in it before.
 */
#pragma once

#include "access/edits.h"
#include "queries/contact_lists.h"

typedef struct {
    Box box;
    const PieceRow *piece;
} ChainLink;

/* The pieces that a static body has in one copy. They follow the links in the same block of memory. */
typedef struct {
    Box bounds;
    int count;
    ChainLink links[];
} OwnChain;

/* A static body whose pieces may differ between the copies. */
typedef struct {
    int slot;
    OwnChain *original, **own; /* For each copy, or NULL for the original. */
} SwappedBody;

typedef struct {
    char *block; /* Its contacts, its resting contacts and its touches. */
    size_t capacity;
    int contacts, resting, touches;
    TouchEntries began; /* In the last call that stepped it. */
} Copy;

typedef struct {
    size_t count;
    int mover_count, joint_count;
    /* Python's tables. All but the first two have the rows of one copy after another. */
    const int64_t *slots, *columns; /* The slot of each column, and the column of each slot or -1. */
    size_t slot_count;
    WorldRow *settings;
    BodyRow *bodies;
    JointRow *joints;
    ConstraintRow *constraints;
    const double *frictions; /* Negative where a body's pieces keep their own. */
    /* The static bodies that were not last disturbed at the same tick in every copy, and each copy's ticks for them. */
    const int64_t *static_slots, *static_ticks;
    size_t static_count;

    Copy *copies;
    ARRAY(SwappedBody) swapped;
} Copies;

typedef enum { FOR_ANYTHING, TO_STEP } Purpose;

/* copies.c */
int reserve_block(Copy *copy, size_t contacts, size_t touches);
void fill_block(Copy *copy, const ContactRow *contacts, int count, const ContactRow *resting, int resting_count,
                const TouchRow *touches, int touch_count);
const TouchRow *touches_in(const Copy *copy);
void prefetch_copy(const Copies *copies, size_t index);
int enter_copy(World *world, const Copies *copies, size_t index, Purpose purpose);
int leave_copy(World *world, Copies *copies, size_t index);
void free_copies(Copies *copies);

/* access.c */
Rows rows_of_copy(const World *workspace, const Copies *copies, size_t index);
int64_t first_refused_in_copies(const World *workspace, const Copies *copies, const Edit *edit);
int edit_copies(World *workspace, Copies *copies, const Edit *edit);

/* chains.c */
OwnChain *new_chain(const World *world, int slot, const PieceRow *first, int count);
void put_chain(World *world, int slot, const OwnChain *chain);
int make_swappable(World *world, int slot);

/* stepping.c */
typedef struct {
    double dt;
    int64_t steps;
    int is_first, keeps_loads; /* Of the rounds that one call of the user's is split into. */
} Round;

int step_copy(World *world, Copies *copies, size_t index, const Round *round, unsigned char *ran_away);
