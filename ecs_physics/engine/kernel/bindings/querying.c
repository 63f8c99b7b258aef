/* The methods that cast rays and probes. */
#include "bindings/bindings.h"

#include "queries/probe.h"
#include "queries/rays.h"

#define COLUMN_COUNT 7
#define MOST_RAYS (1 << 26) /* In one fan. */

static PyObject *ray_hit_to_python(const Ray *ray, const RayHit *hit)
{
    Vec point = point_at(ray, hit->distance);
    return tuple_of((int64_t[]){hit->id, hit->part, hit->layer}, 3,
                    (double[]){point.x, point.y, hit->normal.x, hit->normal.y, hit->distance, fraction_of(ray, hit)},
                    6);
}

METHOD(raycast)
{
    World *world = &kernel->world;
    PyObject *from, *to;
    Vec start, end;
    Filter filter;
    if (!parse(kernel, ARGUMENTS, "OOf", &from, &to, &filter)) {
        return NULL;
    }
    if (!take_plain_point(from, &start) || !take_plain_point(to, &end)) {
        return Py_NewRef(Py_False);
    }
    update_caches(world);
    Ray ray = ray_between(start, end);
    RayHit hit = cast_ray(world, &ray, filter);
    return unless_failed(world, hit.id ? ray_hit_to_python(&ray, &hit) : NONE);
}

METHOD(raycast_all)
{
    World *world = &kernel->world;
    Vec start, end;
    Filter filter;
    RayHits hits = {0};
    if (!parse(kernel, ARGUMENTS, "vvf", &start, &end, &filter)) {
        return NULL;
    }
    update_caches(world);
    Ray ray = ray_between(start, end);
    cast_through_all(world, &ray, filter, &hits);
    int failed = world->failed;
    PyObject *list = PyList_New(0);
    EACH(hit, hits) {
        if (!append_new(list, list ? ray_hit_to_python(&ray, hit) : NULL)) {
            Py_CLEAR(list);
        }
    }
    free(hits.block);
    world->failed = failed;
    return unless_failed(world, list);
}

static void release_all(Py_buffer *views, int count)
{
    while (count--) {
        PyBuffer_Release(views + count);
    }
}

/* The arrays of `Hits`, in its order, each with a row for every ray. */
static int take_results(PyObject *arrays, size_t rays, Py_buffer *views, Results *results)
{
    static const size_t SIZES[COLUMN_COUNT] = {1, 8, 8, sizeof(Vec), sizeof(Vec), 8, 8};
    for (int i = 0; i < COLUMN_COUNT; i++) {
        PyObject *array = PyTuple_GetItem(arrays, i);
        int taken = array && take_buffer(array, views + i, SIZES[i], 1);
        if (taken && (size_t)views[i].len == rays * SIZES[i]) {
            continue;
        }
        if (taken) {
            PyErr_SetString(PyExc_ValueError, "a result array does not fit the rays");
        }
        release_all(views, i + taken);
        return 0;
    }
    *results =
        (Results){views[0].buf, views[1].buf, views[2].buf, views[3].buf, views[4].buf, views[5].buf, views[6].buf};
    return 1;
}

METHOD(raycast_many)
{
    World *world = &kernel->world;
    PyObject *start_array, *end_array, *arrays;
    Py_buffer starts, ends, views[COLUMN_COUNT];
    Filter filter;
    Results results;
    if (!parse(kernel, ARGUMENTS, "OOfO", &start_array, &end_array, &filter, &arrays) ||
        !take_buffer(start_array, &starts, sizeof(Vec), 0)) {
        return NULL;
    }
    size_t rays = (size_t)starts.len / sizeof(Vec);
    if (take_buffer(end_array, &ends, sizeof(Vec), 0)) {
        if (starts.len != ends.len) {
            PyErr_SetString(PyExc_ValueError, "the starts and the ends are not equally many points");
        } else if (take_results(arrays, rays, views, &results)) {
            update_caches(world);
            cast_batch(world, starts.buf, ends.buf, rays, filter, &results);
            release_all(views, COLUMN_COUNT);
        }
        PyBuffer_Release(&ends);
    }
    PyBuffer_Release(&starts);
    return unless_failed(world, NONE);
}

METHOD(scan)
{
    World *world = &kernel->world;
    PyObject *angle_array, *arrays;
    Py_buffer angles, views[COLUMN_COUNT];
    Vec origin;
    double range;
    Filter filter;
    Results results;
    if (!parse(kernel, ARGUMENTS, "vOdfO", &origin, &angle_array, &range, &filter, &arrays) ||
        !take_buffer(angle_array, &angles, 8, 0)) {
        return NULL;
    }
    size_t rays = (size_t)angles.len / 8;
    int valid = 1;
    for (size_t i = 0; i < rays; i++) {
        valid &= fabs(((double *)angles.buf)[i]) <= LIMIT;
    }
    world->failed = rays > MOST_RAYS;
    if (valid && !world->failed && take_results(arrays, rays, views, &results)) {
        update_caches(world);
        cast_fan(world, origin, angles.buf, (int)rays, range, filter, &results);
        release_all(views, COLUMN_COUNT);
    }
    PyBuffer_Release(&angles);
    return unless_failed(world, PyBool_FromLong(valid));
}

METHOD(scan_many)
{
    enum { ORIGINS, HEADINGS, ANGLES, IGNORED, DISTANCES, ARRAY_COUNT };

    World *world = &kernel->world;
    PyObject *arrays[ARRAY_COUNT];
    Py_buffer views[ARRAY_COUNT];
    double range;
    int64_t mask;
    int taken = 0;
    if (!parse(kernel, ARGUMENTS, "OOOdiOO", arrays + ORIGINS, arrays + HEADINGS, arrays + ANGLES, &range, &mask,
               arrays + IGNORED, arrays + DISTANCES)) {
        return NULL;
    }
    while (taken < ARRAY_COUNT &&
           take_buffer(arrays[taken], views + taken, taken == ORIGINS ? sizeof(Vec) : 8, taken == DISTANCES)) {
        taken++;
    }
    if (taken == ARRAY_COUNT) {
        size_t poses = (size_t)views[ORIGINS].len / sizeof(Vec), rays = (size_t)views[ANGLES].len / 8, all;
        if ((size_t)views[HEADINGS].len != 8 * poses || (size_t)views[IGNORED].len != 8 * poses ||
            __builtin_mul_overflow(poses, rays, &all) || (size_t)views[DISTANCES].len / 8 != all) {
            PyErr_SetString(PyExc_ValueError, "an array does not fit the origins");
        } else if (!(world->failed = rays > MOST_RAYS)) {
            cast_fans(world, views[ORIGINS].buf, views[HEADINGS].buf, views[IGNORED].buf, poses, views[ANGLES].buf,
                      (int)rays, range, (uint32_t)mask, views[DISTANCES].buf);
        }
    }
    release_all(views, taken);
    return unless_failed(world, NONE);
}

static PyObject *probe_to_python(World *world, PyObject *model, const ProbeInput *input)
{
    const PieceRow *first;
    int pieces = count_pieces(model, &first);
    if (pieces < 0) {
        return NULL;
    }
    ShapeHits hits = {0};
    update_caches(world);
    run_probe(world, input, first, pieces, &hits);
    int failed = world->failed;
    PyObject *list = PyList_New(0);
    EACH(hit, hits) {
        double reals[] = {hit->measure, hit->gap, hit->point.x, hit->point.y, hit->normal.x, hit->normal.y};
        if (!append_new(list, list ? tuple_of(hit->names, 6, reals, 6) : NULL)) {
            Py_CLEAR(list);
        }
    }
    free(hits.block);
    world->failed = failed;
    return unless_failed(world, list);
}

METHOD(near)
{
    ProbeInput in = {0};
    PyObject *model;
    if (!parse(kernel, ARGUMENTS, "Ovddfpdd", &model, &in.position, &in.angle, &in.reach, &in.filter, &in.first_only,
               &in.margin, &in.ahead)) {
        return NULL;
    }
    return probe_to_python(&kernel->world, model, &in);
}

METHOD(sweep)
{
    ProbeInput in = {.moves = 1};
    PyObject *model;
    if (!parse(kernel, ARGUMENTS, "Ovdvfpdddd", &model, &in.position, &in.angle, &in.move, &in.filter, &in.first_only,
               &in.resting, &in.skin, &in.margin, &in.ahead)) {
        return NULL;
    }
    return probe_to_python(&kernel->world, model, &in);
}
