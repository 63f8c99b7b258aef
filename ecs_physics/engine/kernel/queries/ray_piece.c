/* One ray against one convex piece, in the body's frame.
 *
 * Only the geometry's true outline can be hit, never a seam, and all that is within the slack touches. So a ray hits
 * a surface that it ends on, cannot slip through a corner, and may come from far away. A ray that starts inside hits at
 * once, with a normal of zero. One that starts on the surface hits only if it heads in. */
#include "queries/ray_piece.h"

typedef enum { OUTSIDE, ON_SURFACE, INSIDE } Place;

/* A ray along a line's own axis meets it end-on. */
static void cross_tip(LocalRay *ray, const Edge *line)
{
    Vec a = sub(line->a, ray->start), b = sub(line->b, ray->start);
    int is_on_axis = most(fabs(cross(ray->direction, a)), fabs(cross(ray->direction, b))) <= ray->slack;
    if (is_on_axis && dot(ray->direction, a) > 0) {
        offer_hit(ray, dot(ray->direction, a), negated(ray->direction));
    }
}

/* That is within two slacks, since a point that is within one of two sides can be further from their corner. */
static int is_on_edge(const Edge *edge, Vec point, double slack)
{
    Vec gap = from_segment(point, edge->a, edge->b);
    return dot(gap, gap) <= 4 * slack * slack;
}

/* A point on a seam is inside. */
static Place place_in_polygon(const PieceRow *piece, Vec point, double slack)
{
    double height = -INFINITY;
    for (int i = 0; i < piece->corner_count; i++) {
        const Edge *side = side_of(piece, i);
        height = most(height, dot(side->normal, sub(point, side->a)));
        if (height > slack) {
            return OUTSIDE;
        }
    }
    if (height < -slack) {
        return INSIDE;
    }
    for (int i = 0; i < outline_count(piece); i++) {
        if (is_on_edge(outline_edge(piece, i), point, slack)) {
            return ON_SURFACE;
        }
    }
    return has_seams(piece) && height <= SEAM_SLACKS * slack ? INSIDE : OUTSIDE;
}

/* Heading in means entering every edge at the start or, as at a hollow corner, being inside a little further on. */
static void leave_surface(LocalRay *ray, const PieceRow *piece)
{
    int enters_all = 1;
    for (int i = 0; i < outline_count(piece); i++) {
        const Edge *edge = outline_edge(piece, i);
        if (!is_on_edge(edge, ray->start, ray->slack)) {
            continue;
        }
        if (dot(edge->normal, ray->direction) < -RAY_PARALLEL) {
            offer_hit(ray, 0, edge->normal);
        } else {
            enters_all = 0;
        }
    }
    Vec further = add(ray->start, times(ray->direction, LOOK_AHEAD_SLACKS * ray->slack));
    if (!enters_all && place_in_polygon(piece, further, ray->slack) != INSIDE) {
        ray->distance = INFINITY;
    }
}

static void cast_at_polygon(LocalRay *ray, const PieceRow *piece, int may_start_within)
{
    Place place = may_start_within ? place_in_polygon(piece, ray->start, ray->slack) : OUTSIDE;
    if (place == INSIDE) {
        ray->distance = 0;
    } else if (place == ON_SURFACE) {
        leave_surface(ray, piece);
    } else {
        for (int i = 0, count = outline_count(piece); i < count; i++) {
            const Edge *edge = outline_edge(piece, i);
            cross_edge(ray, edge->a, edge->b, edge->normal);
        }
    }
}

/* A disc, a capsule or a line. A line has no inside, so a ray that starts on one cannot head in. */
static void cast_at_rounded(LocalRay *ray, const PieceRow *piece, int may_start_within)
{
    double radius = piece->radius;
    if (may_start_within) {
        Vec gap = from_segment(ray->start, side_of(piece, 0)->a, side_of(piece, 0)->b);
        double distance = length_of(gap);
        if (distance < radius - ray->slack) {
            ray->distance = 0;
            return;
        }
        if (distance <= radius + ray->slack) {
            int heads_in = radius > 0 && dot(gap, ray->direction) < -RAY_PARALLEL * distance;
            if (heads_in) {
                offer_hit(ray, 0, over(gap, distance));
            }
            return;
        }
    }
    for (int i = 0; i < piece->corner_count; i++) {
        const Edge *side = side_of(piece, i);
        if (piece->corner_count == 2) {
            Vec out = times(side->normal, radius);
            cross_edge(ray, add(side->a, out), add(side->b, out), side->normal);
        }
        if (radius > 0) {
            cross_circle(ray, side->a, radius);
        } else {
            cross_tip(ray, side);
        }
    }
}

INLINE Face face_of(const RayHit *hit)
{
    return (Face){.opposition = hit->opposition, .normal = hit->normal, .distance = hit->distance};
}

/* Of hits that are equally near: the oldest body, its first part, and then the surface met most squarely. */
int hit_precedes(const RayHit *a, const RayHit *b)
{
    ASSERT(a->id && b->id);
    if (fabs(a->distance - b->distance) > most(a->slack, b->slack)) {
        return a->distance < b->distance;
    }
    if (a->id != b->id) {
        return a->id < b->id;
    }
    if (a->part != b->part) {
        return a->part < b->part;
    }
    return face_precedes(face_of(a), face_of(b));
}

/* Betters a hit with one piece. A caller that knows the start to be outside the piece saves the test of that. */
void cast_at_piece(const Ray *ray, const PlacedPiece *placed, int may_start_within, RayHit *best)
{
    LocalRay local = local_ray_from(ray->start, placed);
    aim_ray(&local, ray, placed);
    if (placed->piece->corner_count > 2) {
        cast_at_polygon(&local, placed->piece, may_start_within);
    } else {
        cast_at_rounded(&local, placed->piece, may_start_within);
    }
    keep_if_best(&local, ray, placed, best);
}

/* Whether a point of a piece's frame is neither in the piece nor on its surface. */
int starts_outside(const PieceRow *piece, Vec start, double slack)
{
    if (piece->corner_count > 2) {
        return place_in_polygon(piece, start, slack) == OUTSIDE;
    }
    return length_of(from_segment(start, side_of(piece, 0)->a, side_of(piece, 0)->b)) > piece->radius + slack;
}
