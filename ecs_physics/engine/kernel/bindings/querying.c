/* The methods that cast rays and probes. */
#include "bindings/querying.h"

#include "bindings/kernel_type.h"
#include "queries/probe.h"
#include "queries/rays.h"

#define MOST_RAYS (1 << 26) /* In one fan. */

Items take_angles(Call *call, PyObject *object)
{
    Items angles = take_items(call, object, sizeof(double), READABLE);
    if (angles.count > MOST_RAYS) {
        refuse(call, PyExc_MemoryError, "there are too many rays");
    }
    return angles;
}

/* The arrays of `Hits`, in its order, each with a row for every ray. */
Results take_results(Call *call, PyObject *arrays, size_t ray_count)
{
    if (!PyTuple_Check(arrays) || PyTuple_Size(arrays) != 7) {
        refuse(call, PyExc_TypeError, "the hits must be a tuple of seven arrays");
        return (Results){0};
    }
    return (Results){
        .hit = take_array(call, PyTuple_GetItem(arrays, 0), 1, ray_count, WRITABLE),
        .entity = take_array(call, PyTuple_GetItem(arrays, 1), sizeof(int64_t), ray_count, WRITABLE),
        .layer = take_array(call, PyTuple_GetItem(arrays, 2), sizeof(int64_t), ray_count, WRITABLE),
        .point = take_array(call, PyTuple_GetItem(arrays, 3), sizeof(Vec), ray_count, WRITABLE),
        .normal = take_array(call, PyTuple_GetItem(arrays, 4), sizeof(Vec), ray_count, WRITABLE),
        .distance = take_array(call, PyTuple_GetItem(arrays, 5), sizeof(double), ray_count, WRITABLE),
        .fraction = take_array(call, PyTuple_GetItem(arrays, 6), sizeof(double), ray_count, WRITABLE),
    };
}

static PyObject *ray_hit_to_python(const Ray *ray, const RayHit *hit)
{
    Vec point = point_at(ray, hit->distance);
    int64_t names[] = {hit->id, hit->part, hit->layer};
    double reals[] = {point.x, point.y, hit->normal.x, hit->normal.y, hit->distance, fraction_of(ray, hit)};
    return tuple_of(names, LENGTH_OF(names), reals, LENGTH_OF(reals));
}

PyObject *kernel_raycast(Kernel *kernel, Call *call, Arguments arguments)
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
    return unless_failed(world, hit.id ? ray_hit_to_python(&ray, &hit) : NONE);
}

PyObject *kernel_raycast_all(Kernel *kernel, Call *call, Arguments arguments)
{
    World *world = &kernel->world;
    Vec start = take_vector(call, arguments[0]);
    Vec end = take_vector(call, arguments[1]);
    Filter filter = take_filter(call, arguments[2], arguments[3]);
    if (call->failed) {
        return NULL;
    }
    update_caches(world);
    Ray ray = ray_between(start, end);
    RayHits hits = {0};
    cast_through_all(world, &ray, filter, &hits);
    PyObject *list = PyList_New(0);
    for (int i = 0; list && i < hits.count; i++) {
        list = appended(list, ray_hit_to_python(&ray, &hits.items[i]));
    }
    free(hits.block);
    return unless_failed(world, list);
}

PyObject *kernel_raycast_many(Kernel *kernel, Call *call, Arguments arguments)
{
    World *world = &kernel->world;
    Items starts = take_items(call, arguments[0], sizeof(Vec), READABLE);
    const Vec *ends = take_array(call, arguments[1], sizeof(Vec), starts.count, READABLE);
    Filter filter = take_filter(call, arguments[2], arguments[3]);
    Results results = take_results(call, arguments[4], starts.count);
    if (call->failed) {
        return NULL;
    }
    update_caches(world);
    cast_batch(world, starts.data, ends, starts.count, filter, &results);
    return unless_failed(world, NONE);
}

static int are_within_limit(const double *numbers, size_t count)
{
    int are_within = 1;
    for (size_t i = 0; i < count; i++) {
        are_within &= fabs(numbers[i]) <= LIMIT;
    }
    return are_within;
}

PyObject *kernel_scan(Kernel *kernel, Call *call, Arguments arguments)
{
    World *world = &kernel->world;
    Vec origin = take_vector(call, arguments[0]);
    Items angles = take_angles(call, arguments[1]);
    double range = take_number(call, arguments[2]);
    Filter filter = take_filter(call, arguments[3], arguments[4]);
    Results results = take_results(call, arguments[5], angles.count);
    if (call->failed) {
        return NULL;
    }
    if (!are_within_limit(angles.data, angles.count)) {
        return Py_NewRef(Py_False);
    }
    update_caches(world);
    cast_fan(world, origin, angles.data, (int)angles.count, range, filter, &results);
    return unless_failed(world, Py_NewRef(Py_True));
}

PyObject *kernel_scan_many(Kernel *kernel, Call *call, Arguments arguments)
{
    Items angles = take_angles(call, arguments[2]);
    Items ignored = take_items(call, arguments[5], sizeof(int64_t), READABLE);
    size_t ray_count = 0;
    if (__builtin_mul_overflow(ignored.count, angles.count, &ray_count)) {
        refuse(call, PyExc_MemoryError, "there are too many rays");
    }
    const Vec *origins = take_array(call, arguments[0], sizeof(Vec), ignored.count, READABLE);
    const double *headings = take_array(call, arguments[1], sizeof(double), ignored.count, READABLE);
    double range = take_number(call, arguments[3]);
    uint32_t mask = (uint32_t)take_integer(call, arguments[4]);
    double *distances = take_array(call, arguments[6], sizeof(double), ray_count, WRITABLE);
    if (call->failed) {
        return NULL;
    }
    World *world = &kernel->world;
    cast_fans(world, origins, headings, ignored.data, ignored.count, angles.data, (int)angles.count, range, mask,
              distances);
    return unless_failed(world, NONE);
}

static PyObject *shape_hit_to_python(const ShapeHit *hit)
{
    double reals[] = {hit->measure, hit->gap, hit->point.x, hit->point.y, hit->normal.x, hit->normal.y};
    return tuple_of(hit->names, LENGTH_OF(hit->names), reals, LENGTH_OF(reals));
}

/* The list of what a probe hits. */
static PyObject *probe_hits(World *world, const ProbeInput *input, Pieces pieces)
{
    ShapeHits hits = {0};
    update_caches(world);
    run_probe(world, input, pieces.first, pieces.count, &hits);
    PyObject *list = PyList_New(0);
    for (int i = 0; list && i < hits.count; i++) {
        list = appended(list, shape_hit_to_python(&hits.items[i]));
    }
    free(hits.block);
    return unless_failed(world, list);
}

PyObject *kernel_near(Kernel *kernel, Call *call, Arguments arguments)
{
    Pieces pieces = take_pieces(call, arguments[0]);
    ProbeInput input = {
        .position = take_vector(call, arguments[1]),
        .angle = take_number(call, arguments[2]),
        .reach = take_number(call, arguments[3]),
        .filter = take_filter(call, arguments[4], arguments[5]),
        .first_only = take_flag(call, arguments[6]),
    };
    return call->failed ? NULL : probe_hits(&kernel->world, &input, pieces);
}

PyObject *kernel_sweep(Kernel *kernel, Call *call, Arguments arguments)
{
    Pieces pieces = take_pieces(call, arguments[0]);
    ProbeInput input = {
        .moves = 1,
        .position = take_vector(call, arguments[1]),
        .angle = take_number(call, arguments[2]),
        .move = take_vector(call, arguments[3]),
        .filter = take_filter(call, arguments[4], arguments[5]),
        .first_only = take_flag(call, arguments[6]),
        .resting = take_number(call, arguments[7]),
    };
    return call->failed ? NULL : probe_hits(&kernel->world, &input, pieces);
}
