/* The short way from one ray, or one cast of a shape, to its `Hit`. See `fields.h`. */
#include "bindings/fields.h"
#include "bindings/kernel_type.h"
#include "queries/probe.h"
#include "queries/rays.h"

/* The parts of a `QueryScope`, which `engine/quick.py` explains. */
enum { REGISTRY, SPACE, BODIES, LAYERS, LINK, NOTED, GRID_IDS, PROBES, RESTING_METRES, PART_COUNT };

/* The classes of the first four parts and then of these, as `describe_queries` takes them. */
enum { STATE = LINK, LAYER, QUERY_FILTER, HIT, CLASS_COUNT };

#define FIELDS(X) \
    X(REGISTRY, closed) X(SPACE, kernel) X(BODIES, by_id) X(LAYERS, by_number) X(STATE, link) X(STATE, id) \
    X(LAYER, _table) X(LAYER, _bit) X(QUERY_FILTER, layers) X(QUERY_FILTER, mask) X(QUERY_FILTER, ignore) X(HIT, body) \
    X(HIT, layer) X(HIT, distance) X(HIT, fraction) X(HIT, _row) X(HIT, _place)
#define DECLARE_FIELD(kind, name) Field name;

static struct {
    FIELDS(DECLARE_FIELD)
} fields;

static PyObject *place_of_grid; /* The Python function from a body with a grid to its `GridPlace`. */

typedef struct {
    PyObject *parts[PART_COUNT];
    World *world;
    Filter filter;
} Query;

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

PyObject *describe_queries(PyObject *module, Arguments arguments, Py_ssize_t given)
{
    if (given != CLASS_COUNT + 1) {
        return PyErr_Format(PyExc_TypeError, "describe_queries takes some classes and a function");
    }
#define FIND_FIELD(kind, name) find_field(arguments[kind], #name, &fields.name) &&
    place_of_grid = FIELDS(FIND_FIELD) 1 ? Py_NewRef(arguments[CLASS_COUNT]) : NULL;
    return place_of_grid ? NONE : NULL;
}

/* The functions that read a filter do what `selection_of` does. They return 0, and raise nothing, for what is not one
 * of its usual forms or is not sound. A key that a dict lacks is NULL. */
static int read_layer(Query *query, PyObject *layer)
{
    PyObject *bit = get_field(layer, fields._bit);
    if (!bit || get_field(layer, fields._table) != query->parts[LAYERS] || !PyLong_CheckExact(bit)) {
        return 0;
    }
    query->filter.mask |= (uint32_t)PyLong_AsUnsignedLongMask(bit);
    return 1;
}

static int read_layers(Query *query, PyObject *layers)
{
    int is_list = layers && PyList_CheckExact(layers);
    if (!layers || layers == Py_None || !(is_list || PyTuple_CheckExact(layers))) {
        return !layers || layers == Py_None || read_layer(query, layers);
    }
    int is_sound = 1;
    for (Py_ssize_t i = 0; is_sound && i < Py_SIZE(layers); i++) {
        is_sound = read_layer(query, is_list ? PyList_GetItem(layers, i) : PyTuple_GetItem(layers, i));
    }
    return is_sound;
}

static int read_mask(Query *query, PyObject *mask)
{
    int overflow = 0;
    long long bits = PyLong_CheckExact(mask) ? PyLong_AsLongLongAndOverflow(mask, &overflow) : -1;
    query->filter.mask = (uint32_t)bits;
    return bits >= 0 && bits <= UINT32_MAX;
}

static int read_ignored(Query *query, PyObject *body)
{
    if (!body || body == Py_None) {
        return 1;
    }
    PyObject *state = get_field(body, body_fields.state), *id = get_field(state, fields.id);
    if (!id || get_field(state, fields.link) != query->parts[LINK] || !PyLong_CheckExact(id)) {
        return 0;
    }
    int overflow;
    query->filter.ignored = PyLong_AsLongLongAndOverflow(id, &overflow);
    return 1;
}

static int read_keys(Query *query, PyObject *layers, PyObject *mask, PyObject *ignore)
{
    return (mask && mask != Py_None ? read_mask(query, mask) : read_layers(query, layers)) &&
           read_ignored(query, ignore);
}

static int read_dict(Query *query, PyObject *dict)
{
    static const char *const keys[] = {"ignore", "layers", "mask"};
    PyObject *values[LENGTH_OF(keys)] = {NULL}, *key, *value;
    for (Py_ssize_t place = 0; PyDict_Next(dict, &place, &key, &value);) {
        int at = PyUnicode_CheckExact(key) ? 0 : LENGTH_OF(keys);
        while (at < LENGTH_OF(keys) && PyUnicode_CompareWithASCIIString(key, keys[at]) != 0) {
            at++;
        }
        if (at == LENGTH_OF(keys)) {
            return 0;
        }
        values[at] = value;
    }
    return read_keys(query, values[1], values[2], values[0]);
}

static int read_filter(Query *query, PyObject *given)
{
    if (Py_TYPE(given) == fields.mask.type) {
        return read_keys(query, get_field(given, fields.layers), get_field(given, fields.mask),
                         get_field(given, fields.ignore));
    }
    if (PyDict_CheckExact(given)) {
        return read_dict(query, given);
    }
    return PyLong_CheckExact(given) ? read_mask(query, given) : read_layers(query, given);
}

/* Returns 0 if the query must go the long way. Otherwise the caches are up to date. */
static int open_query(Query *query, PyObject *scope, PyObject *filter)
{
    if (!place_of_grid || !PyTuple_Check(scope) || Py_SIZE(scope) != PART_COUNT) {
        return 0;
    }
    for (int i = 0; i < PART_COUNT; i++) {
        query->parts[i] = PyTuple_GetItem(scope, i);
    }
    PyObject **parts = query->parts, *kernel = get_field(parts[SPACE], fields.kernel);
    int is_ready = get_field(parts[REGISTRY], fields.closed) == Py_False && PySet_CheckExact(parts[NOTED]) &&
                   !PySet_Size(parts[NOTED]) && kernel && is_kernel(kernel) && !((Kernel *)kernel)->is_stepping &&
                   ((Kernel *)kernel)->world.settings;
    query->filter = (Filter){0};
    if (!is_ready || (filter != Py_None && !read_filter(query, filter))) {
        return 0;
    }
    query->filter.mask = query->filter.mask ? query->filter.mask : UINT32_MAX;
    query->world = &((Kernel *)kernel)->world;
    query->world->failed = 0;
    update_caches(query->world);
    return 1;
}

/* To make the hit may run the collector, whose finalizers can change the world. So it first holds all that it needs. */
static PyObject *hit_to_python(const Query *query, const Finding *finding)
{
    PyObject *bodies = get_field(query->parts[BODIES], fields.by_id), *key = PyLong_FromLongLong(finding->id);
    PyObject *state = key && bodies && PyDict_Check(bodies) ? PyDict_GetItemWithError(bodies, key) : NULL;
    int has_grid = state && PySet_Contains(query->parts[GRID_IDS], key) > 0;
    Py_XDECREF(key);
    PyObject *handle = get_field(state, body_fields.handle),
             *layers = get_field(query->parts[LAYERS], fields.by_number);
    PyObject *layer = handle && layers ? PyTuple_GetItem(layers, finding->layer) : NULL;
    if (!layer || PyErr_Occurred()) {
        return PyErr_Occurred() ? NULL : Py_NewRef(Py_False);
    }
    PyObject *held[] = {Py_NewRef(state), Py_NewRef(handle), Py_NewRef(layer)};
    PyObject *place = has_grid ? PyObject_CallFunctionObjArgs(place_of_grid, state, NULL) : NONE;
    PyObject *hit = place ? PyType_GenericAlloc(fields.body.type, 0) : NULL;
    int is_whole = hit && set_field(hit, fields.body, Py_NewRef(handle)) &&
                   set_field(hit, fields.layer, Py_NewRef(layer)) && set_field(hit, fields._place, Py_NewRef(place)) &&
                   set_field(hit, fields.distance, PyFloat_FromDouble(finding->distance)) &&
                   set_field(hit, fields.fraction, PyFloat_FromDouble(finding->fraction)) &&
                   set_field(hit, fields._row, PyBytes_FromStringAndSize((char *)&finding->row, sizeof(HitRow)));
    if (!is_whole) {
        Py_CLEAR(hit);
    }
    Py_XDECREF(place);
    for (int i = 0; i < LENGTH_OF(held); i++) {
        Py_DECREF(held[i]);
    }
    return hit;
}

/* It takes a scope, the start, the end and the filter. */
PyObject *ray_hit(PyObject *module, Arguments arguments, Py_ssize_t given)
{
    Query query;
    Vec start, end;
    if (given != 4 || !read_plain_point(arguments[1], &start) || !read_plain_point(arguments[2], &end) ||
        !open_query(&query, arguments[0], arguments[3])) {
        return Py_NewRef(Py_False);
    }
    World *world = query.world;
    Ray ray = ray_between(start, end);
    RayHit hit = cast_ray(world, &ray, query.filter);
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
    return hit_to_python(&query, &finding);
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

/* The one piece of a geometry that has been cast before, or NULL if it has several or is as thin as two resting
 * contacts. It raises nothing. */
static const PieceRow *plain_probe_of(const Query *query, PyObject *geometry, double resting)
{
    PyObject *key = PyLong_FromVoidPtr(geometry);
    PyObject *known = key ? PyDict_GetItem(query->parts[PROBES], key) : NULL;
    Py_XDECREF(key);
    Call call;
    begin_call(&call);
    call.failed = !known || !PyTuple_Check(known) || Py_SIZE(known) != 3;
    Pieces pieces = call.failed ? (Pieces){0} : take_pieces(&call, PyTuple_GetItem(known, 1));
    double thickness = call.failed ? 0 : take_number(&call, PyTuple_GetItem(known, 2));
    if (call.failed) {
        PyErr_Clear();
    }
    return !call.failed && pieces.count == 1 && thickness >= 2 * resting ? pieces.first : NULL;
}

/* It takes a scope, the geometry, the start, the end, the filter and the angle. */
PyObject *cast_hit(PyObject *module, Arguments arguments, Py_ssize_t given)
{
    Query query;
    Vec end;
    ProbeInput input = {.moves = 1, .first_only = 1};
    if (given != 6 || !read_plain_point(arguments[2], &input.position) || !read_plain_point(arguments[3], &end) ||
        !read_plain_number(arguments[5], &input.angle) || !open_query(&query, arguments[0], arguments[4]) ||
        !read_plain_number(query.parts[RESTING_METRES], &input.resting)) {
        return Py_NewRef(Py_False);
    }
    World *world = query.world;
    input.filter = query.filter;
    input.move = sub(end, input.position);
    input.resting *= world->settings->unit;
    const PieceRow *piece = plain_probe_of(&query, arguments[1], input.resting);
    if (!piece) {
        return Py_NewRef(Py_False);
    }
    ShapeHits hits = {0};
    cast_piece(world, &input, piece, &hits);
    int has_hit = hits.count && !world->failed;
    Finding finding = has_hit ? first_of_cast(&hits, &input) : (Finding){0};
    free(hits.block);
    return has_hit ? hit_to_python(&query, &finding) : unless_failed(world, NONE);
}
