/* The list of candidates holds every two colliders that may collide, of which one is active, and whose fat boxes meet.
 *
 * It lasts from step to step. A collider whose filter or status changes is UNPAIRED: its candidates are dropped, the
 * trees are searched for its new ones, and those are sorted and merged in. One that has only MOVED keeps those that it
 * has, and gains just those that its old fat box did not meet. Those that it has left behind are dropped now and then.
 */
#include "collision/broadphase.h"

#include "queries/quads.h"

#define FEW_PAIRS 24     /* No more are sorted by insertion. */
#define FEW_COLLIDERS 32 /* A world of no more has a bit for each in a mask, and needs no tree. */
#define LEAP 8 /* The candidates that a merge skips at a time. */
#define STALE_SHARE 4 /* Candidates are weeded once one in so many is new. */
#define DIGIT_BITS 8
#define DIGIT_COUNT (1 << DIGIT_BITS)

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

/* Drops the candidates of the colliders that are UNPAIRED, and those whose fat boxes no longer meet. */
static void weed_candidates(World *world)
{
    Broadphase *broadphase = &world->broadphase;
    const Collider *colliders = world->colliders.items;
    const Leaf *leaves = world->forest.leaves.items;
    Candidate *kept = broadphase->candidates.items;
    EACH(each, broadphase->candidates) {
        Candidate candidate = *each;
        *kept = candidate;
        kept += (colliders[candidate.a].unpaired != UNPAIRED) & (colliders[candidate.b].unpaired != UNPAIRED) &
                boxes_are_near(&leaves[candidate.a].fat, &leaves[candidate.b].fat, 0);
    }
    broadphase->candidates.count = (int)(kept - broadphase->candidates.items);
    broadphase->added_count = 0;
}

INLINE int candidate_precedes(const World *world, int place, const Pair *pair)
{
    Candidate candidate = world->broadphase.candidates.items[place];
    int64_t key_b = world->colliders.items[candidate.b].key;
    return key_b < pair->key_b || (key_b == pair->key_b && world->colliders.items[candidate.a].key < pair->key_a);
}

/* Finds the `places` among the candidates before which the new pairs belong, and drops those that are there. */
static void place_new_pairs(World *world)
{
    Broadphase *broadphase = &world->broadphase;
    const Candidate *candidates = broadphase->candidates.items;
    int count = broadphase->candidates.count;
    int place = 0;
    broadphase->places.count = 0;
    EACH(pair, broadphase->new_pairs) {
        while (place + LEAP < count && candidate_precedes(world, place + LEAP, pair)) {
            place += LEAP;
        }
        while (place < count && candidate_precedes(world, place, pair)) {
            place++;
        }
        if (place == count || candidates[place].a != pair->collider_a || candidates[place].b != pair->collider_b) {
            broadphase->new_pairs.items[broadphase->places.count] = *pair;
            PUSH(broadphase->places, place);
        }
    }
    broadphase->new_pairs.count = broadphase->places.count;
}

/* From the back, so that each candidate moves only once. There must be room for all. */
static void insert_new_pairs(Broadphase *broadphase)
{
    Candidate *candidates = broadphase->candidates.items;
    int unmoved = broadphase->candidates.count;
    for (int waiting = broadphase->new_pairs.count; waiting > 0; waiting--) {
        const Pair *pair = &broadphase->new_pairs.items[waiting - 1];
        int place = broadphase->places.items[waiting - 1];
        memmove(candidates + place + waiting, candidates + place, (size_t)(unmoved - place) * sizeof *candidates);
        candidates[place + waiting - 1] = (Candidate){.a = pair->collider_a, .b = pair->collider_b};
        unmoved = place;
    }
    broadphase->candidates.count += broadphase->new_pairs.count;
    broadphase->added_count += broadphase->new_pairs.count;
}

/* Searches the trees for the colliders that are not PAIRED. Returns 0 if that fails. */
static int pair_by_search(World *world)
{
    Broadphase *broadphase = &world->broadphase;
    Pairs *new_pairs = &broadphase->new_pairs;
    search_for_candidates(world);
    int must_weed = broadphase->added_count > broadphase->candidates.count / STALE_SHARE;
    EACH(index, broadphase->unpaired) {
        must_weed |= world->colliders.items[*index].unpaired == UNPAIRED;
    }
    size_t most_candidates = (size_t)broadphase->candidates.count + (size_t)new_pairs->count;
    if (world->failed || !RESERVE(world->failed, broadphase->spare_pairs, new_pairs->count) ||
        !RESERVE(world->failed, broadphase->places, new_pairs->count) ||
        !RESERVE(world->failed, broadphase->candidates, most_candidates)) {
        return 0;
    }
    sort_pairs(new_pairs, &broadphase->spare_pairs);
    if (must_weed) {
        weed_candidates(world);
    }
    place_new_pairs(world);
    insert_new_pairs(broadphase);
    return 1;
}

INLINE void list_few_colliders(const World *world, FewColliders *few)
{
    ASSERT(world->colliders.count <= FEW_COLLIDERS);
    const Collider *colliders = world->colliders.items;
    int count = 0;
    for (int index = 0; index < world->colliders.count; index++) {
        /* A body's own list is in the order of keys, so taking that whole leaves little to sort. */
        BodyCache *cache = colliders[index].piece ? &world->caches.items[colliders[index].body] : NULL;
        if (!cache || colliders_of(cache)[0] != index) {
            continue;
        }
        int place = count;
        for (; place && colliders[few->indices[place - 1]].key > colliders[index].key; place--) {
            few->indices[place - 1 + cache->collider_count] = few->indices[place - 1];
        }
        for (int i = 0; i < cache->collider_count; i++) {
            few->indices[place + i] = colliders_of(cache)[i];
        }
        count += cache->collider_count;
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

/* Lists all the candidates of a small world anew. It goes by key, so they need no sorting. Returns 0 if memory runs
 * out. */
static int pair_directly(World *world)
{
    FewColliders few;
    list_few_colliders(world, &few);
    if (!RESERVE(world->failed, world->broadphase.candidates, few.count * few.count / 2)) {
        return 0;
    }
    world->broadphase.candidates.count = 0;
    world->broadphase.added_count = 0;
    for (int i = 0; i < few.count; i++) {
        const Collider *b = &world->colliders.items[few.indices[i]];
        world->forest.leaves.items[few.indices[i]].is_clear_of_walls = 0;
        if (b->motion == STATIC) {
            continue;
        }
        check_window(&world->forest, world->forest.leaves.items[few.indices[i]].fat);
        for (uint32_t partners = partners_of(&few, i, b->motion); partners; partners &= partners - 1) {
            int index_a = few.indices[__builtin_ctz(partners)];
            if (may_collide(world, &world->colliders.items[index_a], b)) {
                PUSH(world->broadphase.candidates, (Candidate){.a = index_a, .b = few.indices[i]});
            }
        }
    }
    return 1;
}

/* Makes every collider PAIRED. Returns 0, with them as they were, if it fails. */
int update_candidates(World *world)
{
    Ints *unpaired = &world->broadphase.unpaired;
    int is_small = world->colliders.count <= FEW_COLLIDERS && !world->sleep.any_watching;
    if (!(is_small && unpaired->count >= world->active.count ? pair_directly(world) : pair_by_search(world))) {
        return 0;
    }
    EACH(index, *unpaired) {
        world->colliders.items[*index].unpaired = PAIRED;
    }
    unpaired->count = 0;
    world->broadphase.are_pairs_outdated = 1;
    world->broadphase.has_every_candidate = 0;
    return 1;
}
