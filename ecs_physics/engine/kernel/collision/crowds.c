/* To tell pymunk of a box, or to go down one more branch of its tree, costs as much as to compare dozens of boxes that
 * lie together in memory. Its tree also turns into a list when many boxes coincide, as in a volley from one gun.
 *
 * So its leaves are crowds. Each fat box is rounded out to a *place*, on a grid of a few times its own size, and the
 * places are kept in a hash table. A crowd's box never changes, and most moves leave a member within it.
 *
 * A place's first crowd is *mixed*, and takes any leaf while it is small. Once it is not, each filter gets a crowd of
 * its own there, so that a search which does not want a parked pool skips it all at once. */
#include "collision/crowds.h"

#include "collision/pair_set.h"

#define CELLS_A_PLACE 4    /* The spacing of a grid. */
#define MOST_ELONGATION 64  /* The cells of a box that is longer than this for its width are not square. */
#define LEAST_SHARE (1. / 80) /* A leaf that shrinks below this share of its crowd's size leaves it. */
#define MOST_MIXED 64
#define MOST_GROUPS 8 /* Of one category at one place. Any more share a crowd. */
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

INLINE double next_power_of_four(double number)
{
    uint64_t bits = (((bits_in(number) >> MANTISSA_BITS) + 1) | 1) << MANTISSA_BITS;
    memcpy(&number, &bits, sizeof number);
    return number;
}

/* Moves a range out to the lines of a grid, and to a cell beyond. A cell is the next power of four above `size`, which
 * is at least the range's length. */
INLINE void round_out(double *low, double *high, double size)
{
    double cell = next_power_of_four(size);
    double lines = *low / (CELLS_A_PLACE * cell);
    if (!(size > SMALLEST_CELL && size < LARGEST_CELL && fabs(lines) < 0x1p50)) {
        return;
    }
    double whole = (double)(int64_t)lines;
    *low = (whole - (whole > lines)) * (CELLS_A_PLACE * cell); /* That is the floor of `lines`, with no call. */
    *high = *low + (CELLS_A_PLACE + 1) * cell;
}

INLINE Box place_of(Box fat)
{
    double width = fat.r - fat.l, height = fat.t - fat.b;
    double size = most(width, height);
    round_out(&fat.l, &fat.r, MOST_ELONGATION * width < height ? MOST_ELONGATION * width : size);
    round_out(&fat.b, &fat.t, MOST_ELONGATION * height < width ? MOST_ELONGATION * height : size);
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

INLINE int *bucket_for(const Crowds *crowds, uint32_t hash)
{
    ASSERT(hash && crowds->buckets.count && !(crowds->buckets.count & (crowds->buckets.count - 1)));
    return &crowds->buckets.items[hash & (uint32_t)(crowds->buckets.count - 1)];
}

static void add_to_bucket(Crowds *crowds, int number)
{
    Crowd *crowd = crowd_at(crowds, number);
    int *bucket = bucket_for(crowds, crowd->hash);
    crowd->next = *bucket;
    *bucket = number;
}

/* Keeps more buckets than crowds. Returns 0 if memory runs out. */
static int reserve_buckets(Crowds *crowds)
{
    if (crowds->buckets.count > crowds->all.count) {
        return 1;
    }
    int count = crowds->buckets.count ? 2 * crowds->buckets.count : FEWEST_BUCKETS;
    if (!HAS_ROOM_FOR(crowds->buckets, count)) {
        return 0;
    }
    crowds->buckets.count = count;
    memset(crowds->buckets.items, NO_CROWD, (size_t)count * sizeof *crowds->buckets.items);
    for (int number = 1; number <= crowds->all.count; number++) {
        if (crowd_at(crowds, number)->hash) {
            add_to_bucket(crowds, number);
        }
    }
    return 1;
}

/* Returns NO_CROWD if memory runs out. */
static int new_crowd(Crowds *crowds, LeafFilter filter, int tree, Box place, int is_mixed)
{
    int number = crowds->first_free;
    if (number != NO_CROWD) {
        crowds->first_free = crowd_at(crowds, number)->next;
    } else if (HAS_ROOM_FOR(crowds->all, crowds->all.count + 1)) {
        number = ++crowds->all.count;
    } else {
        return NO_CROWD;
    }
    Vec origin = fabs(place.l) + fabs(place.b) < INFINITY ? vec(place.l, place.b) : vec(0, 0);
    *crowd_at(crowds, number) = (Crowd){
        .origin = origin,
        .box = place,
        .filter = filter,
        .hash = hash_of(place, tree),
        .tree = tree,
        .is_mixed = (unsigned char)is_mixed,
    };
    add_to_bucket(crowds, number);
    crowds->empty_count++;
    return number;
}

/* The crowd for a filter at a place, which may be new, or NO_CROWD if memory runs out. */
static int crowd_for(Crowds *crowds, LeafFilter filter, int tree, Box place)
{
    uint32_t hash = hash_of(place, tree);
    int mixed = NO_CROWD, of_category = NO_CROWD;
    int group_count = 0;
    for (int number = *bucket_for(crowds, hash); number != NO_CROWD; number = crowd_at(crowds, number)->next) {
        const Crowd *crowd = crowd_at(crowds, number);
        if (crowd->tree != tree || memcmp(&crowd->box, &place, sizeof place)) {
            continue;
        }
        if (crowd->filter.category == filter.category && crowd->filter.group == filter.group) {
            return number;
        }
        if (crowd->is_mixed) {
            mixed = number;
        } else if (crowd->filter.category == filter.category) {
            of_category = crowd->filter.group ? of_category : number;
            group_count++;
        }
    }
    if (mixed == NO_CROWD) {
        return new_crowd(crowds, filter, tree, place, /* is_mixed */ 1);
    }
    if (crowd_at(crowds, mixed)->count < MOST_MIXED) {
        return mixed;
    }
    if (group_count >= MOST_GROUPS) {
        if (of_category != NO_CROWD) {
            return of_category;
        }
        filter.group = 0;
    }
    return new_crowd(crowds, filter, tree, place, /* is_mixed */ 0);
}

/* Makes room for one more member. Returns 0 if memory runs out. */
static int reserve_member(Crowd *crowd)
{
    if (crowd->count < crowd->capacity) {
        return 1;
    }
    size_t had = (size_t)crowd->capacity / 4, fours = had + had / 2 + 1;
    FourMembers *members = realloc(crowd->members, fours * sizeof *members);
    if (!members) {
        return 0;
    }
    memset(members + had, 0, (fours - had) * sizeof *members); /* Spare lanes are compared too. */
    crowd->members = members;
    crowd->capacity = (int)(4 * fours);
    return 1;
}

INLINE void set_member_box(Crowd *crowd, int place, Box fat)
{
    set_quad_box(&crowd->members[place / 4].boxes, place % 4, box_from(fat, crowd->origin));
}

/* Takes up a leaf's new fat box, and returns 1, if it is in a crowd that still suits that. */
int stay_in_crowd(Crowds *crowds, int leaf, Box fat)
{
    const Membership *membership = &crowds->memberships.items[leaf];
    if (membership->crowd == NO_CROWD) {
        return 0;
    }
    Crowd *crowd = crowd_at(crowds, membership->crowd);
    ASSERT(crowd->filter.category & membership->filter.category);
    double size = most(fat.r - fat.l, fat.t - fat.b);
    double span = most(crowd->box.r - crowd->box.l, crowd->box.t - crowd->box.b);
    if (!box_covers(crowd->box, fat) || size < LEAST_SHARE * span) {
        return 0;
    }
    set_member_box(crowd, membership->place, fat);
    return 1;
}

/* Moves a leaf to the crowd for its fat box, and returns that. Returns NO_CROWD if memory runs out. */
int join_crowd(Crowds *crowds, int leaf, int tree, Box fat)
{
    Membership *membership = &crowds->memberships.items[leaf];
    leave_crowd(crowds, leaf);
    int number = reserve_buckets(crowds) ? crowd_for(crowds, membership->filter, tree, place_of(fat)) : NO_CROWD;
    if (number == NO_CROWD || !reserve_member(crowd_at(crowds, number))) {
        return NO_CROWD;
    }
    Crowd *crowd = crowd_at(crowds, number);
    if (crowd->is_mixed) {
        LeafFilter before = crowd->count ? crowd->filter : membership->filter;
        crowd->filter.category = before.category | membership->filter.category;
        crowd->filter.group = before.group == membership->filter.group ? before.group : 0;
    }
    crowds->empty_count -= !crowd->count;
    membership->crowd = number;
    membership->place = crowd->count++;
    crowd->members[membership->place / 4].leaves[membership->place % 4] = leaf;
    set_member_box(crowd, membership->place, fat);
    return number;
}

/* Takes a leaf out of any crowd that it is in. The last member takes its place. */
void leave_crowd(Crowds *crowds, int leaf)
{
    Membership *membership = &crowds->memberships.items[leaf];
    if (membership->crowd == NO_CROWD) {
        return;
    }
    Crowd *crowd = crowd_at(crowds, membership->crowd);
    crowd->count--;
    FourMembers *to = &crowd->members[membership->place / 4];
    const FourMembers *from = &crowd->members[crowd->count / 4];
    int lane = membership->place % 4, last = crowd->count % 4;
    ASSERT(to->leaves[lane] == leaf);
    to->boxes.l[lane] = from->boxes.l[last];
    to->boxes.b[lane] = from->boxes.b[last];
    to->boxes.r[lane] = from->boxes.r[last];
    to->boxes.t[lane] = from->boxes.t[last];
    to->leaves[lane] = from->leaves[last];
    crowds->memberships.items[to->leaves[lane]].place = membership->place;
    crowds->empty_count += !crowd->count;
    membership->crowd = NO_CROWD;
}

/* For one that is empty. */
void free_crowd(Crowds *crowds, int number)
{
    Crowd *crowd = crowd_at(crowds, number);
    ASSERT(!crowd->count);
    int *link = bucket_for(crowds, crowd->hash);
    while (*link != number) {
        link = &crowd_at(crowds, *link)->next;
    }
    *link = crowd->next;
    free(crowd->members);
    *crowd = (Crowd){.next = crowds->first_free};
    crowds->first_free = number;
    crowds->empty_count--;
}

void free_crowds(Crowds *crowds)
{
    EACH(crowd, crowds->all) {
        free(crowd->members);
    }
    free(crowds->memberships.block);
    free(crowds->all.block);
    free(crowds->buckets.block);
}
