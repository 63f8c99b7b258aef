/* A probe against the shapes around it: standing still (`near`) or moving along a line (`sweep`).
 * `protocol.py` explains the arguments and the results. */
#include "hull.h"

#define PARALLEL 1e-9
#define MOST_ADVANCES 48

typedef struct {
    int64_t names[6]; /* Body id, part, layer, piece, the probe's part, and whether the surface is a true one. */
    double measure, gap, slack;
    Vec point, normal;
} Meeting;

typedef struct {
    const Kernel *kernel;
    cpShapeFilter filter;
    Vec position, rotation, move;
    double margin, ahead, during, skin, resting, reach, nearest;
    int first_only;
    const Piece *piece;
    Hull mover;
    List shapes, meetings;
} Probe;

typedef struct {
    Placed placed;
    Hull hull;
    double slack;
} Target;

static void place_target(const Probe *probe, size_t i, Target *target)
{
    Placed *placed = &target->placed;
    *placed = placed_of(((cpShape **)probe->shapes.items)[i]);
    if (probe->ahead > 0) {
        double turn = cpBodyGetAngularVelocity(placed->body) * probe->ahead;
        if (turn != 0) {
            Vec centre = cpBodyGetCenterOfGravity(placed->body), rotation = turned(placed->rotation, vec(cos(turn), sin(turn)));
            placed->position = add(placed->position, sub(turned(centre, placed->rotation), turned(centre, rotation)));
            placed->rotation = rotation;
        }
        placed->position = add(placed->position, times(cpBodyGetVelocity(placed->body), probe->ahead));
    }
    place_hull(&target->hull, placed->piece, placed->position, placed->rotation);
    target->slack = SLACK * (magnitude(probe->position) + probe->piece->reach + magnitude(placed->position) + placed->piece->reach);
}

static void meet(Probe *probe, const Target *target, Vec shift, double measure, double gap, double tie, Vec normal)
{
    Meeting *meeting = list_push(&probe->meetings, sizeof *meeting);
    if (!meeting) return;
    const Placed *placed = &target->placed;
    Vec point = touching_point(&probe->mover, shift, &target->hull, normal, target->slack);
    *meeting = (Meeting){{(int64_t)placed->id, (int64_t)placed->piece->part, layer_number(placed->layer_bit),
                          (int64_t)placed->piece->index, (int64_t)probe->piece->part, faces_outward(placed, point, normal)},
                         measure, gap, tie, point, add(normal, vec(0, 0))};
    probe->nearest = least(probe->nearest, measure);
}

static void stand(Probe *probe)
{
    Target target;
    Vec normal;
    for (size_t i = 0; i < probe->shapes.count; i++) {
        place_target(probe, i, &target);
        double gap = gap_between(&probe->mover, vec(0, 0), &target.hull, target.slack, &normal);
        if (fabs(gap) <= target.slack) gap = 0;
        if (gap <= probe->reach + target.slack) meet(probe, &target, vec(0, 0), most(gap, 0), gap, target.slack, normal);
    }
}

/* Conservative advancement: the plane that separates two convex shapes cannot be reached any sooner. */
static void advance(Probe *probe, const Target *target, Vec move, double graze)
{
    double length = sqrt(dot(move, move)), slack = target->slack;
    if (length == 0) return;
    Vec across = vec(-move.y / length, move.x / length), normal, next_normal;
    Span own = span_along(&probe->mover, across), other = span_along(&target->hull, across);
    if (least(own.high - other.low, other.high - own.low) <= graze + slack) return;
    if (probe->first_only && probe->nearest < 1) {
        Vec along = over(move, length);
        if (span_along(&target->hull, along).low - span_along(&probe->mover, along).high > probe->nearest * length + 4 * slack) return;
    }

    double share = 0, first_gap = gap_between(&probe->mover, vec(0, 0), &target->hull, slack, &normal), gap = first_gap;
    if (-dot(normal, move) <= PARALLEL * length) return;
    for (int i = 0; gap > slack && share < 1 && i < MOST_ADVANCES; i++) {
        double closing = -dot(normal, move);
        share += gap / closing;
        if ((share - 1) * closing > slack || (probe->first_only && (share - probe->nearest) * length > 2 * slack)) return;
        share = least(share, 1);
        gap = gap_between(&probe->mover, times(move, share), &target->hull, slack, &next_normal);
        if (dot(next_normal, move) < 0) normal = next_normal;
        else if (gap > slack) return;
    }
    meet(probe, target, times(move, share), share, first_gap, slack / length, normal);
}

static cpBB box_of(const Hull *hull)
{
    Span x = span_along(hull, vec(1, 0)), y = span_along(hull, vec(0, 1));
    return (cpBB){x.low, y.low, x.high, y.high};
}

/* Most of what is in the box around a long, slanted move is far to the side of it, and is dropped.
 * The shape that seems nearest goes first, since a hit on it rules out most of the others. */
static void keep_shapes_in_path(Probe *probe, cpBB start)
{
    cpShape **shapes = probe->shapes.items;
    Vec across = vec(-probe->move.y, probe->move.x);
    double nearest = INFINITY;
    size_t kept = 0;
    for (size_t i = 0; i < probe->shapes.count; i++) {
        cpShape *shape = shapes[i];
        cpBB box = cpShapeGetBB(shape);
        Vec offset = vec(box.l + box.r - start.l - start.r, box.b + box.t - start.b - start.t);
        Vec size = vec(box.r - box.l + start.r - start.l, box.t - box.b + start.t - start.b);
        if (fabs(dot(across, offset)) > (fabs(across.x) * size.x + fabs(across.y) * size.y) * (1 + 1e-6)) continue;
        size_t place = dot(offset, probe->move) < nearest ? 0 : kept;
        nearest = least(nearest, dot(offset, probe->move));
        shapes[kept++] = shapes[place];
        shapes[place] = shape;
    }
    probe->shapes.count = kept;
}

/* A probe that rests a little way into a floor must not catch on the next stretch of it.
 * So what it would overlap no more deeply than that, it only grazes. */
static void travel(Probe *probe)
{
    Target target;
    Vec normal;
    double graze = 0;
    cpBB start = box_grown(box_of(&probe->mover), probe->margin);
    keep_shapes_in_path(probe, start);
    for (size_t i = 0; i < probe->shapes.count; i++) {
        cpBB box = cpShapeGetBB(((cpShape **)probe->shapes.items)[i]);
        if (box.l > start.r || box.r < start.l || box.b > start.t || box.t < start.b) continue;
        place_target(probe, i, &target);
        double gap = gap_between(&probe->mover, vec(0, 0), &target.hull, target.slack, &normal);
        if (-gap <= probe->resting) graze = most(graze, -gap);
        else if (probe->first_only) meet(probe, &target, vec(0, 0), 0, gap, 0, normal);
    }
    for (size_t i = 0; i < probe->shapes.count; i++) {
        place_target(probe, i, &target);
        advance(probe, &target, sub(probe->move, times(cpBodyGetVelocity(target.placed.body), probe->during)), graze);
    }
}

static PyObject *meeting_to_python(const void *item)
{
    const Meeting *m = item;
    return tuple_of(m->names, 6, (double[]){m->measure, m->gap, m->point.x, m->point.y, m->normal.x, m->normal.y}, 6);
}

static void keep_nearest(Probe *probe)
{
    Meeting *meetings = probe->meetings.items;
    size_t kept = 0;
    for (size_t i = 0; i < probe->meetings.count; i++)
        if (meetings[i].measure <= probe->nearest + meetings[i].slack) meetings[kept++] = meetings[i];
    probe->meetings.count = kept;
}

static PyObject *run(Probe *probe, PyObject *pieces, double angle, PyObject *mask, PyObject *ignored, void (*visit)(Probe *))
{
    Py_buffer view;
    if (!is_open(probe->kernel) || !take_filter(mask, ignored, &probe->filter) || !take_buffer(pieces, &view, "d", 8, 0)) return NULL;
    probe->rotation = vec(cos(angle), sin(angle));
    probe->nearest = INFINITY;
    size_t at = 0, size = (size_t)view.len / 8;
    for (; at < size && (probe->piece = piece_at(view.buf, at, size)); at += (size_t)probe->piece->size) {
        place_hull(&probe->mover, probe->piece, probe->position, probe->rotation);
        probe->mover.radius += probe->skin;
        cpBB box = box_of(&probe->mover);
        box = box_joined(box, (cpBB){box.l + probe->move.x, box.b + probe->move.y, box.r + probe->move.x, box.t + probe->move.y});
        box = box_grown(box, probe->margin + probe->reach + 1e-10 * (1 + box_magnitude(box)));
        if (!shapes_in(probe->kernel, box, probe->filter, &probe->shapes)) break;
        visit(probe);
    }
    if (probe->first_only) keep_nearest(probe);
    PyObject *result = at < size ? NULL : list_to_python(&probe->meetings, sizeof(Meeting), meeting_to_python);
    free(probe->shapes.items);
    free(probe->meetings.items);
    PyBuffer_Release(&view);
    return result;
}

METHOD(near)
{
    Probe p = {kernel};
    PyObject *pieces, *mask, *ignored;
    double angle;
    if (!PyArg_ParseTuple(arguments, "OddddOOpdd", &pieces, &p.position.x, &p.position.y, &angle, &p.reach, &mask, &ignored,
                          &p.first_only, &p.margin, &p.ahead))
        return NULL;
    return run(&p, pieces, angle, mask, ignored, stand);
}

METHOD(sweep)
{
    Probe p = {kernel};
    PyObject *pieces, *mask, *ignored;
    double angle;
    if (!PyArg_ParseTuple(arguments, "OdddddOOpddddd", &pieces, &p.position.x, &p.position.y, &angle, &p.move.x, &p.move.y, &mask,
                          &ignored, &p.first_only, &p.resting, &p.skin, &p.margin, &p.ahead, &p.during))
        return NULL;
    return run(&p, pieces, angle, mask, ignored, travel);
}
