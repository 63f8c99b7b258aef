/* Tries each shape of a round, nearest first, against only the beams within its angular span that have not already hit
 * something nearer.
 *
 * Directions are compared by a bearing that costs one division. With x along the fan's middle beam and y to its left,
 *
 *     bearing = sign(y) (1 - x / (|x| + |y|)),
 *
 * which rises with the angle from -2 to 2, and jumps straight behind. The beams are sorted into equal sectors of that,
 * so that a span is a run of them. Spans are found in floats, four at a time, and are widened by more than their
 * rounding. */
#include "queries/fan.h"

#include "queries/ray_piece.h"

#define HALF_TURN 2.0f    /* As a bearing. */
#define BLUR 4e-6f        /* Of a bearing, and as a share of a distance. */
#define NEVER_ZERO 1e-30f /* It keeps a divisor from being zero. */
#define RINGS 32          /* Each has a bit in a mask. */
#define USUAL_SECTORS 128 /* A fan of more beams has one for each, and one of few has only some for each. */
#define MOST_SECTORS_A_BEAM 4
#define MOST_SEEN_EDGES 16
#define NO_TARGET (-1)

/* A shape as the fan's origin sees it. */
typedef struct {
    float nearest;  /* The distance of its box. */
    float from, to; /* The bearings between which that is seen. They wrap round if `from` is above `to`. */
    int first, end; /* The run of `sorted` in those bearings' sectors. */
    int collider;
    int next; /* In the same ring, or NO_TARGET. */
} Target;

INLINE Quad bearings_of(const Fan *fan, Quad x, Quad y)
{
    Quad along = x * fan->ahead_x + y * fan->ahead_y;
    Quad aside = y * fan->ahead_x - x * fan->ahead_y;
    return quad_copysign(1 - along / (quad_abs(along) + quad_abs(aside) + NEVER_ZERO), aside);
}

INLINE QuadInts sectors_of(const Fan *fan, Quad bearings)
{
    Quad sectors = (bearings - fan->first_bearing) * fan->sectors_a_bearing + 1;
    return truncated(quad_min(quad_max(sectors, quad(0)), quad((float)fan->sector_count + 1)));
}

/* Finds the beams' bearings, and spreads the sectors over them. */
INLINE void measure_bearings(Fan *fan, Quad *bearings)
{
    const Beam *beams = fan->beams;
    int count = fan->count;
    /* Bearings jump at the back, so a narrow fan must look along one of its beams to spread over all the sectors. */
    fan->ahead_x = (float)beams[count / 2].ray.direction.x;
    fan->ahead_y = (float)beams[count / 2].ray.direction.y;
    Quad low = quad(HALF_TURN), high = quad(-HALF_TURN);
    for (int i = 0; 4 * i < count; i++) {
        Vec way[4];
#pragma GCC unroll 4
        for (int lane = 0; lane < 4; lane++) {
            way[lane] = beams[4 * i + lane < count ? 4 * i + lane : 0].ray.direction;
        }
        Quad x = quad_of(way[0].x, way[1].x, way[2].x, way[3].x);
        Quad y = quad_of(way[0].y, way[1].y, way[2].y, way[3].y);
        bearings[i] = bearings_of(fan, x, y);
        low = quad_min(low, bearings[i]);
        high = quad_max(high, bearings[i]);
    }
    double last_bearing = most(most(high[0], high[1]), most(high[2], high[3]));
    fan->first_bearing = (float)least(least(low[0], low[1]), least(low[2], low[3]));
    fan->sectors_a_bearing = (float)(fan->sector_count / (last_bearing - fan->first_bearing + BLUR));
}

/* A counting sort of the beams. Returns 0 if memory runs out. */
static int sort_into_sectors(Fan *fan)
{
    int count = fan->count;
    int quad_count = (count + 3) / 4;
    int sector_count = MOST_SECTORS_A_BEAM * count < USUAL_SECTORS ? MOST_SECTORS_A_BEAM * count : USUAL_SECTORS;
    fan->sector_count = count > sector_count ? count : sector_count;
    int start_count = fan->sector_count + 3; /* With the two outside the fan, and the end of the last. */

    /* One block holds the sorted beams, each beam's bearing and sector, and where the sectors start. */
    size_t size = (size_t)quad_count * (4 * sizeof(SortedBeam) + sizeof(Quad) + sizeof(QuadInts)) +
                  (size_t)start_count * sizeof(int);
    if (!RESERVE(fan->world->failed, fan->world->queries.sorted_beams, size)) {
        return 0;
    }
    SortedBeam *sorted = (SortedBeam *)fan->world->queries.sorted_beams.items;
    Quad *bearings = (Quad *)(sorted + 4 * quad_count);
    int *sector_of = (int *)(bearings + quad_count);
    int *starts = sector_of + 4 * quad_count;
    fan->sorted = sorted;
    fan->sectors = starts;

    measure_bearings(fan, bearings);
    for (int i = 0; i < quad_count; i++) {
        ((QuadInts *)sector_of)[i] = sectors_of(fan, bearings[i]);
    }
    memset(starts, 0, (size_t)start_count * sizeof(int));
    for (int i = 0; i < count; i++) {
        ASSERT(sector_of[i] >= 0 && sector_of[i] < start_count - 1);
        starts[sector_of[i]]++;
    }
    for (int i = 0, total = 0; i < start_count; i++) {
        total += starts[i];
        starts[i] = total;
    }
    const Beam *beams = fan->beams;
    for (int i = 0; i < count; i++) {
        int place = --starts[sector_of[i]];
        sorted[place] = (SortedBeam){.distance = beams[i].best.distance, .bearing = ((float *)bearings)[i], .beam = i};
    }
    return 1;
}

/* Lists the edges of a polygon that face a ray's start. Returns how many they are, or -1 if they are too many. */
static int list_seen_edges(const PieceRow *piece, const LocalRay *ray, SeenEdge *seen)
{
    int count = 0;
    for (int i = 0, total = outline_count(piece); i < total; i++) {
        if (count == MOST_SEEN_EDGES) {
            return -1;
        }
        const Edge *edge = outline_edge(piece, i);
        seen[count] = seen_from(ray->start, edge->a, edge->b, edge->normal);
        count += seen[count].height > ray->slack;
    }
    return count;
}

/* Does what `cast_at_piece` would for each of some beams. For a disc or a polygon that is seen from outside, all that
 * depends only on their start is done once. */
static void try_beams(const Fan *fan, const Target *target, SortedBeam **open, int count)
{
    const PlacedPiece placed = placed_piece(fan->world, target->collider);
    const PieceRow *piece = placed.piece;
    LocalRay local = local_ray_from(fan->origin, &placed);
    int is_outside = target->nearest > 0 || starts_outside(piece, local.start, local.slack);
    if (is_outside && piece->corner_count == 1 && piece->radius > 0) {
        for (SortedBeam **each = open; each < open + count; each++) {
            Beam *beam = &fan->beams[(*each)->beam];
            aim_ray(&local, &beam->ray, &placed);
            cross_circle(&local, corners_of(piece)->point, piece->radius);
            keep_if_best(&local, &beam->ray, &placed, &beam->best);
            (*each)->distance = beam->best.distance;
        }
        return;
    }
    SeenEdge seen[MOST_SEEN_EDGES];
    int seen_count = is_outside && piece->corner_count > 2 ? list_seen_edges(piece, &local, seen) : -1;
    if (seen_count >= 0) {
        for (SortedBeam **each = open; each < open + count; each++) {
            Beam *beam = &fan->beams[(*each)->beam];
            aim_ray(&local, &beam->ray, &placed);
            for (int i = 0; i < seen_count; i++) {
                cross_seen_edge(&local, &seen[i]);
            }
            keep_if_best(&local, &beam->ray, &placed, &beam->best);
            (*each)->distance = beam->best.distance;
        }
        return;
    }
    for (SortedBeam **each = open; each < open + count; each++) {
        Beam *beam = &fan->beams[(*each)->beam];
        cast_at_piece(&beam->ray, &placed, !is_outside, &beam->best);
        (*each)->distance = beam->best.distance;
    }
}

/* Adds to a list the beams of a run that are between two bearings, and are not blocked short of a distance. Returns the
 * list's new end. */
INLINE SortedBeam **list_open(SortedBeam *beam, const SortedBeam *end, double nearest, float from, float to,
                              SortedBeam **list)
{
    for (; beam < end; beam++) {
        *list = beam;
        list += (beam->distance >= nearest) & (beam->bearing >= from) & (beam->bearing <= to);
    }
    return list;
}

static void try_target(const Fan *fan, const Target *target)
{
    SortedBeam *open[MOST_BEAMS + 1];
    SortedBeam **end;
    SortedBeam *sorted = fan->sorted;
    if (target->from <= target->to) {
        end = list_open(sorted + target->first, sorted + target->end, target->nearest, target->from, target->to, open);
    } else {
        end = list_open(sorted + target->first, sorted + fan->count, target->nearest, target->from, HALF_TURN, open);
        end = list_open(sorted, sorted + target->end, target->nearest, -HALF_TURN, target->to, end);
    }
    ASSERT(end - open <= fan->count);
    if (end > open) {
        try_beams(fan, target, open, (int)(end - open));
    }
}

/* The boxes of four colliders, as seen from the fan's origin. */
INLINE QuadBox boxes_from_origin(const Fan *fan, const int *colliders)
{
    Box boxes[4];
#pragma GCC unroll 4
    for (int lane = 0; lane < 4; lane++) {
        boxes[lane] = box_grown(box_from(fan->world->boxes.items[colliders[lane]], fan->origin), fan->margin);
    }
    return (QuadBox){
        .l = quad_of(boxes[0].l, boxes[1].l, boxes[2].l, boxes[3].l),
        .b = quad_of(boxes[0].b, boxes[1].b, boxes[2].b, boxes[3].b),
        .r = quad_of(boxes[0].r, boxes[1].r, boxes[2].r, boxes[3].r),
        .t = quad_of(boxes[0].t, boxes[1].t, boxes[2].t, boxes[3].t),
    };
}

/* The bearings of the two corners that bound the view of each box. One that holds the origin is seen all round. */
INLINE void find_spans(const Fan *fan, const QuadBox *box, Quad *from, Quad *to)
{
    QuadInts right = box->l > 0, left = box->r < 0, above = box->b > 0, below = box->t < 0;
    QuadInts on_x_axis = ~(above | below), on_y_axis = ~(left | right);
    Quad first_x = quad_select(above | (on_x_axis & left), box->r, box->l);
    Quad first_y = quad_select(left | (on_y_axis & below), box->t, box->b);
    Quad last_x = quad_select(below | (on_x_axis & left), box->r, box->l);
    Quad last_y = quad_select(right | (on_y_axis & below), box->t, box->b);
    Quad first = bearings_of(fan, first_x, first_y) - BLUR;
    Quad last = bearings_of(fan, last_x, last_y) + BLUR;
    /* Straight behind, rounding may put a beam and a bound on different sides of the jump. */
    first = quad_select(first < -HALF_TURN, first + 2 * HALF_TURN, first);
    last = quad_select(last > HALF_TURN, last - 2 * HALF_TURN, last);
    *from = quad_select(on_x_axis & on_y_axis, quad(-HALF_TURN), first);
    *to = quad_select(on_x_axis & on_y_axis, quad(HALF_TURN), last);
}

/* Adds those of four colliders that a beam could reach to the targets, and returns their new end. It has no branches,
 * as each would be a coin toss. */
INLINE Target *add_targets(const Fan *fan, const int *colliders, QuadInts wanted, Target *target)
{
    QuadBox box = boxes_from_origin(fan, colliders);
    Quad gap_x = quad_max(quad_max(box.l, -box.r), quad(0));
    Quad gap_y = quad_max(quad_max(box.b, -box.t), quad(0));
    Quad nearest = quad_sqrt(gap_x * gap_x + gap_y * gap_y) * (1 - BLUR);
    Quad from, to;
    find_spans(fan, &box, &from, &to);
    QuadInts first_sector = sectors_of(fan, from), last_sector = sectors_of(fan, to);
    QuadInts wraps = from > to;
    wanted &= nearest <= (float)fan->range;
#pragma GCC unroll 4
    for (int lane = 0; lane < 4; lane++) {
        int first = fan->sectors[first_sector[lane]];
        int end = fan->sectors[last_sector[lane] + 1];
        *target = (Target){
            .nearest = nearest[lane],
            .from = from[lane],
            .to = to[lane],
            .first = first,
            .end = end,
            .collider = colliders[lane],
        };
        target += wanted[lane] & (wraps[lane] | (first < end)) & 1;
    }
    return target;
}

/* Makes the targets of the colliders in `found`, and returns how many they are. There is room for one more. */
INLINE int list_targets(const Fan *given, Target *targets)
{
    const Fan fan = *given; /* A copy can stay in registers. */
    const int *found = fan.world->found.items;
    int count = fan.world->found.count;
    int last_four[4]; /* Any lanes that are left over repeat the first collider. */
    for (int lane = 0; lane < 4; lane++) {
        int i = count / 4 * 4 + lane;
        last_four[lane] = found[i < count ? i : 0];
    }
    Target *end = targets;
    for (int i = 0; i < count; i += 4) {
        end = add_targets(&fan, i + 4 <= count ? found + i : last_four, first_lanes(count - i), end);
    }
    return (int)(end - targets);
}

/* After a step, or among static bodies, a collider's rows are seldom in the processor's nearest caches. */
INLINE void prefetch(const World *world, int index)
{
    const Collider *collider = &world->colliders.items[index];
    const BodyRow *body = &world->bodies[collider->body];
    __builtin_prefetch(&body->position);
    __builtin_prefetch(&body->rotation);
    __builtin_prefetch(collider->piece);
    __builtin_prefetch(&collider->piece->corner_count);
    __builtin_prefetch(corners_of(collider->piece) + 2);
}

/* Tries the colliders in `found`. They need only a rough order, so they are put in rings, of which the last starts at
 * `radius`. */
void cast_fan_at_found(Fan *fan, double radius)
{
    World *world = fan->world;
    size_t size = ((size_t)world->found.count + 1) * sizeof(Target);
    if (!world->found.count || !RESERVE(world->failed, world->queries.targets, size)) {
        return;
    }
    if (!fan->sorted && !sort_into_sectors(fan)) {
        return;
    }
    Target *targets = (Target *)world->queries.targets.items;
    int count = list_targets(fan, targets);

    double rings_a_unit = (RINGS - 1) / (radius + fan->margin);
    int first_in_ring[RINGS];
    memset(first_in_ring, NO_TARGET, sizeof first_in_ring);
    uint32_t used_rings = 0;
    for (int i = 0; i < count; i++) {
        int ring = (int)least(targets[i].nearest * rings_a_unit, RINGS - 1);
        ASSERT(ring >= 0 && ring < RINGS);
        targets[i].next = first_in_ring[ring];
        first_in_ring[ring] = i;
        used_rings |= 1u << ring;
        prefetch(world, targets[i].collider);
    }
    for (; used_rings; used_rings &= used_rings - 1) {
        for (int i = first_in_ring[__builtin_ctz(used_rings)]; i != NO_TARGET; i = targets[i].next) {
            try_target(fan, &targets[i]);
        }
    }
}
