/* Many rays from one point.
 *
 * The broadphase is asked once for the whole fan. Each shape, nearest first, is then tried against only the
 * rays within its angular span that have not already hit something nearer. */
#include "rays.h"

#define FEWEST_RAYS 16      /* Fewer rays, or more shapes a ray, are quicker through the tree. */
#define MOST_SHAPES_A_RAY 16
#define RINGS 16

typedef struct {
    Ray ray;
    RayHit best;
    double bearing;
    int next; /* In the same sector, or -1. */
} Beam;

typedef struct {
    const cpShape *shape;
    cpBB box; /* From the origin. */
    double nearest;
    int next; /* In the same ring, or -1. */
} Target;

typedef struct {
    Vec origin, ahead;
    double range, margin, first_bearing, sectors_a_bearing;
    Beam *beams;
    int *sectors, count;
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
    double last_bearing = -2;
    fan->first_bearing = 2;
    for (int i = 0; i < fan->count; i++) {
        double bearing = fan->beams[i].bearing = bearing_of(fan, fan->beams[i].ray.direction);
        fan->first_bearing = least(fan->first_bearing, bearing);
        last_bearing = most(last_bearing, bearing);
        fan->sectors[i] = -1;
    }
    fan->sectors_a_bearing = fan->count / (last_bearing - fan->first_bearing + 1e-9);
    for (int i = 0; i < fan->count; i++) {
        int *sector = &fan->sectors[sector_of(fan, fan->beams[i].bearing)];
        fan->beams[i].next = *sector;
        *sector = i;
    }
}

static void try_span(Fan *fan, const Target *target, double from, double to)
{
    Placed placed = {NULL};
    for (int sector = sector_of(fan, from), last = sector_of(fan, to); sector <= last; sector++)
        for (int i = fan->sectors[sector]; i >= 0; i = fan->beams[i].next) {
            Beam *beam = &fan->beams[i];
            if (beam->best.distance < target->nearest || beam->bearing < from || beam->bearing > to) continue;
            if (!placed.piece) placed = placed_of(target->shape);
            ray_meets(&beam->ray, &placed, target->nearest == 0, &beam->best);
        }
}

static void try_target(Fan *fan, const Target *target)
{
    if (target->nearest == 0) {
        try_span(fan, target, -2, 2);
        return;
    }
    cpBB box = target->box;
    double near_x = box.l > 0 ? box.l : box.r, near_y = box.b > 0 ? box.b : box.t;
    Vec clockwise = vec(box.b > 0 ? box.r : box.t < 0 ? box.l : near_x, box.l > 0 ? box.b : box.r < 0 ? box.t : near_y);
    Vec counter = vec(box.b > 0 ? box.l : box.t < 0 ? box.r : near_x, box.l > 0 ? box.t : box.r < 0 ? box.b : near_y);
    double from = bearing_of(fan, clockwise), to = bearing_of(fan, counter);
    try_span(fan, target, from, from <= to ? to : 2);
    if (from > to) try_span(fan, target, -2, to);
}

static void try_targets(Fan *fan, const List *shapes, Target *targets)
{
    int rings[RINGS];
    memset(rings, -1, sizeof rings);
    for (int i = 0; i < (int)shapes->count; i++) {
        const cpShape *shape = ((cpShape **)shapes->items)[i];
        cpBB box = box_grown(cpShapeGetBB(shape), fan->margin);
        box = (cpBB){box.l - fan->origin.x, box.b - fan->origin.y, box.r - fan->origin.x, box.t - fan->origin.y};
        Vec gap = vec(clamped(0, box.l, box.r), clamped(0, box.b, box.t));
        double nearest = sqrt(dot(gap, gap));
        if (nearest > fan->range) continue;
        int *ring = &rings[(int)(nearest / (fan->range + fan->margin) * (RINGS - 1))];
        targets[i] = (Target){shape, box, nearest, *ring};
        *ring = i;
    }
    for (int ring = 0; ring < RINGS; ring++)
        for (int i = rings[ring]; i >= 0; i = targets[i].next) try_target(fan, &targets[i]);
}

/* Returns the box around the whole fan. */
static cpBB aim(Fan *fan, const double *angles)
{
    cpBB region = box_at(fan->origin);
    Vec sum = vec(0, 0);
    for (int i = 0; i < fan->count; i++) {
        Vec direction = vec(cos(angles[i]), sin(angles[i]));
        Beam *beam = &fan->beams[i];
        beam->ray = (Ray){fan->origin, add(fan->origin, times(direction, fan->range)), direction, fan->range};
        beam->best = miss_of(&beam->ray);
        region = box_joined(region, box_at(beam->ray.end));
        sum = add(sum, direction);
    }
    /* Bearings jump at the back, so a narrow fan must look ahead to spread over all the sectors. */
    fan->ahead = magnitude(sum) > 1 ? sum : vec(1, 0);
    fan->margin = margin_in(region);
    return box_grown(region, fan->margin);
}

static int cast_fan(const Kernel *kernel, Fan *fan, const double *angles, cpShapeFilter filter, Results *results)
{
    List shapes = {0};
    cpBB region = aim(fan, angles);
    int whole = fan->count >= FEWEST_RAYS, done = !whole || shapes_in(kernel, region, filter, &shapes);
    whole = whole && done && shapes.count <= MOST_SHAPES_A_RAY * (size_t)fan->count;
    Target *targets = whole ? malloc((shapes.count + 1) * sizeof *targets) : NULL;
    if (targets) {
        sort_into_sectors(fan);
        try_targets(fan, &shapes, targets);
    }
    for (int i = 0; done && i < fan->count; i++) {
        Beam *beam = &fan->beams[i];
        if (!targets) beam->best = cast_in_tree(kernel, &beam->ray, filter);
        write_result(kernel, results, (size_t)i, &beam->ray, &beam->best);
    }
    free(targets);
    free(shapes.items);
    return done;
}

METHOD(scan)
{
    Fan fan = {0};
    PyObject *angle_array, *mask, *ignored, *arrays;
    cpShapeFilter filter;
    Py_buffer angles;
    Results results;
    if (!PyArg_ParseTuple(arguments, "(dd)OdOOO", &fan.origin.x, &fan.origin.y, &angle_array, &fan.range, &mask, &ignored, &arrays) ||
        !is_open(kernel) || !take_filter(mask, ignored, &filter) || !take_buffer(angle_array, &angles, "d", 8, 0))
        return NULL;
    size_t count = (size_t)angles.len / 8;
    int valid = 1, done = 0;
    for (size_t i = 0; i < count; i++) valid &= fabs(((double *)angles.buf)[i]) <= LIMIT;
    if (valid && take_results(arrays, count, &results)) {
        fan.count = (int)count;
        fan.beams = count < INT_MAX / MOST_SHAPES_A_RAY ? malloc((count + 1) * (sizeof(Beam) + sizeof(int))) : NULL;
        if (fan.beams) {
            fan.sectors = (int *)(fan.beams + count);
            done = cast_fan(kernel, &fan, angles.buf, filter, &results);
        } else {
            PyErr_NoMemory();
        }
        free(fan.beams);
        release_results(&results);
    }
    PyBuffer_Release(&angles);
    return valid && !done ? NULL : PyBool_FromLong(valid);
}
