/* Pymunk's tree turns into a list when many boxes coincide, as in a parked pool or a volley from one gun.
 *
 * So each fat box is rounded out to a place, on a grid of about its own size, and the places are kept in a spatial
 * hash. Once a place has some loners, later leaves join a crowd there. A crowd's members have one filter, so a search
 * that does not want them skips them all at once.
 *
 * A packed leaf always joins a crowd, on a wider grid, which leaves pymunk far fewer proxies to keep in order. */
#include "collision/crowds.h"

#include "collision/pair_set.h"

#define MOST_LONERS 16 /* In one bucket. */
#define PACKED_CELLS 4 /* The spacing of a packed leaf's grid. */
#define MOST_GROUPS 8  /* At one place. Any more share a crowd. */
#define FEWEST_BUCKETS 64
#define MANTISSA_BITS 52
#define SMALLEST_CELL 1e-100 /* A range beyond these two is left as it is. */
#define LARGEST_CELL 1e100

INLINE uint64_t bits_in(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

INLINE double next_power_of_two(double number)
{
    uint64_t bits = ((bits_in(number) >> MANTISSA_BITS) + 1) << MANTISSA_BITS;
    memcpy(&number, &bits, sizeof number);
    return number;
}

/* Moves a range out to a grid whose lines are `stride` cells apart, and to a cell beyond. A cell is the next power of
 * two above `size`, which is at least the range's length. */
INLINE void round_out(double *low, double *high, double size, double stride)
{
    if (!(size > SMALLEST_CELL && size < LARGEST_CELL)) {
        return;
    }
    double cell = next_power_of_two(size);
    double lines = *low / (stride * cell);
    double whole = (double)(int64_t)lines;
    *low = (whole - (whole > lines)) * (stride * cell); /* That is the floor of `lines`, with no call. */
    *high = *low + (stride + 1) * cell;
}

INLINE Box place_of(Box fat, int is_packed)
{
    double width = fat.r - fat.l, height = fat.t - fat.b;
    double stride = is_packed ? PACKED_CELLS : 1;
    round_out(&fat.l, &fat.r, is_packed ? most(width, height) : width, stride);
    round_out(&fat.b, &fat.t, is_packed ? most(width, height) : height, stride);
    return fat;
}

/* Never 0. */
INLINE uint32_t hash_of(Box place, int tree)
{
    uint64_t sides[] = {bits_in(place.l), bits_in(place.b), bits_in(place.r), bits_in(place.t)};
    uint64_t hash = (uint64_t)tree;
    for (int i = 0; i < 4; i++) {
        hash ^= sides[i];
        hash = (hash ^ hash >> 32) * GOLDEN_MULTIPLIER;
    }
    return (uint32_t)(hash >> 32) | 1u << 31;
}

INLINE Bucket *bucket_for(const Crowds *crowds, uint32_t hash)
{
    ASSERT(hash && crowds->buckets.count && !(crowds->buckets.count & (crowds->buckets.count - 1)));
    return &crowds->buckets.items[hash & (uint32_t)(crowds->buckets.count - 1)];
}

static void add_to_bucket(Crowds *crowds, int number)
{
    Crowd *crowd = crowd_at(crowds, number);
    Bucket *bucket = bucket_for(crowds, crowd->hash);
    crowd->next = bucket->first_crowd;
    bucket->first_crowd = number;
}

/* Makes at least a bucket for each leaf, as `assign_crowd` needs. Returns 0 if memory runs out. */
int reserve_buckets(Crowds *crowds)
{
    if (crowds->buckets.count >= crowds->memberships.count) {
        return 1;
    }
    int count = FEWEST_BUCKETS;
    while (count < crowds->memberships.count) {
        count *= 2;
    }
    if (!HAS_ROOM_FOR(crowds->buckets, count)) {
        return 0;
    }
    crowds->buckets.count = count;
    memset(crowds->buckets.items, 0, (size_t)count * sizeof(Bucket));
    EACH(membership, crowds->memberships) {
        if (membership->hash) {
            bucket_for(crowds, membership->hash)->loner_count++;
        }
    }
    for (int number = 1; number <= crowds->all.count; number++) {
        if (crowd_at(crowds, number)->hash) {
            add_to_bucket(crowds, number);
        }
    }
    return 1;
}

/* Returns NO_CROWD if memory runs out. */
static int new_crowd(Crowds *crowds, LeafFilter filter, int tree, Box place, uint32_t hash)
{
    int number = crowds->first_free;
    if (number != NO_CROWD) {
        crowds->first_free = crowd_at(crowds, number)->next;
    } else if (HAS_ROOM_FOR(crowds->all, crowds->all.count + 1)) {
        number = ++crowds->all.count;
    } else {
        return NO_CROWD;
    }
    *crowd_at(crowds, number) = (Crowd){.box = place, .filter = filter, .hash = hash, .tree = tree, .first = NO_LEAF};
    add_to_bucket(crowds, number);
    return number;
}

/* The crowd for a filter at a place, which may be new, or NO_CROWD if the place has room for a loner. */
static int crowd_for(Crowds *crowds, LeafFilter filter, int tree, Box place, uint32_t hash, int is_packed)
{
    const Bucket *bucket = bucket_for(crowds, hash);
    int group_count = 0;
    int shared = NO_CROWD; /* The one here that takes any group. */
    for (int number = bucket->first_crowd; number != NO_CROWD; number = crowd_at(crowds, number)->next) {
        const Crowd *crowd = crowd_at(crowds, number);
        if (crowd->tree != tree || crowd->filter.category != filter.category ||
            memcmp(&crowd->box, &place, sizeof place)) {
            continue;
        }
        if (crowd->filter.group == filter.group) {
            return number;
        }
        if (crowd->filter.group) {
            group_count++;
        } else {
            shared = number;
        }
    }
    if (!is_packed && bucket->loner_count < MOST_LONERS) {
        return NO_CROWD;
    }
    if (group_count >= MOST_GROUPS) {
        if (shared != NO_CROWD) {
            return shared;
        }
        filter.group = 0;
    }
    return new_crowd(crowds, filter, tree, place, hash);
}

/* Takes up a leaf's new fat box. Returns its crowd, or NO_CROWD for a loner. Its old crowd may be left empty. */
int assign_crowd(Crowds *crowds, int leaf, int tree, Box fat, int is_packed)
{
    Membership *membership = &crowds->memberships.items[leaf];
    Box place = place_of(fat, is_packed);
    uint32_t hash = hash_of(place, tree);
    if (hash == membership->hash) {
        return NO_CROWD;
    }
    leave_crowd(crowds, leaf);
    membership->crowd = crowd_for(crowds, membership->filter, tree, place, hash, is_packed);
    if (membership->crowd == NO_CROWD) {
        membership->hash = hash;
        bucket_for(crowds, hash)->loner_count++;
        return NO_CROWD;
    }
    Crowd *crowd = crowd_at(crowds, membership->crowd);
    membership->previous = NO_LEAF;
    membership->next = crowd->first;
    if (crowd->first != NO_LEAF) {
        crowds->memberships.items[crowd->first].previous = leaf;
    }
    crowd->first = leaf;
    return membership->crowd;
}

/* Takes a leaf out of its crowd, or out of the count of loners. */
void leave_crowd(Crowds *crowds, int leaf)
{
    Membership *memberships = crowds->memberships.items;
    Membership *membership = &memberships[leaf];
    ASSERT(!membership->hash || membership->crowd == NO_CROWD);
    if (membership->hash) {
        bucket_for(crowds, membership->hash)->loner_count--;
    }
    if (membership->crowd != NO_CROWD) {
        if (membership->previous != NO_LEAF) {
            memberships[membership->previous].next = membership->next;
        } else {
            crowd_at(crowds, membership->crowd)->first = membership->next;
        }
        if (membership->next != NO_LEAF) {
            memberships[membership->next].previous = membership->previous;
        }
    }
    membership->hash = 0;
    membership->crowd = NO_CROWD;
}

void free_crowd(Crowds *crowds, int number)
{
    Crowd *crowd = crowd_at(crowds, number);
    ASSERT(crowd->first == NO_LEAF);
    int *link = &bucket_for(crowds, crowd->hash)->first_crowd;
    while (*link != number) {
        link = &crowd_at(crowds, *link)->next;
    }
    *link = crowd->next;
    *crowd = (Crowd){.next = crowds->first_free};
    crowds->first_free = number;
}

void free_crowds(Crowds *crowds)
{
    free(crowds->memberships.block);
    free(crowds->all.block);
    free(crowds->buckets.block);
}
