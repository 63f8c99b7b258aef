/* A fan works outwards from its origin in rounds, and stops once every beam is blocked.
 *
 * Each round asks the broadphase for the box around the next stretch of the beams that are still open. Each shape that
 * it finds, nearest first, is tried against only the beams within its angular span that have not already hit something
 * nearer. So a fan in a crowd pays for its neighbours, and not for all that is within its range.
 *
 * The spans are found in floats, four at a time, and are widened by more than their rounding. */
#include "queries/fan.h"

#include "queries/ray_piece.h"

#define FEWEST_BEAMS 3        /* Fewer are quicker through the tree, one by one. */
#define MOST_SHAPES_A_BEAM 16 /* And so are the open beams, if a round would find more shapes than this for each. */
#define FIRST_SHAPES_A_BEAM 4 /* The most that the first round learns to find. */
#define FEW_SHAPES 32         /* A world of no more needs only one round. */
#define GROWTH 3              /* Of the radius, from one round to the next. */
#define RINGS 32
#define FEWEST_SECTORS 128
#define MOST_SEEN_EDGES 16
#define BLUR 4e-6f /* Of a bearing, and as a share of a distance. */

/* What the search reads of a beam, packed in the order of the sectors. */
typedef struct {
    double distance;
    float bearing;
    int beam;
} Spoke;

typedef struct {
    float nearest, from, to; /* The distance of its box, and the bearings between which that is seen. */
    int first, end;          /* The spokes in those bearings' sectors. They wrap round if `from` is above `to`. */
    int collider;
    int next; /* In the same ring, or -1. */
} Target;

typedef struct {
    World *world;
    Vec origin;
    double range, margin;
    float ahead_x, ahead_y, first_bearing, sectors_a_bearing;
    Beam *beams;
    Spoke *spokes; /* NULL until the beams are sorted. */
    int *sectors;  /* Where each sector's spokes start. The first and the last are for what lies outside the fan. */
    int count, sector_count;
} Fan;

/* Rises with the angle from straight ahead, from -2 to 2, and costs one division. */
INLINE Quad bearings_of(const Fan *fan, Quad x, Quad y)
{
    Quad along = x * fan->ahead_x + y * fan->ahead_y, aside = y * fan->ahead_x - x * fan->ahead_y;
    return with_sign_of(1 - along / (unsigned_part(along) + unsigned_part(aside) + 1e-30f), aside);
}

INLINE QuadInts sectors_of(const Fan *fan, Quad bearings)
{
    return truncated(lesser(greater((bearings - fan->first_bearing) * fan->sectors_a_bearing + 1, quad(0)),
                            quad((float)fan->sector_count + 1)));
}

static int sort_into_sectors(Fan *fan)
{
    int count = fan->count, quads = (count + 3) / 4;
    int sector_count = fan->sector_count = count > FEWEST_SECTORS       ? count
                                           : 4 * count < FEWEST_SECTORS ? 4 * count
                                                                        : FEWEST_SECTORS;
    size_t size = (size_t)quads * (4 * sizeof(Spoke) + sizeof(Quad) + sizeof(QuadInts)) +
                  ((size_t)sector_count + 3) * sizeof(int);
    if (!RESERVE(fan->world->failed, fan->world->queries.spokes, size)) {
        return 0;
    }
    Spoke *spokes = fan->spokes = (Spoke *)fan->world->queries.spokes.items;
    Quad *bearings = (Quad *)(spokes + 4 * quads), low = quad(2), high = quad(-2);
    int *own = (int *)(bearings + quads), *sectors = fan->sectors = own + 4 * quads;
    const Beam *beams = fan->beams;
    /* Bearings jump at the back, so a narrow fan must look along one of its beams to spread over all the sectors. */
    fan->ahead_x = (float)beams[count / 2].ray.direction.x, fan->ahead_y = (float)beams[count / 2].ray.direction.y;
    for (int i = 0; i < quads; i++) {
        Vec way[4];
#pragma GCC unroll 4
        for (int lane = 0; lane < 4; lane++) {
            way[lane] = beams[4 * i + lane < count ? 4 * i + lane : 0].ray.direction;
        }
        bearings[i] = bearings_of(fan, quad_of(way[0].x, way[1].x, way[2].x, way[3].x),
                                  quad_of(way[0].y, way[1].y, way[2].y, way[3].y));
        low = lesser(low, bearings[i]), high = greater(high, bearings[i]);
    }
    fan->first_bearing = (float)least(least(low[0], low[1]), least(low[2], low[3]));
    fan->sectors_a_bearing =
        (float)(sector_count / (most(most(high[0], high[1]), most(high[2], high[3])) - fan->first_bearing + BLUR));
    for (int i = 0; i < quads; i++) {
        ((QuadInts *)own)[i] = sectors_of(fan, bearings[i]);
    }
    memset(sectors, 0, ((size_t)sector_count + 3) * sizeof(int));
    for (int i = 0; i < count; i++) {
        sectors[own[i]]++;
    }
    for (int i = 0, total = 0; i < sector_count + 3; i++) {
        sectors[i] = total += sectors[i];
    }
    for (int i = 0; i < count; i++) {
        spokes[--sectors[own[i]]] = (Spoke){beams[i].best.distance, ((float *)bearings)[i], i};
    }
    return 1;
}

/* Lists the edges of a polygon that face a point. Returns -1 if they are too many. */
static int see_edges(const PieceRow *piece, const Cast *cast, SeenEdge *seen)
{
    int count = 0;
    for (int i = 0, total = outline_count(piece); i < total; i++) {
        if (count == MOST_SEEN_EDGES) {
            return -1;
        }
        const Edge *edge = outline_edge(piece, i);
        seen[count] = seen_from(cast->start, edge->a, edge->b, edge->normal);
        count += seen[count].height > cast->slack;
    }
    return count;
}

/* Does what `ray_meets` would for each of some beams, with all that depends only on their start done once. */
static void try_beams(const Fan *fan, const Target *target, Spoke **spokes, int count)
{
    const Placed placed = placed_of(fan->world, target->collider);
    const PieceRow *piece = placed.piece;
    Cast cast = cast_from(fan->origin, &placed);
    SeenEdge seen[MOST_SEEN_EDGES];
    int is_outside = target->nearest > 0 || starts_outside(piece, cast.start, cast.slack), edges;
    if (is_outside && piece->corner_count == 1 && piece->radius > 0) {
        for (Spoke **spoke = spokes; spoke < spokes + count; spoke++) {
            Beam *beam = &fan->beams[(*spoke)->beam];
            aim_cast(&cast, &beam->ray, &placed);
            cross_circle(&cast, corners_of(piece)->point, piece->radius);
            keep_if_best(&cast, &beam->ray, &placed, &beam->best);
            (*spoke)->distance = beam->best.distance;
        }
    } else if (is_outside && piece->corner_count > 2 && (edges = see_edges(piece, &cast, seen)) >= 0) {
        for (Spoke **spoke = spokes; spoke < spokes + count; spoke++) {
            Beam *beam = &fan->beams[(*spoke)->beam];
            aim_cast(&cast, &beam->ray, &placed);
            for (int i = 0; i < edges; i++) {
                cross_seen_edge(&cast, &seen[i]);
            }
            keep_if_best(&cast, &beam->ray, &placed, &beam->best);
            (*spoke)->distance = beam->best.distance;
        }
    } else {
        for (Spoke **spoke = spokes; spoke < spokes + count; spoke++) {
            Beam *beam = &fan->beams[(*spoke)->beam];
            ray_meets(&beam->ray, &placed, !is_outside, &beam->best);
            (*spoke)->distance = beam->best.distance;
        }
    }
}

/* Adds the spokes that are between two bearings, and are not blocked short of a distance, to a list. */
INLINE Spoke **list_open(Spoke *spoke, const Spoke *end, double nearest, float from, float to, Spoke **list)
{
    for (; spoke < end; spoke++) {
        *list = spoke;
        list += (spoke->distance >= nearest) & (spoke->bearing >= from) & (spoke->bearing <= to);
    }
    return list;
}

static void try_target(const Fan *fan, const Target *target)
{
    Spoke *open[MOST_BEAMS + 1], **end, *spokes = fan->spokes;
    if (target->from <= target->to) {
        end = list_open(spokes + target->first, spokes + target->end, target->nearest, target->from, target->to, open);
    } else {
        end = list_open(spokes + target->first, spokes + fan->count, target->nearest, target->from, 2, open);
        end = list_open(spokes, spokes + target->end, target->nearest, -2, target->to, end);
    }
    if (end > open) {
        try_beams(fan, target, open, (int)(end - open));
    }
}

/* Adds those of four colliders that a beam could reach to the targets. It has no branches, as each would be a coin
 * toss. */
INLINE Target *sight(const Fan *fan, const int *colliders, QuadInts wanted, Target *target)
{
    Box own[4];
#pragma GCC unroll 4
    for (int lane = 0; lane < 4; lane++) {
        own[lane] = box_grown(box_from(fan->world->boxes.items[colliders[lane]], fan->origin), fan->margin);
    }
    QuadBox box = {quad_of(own[0].l, own[1].l, own[2].l, own[3].l), quad_of(own[0].b, own[1].b, own[2].b, own[3].b),
                   quad_of(own[0].r, own[1].r, own[2].r, own[3].r), quad_of(own[0].t, own[1].t, own[2].t, own[3].t)};
    QuadInts right = box.l > 0, left = box.r < 0, above = box.b > 0, below = box.t < 0, level = ~(above | below),
             plumb = ~(left | right);
    Quad gap_x = greater(greater(box.l, -box.r), quad(0)), gap_y = greater(greater(box.b, -box.t), quad(0));
    Quad nearest = roots(gap_x * gap_x + gap_y * gap_y) * (1 - BLUR);
    /* The two corners that bound the view of the box. */
    Quad from =
        bearings_of(fan, either(above | (level & left), box.r, box.l), either(left | (plumb & below), box.t, box.b)) -
        BLUR;
    Quad to =
        bearings_of(fan, either(below | (level & left), box.r, box.l), either(right | (plumb & below), box.t, box.b)) +
        BLUR;
    /* Straight behind, rounding may put a beam and a bound on different sides of the jump. */
    from = either(from < -2, from + 4, from), to = either(to > 2, to - 4, to);
    from = either(level & plumb, quad(-2), from), to = either(level & plumb, quad(2), to);
    QuadInts first = sectors_of(fan, from), last = sectors_of(fan, to), wraps = from > to;
    wanted &= nearest <= (float)fan->range;
#pragma GCC unroll 4
    for (int lane = 0; lane < 4; lane++) {
        int start = fan->sectors[first[lane]], end = fan->sectors[last[lane] + 1];
        *target = (Target){nearest[lane], from[lane], to[lane], start, end, colliders[lane]};
        target += wanted[lane] & (wraps[lane] | (start < end)) & 1;
    }
    return target;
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

/* Tries the colliders in `found`. They are ordered by rings, of which the last starts at `radius`. */
static void try_found(Fan *fan, double radius)
{
    World *world = fan->world;
    int count = world->found.count, *found = world->found.items, rings[RINGS], rest[4];
    if (!count || !RESERVE(world->failed, world->queries.targets, ((size_t)count + 1) * sizeof(Target)) ||
        !(fan->spokes || sort_into_sectors(fan))) {
        return;
    }
    const Fan sorted = *fan; /* A copy can stay in registers. */
    Target *targets = (Target *)world->queries.targets.items, *end = targets;
    for (int lane = 0; lane < 4; lane++) {
        rest[lane] = found[count / 4 * 4 + lane < count ? count / 4 * 4 + lane : 0];
    }
    for (int i = 0; i < count; i += 4) {
        end = sight(&sorted, i + 4 <= count ? found + i : rest, (QuadInts){0, 1, 2, 3} < count - i, end);
    }
    double rings_a_unit = (RINGS - 1) / (radius + fan->margin);
    uint32_t used = 0;
    memset(rings, -1, sizeof rings);
    for (int i = 0; targets + i < end; i++) {
        int ring = (int)least(targets[i].nearest * rings_a_unit, RINGS - 1);
        targets[i].next = rings[ring];
        rings[ring] = i;
        used |= 1u << ring;
        prefetch(world, targets[i].collider);
    }
    for (; used; used &= used - 1) {
        for (int i = rings[__builtin_ctz(used)]; i >= 0; i = targets[i].next) {
            try_target(fan, &targets[i]);
        }
    }
}

/* The box around the open beams between two distances. Returns how many those are. */
static int next_region(const Fan *fan, double from, double to, Box *region)
{
    Box box = EMPTY_BOX;
    int open = 0;
    for (const Beam *beam = fan->beams; beam < fan->beams + fan->count; beam++) {
        if (beam->best.distance < from) {
            continue;
        }
        Box stretch = box_joined(box_at(times(beam->ray.direction, from)),
                                 box_at(times(beam->ray.direction, least(to, beam->best.distance))));
        box = box_joined(box, stretch);
        open++;
    }
    *region = box_grown(
        (Box){box.l + fan->origin.x, box.b + fan->origin.y, box.r + fan->origin.x, box.t + fan->origin.y}, fan->margin);
    return open;
}

/* Fills `found` with the selected colliders near a region that did not meet the last. Returns how many are near it. */
static int find_new(World *world, Box region, Box last, Filter filter, const Gathered *gathered)
{
    Ints *found = &world->found;
    int trees = trees_of(filter) & trees_with(&world->forest, filter.mask) & ~gathered->trees;
    if ((world->failed |= !find_leaves(&world->forest, trees, region, found))) {
        return found->count = 0;
    }
    int count = found->count, kept = 0, *items = found->items;
    Box rough = rough_box(region, gathered->anchor);
    for (int i = 0; i < gathered->count; i += 4) {
        const QuadBox *boxes = &gathered->boxes[i / 4];
        QuadInts meets = (boxes->l <= (float)rough.r) & (boxes->r >= (float)rough.l) & (boxes->b <= (float)rough.t) &
                         (boxes->t >= (float)rough.b);
        meets &= (QuadInts){0, 1, 2, 3} < gathered->count - i;
#pragma GCC unroll 4
        for (int lane = 0; lane < 4; lane++) {
            items[count] = gathered->colliders[i + lane];
            count -= meets[lane];
        }
    }
    int is_first = last.l > last.r;
    for (int i = 0; i < count; i++) {
        int index = items[kept] = items[i];
        const Collider *collider = &world->colliders.items[index];
        kept += ((collider->layer_bit & filter.mask) != 0) & (collider->key >> INDEX_BITS != filter.ignored) &
                (is_first || !boxes_meet(world->boxes.items[index], last));
    }
    found->count = kept;
    return count;
}

static double area_of(Box box)
{
    return (box.r - box.l) * (box.t - box.b);
}

/* The first round should block most beams, unless that takes too many shapes. Some of the beams stand for them all. */
static void learn_radius(const Fan *fan, int finds)
{
    double *radius = &fan->world->queries.fan_radius;
    int balance = 0;
    for (int i = 0; i < fan->count; i += fan->count / 16 + 1) {
        balance += fan->beams[i].best.distance >= *radius ? 3 : -1;
    }
    *radius *= balance <= 0 || finds > FEW_SHAPES + FIRST_SHAPES_A_BEAM * fan->count ? 0.9
               : finds < FEW_SHAPES / 4                                              ? 1.5
                                                                                     : 1.1;
}

void try_fan(World *world, Beam *beams, int count, Filter filter, const Gathered *gathered)
{
    int members = member_count(world, filter);
    if (!members) {
        return;
    }
    Fan fan = {world, beams->ray.start, .range = beams->ray.length, .beams = beams, .count = count};
    fan.margin = margin_in(box_grown(box_at(fan.origin), fan.range));
    double unit = world->settings->unit, from = 0, density = 0;
    double radius = members <= FEW_SHAPES
                        ? INFINITY
                        : (world->queries.fan_radius = clamped(world->queries.fan_radius, 0.1 * unit, 1e4 * unit));
    for (Box last = EMPTY_BOX, region; count >= FEWEST_BEAMS; last = region, radius *= GROWTH) {
        /* A round that is nearly the last would only have the next one find all the same again. */
        if (radius * (from ? 1.5 : GROWTH) >= fan.range) {
            radius = fan.range;
        }
        int open = next_region(&fan, from, radius, &region);
        if (!open) {
            return;
        }
        if (least(density * area_of(region), members) > MOST_SHAPES_A_BEAM * open + FEW_SHAPES) {
            break;
        }
        int finds = find_new(world, region, last, filter, gathered);
        try_found(&fan, radius);
        if (!from && members > FEW_SHAPES) {
            learn_radius(&fan, finds);
        }
        if (radius == fan.range) {
            return;
        }
        density = finds / area_of(region);
        from = radius;
    }
    for (Beam *beam = beams; beam < beams + count; beam++) {
        if (beam->best.distance >= from) {
            cast_in_trees(world, beam, from, filter);
        }
    }
}
