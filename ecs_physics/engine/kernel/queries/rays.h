/* What single rays, batches and fans share. Every route ends in the arithmetic of `ray_piece.h`, so all give the same
 * answer. */
#pragma once

#include "queries/queries.h"

typedef struct {
    Vec start, end, direction;
    double length;
} Ray;

/* The nearest hit so far. With an id of 0, it is a miss at the ray's length. */
typedef struct {
    double distance, slack, opposition;
    Vec normal;
    int64_t id;
    int body, layer, part;
} RayHit;

typedef ARRAY(RayHit) RayHits;

/* A ray with its nearest hit so far. */
typedef struct {
    Ray ray;
    RayHit best;
    int64_t ignored; /* Through terrain, this stands in for the filter's, since several scans go at once. */
} Beam;

/* The arrays of `Hits`. */
typedef struct {
    unsigned char *hit;
    int64_t *entity, *layer;
    Vec *point, *normal;
    double *distance, *fraction;
} Results;

INLINE Ray ray_between(Vec start, Vec end)
{
    Vec span = sub(end, start);
    double length = length_of(span);
    return (Ray){start, end, length > 0 ? over(span, length) : vec(0, 0), length};
}

INLINE Vec point_at(const Ray *ray, double distance)
{
    return distance == ray->length ? ray->end : add(ray->start, times(ray->direction, distance));
}

INLINE double fraction_of(const Ray *ray, const RayHit *hit)
{
    return !hit->id ? 1 : ray->length > 0 ? hit->distance / ray->length : 0;
}

/* Field by field, because zeroing the whole of it takes as long as a ray in a fan does. */
INLINE void start_search(RayHit *best, const Ray *ray)
{
    best->distance = ray->length;
    best->normal = vec(0, 0);
    best->id = 0;
}

INLINE void start_beam(Beam *beam, Ray ray, int64_t ignored)
{
    beam->ray = ray;
    beam->ignored = ignored;
    start_search(&beam->best, &ray);
}

INLINE void write_result(const World *world, const Results *results, size_t i, const Ray *ray, const RayHit *hit)
{
    results->hit[i] = hit->id != 0;
    results->entity[i] = hit->id ? world->notes.items[hit->body].entity : 0;
    results->layer[i] = hit->id ? hit->layer : 0;
    results->point[i] = point_at(ray, hit->distance);
    results->normal[i] = hit->normal;
    results->distance[i] = hit->distance;
    results->fraction[i] = fraction_of(ray, hit);
}

/* ray_piece.c */
int precedes(const RayHit *a, const RayHit *b);
void ray_meets(const Ray *ray, const Placed *placed, int may_start_within, RayHit *best);

/* rays.c */
int clip_ray(const Ray *ray, Box box, double *enter, double *leave);
void cast_in_trees(World *world, Beam *beam, double from, Filter filter);
RayHit cast_ray(World *world, const Ray *ray, Filter filter);
void cast_through_all(World *world, const Ray *ray, Filter filter, RayHits *hits);
int gather_if_few(World *world, Box region, size_t most_colliders, Filter filter);

/* terrain.c */
Filter prepare_terrain(World *world, size_t rays, Filter filter);

/* terrain_rays.c */
#define WAVE 256 /* It takes this many beams at a time, and fewer cost more each. */
void cast_at_terrain(World *world, Beam *beams, int count, Filter filter);

/* ray_batch.c */
void cast_batch(World *world, const Vec *starts, const Vec *ends, size_t count, Filter filter, const Results *results);

/* scans.c */
void cast_fan(World *world, Vec origin, const double *angles, int count, double range, Filter filter,
              const Results *results);
void cast_fans(World *world, const Vec *origins, const double *headings, const int64_t *ignored, size_t poses,
               const double *angles, int rays, double range, uint32_t mask, double *distances);
