/* Single rays through pymunk's tree, and the arrays that batches fill.
 *
 * Pymunk is asked with a slightly thick ray, which never misses what the thin one hits. Its answers are candidates. */
#include "rays.h"

typedef struct {
    const Ray *ray;
    const cpShape *tried;
    RayHit best;
    List all;
} Search;

/* Pymunk skips a face that a ray closes on by under 1e-5, and its error on corners grows with the length. */
static double thickness_of(const Ray *ray) { return 2e-5 + 2e-7 * ray->length + 1e-11 * magnitude(ray->start); }

static Vec point_at(const Ray *ray, double distance)
{
    return distance == ray->length ? ray->end : add(ray->start, times(ray->direction, distance));
}

static double fraction_of(const Ray *ray, const RayHit *hit)
{
    return !hit->body ? 1 : ray->length > 0 ? hit->distance / ray->length : 0;
}

static void try_shape(cpShape *shape, void *data)
{
    Search *search = data;
    if (shape == search->tried) return;
    Placed placed = placed_of(shape);
    ray_meets(search->ray, &placed, 1, &search->best);
}

static void try_crossed(cpShape *shape, cpVect point, cpVect normal, double share, void *search) { try_shape(shape, search); }

RayHit cast_in_tree(const Kernel *kernel, const Ray *ray, cpShapeFilter filter)
{
    Search search = {ray};
    start_search(&search.best, ray);
    double thickness = thickness_of(ray);
    cpSegmentQueryInfo first;
    cpShape *shape = cpSpaceSegmentQueryFirst(kernel->space, ray->start, ray->end, thickness, filter, &first);
    if (!shape) return search.best;
    try_shape(shape, &search);
    search.tried = shape;
    if (search.best.body) {
        /* Whatever is as near lies between the thick ray's hit and the thin one's. */
        cpBB between = box_joined(box_at(point_at(ray, first.alpha * ray->length)), box_at(point_at(ray, search.best.distance)));
        cpSpaceBBQuery(kernel->space, box_grown(between, thickness), filter, try_shape, &search);
    } else {
        cpSpaceSegmentQuery(kernel->space, ray->start, ray->end, thickness, filter, try_crossed, &search);
    }
    return search.best;
}

/* Gets the shapes in a region, unless there are too many for that to pay. Merely to count a large world's would cost
 * more than a few rays through the tree, so a small box in the middle is counted first. */
int gather_if_few(const Kernel *kernel, cpBB region, size_t most_shapes, cpShapeFilter filter, List *shapes)
{
    Vec middle = vec((region.l + region.r) / 2, (region.b + region.t) / 2);
    Vec half = vec((region.r - region.l) / 32, (region.t - region.b) / 32);
    cpBB sample = {middle.x - half.x, middle.y - half.y, middle.x + half.x, middle.y + half.y};
    return shapes_in(kernel, sample, filter, shapes) && shapes->count <= 4 + most_shapes / 128 &&
           shapes_in(kernel, region, filter, shapes) && shapes->count <= most_shapes;
}

static PyObject *hit_to_python(const Ray *ray, const RayHit *hit)
{
    Vec point = point_at(ray, hit->distance);
    return tuple_of((int64_t[]){(int64_t)hit->id, hit->part, layer_number(hit->layer_bit)}, 3,
                    (double[]){point.x, point.y, hit->normal.x, hit->normal.y, hit->distance, fraction_of(ray, hit)}, 6);
}

PyObject *kernel_raycast(Kernel *kernel, PyObject *const *arguments, Py_ssize_t count)
{
    Vec start, end;
    cpShapeFilter filter;
    if (count != 4) return PyErr_Format(PyExc_TypeError, "raycast takes 4 arguments");
    if (!take_plain_point(arguments[0], &start) || !take_plain_point(arguments[1], &end)) Py_RETURN_FALSE;
    if (!is_open(kernel) || !take_filter(arguments[2], arguments[3], &filter)) return NULL;
    Ray ray = ray_between(start, end);
    RayHit hit = cast_in_tree(kernel, &ray, filter);
    if (!hit.body) Py_RETURN_NONE;
    return hit_to_python(&ray, &hit);
}

typedef struct {
    RayHit hit;
    const Ray *ray;
} Listed;

static void list_crossed(cpShape *shape, cpVect point, cpVect normal, double share, void *data)
{
    Search *search = data;
    start_search(&search->best, search->ray);
    try_shape(shape, search);
    Listed *listed = search->best.body ? list_push(&search->all, sizeof *listed) : NULL;
    if (listed) *listed = (Listed){search->best, search->ray};
}

static int by_distance(const void *a, const void *b)
{
    double first = ((const Listed *)a)->hit.distance, second = ((const Listed *)b)->hit.distance;
    return (first > second) - (first < second);
}

static PyObject *listed_to_python(const void *item) { return hit_to_python(((const Listed *)item)->ray, &((const Listed *)item)->hit); }

METHOD(raycast_all)
{
    Vec start, end;
    PyObject *mask, *ignored;
    cpShapeFilter filter;
    if (!PyArg_ParseTuple(arguments, "(dd)(dd)OO", &start.x, &start.y, &end.x, &end.y, &mask, &ignored) ||
        !is_open(kernel) || !take_filter(mask, ignored, &filter))
        return NULL;
    Ray ray = ray_between(start, end);
    Search search = {&ray};
    cpSpaceSegmentQuery(kernel->space, start, end, thickness_of(&ray), filter, list_crossed, &search);
    Listed *all = search.all.items;
    if (search.all.count) qsort(all, search.all.count, sizeof *all, by_distance);
    /* Ties within a slack are no total order, which qsort needs, so they are settled afterwards. */
    for (size_t i = 1; i < search.all.count; i++) {
        Listed moving = all[i];
        size_t j = i;
        for (; j > 0 && precedes(&moving.hit, &all[j - 1].hit); j--) all[j] = all[j - 1];
        all[j] = moving;
    }
    PyObject *result = list_to_python(&search.all, sizeof *all, listed_to_python);
    free(all);
    return result;
}

static const struct { const char *formats; size_t item_size, width; } COLUMNS[7] = {
    {"?", 1, 1}, {"lq", 8, 1}, {"lq", 8, 1}, {"d", 8, 2}, {"d", 8, 2}, {"d", 8, 1}, {"d", 8, 1},
};

void release_results(Results *results)
{
    for (int i = 0; i < 7; i++)
        if (results->views[i].obj) PyBuffer_Release(&results->views[i]);
}

int take_results(PyObject *arrays, size_t count, Results *results)
{
    *results = (Results){.count = count};
    for (int i = 0; i < 7; i++) {
        PyObject *array = PyTuple_GetItem(arrays, i);
        int taken = array && take_buffer(array, &results->views[i], COLUMNS[i].formats, COLUMNS[i].item_size, 1);
        if (taken && (size_t)results->views[i].len == count * COLUMNS[i].item_size * COLUMNS[i].width) continue;
        if (taken) PyErr_SetString(PyExc_ValueError, "a result array does not fit the rays");
        release_results(results);
        return 0;
    }
    return 1;
}

void write_result(const Kernel *kernel, Results *results, size_t i, const Ray *ray, const RayHit *hit)
{
    const Py_buffer *views = results->views;
    ((unsigned char *)views[0].buf)[i] = hit->body != NULL;
    ((int64_t *)views[1].buf)[i] = hit->body ? row_of(kernel, hit->body)->entity : 0;
    ((int64_t *)views[2].buf)[i] = hit->body ? layer_number(hit->layer_bit) : 0;
    ((Vec *)views[3].buf)[i] = point_at(ray, hit->distance);
    ((Vec *)views[4].buf)[i] = hit->normal;
    ((double *)views[5].buf)[i] = hit->distance;
    ((double *)views[6].buf)[i] = fraction_of(ray, hit);
}
