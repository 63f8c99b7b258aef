/* What single rays, batches and fans share. Every route ends in `ray_meets`, so all give the same answer. */
#ifndef ECS_PHYSICS_RAYS_H
#define ECS_PHYSICS_RAYS_H

#include "kernel.h"

typedef struct {
    Vec start, end, direction;
    double length;
} Ray;

/* The nearest hit so far. With no body, it is a miss at the ray's length. */
typedef struct {
    double distance, slack, opposition;
    Vec normal;
    const cpBody *body;
    uintptr_t id;
    unsigned int layer_bit;
    int part;
} RayHit;

/* The arrays of `Hits`, in its order. */
typedef struct {
    Py_buffer views[7];
    size_t count;
} Results;

static inline Ray ray_between(Vec start, Vec end)
{
    Vec span = sub(end, start);
    double length = sqrt(dot(span, span));
    return (Ray){start, end, length > 0 ? over(span, length) : vec(0, 0), length};
}

/* Field by field, because zeroing the whole of it takes as long as a ray in a fan does. */
static inline void start_search(RayHit *best, const Ray *ray)
{
    best->distance = ray->length;
    best->normal = vec(0, 0);
    best->body = NULL;
}

/* How far a box must grow so that rounding cannot hide a shape from a ray within `region`. */
static inline double margin_in(cpBB region) { return 1e-10 * (1 + box_magnitude(region)); }

/* ray_piece.c */
int precedes(const RayHit *a, const RayHit *b);
void ray_meets(const Ray *ray, const Placed *placed, int may_start_within, RayHit *best);

/* rays.c */
RayHit cast_in_tree(const Kernel *kernel, const Ray *ray, cpShapeFilter filter);
int gather_if_few(const Kernel *kernel, cpBB region, size_t most_shapes, cpShapeFilter filter, List *shapes);
int take_results(PyObject *arrays, size_t count, Results *results);
void release_results(Results *results);
void write_result(const Kernel *kernel, Results *results, size_t i, const Ray *ray, const RayHit *hit);

#endif
