/* What single rays, batches and fans share. The twin has only single rays, and the rest are shortcuts. Every route ends
 * in the arithmetic of `ray_piece.h`, so all give the same answer. */
#pragma once

#include "queries/queries.h"

/* In metres, the bounds on how far a search learns to look at first. */
#define SHORTEST_LOOK 0.1
#define LONGEST_LOOK 1e4

#define MOST_CROWDING 64 /* The items in a cell of a grid, on average over all that are filed. */

typedef struct {
    Vec start, end;
    Vec direction; /* Of length 1, or zero if the ray has no length. */
    double length;
} Ray;

/* The nearest hit so far. With an id of 0, it is a miss at the ray's length. */
typedef struct {
    double distance;
    double slack;      /* Another distance that is within this is a tie. */
    double opposition; /* How squarely the surface is met: -normal . direction, or STARTS_INSIDE. */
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
    return (Ray){
        .start = start, .end = end, .direction = length > 0 ? over(span, length) : vec(0, 0), .length = length};
}

INLINE Vec point_at(const Ray *ray, double distance)
{
    return distance == ray->length ? ray->end : add(ray->start, times(ray->direction, distance));
}

INLINE double fraction_of(const Ray *ray, const RayHit *hit)
{
    if (!hit->id) {
        return 1;
    }
    return ray->length > 0 ? hit->distance / ray->length : 0;
}

/* From its centre, a box reaches as far to either side of a ray as the dot product of this with half of its size. */
INLINE Vec spread_of(const Ray *ray)
{
    return vec(fabs(ray->direction.y), fabs(ray->direction.x));
}

/* Makes a hit a miss. It goes field by field, because zeroing the whole of it takes as long as a ray in a fan does. */
INLINE void clear_hit(RayHit *hit, const Ray *ray)
{
    hit->distance = ray->length;
    hit->normal = vec(0, 0);
    hit->id = 0;
}

INLINE void start_beam(Beam *beam, Ray ray, int64_t ignored)
{
    beam->ray = ray;
    beam->ignored = ignored;
    clear_hit(&beam->best, &ray);
}

INLINE void write_result(const World *world, const Results *results, size_t i, const Beam *beam)
{
    const RayHit *hit = &beam->best;
    ASSERT(!(hit->distance < 0 || hit->distance > beam->ray.length));
    results->hit[i] = hit->id != 0;
    results->entity[i] = hit->id ? world->notes.items[hit->body].entity : 0;
    results->layer[i] = hit->id ? hit->layer : 0;
    results->point[i] = point_at(&beam->ray, hit->distance);
    results->normal[i] = hit->normal;
    results->distance[i] = hit->distance;
    results->fraction[i] = fraction_of(&beam->ray, hit);
}

/* For the counts of a grid's cells. Clusters that lie far apart crowd into a few cells, where a tree does better. */
INLINE int is_too_crowded(const int *counts, size_t cell_count, size_t total)
{
    double sum_of_squares = 0;
    for (size_t cell = 0; cell < cell_count; cell++) {
        sum_of_squares += (double)counts[cell] * counts[cell];
    }
    return sum_of_squares > MOST_CROWDING * (double)total;
}

/* ray_piece.c */
int hit_precedes(const RayHit *a, const RayHit *b);
void cast_at_piece(const Ray *ray, const PlacedPiece *placed, int may_start_within, RayHit *best);

/* rays.c */
int clip_ray(const Ray *ray, Box box, double *enter, double *leave);
void cast_in_trees(World *world, Beam *beam, double from, Filter filter);
RayHit cast_ray(World *world, const Ray *ray, Filter filter);
void cast_through_all(World *world, const Ray *ray, Filter filter, RayHits *hits);

/* terrain_edges.c */
int list_terrain_edges(World *world);

/* terrain.c */
Filter prepare_terrain(World *world, size_t rays, Filter filter);

/* terrain_rays.c */
#define WAVE_SIZE 256 /* It takes this many beams at a time, and fewer cost more each. */
void cast_at_terrain(World *world, Beam *beams, int count, Filter filter);

/* ray_grid.c */
int build_ray_grid(World *world, RayGrid *grid, Box region, double margin);
void walk_ray_grid(const RayGrid *grid, const Ray *ray, Filter filter, RayHit *best);
Filter prepare_kept_grids(World *world, size_t queries, Box region, Filter filter);
void cast_in_kept_grids(const World *world, Beam *beam, Filter filter);
void find_in_kept_grids(World *world, Box box, Filter filter);

/* ray_batch.c */
void cast_batch(World *world, const Vec *starts, const Vec *ends, size_t count, Filter filter, const Results *results);

/* scans.c */
void cast_fan(World *world, Vec origin, const double *angles, int count, double range, Filter filter,
              const Results *results);
void cast_fans(World *world, const Vec *origins, const double *headings, const int64_t *ignored, size_t poses,
               const double *angles, int rays, double range, uint32_t mask, double *distances);
