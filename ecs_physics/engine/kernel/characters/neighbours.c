/* Finds the solid pieces that a seeker may meet. The trees have each piece where it is now, so those of the bodies that
 * move are searched with a margin. No result depends on that margin, or on the region that is cached.
 *
 * Characters that start a step deep inside each other are *piled*. They do not block each other, and the newer one
 * leaves if it has room. All but the oldest few of a pile are *buried*, and no character sees those, or a pile would
 * cost the square of its size. They touch the oldest few, and stay where they are. */
#include "characters/surroundings.h"
#include "collision/broadphase.h"
#include "queries/queries.h"

#define MOST_OUTSIDERS 32 /* So many are quicker to look at than a tree. */

void start_seeker(Seeker *seeker, World *world, const Collider *collider, Vec rotation, NearPieces *room)
{
    Pose pose = {.rotation = rotation};
    seeker->world = world;
    seeker->collider = collider;
    seeker->hull = placed_hull(hull_of(collider->piece), pose, seeker->corners);
    seeker->box = box_of(collider->piece, pose);
    seeker->unit = world->settings->unit;
    seeker->skin = SKIN * seeker->unit;
    seeker->ahead = world->cast.dt;
    seeker->slice = world->cast.dt;
    seeker->floor = NO_BODY;
    seeker->carrier = 0;
    seeker->ignores_riders = 0;
    seeker->lift = vec(0, 0);
    seeker->pins = NULL;
    seeker->is_buried = 0;
    seeker->neighbours = room;
    seeker->region = EMPTY_BOX;
    seeker->likely = world->boxes.items[collider - world->colliders.items];
}

/* Lets the members of a large collision group leave the tree of kinematic bodies alone, as those of a layer that
 * ignores itself do. The group is found by Boyer and Moore's majority vote. */
void find_common_group(World *world)
{
    Cast *cast = &world->cast;
    int lead = 0;
    EACH(actor, cast->actors) {
        int64_t group = world->bodies[actor->slot].group;
        cast->group = lead ? cast->group : group;
        lead += group == cast->group ? 1 : -1;
    }
    cast->outsiders.count = 0;
    EACH(index, world->forest.trees[KINEMATIC].members) {
        if (!cast->group || cast->outsiders.count > MOST_OUTSIDERS) {
            cast->group = 0;
            return;
        }
        if (world->colliders.items[*index].group != cast->group) {
            APPEND(world->failed, cast->outsiders, *index);
        }
    }
}

/* No body that may get into a region moves further than this. */
static double margin_for(const Cast *cast, Box region)
{
    double margin = cast->margin;
    EACH(fast, cast->fast) {
        if (boxes_meet(fast->box, region)) {
            margin = most(margin, fast->travel);
        }
    }
    return margin;
}

INLINE void add_if_solid(Seeker *seeker, const Ints *indices, Box box)
{
    World *world = seeker->world;
    const Collider *own = seeker->collider;
    EACH(index, *indices) {
        const Collider *other = &world->colliders.items[*index];
        const Actor *actor = other->motion == KINEMATIC ? actor_in(world, other->body) : NULL;
        if ((actor && actor->is_buried) || !boxes_meet(world->boxes.items[*index], box) || other->piece->sensor) {
            continue;
        }
        int is_filtered = other->body == own->body || !(world->matrix[own->layer - 1] & other->layer_bit) ||
                          (own->group && own->group == other->group);
        int any_apart = world->apart.count || world->figures.joined.count;
        if (is_filtered || (any_apart && kept_apart(world, own->key >> INDEX_BITS, other->key >> INDEX_BITS))) {
            continue;
        }
        if (other->motion != DYNAMIC || !is_flying_bullet(world, &world->bodies[other->body])) {
            APPEND(world->failed, world->cast.candidates, *index);
        }
    }
}

/* Adds to `candidates` the solid colliders of some trees that the seeker may collide with, and that are in a box. */
static void add_candidates(Seeker *seeker, int trees, Box box)
{
    World *world = seeker->world;
    const Collider *own = seeker->collider;
    uint32_t layers = world->matrix[own->layer - 1];
    box = box_grown(box, margin_in(box));
    trees &= trees_with(&world->forest, layers);
    if (has_tree(trees, KINEMATIC) && own->group && own->group == world->cast.group) {
        add_if_solid(seeker, &world->cast.outsiders, box);
        trees &= ~(1 << KINEMATIC);
    }
    if (trees) {
        SearchFilter filter = {.mask = layers, .group = own->group};
        world->failed |= !find_filtered_leaves(&world->forest, trees, box, filter, &world->found);
        add_if_solid(seeker, &world->found, box);
    }
}

/* Whether two characters started the step deep inside each other. */
static int are_piled(const World *world, const Collider *own, const Collider *other)
{
    if (other->motion != KINEMATIC || !actor_in(world, own->body) || !actor_in(world, other->body)) {
        return 0;
    }
    Vec way = sub(to_world(pose_of(&world->bodies[own->body]), own->piece->centroid),
                  to_world(pose_of(&world->bodies[other->body]), other->piece->centroid));
    double reach = PILED_SHARE * (own->piece->inner_radius + other->piece->inner_radius);
    return dot(way, way) < reach * reach;
}

/* Drops the piled characters that are newer than the seeker. */
static void thin_out_pile(Seeker *seeker)
{
    World *world = seeker->world;
    Ints *candidates = &world->cast.candidates;
    int older_count = 0, kept = 0;
    EACH(index, *candidates) {
        const Collider *other = &world->colliders.items[*index];
        int is_piled = are_piled(world, seeker->collider, other);
        if (!is_piled || other->key < seeker->collider->key) {
            candidates->items[kept++] = *index;
            older_count += is_piled;
        }
    }
    candidates->count = kept;
    seeker->is_buried = older_count >= MOST_PILED;
}

/* By insertion, as they are few. */
static void sort_candidates(World *world)
{
    const Collider *colliders = world->colliders.items;
    int *indices = world->cast.candidates.items;
    for (int i = 1; i < world->cast.candidates.count; i++) {
        for (int j = i; j && colliders[indices[j - 1]].key > colliders[indices[j]].key; j--) {
            SWAP(indices[j], indices[j - 1]);
        }
    }
}

static void add_neighbour(Seeker *seeker, int index)
{
    World *world = seeker->world;
    const Collider *collider = &world->colliders.items[index];
    Pose pose = pose_of(&world->bodies[collider->body]);
    Box box = world->boxes.items[index];
    if (collider->motion != STATIC) {
        pose = pose_ahead(&world->bodies[collider->body], seeker->ahead);
        const Actor *actor = seeker->carrier ? actor_in(world, collider->body) : NULL;
        if (actor && actor->carried_by == seeker->carrier) {
            if (seeker->ignores_riders) {
                return;
            }
            pose.point = add(pose.point, seeker->lift);
        }
        box = box_of(collider->piece, pose);
    }
    if (boxes_meet(box, seeker->region)) {
        NearPiece *neighbour = &seeker->neighbours->items[seeker->neighbours->count++];
        neighbour->collider = collider;
        neighbour->pose = pose;
        neighbour->box = box;
        neighbour->is_piled = are_piled(world, seeker->collider, collider);
        neighbour->is_measured = 0;
    }
}

/* Has the seeker's `neighbours` hold at least the pieces whose boxes meet a box, in the order of their keys. */
void find_neighbours(Seeker *seeker, Box box)
{
    if (box_covers(seeker->region, box)) {
        return;
    }
    World *world = seeker->world;
    Ints *candidates = &world->cast.candidates;
    seeker->region = box_joined(box_grown(box, 2 * seeker->skin), seeker->likely);
    seeker->neighbours->count = 0;
    candidates->count = 0;
    double margin = margin_for(&world->cast, seeker->region) + length_of(seeker->lift);
    add_candidates(seeker, 1 << KINEMATIC | 1 << DYNAMIC, box_grown(seeker->region, margin));
    thin_out_pile(seeker);
    add_candidates(seeker, STATIC_TREES, seeker->region);
    if (!RESERVE(world->failed, *seeker->neighbours, candidates->count)) {
        return;
    }
    sort_candidates(world);
    EACH(index, *candidates) {
        add_neighbour(seeker, *index);
    }
}

/* How far a piece moves against the velocity `frame`, if it may strike a box and would push a character. Otherwise 0.
 */
static double threat_of(World *world, int index, Box box, Vec frame, double harmless)
{
    const Collider *collider = &world->colliders.items[index];
    const BodyRow *body = &world->bodies[collider->body];
    double dt = world->cast.dt;
    double turning = fabs(body->spin) * world->frames.items[collider->body].reach * dt;
    double travel = length_of(sub(body->velocity, frame)) * dt + turning;
    Box path = box_grown(box_swept(world->boxes.items[index], times(body->velocity, dt)), turning);
    if (travel <= harmless || !(travel_of(world, collider->body) > harmless) || !boxes_meet(path, box) ||
        actor_in(world, collider->body)) {
        return 0;
    }
    double speed = length_of(body->velocity);
    if (collider->motion == DYNAMIC) {
        return speed > 0 && driver_behind(world, collider->body, over(body->velocity, -speed)).slot != NO_BODY ? travel
                                                                                                               : 0;
    }
    return travel;
}

/* Into how many slices a step must be cut, so that no solid gets deep into a character in one of them. The character is
 * taken along by `carry`, and what keeps to the velocity `frame` does not count. */
int slices_for(Seeker *seeker, Vec position, Vec carry, Vec frame)
{
    World *world = seeker->world;
    if (!world->cast.has_drivers) {
        return 1;
    }
    double harmless = harmless_travel(seeker);
    Box box = box_grown(box_swept(box_moved(seeker->box, position), carry), seeker->skin);
    double margin = margin_for(&world->cast, box);
    if (margin <= harmless) {
        return 1;
    }
    world->cast.candidates.count = 0;
    add_candidates(seeker, 1 << KINEMATIC | 1 << DYNAMIC, box_grown(box, margin));
    double furthest = 0;
    EACH(index, world->cast.candidates) {
        furthest = most(furthest, threat_of(world, *index, box, frame, harmless));
    }
    return furthest > 0 ? (int)ceil(least(furthest / harmless, MOST_SLICES)) : 1;
}
