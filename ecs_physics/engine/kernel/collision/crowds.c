/* Pymunk's tree turns into a list when many boxes coincide, as in a parked pool or a volley from one gun.
 *
 * So each fat box is rounded out to a place, on a grid of about its own size. Once a place has some loners, later
 * leaves join a crowd there. A crowd's members have one badge, so a search that does not want them skips them all at
 * once.
 *
 * A packed leaf always joins a crowd, on a wider grid, which leaves pymunk far fewer leaves to keep in order. */
#include "collision/crowds.h"

#define MOST_LONERS 16
#define PACKED_CELLS 4
#define MOST_GROUPS 8 /* At one place. Any more share a crowd. */

INLINE uint64_t bits_in(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

/* Moves a range out to a grid whose lines are `stride` cells apart, and to a cell beyond.
 * A cell is the next power of two above `cell`, which is at least the range's length. */
INLINE void round_out(double *low, double *high, double cell, double stride)
{
    if (!(cell > 1e-100 && cell < 1e100)) {
        return;
    }
    uint64_t bits = ((bits_in(cell) >> 52) + 1) << 52;
    memcpy(&cell, &bits, sizeof cell);
    double lines = *low / (stride * cell), whole = (double)(int64_t)lines;
    *low = (whole - (whole > lines)) * (stride * cell);
    *high = *low + (stride + 1) * cell;
}

/* Never 0. */
INLINE uint32_t hash_of(Box place, int tree)
{
    uint64_t mixed = (uint64_t)tree, sides[] = {bits_in(place.l), bits_in(place.b), bits_in(place.r), bits_in(place.t)};
    for (int i = 0; i < 4; i++) {
        mixed = (mixed ^ sides[i] ^ (mixed ^ sides[i]) >> 32) * 0x9E3779B97F4A7C15u;
    }
    return (uint32_t)(mixed >> 32) | 1u << 31;
}

INLINE Bucket *bucket_for(const Crowds *crowds, uint32_t hash)
{
    return &crowds->buckets.items[hash & (uint32_t)(crowds->buckets.count - 1)];
}

static void file_crowd(Crowds *crowds, int number)
{
    Bucket *bucket = bucket_for(crowds, crowd_at(crowds, number)->hash);
    crowd_at(crowds, number)->next = bucket->first_crowd;
    bucket->first_crowd = number;
}

/* Before `take_seat`. Returns 0 if memory runs out. */
int reserve_buckets(Crowds *crowds)
{
    int failed = 0, count = 64;
    if (crowds->buckets.count >= crowds->seats.count) {
        return 1;
    }
    while (count < crowds->seats.count) {
        count *= 2;
    }
    if (!RESERVE(failed, crowds->buckets, count)) {
        return 0;
    }
    crowds->buckets.count = count;
    memset(crowds->buckets.items, 0, (size_t)count * sizeof(Bucket));
    EACH(seat, crowds->seats) {
        if (seat->hash) {
            bucket_for(crowds, seat->hash)->loners++;
        }
    }
    for (int number = 1; number <= crowds->all.count; number++) {
        if (crowd_at(crowds, number)->hash) {
            file_crowd(crowds, number);
        }
    }
    return !failed;
}

/* The crowd for a badge at a place, which may be new. It is 0 if the place has room for a loner, or memory runs out. */
static int crowd_for(Crowds *crowds, Badge badge, int tree, Box place, uint32_t hash, int packed)
{
    const Bucket *bucket = bucket_for(crowds, hash);
    int groups = 0, mixed = 0, failed = 0, number;
    for (number = bucket->first_crowd; number; number = crowd_at(crowds, number)->next) {
        const Crowd *crowd = crowd_at(crowds, number);
        if (crowd->tree != tree || crowd->badge.kind != badge.kind || memcmp(&crowd->box, &place, sizeof place)) {
            continue;
        }
        if (crowd->badge.group == badge.group) {
            return number;
        }
        if (crowd->badge.group) {
            groups++;
        } else {
            mixed = number;
        }
    }
    if (!packed && bucket->loners < MOST_LONERS) {
        return 0;
    }
    if (groups >= MOST_GROUPS && mixed) {
        return mixed;
    }
    if (groups >= MOST_GROUPS) {
        badge.group = 0;
    }
    if ((number = crowds->first_free)) {
        crowds->first_free = crowd_at(crowds, number)->next;
    } else if (RESERVE(failed, crowds->all, crowds->all.count + 1) && !failed) {
        number = ++crowds->all.count;
    } else {
        return 0;
    }
    *crowd_at(crowds, number) = (Crowd){place, badge, NULL, hash, tree, -1};
    file_crowd(crowds, number);
    return number;
}

/* Seats a leaf anew, and returns its crowd, or 0 for a loner. The crowd that it had may be left empty. */
int take_seat(Crowds *crowds, int leaf, int tree, Box fat, int packed)
{
    Seat *seat = &crowds->seats.items[leaf];
    double width = fat.r - fat.l, height = fat.t - fat.b, stride = packed ? PACKED_CELLS : 1;
    if (packed) {
        width = height = most(width, height);
    }
    round_out(&fat.l, &fat.r, width, stride);
    round_out(&fat.b, &fat.t, height, stride);
    uint32_t hash = hash_of(fat, tree);
    if (hash == seat->hash) {
        return 0;
    }
    leave_seat(crowds, leaf);
    if (!(seat->crowd = crowd_for(crowds, seat->badge, tree, fat, hash, packed))) {
        bucket_for(crowds, seat->hash = hash)->loners++;
        return 0;
    }
    Crowd *crowd = crowd_at(crowds, seat->crowd);
    seat->previous = -1, seat->next = crowd->first;
    if (crowd->first >= 0) {
        crowds->seats.items[crowd->first].previous = leaf;
    }
    crowd->first = leaf;
    return seat->crowd;
}

void leave_seat(Crowds *crowds, int leaf)
{
    Seat *seats = crowds->seats.items, *seat = seats + leaf;
    if (seat->hash) {
        bucket_for(crowds, seat->hash)->loners--;
    }
    if (seat->crowd) {
        *(seat->previous >= 0 ? &seats[seat->previous].next : &crowd_at(crowds, seat->crowd)->first) = seat->next;
        if (seat->next >= 0) {
            seats[seat->next].previous = seat->previous;
        }
    }
    seat->hash = 0, seat->crowd = 0;
}

/* It must be empty. */
void free_crowd(Crowds *crowds, int number)
{
    Crowd *crowd = crowd_at(crowds, number);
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
    free(crowds->seats.block);
    free(crowds->all.block);
    free(crowds->buckets.block);
}
