/* Lists the edges of the terrain's outlines, in world coordinates. Several pieces may have one edge in their rims, and
 * a hash set sees to it that each is listed once. */
#include "collision/pair_set.h"
#include "queries/ray_piece.h"

#define MOST_EDGES (1 << 22)

/* Open addressing with linear probing. An entry is an edge's number plus 1, or 0. */
typedef struct {
    int *entries;
    size_t capacity; /* A power of two. */
} EdgeSet;

/* A line can be hit from both sides, whether it has seams or not. */
static int edge_count_of(const PieceRow *piece)
{
    return is_line(piece) ? 2 : outline_count(piece);
}

static size_t hash_of(const Edge *edge, int surface)
{
    uint64_t words[4];
    memcpy(words, (Vec[]){edge->a, edge->b}, sizeof words);
    uint64_t hash = (uint64_t)surface;
    for (int i = 0; i < 4; i++) {
        hash ^= words[i];
        hash = (hash ^ hash >> 32) * GOLDEN_MULTIPLIER;
    }
    return (size_t)(hash >> 32);
}

/* Adds an edge of the latest surface, unless that has it already. */
static void add_edge(Terrain *terrain, const Edge *edge, EdgeSet set)
{
    int surface = terrain->surface_count - 1;
    size_t place = hash_of(edge, surface) & (set.capacity - 1);
    for (; set.entries[place]; place = (place + 1) & (set.capacity - 1)) {
        const TerrainEdge *known = &terrain->edges[set.entries[place] - 1];
        if (known->surface == surface && !memcmp(known->own, edge, sizeof *edge)) {
            return;
        }
    }
    Pose pose = terrain->surfaces[surface].pose;
    terrain->edges[terrain->edge_count++] = (TerrainEdge){
        .a = to_world(pose, edge->a),
        .b = to_world(pose, edge->b),
        .own = edge,
        .surface = surface,
    };
    set.entries[place] = terrain->edge_count;
}

static void add_body(World *world, int slot, EdgeSet set)
{
    Terrain *terrain = &world->queries.terrain;
    const BodyRow *body = &world->bodies[slot];
    BodyCache *cache = &world->caches.items[slot];
    int last_surface = 0;
    for (int i = 0; i < cache->collider_count; i++) {
        int index = colliders_of(cache)[i];
        const PieceRow *piece = world->colliders.items[index].piece;
        ASSERT(world->forest.leaves.items[index].tree == TERRAIN && piece->radius == 0 && piece->corner_count > 1);
        if (i == 0 || piece->surface != last_surface) {
            terrain->surfaces[terrain->surface_count++] = (TerrainSurface){.pose = pose_of(body), .collider = index};
        }
        last_surface = piece->surface;
        terrain->reach = most(terrain->reach, magnitude(body->position) + piece->reach);
        for (int j = 0, count = edge_count_of(piece); j < count; j++) {
            add_edge(terrain, is_line(piece) ? side_of(piece, j) : outline_edge(piece, j), set);
        }
    }
}

/* Gives back the end of a block, if it can. */
static void *shrunk(void *block, size_t size)
{
    void *smaller = realloc(block, size + 1); /* A size of 0 might free it. */
    return smaller ? smaller : block;
}

/* Fills in the terrain's surfaces and edges. Returns 0 if there are no edges, or too many, or memory runs out. */
int list_terrain_edges(World *world)
{
    Terrain *terrain = &world->queries.terrain;
    const Ints *pieces = &world->forest.trees[TERRAIN].members;
    size_t most_edges = 0;
    EACH(index, *pieces) {
        most_edges += (size_t)edge_count_of(world->colliders.items[*index].piece);
    }
    if (!most_edges || most_edges > MOST_EDGES) {
        return 0;
    }
    EdgeSet set = {.capacity = 2};
    while (set.capacity <= most_edges + most_edges / 2) {
        set.capacity *= 2;
    }
    set.entries = calloc(set.capacity, sizeof(int));
    terrain->edges = malloc(most_edges * sizeof(TerrainEdge));
    terrain->surfaces = malloc((size_t)pieces->count * sizeof(TerrainSurface));
    if (set.entries && terrain->edges && terrain->surfaces) {
        EACH(index, *pieces) {
            int slot = world->colliders.items[*index].body;
            int is_first_of_body = *index == colliders_of(&world->caches.items[slot])[0];
            if (is_first_of_body) {
                add_body(world, slot, set);
            }
        }
        terrain->edges = shrunk(terrain->edges, (size_t)terrain->edge_count * sizeof(TerrainEdge));
        terrain->surfaces = shrunk(terrain->surfaces, (size_t)terrain->surface_count * sizeof(TerrainSurface));
    }
    free(set.entries);
    return terrain->edge_count > 0;
}
