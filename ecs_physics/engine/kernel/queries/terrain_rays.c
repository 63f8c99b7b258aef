/* Rays through the terrain's grid.
 *
 * A ray leaps from one empty square of cells to the next, and tries the edges of each cell that has any. With its
 * start s and direction d, it enters the edge from a to b where
 *
 *     d x (a - s) > 0 > d x (b - s),  at the distance  ((b - a) x (a - s)) / ((b - a) x d).
 *
 * This only picks the edge. The hit itself is worked out in the body's frame, as on every other route. A ray for which
 * rounding or the rules for ties could pick another edge is ambiguous, and goes through the terrain's tree instead: one
 * that passes a corner, grazes an edge, starts or ends on one, or meets two at once.
 *
 * One ray's leaps wait on each other, and when they stop is a coin toss. So many rays go as a wave, a leap each at a
 * time and four at once, and are sorted into lists for the next loop without branches. The leaps are in floats, which
 * are off by less than the padding with which the edges are filed, and so is the first look at a cell's edges. */
#include "queries/quads.h"
#include "queries/ray_piece.h"

#define TOLERANCE (100 * SLACK)  /* Of the coordinates' size. What is nearer than this makes a ray ambiguous. */
#define GRAZING LEAST_OPPOSITION /* Above this sine, a distance is rounded by far less than the tolerance. */
#define END_TOLERANCES 20        /* A ray that is not grazing may still hit this many past its end, at the most. */
#define NUDGE 0.004f             /* Of a cell, so that a leap ends in the next cell in spite of rounding. */
#define INSET 0.25f              /* Of a cell. A ray ends this far within the grid. */
#define NEVER_ZERO 1e-20f        /* It keeps a divisor from being zero. */
#define BLUR_A_CELL 1e-6f        /* More than the rounding of a float, for each cell of the grid's size. */

/* Four rays, measured in cells from where they enter the grid, and each mirrored to head up and to the right. */
typedef struct {
    Quad x, y;                   /* The start, which is nudged. */
    Quad dx, dy;                 /* The direction. */
    Quad pace_x, pace_y;         /* The distance from one column, and one row, to the next. */
    Quad at, leave;              /* The distance that it has come, and at which it is done. */
    Quad first_cell, across, up; /* A cell's true number is first_cell + column * across + row * up. */
    QuadInts clearances;         /* Where those of the ray's quadrant start. */
} Packet;

/* What the edges need of a ray, and what they have found for it. */
typedef struct {
    double tolerance;
    double enter;   /* The distance at which it enters the grid. */
    double nearest; /* The distance of `edge`. */
    float dx, dy;
    float aside; /* This is d x s, in cells. */
    int edge;    /* The nearest so far, or NO_EDGE, or AMBIGUOUS. */
} March;

enum { NO_EDGE = -1, AMBIGUOUS = -2 };

/* A ray's number in the wave, with a cell or an edge to try. */
typedef struct {
    int ray, item;
} Task;

typedef struct {
    World *world;
    Filter filter; /* It has only the terrain's tree. */
    Beam *beams;
    March marches[WAVE_SIZE];
    Packet packets[WAVE_SIZE / 4]; /* Ray i is in lane i % 4 of packet i / 4. */
    Packet *going[WAVE_SIZE / 4];  /* Those that have a ray which is not done. */
    int going_count;
} Wave;

/* What the rays that start at one point, with one filter, have in common. */
typedef struct {
    double tolerance;
    int holder_count; /* How many pieces may hold the point. They are in `found`. */
    int is_precise;   /* The tolerance is well within the cells' padding. */
    int is_plain;     /* It is also in the grid, and in no piece. */
    Vec in_cells;
} Origin;

INLINE Filter filter_of(const Wave *wave, int ray)
{
    Filter filter = wave->filter;
    filter.ignored = wave->beams[ray].ignored;
    return filter;
}

/* Edges cannot tell that a ray starts inside a solid. This fills `found` with the pieces that may hold a point. */
static int find_holders(World *world, Vec point, double tolerance, Filter filter)
{
    const Terrain *terrain = &world->queries.terrain;
    Vec place = in_cells(terrain, point);
    int is_in_grid = place.x >= 0 && place.x < terrain->columns && place.y >= 0 && place.y < terrain->rows;
    if (!is_in_grid || !terrain->covered[(int)place.y * terrain->columns + (int)place.x]) {
        return 0;
    }
    int count = select_colliders(world, box_grown(box_at(point), tolerance), filter);
    int *found = world->found.items;
    int kept = 0;
    for (int i = 0; i < count; i++) {
        PlacedPiece placed = placed_piece(world, found[i]);
        if (!is_clear_of(placed.piece, local_ray_from(point, &placed).start, tolerance)) {
            found[kept++] = found[i];
        }
    }
    world->found.count = kept;
    return kept;
}

/* Returns whether a beam starts inside one of the holders, and so has its hit. On a surface, the ties need the tree. */
static int hit_from_inside(World *world, Beam *beam)
{
    EACH(index, world->found) {
        PlacedPiece placed = placed_piece(world, *index);
        cast_at_piece(&beam->ray, &placed, 1, &beam->best);
    }
    if (beam->best.id && is_zero(beam->best.normal)) {
        return 1;
    }
    clear_hit(&beam->best, &beam->ray);
    return 0;
}

INLINE Origin origin_of(const Wave *wave, int ray, const Terrain *terrain, Box inner)
{
    Vec start = wave->beams[ray].ray.start;
    Origin origin = {.tolerance = TOLERANCE * (1 + magnitude(start) + terrain->reach)};
    origin.holder_count = find_holders(wave->world, start, origin.tolerance, filter_of(wave, ray));
    origin.is_precise = 2 * END_TOLERANCES * origin.tolerance < CELL_PADDING * terrain->cell;
    origin.is_plain = !origin.holder_count && box_holds(inner, start) && origin.is_precise;
    origin.in_cells = in_cells(terrain, start);
    return origin;
}

/* Starts a ray's march at a point in cells, the distance `enter` along it. With no length it is done at once. */
INLINE void start_march(Wave *wave, int i, double tolerance, Vec entry, double enter, double cells_long)
{
    Vec direction = wave->beams[i].ray.direction;
    wave->marches[i] = (March){
        .tolerance = tolerance,
        .enter = enter,
        .nearest = INFINITY,
        .dx = (float)direction.x,
        .dy = (float)direction.y,
        .aside = (float)cross(direction, entry),
        .edge = NO_EDGE,
    };
    Packet *packet = &wave->packets[i >> 2];
    int lane = i & 3;
    packet->x[lane] = (float)entry.x;
    packet->y[lane] = (float)entry.y;
    packet->dx[lane] = (float)direction.x;
    packet->dy[lane] = (float)direction.y;
    packet->leave[lane] = (float)least(cells_long, 2 * MOST_COLUMNS);
}

/* The part of the grid that rays march through. */
INLINE Box inner_box(const Terrain *terrain)
{
    Vec far = add(terrain->corner, times(vec(terrain->columns, terrain->rows), terrain->cell));
    return box_grown((Box){.l = terrain->corner.x, .b = terrain->corner.y, .r = far.x, .t = far.y}, -terrain->cell / 2);
}

/* For a ray whose origin is not plain, or that has next to no length. */
INLINE void start_awkward_march(Wave *wave, int i, const Origin *origin, Box inner)
{
    const Terrain *terrain = &wave->world->queries.terrain;
    Beam *beam = &wave->beams[i];
    int can_march = !origin->holder_count && origin->is_precise && beam->ray.length > origin->tolerance;
    double enter, leave;
    if (can_march && clip_ray(&beam->ray, inner, &enter, &leave) && leave > enter) {
        Vec entry = in_cells(terrain, point_at(&beam->ray, enter));
        start_march(wave, i, origin->tolerance, entry, enter, (leave - enter) * terrain->cells_a_unit);
        return;
    }
    start_march(wave, i, origin->tolerance, vec(1, 1), 0, 0);
    int has_answer = can_march || (origin->holder_count && hit_from_inside(wave->world, beam));
    if (!has_answer) {
        wave->marches[i].edge = AMBIGUOUS;
    }
}

static void start_marches(Wave *wave, int count)
{
    const Terrain terrain = wave->world->queries.terrain; /* A copy, which no store to the wave can change. */
    Box inner = inner_box(&terrain);
    wave->packets[(count - 1) / 4] = (Packet){.x = quad(1), .y = quad(1)}; /* Spare lanes must be in the grid too. */
    Origin origin = {0};
    for (int i = 0; i < count; i++) {
        const Beam *beam = &wave->beams[i];
        int is_new = !i || !is_zero(sub(beam->ray.start, beam[-1].ray.start)) || beam->ignored != beam[-1].ignored;
        if (is_new) {
            origin = origin_of(wave, i, &terrain, inner);
        }
        if (origin.is_plain && beam->ray.length > origin.tolerance) {
            start_march(wave, i, origin.tolerance, origin.in_cells, 0, beam->ray.length * terrain.cells_a_unit);
        } else {
            start_awkward_march(wave, i, &origin, inner);
        }
    }
}

/* Makes all four rays head up and to the right, so that one formula leaps them all. */
static void mirror(const Terrain *terrain, Packet *packet)
{
    Quad columns = quad((float)terrain->columns), rows = quad((float)terrain->rows);
    QuadInts leftward = packet->dx < 0, downward = packet->dy < 0;
    packet->x = quad_select(leftward, columns - packet->x, packet->x) + NUDGE;
    packet->y = quad_select(downward, rows - packet->y, packet->y) + NUDGE;
    packet->dx = quad_abs(packet->dx) + NEVER_ZERO;
    packet->dy = quad_abs(packet->dy) + NEVER_ZERO;
    packet->pace_x = 1 / packet->dx;
    packet->pace_y = 1 / packet->dy;
    packet->at = quad(0);
    Quad to_right = (columns - INSET - packet->x) * packet->pace_x;
    Quad to_top = (rows - INSET - packet->y) * packet->pace_y;
    packet->leave = quad_min(packet->leave, quad_min(to_right, to_top));
    packet->across = quad_select(leftward, quad(-1), quad(1));
    packet->up = quad_select(downward, -columns, columns);
    Quad first_column = quad_select(leftward, columns - 1, quad(0));
    packet->first_cell = first_column + quad_select(downward, (rows - 1) * columns, quad(0));
    int cell_count = terrain->columns * terrain->rows;
    packet->clearances = (leftward & LEFTWARD * cell_count) + (downward & DOWNWARD * cell_count);
}

/* Takes each ray out of its square, or out of its cell if that has edges. Lists those cells, and returns how many. */
static int leap(Wave *wave, Task *stops)
{
    const Terrain *terrain = &wave->world->queries.terrain;
    const unsigned char *clearances = terrain->clearances;
    int going_count = 0, stop_count = 0;
    for (int i = 0, total = wave->going_count; i < total; i++) {
        Packet *packet = wave->going[i];
        QuadInts goes = packet->at < packet->leave;
        Quad at = quad_min(packet->at, packet->leave);
        Quad column = as_floats(truncated(packet->x + packet->dx * at));
        Quad row = as_floats(truncated(packet->y + packet->dy * at));
        QuadInts cell = truncated(packet->first_cell + column * packet->across + row * packet->up);
        ASSERT(!any_lane((cell < 0) | (cell >= terrain->columns * terrain->rows)));
        QuadInts entry = cell + packet->clearances;
        QuadInts side = {clearances[entry[0]], clearances[entry[1]], clearances[entry[2]], clearances[entry[3]]};
        QuadInts is_stop = goes & (side == 0);
        Quad stride = quad_max(as_floats(side), quad(1)) + NUDGE;
        Quad to_right = (column - packet->x + stride) * packet->pace_x;
        Quad to_top = (row - packet->y + stride) * packet->pace_y;
        packet->at = quad_min(to_right, to_top);
        wave->going[going_count] = packet;
        going_count += any_lane(packet->at < packet->leave);
#pragma GCC unroll 4
        for (int lane = 0; lane < 4; lane++) {
            stops[stop_count] = (Task){.ray = 4 * (int)(packet - wave->packets) + lane, .item = cell[lane]};
            stop_count -= is_stop[lane];
        }
    }
    wave->going_count = going_count;
    return stop_count;
}

/* Two chunks of a grid each have their own stretch of a face that they share. Either gives the very same hit. */
INLINE int are_one_face(const TerrainEdge *one, const TerrainEdge *other)
{
    const Edge *a = one->own, *b = other->own;
    if (one->surface != other->surface || a->normal.x != b->normal.x || a->normal.y != b->normal.y) {
        return 0;
    }
    return a->normal.x == 0 ? a->a.y == b->a.y : a->normal.y == 0 && a->a.x == b->a.x;
}

/* Tries in doubles an edge whose ends lie on both sides of a ray, or nearly so. A hit cuts the ray short. */
INLINE void try_edge(Wave *wave, const Terrain *terrain, Task task)
{
    March *march = &wave->marches[task.ray];
    const Ray *ray = &wave->beams[task.ray].ray;
    const TerrainEdge *edge = &terrain->edges[task.item];
    Vec a = sub(edge->a, ray->start);
    Vec along = sub(edge->b, edge->a);
    double a_to_left = cross(ray->direction, a);
    double area = cross(along, a);
    double closing = cross(along, ray->direction);
    double distance = area / closing;
    double b_to_right = closing - a_to_left;
    double tolerance = march->tolerance;
    if (a_to_left < -tolerance || b_to_right < -tolerance) {
        return;
    }
    if (march->edge >= 0 && are_one_face(edge, &terrain->edges[march->edge])) {
        return;
    }
    double length = fabs(along.x) + fabs(along.y); /* It is no less than the true one. */
    /* In turn: it passes a corner, grazes the edge, starts on it, ends on it, or meets another there. */
    int is_ambiguous = a_to_left <= tolerance || b_to_right <= tolerance || closing <= GRAZING * length ||
                       fabs(area) <= tolerance * length || fabs(distance - ray->length) <= END_TOLERANCES * tolerance ||
                       fabs(distance - march->nearest) <= tolerance;
    Quad *leave = &wave->packets[task.ray >> 2].leave;
    int lane = task.ray & 3;
    if (is_ambiguous) {
        march->edge = AMBIGUOUS;
        (*leave)[lane] = 0;
    } else if (distance > 0 && distance < march->nearest) {
        march->nearest = distance;
        march->edge = task.item;
        __builtin_prefetch(&edge->own->normal); /* For `finish_marches`: the pieces lie far apart in memory. */
        (*leave)[lane] = (float)least((distance - march->enter) * terrain->cells_a_unit, (*leave)[lane]);
    }
}

static void try_edges(Wave *wave, const Task *tasks, int count)
{
    const World *world = wave->world;
    const Terrain *terrain = &world->queries.terrain;
    for (const Task *task = tasks; task < tasks + count; task++) {
        int best = wave->marches[task->ray].edge;
        if (best == AMBIGUOUS || best == task->item) {
            continue;
        }
        int collider = terrain->surfaces[terrain->edges[task->item].surface].collider;
        if (selects(filter_of(wave, task->ray), &world->colliders.items[collider])) {
            try_edge(wave, terrain, *task);
        }
    }
}

/* Takes a first look, in floats, at the edges of the cells that rays have stopped in. */
static void try_cells(Wave *wave, const Task *stops, int count)
{
    const Terrain *terrain = &wave->world->queries.terrain;
    const int *starts = terrain->starts;
    const EdgeQuad *quads = terrain->quads;
    /* This is more than the tolerance and the rounding. */
    float blur = NUDGE / 4 + BLUR_A_CELL * (float)(terrain->columns + terrain->rows);
    Task crossings[WAVE_SIZE + 4];
    int crossing_count = 0;
    for (const Task *stop = stops; stop < stops + count; stop++) {
        int ray = stop->ray;
        const March *march = &wave->marches[ray];
        float dx = march->dx, dy = march->dy;
        float low = march->aside - blur, high = march->aside + blur;
        const EdgeQuad *four = quads + starts[stop->item];
        const EdgeQuad *end = quads + starts[stop->item + 1];
        for (; four < end; four++) {
            QuadInts crosses = (dx * four->ay - dy * four->ax >= low) & (dx * four->by - dy * four->bx <= high);
#pragma GCC unroll 4
            for (int lane = 0; lane < 4; lane++) {
                crossings[crossing_count] = (Task){.ray = ray, .item = four->edges[lane]};
                crossing_count -= crosses[lane];
            }
            if (crossing_count >= WAVE_SIZE) {
                try_edges(wave, crossings, crossing_count);
                crossing_count = 0;
            }
        }
    }
    try_edges(wave, crossings, crossing_count);
}

/* Works out each ray's hit on the edge that was picked. Neighbours often share their start and their surface. */
static void finish_marches(Wave *wave, int count)
{
    World *world = wave->world;
    const Terrain *terrain = &world->queries.terrain;
    PlacedPiece placed = {0};
    LocalRay local = {0};
    Vec start = {0};
    int surface = -1;
    Beam *beams = wave->beams;
    for (int i = 0; i < count; i++) {
        Beam *beam = &beams[i];
        int picked = wave->marches[i].edge;
        if (picked == NO_EDGE) {
            continue;
        }
        if (picked == AMBIGUOUS) {
            cast_in_trees(world, beam, 0, filter_of(wave, i));
            continue;
        }
        const TerrainEdge *edge = &terrain->edges[picked];
        if (edge->surface != surface || !is_zero(sub(beam->ray.start, start))) {
            surface = edge->surface;
            start = beam->ray.start;
            placed = placed_piece(world, terrain->surfaces[surface].collider);
            local = local_ray_from(start, &placed);
        }
        aim_ray(&local, &beam->ray, &placed);
        /* It is known to pass well between the edge's ends. */
        SeenEdge seen = seen_from(local.start, edge->own->a, edge->own->b, edge->own->normal);
        local.distance = distance_to(&seen, local.direction);
        local.normal = seen.normal;
        keep_if_best(&local, &beam->ray, &placed, &beam->best);
    }
}

/* Gives new beams their nearest hits on the terrain, if the filter is one that skips its tree. */
void cast_at_terrain(World *world, Beam *beams, int count, Filter filter)
{
    if (has_tree(trees_of(filter), TERRAIN)) {
        return;
    }
    ASSERT(world->queries.terrain.is_built && !world->queries.terrain.may_have_moved);
    Wave wave; /* It is too large to clear. */
    wave.world = world;
    wave.filter = (Filter){.mask = filter.mask, .group = filter.group, .skipped = EVERY_TREE & ~(1 << TERRAIN)};
    for (int done = 0; done < count; done += WAVE_SIZE) {
        int size = count - done < WAVE_SIZE ? count - done : WAVE_SIZE;
        wave.beams = beams + done;
        start_marches(&wave, size);
        wave.going_count = (size + 3) / 4;
        for (int i = 0; i < wave.going_count; i++) {
            wave.going[i] = &wave.packets[i];
            mirror(&world->queries.terrain, &wave.packets[i]);
        }
        while (wave.going_count) {
            Task stops[WAVE_SIZE];
            int stop_count = leap(&wave, stops);
            try_cells(&wave, stops, stop_count);
        }
        finish_marches(&wave, size);
    }
}
