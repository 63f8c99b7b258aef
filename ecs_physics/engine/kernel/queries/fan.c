/* Many rays from one point.
 *
 * The broadphase is asked once for the whole fan. Each shape, nearest first, is then tried against only the
 * rays within its angular span that have not already hit something nearer. */
#include "queries/rays.h"

#define FEWEST_RAYS 16      /* Fewer rays, or more shapes a ray, are quicker through the tree. */
#define MOST_SHAPES_A_RAY 16
#define RINGS 16

typedef struct {
    Ray ray;
    RayHit best;
    double bearing;
} Beam;

/* What the search reads of a beam, packed in the order of the sectors. */
typedef struct {
    double bearing, distance;
    Beam *beam;
} Spoke;

typedef struct {
    int collider;
    Box box; /* From the origin. */
    double nearest;
    int next; /* In the same ring, or -1. */
} Target;

typedef struct {
    const World *world;
    Vec origin, ahead;
    double range, margin, first_bearing, sectors_a_bearing;
    Beam *beams;
    Spoke *spokes;
    int *sectors, count; /* Where each sector's spokes start. */
} Fan;

/* Rises with the angle from straight ahead, from -2 to 2, and costs one division. */
static double bearing_of(const Fan *fan, Vec direction)
{
    Vec turned = turned_back(direction, fan->ahead);
    return copysign(1 - turned.x / (fabs(turned.x) + fabs(turned.y)), turned.y);
}

static int sector_of(const Fan *fan, double bearing)
{
    return (int)clamped((bearing - fan->first_bearing) * fan->sectors_a_bearing, 0, fan->count - 1);
}

static void sort_into_sectors(Fan *fan)
{
    double first = 2, last = -2;
    for (int i = 0; i < fan->count; i++) {
        double bearing = fan->beams[i].bearing = bearing_of(fan, fan->beams[i].ray.direction);
        first = least(first, bearing);
        last = most(last, bearing);
    }
    fan->first_bearing = first;
    fan->sectors_a_bearing = fan->count / (last - first + 1e-9);
    memset(fan->sectors, 0, ((size_t)fan->count + 1) * sizeof(int));
    for (int i = 0; i < fan->count; i++) fan->sectors[sector_of(fan, fan->beams[i].bearing)]++;
    for (int i = 1; i <= fan->count; i++) fan->sectors[i] += fan->sectors[i - 1];
    for (Beam *beam = fan->beams; beam < fan->beams + fan->count; beam++)
        fan->spokes[--fan->sectors[sector_of(fan, beam->bearing)]] = (Spoke){beam->bearing, fan->range, beam};
}

static void try_span(Fan *fan, const Target *target, double from, double to)
{
    Placed placed;
    placed.piece = NULL;
    Spoke *spoke = fan->spokes + fan->sectors[sector_of(fan, from)], *end = fan->spokes + fan->sectors[sector_of(fan, to) + 1];
    for (; spoke < end; spoke++) {
        if (!((spoke->distance >= target->nearest) & (spoke->bearing >= from) & (spoke->bearing <= to))) continue;
        if (!placed.piece) placed = placed_of(fan->world, target->collider);
        ray_meets(&spoke->beam->ray, &placed, target->nearest == 0, &spoke->beam->best);
        spoke->distance = spoke->beam->best.distance;
    }
}

static void try_target(Fan *fan, const Target *target)
{
    if (target->nearest == 0) {
        try_span(fan, target, -2, 2);
        return;
    }
    /* The two corners that bound the view of the box, picked by table because branches would be coin tosses. */
    const Box *box = &target->box;
    const double xs[2] = {box->l, box->r}, ys[2] = {box->b, box->t};
    int right = box->l > 0, left = box->r < 0, above = box->b > 0, below = box->t < 0;
    int level = !(above | below), plumb = !(left | right);
    double from = bearing_of(fan, vec(xs[above | (level & left)], ys[left | (plumb & below)]));
    double to = bearing_of(fan, vec(xs[below | (level & left)], ys[right | (plumb & below)]));
    try_span(fan, target, from, from <= to ? to : 2);
    if (from > to) try_span(fan, target, -2, to);
}

static void try_targets(Fan *fan, const Ints *found, Target *targets)
{
    int rings[RINGS];
    memset(rings, -1, sizeof rings);
    for (int i = 0; i < found->count; i++) {
        Box box = box_grown(fan->world->boxes.items[found->items[i]], fan->margin);
        box = (Box){box.l - fan->origin.x, box.b - fan->origin.y, box.r - fan->origin.x, box.t - fan->origin.y};
        Vec gap = vec(clamped(0, box.l, box.r), clamped(0, box.b, box.t));
        double nearest = sqrt(dot(gap, gap));
        if (nearest > fan->range) continue;
        int *ring = &rings[(int)(nearest / (fan->range + fan->margin) * (RINGS - 1))];
        targets[i] = (Target){found->items[i], box, nearest, *ring};
        *ring = i;
    }
    for (int ring = 0; ring < RINGS; ring++)
        for (int i = rings[ring]; i >= 0; i = targets[i].next) try_target(fan, &targets[i]);
}

/* Returns the box around the whole fan. */
static Box aim(Fan *fan, const double *angles)
{
    Box region = box_at(fan->origin);
    Vec sum = vec(0, 0);
    for (int i = 0; i < fan->count; i++) {
        Vec direction = rotation_by(angles[i]);
        Beam *beam = &fan->beams[i];
        Vec end = add(fan->origin, times(direction, fan->range));
        beam->ray.start = fan->origin;
        beam->ray.end = end;
        beam->ray.direction = direction;
        beam->ray.length = fan->range;
        start_search(&beam->best, &beam->ray);
        region = box_joined(region, box_at(end));
        sum = add(sum, direction);
    }
    /* Bearings jump at the back, so a narrow fan must look ahead to spread over all the sectors. */
    fan->ahead = magnitude(sum) > 1 ? sum : vec(1, 0);
    fan->margin = margin_in(region);
    return box_grown(region, fan->margin);
}

void cast_fan(World *world, Vec origin, const double *angles, int count, double range, Filter filter, const Results *results)
{
    Fan fan = {world, origin, .range = range, .count = count};
    fan.beams = malloc(((size_t)count + 1) * (sizeof(Beam) + sizeof(Spoke) + sizeof(int)));
    if ((world->failed |= !fan.beams)) return;
    fan.spokes = (Spoke *)(fan.beams + count);
    fan.sectors = (int *)(fan.spokes + count);
    Box region = aim(&fan, angles);
    int whole = count >= FEWEST_RAYS && gather_if_few(world, region, MOST_SHAPES_A_RAY * (size_t)count, filter);
    Target *targets = whole ? malloc(((size_t)world->found.count + 1) * sizeof *targets) : NULL;
    if (targets) {
        sort_into_sectors(&fan);
        try_targets(&fan, &world->found, targets);
    }
    for (int i = 0; i < count; i++) {
        Beam *beam = &fan.beams[i];
        if (!targets) beam->best = cast_in_trees(world, &beam->ray, filter);
        write_result(world, results, (size_t)i, &beam->ray, &beam->best);
    }
    free(targets);
    free(fan.beams);
}
