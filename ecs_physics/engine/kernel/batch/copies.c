/* Moves a copy into a workspace, and out again. */
#include "batch/copies.h"

#include "collision/broadphase.h"

#define MOST_PREFETCHED 16384 /* Bytes of one table. */
#define BYTES_AT_ONCE 32

/* The compiler would copy a whole row with a string instruction, which takes longer to start than this does in all. */
INLINE void copy_body(BodyRow *to, const BodyRow *from)
{
#pragma GCC unroll 16
    for (size_t offset = 0; offset < sizeof *to; offset += BYTES_AT_ONCE) {
        size_t left = sizeof *to - offset;
        memcpy((char *)to + offset, (const char *)from + offset, left < BYTES_AT_ONCE ? left : BYTES_AT_ONCE);
    }
}

/* Makes room in a copy's block, which keeps what it has. Returns 0 if memory runs out. */
INLINE int reserve_block(Copy *copy, ContactTables tables)
{
    size_t size = contact_tables_size(tables);
    if (size <= copy->capacity) {
        return 1;
    }
    size_t capacity = size + size / 4;
    void *block = realloc(copy->block, capacity);
    if (!block) {
        return 0;
    }
    copy->block = block;
    copy->capacity = capacity;
    return 1;
}

INLINE void fill_block(Copy *copy, ContactTables tables)
{
    ASSERT(contact_tables_size(tables) <= copy->capacity);
#define KEEP_COUNT(table, count) copy->count = tables.count;
    CONTACT_TABLES(KEEP_COUNT)
    copy_contact_tables(contact_tables_in(copy), tables);
}

static void drop_own_chains(Copies *copies, size_t index)
{
    EACH(body, copies->swapped) {
        free(body->own[index]);
        body->own[index] = NULL;
    }
}

/* Gives the chosen copies these contacts and touches, and the original pieces. Python gives them their rows. Returns 0,
 * with every copy as it was, if memory runs out. */
int load_copies(Copies *copies, const unsigned char *chosen, ContactTables tables)
{
    for (size_t index = 0; index < copies->count; index++) {
        if (chosen[index] && !reserve_block(&copies->copies[index], tables)) {
            return 0;
        }
    }
    for (size_t index = 0; index < copies->count; index++) {
        if (chosen[index]) {
            fill_block(&copies->copies[index], tables);
            copies->copies[index].began.count = 0;
            drop_own_chains(copies, index);
        }
    }
    return 1;
}

INLINE void prefetch(const void *start, size_t size)
{
    for (size_t offset = 0; offset < size && offset < MOST_PREFETCHED; offset += CACHE_LINE) {
        __builtin_prefetch((const char *)start + offset, 1, 2); /* To be written, and into the second level. */
    }
}

/* A large batch outgrows the processor's nearer caches, so a copy is sent for while the one before it is stepped. */
void prefetch_copy(const Copies *copies, size_t index)
{
    const Copy *copy = &copies->copies[index];
    size_t mover_count = (size_t)copies->mover_count;
    prefetch(copies->bodies + index * mover_count, mover_count * sizeof(BodyRow));
    prefetch(copy->block, contact_tables_size(contact_tables_in(copy)));
}

static void enter_body(World *workspace, int slot, const BodyRow *row, double friction)
{
    ASSERT(row->id == workspace->bodies[slot].id && row->motion == workspace->bodies[slot].motion);
    BodyCache *cache = &workspace->caches.items[slot];
    copy_body(&workspace->bodies[slot], row);
    for (int i = 0; i < cache->collider_count; i++) {
        Collider *collider = &workspace->colliders.items[colliders_of(cache)[i]];
        collider->friction = friction < 0 ? collider->piece->friction : friction;
    }
    outdate_body(workspace, slot);
    unpair_body(workspace, slot);
}

/* Puts a copy's state in a workspace, and brings the caches up to date. Returns 0 if memory runs out. */
int enter_copy(World *workspace, const Copies *copies, size_t index, Purpose purpose)
{
    ASSERT(copies->slot_count <= (size_t)workspace->slot_count && copies->joint_count <= workspace->joint_count);
    Rows rows = rows_of_copy(workspace, copies, index);
    ContactTables tables = contact_tables_in(&copies->copies[index]);
    workspace->failed = 0;
    if (!reserve_contact_tables(workspace, tables)) {
        return 0;
    }
    *workspace->settings = *rows.settings;
    load_contact_tables(workspace, tables);

    const double *frictions = copies->frictions + index * (size_t)copies->mover_count;
    for (int column = 0; column < copies->mover_count; column++) {
        enter_body(workspace, (int)copies->slots[column], &rows.bodies[column], frictions[column]);
    }
    for (size_t i = 0; i < copies->static_count; i++) {
        BodyRow *body = &workspace->bodies[copies->static_slots[i]];
        body->disturbed_at = copies->static_ticks[index * copies->static_count + i];
    }
    forget_pairs(workspace); /* Every pair has a body that moves. */

    COPY_ITEMS(workspace->joints, rows.joints, copies->joint_count);
    COPY_ITEMS(workspace->constraints, rows.constraints, MOST_CONSTRAINTS * copies->joint_count);
    workspace->figures.are_outdated |= copies->joint_count > 0;

    if (purpose == TO_STEP) {
        update_caches_for_step(workspace);
    } else {
        update_caches(workspace);
    }
    workspace->forest.trees[SWAPPED].bounds = EMPTY_BOX;
    EACH(body, copies->swapped) {
        put_chain(workspace, body->slot, body->own[index] ? body->own[index] : body->original);
    }
    return 1;
}

/* Takes a copy's state back from the workspace that it entered. Returns 0, with the copy as it was, if the work there
 * has failed or memory runs out. */
int leave_copy(World *workspace, Copies *copies, size_t index)
{
    Rows rows = rows_of_copy(workspace, copies, index);
    Copy *copy = &copies->copies[index];
    ContactTables tables = contact_tables_of(workspace);
    if (workspace->failed || !reserve_block(copy, tables)) {
        return 0;
    }
    fill_block(copy, tables);
    *rows.settings = *workspace->settings;
    for (int column = 0; column < copies->mover_count; column++) {
        copy_body(&rows.bodies[column], &workspace->bodies[copies->slots[column]]);
    }
    COPY_ITEMS(rows.joints, workspace->joints, copies->joint_count);
    COPY_ITEMS(rows.constraints, workspace->constraints, MOST_CONSTRAINTS * copies->joint_count);
    return 1;
}

void free_copies(Copies *copies)
{
    for (size_t index = 0; copies->copies && index < copies->count; index++) {
        free(copies->copies[index].block);
        free(copies->copies[index].began.block);
        drop_own_chains(copies, index);
    }
    EACH(body, copies->swapped) {
        free(body->original);
        free(body->own);
    }
    free(copies->swapped.block);
    free(copies->copies);
    *copies = (Copies){0};
}
