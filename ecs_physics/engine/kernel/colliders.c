/* Gives a body a collider for each of its pieces, and finds them again. A body's list of colliders is in the order of
 * the pieces' indices. All memory is reserved before anything changes, so a change is made whole or not at all. */
#include "colliders.h"

#include "collision/broadphase.h"

static int reserve_colliders(World *world, int more)
{
    int new_count = more > world->free_colliders.count ? more - world->free_colliders.count : 0;
    size_t row_count = (size_t)world->colliders.count + (size_t)new_count;
    int failed = 0;
#define MAKE_ROOM(name) (void)RESERVE(failed, world->name, row_count);
    COLLIDER_ARRAYS(MAKE_ROOM)
    return !failed && reserve_leaves(&world->forest, row_count);
}

/* The index of a collider that is not in use. Room for it has been reserved. */
static int take_collider(World *world)
{
    if (world->free_colliders.count) {
        world->free_colliders.count--;
        return world->free_colliders.items[world->free_colliders.count];
    }
    PUSH(world->colliders, (Collider){0});
    world->boxes.count = world->colliders.count;
    world->swept_boxes.count = world->colliders.count;
    world->broadphase.near_boxes.count = world->colliders.count;
    world->broadphase.rough_boxes.count = world->colliders.count;
    world->broadphase.old_fat_boxes.count = world->colliders.count;
    return world->colliders.count - 1;
}

static int add_collider(World *world, int slot, int tree, const PieceRow *piece)
{
    int index = take_collider(world);
    Collider *collider = &world->colliders.items[index];
    ASSERT(!collider->piece);
    unsigned char unpaired = collider->unpaired; /* It may still be listed as that from its last use. */
    *collider = collider_for(world, slot, piece);
    collider->unpaired = unpaired;
    if (piece->sensor) {
        /* It may yet be given a layer of its own, so the caller tells the tree its layer. */
        add_leaf(&world->forest, tree == DYNAMIC ? SENSORS : tree, index, 0);
    } else {
        add_leaf(&world->forest, tree, index, collider->layer_bit);
    }
    give_badge(world, index);
    set_near_box(world, index, EMPTY_BOX);
    unpair(world, index);
    return index;
}

/* Writes the index of each piece's collider to `indices`. */
static void add_colliders(World *world, int slot, int tree, const PieceRow *piece, int count, int *indices)
{
    for (int i = 0; i < count; i++) {
        indices[i] = add_collider(world, slot, tree, piece);
        piece = piece_after(piece);
    }
}

static void remove_colliders(World *world, const int *indices, int count)
{
    for (int i = 0; i < count; i++) {
        int index = indices[i];
        ASSERT(world->colliders.items[index].piece);
        remove_leaf(&world->forest, index);
        unpair(world, index);
        world->colliders.items[index].piece = NULL;
        PUSH(world->free_colliders, index);
    }
}

/* Whether all are lines or polygons with no rounding. */
static int are_sharp(const PieceRow *piece, int count)
{
    for (int i = 0; i < count; i++) {
        if (piece->radius != 0 || piece->corner_count < 2) {
            return 0;
        }
        piece = piece_after(piece);
    }
    return 1;
}

static int are_solid(const PieceRow *piece, int count)
{
    for (int i = 0; i < count; i++) {
        if (piece->sensor) {
            return 0;
        }
        piece = piece_after(piece);
    }
    return 1;
}

/* Each motion type has the tree with its own number. */
static int tree_for(const BodyRow *body, const PieceRow *first, int count)
{
    int makes_terrain = body->motion == STATIC && count >= FEWEST_TERRAIN_PIECES && are_sharp(first, count);
    return makes_terrain ? TERRAIN : body->motion;
}

/* Makes room for more colliders in a tree, or for a dynamic body's sensors in theirs. */
static int reserve_pieces(World *world, int tree, int count)
{
    if (!reserve_colliders(world, count) || !reserve_members(&world->forest, tree, count)) {
        return 0;
    }
    return tree != DYNAMIC || reserve_members(&world->forest, SENSORS, count);
}

/* Gives a body other pieces, or none. They are on the body's layer. Returns 0, with nothing changed, if memory runs
 * out. */
int set_pieces(World *world, int slot, const PieceRow *first, int count)
{
    ASSERT(slot >= 0 && slot < world->slot_count && count >= 0);
    BodyCache *cache = &world->caches.items[slot];
    int tree = tree_for(&world->bodies[slot], first, count);
    int needs_list = count > 1;
    int *list = needs_list ? malloc((size_t)count * sizeof *list) : NULL;
    if ((needs_list && !list) || !reserve_pieces(world, tree, count)) {
        free(list);
        return 0;
    }
    if (tree == TERRAIN || is_terrain(world, cache)) {
        forget_terrain(&world->queries.terrain);
    }
    remove_colliders(world, colliders_of(cache), cache->collider_count);
    free(cache->colliders);
    cache->colliders = list;
    cache->collider_count = count;
    add_colliders(world, slot, tree, first, count, colliders_of(cache));
    /* Its mass or its motion type may have changed with them. */
    world->figures.are_outdated |= world->notes.items[slot].first_joint >= 0;
    outdate_body(world, slot);
    return 1;
}

/* Swaps a static body's colliders from one place in its list to before another, and leaves its others as they are.
 * Returns 0, with nothing changed, if the body needs `set_pieces` or memory runs out. */
int replace_pieces(World *world, int slot, int low, int high, const PieceRow *first, int count)
{
    BodyCache *cache = &world->caches.items[slot];
    ASSERT(!world->notes.items[slot].outdated);
    ASSERT(0 <= low && low <= high && high <= cache->collider_count);
    int old_count = cache->collider_count;
    int new_count = old_count - (high - low) + count;
    int stays_solid = are_solid(first, count) && !(world->status.items[slot] & CROSSES);
    int stays_large = old_count >= FEWEST_TERRAIN_PIECES && new_count >= FEWEST_TERRAIN_PIECES;
    if (world->bodies[slot].motion != STATIC || !stays_solid || !stays_large) {
        return 0;
    }
    int tree = is_terrain(world, cache) ? TERRAIN : STATIC;
    int stays_in_tree = tree != TERRAIN || are_sharp(first, count);
    if (!stays_in_tree || !reserve_pieces(world, tree, count)) {
        return 0;
    }
    int *list = new_count > old_count ? realloc(cache->colliders, (size_t)new_count * sizeof *list) : cache->colliders;
    if (!list) {
        return 0;
    }
    if (tree == TERRAIN) {
        forget_terrain(&world->queries.terrain);
    }
    remove_colliders(world, list + low, high - low);
    memmove(list + low + count, list + high, (size_t)(old_count - high) * sizeof *list);
    cache->colliders = list;
    cache->collider_count = new_count;
    add_colliders(world, slot, tree, first, count, list + low);
    fit_some_boxes(world, slot, 0, low, low + count);
    return 1;
}

/* Gives a static body this many colliders, in the tree of swapped pieces. The new ones are for one piece, until the
 * caller writes them. Returns 0, with nothing changed, if memory runs out. */
int resize_colliders(World *world, int slot, const PieceRow *piece, int count)
{
    BodyCache *cache = &world->caches.items[slot];
    int kept = count < cache->collider_count ? count : cache->collider_count;
    int *list = count > 1 ? malloc((size_t)count * sizeof *list) : NULL;
    if ((count > 1 && !list) || (count > kept && !reserve_pieces(world, SWAPPED, count - kept))) {
        free(list);
        return 0;
    }
    remove_colliders(world, colliders_of(cache) + kept, cache->collider_count - kept);
    int *indices = list ? list : &cache->only_collider;
    memmove(indices, colliders_of(cache), (size_t)kept * sizeof *indices);
    for (int i = kept; i < count; i++) {
        indices[i] = add_collider(world, slot, SWAPPED, piece);
    }
    free(cache->colliders);
    cache->colliders = list;
    cache->collider_count = count;
    return 1;
}

/* How many of a body's pieces have an index below this one. */
int place_of_piece(World *world, int slot, int64_t index)
{
    BodyCache *cache = &world->caches.items[slot];
    int low = 0;
    int high = cache->collider_count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (world->colliders.items[colliders_of(cache)[middle]].piece->index < index) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* The collider that has a key, or NULL if the body has none such. */
const Collider *collider_with(World *world, int slot, int64_t key)
{
    ASSERT(slot >= 0 && slot < world->slot_count);
    BodyCache *cache = &world->caches.items[slot];
    int low = 0;
    int high = cache->collider_count;
    while (low < high) {
        int middle = (low + high) / 2;
        const Collider *collider = &world->colliders.items[colliders_of(cache)[middle]];
        if (collider->key == key) {
            return collider;
        }
        if (collider->key < key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return NULL;
}
