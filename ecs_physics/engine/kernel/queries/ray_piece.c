/* One ray against one convex piece, in the body's frame.
 *
 * Only the geometry's true outline can be hit, never a seam, and all that is within the slack touches. So a ray hits
 * a surface that it ends on, cannot slip through a corner, and may come from far away. */
#include "queries/rays.h"

#define PARALLEL 1e-12
#define AS_SQUARE 1e-9 /* So that rounding does not pick the face where a ray meets a corner head-on. */

typedef struct {
    Vec start, direction;
    double slack;
    double distance; /* The answer, with the normal: infinite until something is hit. */
    Vec normal;
} Cast;

typedef enum { OUTSIDE, ON_SURFACE, INSIDE } Place;

static void offer(Cast *cast, double distance, Vec normal)
{
    if (distance < cast->distance - cast->slack ||
        (distance <= cast->distance + cast->slack && dot(normal, cast->direction) < dot(cast->normal, cast->direction) - AS_SQUARE)) {
        cast->distance = distance;
        cast->normal = normal;
    }
}

/* A ray that starts on the edge is left to `leave_surface`. */
static inline void cross_edge(Cast *cast, Vec a, Vec b, Vec normal)
{
    double closing = -dot(normal, cast->direction);
    a = sub(a, cast->start);
    b = sub(b, cast->start);
    double height = -dot(normal, a);
    /* One branch, where four would each be a coin toss. */
    if (!((closing > PARALLEL) & (height > cast->slack) & (cross(cast->direction, a) >= -cast->slack) &
          (cross(cast->direction, b) <= cast->slack)))
        return;
    /* A nearly parallel ray may cross the edge's line far from the edge. */
    double to_a = dot(cast->direction, a), to_b = dot(cast->direction, b);
    double distance = clamped(height / closing, least(to_a, to_b), most(to_a, to_b));
    if (distance >= 0) offer(cast, distance, normal);
}

/* Working from the ray's nearest approach keeps the precision of a ray that comes from far away. */
static inline void cross_circle(Cast *cast, Vec centre, double radius)
{
    Vec offset = sub(centre, cast->start), direction = cast->direction;
    double along = dot(offset, direction), aside = cross(direction, offset);
    if (along <= 0 || fabs(aside) > radius + cast->slack) return;
    aside = clamped(aside, -radius, radius);
    double back = sqrt(radius * radius - aside * aside);
    offer(cast, most(along - back, 0), over(turned(vec(-back, -aside), direction), radius));
}

/* A ray along a line's own axis meets it end-on. */
static void cross_tip(Cast *cast, const Edge *line)
{
    Vec a = sub(line->a, cast->start), b = sub(line->b, cast->start);
    if (most(fabs(cross(cast->direction, a)), fabs(cross(cast->direction, b))) <= cast->slack && dot(cast->direction, a) > 0)
        offer(cast, dot(cast->direction, a), negated(cast->direction));
}

static inline int outline_count(const PieceRow *piece) { return has_seams(piece) ? piece->rim_count : piece->corner_count; }
static inline const Edge *outline_edge(const PieceRow *piece, int i) { return has_seams(piece) ? rim_of(piece) + i : side_of(piece, i); }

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
        if (height > slack) return OUTSIDE;
    }
    if (height < -slack) return INSIDE;
    for (int i = 0; i < outline_count(piece); i++)
        if (touches(outline_edge(piece, i), point, slack)) return ON_SURFACE;
    return has_seams(piece) && height <= slack / 16 ? INSIDE : OUTSIDE;
}

/* Heading in means entering every edge at the start or, as at a hollow corner, being inside a little further on. */
static void leave_surface(Cast *cast, const PieceRow *piece)
{
    int enters_all = 1;
    for (int i = 0; i < outline_count(piece); i++) {
        const Edge *edge = outline_edge(piece, i);
        if (!touches(edge, cast->start, cast->slack)) continue;
        if (dot(edge->normal, cast->direction) < -PARALLEL) offer(cast, 0, edge->normal);
        else enters_all = 0;
    }
    Vec further = add(cast->start, times(cast->direction, 1e4 * cast->slack));
    if (!enters_all && place_in_polygon(piece, further, cast->slack) != INSIDE) cast->distance = INFINITY;
}

static void cast_at_polygon(Cast *cast, const PieceRow *piece, int may_start_within)
{
    Place place = may_start_within ? place_in_polygon(piece, cast->start, cast->slack) : OUTSIDE;
    if (place == INSIDE) cast->distance = 0;
    else if (place == ON_SURFACE) leave_surface(cast, piece);
    else
        for (int i = 0, count = outline_count(piece); i < count; i++) {
            const Edge *edge = outline_edge(piece, i);
            cross_edge(cast, edge->a, edge->b, edge->normal);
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
        if (distance < radius - cast->slack) cast->distance = 0;
        else if (distance <= radius + cast->slack && radius > 0 && dot(gap, cast->direction) < -PARALLEL * distance)
            offer(cast, 0, over(gap, distance));
        if (distance <= radius + cast->slack) return;
    }
    for (int i = 0; i < piece->corner_count; i++) {
        const Edge *side = side_of(piece, i);
        Vec out = times(side->normal, radius);
        if (piece->corner_count == 2) cross_edge(cast, add(side->a, out), add(side->b, out), side->normal);
        if (radius > 0) cross_circle(cast, side->a, radius);
        else cross_tip(cast, side);
    }
}

/* Of hits that are equally near: the oldest body, its first part, and then the surface met most squarely. */
int precedes(const RayHit *a, const RayHit *b)
{
    if (fabs(a->distance - b->distance) > most(a->slack, b->slack)) return a->distance < b->distance;
    if (a->id != b->id) return a->id < b->id;
    if (a->part != b->part) return a->part < b->part;
    if (fabs(a->opposition - b->opposition) > AS_SQUARE) return a->opposition > b->opposition;
    if (a->normal.x != b->normal.x) return a->normal.x < b->normal.x;
    return a->normal.y != b->normal.y ? a->normal.y < b->normal.y : a->distance < b->distance;
}

void ray_meets(const Ray *ray, const Placed *placed, int may_start_within, RayHit *best)
{
    const PieceRow *piece = placed->piece;
    Cast cast = {turned_back(sub(ray->start, placed->position), placed->rotation), turned_back(ray->direction, placed->rotation),
                 SLACK * (magnitude(ray->start) + magnitude(placed->position) + piece->reach), INFINITY, {0, 0}};
    if (piece->corner_count > 2) cast_at_polygon(&cast, piece, may_start_within);
    else cast_at_rounded(&cast, piece, may_start_within);
    if (cast.distance == INFINITY) return;

    double opposition = cast.normal.x == 0 && cast.normal.y == 0 ? 2 : -dot(cast.normal, cast.direction);
    if ((cast.distance - ray->length) * most(opposition, 1e-3) > cast.slack) return;
    RayHit rival, *hit = best->id ? &rival : best;
    hit->distance = least(cast.distance, ray->length);
    hit->slack = cast.slack;
    hit->opposition = opposition;
    hit->normal = add(turned(cast.normal, placed->rotation), vec(0, 0)); /* Adding zero turns -0.0 into 0.0. */
    hit->body = placed->body;
    hit->id = placed->id;
    hit->layer = placed->layer;
    hit->part = piece->part;
    if (hit != best && precedes(hit, best)) *best = rival;
}
