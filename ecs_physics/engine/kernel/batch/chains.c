/* Each copy's own terrain. Its links change with every copy that enters a workspace, which pymunk's tree could not
 * keep up with. So they are in a tree that is searched directly, and a change only writes their boxes. */
#include "batch/copies.h"

#include "dynamics/sleep.h"

#define POSITION_ROUNDING 1e-15 /* As a share of the distance from the origin. */

/* A chain with its own copy of the pieces, for the caller to free. Returns NULL if memory runs out. */
OwnChain *new_chain(const World *workspace, int slot, const PieceRow *first, int count)
{
    ASSERT(count > 0);
    const PieceRow *end = first;
    for (int i = 0; i < count; i++) {
        end = piece_after(end);
    }
    size_t size = (size_t)((const char *)end - (const char *)first);
    OwnChain *chain = malloc(sizeof *chain + (size_t)count * sizeof(ChainLink) + size);
    if (!chain) {
        return NULL;
    }
    *chain = (OwnChain){.bounds = EMPTY_BOX, .count = count};
    const PieceRow *piece = memcpy(chain->links + count, first, size);
    for (int i = 0; i < count; i++) {
        Box box = box_of(piece, pose_of(&workspace->bodies[slot]));
        chain->links[i] = (ChainLink){.box = box, .piece = piece};
        chain->bounds = box_joined(chain->bounds, box);
        piece = piece_after(piece);
    }
    return chain;
}

/* Returns NULL if the body's pieces are the same in all copies. */
SwappedBody *swapped_body_in(const Copies *copies, int slot)
{
    EACH(body, copies->swapped) {
        if (body->slot == slot) {
            return body;
        }
    }
    return NULL;
}

/* Lets a body's pieces differ between the copies, and takes over the chain. Returns 0 if memory runs out, and the chain
 * is then still the caller's. */
int add_swapped_body(Copies *copies, int slot, OwnChain *original)
{
    ASSERT(!swapped_body_in(copies, slot));
    OwnChain **own = calloc(copies->count, sizeof *own);
    if (!own) {
        return 0;
    }
    int failed = 0;
    APPEND(failed, copies->swapped, (SwappedBody){.slot = slot, .original = original, .own = own});
    if (failed) {
        free(own);
    }
    return !failed;
}

/* Moves a static body's colliders to the tree of swapped pieces. Returns 0 if memory runs out. */
int make_swappable(World *workspace, int slot)
{
    ASSERT(workspace->bodies[slot].motion == STATIC);
    BodyCache *cache = &workspace->caches.items[slot];
    if (!reserve_members(&workspace->forest, SWAPPED, cache->collider_count)) {
        return 0;
    }
    update_caches(workspace);
    for (int i = 0; i < cache->collider_count; i++) {
        remove_leaf(&workspace->forest, colliders_of(cache)[i]);
        add_leaf(&workspace->forest, SWAPPED, colliders_of(cache)[i], ~0u);
        workspace->broadphase.near_boxes.items[colliders_of(cache)[i]] = EMPTY_BOX;
    }
    forget_terrain(&workspace->queries.terrain);
    return 1;
}

/* The body has a collider for as many links as a chain can have. Those that are left over meet nothing. */
void put_chain(World *workspace, int slot, const OwnChain *chain)
{
    BodyCache *cache = &workspace->caches.items[slot];
    ASSERT(chain->count > 0 && chain->count <= cache->collider_count);
    const int *colliders = colliders_of(cache);
    double margin =
        MARGIN * workspace->settings->unit + POSITION_ROUNDING * magnitude(workspace->bodies[slot].position);
    ChainLink left_over = {.box = EMPTY_BOX, .piece = chain->links[0].piece};
    for (int i = 0; i < cache->collider_count; i++) {
        int index = colliders[i];
        ASSERT(workspace->forest.leaves.items[index].tree == SWAPPED);
        ChainLink link = i < chain->count ? chain->links[i] : left_over;
        workspace->colliders.items[index].piece = link.piece;
        workspace->boxes.items[index] = link.box;
        workspace->swept_boxes.items[index] = link.box;
        workspace->forest.leaves.items[index].fat = box_grown(link.box, margin);
        workspace->broadphase.near_boxes.items[index] = box_grown(link.box, margin);
    }
    Tree *tree = &workspace->forest.trees[SWAPPED];
    tree->bounds = box_joined(tree->bounds, box_grown(chain->bounds, margin));
}

/* Gives one copy another chain, as `Rigid.change` does for a static body: it wakes what lies on the old pieces or on
 * the new. It takes over the chain, unless it returns 0 because memory has run out. */
int replace_chain(World *workspace, Copies *copies, size_t index, SwappedBody *body, OwnChain *chain)
{
    ASSERT(index < copies->count);
    WorldRow *settings = &copies->settings[index];
    if (settings->sleep) {
        if (!enter_copy(workspace, copies, index, FOR_ANYTHING)) {
            return 0;
        }
        wake_around(workspace, body->slot);
        put_chain(workspace, body->slot, chain);
        wake_around(workspace, body->slot);
        if (!leave_copy(workspace, copies, index)) {
            return 0;
        }
    }
    settings->disturbed_at = settings->tick;
    free(body->own[index]);
    body->own[index] = chain;
    return 1;
}
