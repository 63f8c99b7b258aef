#include "queries/senses.h"

#include "queries/probe.h"

#define POSES_AT_ONCE 1024

INLINE double heading_of(const BodyRow *body, const Lidar *lidar)
{
    return lidar->turns ? body->angle : 0;
}

/* Fills a row of distances for each member. It cannot leave out a member's group. */
void scan_distances(World *world, Members members, const Lidar *lidar, double *distances)
{
    Vec origins[POSES_AT_ONCE];
    double headings[POSES_AT_ONCE];
    int64_t ids[POSES_AT_ONCE];
    for (size_t first = 0; first < members.count; first += POSES_AT_ONCE) {
        size_t count = members.count - first < POSES_AT_ONCE ? members.count - first : POSES_AT_ONCE;
        for (size_t i = 0; i < count; i++) {
            const BodyRow *body = &world->bodies[members.slots[first + i]];
            origins[i] = to_world(pose_of(body), lidar->offset);
            headings[i] = heading_of(body, lidar);
            ids[i] = body->id;
        }
        cast_fans(world, origins, headings, ids, count, lidar->angles, lidar->ray_count, lidar->range, lidar->mask,
                  distances + first * (size_t)lidar->ray_count);
    }
}

static Results results_from(const Results *results, size_t first)
{
    return (Results){
        .hit = results->hit + first,
        .entity = results->entity + first,
        .layer = results->layer + first,
        .point = results->point + first,
        .normal = results->normal + first,
        .distance = results->distance + first,
        .fraction = results->fraction + first,
    };
}

/* Fills a row of the results for each member, from the place `first`. */
void scan_hits(World *world, Members members, const Lidar *lidar, const Results *results, size_t first)
{
    update_caches(world);
    size_t ray_count = (size_t)lidar->ray_count;
    double *angles = ray_count ? malloc(ray_count * sizeof *angles) : NULL;
    if (!angles) {
        world->failed |= ray_count > 0;
        return;
    }
    for (size_t i = 0; i < members.count; i++) {
        const BodyRow *body = &world->bodies[members.slots[i]];
        for (size_t ray = 0; ray < ray_count; ray++) {
            angles[ray] = heading_of(body, lidar) + lidar->angles[ray];
        }
        Filter filter = {.mask = lidar->mask, .ignored = body->id, .group = lidar->ignores_group ? body->group : 0};
        Results own = results_from(results, first + i * ray_count);
        cast_fan(world, to_world(pose_of(body), lidar->offset), angles, lidar->ray_count, lidar->range, filter, &own);
    }
    free(angles);
}

static int overlaps_any(World *world, int slot, Filter filter, ShapeHits *hits)
{
    const BodyRow *body = &world->bodies[slot];
    BodyCache *cache = &world->caches.items[slot];
    ProbeInput input = {
        .filter = {.mask = filter.mask, .ignored = body->id},
        .position = body->position,
        .angle = body->angle,
    };
    for (int i = 0; i < cache->collider_count; i++) {
        const PieceRow *piece = world->colliders.items[colliders_of(cache)[i]].piece;
        hits->count = 0;
        if (!piece->sensor) {
            run_probe(world, &input, piece, 1, hits);
        }
        EACH(hit, *hits) {
            if (hit->gap < 0 && hit->names[0] != filter.ignored) {
                return 1;
            }
        }
    }
    return 0;
}

/* Says of each member whether a solid piece of it overlaps another body's piece that the filter selects. */
void find_overlapping(World *world, Members members, Filter filter, unsigned char *flags)
{
    update_caches(world);
    ShapeHits hits = {0};
    for (size_t i = 0; i < members.count; i++) {
        flags[i] = (unsigned char)overlaps_any(world, (int)members.slots[i], filter, &hits);
    }
    free(hits.block);
}

/* Each member's notes have this mark, and its place as their parent. */
INLINE void add_impulse(const World *world, int slot, int other_slot, Vec impulse, Filter filter, Vec *impulses)
{
    const BodyNotes *notes = &world->notes.items[slot];
    const BodyRow *other = &world->bodies[other_slot];
    if (notes->mark == world->mark && filter.mask >> (other->layer - 1) & 1 && other->id != filter.ignored) {
        impulses[notes->parent] = add(impulses[notes->parent], impulse);
    }
}

static void add_impulses_of(const World *world, const Contacts *contacts, Filter filter, Vec *impulses)
{
    EACH(contact, *contacts) {
        int has_slots =
            (unsigned)contact->a < (unsigned)world->slot_count && (unsigned)contact->b < (unsigned)world->slot_count;
        if (!has_slots || !(contact->impulse > 0) || contact->flags & INERT ||
            !is_alive(world, contact->a, contact->key_a) || !is_alive(world, contact->b, contact->key_b)) {
            continue;
        }
        add_impulse(world, contact->a, contact->b, negated(contact->push), filter, impulses);
        add_impulse(world, contact->b, contact->a, contact->push, filter, impulses);
    }
}

/* Adds up for each member what the bodies that a filter selects pushed it with, as the mean over the last step. */
void sum_contact_forces(World *world, Members members, Filter filter, Vec *forces)
{
    int mark = new_mark(world);
    for (size_t i = 0; i < members.count; i++) {
        BodyNotes *notes = &world->notes.items[members.slots[i]];
        notes->mark = mark;
        notes->parent = (int)i;
        forces[i] = vec(0, 0);
    }
    double dt = world->settings->last_step;
    if (dt > 0) {
        add_impulses_of(world, &world->contacts, filter, forces);
        add_impulses_of(world, &world->resting, filter, forces);
        add_impulses_of(world, &world->spent, filter, forces);
        for (size_t i = 0; i < members.count; i++) {
            forces[i] = over(forces[i], dt);
        }
    }
}
