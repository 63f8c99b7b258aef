/* `model.py` lays the pieces out, and `core/geometry/` says what they are. */
#include "batch/levels.h"

#define SHORTEST_STEP 1e-6          /* Far more than a chain needs, */
#define SHORTEST_SHARE 2e-12        /* and as a share of its reach. */
#define CROSS_ROUNDING 0x1p-50      /* Bounds the error of a cross product, relative to its two products. */
#define CROSS_UNDERFLOW 1e-200      /* Below this, a product's rounding error may itself be rounded. */
#define MOST_BYTES (1 << 24)        /* A level of more is left to Python, which knows the limits. */
#define MOST_CHUNK_SIDE 32

enum { STRAIGHT, TURNS, UNSURE };

/* A straight run of an outline, with the solid on its left. In a grid it is first measured in cells. */
typedef struct {
    Vec a, b;
} Run;

typedef ARRAY(Run) Runs;

typedef struct {
    const Vec *points;
    const Run *rim;
    int index, count, own_count, rim_count;
} Outline;

INLINE Vec normal_of(Vec a, Vec b)
{
    return over(vec(b.y - a.y, a.x - b.x), length_of(sub(b, a)));
}

/* For a line, or a rectangle along the axes. Returns 0 if there is no room. */
static int write_piece(Bytes *bytes, const PieceRow *like, Outline outline)
{
    const Vec *points = outline.points;
    size_t size =
        sizeof *like + (size_t)outline.count * sizeof(Corner) + sizeof(Vec) + (size_t)outline.rim_count * sizeof(Edge);
    int failed = (size_t)bytes->count + size > MOST_BYTES;
    if (failed || !RESERVE(failed, *bytes, (size_t)bytes->count + size)) {
        return 0;
    }
    PieceRow *piece = (PieceRow *)(bytes->items + bytes->count);
    bytes->count += (int)size;
    *piece = *like;
    piece->centroid = add(over(add(points[0], points[outline.count / 2]), 2), vec(0, 0));
    piece->index = outline.index;
    piece->corner_count = outline.count;
    piece->own_count = outline.own_count;
    piece->rim_count = outline.rim_count;
    piece->size = (int)size;

    Corner *corners = (Corner *)(piece + 1);
    double inner = INFINITY;
    for (int i = 0; i < outline.count; i++) {
        corners[i] = (Corner){.point = points[i], .normal = normal_of(points[i], points[(i + 1) % outline.count])};
        inner = least(inner, dot(sub(points[i], piece->centroid), corners[i].normal));
    }
    piece->inner_radius = outline.count > 2 ? most(inner, 0) : 0;
    Vec *first_point_again = (Vec *)(corners + outline.count);
    *first_point_again = points[0];
    Edge *rim = (Edge *)(first_point_again + 1);
    for (int i = 0; i < outline.rim_count; i++) {
        Run run = outline.rim[i];
        rim[i] = (Edge){.a = run.a, .normal = normal_of(run.a, run.b), .b = run.b};
    }
    return 1;
}

/* A line that goes clearly one way along x or along y at every link can neither cross nor repeat itself. */
static int goes_one_way(const Vec *points, int count)
{
    double reach = 0;
    Box steps = EMPTY_BOX;
    for (int i = 0; i < count; i++) {
        reach = most(reach, magnitude(points[i]));
        if (i > 0) {
            steps = box_joined(steps, box_at(sub(points[i], points[i - 1])));
        }
    }
    double shortest = most(SHORTEST_SHARE * reach, SHORTEST_STEP);
    return steps.l > shortest || steps.b > shortest || steps.r < -shortest || steps.t < -shortest;
}

/* Whether a - b is not rounded, by Knuth's two-sum. */
INLINE int subtracts_exactly(double a, double b)
{
    double difference = a - b;
    double of_b = a - difference;
    return (a - (difference + of_b)) + (of_b - b) == 0;
}

/* Whether a line turns at a point, by exact arithmetic. */
static int bend_at(Vec before, Vec point, Vec after)
{
    Vec near = sub(point, before), far = sub(after, before);
    double left = near.x * far.y, right = near.y * far.x;
    if (fabs(left - right) > CROSS_ROUNDING * (fabs(left) + fabs(right)) + CROSS_UNDERFLOW) {
        return TURNS;
    }
    if ((near.x == 0 && far.x == 0) || (near.y == 0 && far.y == 0)) {
        return STRAIGHT;
    }
    int are_exact = subtracts_exactly(point.x, before.x) && subtracts_exactly(point.y, before.y) &&
                    subtracts_exactly(after.x, before.x) && subtracts_exactly(after.y, before.y);
    if (!are_exact || fabs(left) < CROSS_UNDERFLOW) {
        return UNSURE;
    }
    return left == right && fma(near.x, far.y, -left) == fma(near.y, far.x, -right) ? STRAIGHT : TURNS;
}

/* Returns how many corners there are, with the ends, or 0 if that is not sure. */
static int find_corners(const Vec *points, int count, Vec *corners)
{
    int found = 0;
    for (int i = 0; i < count; i++) {
        int bend = i == 0 || i == count - 1 ? TURNS : bend_at(points[i - 1], points[i], points[i + 1]);
        if (bend == UNSURE) {
            return 0;
        }
        if (bend == TURNS) {
            corners[found++] = points[i];
        }
    }
    return found;
}

/* A link's rim is its own two sides, and those of the links before and after it. */
static int write_links(Bytes *bytes, PieceRow like, const Vec *corners, int link_count)
{
    like.reach = 0;
    for (int i = 0; i <= link_count; i++) {
        like.reach = most(like.reach, magnitude(corners[i]));
    }
    for (int index = 0; index < link_count; index++) {
        Run rim[6];
        Outline outline = {.points = corners + index, .rim = rim, .index = index, .count = 2, .own_count = -1};
        int links[] = {index, index - 1, index + 1};
        for (int i = 0; i < 3 && link_count > 1; i++) {
            if (links[i] >= 0 && links[i] < link_count) {
                rim[outline.rim_count++] = (Run){corners[links[i]], corners[links[i] + 1]};
                rim[outline.rim_count++] = (Run){corners[links[i] + 1], corners[links[i]]};
                outline.own_count = 2;
            }
        }
        if (!write_piece(bytes, &like, outline)) {
            return 0;
        }
    }
    return 1;
}

/* It serves the usual terrain, which runs one way along an axis. */
int write_chain(Bytes *bytes, const PieceRow *like, const Vec *points, int count)
{
    Vec *corners = count >= 2 && goes_one_way(points, count) ? malloc((size_t)count * sizeof *corners) : NULL;
    int corner_count = corners ? find_corners(points, count, corners) : 0;
    int is_done = corner_count && write_links(bytes, *like, corners, corner_count - 1);
    free(corners);
    return is_done;
}

/* One chunk of a grid, with a ring of the cells around it and then an empty ring. */
typedef struct {
    const Grid *grid;
    int left, bottom, columns, rows;
    signed char solid[MOST_CHUNK_SIDE + 4][MOST_CHUNK_SIDE + 4];
    Runs runs, rim;
    int failed;
} Chunk;

#define SOLID_AT(chunk, row, column) ((chunk)->solid[(row) + 2][(column) + 2])

static void read_chunk(Chunk *chunk, int bottom, int left)
{
    const Grid *grid = chunk->grid;
    chunk->left = left;
    chunk->bottom = bottom;
    chunk->columns = grid->columns - left < grid->chunk_side ? grid->columns - left : grid->chunk_side;
    chunk->rows = grid->rows - bottom < grid->chunk_side ? grid->rows - bottom : grid->chunk_side;
    memset(chunk->solid, 0, sizeof chunk->solid);
    for (int row = bottom > 0 ? -1 : 0; row <= chunk->rows && bottom + row < grid->rows; row++) {
        for (int column = left > 0 ? -1 : 0; column <= chunk->columns && left + column < grid->columns; column++) {
            SOLID_AT(chunk, row, column) = grid->cells[(bottom + row) * grid->columns + left + column] != 0;
        }
    }
}

/* Lists the longest level, or upright, runs between the filled and the empty cells. */
static void find_runs(Chunk *chunk, int is_upright)
{
    int line_count = is_upright ? chunk->columns : chunk->rows;
    int length = is_upright ? chunk->rows : chunk->columns;
    for (int line = 0; line <= line_count; line++) {
        int facing = 0, start = 0;
        for (int place = -1; place <= length + 1; place++) {
            int next = is_upright ? SOLID_AT(chunk, place, line - 1) - SOLID_AT(chunk, place, line)
                                  : SOLID_AT(chunk, line, place) - SOLID_AT(chunk, line - 1, place);
            if (next == facing) {
                continue;
            }
            if (facing) {
                int from = facing > 0 ? start : place, to = facing > 0 ? place : start;
                Run run = is_upright ? (Run){vec(line, from), vec(line, to)} : (Run){vec(from, line), vec(to, line)};
                APPEND(chunk->failed, chunk->runs, run);
            }
            facing = next;
            start = place;
        }
    }
}

/* From cells of a chunk to the body's frame. */
INLINE Vec placed(const Chunk *chunk, Vec point)
{
    const Grid *grid = chunk->grid;
    return add(grid->origin, vec((chunk->left + point.x) * grid->size.x, (chunk->bottom + point.y) * grid->size.y));
}

/* Adds to the rim the runs that lie along a rectangle, or those that touch it in one point. */
static void add_to_rim(Chunk *chunk, Box box, int wants_along)
{
    EACH(run, chunk->runs) {
        Box around = box_joined(box_at(run->a), box_at(run->b));
        if (!boxes_meet(box, around)) {
            continue;
        }
        int is_along = least(box.r, around.r) > most(box.l, around.l) || least(box.t, around.t) > most(box.b, around.b);
        if (is_along == wants_along) {
            APPEND(chunk->failed, chunk->rim, (Run){placed(chunk, run->a), placed(chunk, run->b)});
        }
    }
}

static void write_rectangle(Bytes *bytes, const PieceRow *like, Chunk *chunk, Box box, int index)
{
    Vec points[] = {
        placed(chunk, vec(box.l, box.b)),
        placed(chunk, vec(box.r, box.b)),
        placed(chunk, vec(box.r, box.t)),
        placed(chunk, vec(box.l, box.t)),
    };
    Outline outline = {.points = points, .index = index, .count = 4, .own_count = -1};
    int is_whole_grid = chunk->rows == chunk->grid->rows && chunk->columns == chunk->grid->columns;
    if (!is_whole_grid || chunk->runs.count > 4) { /* A lone rectangle has no seams. */
        chunk->rim.count = 0;
        add_to_rim(chunk, box, 1);
        outline.own_count = chunk->rim.count;
        add_to_rim(chunk, box, 0);
        outline.rim = chunk->rim.items;
        outline.rim_count = chunk->rim.count;
    }
    chunk->failed |= !write_piece(bytes, like, outline);
}

/* Whether a row of a chunk has an unbroken span from one column to before another, and no longer. */
static int has_span(const Chunk *chunk, int row, int start, int end)
{
    if (row < 0 || row >= chunk->rows) {
        return 0;
    }
    int is_filled = 1;
    for (int column = start; column < end; column++) {
        is_filled &= SOLID_AT(chunk, row, column);
    }
    int goes_on = (start > 0 && SOLID_AT(chunk, row, start - 1)) || (end < chunk->columns && SOLID_AT(chunk, row, end));
    return is_filled && !goes_on;
}

/* Each row's unbroken spans are taken whole, and the equal ones are stacked. */
static void write_chunk(Bytes *bytes, const PieceRow *like, Chunk *chunk, int index)
{
    chunk->runs.count = 0;
    find_runs(chunk, 0);
    find_runs(chunk, 1);
    for (int row = 0; row < chunk->rows; row++) {
        for (int start = 0, end; start < chunk->columns && !chunk->failed; start = end + 1) {
            end = start;
            while (end < chunk->columns && SOLID_AT(chunk, row, end)) {
                end++;
            }
            if (end == start || has_span(chunk, row - 1, start, end)) {
                continue;
            }
            int top = row + 1;
            while (has_span(chunk, top, start, end)) {
                top++;
            }
            write_rectangle(bytes, like, chunk, (Box){.l = start, .b = row, .r = end, .t = top}, index++);
        }
    }
}

/* It serves a grid without part tiles. Each chunk has as many indices as the first has cells. */
int write_grid(Bytes *bytes, const PieceRow *like, const Grid *grid)
{
    Chunk chunk = {.grid = grid, .failed = grid->chunk_side < 1 || grid->chunk_side > MOST_CHUNK_SIDE};
    int index = 0, stride = 0;
    for (int bottom = 0; bottom < grid->rows && !chunk.failed; bottom += grid->chunk_side) {
        for (int left = 0; left < grid->columns && !chunk.failed; left += grid->chunk_side) {
            read_chunk(&chunk, bottom, left);
            stride = stride ? stride : chunk.rows * chunk.columns;
            write_chunk(bytes, like, &chunk, index);
            index += stride;
        }
    }
    free(chunk.runs.block);
    free(chunk.rim.block);
    return !chunk.failed;
}
