/* The list of pairs holds every two colliders that may collide, of which one is active, and whose fat boxes meet. It is
 * sorted as the contacts are.
 *
 * It lasts from step to step. A collider whose fat box, filter or status changes is marked as unpaired. Its pairs are
 * dropped, the trees are searched for its new ones, and those are sorted and merged in. The narrowphase tests each pair
 * again on tight boxes, so it does not matter which other pairs the list holds. */
#include "collision/broadphase.h"

#include "queries/quads.h"

#define FEW_PAIRS 24     /* No more are sorted by insertion. */
#define FEW_COLLIDERS 32 /* A world of no more has a bit for each in a mask, and needs no tree. */
#define DIGIT_BITS 8
#define DIGIT_COUNT (1 << DIGIT_BITS)

/* How far a list has been counted against the limit on pairs. */
typedef struct {
    int checked, near;
} PairCount;

/* All the colliders of a small world, in the order of their keys. Each mask has a bit for each place in that order. */
typedef struct {
    int indices[FEW_COLLIDERS];
    QuadBox fat[FEW_COLLIDERS / 4]; /* Rounding to floats keeps the order of numbers, so it loses no pair. */
    int count;
    uint32_t active, with_motion[DYNAMIC + 1];
} FewColliders;

INLINE int digit_of(const Pair *pair, int shift)
{
    return pair->key_b >> shift & (DIGIT_COUNT - 1);
}

/* A radix sort by the ids of the bodies b. It leaves out the leading digits that they all share. */
static void sort_by_body(Pairs *pairs, Pairs *spare)
{
    int64_t varying = 0;
    EACH(pair, *pairs) {
        varying |= pair->key_b ^ pairs->items->key_b;
    }
    spare->count = pairs->count;
    for (int shift = INDEX_BITS; shift < 64 && varying >> shift; shift += DIGIT_BITS) {
        int places[DIGIT_COUNT + 1] = {0};
        EACH(pair, *pairs) {
            places[digit_of(pair, shift) + 1]++;
        }
        for (int i = 1; i < DIGIT_COUNT; i++) {
            places[i] += places[i - 1];
        }
        EACH(pair, *pairs) {
            spare->items[places[digit_of(pair, shift)]++] = *pair;
        }
        SWAP(*pairs, *spare);
    }
}

static void sort_run(Pair *first, Pair *end)
{
    if (end - first > FEW_PAIRS) {
        qsort(first, (size_t)(end - first), sizeof *first, compare_pairs);
        return;
    }
    for (Pair *next = first + 1; next < end; next++) {
        Pair moved = *next;
        Pair *place = next;
        for (; place > first && pair_precedes(&moved, place - 1); place--) {
            *place = place[-1];
        }
        *place = moved;
    }
}

/* By body first, and then each body's short run. */
static void sort_pairs(Pairs *pairs, Pairs *spare)
{
    ASSERT(spare->capacity >= pairs->count);
    if (!pairs->count) {
        return;
    }
    if (pairs->count <= FEW_PAIRS) {
        sort_run(pairs->items, pairs->items + pairs->count);
        return;
    }
    sort_by_body(pairs, spare);
    Pair *end = pairs->items + pairs->count;
    for (Pair *first = pairs->items; first < end;) {
        Pair *next = first + 1;
        while (next < end && next->key_b >> INDEX_BITS == first->key_b >> INDEX_BITS) {
            next++;
        }
        sort_run(first, next);
        first = next;
    }
}

/* Only pairs whose tight boxes meet count, so that the limit does not depend on the history of the fat ones. */
INLINE void check_limit(World *world, const Pairs *pairs, PairCount *count)
{
    if (pairs->count <= MOST_PAIRS || world->failed) {
        return;
    }
    const Box *boxes = world->boxes.items;
    double margin = MARGIN * world->settings->unit;
    for (; count->checked < pairs->count; count->checked++) {
        const Pair *pair = &pairs->items[count->checked];
        count->near += boxes_meet(boxes[pair->collider_a], box_grown(boxes[pair->collider_b], margin));
    }
    if (count->near > MOST_PAIRS && count->near > (int64_t)PAIRS_A_BODY * world->active.count) {
        world->failed = TOO_MANY_PAIRS;
    }
}

/* For the statuses of two bodies, or-ed together. A static sensor that has just been disturbed watches the sleepers. */
INLINE int needs_pairs(uint32_t either)
{
    return either & ACTIVE || (either & (WATCHING | ASLEEP)) == (WATCHING | ASLEEP);
}

/* Adds an unpaired collider's pairs to `new_pairs`. */
static void search_for_pairs(World *world, int index)
{
    const Collider *own = &world->colliders.items[index];
    if (!own->piece || !world->matrix[own->layer - 1]) {
        return;
    }
    uint32_t status = world->status.items[own->body];
    int may_meet_static = status & ACTIVE || (status & ASLEEP && world->sleep.any_watching);
    int trees =
        trees_with(&world->forest, world->matrix[own->layer - 1]) & (may_meet_static ? EVERY_TREE : ~STATIC_TREES);
    Box fat = world->forest.leaves.items[index].fat;
    world->failed |= !find_filtered_leaves(&world->forest, trees, fat, search_filter_of(world, own), &world->found);
    EACH(other_index, world->found) {
        const Collider *other = &world->colliders.items[*other_index];
        int is_left_to_other = other->unpaired && *other_index <= index; /* Both search, and one must list it. */
        if (!is_left_to_other && needs_pairs(status | world->status.items[other->body]) &&
            may_collide(world, own, other)) {
            APPEND(world->failed, world->broadphase.new_pairs, pair_of(world, index, *other_index));
        }
    }
}

INLINE void drop_old_pairs(World *world)
{
    const Collider *colliders = world->colliders.items;
    Pairs *pairs = &world->broadphase.pairs;
    Pair *kept = pairs->items;
    EACH_WHERE(pair, *pairs, !(colliders[pair->collider_a].unpaired | colliders[pair->collider_b].unpaired)) {
        *kept++ = *pair;
    }
    pairs->count = (int)(kept - pairs->items);
}

/* From the back, in place. Both lists are sorted, and the first has room for all. */
INLINE void merge_pairs(Pairs *pairs, const Pairs *new_pairs)
{
    int unmoved = pairs->count;
    pairs->count += new_pairs->count;
    int place = pairs->count;
    for (int i = new_pairs->count - 1; i >= 0; i--) {
        const Pair *next = &new_pairs->items[i];
        while (unmoved && pair_precedes(next, &pairs->items[unmoved - 1])) {
            pairs->items[--place] = pairs->items[--unmoved];
        }
        pairs->items[--place] = *next;
    }
}

/* Replaces the pairs of the unpaired colliders. Returns 0 if that fails. */
static int update_pairs(World *world)
{
    Broadphase *broadphase = &world->broadphase;
    Pairs *new_pairs = &broadphase->new_pairs;
    new_pairs->count = 0;
    PairCount count = {0};
    EACH(index, broadphase->unpaired) {
        if (world->failed) {
            return 0;
        }
        search_for_pairs(world, *index);
        check_limit(world, new_pairs, &count);
    }
    if (world->failed || !RESERVE(world->failed, broadphase->spare_pairs, new_pairs->count)) {
        return 0;
    }
    sort_pairs(new_pairs, &broadphase->spare_pairs);
    drop_old_pairs(world);
    if (!RESERVE(world->failed, broadphase->pairs, (size_t)broadphase->pairs.count + (size_t)new_pairs->count)) {
        return 0;
    }
    merge_pairs(&broadphase->pairs, new_pairs);
    return 1;
}

INLINE void list_few_colliders(const World *world, FewColliders *few)
{
    ASSERT(world->colliders.count <= FEW_COLLIDERS);
    const Collider *colliders = world->colliders.items;
    int count = 0;
    for (int index = 0; index < world->colliders.count; index++) {
        if (!colliders[index].piece) {
            continue;
        }
        int place = count++;
        for (; place && colliders[few->indices[place - 1]].key > colliders[index].key; place--) {
            few->indices[place] = few->indices[place - 1];
        }
        few->indices[place] = index;
    }
    few->count = count;
    few->active = 0;
    memset(few->with_motion, 0, sizeof few->with_motion);
    if (count) {
        few->fat[(count - 1) / 4] = (QuadBox){0}; /* Its spare lanes are compared too. */
    }
    for (int i = 0; i < count; i++) {
        const Collider *collider = &colliders[few->indices[i]];
        set_quad_box(few->fat, i, world->forest.leaves.items[few->indices[i]].fat);
        few->active |= (uint32_t)!!(world->status.items[collider->body] & ACTIVE) << i;
        few->with_motion[collider->motion] |= 1u << i;
    }
}

/* The mask of the colliders that could be the a of a pair whose b is at this place, and has this motion type. */
INLINE uint32_t partners_of(const FewColliders *few, int place, int motion)
{
    QuadBox own = quad_box_at(few->fat, place);
    uint32_t near = 0;
    for (int i = 0; i < few->count; i += 4) {
        near |= bits_of(quad_boxes_meet(&few->fat[i / 4], &own)) << i;
    }
    uint32_t older_peers = few->with_motion[motion] & ((1u << place) - 1);
    uint32_t less_free = few->with_motion[STATIC] | few->with_motion[motion - 1];
    uint32_t wanted = few->active >> place & 1 ? UINT32_MAX : few->active;
    return near & (older_peers | less_free) & wanted;
}

/* Lists all the pairs of a small world anew. It goes by key, so they need no sorting. Returns 0 if memory runs out. */
static int pair_directly(World *world)
{
    FewColliders few;
    list_few_colliders(world, &few);
    Pairs *pairs = &world->broadphase.pairs;
    if (!RESERVE(world->failed, *pairs, few.count * few.count / 2)) {
        return 0;
    }
    pairs->count = 0;
    for (int i = 0; i < few.count; i++) {
        const Collider *b = &world->colliders.items[few.indices[i]];
        if (b->motion == STATIC) {
            continue;
        }
        for (uint32_t partners = partners_of(&few, i, b->motion); partners; partners &= partners - 1) {
            int index_a = few.indices[__builtin_ctz(partners)];
            if (may_collide(world, &world->colliders.items[index_a], b)) {
                PUSH(*pairs, ordered_pair(world, index_a, few.indices[i]));
            }
        }
    }
    return 1;
}

static inline int are_pairs_sorted(const Pairs *pairs)
{
    for (int i = 1; i < pairs->count; i++) {
        if (!pair_precedes(&pairs->items[i - 1], &pairs->items[i])) {
            return 0;
        }
    }
    return 1;
}

/* Brings the pairs up to date. If it fails, the colliders stay unpaired, so it can be tried again. */
void find_pairs(World *world)
{
    Ints *unpaired = &world->broadphase.unpaired;
    if (unpaired->count) {
        int is_small = world->colliders.count <= FEW_COLLIDERS && !world->sleep.any_watching;
        int is_updated =
            is_small && unpaired->count >= world->active.count ? pair_directly(world) : update_pairs(world);
        if (!is_updated) {
            return;
        }
        EACH(index, *unpaired) {
            world->colliders.items[*index].unpaired = 0;
        }
        unpaired->count = 0;
    }
    ASSERT(are_pairs_sorted(&world->broadphase.pairs));
    check_limit(world, &world->broadphase.pairs, &(PairCount){0});
}
