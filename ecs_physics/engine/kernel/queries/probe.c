#include "queries/probe.h"

#include "collision/seams.h"
#include "queries/distance.h"

typedef struct {
    ProbeInput input;
    World *world;
    const PieceRow *piece;
    Hull mover;
    double nearest;
    ShapeHits *hits;
} Probe;

typedef struct {
    Placed placed;
    Hull hull;
    double slack;
    Corner room[MAX_CORNERS];
} Target;

static void place_target(const Probe *probe, int index, Target *target)
{
    Placed *placed = &target->placed;
    *placed = placed_of(probe->world, index);
    if (probe->input.ahead > 0) {
        const BodyRow *body = &probe->world->bodies[placed->body];
        if (body->spin != 0) {
            Vec rotation = rotation_by(body->angle + body->spin * probe->input.ahead);
            placed->position =
                add(placed->position, sub(turned(body->centre, placed->rotation), turned(body->centre, rotation)));
            placed->rotation = rotation;
        }
        placed->position = add(placed->position, times(body->velocity, probe->input.ahead));
    }
    target->hull = placed_hull(hull_of(placed->piece), (Pose){placed->position, placed->rotation}, target->room);
    target->slack = SLACK * (magnitude(probe->input.position) + probe->piece->reach + magnitude(placed->position) +
                             placed->piece->reach);
}

static void meet(Probe *probe, const Target *target, Vec shift, double measure, double gap, double tie, Vec normal)
{
    const Placed *placed = &target->placed;
    Vec point = touching_point(&probe->mover, shift, &target->hull, normal, target->slack);
    int outward = faces_outward(placed->piece, to_local((Pose){placed->position, placed->rotation}, point),
                                turned_back(normal, placed->rotation));
    APPEND(
        probe->world->failed, *probe->hits,
        (ShapeHit){{placed->id, placed->piece->part, placed->layer, placed->piece->index, probe->piece->part, outward},
                   measure,
                   gap,
                   point,
                   add(normal, vec(0, 0)),
                   tie});
    probe->nearest = least(probe->nearest, measure);
}

static void stand(Probe *probe)
{
    Target target;
    Vec normal;
    EACH(index, probe->world->found) {
        place_target(probe, *index, &target);
        double gap = gap_between(&probe->mover, vec(0, 0), &target.hull, target.slack, &normal);
        if (fabs(gap) <= target.slack) {
            gap = 0;
        }
        if (gap <= probe->input.reach + target.slack) {
            meet(probe, &target, vec(0, 0), most(gap, 0), gap, target.slack, normal);
        }
    }
}

/* Conservative advancement: the plane that separates two convex shapes cannot be reached any sooner. */
static void advance(Probe *probe, const Target *target, Vec move, double graze)
{
    double length = sqrt(dot(move, move)), slack = target->slack;
    if (length == 0) {
        return;
    }
    Vec across = vec(-move.y / length, move.x / length), normal, next_normal;
    Span own = span_along(&probe->mover, across), other = span_along(&target->hull, across);
    if (least(own.high - other.low, other.high - own.low) <= graze + slack) {
        return;
    }
    if (probe->input.first_only && probe->nearest < 1) {
        Vec along = over(move, length);
        if (span_along(&target->hull, along).low - span_along(&probe->mover, along).high >
            probe->nearest * length + 4 * slack) {
            return;
        }
    }

    double share = 0, first_gap = gap_between(&probe->mover, vec(0, 0), &target->hull, slack, &normal), gap = first_gap;
    if (-dot(normal, move) <= PROBE_PARALLEL * length) {
        return;
    }
    for (int i = 0; gap > slack && share < 1 && i < MOST_PROBE_ADVANCES; i++) {
        double closing = -dot(normal, move);
        share += gap / closing;
        if ((share - 1) * closing > slack ||
            (probe->input.first_only && (share - probe->nearest) * length > 2 * slack)) {
            return;
        }
        share = least(share, 1);
        gap = gap_between(&probe->mover, times(move, share), &target->hull, slack, &next_normal);
        if (dot(next_normal, move) < 0) {
            normal = next_normal;
        } else if (gap > slack) {
            return;
        }
    }
    meet(probe, target, times(move, share), share, first_gap, slack / length, normal);
}

static Box box_around(const Hull *hull)
{
    Span x = span_along(hull, vec(1, 0)), y = span_along(hull, vec(0, 1));
    return (Box){x.low, y.low, x.high, y.high};
}

/* Most of what is in the box around a long, slanted move is far to the side of it, and is dropped.
 * The shape that seems nearest goes first, since a hit on it rules out most of the others. */
static void keep_shapes_in_path(Probe *probe, Box start)
{
    Ints *found = &probe->world->found;
    Vec across = vec(-probe->input.move.y, probe->input.move.x);
    double nearest = INFINITY;
    int kept = 0;
    EACH(each, *found) {
        int index = *each;
        Box box = probe->world->boxes.items[index];
        Vec offset = vec(box.l + box.r - start.l - start.r, box.b + box.t - start.b - start.t);
        Vec size = vec(box.r - box.l + start.r - start.l, box.t - box.b + start.t - start.b);
        if (fabs(dot(across, offset)) > (fabs(across.x) * size.x + fabs(across.y) * size.y) * (1 + 1e-6)) {
            continue;
        }
        int place = dot(offset, probe->input.move) < nearest ? 0 : kept;
        nearest = least(nearest, dot(offset, probe->input.move));
        found->items[kept++] = found->items[place];
        found->items[place] = index;
    }
    found->count = kept;
}

/* A probe that rests a little way into a floor must not catch on the next stretch of it.
 * So what it would overlap no more deeply than that, it only grazes. */
static void travel(Probe *probe)
{
    Target target;
    Vec normal;
    double graze = 0;
    Box start = box_grown(box_around(&probe->mover), probe->input.margin);
    keep_shapes_in_path(probe, start);
    EACH(index, probe->world->found) {
        if (!boxes_meet(probe->world->boxes.items[*index], start)) {
            continue;
        }
        place_target(probe, *index, &target);
        double gap = gap_between(&probe->mover, vec(0, 0), &target.hull, target.slack, &normal);
        if (-gap <= probe->input.resting) {
            graze = most(graze, -gap);
        } else if (probe->input.first_only) {
            meet(probe, &target, vec(0, 0), 0, gap, 0, normal);
        }
    }
    EACH(index, probe->world->found) {
        place_target(probe, *index, &target);
        advance(probe, &target, probe->input.move, graze);
    }
}

void run_probe(World *world, const ProbeInput *input, const PieceRow *piece, int count, ShapeHits *hits)
{
    Probe probe = {*input, world, .nearest = INFINITY, .hits = hits};
    Pose pose = {input->position, rotation_by(input->angle)};
    Corner room[MAX_CORNERS];
    for (; count--; piece = piece_after(piece)) {
        probe.piece = piece;
        probe.mover = placed_hull(hull_of(piece), pose, room);
        probe.mover.radius += input->skin;
        Box box = box_swept(box_around(&probe.mover), input->move);
        select_colliders(world, box_grown(box, input->margin + input->reach + margin_in(box)), input->filter);
        (input->moves ? travel : stand)(&probe);
    }
    int kept = 0;
    EACH(hit, *hits) {
        if (!input->first_only || hit->measure <= probe.nearest + hit->slack) {
            hits->items[kept++] = *hit;
        }
    }
    hits->count = kept;
}
