/* Many copies of one world. A copy is only its state, and is worked on inside a workspace: a `World` that has the same
 * bodies, pieces and joints in the same slots. So the copies share the level and every cache.
 *
 * A step is a pure function of the state, so it does not matter which workspace a copy gets, or what was in it before.
 */
#pragma once

#include "access/edits.h"
#include "batch/forms.h"
#include "contact_tables.h"
#include "queries/contact_lists.h"

/* What a copy has beside its rows. */
typedef struct {
    void *block;     /* Its `ContactTables`. */
    size_t capacity; /* In bytes. */
    int contact_count, resting_count, touch_count, character_count, character_contact_count, spent_count;
    TouchEntries began; /* In the last call that stepped it. */
} Copy;

/* A *mover* is a body that is not static. Each has a *column*: its place among one copy's rows of bodies. */
typedef struct {
    size_t count;
    int mover_count, joint_count;

    /* Python's tables, which all copies share. */
    const int64_t *slots;   /* By column. */
    const int64_t *columns; /* By slot, or -1 for a static body. */
    size_t slot_count;

    /* Python's tables that have the rows of one copy after another. */
    WorldRow *settings;
    BodyRow *bodies;
    JointRow *joints;
    ConstraintRow *constraints;
    const Traits *traits;

    /* Each fixture's slot and original form, and each copy's rows for them. While no copy has had another form, the
     * original is negative, and the workspaces keep the pieces that they were given. */
    const int64_t *fixture_slots, *original_forms;
    const Fixture *fixtures;
    size_t fixture_count;

    Copy *copies;
    ARRAY(Form *) forms; /* By number, or NULL for one that is free. */
    ARRAY(World *) workspaces;
    ARRAY(Seat *) seats; /* For each workspace, by slot. */
} Copies;

/* Why a copy enters a workspace. A step needs less of the caches to be ready. */
typedef enum { FOR_ANYTHING, TO_STEP } Purpose;

/* How far around the movers some work is expected to look: as far as they go in some seconds, and a distance more. */
typedef struct {
    double seconds, distance;
} Outlook;

#define EVERYWHERE ((Outlook){.distance = INFINITY})

/* One of the rounds that a user's call of many steps is split into. */
typedef struct {
    double dt;
    int64_t steps;
    int is_first;
    int keeps_loads;         /* For the round that follows. */
    unsigned char *ran_away; /* By copy. It is set if a body does. */
} Round;

/* A copy, and the workspace that it is stepped in. */
typedef struct {
    size_t index;
    World *workspace;
} Turn;

INLINE ContactTables contact_tables_in(const Copy *copy)
{
#define COUNT_OF_COPY(table, count) .count = copy->count,
    return contact_tables_at(copy->block, (ContactTables){CONTACT_TABLES(COUNT_OF_COPY)});
}

INLINE Rows rows_of_copy(const World *workspace, const Copies *copies, size_t index)
{
    ASSERT(index < copies->count);
    size_t first_joint = index * (size_t)copies->joint_count;
    return (Rows){
        .settings = copies->settings + index,
        .bodies = copies->bodies + index * (size_t)copies->mover_count,
        .joints = copies->joints + first_joint,
        .constraints = copies->constraints + MOST_CONSTRAINTS * first_joint,
        .characters = contact_tables_in(&copies->copies[index]).characters,
        .character_count = copies->copies[index].character_count,
        .slot_count = (int)copies->slot_count,
        .columns = copies->columns,
        .shared = workspace->bodies,
    };
}

/* copies.c */
int load_copies(Copies *copies, const unsigned char *chosen, ContactTables tables);
void prefetch_copy(World *workspace, const Copies *copies, size_t index);
int enter_copy(World *workspace, const Copies *copies, size_t index, Purpose purpose);
int enter_copy_near(World *workspace, const Copies *copies, size_t index, Purpose purpose, Outlook outlook);
int leave_copy(World *workspace, Copies *copies, size_t index);
void list_touches_in_copy(World *workspace, const Copies *copies, size_t index, TouchEntries *entries);
int resample_copies(Copies *copies, const int64_t *sources, const unsigned char *chosen);
int place_of_workspace(const Copies *copies, const World *workspace);
int add_workspace(Copies *copies, World *workspace);
void free_form(Copies *copies, int number);
void free_copies(Copies *copies);

/* access.c */
int64_t first_refused_in_copies(const World *workspace, const Copies *copies, const Edit *edit);
int edit_copies(World *workspace, Copies *copies, const Edit *edit);

/* stepping.c */
int step_copies(Copies *copies, const Turn *turns, int count, const Round *round);
