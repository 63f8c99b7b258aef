/* Tries each solid piece of a body against each wall near its path. In every pair here, a is the wall.
 *
 * A piece that starts apart from a wall gets a time of impact. That aims a little way inside the wall, so that the
 * narrowphase is sure to find a contact that touches.
 *
 * A piece that starts in contact is the solver's to hold, and to stop it at once would freeze all that slides or rolls.
 * It has a hit only if it would go much deeper. Its centroid is always kept outside, so that neither spin nor a
 * crushing load can take it through. */
#include "collision/wall_hits.h"

#include "collision/broadphase.h"
#include "collision/one_way.h"
#include "collision/seams.h"
#include "collision/sweep.h"

/* Whether a body moves far enough against a wall for contacts alone to be unsafe. */
static int outruns_contacts(const World *world, int slot, const Path *path, const Path *wall_path)
{
    Vec travel = sub(path->shift, wall_path->shift);
    if (wall_path->turn != 0) {
        travel = sub(travel, times(left_of(sub(path->centre, wall_path->centre)), wall_path->turn));
    }
    double swing = fabs(path->turn - wall_path->turn) * world->frames.items[slot].reach;
    return length_of(travel) + swing > unswept_travel(world, slot);
}

/* How far inside a wall a piece is stopped, at the most. */
INLINE double stopping_depth(const SweptPair *pair)
{
    double depth = least(SWEEP_DEPTH * pair->unit, thickness_of(pair->b->piece, pair->unit) / 2);
    return is_line(pair->b->piece) ? least(depth, thickness_of(pair->a->piece, pair->unit) / 2) : depth;
}

/* For a piece that starts in the contact that `impact` has. The solver has not seen a path that an encounter has
 * changed, so it has not kept the piece out of what it lies on. */
static int is_rerouted_into(World *world, const SweptPair *pair, double depth, Impact *impact)
{
    if (!(world->status.items[pair->b->body] & REROUTED)) {
        return 0;
    }
    Vec centre = pair->path_b->centre;
    Vec wall_shift = sub(to_world(pose_at(pair->path_a, 1), to_local(pose_at(pair->path_a, 0), centre)), centre);
    double last_gap = most(impact->gap, 0) + dot(sub(pair->path_b->shift, wall_shift), impact->normal);
    if (!(last_gap < -depth) || !is_solid_hit(world, pair, impact->normal)) {
        return 0;
    }
    impact->gap = last_gap;
    return 1;
}

/* For a piece that starts in the contact that `impact` has. If its turn would take it much deeper, this finds when. */
static int turns_in(const World *world, const SweptPair *pair, double latest, Impact *impact)
{
    double leeway = least(thickness_of(pair->b->piece, pair->unit), MARGIN * pair->unit) / 2;
    double swing = fabs(pair->path_b->turn - pair->path_a->turn) * world->frames.items[pair->b->body].reach;
    if (!(swing > leeway)) {
        return 0;
    }
    int ends_deeper = separation_at(pair, 1).gap < least(impact->gap, 0) - leeway;
    Tolerances limits = {.near = -INFINITY, .target = -leeway, .enough = -leeway / 2, .latest = latest};
    return ends_deeper && find_impact(pair, limits, impact) == HIT;
}

/* Whether a piece's centroid would come within its clearance of a wall. */
static int centroid_sinks_in(const SweptPair *pair, Impact *impact)
{
    double clearance = CENTROID_CLEARANCE * thickness_of(pair->b->piece, pair->unit);
    if (!centroid_hits(pair, clearance, impact)) {
        return 0;
    }
    impact->gap -= clearance;
    return 1;
}

INLINE void take_hit(WallHit *first, HitKind kind, const SweptPair *pair, const Impact *impact)
{
    first->kind = kind;
    first->wall = pair->a;
    first->own = pair->b;
    first->impact = *impact;
}

/* Replaces the first hit so far if this pair has an earlier one. */
static void try_wall(World *world, const SweptPair *pair, WallHit *first)
{
    if (stays_clear(world, pair)) {
        return;
    }
    double latest = first->kind == NO_HIT ? 1 : first->impact.time;
    double depth = stopping_depth(pair);
    /* A body that has sunk into one piece of a floor must not stop at the next. */
    double sunk = least(sunk_of(world, pair->b->body), MOST_SUNK * thickness_of(pair->b->piece, pair->unit));
    Tolerances limits = {.near = depth, .target = -(sunk + depth), .enough = -(sunk + depth / 2), .latest = latest};
    Impact impact;
    int outcome = find_impact(pair, limits, &impact);
    if (outcome == CLEAR) {
        return;
    }
    if (outcome == TOO_NEAR) {
        first->contact_normals = add(first->contact_normals, impact.normal);
        if (is_rerouted_into(world, pair, depth, &impact)) {
            take_hit(first, SINKS_IN, pair, &impact);
            return;
        }
    }

    HitKind kind;
    if (outcome == HIT) {
        kind = RUNS_IN;
    } else if (outcome == TOO_NEAR && turns_in(world, pair, latest, &impact)) {
        kind = TURNS_IN;
    } else if (centroid_sinks_in(pair, &impact)) {
        kind = SINKS_IN;
    } else {
        return;
    }
    int is_earlier = first->kind == NO_HIT || impact.time < latest;
    if (is_earlier && is_solid_hit(world, pair, impact.normal)) {
        take_hit(first, kind, pair, &impact);
    }
}

INLINE int is_solid_all_round(const PieceRow *piece)
{
    return !piece->sensor && is_zero(piece->one_way);
}

/* The static body among those in `found` whose geometry of many pieces a piece's centroid starts inside, or NO_BODY.
 * The seams of that geometry must not keep the piece from coming out. */
static int burying_body(const World *world, const Collider *own, const Path *path)
{
    Vec centroid = to_world(pose_at(path, 0), own->piece->centroid);
    EACH(index, world->found) {
        const Collider *wall = &world->colliders.items[*index];
        int can_bury = has_seams(wall->piece) && is_solid_all_round(wall->piece) && wall->motion == STATIC;
        if (can_bury && contains_point(wall->piece, to_local(pose_of(&world->bodies[wall->body]), centroid))) {
            return wall->body;
        }
    }
    return NO_BODY;
}

/* The first hit on a path that starts when the share `elapsed` of the step has passed. If it trusts contacts, it leaves
 * out the walls that the body moves slowly against. */
WallHit first_wall_hit(World *world, int slot, const Path *path, double elapsed, int trusts_contacts)
{
    ASSERT(!(elapsed < 0 || elapsed >= 1));
    BodyCache *cache = &world->caches.items[slot];
    double unit = world->settings->unit;
    Pose end = pose_at(path, 1);
    WallHit first = {.kind = NO_HIT};
    for (int i = 0; i < cache->collider_count; i++) {
        const Collider *own = &world->colliders.items[colliders_of(cache)[i]];
        if (own->piece->sensor) {
            continue;
        }
        /* What buries a piece need not collide with it, so a deep one searches with no filter. */
        int is_deep = sunk_of(world, slot) > thickness_of(own->piece, unit) / 2;
        Box passed = box_over_move(box_of(own->piece, end), path->shift, path->turn, world->frames.items[slot].reach);
        const Leaf *leaf = &world->forest.leaves.items[colliders_of(cache)[i]];
        if (leaf->is_clear_of_walls && own->unpaired == PAIRED && box_covers(leaf->fat, passed)) {
            continue;
        }
        find_colliders(world, EVERY_TREE & ~DYNAMIC_TREES, passed, is_deep ? NO_FILTER : search_filter_of(world, own));
        int buried_in = is_deep ? burying_body(world, own, path) : NO_BODY;
        EACH(index, world->found) {
            const Collider *wall = &world->colliders.items[*index];
            if (wall->piece->sensor || wall->body == buried_in || !may_collide(world, own, wall)) {
                continue;
            }
            Path wall_path = path_of(world, wall->body);
            if (elapsed > 0) {
                wall_path = path_from(&wall_path, elapsed);
            }
            if (!trusts_contacts || outruns_contacts(world, slot, path, &wall_path)) {
                SweptPair pair = {.a = wall, .b = own, .path_a = &wall_path, .path_b = path, .unit = unit};
                try_wall(world, &pair, &first);
            }
        }
    }
    ASSERT(!(first.impact.time < 0 || first.impact.time > 1));
    return first;
}

/* Whether a whole move takes the centroid of one of a body's pieces into a static piece. */
int takes_centroid_into_wall(World *world, int slot, const Path *move)
{
    BodyCache *cache = &world->caches.items[slot];
    double unit = world->settings->unit;
    Pose start = pose_at(move, 0);
    Pose end = pose_at(move, 1);
    for (int i = 0; i < cache->collider_count; i++) {
        const Collider *own = &world->colliders.items[colliders_of(cache)[i]];
        if (!is_solid_all_round(own->piece)) {
            continue;
        }
        Box chord = box_between(to_world(start, own->piece->centroid), to_world(end, own->piece->centroid));
        find_colliders(world, STATIC_TREES, chord, NO_FILTER);
        int buried_in = burying_body(world, own, move);
        EACH(index, world->found) {
            const Collider *wall = &world->colliders.items[*index];
            if (!is_solid_all_round(wall->piece) || wall->body == buried_in || !may_collide(world, own, wall)) {
                continue;
            }
            Path wall_path = path_of(world, wall->body);
            SweptPair pair = {.a = wall, .b = own, .path_a = &wall_path, .path_b = move, .unit = unit};
            Impact impact;
            if (centroid_hits(&pair, LEAST_CENTROID_CLEARANCE * thickness_of(own->piece, unit), &impact)) {
                return 1;
            }
        }
    }
    return 0;
}
