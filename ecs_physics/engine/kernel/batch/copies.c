/* Moves a copy into a workspace, and out again. */
#include "batch/copies.h"

#include "collision/broadphase.h"

#define MOST_PREFETCHED 16384 /* Bytes of one table. */
#define COPY(to, from, count) ((count) > 0 ? memcpy(to, from, (size_t)(count) * sizeof *(from)) : NULL)

/* The compiler would copy a whole row with a string instruction, which takes longer to start than this does in all. */
INLINE void copy_body(BodyRow *to, const BodyRow *from)
{
#pragma GCC unroll 16
    for (size_t at = 0; at < sizeof *to; at += 32) {
        memcpy((char *)to + at, (const char *)from + at, sizeof *to - at < 32 ? sizeof *to - at : 32);
    }
}

int reserve_block(Copy *copy, size_t contacts, size_t touches)
{
    size_t size = contacts * sizeof(ContactRow) + touches * sizeof(TouchRow);
    if (size <= copy->capacity) {
        return 1;
    }
    char *block = realloc(copy->block, size += size / 4);
    if (block) {
        copy->block = block, copy->capacity = size;
    }
    return block != NULL;
}

static ContactRow *contacts_in(const Copy *copy, int skipped)
{
    return copy->block ? (ContactRow *)copy->block + skipped : NULL;
}

const TouchRow *touches_in(const Copy *copy)
{
    return (const TouchRow *)contacts_in(copy, copy->contacts + copy->resting);
}

/* After `reserve_block`. */
void fill_block(Copy *copy, const ContactRow *contacts, int count, const ContactRow *resting, int resting_count,
                const TouchRow *touches, int touch_count)
{
    copy->contacts = count, copy->resting = resting_count, copy->touches = touch_count;
    COPY(contacts_in(copy, 0), contacts, count);
    COPY(contacts_in(copy, count), resting, resting_count);
    COPY(contacts_in(copy, count + resting_count), touches, touch_count);
}

INLINE void prefetch(const void *start, size_t size)
{
    for (size_t at = 0; at < size && at < MOST_PREFETCHED; at += 64) {
        __builtin_prefetch((const char *)start + at, 1, 2);
    }
}

/* A large batch outgrows the processor's nearer caches, so a copy is sent for while the one before it is stepped. */
void prefetch_copy(const Copies *copies, size_t index)
{
    const Copy *copy = &copies->copies[index];
    prefetch(copies->bodies + index * (size_t)copies->mover_count, (size_t)copies->mover_count * sizeof(BodyRow));
    prefetch(copy->block,
             (size_t)(copy->contacts + copy->resting) * sizeof(ContactRow) + (size_t)copy->touches * sizeof(TouchRow));
}

static void enter_body(World *world, int slot, const BodyRow *row, double friction)
{
    BodyCache *cache = &world->caches.items[slot];
    copy_body(&world->bodies[slot], row);
    for (int i = 0; i < cache->collider_count; i++) {
        Collider *collider = &world->colliders.items[colliders_of(cache)[i]];
        collider->friction = friction < 0 ? collider->piece->friction : friction;
    }
    outdate_body(world, slot);
    unpair_body(world, slot);
}

/* Returns 0 if memory runs out. */
int enter_copy(World *world, const Copies *copies, size_t index, Purpose purpose)
{
    const Copy *copy = &copies->copies[index];
    size_t first_body = index * (size_t)copies->mover_count, first_joint = index * (size_t)copies->joint_count;
    world->failed = 0;
    if (!RESERVE(world->failed, world->contacts, copy->contacts) ||
        !RESERVE(world->failed, world->resting, copy->resting) ||
        !RESERVE(world->failed, world->touches, copy->touches)) {
        return 0;
    }
    *world->settings = copies->settings[index];
    for (int i = 0; i < copies->mover_count; i++) {
        enter_body(world, (int)copies->slots[i], &copies->bodies[first_body + (size_t)i],
                   copies->frictions[first_body + (size_t)i]);
    }
    for (size_t i = 0; i < copies->static_count; i++) {
        world->bodies[copies->static_slots[i]].disturbed_at = copies->static_ticks[index * copies->static_count + i];
    }
    world->broadphase.pairs.count = 0; /* Every pair has a body that moves. */
    COPY(world->joints, copies->joints + first_joint, copies->joint_count);
    COPY(world->constraints, copies->constraints + MOST_CONSTRAINTS * first_joint,
         MOST_CONSTRAINTS * copies->joint_count);
    world->figures.are_outdated |= copies->joint_count > 0;
    world->contacts.count = copy->contacts, world->resting.count = copy->resting, world->touches.count = copy->touches;
    COPY(world->contacts.items, contacts_in(copy, 0), copy->contacts);
    COPY(world->resting.items, contacts_in(copy, copy->contacts), copy->resting);
    COPY(world->touches.items, touches_in(copy), copy->touches);
    take_up_contacts(world);
    (purpose == TO_STEP ? update_caches_for_step : update_caches)(world);
    world->forest.trees[SWAPPED].bounds = EMPTY_BOX;
    EACH(body, copies->swapped) {
        put_chain(world, body->slot, body->own[index] ? body->own[index] : body->original);
    }
    return 1;
}

/* Returns 0, with the copy as it was, if memory has run out. */
int leave_copy(World *world, Copies *copies, size_t index)
{
    Copy *copy = &copies->copies[index];
    size_t first_body = index * (size_t)copies->mover_count, first_joint = index * (size_t)copies->joint_count;
    if (world->failed || !reserve_block(copy, (size_t)world->contacts.count + (size_t)world->resting.count,
                                        (size_t)world->touches.count)) {
        return 0;
    }
    fill_block(copy, world->contacts.items, world->contacts.count, world->resting.items, world->resting.count,
               world->touches.items, world->touches.count);
    copies->settings[index] = *world->settings;
    for (int i = 0; i < copies->mover_count; i++) {
        copy_body(&copies->bodies[first_body + (size_t)i], &world->bodies[copies->slots[i]]);
    }
    COPY(copies->joints + first_joint, world->joints, copies->joint_count);
    COPY(copies->constraints + MOST_CONSTRAINTS * first_joint, world->constraints,
         MOST_CONSTRAINTS * copies->joint_count);
    return 1;
}

void free_copies(Copies *copies)
{
    for (size_t index = 0; copies->copies && index < copies->count; index++) {
        free(copies->copies[index].block);
        free(copies->copies[index].began.block);
        EACH(body, copies->swapped) {
            free(body->own[index]);
        }
    }
    EACH(body, copies->swapped) {
        free(body->original), free(body->own);
    }
    free(copies->swapped.block);
    free(copies->copies);
    *copies = (Copies){0};
}
