/* Each copy's own terrain. Its links change with every copy that enters a workspace, which pymunk's tree could not
 * keep up with. So they are in a tree that is searched directly, and a change only writes their boxes. */
#include "batch/copies.h"

/* Returns NULL if memory runs out. */
OwnChain *new_chain(const World *world, int slot, const PieceRow *first, int count)
{
    const PieceRow *end = first;
    for (int i = 0; i < count; i++) {
        end = piece_after(end);
    }
    size_t size = (size_t)((const char *)end - (const char *)first);
    OwnChain *chain = malloc(sizeof *chain + (size_t)count * sizeof(ChainLink) + size);
    if (!chain) {
        return NULL;
    }
    *chain = (OwnChain){EMPTY_BOX, count};
    const PieceRow *piece = memcpy(chain->links + count, first, size);
    for (int i = 0; i < count; i++, piece = piece_after(piece)) {
        chain->links[i] = (ChainLink){box_of(piece, pose_of(&world->bodies[slot])), piece};
        chain->bounds = box_joined(chain->bounds, chain->links[i].box);
    }
    return chain;
}

/* The body has a collider for as many links as a chain can have. Those that are left over meet nothing. */
void put_chain(World *world, int slot, const OwnChain *chain)
{
    BodyCache *cache = &world->caches.items[slot];
    const int *colliders = colliders_of(cache);
    double room = MARGIN * world->settings->unit + 1e-15 * magnitude(world->bodies[slot].position);
    for (int i = 0; i < cache->collider_count; i++) {
        ChainLink link = i < chain->count ? chain->links[i] : (ChainLink){EMPTY_BOX, chain->links[0].piece};
        world->colliders.items[colliders[i]].piece = link.piece;
        world->boxes.items[colliders[i]] = world->swept_boxes.items[colliders[i]] = link.box;
        world->forest.leaves.items[colliders[i]].fat = box_grown(link.box, room);
    }
    Tree *tree = &world->forest.trees[SWAPPED];
    tree->bounds = box_joined(tree->bounds, box_grown(chain->bounds, room));
}

/* Moves a static body's colliders to the tree of swapped pieces. Returns 0 if memory runs out. */
int make_swappable(World *world, int slot)
{
    BodyCache *cache = &world->caches.items[slot];
    if (!reserve_members(&world->forest, SWAPPED, cache->collider_count)) {
        return 0;
    }
    update_caches(world);
    for (int i = 0; i < cache->collider_count; i++) {
        remove_leaf(&world->forest, colliders_of(cache)[i]);
        add_leaf(&world->forest, SWAPPED, colliders_of(cache)[i], ~0u);
    }
    forget_terrain(&world->queries.terrain);
    return 1;
}
