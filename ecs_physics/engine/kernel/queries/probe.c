/* Tries each convex piece of a probe against each piece near it, in the world's frame.
 *
 * A moving probe does not turn, and is taken up to a target by conservative advancement. The plane that separates two
 * convex shapes, with the normal n, cannot be reached before
 *
 *     share + gap / (-n . move),
 *
 * so the probe goes there, and the gap is measured again. */
#include "queries/probe.h"

#include "collision/seams.h"
#include "queries/distance.h"
#include "queries/rays.h"

#define FIRST_LEG 4 /* In metres, or in sizes of the probe if that is more. */
#define LEG_GROWTH 1.5

/* A search under way. */
typedef struct {
    ProbeInput input;
    World *world;
    const PieceRow *piece; /* The probe's piece that is being tried, */
    Hull mover;            /* and that piece where the probe starts. */
    double nearest;        /* The least measure of any hit so far. */
    ShapeHits *hits;
} Probe;

/* A piece where its body is. */
typedef struct {
    PlacedPiece placed;
    Hull hull;
    double slack;
    Corner corners[MAX_CORNERS];
} Target;

INLINE Pose pose_of_piece(const PlacedPiece *placed)
{
    return (Pose){.point = placed->position, .rotation = placed->rotation};
}

static void place_target(const Probe *probe, int index, Target *target)
{
    PlacedPiece *placed = &target->placed;
    *placed = placed_piece(probe->world, index);
    target->hull = placed_hull(hull_of(placed->piece), pose_of_piece(placed), target->corners);
    target->slack = SLACK * (magnitude(probe->input.position) + probe->piece->reach + magnitude(placed->position) +
                             placed->piece->reach);
}

/* Lists a hit of the shifted probe. The caller gives its measure, gap, normal and slack, and this fills in the rest. */
static void add_hit(Probe *probe, const Target *target, Vec shift, ShapeHit hit)
{
    const PlacedPiece *placed = &target->placed;
    const PieceRow *piece = placed->piece;
    hit.point = touching_point(&probe->mover, shift, &target->hull, hit.normal, target->slack);
    Vec local_point = to_local(pose_of_piece(placed), hit.point);
    int is_true = faces_outward(piece, local_point, turned_back(hit.normal, placed->rotation));
    int64_t names[] = {placed->id, piece->part, placed->layer, piece->index, probe->piece->part, is_true};
    memcpy(hit.names, names, sizeof hit.names);
    hit.normal = add(hit.normal, vec(0, 0)); /* Adding zero turns -0.0 into 0.0. */
    APPEND(probe->world->failed, *probe->hits, hit);
    probe->nearest = least(probe->nearest, hit.measure);
}

/* Lists those in `found` that are within reach of a standing probe. */
static void try_standing(Probe *probe)
{
    EACH(index, probe->world->found) {
        Target target;
        place_target(probe, *index, &target);
        Vec normal;
        double gap = gap_between(&probe->mover, vec(0, 0), &target.hull, target.slack, &normal);
        if (fabs(gap) <= target.slack) {
            gap = 0;
        }
        if (gap <= probe->input.reach + target.slack) {
            ShapeHit hit = {.measure = most(gap, 0), .gap = gap, .normal = normal, .slack = target.slack};
            add_hit(probe, &target, vec(0, 0), hit);
        }
    }
}

/* Whether a target is beside the probe's way, or is only grazed, or lies well beyond the only hit that is wanted. */
INLINE int is_out_of_the_way(const Probe *probe, const Target *target, double length, double graze)
{
    Vec move = probe->input.move;
    Vec sideways = over(left_of(move), length);
    Span own = span_along(&probe->mover, sideways);
    Span other = span_along(&target->hull, sideways);
    if (least(own.high - other.low, other.high - own.low) <= graze + target->slack) {
        return 1;
    }
    if (!probe->input.first_only || !(probe->nearest < 1)) {
        return 0;
    }
    Vec forward = over(move, length);
    double distance = span_along(&target->hull, forward).low - span_along(&probe->mover, forward).high;
    return distance > probe->nearest * length + 2 * PROBE_TIE_SLACKS * target->slack;
}

/* Moves the probe up to a target, and lists the hit if it gets there. */
static void advance_to(Probe *probe, const Target *target, double graze)
{
    Vec move = probe->input.move;
    double length = length_of(move);
    if (length == 0 || is_out_of_the_way(probe, target, length, graze)) {
        return;
    }
    double slack = target->slack;
    Vec normal;
    double first_gap = gap_between(&probe->mover, vec(0, 0), &target->hull, slack, &normal);
    if (-dot(normal, move) <= PROBE_PARALLEL * length) {
        return;
    }
    double share = 0;
    double gap = first_gap;
    for (int advances = 0; gap > slack && share < 1 && advances < MOST_PROBE_ADVANCES; advances++) {
        double closing = -dot(normal, move);
        ASSERT(!(closing <= 0));
        share += gap / closing;
        int ends_short = (share - 1) * closing > slack;
        int is_beaten = probe->input.first_only && (share - probe->nearest) * length > PROBE_TIE_SLACKS * slack;
        if (ends_short || is_beaten) {
            return;
        }
        share = least(share, 1);
        Vec next_normal;
        gap = gap_between(&probe->mover, times(move, share), &target->hull, slack, &next_normal);
        if (dot(next_normal, move) < 0) {
            normal = next_normal;
        } else if (gap > slack) {
            return; /* It has gone by. */
        }
    }
    ShapeHit hit = {.measure = share, .gap = first_gap, .normal = normal, .slack = slack / length};
    add_hit(probe, target, times(move, share), hit);
}

static Box box_around(const Hull *hull)
{
    Span across = span_along(hull, vec(1, 0));
    Span up = span_along(hull, vec(0, 1));
    return (Box){.l = across.low, .b = up.low, .r = across.high, .t = up.high};
}

/* Most of what is in the box around a long, slanted move is far to the side of it, and is dropped from `found`.
 * The shape that seems nearest goes first, since a hit on it rules out most of the others. */
static void keep_shapes_in_path(Probe *probe, Box start)
{
    Ints *found = &probe->world->found;
    Vec sideways = left_of(probe->input.move);
    double nearest = INFINITY;
    int kept = 0;
    EACH(each, *found) {
        int index = *each;
        Box box = probe->world->boxes.items[index];
        /* Twice the way between the two boxes' centres, and the sum of their sizes. */
        Vec offset = vec(box.l + box.r - start.l - start.r, box.b + box.t - start.b - start.t);
        Vec size = vec(box.r - box.l + start.r - start.l, box.t - box.b + start.t - start.b);
        if (fabs(dot(sideways, offset)) > (fabs(sideways.x) * size.x + fabs(sideways.y) * size.y) * PATH_WIDENING) {
            continue;
        }
        double ahead = dot(offset, probe->input.move);
        int place = ahead < nearest ? 0 : kept;
        nearest = least(nearest, ahead);
        found->items[kept++] = found->items[place];
        found->items[place] = index;
    }
    found->count = kept;
}

/* Returns how deep the probe rests in those in `found`, and lists deeper overlaps if only the first hit is wanted.
 *
 * A probe that rests a little way into a floor must not catch on the next stretch of it. So what it would overlap no
 * more deeply than that, it only grazes. */
static double try_start(Probe *probe, Box start)
{
    double graze = 0;
    EACH(index, probe->world->found) {
        if (!boxes_meet(probe->world->boxes.items[*index], start)) {
            continue;
        }
        Target target;
        place_target(probe, *index, &target);
        Vec normal;
        double gap = gap_between(&probe->mover, vec(0, 0), &target.hull, target.slack, &normal);
        if (-gap <= probe->input.resting) {
            graze = most(graze, -gap);
        } else if (probe->input.first_only) {
            add_hit(probe, &target, vec(0, 0), (ShapeHit){.measure = 0, .gap = gap, .normal = normal, .slack = 0});
        }
    }
    return graze;
}

static void try_ahead(Probe *probe, double graze)
{
    EACH(index, probe->world->found) {
        Target target;
        place_target(probe, *index, &target);
        advance_to(probe, &target, graze);
    }
}

/* Lists those in `found` that a moving probe heads into. */
static void try_moving(Probe *probe)
{
    Box start = box_around(&probe->mover);
    keep_shapes_in_path(probe, start);
    try_ahead(probe, try_start(probe, start));
}

static void keep_nearest_and_ties(ShapeHits *hits, double nearest)
{
    int kept = 0;
    EACH(hit, *hits) {
        if (hit->measure <= nearest + hit->slack) {
            hits->items[kept++] = *hit;
        }
    }
    hits->count = kept;
}

/* Lists the hits of all of a probe's pieces, in no particular order. */
void run_probe(World *world, const ProbeInput *input, const PieceRow *pieces, int count, ShapeHits *hits)
{
    Probe probe = {.input = *input, .world = world, .piece = pieces, .nearest = INFINITY, .hits = hits};
    Pose pose = {.point = input->position, .rotation = rotation_by(input->angle)};
    Corner corners[MAX_CORNERS];
    for (int i = 0; i < count; i++) {
        probe.mover = placed_hull(hull_of(probe.piece), pose, corners);
        Box box = box_swept(box_around(&probe.mover), input->move);
        select_colliders(world, box_grown(box, input->reach + margin_in(box)), input->filter);
        if (input->moves) {
            try_moving(&probe);
        } else {
            try_standing(&probe);
        }
        probe.piece = piece_after(probe.piece);
    }
    if (input->first_only) {
        keep_nearest_and_ties(hits, probe.nearest);
    }
}

/* Fills `found` with the selected colliders whose boxes meet a box, but not the one that was searched before it. */
static void select_anew(World *world, Box box, Box before, Filter filter)
{
    find_candidates(world, box, filter);
    if (world->failed) {
        return;
    }
    find_in_kept_grids(world, box, filter);
    Ints *found = &world->found;
    int kept = 0;
    EACH(index, *found) {
        Box own = world->boxes.items[*index];
        found->items[kept] = *index;
        kept += selects(filter, &world->colliders.items[*index]) & boxes_meet(own, box) & !boxes_meet(own, before);
    }
    found->count = kept;
}

/* Gives what `run_probe` does for the first hit of one moving piece, between two steps. Most casts end early, so it
 * searches the way in legs, and stops after the one in which it has hit something. */
void cast_piece(World *world, const ProbeInput *input, const PieceRow *piece, ShapeHits *hits)
{
    ASSERT(input->moves && input->first_only && input->reach == 0);
    Probe probe = {.input = *input, .world = world, .piece = piece, .nearest = INFINITY, .hits = hits};
    Corner corners[MAX_CORNERS];
    Pose pose = {.point = input->position, .rotation = rotation_by(input->angle)};
    probe.mover = placed_hull(hull_of(piece), pose, corners);
    Box start = box_around(&probe.mover), whole = box_swept(start, input->move), before = EMPTY_BOX;
    double margin = margin_in(whole), length = length_of(input->move), graze = 0;
    Filter filter = prepare_kept_grids(world, 1, whole, input->filter);
    double leg = FIRST_LEG * most(world->settings->unit, most(start.r - start.l, start.t - start.b));
    for (double from = 0; from < 1 && !world->failed; leg *= LEG_GROWTH) {
        double to = 2 * leg < (1 - from) * length ? from + leg / length : 1;
        Vec near = times(input->move, from), far = times(input->move, to);
        Box box = {
            .l = start.l + least(near.x, far.x),
            .b = start.b + least(near.y, far.y),
            .r = start.r + most(near.x, far.x),
            .t = start.t + most(near.y, far.y),
        };
        box = box_grown(box, margin);
        select_anew(world, box, before, filter);
        keep_shapes_in_path(&probe, start);
        graze = from == 0 ? try_start(&probe, start) : graze;
        try_ahead(&probe, graze);
        /* What a later leg finds is more than the margin beyond this one's end, which is far more than a tie. */
        if (probe.nearest <= to) {
            break;
        }
        before = box;
        from = to;
    }
    keep_nearest_and_ties(hits, probe.nearest);
}
