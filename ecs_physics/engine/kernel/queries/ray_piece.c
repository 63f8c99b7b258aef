/* One ray against one convex piece, in the body's frame.
 *
 * Only the geometry's true outline can be hit, never a seam, and all that is within the slack touches. So a ray hits
 * a surface that it ends on, cannot slip through a corner, and may come from far away. */
#include "queries/ray_piece.h"

typedef enum { OUTSIDE, ON_SURFACE, INSIDE } Place;

/* A ray along a line's own axis meets it end-on. */
static void cross_tip(Cast *cast, const Edge *line)
{
    Vec a = sub(line->a, cast->start), b = sub(line->b, cast->start);
    if (most(fabs(cross(cast->direction, a)), fabs(cross(cast->direction, b))) <= cast->slack &&
        dot(cast->direction, a) > 0) {
        offer(cast, dot(cast->direction, a), negated(cast->direction));
    }
}

static int touches(const Edge *edge, Vec point, double slack)
{
    Vec gap = from_segment(point, edge->a, edge->b);
    return dot(gap, gap) <= 4 * slack * slack;
}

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
        if (touches(outline_edge(piece, i), point, slack)) {
            return ON_SURFACE;
        }
    }
    return has_seams(piece) && height <= slack / 16 ? INSIDE : OUTSIDE;
}

/* Heading in means entering every edge at the start or, as at a hollow corner, being inside a little further on. */
static void leave_surface(Cast *cast, const PieceRow *piece)
{
    int enters_all = 1;
    for (int i = 0; i < outline_count(piece); i++) {
        const Edge *edge = outline_edge(piece, i);
        if (!touches(edge, cast->start, cast->slack)) {
            continue;
        }
        if (dot(edge->normal, cast->direction) < -RAY_PARALLEL) {
            offer(cast, 0, edge->normal);
        } else {
            enters_all = 0;
        }
    }
    Vec further = add(cast->start, times(cast->direction, 1e4 * cast->slack));
    if (!enters_all && place_in_polygon(piece, further, cast->slack) != INSIDE) {
        cast->distance = INFINITY;
    }
}

static void cast_at_polygon(Cast *cast, const PieceRow *piece, int may_start_within)
{
    Place place = may_start_within ? place_in_polygon(piece, cast->start, cast->slack) : OUTSIDE;
    if (place == INSIDE) {
        cast->distance = 0;
    } else if (place == ON_SURFACE) {
        leave_surface(cast, piece);
    } else {
        for (int i = 0, count = outline_count(piece); i < count; i++) {
            const Edge *edge = outline_edge(piece, i);
            cross_edge(cast, edge->a, edge->b, edge->normal);
        }
    }
}

/* A disc, a capsule or a line. A line has no inside, so a ray that starts on one cannot head in. */
static void cast_at_rounded(Cast *cast, const PieceRow *piece, int may_start_within)
{
    const Edge *core = side_of(piece, 0);
    double radius = piece->radius;
    if (may_start_within) {
        Vec gap = from_segment(cast->start, core->a, core->b);
        double distance = sqrt(dot(gap, gap));
        if (distance < radius - cast->slack) {
            cast->distance = 0;
        } else if (distance <= radius + cast->slack && radius > 0 &&
                   dot(gap, cast->direction) < -RAY_PARALLEL * distance) {
            offer(cast, 0, over(gap, distance));
        }
        if (distance <= radius + cast->slack) {
            return;
        }
    }
    for (int i = 0; i < piece->corner_count; i++) {
        const Edge *side = side_of(piece, i);
        Vec out = times(side->normal, radius);
        if (piece->corner_count == 2) {
            cross_edge(cast, add(side->a, out), add(side->b, out), side->normal);
        }
        if (radius > 0) {
            cross_circle(cast, side->a, radius);
        } else {
            cross_tip(cast, side);
        }
    }
}

/* Of hits that are equally near: the oldest body, its first part, and then the surface met most squarely. */
int precedes(const RayHit *a, const RayHit *b)
{
    if (fabs(a->distance - b->distance) > most(a->slack, b->slack)) {
        return a->distance < b->distance;
    }
    if (a->id != b->id) {
        return a->id < b->id;
    }
    if (a->part != b->part) {
        return a->part < b->part;
    }
    return face_precedes((Face){a->opposition, a->normal, a->distance}, (Face){b->opposition, b->normal, b->distance});
}

void ray_meets(const Ray *ray, const Placed *placed, int may_start_within, RayHit *best)
{
    Cast cast = cast_from(ray->start, placed);
    aim_cast(&cast, ray, placed);
    if (placed->piece->corner_count > 2) {
        cast_at_polygon(&cast, placed->piece, may_start_within);
    } else {
        cast_at_rounded(&cast, placed->piece, may_start_within);
    }
    keep_if_best(&cast, ray, placed, best);
}

/* Whether a point of a piece's frame is neither in the piece nor on its surface. */
int starts_outside(const PieceRow *piece, Vec start, double slack)
{
    if (piece->corner_count > 2) {
        return place_in_polygon(piece, start, slack) == OUTSIDE;
    }
    Vec gap = from_segment(start, side_of(piece, 0)->a, side_of(piece, 0)->b);
    return sqrt(dot(gap, gap)) > piece->radius + slack;
}
