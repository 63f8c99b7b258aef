/* The short way from one ray, or one cast of a shape, to its `Hit`. See `fields.h`. */
#include "bindings/fields.h"
#include "bindings/kernel_type.h"
#include "bindings/querying.h"
#include "queries/probe.h"
#include "queries/rays.h"

static struct {
    Field body, layer, distance, fraction, row, place;
} hit_fields;

static PyObject *place_of_grid; /* The Python function from a body with a grid to its `GridPlace`. */

/* The numbers that a `Hit` keeps as bytes until they are read. */
typedef struct {
    int64_t part;
    Vec point, normal;
} HitRow;

typedef struct {
    HitRow row;
    int64_t id;
    int layer;
    double distance, fraction;
} Finding;

PyObject *describe_hits(PyObject *module, Arguments arguments, Py_ssize_t given)
{
    if (given != 2) {
        return PyErr_Format(PyExc_TypeError, "describe_hits takes a class and a function");
    }
    PyObject *type = arguments[0];
    __typeof__(hit_fields) found;
    int has_all = find_field(type, "body", &found.body) && find_field(type, "layer", &found.layer) &&
                  find_field(type, "distance", &found.distance) && find_field(type, "fraction", &found.fraction) &&
                  find_field(type, "_row", &found.row) && find_field(type, "_place", &found.place);
    if (!has_all) {
        return NULL;
    }
    hit_fields = found;
    place_of_grid = Py_NewRef(arguments[1]);
    return NONE;
}

/* The arguments are the dict of live `BodyState`s by id, the tuple of layers by number, and the set of grids' ids. */
static PyObject *hit_to_python(const Finding *finding, Arguments arguments)
{
    PyObject *bodies = arguments[0], *layers = arguments[1], *grid_ids = arguments[2];
    PyObject *key = PyLong_FromLongLong(finding->id);
    PyObject *state = key && PyDict_Check(bodies) ? PyDict_GetItemWithError(bodies, key) : NULL;
    int has_grid = state && PySet_Contains(grid_ids, key) > 0;
    Py_XDECREF(key);
    PyObject *handle = get_field(state, body_fields.handle);
    if (!handle || !place_of_grid || PyErr_Occurred()) {
        return PyErr_Occurred() ? NULL : Py_NewRef(Py_False);
    }
    PyObject *hit = PyType_GenericAlloc(hit_fields.body.type, 0);
    int is_whole =
        hit && set_field(hit, hit_fields.body, Py_NewRef(handle)) &&
        set_field(hit, hit_fields.layer, Py_XNewRef(PyTuple_GetItem(layers, finding->layer))) &&
        set_field(hit, hit_fields.distance, PyFloat_FromDouble(finding->distance)) &&
        set_field(hit, hit_fields.fraction, PyFloat_FromDouble(finding->fraction)) &&
        set_field(hit, hit_fields.row, PyBytes_FromStringAndSize((char *)&finding->row, sizeof(HitRow))) &&
        set_field(hit, hit_fields.place, has_grid ? PyObject_CallFunctionObjArgs(place_of_grid, state, NULL) : NONE);
    if (!is_whole) {
        Py_CLEAR(hit);
    }
    return hit;
}

PyObject *kernel_ray_hit(Kernel *kernel, Call *call, Arguments arguments)
{
    World *world = &kernel->world;
    Filter filter = take_filter(call, arguments[2], arguments[3]);
    if (call->failed) {
        return NULL;
    }
    Vec start, end;
    if (!read_plain_point(arguments[0], &start) || !read_plain_point(arguments[1], &end)) {
        return Py_NewRef(Py_False);
    }
    update_caches(world);
    Ray ray = ray_between(start, end);
    RayHit hit = cast_ray(world, &ray, filter);
    if (world->failed || !hit.id) {
        return unless_failed(world, NONE);
    }
    Finding finding = {
        .row = {.part = hit.part, .point = point_at(&ray, hit.distance), .normal = hit.normal},
        .id = hit.id,
        .layer = hit.layer,
        .distance = hit.distance,
        .fraction = fraction_of(&ray, &hit),
    };
    return hit_to_python(&finding, arguments + 4);
}

/* The order in which ties win: the oldest body, its first part, what is overlapped, a true surface, and the deepest. */
static int wins_tie(const ShapeHit *a, const ShapeHit *b, double resting)
{
    const ShapeHit *hits[] = {a, b};
    double keys[2][12];
    for (int i = 0; i < 2; i++) {
        const int64_t *names = hits[i]->names;
        double key[] = {(double)names[0], (double)names[1], hits[i]->gap >= -resting, (double)-names[5],
                        hits[i]->gap,     hits[i]->measure, (double)names[2],         (double)names[3],
                        (double)names[4], hits[i]->point.x, hits[i]->point.y,         hits[i]->normal.x};
        memcpy(keys[i], key, sizeof key);
    }
    int at = 0;
    while (at < LENGTH_OF(keys[0]) - 1 && keys[0][at] == keys[1][at]) {
        at++;
    }
    return keys[0][at] < keys[1][at];
}

static Finding first_of_cast(const ShapeHits *hits, const ProbeInput *input)
{
    const ShapeHit *best = hits->items;
    for (const ShapeHit *hit = best + 1; hit < hits->items + hits->count; hit++) {
        best = wins_tie(hit, best, input->resting) ? hit : best;
    }
    int starts_inside = best->gap < -input->resting;
    return (Finding){
        .row.part = best->names[1],
        .row.point = starts_inside ? input->position : best->point,
        .row.normal = starts_inside ? vec(0, 0) : best->normal,
        .id = best->names[0],
        .layer = (int)best->names[2],
        .distance = best->measure * length_of(input->move),
        .fraction = best->measure,
    };
}

PyObject *kernel_cast_hit(Kernel *kernel, Call *call, Arguments arguments)
{
    World *world = &kernel->world;
    Pieces pieces = take_pieces(call, arguments[0]);
    ProbeInput input = {
        .moves = 1,
        .first_only = 1,
        .filter = take_filter(call, arguments[4], arguments[5]),
        .resting = take_number(call, arguments[6]),
    };
    if (call->failed) {
        return NULL;
    }
    Vec end;
    if (pieces.count != 1 || !read_plain_point(arguments[1], &input.position) ||
        !read_plain_point(arguments[2], &end) || !read_plain_number(arguments[3], &input.angle)) {
        return Py_NewRef(Py_False);
    }
    input.move = sub(end, input.position);
    ShapeHits hits = {0};
    update_caches(world);
    cast_piece(world, &input, pieces.first, &hits);
    int has_hit = hits.count && !world->failed;
    Finding finding = has_hit ? first_of_cast(&hits, &input) : (Finding){0};
    free(hits.block);
    return has_hit ? hit_to_python(&finding, arguments + 7) : unless_failed(world, NONE);
}
