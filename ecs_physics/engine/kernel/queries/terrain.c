/* Builds the grid over the terrain, in time and memory that are linear in its pieces.
 *
 * Any change to the terrain drops the grid, and rays go through the terrain's tree again. The grid is built only once
 * those rays have cost about as much as building it does. So however edits and rays alternate, the work is at most a
 * small multiple of the tree's, and an edit never has to pay for the size of the map. */
#include "queries/rays.h"

#define RAYS_A_PIECE 1        /* Through the tree, this many cost as much as a piece adds to the building. */
#define RETRY_RAYS_A_PIECE 64 /* The same for a grid that was unfit, or found no memory. */
#define CELLS_A_PIECE 48
#define MOST_CELLS (1 << 18) /* In all, beyond a few for each piece. */
#define FEW_CELLS_A_PIECE 2.0
#define MOST_CELLS_AN_EDGE 64 /* On average. */
#define SMALLEST_CELL 1e-9    /* Of the coordinates' size. */
#define BORDER 1.37 /* Cells of room all round. It is no round number, so that tiles rarely line up with cells. */

void forget_terrain(Terrain *terrain)
{
    free(terrain->surfaces);
    free(terrain->edges);
    free(terrain->starts);
    free(terrain->quads);
    free(terrain->clearances);
    *terrain = (Terrain){0};
}

INLINE size_t cell_count_of(const Terrain *terrain)
{
    return (size_t)terrain->columns * (size_t)terrain->rows;
}

/* Returns 0 if the terrain is so small and so far from the origin that rounding would blur its cells. */
static int lay_out_cells(World *world, const Ints *pieces)
{
    Terrain *terrain = &world->queries.terrain;
    Box all = EMPTY_BOX;
    EACH(index, *pieces) {
        all = box_joined(all, world->boxes.items[*index]);
    }
    for (const TerrainEdge *edge = terrain->edges; edge < terrain->edges + terrain->edge_count; edge++) {
        all = box_joined(all, box_between(edge->a, edge->b));
    }
    double width = all.r - all.l, height = all.t - all.b;
    double few = FEW_CELLS_A_PIECE * pieces->count;
    double cell_count = least((double)CELLS_A_PIECE * pieces->count, MOST_CELLS + few);
    /* A long, flat terrain needs no more columns than a few for each piece. */
    terrain->cell = most(sqrt(width * height / cell_count), most(width, height) / least(few, MOST_COLUMNS));
    if (!(terrain->cell > SMALLEST_CELL * (1 + terrain->reach) && terrain->cell < INFINITY)) {
        return 0;
    }
    terrain->cells_a_unit = 1 / terrain->cell;
    terrain->corner = vec(all.l - BORDER * terrain->cell, all.b - BORDER * terrain->cell);
    terrain->columns = (int)(width / terrain->cell + 2 * BORDER) + 1;
    terrain->rows = (int)(height / terrain->cell + 2 * BORDER) + 1;
    return 1;
}

/* The corners of each box are marked with alternating signs, so that a running sum counts the boxes over each cell.
 * That takes the same time however large the boxes are. It borrows `starts`, and leaves it zero. */
static void find_covered(World *world, const Ints *pieces)
{
    Terrain *terrain = &world->queries.terrain;
    int *counts = terrain->starts;
    int columns = terrain->columns;
    int cell_count = columns * terrain->rows;
    EACH(index, *pieces) {
        if (is_line(world->colliders.items[*index].piece)) {
            continue;
        }
        Box box = box_grown(world->boxes.items[*index], CELL_PADDING * terrain->cell);
        Vec low = in_cells(terrain, vec(box.l, box.b));
        Vec high = in_cells(terrain, vec(box.r, box.t));
        int left = (int)low.x, right = (int)high.x + 1;
        int bottom = (int)low.y * columns, top = ((int)high.y + 1) * columns;
        ASSERT(left >= 0 && right < columns && bottom >= 0 && top < cell_count);
        counts[bottom + left]++;
        counts[bottom + right]--;
        counts[top + left]--;
        counts[top + right]++;
    }
    for (int cell = 0, in_row = 0; cell < cell_count; cell++) {
        in_row += counts[cell];
        counts[cell] = in_row + (cell >= columns ? counts[cell - columns] : 0);
        terrain->covered[cell] = counts[cell] != 0;
    }
    memset(counts, 0, (size_t)cell_count * sizeof *counts);
}

/* Lanes are numbered through all the quads. */
static void set_lane(Terrain *terrain, int number, int edge)
{
    Vec a = in_cells(terrain, terrain->edges[edge].a);
    Vec b = in_cells(terrain, terrain->edges[edge].b);
    EdgeQuad *four = &terrain->quads[number / 4];
    int lane = number % 4;
    four->ax[lane] = (float)a.x;
    four->ay[lane] = (float)a.y;
    four->bx[lane] = (float)b.x;
    four->by[lane] = (float)b.y;
    four->edges[lane] = edge;
}

/* Counts an edge in each cell that it comes near or, once there is room, files it there. Returns how many those are. */
INLINE size_t file_edge(Terrain *terrain, int edge)
{
    Vec low = in_cells(terrain, terrain->edges[edge].a);
    Vec high = in_cells(terrain, terrain->edges[edge].b);
    if (low.y > high.y) {
        SWAP(low, high);
    }
    double rise = high.y - low.y, run = high.x - low.x;
    size_t total = 0;
    for (int row = (int)(low.y - CELL_PADDING); row <= (int)(high.y + CELL_PADDING); row++) {
        /* Where the edge comes into this padded row, and leaves it. */
        double from = rise > 0 ? low.x + run * clamped((row - CELL_PADDING - low.y) / rise, 0, 1) : low.x;
        double to = rise > 0 ? low.x + run * clamped((row + 1 + CELL_PADDING - low.y) / rise, 0, 1) : high.x;
        int last_column = (int)(most(from, to) + CELL_PADDING);
        for (int column = (int)(least(from, to) - CELL_PADDING); column <= last_column; column++) {
            ASSERT(row > 0 && row < terrain->rows - 1 && column > 0 && column < terrain->columns - 1);
            int *start = &terrain->starts[row * terrain->columns + column];
            if (terrain->quads) {
                --*start;
                set_lane(terrain, *start, edge);
            } else {
                ++*start;
            }
            total++;
        }
    }
    return total;
}

/* One of the two passes of a counting sort. Returns how many entries there are, but gives up beyond `budget`. */
static size_t file_edges(Terrain *terrain, size_t budget)
{
    size_t total = 0;
    for (int edge = 0; edge < terrain->edge_count && total <= budget; edge++) {
        total += file_edge(terrain, edge);
    }
    return total;
}

/* Sorts the edges into the cells' quads. Returns 0 if they do not spread well, or memory runs out. */
static int fill_cells(Terrain *terrain)
{
    size_t cell_count = cell_count_of(terrain);
    size_t budget = MOST_CELLS_AN_EDGE * (size_t)terrain->edge_count;
    size_t total = file_edges(terrain, budget);
    if (total > budget || is_too_crowded(terrain->starts, cell_count, total)) {
        return 0;
    }
    int quad_count = 0;
    for (size_t cell = 0; cell <= cell_count; cell++) {
        int count = terrain->starts[cell];
        terrain->starts[cell] = 4 * quad_count + count; /* Filing counts it down to the cell's first lane. */
        quad_count += (count + 3) / 4;
    }
    terrain->quads = calloc((size_t)quad_count, sizeof(EdgeQuad));
    if (!terrain->quads) {
        return 0;
    }
    for (int i = 0; i < quad_count; i++) {
        terrain->quads[i].ax = quad(NAN);
        terrain->quads[i].ay = quad(NAN);
    }
    file_edges(terrain, budget);
    for (size_t cell = 0; cell <= cell_count; cell++) {
        ASSERT(terrain->starts[cell] % 4 == 0);
        terrain->starts[cell] /= 4;
    }
    return 1;
}

INLINE int smaller(int a, int b)
{
    return a < b ? a : b;
}

/* An empty cell's square is one larger than the least of those of its three neighbours in the quadrant. So the cells
 * are gone through from that quadrant's far corner. */
static void find_clearances(Terrain *terrain, int quadrant)
{
    int columns = terrain->columns, rows = terrain->rows;
    int across = quadrant & LEFTWARD ? -1 : 1;
    int up = quadrant & DOWNWARD ? -columns : columns;
    unsigned char *sides = terrain->clearances + (size_t)quadrant * cell_count_of(terrain);
    memset(sides, UINT8_MAX, cell_count_of(terrain)); /* The border has no edges, and nor has what lies beyond it. */
    for (int row = 1; row < rows; row++) {
        int cell = (up < 0 ? row : rows - 1 - row) * columns + (across < 0 ? 1 : columns - 2);
        int side = UINT8_MAX;
        for (int column = 1; column < columns; column++) {
            int in_next_row = smaller(smaller(sides[cell + up], sides[cell + up + across]), UINT8_MAX - 1);
            int is_empty = terrain->starts[cell] == terrain->starts[cell + 1];
            side = (smaller(side, in_next_row) + 1) & -is_empty; /* A branch would be a coin toss. */
            sides[cell] = (unsigned char)side;
            cell -= across;
        }
    }
}

/* Returns 0 if the grid is unfit or memory runs out. What it has allocated must then be forgotten. */
static int build_grid(World *world)
{
    Terrain *terrain = &world->queries.terrain;
    const Ints *pieces = &world->forest.trees[TERRAIN].members;
    ASSERT(!terrain->edges && !terrain->quads);
    if (!list_terrain_edges(world) || !lay_out_cells(world, pieces)) {
        return 0;
    }
    size_t cell_count = cell_count_of(terrain);
    terrain->starts = calloc(cell_count + 1, sizeof(int));
    terrain->clearances = malloc((QUADRANT_COUNT + 1) * cell_count); /* The block holds `covered` too. */
    if (!terrain->starts || !terrain->clearances) {
        return 0;
    }
    terrain->covered = terrain->clearances + QUADRANT_COUNT * cell_count;
    find_covered(world, pieces);
    if (!fill_cells(terrain)) {
        return 0;
    }
    for (int quadrant = 0; quadrant < QUADRANT_COUNT; quadrant++) {
        find_clearances(terrain, quadrant);
    }
    return 1;
}

/* A restore tells the kernel of bodies that have not moved, and the grid should outlast that. */
static int has_moved(const World *world)
{
    const Terrain *terrain = &world->queries.terrain;
    for (int i = 0; i < terrain->surface_count; i++) {
        Pose pose = pose_of(&world->bodies[world->colliders.items[terrain->surfaces[i].collider].body]);
        if (memcmp(&pose, &terrain->surfaces[i].pose, sizeof pose)) {
            return 1;
        }
    }
    return 0;
}

/* Counts some rays towards the grid, and builds it once they have paid for it. */
static void build_if_due(World *world, size_t rays, int piece_count)
{
    Terrain *terrain = &world->queries.terrain;
    terrain->rays += rays;
    if (terrain->rays < (size_t)piece_count * (terrain->has_failed ? RETRY_RAYS_A_PIECE : RAYS_A_PIECE)) {
        return;
    }
    int is_built = build_grid(world);
    if (!is_built) {
        forget_terrain(terrain);
    }
    terrain->is_built = (unsigned char)is_built;
    terrain->has_failed = !is_built;
}

/* To be called before some rays are cast. If the grid can serve them, the filter that it returns skips the terrain's
 * tree. */
Filter prepare_terrain(World *world, size_t rays, Filter filter)
{
    Terrain *terrain = &world->queries.terrain;
    int piece_count = world->forest.trees[TERRAIN].members.count;
    if (!piece_count) {
        return filter;
    }
    if (terrain->may_have_moved && has_moved(world)) {
        forget_terrain(terrain);
    }
    terrain->may_have_moved = 0;
    if (!terrain->is_built) {
        build_if_due(world, rays, piece_count);
    }
    filter.skipped |= terrain->is_built << TERRAIN;
    return filter;
}
