/* Sweeps a seeker through its neighbours by conservative advancement, as `queries/probe.c` does, and says which of them
 * are solid for it.
 *
 * A body that crushes a character goes on into it, and the shortest way out would then be at the far side. So the
 * normal that it came in with is *pinned*, and stands in for the true one until the two are apart. */
#include "characters/surroundings.h"

#include "collision/seams.h"
#include "queries/distance.h"
#include "queries/rays.h"

INLINE Hull hull_of_neighbour(const NearPiece *neighbour)
{
    const PieceRow *piece = neighbour->collider->piece;
    return (Hull){.corners = neighbour->corners, .count = piece->corner_count, .radius = piece->radius};
}

static void keep_to_pin(const Seeker *seeker, NearPiece *neighbour)
{
    EACH(pin, *seeker->pins) {
        int is_its_pin = pin->other_id == neighbour->collider->key >> INDEX_BITS;
        if (is_its_pin && dot(pin->normal, neighbour->normal) < ALIKE_FACING) {
            double own_side = dot(neighbour->position, pin->normal) - support(seeker->hull, negated(pin->normal));
            neighbour->gap = own_side - support(hull_of_neighbour(neighbour), pin->normal);
            neighbour->normal = pin->normal;
        }
    }
}

/* Gives a neighbour its gap and its normal for the bare seeker at a position. */
INLINE void measure(const Seeker *seeker, NearPiece *neighbour, Vec position)
{
    const PieceRow *piece = neighbour->collider->piece;
    if (!neighbour->is_measured) {
        placed_hull(hull_of(piece), neighbour->pose, neighbour->corners);
    } else if (is_zero(sub(position, neighbour->position))) {
        return;
    }
    Hull hull = hull_of_neighbour(neighbour);
    double sizes =
        magnitude(position) + seeker->collider->piece->reach + magnitude(neighbour->pose.point) + piece->reach;
    neighbour->is_measured = 1;
    neighbour->position = position;
    neighbour->slack = SLACK * sizes;
    neighbour->gap = gap_between(&seeker->hull, position, &hull, neighbour->slack, &neighbour->normal);
    if (neighbour->gap < 0 && seeker->pins) {
        keep_to_pin(seeker, neighbour);
    }
}

static Obstacle obstacle_at(const Seeker *seeker, const NearPiece *neighbour, Vec position, Vec normal)
{
    Hull hull = hull_of_neighbour(neighbour);
    Vec point = touching_point(&seeker->hull, position, &hull, normal, neighbour->slack);
    Vec local_normal = turned_back(normal, neighbour->pose.rotation);
    return (Obstacle){
        .collider = neighbour->collider,
        .gap = neighbour->gap,
        .point = point,
        .normal = add(normal, vec(0, 0)), /* Adding zero turns -0.0 into 0.0. */
        .is_true = faces_outward(neighbour->collider->piece, to_local(neighbour->pose, point), local_normal),
        .is_piled = neighbour->is_piled,
    };
}

/* The direction that a one-way piece is solid from. */
INLINE Vec solid_side_of(const World *world, const Collider *collider)
{
    return turned(collider->piece->one_way, world->bodies[collider->body].rotation);
}

/* Whether a piece lies against all those corners of another that are foremost along a normal. */
static int covers_front(const Seeker *seeker, const Hull *cover, const NearPiece *neighbour, Vec normal)
{
    Hull hull = hull_of_neighbour(neighbour);
    double flush = FLUSH * seeker->unit;
    double front = support(hull, normal) - hull.radius;
    for (int i = 0; i < hull.count; i++) {
        Hull corner = {.corners = &hull.corners[i], .count = 1, .radius = hull.radius};
        Vec unused;
        if (dot(hull.corners[i].point, normal) >= front - FACE_SLACKS * neighbour->slack &&
            gap_between(&corner, vec(0, 0), cover, neighbour->slack, &unused) > flush) {
            return 0;
        }
    }
    return 1;
}

/* Whether the seeker, at a position in `box`, meets a one-way piece only where that is flush with another which it is
 * on its way through. */
static int is_on_seam(const Seeker *seeker, const NearPiece *neighbour, Vec position, Vec normal, Box box)
{
    Vec solid_side = solid_side_of(seeker->world, neighbour->collider);
    EACH(other, *seeker->neighbours) {
        if (other == neighbour || !boxes_meet(other->box, box) ||
            dot(solid_side_of(seeker->world, other->collider), solid_side) < SAME_PUSH) {
            continue;
        }
        Corner corners[MAX_CORNERS];
        Hull hull = placed_hull(hull_of(other->collider->piece), other->pose, corners);
        Vec its_normal;
        double gap = gap_between(&seeker->hull, position, &hull, neighbour->slack, &its_normal);
        int holds = dot(its_normal, solid_side) > FOOTHOLD_FACING && gap >= least(neighbour->gap, 0) - seeker->skin;
        if (gap <= 1.01 * seeker->skin && !holds && covers_front(seeker, &hull, neighbour, normal)) {
            return 1;
        }
    }
    return 0;
}

/* Whether a piece is solid for a seeker that was no deeper in it than `leeway`, and that meets it at a position. */
static int is_solid(const Seeker *seeker, const NearPiece *neighbour, Vec position, Vec normal, double leeway, Box box)
{
    if (is_zero(neighbour->collider->piece->one_way)) {
        return 1;
    }
    return dot(solid_side_of(seeker->world, neighbour->collider), normal) > FOOTHOLD_FACING &&
           neighbour->gap >= -leeway && !is_on_seam(seeker, neighbour, position, normal, box);
}

/* A sweep under way. The seeker is grown by `skin`, and only grazes what it would overlap by no more than `graze`. */
typedef struct {
    Vec start, move, sideways;
    double length, skin, graze;
    Span own; /* What the seeker covers along `sideways`. */
} Sweep;

/* Whether the seeker gets to a neighbour, and if so after what share of its move and with what normal. */
INLINE int advance_to(const Seeker *seeker, const Sweep *sweep, const NearPiece *neighbour, double *share, Vec *normal)
{
    *normal = neighbour->normal;
    if (-dot(*normal, sweep->move) <= PROBE_PARALLEL * sweep->length) {
        return 0;
    }
    Hull hull = hull_of_neighbour(neighbour);
    double slack = neighbour->slack;
    Span other = span_along(&hull, sweep->sideways);
    if (least(sweep->own.high - other.low, other.high - sweep->own.low) <= sweep->graze + slack) {
        return 0;
    }
    double gap = neighbour->gap - sweep->skin;
    *share = 0;
    for (int advances = 0; gap > slack && *share < 1 && advances < MOST_PROBE_ADVANCES; advances++) {
        double closing = -dot(*normal, sweep->move);
        *share += gap / closing;
        if ((*share - 1) * closing > slack) {
            return 0;
        }
        *share = least(*share, 1);
        Vec next;
        gap = gap_between(&seeker->hull, add(sweep->start, times(sweep->move, *share)), &hull, slack, &next) -
              sweep->skin;
        if (dot(next, sweep->move) < 0) {
            *normal = next;
        } else if (gap > slack) {
            return 0; /* It has gone by. */
        }
    }
    return 1;
}

/* A seeker that rests up to `resting` deep in a floor must not catch on the next stretch of it. */
static void add_hits(Seeker *seeker, Vec start, Vec move, double skin, double resting, Obstacles *hits)
{
    Sweep sweep = {.start = start, .move = move, .length = length_of(move), .skin = skin};
    if (!(sweep.length > 0)) {
        return;
    }
    Box box = box_grown(box_swept(box_moved(seeker->box, start), move), 1.01 * seeker->skin);
    find_neighbours(seeker, box);
    EACH(neighbour, *seeker->neighbours) {
        if (!neighbour->is_piled && boxes_meet(neighbour->box, box)) {
            measure(seeker, neighbour, start);
            double depth = skin - neighbour->gap;
            sweep.graze = depth <= resting ? most(sweep.graze, depth) : sweep.graze;
        }
    }
    sweep.sideways = over(left_of(move), sweep.length);
    Span own = span_along(&seeker->hull, sweep.sideways);
    double middle = dot(start, sweep.sideways);
    sweep.own = (Span){.low = own.low + middle - skin, .high = own.high + middle + skin};
    double leeway = seeker->skin;
    EACH(neighbour, *seeker->neighbours) {
        double share;
        Vec normal;
        if (neighbour->is_piled || !boxes_meet(neighbour->box, box) ||
            !advance_to(seeker, &sweep, neighbour, &share, &normal)) {
            continue;
        }
        Vec position = add(start, times(move, share));
        if (is_solid(seeker, neighbour, position, normal, leeway, box)) {
            Obstacle hit = obstacle_at(seeker, neighbour, position, normal);
            hit.share = share;
            APPEND(seeker->world->failed, *hits, hit);
        }
    }
}

/* Lists all that the seeker, grown by a skin, heads into on a move. */
void list_hits(Seeker *seeker, Vec start, Vec move, double skin, Obstacles *hits)
{
    hits->count = 0;
    add_hits(seeker, start, move, skin, skin * 1.001, hits);
}

/* How deep a character may be in a one-way piece that holds it, which has perhaps moved into it. */
static double leeway_in(const Seeker *seeker, const Obstacle *obstacle)
{
    double rising = dot(velocity_of_obstacle(seeker->world, obstacle), obstacle->normal) * seeker->slice;
    if (slot_of(obstacle) == seeker->floor && is_loose(obstacle)) {
        rising = most(rising, HEADROOM * seeker->unit);
    }
    return seeker->skin + most(rising, 0);
}

/* Lists what is within reach of the bare seeker, the deepest first. `passed`, unless it is NULL, gets the dynamic
 * bodies whose one-way pieces the seeker is on its way through. */
void list_near(Seeker *seeker, Vec position, double reach, Obstacles *near, Ints *passed)
{
    World *world = seeker->world;
    Box box = box_grown(box_moved(seeker->box, position), reach + seeker->skin / 100);
    find_neighbours(seeker, box);
    near->count = 0;
    if (!RESERVE(world->failed, *near, seeker->neighbours->count)) {
        return;
    }
    EACH(neighbour, *seeker->neighbours) {
        if (!boxes_meet(neighbour->box, box)) {
            continue;
        }
        measure(seeker, neighbour, position);
        if (!(neighbour->gap <= reach + neighbour->slack)) {
            continue;
        }
        Obstacle obstacle = obstacle_at(seeker, neighbour, position, neighbour->normal);
        if (is_one_way(&obstacle) &&
            !is_solid(seeker, neighbour, position, obstacle.normal, leeway_in(seeker, &obstacle), box)) {
            if (passed && is_loose(&obstacle)) {
                APPEND(world->failed, *passed, slot_of(&obstacle));
            }
            continue;
        }
        int place = near->count++;
        for (; place && near->items[place - 1].gap > obstacle.gap; place--) {
            near->items[place] = near->items[place - 1];
        }
        near->items[place] = obstacle;
    }
}

INLINE int is_in_way_before(const Obstacle *a, const Obstacle *b)
{
    return is_loose(a) != is_loose(b) ? is_loose(b) : is_met_before(a, b);
}

/* Appends what another body would head into on a move that follows `carry`, bar a character. The immovable obstacles
 * come before the dynamic ones, and each kind nearest first. */
void list_in_way_of(World *world, int slot, int character, Vec carry, Vec move, Obstacles *met)
{
    const BodyRow *body = &world->bodies[slot];
    BodyCache *cache = &world->caches.items[slot];
    int first = met->count;
    for (int i = 0; i < cache->collider_count; i++) {
        const Collider *collider = &world->colliders.items[colliders_of(cache)[i]];
        if (!collider->piece->sensor) {
            Seeker seeker;
            start_seeker(&seeker, world, collider, body->rotation, &world->cast.neighbours_of_others);
            add_hits(&seeker, add(body->position, carry), move, 0, RESTING_DEPTH * seeker.unit, met);
        }
    }
    int end = met->count;
    met->count = first;
    for (int i = first; i < end; i++) {
        Obstacle obstacle = met->items[i];
        if (slot_of(&obstacle) == character) {
            continue;
        }
        int place = met->count++;
        for (; place > first && is_in_way_before(&obstacle, &met->items[place - 1]); place--) {
            met->items[place] = met->items[place - 1];
        }
        met->items[place] = obstacle;
    }
}

/* The normal of the top of a ledge, where its corner is what was met. Zero if it has no top there. */
Vec face_normal(Seeker *seeker, const Obstacle *obstacle, Vec up)
{
    Vec outward = across(obstacle->normal, up);
    double size = length_of(outward);
    if (size < NEGLIGIBLE) {
        return vec(0, 0);
    }
    Vec behind = sub(obstacle->point, times(outward, seeker->skin / size));
    Vec reach = times(up, 4 * seeker->skin);
    /* The ray is cast at the body where it is now. */
    const BodyRow *body = body_of(seeker->world, obstacle);
    Pose ahead = pose_ahead(body, seeker->ahead);
    Ray ray = ray_between(to_world(pose_of(body), to_local(ahead, add(behind, reach))),
                          to_world(pose_of(body), to_local(ahead, sub(behind, reach))));
    Box box = box_grown(box_at(behind), 5 * seeker->skin);
    find_neighbours(seeker, box);
    RayHit best;
    clear_hit(&best, &ray);
    EACH(neighbour, *seeker->neighbours) {
        const Collider *collider = neighbour->collider;
        int is_same_part =
            collider->body == slot_of(obstacle) && collider->piece->part == obstacle->collider->piece->part;
        if (is_same_part && boxes_meet(neighbour->box, box)) {
            PlacedPiece placed = placed_piece(seeker->world, (int)(collider - seeker->world->colliders.items));
            cast_at_piece(&ray, &placed, /* may_start_within */ 1, &best);
        }
    }
    return best.normal;
}
