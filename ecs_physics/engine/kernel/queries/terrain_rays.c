/* Rays through the terrain's grid.
 *
 * A ray leaps from one empty square of cells to the next, and tries the edges of each cell that has any. With its
 * start s and direction d, it enters the edge from a to b where
 *
 *     d x (a - s) > 0 > d x (b - s),  at the distance  ((b - a) x (a - s)) / ((b - a) x d).
 *
 * This only picks the edge. The hit itself is worked out in the body's frame, as on every other route. A ray for which
 * rounding or the rules for ties could pick another edge is doubtful, and goes through the terrain's tree instead: one
 * that passes a corner, grazes an edge, starts or ends on one, or meets two at once.
 *
 * One ray's leaps wait on each other, and when they stop is a coin toss. So many rays go as a wave, a leap each at a
 * time and four at once, and are sorted into lists for the next loop without branches. The leaps are in floats, which
 * are off by less than the padding with which the edges are filed, and so is the first look at a cell's edges. */
#include "queries/quads.h"
#include "queries/ray_piece.h"

#define DOUBT (100 * SLACK) /* Of the coordinates' size. */
#define GRAZING 1e-3        /* Above this sine, a distance is rounded by far less than the doubt. */
#define END_DOUBTS 20       /* A ray that is not grazing may still hit this many doubts past its end, at the most. */
#define NUDGE 0.004f        /* Of a cell, so that a leap ends in the next cell in spite of rounding. */

/* Four rays, measured in cells from where they enter the grid, and each mirrored to head up and to the right. */
typedef struct {
    Quad x, y, dx, dy, pace_x, pace_y; /* The start is nudged. A pace is the distance from one cell to the next. */
    Quad at, leave;
    Quad first_cell, across, up; /* These undo the mirroring. */
    QuadInts clearances;         /* Where those of the ray's direction start. */
} Packet;

/* What the edges need of a ray. */
typedef struct {
    double doubt, enter, nearest;
    float dx, dy, aside; /* The last is d x s, in cells. */
    int edge;            /* The nearest so far, or one of these. */
} March;

enum { NO_EDGE = -1, DOUBTFUL = -2 };

/* A ray's number in the wave, with a cell or an edge to try. */
typedef struct {
    int ray, item;
} Task;

typedef struct {
    World *world;
    Filter filter;
    Beam *beams;
    March marches[WAVE];
    Packet packets[WAVE / 4], *going[WAVE / 4];
    int going_count;
} Wave;

INLINE Filter filter_of(const Wave *wave, int ray)
{
    return (Filter){wave->filter.mask, wave->beams[ray].ignored, wave->filter.skipped};
}

/* Edges cannot tell that a ray starts inside a solid. This fills `found` with the pieces that may hold a point. */
static int find_holders(World *world, Vec point, double doubt, Filter filter)
{
    const Terrain *terrain = &world->queries.terrain;
    Vec at = in_cells(terrain, point);
    if (!(at.x >= 0 && at.x < terrain->columns && at.y >= 0 && at.y < terrain->rows &&
          terrain->covered[(int)at.y * terrain->columns + (int)at.x])) {
        return 0;
    }
    int count = select_colliders(world, box_grown(box_at(point), doubt), filter), kept = 0, *found = world->found.items;
    for (int i = 0; i < count; i++) {
        Placed placed = placed_of(world, found[i]);
        if (!is_clear_of(placed.piece, cast_from(point, &placed).start, doubt)) {
            found[kept++] = found[i];
        }
    }
    return world->found.count = kept;
}

/* Returns whether a beam starts inside one of the holders, and so has its hit. On a surface, the ties need the tree. */
static int is_buried(World *world, Beam *beam)
{
    EACH(index, world->found) {
        Placed placed = placed_of(world, *index);
        ray_meets(&beam->ray, &placed, 1, &beam->best);
    }
    if (beam->best.id && is_zero(beam->best.normal)) {
        return 1;
    }
    start_search(&beam->best, &beam->ray);
    return 0;
}

/* Fills a lane of each packet with a ray's start, direction and length. One that need not march gets no length. */
static void start_marches(Wave *wave, int count)
{
    const Terrain terrain = wave->world->queries.terrain;
    Box inner = {terrain.corner.x, terrain.corner.y, terrain.corner.x + terrain.columns * terrain.cell,
                 terrain.corner.y + terrain.rows * terrain.cell};
    inner = box_grown(inner, -terrain.cell / 2);
    wave->packets[(count - 1) / 4] = (Packet){quad(1), quad(1)};
    Vec entry = {0};
    double doubt = 0, leave;
    for (int i = 0, holders = 0, is_plain = 0; i < count; i++) {
        Beam *beam = &wave->beams[i];
        const Ray *ray = &beam->ray;
        if (!i || !is_zero(sub(ray->start, beam[-1].ray.start)) || beam->ignored != beam[-1].ignored) {
            doubt = DOUBT * (1 + magnitude(ray->start) + terrain.reach);
            holders = find_holders(wave->world, ray->start, doubt, filter_of(wave, i));
            is_plain = !holders && box_holds(inner, ray->start) && 2 * END_DOUBTS * doubt < CELL_PADDING * terrain.cell;
            entry = in_cells(&terrain, ray->start);
        }
        March *march = &wave->marches[i];
        *march = (March){doubt, 0, INFINITY, (float)ray->direction.x, (float)ray->direction.y, 0, NO_EDGE};
        double length = ray->length;
        if (!is_plain || length <= doubt) {
            int is_sound = !holders && length > doubt && 2 * END_DOUBTS * doubt < CELL_PADDING * terrain.cell;
            if (!is_sound && !(holders && is_buried(wave->world, beam))) {
                march->edge = DOUBTFUL;
            }
            length = is_sound && clip_ray(ray, inner, &march->enter, &leave) ? leave - march->enter : 0;
            if (!is_plain) {
                entry = length > 0 ? in_cells(&terrain, point_at(ray, march->enter)) : vec(1, 1);
            }
        }
        march->aside = (float)cross(ray->direction, entry);
        Packet *packet = &wave->packets[i >> 2];
        packet->x[i & 3] = (float)entry.x, packet->y[i & 3] = (float)entry.y;
        packet->dx[i & 3] = march->dx, packet->dy[i & 3] = march->dy;
        packet->leave[i & 3] = (float)least(length * terrain.cells_a_unit, 2 * MOST_COLUMNS);
    }
}

static void mirror(const Terrain *terrain, Packet *packet)
{
    Quad columns = quad((float)terrain->columns), rows = quad((float)terrain->rows), none = quad(0);
    QuadInts leftward = packet->dx < 0, downward = packet->dy < 0;
    packet->x = either(leftward, columns - packet->x, packet->x) + NUDGE;
    packet->y = either(downward, rows - packet->y, packet->y) + NUDGE;
    packet->dx = unsigned_part(packet->dx) + 1e-20f, packet->dy = unsigned_part(packet->dy) + 1e-20f;
    packet->pace_x = 1 / packet->dx, packet->pace_y = 1 / packet->dy;
    packet->at = none;
    packet->leave = lesser(packet->leave, lesser((columns - 0.25f - packet->x) * packet->pace_x,
                                                 (rows - 0.25f - packet->y) * packet->pace_y));
    packet->across = either(leftward, quad(-1), quad(1));
    packet->up = either(downward, -columns, columns);
    packet->first_cell = either(leftward, columns - 1, none) + either(downward, (rows - 1) * columns, none);
    packet->clearances =
        (leftward & terrain->columns * terrain->rows) + (downward & 2 * terrain->columns * terrain->rows);
}

/* Takes each ray out of its square, or out of its cell if that has edges. Those cells are listed in `stops`. */
static int leap(Wave *wave, Task *stops)
{
    const unsigned char *clearances = wave->world->queries.terrain.clearances;
    int going = 0, count = 0;
    for (int i = 0, total = wave->going_count; i < total; i++) {
        Packet *packet = wave->going[i];
        QuadInts goes = packet->at < packet->leave;
        Quad at = lesser(packet->at, packet->leave);
        Quad column = as_floats(truncated(packet->x + packet->dx * at)),
             row = as_floats(truncated(packet->y + packet->dy * at));
        QuadInts cell = truncated(packet->first_cell + column * packet->across + row * packet->up),
                 own = cell + packet->clearances;
        QuadInts side = {clearances[own[0]], clearances[own[1]], clearances[own[2]], clearances[own[3]]},
                 stopped = goes & (side == 0);
        Quad stride = greater(as_floats(side), quad(1)) + NUDGE;
        packet->at =
            lesser((column - packet->x + stride) * packet->pace_x, (row - packet->y + stride) * packet->pace_y);
        wave->going[going] = packet;
        going += any(packet->at < packet->leave);
#pragma GCC unroll 4
        for (int lane = 0; lane < 4; lane++) {
            stops[count] = (Task){4 * (int)(packet - wave->packets) + lane, cell[lane]};
            count -= stopped[lane];
        }
    }
    wave->going_count = going;
    return count;
}

/* Two chunks of a grid each have their own stretch of a face that they share. Either gives the very same hit. */
INLINE int are_one_face(const TerrainEdge *one, const TerrainEdge *other)
{
    const Edge *a = one->own, *b = other->own;
    return one->surface == other->surface && a->normal.x == b->normal.x && a->normal.y == b->normal.y &&
           (a->normal.x == 0 ? a->a.y == b->a.y : a->normal.y == 0 && a->a.x == b->a.x);
}

/* Takes up the edges whose ends lie on both sides of their rays, or nearly so. A hit cuts its ray short. */
static void weigh(Wave *wave, const Task *crossings, int count)
{
    const World *world = wave->world;
    const Terrain *terrain = &world->queries.terrain;
    for (const Task *crossing = crossings; crossing < crossings + count; crossing++) {
        March *march = &wave->marches[crossing->ray];
        const Ray *ray = &wave->beams[crossing->ray].ray;
        const TerrainEdge *edge = &terrain->edges[crossing->item];
        if (march->edge == DOUBTFUL || march->edge == crossing->item ||
            !selects(filter_of(wave, crossing->ray),
                     &world->colliders.items[terrain->surfaces[edge->surface].collider])) {
            continue;
        }
        Vec a = sub(edge->a, ray->start), along = sub(edge->b, edge->a);
        double left = cross(ray->direction, a), area = cross(along, a), closing = cross(along, ray->direction),
               distance = area / closing;
        double length = fabs(along.x) + fabs(along.y),
               doubt = march->doubt; /* The length is no less than the true one. */
        if (left < -doubt || closing - left < -doubt) {
            continue;
        }
        if (march->edge >= 0 && are_one_face(edge, &terrain->edges[march->edge])) {
            continue;
        }
        Quad *leave = &wave->packets[crossing->ray >> 2].leave;
        if (left <= doubt || closing - left <= doubt || closing <= GRAZING * length || fabs(area) <= doubt * length ||
            fabs(distance - ray->length) <= END_DOUBTS * doubt || fabs(distance - march->nearest) <= doubt) {
            march->edge = DOUBTFUL;
            (*leave)[crossing->ray & 3] = 0;
        } else if (distance > 0 && distance < march->nearest) {
            march->nearest = distance;
            march->edge = crossing->item;
            __builtin_prefetch(&edge->own->normal); /* For `finish`: the pieces lie far apart in memory. */
            (*leave)[crossing->ray & 3] =
                (float)least((distance - march->enter) * terrain->cells_a_unit, (*leave)[crossing->ray & 3]);
        }
    }
}

static void try_cells(Wave *wave, const Task *stops, int count)
{
    const Terrain *terrain = &wave->world->queries.terrain;
    const int *starts = terrain->starts;
    const EdgeQuad *quads = terrain->quads;
    float blur =
        NUDGE / 4 + 1e-6f * (float)(terrain->columns + terrain->rows); /* More than the doubt and the rounding. */
    Task crossings[WAVE + 4];
    int found = 0;
    for (const Task *stop = stops; stop < stops + count; stop++) {
        int ray = stop->ray;
        const March *march = &wave->marches[ray];
        float dx = march->dx, dy = march->dy, low = march->aside - blur, high = march->aside + blur;
        for (const EdgeQuad *four = quads + starts[stop->item], *end = quads + starts[stop->item + 1]; four < end;
             four++) {
            QuadInts crosses = (dx * four->ay - dy * four->ax >= low) & (dx * four->by - dy * four->bx <= high);
#pragma GCC unroll 4
            for (int lane = 0; lane < 4; lane++) {
                crossings[found] = (Task){ray, four->edges[lane]};
                found -= crosses[lane];
            }
            if (found >= WAVE) {
                weigh(wave, crossings, found), found = 0;
            }
        }
    }
    weigh(wave, crossings, found);
}

static void finish(Wave *wave, int count)
{
    World *world = wave->world;
    Placed placed = {0};
    Cast cast = {0};
    Vec start = {0};
    for (int i = 0, surface = -1; i < count; i++) {
        Beam *beam = &wave->beams[i];
        if (wave->marches[i].edge == DOUBTFUL) {
            cast_in_trees(world, beam, 0, filter_of(wave, i));
        }
        if (wave->marches[i].edge < 0) {
            continue;
        }
        const TerrainEdge *edge = &world->queries.terrain.edges[wave->marches[i].edge];
        if (edge->surface != surface || !is_zero(sub(beam->ray.start, start))) {
            placed = placed_of(world, world->queries.terrain.surfaces[surface = edge->surface].collider);
            cast = cast_from(start = beam->ray.start, &placed);
        }
        aim_cast(&cast, &beam->ray, &placed);
        /* It is known to pass well between the edge's ends. */
        SeenEdge seen = seen_from(cast.start, edge->own->a, edge->own->b, edge->own->normal);
        cast.distance = distance_to(&seen, cast.direction);
        cast.normal = seen.normal;
        keep_if_best(&cast, &beam->ray, &placed, &beam->best);
    }
}

/* Gives new beams their nearest hits on the terrain, if the filter is one that skips its tree. */
void cast_at_terrain(World *world, Beam *beams, int count, Filter filter)
{
    if (trees_of(filter) >> TERRAIN & 1) {
        return;
    }
    Wave wave;
    Task stops[WAVE];
    wave.world = world;
    wave.filter = (Filter){filter.mask, .skipped = EVERY_TREE & ~(1 << TERRAIN)};
    for (wave.beams = beams; count > 0; count -= WAVE, wave.beams += count > 0 ? WAVE : 0) {
        int size = count < WAVE ? count : WAVE;
        start_marches(&wave, size);
        wave.going_count = (size + 3) / 4;
        for (int i = 0; i < wave.going_count; i++) {
            mirror(&world->queries.terrain, wave.going[i] = &wave.packets[i]);
        }
        while (wave.going_count) {
            try_cells(&wave, stops, leap(&wave, stops));
        }
        finish(&wave, size);
    }
}
