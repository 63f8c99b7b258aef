/* The goal is to solve several contacts at once, in the lanes of a vector, with the result of solving them one by one.
 *
 * So the contacts are coloured such that no two of a colour share a movable body. The colours are solved in order, and
 * within one the order cannot matter. Each colour is cut into *packets* of one contact a lane, and the result does not
 * depend on how many lanes there are.
 *
 * The colouring is greedy, in the contacts' order. A contact between movable bodies takes the first colour that is free
 * at both. One with a wall takes the last that is free, so that the walls have the last word. One that finds no colour
 * free *overflows*, and gets a packet to itself after all others. */
#include "dynamics/colouring.h"

#include "dynamics/shorthand.h"

_Static_assert(COLOURS == 32, "a body's colours are the bits of a uint32_t");

/* The lanes are filled by a counting sort. Each colour has two buckets, and its contacts of two points are in the
 * first, so that few packets mix the two kinds. */
enum { OVERFLOW_COLOUR = COLOURS, OVERFLOW_BUCKET = 2 * OVERFLOW_COLOUR, BUCKET_COUNT = OVERFLOW_BUCKET + 2 };

INLINE int bucket_of(int colour, int has_two_points)
{
    return 2 * colour + (colour != OVERFLOW_COLOUR && !has_two_points);
}

/* Rounds a number of lanes up to whole packets. The lane count is a power of two. */
INLINE int in_whole_packets(int lanes, int lane_count)
{
    return (lanes + lane_count - 1) & -lane_count;
}

/* Chooses a contact's colour, and notes that its movable bodies have it. */
INLINE int take_colour(const uint32_t *status, uint32_t *colours, int a, int b)
{
    int is_with_wall = !(status[a] & MOVABLE);
    uint32_t free_colours = ~(is_with_wall ? colours[b] : colours[a] | colours[b]);
    if (!free_colours) {
        return OVERFLOW_COLOUR;
    }
    int colour = is_with_wall ? COLOURS - 1 - __builtin_clz(free_colours) : __builtin_ctz(free_colours);
    colours[b] |= 1u << colour;
    if (!is_with_wall) {
        colours[a] |= 1u << colour;
    }
    return colour;
}

/* For an assertion: whether no two contacts of a colour share a movable body. It uses the `colours` up. */
static inline int are_colours_independent(World *world)
{
    uint32_t *colours = world->solver.colours.items;
    EACH(entry, world->solver.contacts) {
        uint32_t bit = entry->bucket / 2 == OVERFLOW_COLOUR ? 0 : 1u << entry->bucket / 2;
        for (int end = !is_movable(world, entry->a); end < 2; end++) {
            uint32_t *taken = &colours[end ? entry->b : entry->a];
            if (bit & ~*taken) {
                return 0;
            }
            *taken &= ~bit;
        }
    }
    return 1;
}

/* Finds the first lane of each bucket of the colours in a mask. Returns how many lanes they take in all. */
static int lay_out_buckets(Solver *solver, uint64_t colour_mask, const int *sizes, int lane_count, int *first_lanes)
{
    int lanes = 0;
    solver->colour_count = 0;
    for (; colour_mask; colour_mask &= colour_mask - 1) {
        int bucket = 2 * __builtin_ctzll(colour_mask);
        int used = bucket == OVERFLOW_BUCKET ? lane_count * sizes[bucket] : sizes[bucket] + sizes[bucket + 1];
        first_lanes[bucket] = lanes;
        first_lanes[bucket + 1] = lanes + sizes[bucket];
        lanes += in_whole_packets(used, lane_count);
        if (bucket != OVERFLOW_BUCKET) {
            solver->colour_ends[solver->colour_count++] = lanes / lane_count;
        }
    }
    return lanes;
}

/* Fills the solver's `lanes`, and sets its `packet_count`. Each listed body's `colours` must be clear. The direct
 * contacts follow in packets of their own, which are never solved and so need no colours. */
void colour_contacts(World *world, int lane_count)
{
    Solver *solver = &world->solver;
    const uint32_t *status = world->status.items;
    uint32_t *colours = solver->colours.items;
    if (!solver->contacts.count && !solver->direct_contacts.count) {
        solver->lanes.count = 0;
        solver->packet_count = 0;
        return;
    }
    int sizes[BUCKET_COUNT] = {0};
    uint64_t colour_mask = 0;
    const int is_task_of_many = world->contacts.count > MANY_CONTACTS && solver->contacts.count < MANY_CONTACTS / 4;
    EACH(entry, solver->contacts) {
        ASSERT(is_movable(world, entry->b));
        if (is_task_of_many) {
            PREFETCH_AHEAD(&world->contacts.items[entry->index], 0); /* The packets will need them out of order. */
        }
        int colour = take_colour(status, colours, entry->a, entry->b);
        int bucket = bucket_of(colour, entry->has_two_points);
        colour_mask |= (uint64_t)1 << colour;
        sizes[bucket]++;
        entry->bucket = (unsigned char)bucket;
    }
    ASSERT(are_colours_independent(world));

    int next_lanes[BUCKET_COUNT];
    int coloured_lanes = lay_out_buckets(solver, colour_mask, sizes, lane_count, next_lanes);
    int all_lanes = coloured_lanes + in_whole_packets(solver->direct_contacts.count, lane_count);
    if (!RESERVE(world->failed, solver->lanes, all_lanes + 1)) { /* Even none must have an address, for `memset`. */
        return;
    }
    int *lanes = solver->lanes.items;
    memset(lanes, EMPTY_LANE, (size_t)all_lanes * sizeof *lanes);
    EACH(entry, solver->contacts) {
        int bucket = entry->bucket;
        int lane = next_lanes[bucket];
        ASSERT(lane < coloured_lanes && lanes[lane] == EMPTY_LANE);
        next_lanes[bucket] += bucket == OVERFLOW_BUCKET ? lane_count : 1;
        lanes[lane] = entry->index;
        entry->lane = lane;
    }
    for (int i = 0; i < solver->direct_contacts.count; i++) {
        lanes[coloured_lanes + i] = solver->direct_contacts.items[i].index;
    }
    solver->lanes.count = all_lanes;
    solver->packet_count = coloured_lanes / lane_count;
}
