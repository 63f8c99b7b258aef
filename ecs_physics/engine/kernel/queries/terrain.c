/* Builds the grid over the terrain, in time and memory that are linear in its pieces.
 *
 * Any change to the terrain drops the grid, and rays go through the terrain's tree again. The grid is built only once
 * those rays have cost about as much as building it does. So however edits and rays alternate, the work is at most a
 * small multiple of the tree's, and an edit never has to pay for the size of the map. */
#include "queries/ray_piece.h"

#define RAYS_A_PIECE 1 /* Through the tree, this many cost as much as a piece adds to the building. */
#define CELLS_A_PIECE 48
#define MOST_CELLS (1 << 18) /* And two for each piece. */
#define MOST_EDGES (1 << 22)
#define MOST_CELLS_AN_EDGE 64 /* On average. */
#define MOST_CROWDING 64      /* The edges in a cell, on average over all that are filed. */
#define BORDER 1.37           /* Cells of room all round. It is no round number, so that tiles rarely line up with cells. */

void forget_terrain(Terrain *terrain)
{
    free(terrain->surfaces);
    free(terrain->edges);
    free(terrain->starts);
    free(terrain->quads);
    free(terrain->clearances);
    *terrain = (Terrain){0};
}

static size_t hash_of(const Edge *edge, int surface)
{
    uint64_t words[4], hash = (uint64_t)surface;
    memcpy(words, (Vec[]){edge->a, edge->b}, sizeof words);
    for (int i = 0; i < 4; i++) {
        hash = (hash ^ hash >> 32 ^ words[i] ^ words[i] >> 32) * 0x9E3779B97F4A7C15u;
    }
    return (size_t)(hash >> 32);
}

/* Several pieces may have one edge in their rims. `table` is a hash set of the edges' numbers, counted from 1. */
static void add_edge(Terrain *terrain, const Edge *edge, int *table, size_t table_size)
{
    int surface = terrain->surface_count - 1;
    size_t at = hash_of(edge, surface) & (table_size - 1);
    for (; table[at]; at = (at + 1) & (table_size - 1)) {
        const TerrainEdge *known = &terrain->edges[table[at] - 1];
        if (known->surface == surface && !memcmp(known->own, edge, sizeof *edge)) {
            return;
        }
    }
    Pose pose = terrain->surfaces[surface].pose;
    terrain->edges[terrain->edge_count++] =
        (TerrainEdge){to_world(pose, edge->a), to_world(pose, edge->b), edge, surface};
    table[at] = terrain->edge_count;
}

static void add_body(World *world, int slot, int *table, size_t table_size)
{
    Terrain *terrain = &world->queries.terrain;
    BodyCache *cache = &world->caches.items[slot];
    for (int i = 0, surface = -1; i < cache->collider_count; i++) {
        int index = colliders_of(cache)[i];
        const PieceRow *piece = world->colliders.items[index].piece;
        if (!i || piece->surface != surface) {
            terrain->surfaces[terrain->surface_count++] = (TerrainSurface){pose_of(&world->bodies[slot]), index};
        }
        surface = piece->surface;
        terrain->reach = most(terrain->reach, magnitude(world->bodies[slot].position) + piece->reach);
        if (is_line(piece)) {
            for (int side = 0; side < 2; side++) {
                add_edge(terrain, side_of(piece, side), table, table_size);
            }
        } else {
            for (int edge = 0; edge < outline_count(piece); edge++) {
                add_edge(terrain, outline_edge(piece, edge), table, table_size);
            }
        }
    }
}

/* Gives back the end of a block, if it can. */
static void *shrunk(void *block, size_t size)
{
    void *smaller = realloc(block, size + 1);
    return smaller ? smaller : block;
}

static int list_edges(World *world, Ints *pieces)
{
    Terrain *terrain = &world->queries.terrain;
    size_t most_edges = 0, table_size = 2;
    EACH(index, *pieces) {
        const PieceRow *piece = world->colliders.items[*index].piece;
        most_edges += is_line(piece) ? 2 : (size_t)outline_count(piece);
    }
    if (!most_edges || most_edges > MOST_EDGES) {
        return 0;
    }
    while (table_size < most_edges + most_edges / 2 + 1) {
        table_size *= 2;
    }
    int *table = calloc(table_size, sizeof *table);
    terrain->edges = malloc(most_edges * sizeof(TerrainEdge));
    terrain->surfaces = malloc((size_t)pieces->count * sizeof(TerrainSurface));
    if (table && terrain->edges && terrain->surfaces) {
        EACH(index, *pieces) {
            int slot = world->colliders.items[*index].body;
            if (*index == colliders_of(&world->caches.items[slot])[0]) {
                add_body(world, slot, table, table_size);
            }
        }
        terrain->edges = shrunk(terrain->edges, (size_t)terrain->edge_count * sizeof(TerrainEdge));
        terrain->surfaces = shrunk(terrain->surfaces, (size_t)terrain->surface_count * sizeof(TerrainSurface));
    }
    free(table);
    return terrain->edge_count;
}

/* Returns 0 if the terrain is so small and so far from the origin that rounding would blur its cells. */
static int lay_out_cells(World *world, Ints *pieces)
{
    Terrain *terrain = &world->queries.terrain;
    Box all = EMPTY_BOX;
    EACH(index, *pieces) {
        all = box_joined(all, world->boxes.items[*index]);
    }
    for (const TerrainEdge *edge = terrain->edges; edge < terrain->edges + terrain->edge_count; edge++) {
        all = box_joined(all, box_joined(box_at(edge->a), box_at(edge->b)));
    }
    double width = all.r - all.l, height = all.t - all.b,
           cells = least((double)CELLS_A_PIECE * pieces->count, MOST_CELLS + 2.0 * pieces->count);
    /* A long, flat terrain needs no more columns than a few for each piece. */
    terrain->cell = most(sqrt(width * height / cells), most(width, height) / least(2.0 * pieces->count, MOST_COLUMNS));
    if (!(terrain->cell > 1e-9 * (1 + terrain->reach) && terrain->cell < INFINITY)) {
        return 0;
    }
    terrain->cells_a_unit = 1 / terrain->cell;
    terrain->corner = vec(all.l - BORDER * terrain->cell, all.b - BORDER * terrain->cell);
    terrain->columns = (int)(width / terrain->cell + 2 * BORDER) + 1;
    terrain->rows = (int)(height / terrain->cell + 2 * BORDER) + 1;
    return 1;
}

static void set_lane(Terrain *terrain, int place, int edge)
{
    Vec a = in_cells(terrain, terrain->edges[edge].a), b = in_cells(terrain, terrain->edges[edge].b);
    EdgeQuad *four = &terrain->quads[place / 4];
    int lane = place % 4;
    four->ax[lane] = (float)a.x, four->ay[lane] = (float)a.y, four->bx[lane] = (float)b.x, four->by[lane] = (float)b.y;
    four->edges[lane] = edge;
}

/* Counts each cell's edges or, once there is room for them, files them. Gives up beyond `budget` of them. */
static size_t file_edges(Terrain *terrain, size_t budget)
{
    size_t total = 0;
    for (int i = 0; i < terrain->edge_count && total <= budget; i++) {
        Vec low = in_cells(terrain, terrain->edges[i].a), high = in_cells(terrain, terrain->edges[i].b);
        if (low.y > high.y) {
            SWAP(low, high);
        }
        double rise = high.y - low.y, run = high.x - low.x;
        for (int row = (int)(low.y - CELL_PADDING); row <= (int)(high.y + CELL_PADDING); row++) {
            double from = rise > 0 ? low.x + run * clamped((row - CELL_PADDING - low.y) / rise, 0, 1) : low.x;
            double to = rise > 0 ? low.x + run * clamped((row + 1 + CELL_PADDING - low.y) / rise, 0, 1) : high.x;
            for (int column = (int)(least(from, to) - CELL_PADDING); column <= (int)(most(from, to) + CELL_PADDING);
                 column++, total++) {
                int *start = &terrain->starts[row * terrain->columns + column];
                if (terrain->quads) {
                    set_lane(terrain, --*start, i);
                } else {
                    ++*start;
                }
            }
        }
    }
    return total;
}

/* The corners of each box are marked with alternating signs, so that a running sum counts the boxes over each cell.
 * That takes the same time however large the boxes are. It borrows `starts`, and leaves it zero. */
static void find_covered(World *world, Ints *pieces)
{
    Terrain *terrain = &world->queries.terrain;
    int *counts = terrain->starts, columns = terrain->columns, cells = columns * terrain->rows;
    EACH(index, *pieces) {
        if (is_line(world->colliders.items[*index].piece)) {
            continue;
        }
        Box box = box_grown(world->boxes.items[*index], CELL_PADDING * terrain->cell);
        Vec low = in_cells(terrain, vec(box.l, box.b)), high = in_cells(terrain, vec(box.r, box.t));
        int left = (int)low.x, right = (int)high.x + 1, bottom = (int)low.y * columns,
            top = ((int)high.y + 1) * columns;
        counts[bottom + left]++, counts[bottom + right]--, counts[top + left]--, counts[top + right]++;
    }
    for (int cell = 0, in_row = 0; cell < cells; cell++) {
        in_row += counts[cell];
        counts[cell] = in_row + (cell >= columns ? counts[cell - columns] : 0);
        terrain->covered[cell] = counts[cell] != 0;
    }
    memset(counts, 0, (size_t)cells * sizeof *counts);
}

/* An empty cell's square is one larger than the least of those of its three neighbours in that direction. */
static void find_clearances(Terrain *terrain, int direction)
{
    int columns = terrain->columns, rows = terrain->rows, across = direction & 1 ? -1 : 1,
        up = direction & 2 ? -columns : columns;
    unsigned char *sides = terrain->clearances + (size_t)direction * (size_t)(columns * rows);
    memset(sides, UINT8_MAX, (size_t)(columns * rows)); /* The border has no edges, and nor has what lies beyond it. */
    for (int row = 1; row < rows; row++) {
        int cell = (up < 0 ? row : rows - 1 - row) * columns + (across < 0 ? 1 : columns - 2);
        for (int column = 1, side = UINT8_MAX; column < columns; column++, cell -= across) {
            int ahead = sides[cell + up] < sides[cell + up + across] ? sides[cell + up] : sides[cell + up + across];
            ahead = ahead < UINT8_MAX ? ahead : UINT8_MAX - 1;
            side = ((side < ahead ? side : ahead) + 1) & -(terrain->starts[cell] == terrain->starts[cell + 1]);
            sides[cell] = (unsigned char)side;
        }
    }
}

static int build(World *world)
{
    Terrain *terrain = &world->queries.terrain;
    Ints *pieces = &world->forest.trees[TERRAIN].members;
    if (!list_edges(world, pieces) || !lay_out_cells(world, pieces)) {
        return 0;
    }
    size_t cells = (size_t)terrain->columns * (size_t)terrain->rows;
    terrain->starts = calloc(cells + 1, sizeof(int));
    terrain->clearances = malloc(5 * cells);
    if (!terrain->starts || !terrain->clearances) {
        return 0;
    }
    terrain->covered = terrain->clearances + 4 * cells;
    find_covered(world, pieces);

    size_t budget = MOST_CELLS_AN_EDGE * (size_t)terrain->edge_count, total = file_edges(terrain, budget);
    double crowding = 0;
    for (size_t cell = 0; cell < cells; cell++) {
        crowding += (double)terrain->starts[cell] * terrain->starts[cell];
    }
    /* Maps that lie far apart crowd into a few cells, where the tree does better. */
    if (total > budget || crowding > MOST_CROWDING * (double)total) {
        return 0;
    }
    int quads = 0;
    for (size_t cell = 0; cell <= cells; cell++) {
        int count = terrain->starts[cell];
        terrain->starts[cell] = 4 * quads + count; /* Filing counts it down to the cell's first lane. */
        quads += (count + 3) / 4;
    }
    if (!(terrain->quads = calloc((size_t)quads, sizeof(EdgeQuad)))) {
        return 0;
    }
    for (int i = 0; i < quads; i++) {
        terrain->quads[i].ax = terrain->quads[i].ay = quad(NAN);
    }
    file_edges(terrain, budget);
    for (size_t cell = 0; cell <= cells; cell++) {
        terrain->starts[cell] /= 4;
    }
    for (int direction = 0; direction < 4; direction++) {
        find_clearances(terrain, direction);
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

/* To be called before some rays are cast. If the grid can serve them, the filter that it returns skips the terrain's
 * tree. A grid that is unfit, or finds no memory, is tried again only after many more rays. */
Filter prepare_terrain(World *world, size_t rays, Filter filter)
{
    Terrain *terrain = &world->queries.terrain;
    int pieces = world->forest.trees[TERRAIN].members.count;
    if (!pieces) {
        return filter;
    }
    if (terrain->may_have_moved && has_moved(world)) {
        forget_terrain(terrain);
    }
    terrain->may_have_moved = 0;
    if (!terrain->is_built &&
        (double)(terrain->rays += rays) >= (terrain->has_failed ? 64.0 : 1.0) * RAYS_A_PIECE * pieces) {
        int built = build(world);
        if (!built) {
            forget_terrain(terrain);
        }
        terrain->is_built = (unsigned char)built;
        terrain->has_failed = !built;
    }
    filter.skipped |= terrain->is_built << TERRAIN;
    return filter;
}
