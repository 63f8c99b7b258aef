/* A piece is one or three *cells*, each of which is a convex polygon, a disc, or what the two have in common. A capsule
 * is a rectangle and two half discs. What two cells share is then a clipped polygon within up to two discs. The line
 * through the crossings of two discs cuts it into two parts, each of which only one of the discs bounds.
 *
 * A polygon within a disc is the sum over its sides of the fan from the disc's centre: a triangle where the side is
 * inside, and a sector where it is outside. With the radius R, the sectors' whole angle, and the sum c of the parts of
 * the sides that are inside, as vectors, the sectors together have
 *
 *     area = R^2 angle / 2,   moment = R^2 left_of(c) / 3. */
#include "dynamics/overlap.h"

#include "elementary.h"

enum { MOST_POINTS = 2 * MAX_CORNERS + 8, CAPSULE_CELLS = 3 };

/* A radius of 0 stands for no disc. */
typedef struct {
    Vec centre;
    double radius;
} Disc;

/* Two buffers, which clipping uses in turn. */
typedef struct {
    Vec *points, *spare;
    int count;
} Polygon;

/* The angle of a vector that is not zero, from -pi to pi. It is halved twice, and then Taylor's series is exact. */
static double angle_of(Vec vector)
{
    double x = fabs(vector.x);
    double y = fabs(vector.y);
    double rise = least(x, y);
    double run = most(x, y) + length_of(vector);
    double slope = rise / (run + length_of(vec(run, rise)));
    double square = slope * slope;
    /* The positive and the negative terms are summed side by side, which takes half as long. */
    double added = 1. / 21;
    double taken = 0;
#pragma GCC unroll 5
    for (int order = 17; order > 0; order -= 4) {
        added = 1. / order + square * square * added;
        taken = 1. / (order + 2) + square * square * taken;
    }
    double total = added - square * taken;
    double angle = y > x ? PI / 2 - 4 * slope * total : 4 * slope * total;
    return copysign(vector.x < 0 ? PI - angle : angle, vector.y);
}

INLINE void add_patch(Patch *sum, double area, Vec moment)
{
    sum->area += area;
    sum->moment = add(sum->moment, moment);
}

INLINE void add_triangle(Patch *sum, Vec a, Vec b)
{
    double area = cross(a, b) / 2;
    add_patch(sum, area, times(add(a, b), area * (1. / 3)));
}

/* The fan of a polygon within a disc around the origin. Its sectors' angles are added up as rotations. */
typedef struct {
    Patch triangles;
    Vec chords;
    Vec rotation; /* Of any length. */
    int turns;
} Fan;

INLINE void add_sector(Fan *fan, Vec a, Vec b)
{
    Vec by = turned_back(b, a);
    if (is_zero(by)) {
        return;
    }
    Vec rotation = turned(fan->rotation, times(by, 1 / magnitude(by)));
    fan->turns +=
        (by.y > 0 && fan->rotation.y >= 0 && rotation.y < 0) - (by.y < 0 && fan->rotation.y < 0 && rotation.y >= 0);
    fan->rotation = rotation;
}

INLINE void add_side(Fan *fan, Vec a, Vec b, double radius)
{
    Vec along = sub(b, a);
    double square_length = dot(along, along);
    double nearest = -dot(a, along);
    double discriminant = nearest * nearest - square_length * (dot(a, a) - radius * radius);
    if (!(discriminant > 0 && square_length > 0)) {
        add_sector(fan, a, b);
        return;
    }
    double enters = clamped((nearest - sqrt(discriminant)) / square_length, 0, 1);
    double leaves = clamped((nearest + sqrt(discriminant)) / square_length, 0, 1);
    Vec first = add(a, times(along, enters));
    Vec last = add(a, times(along, leaves));
    if (enters > 0) {
        add_sector(fan, a, first);
    }
    add_triangle(&fan->triangles, first, last);
    fan->chords = add(fan->chords, sub(last, first));
    if (leaves < 1) {
        add_sector(fan, last, b);
    }
}

static void add_within_disc(Patch *sum, const Polygon *polygon, Disc disc)
{
    Fan fan = {.rotation = {1, 0}};
    for (int i = 0; i < polygon->count; i++) {
        Vec a = polygon->points[i ? i - 1 : polygon->count - 1];
        add_side(&fan, sub(a, disc.centre), sub(polygon->points[i], disc.centre), disc.radius);
    }
    double square = disc.radius * disc.radius;
    double angle = angle_of(vec(fan.rotation.x, fan.rotation.y + 0.0)) + 2 * PI * fan.turns;
    add_patch(&fan.triangles, square * angle / 2, times(left_of(fan.chords), square * (1. / 3)));
    add_patch(sum, fan.triangles.area, add(fan.triangles.moment, times(disc.centre, fan.triangles.area)));
}

INLINE void add_polygon(Patch *sum, const Polygon *polygon, Disc disc)
{
    if (disc.radius > 0 && polygon->count) {
        add_within_disc(sum, polygon, disc);
        return;
    }
    for (int i = 0; i < polygon->count; i++) {
        add_triangle(sum, polygon->points[i ? i - 1 : polygon->count - 1], polygon->points[i]);
    }
}

/* Keeps the points x with normal . x + height <= 0. */
static void clip(Polygon *polygon, Vec normal, double height)
{
    int kept = 0;
    Vec last = polygon->count ? polygon->points[polygon->count - 1] : vec(0, 0);
    double last_height = dot(normal, last) + height;
    for (int i = 0; i < polygon->count && kept + 2 <= MOST_POINTS; i++) {
        Vec point = polygon->points[i];
        double own_height = dot(normal, point) + height;
        if ((own_height > 0) != (last_height > 0)) {
            polygon->spare[kept++] = add(last, times(sub(point, last), last_height / (last_height - own_height)));
        }
        if (!(own_height > 0)) {
            polygon->spare[kept++] = point;
        }
        last = point;
        last_height = own_height;
    }
    Vec *used = polygon->points;
    *polygon = (Polygon){.points = polygon->spare, .spare = used, .count = kept};
}

/* Adds the part of a polygon that is within two discs. */
static void add_lens(Patch *sum, const Polygon *polygon, Disc a, Disc b)
{
    Vec between = sub(b.centre, a.centre);
    double distance = length_of(between);
    if (distance <= fabs(a.radius - b.radius)) {
        add_polygon(sum, polygon, a.radius < b.radius ? a : b);
    } else if (distance < a.radius + b.radius) {
        Vec normal = over(between, distance);
        double from_a = ((distance - b.radius) * (distance + b.radius) + a.radius * a.radius) / (2 * distance);
        double height = -(dot(normal, a.centre) + from_a);
        Vec room[MOST_POINTS];
        Polygon half = {.points = polygon->points, .spare = room, .count = polygon->count};
        clip(&half, normal, height);
        add_polygon(sum, &half, b);
        half = (Polygon){.points = polygon->points, .spare = room, .count = polygon->count};
        clip(&half, negated(normal), -height);
        add_polygon(sum, &half, a);
    }
}

INLINE int count_cells(const PieceRow *piece)
{
    return is_line(piece) ? 0 : piece->corner_count == 2 ? CAPSULE_CELLS : 1;
}

INLINE Vec placed(const Placement *placement, Vec point)
{
    return turned(sub(point, placement->centre), placement->pose.rotation);
}

static void set_rectangle(Polygon *polygon, Vec from, Vec to, Vec aside)
{
    polygon->count = 4;
    polygon->points[0] = sub(from, aside);
    polygon->points[1] = sub(to, aside);
    polygon->points[2] = add(to, aside);
    polygon->points[3] = add(from, aside);
}

/* Sets the polygon of a body's cell, and returns its disc. A capsule's first two cells are its ends. */
INLINE Disc start_cell(Polygon *polygon, const PieceRow *piece, int cell, const Placement *placement)
{
    const Corner *corners = corners_of(piece);
    double radius = piece->radius;
    if (piece->corner_count > 2) {
        polygon->count = piece->corner_count;
        for (int i = 0; i < piece->corner_count; i++) {
            polygon->points[i] = placed(placement, corners[i].point);
        }
        return (Disc){0};
    }
    Vec end = placed(placement, corners[cell & 1].point);
    if (piece->corner_count == 1) {
        set_rectangle(polygon, sub(end, vec(2 * radius, 0)), add(end, vec(2 * radius, 0)), vec(0, 2 * radius));
        return (Disc){.centre = end, .radius = radius};
    }
    Vec inwards = left_of(turned(corners[cell & 1].normal, placement->pose.rotation));
    if (cell == 2) {
        set_rectangle(polygon, end, placed(placement, corners[1].point), times(left_of(inwards), radius));
        return (Disc){0};
    }
    set_rectangle(polygon, sub(end, times(inwards, 2 * radius)), end, times(left_of(inwards), 2 * radius));
    return (Disc){.centre = end, .radius = radius};
}

/* Clips by the line through a point of the field's frame, moved outwards by a margin. */
INLINE void clip_at(Polygon *polygon, const Placement *placement, Vec point, Vec normal, double margin)
{
    double height = dot(sub(placement->pose.point, point), normal) - margin;
    if (height > -placement->extent) {
        clip(polygon, normal, height);
    }
}

/* Clips a polygon to that of a field's cell, and returns the cell's disc. */
INLINE Disc clip_to_cell(Polygon *polygon, const PieceRow *field, int cell, const Placement *placement)
{
    const Corner *corners = corners_of(field);
    if (field->corner_count > 2 || cell == 2) {
        for (int i = 0; i < field->corner_count; i++) {
            clip_at(polygon, placement, corners[i].point, corners[i].normal, field->radius);
            if (cell == 2) {
                clip_at(polygon, placement, corners[i].point, negated(left_of(corners[i].normal)), 0);
            }
        }
        return (Disc){0};
    }
    if (field->corner_count == 2) {
        clip_at(polygon, placement, corners[cell].point, left_of(corners[cell].normal), 0);
    }
    return (Disc){.centre = sub(corners[cell].point, placement->pose.point), .radius = field->radius};
}

/* A disc that at most one side of a polygon cuts is a segment, which has a closed form. Returns whether it was so. */
static int add_segment(Patch *sum, const PieceRow *piece, const PieceRow *field, const Placement *placement)
{
    Vec centre = placed(placement, corners_of(piece)->point);
    Vec in_field = add(placement->pose.point, centre);
    double radius = piece->radius;
    double cosine = -1;
    Vec normal = vec(0, 0);
    int cuts = 0;
    for (int i = 0; i < field->corner_count; i++) {
        const Corner *side = &corners_of(field)[i];
        double height = dot(sub(in_field, side->point), side->normal);
        if (height >= radius) {
            return 1;
        }
        if (height > -radius) {
            cuts++;
            cosine = height / radius;
            normal = side->normal;
        }
    }
    if (cuts > 1) {
        return 0;
    }
    double sine = sqrt(1 - cosine * cosine);
    double area = radius * radius * (cuts ? angle_of(vec(cosine, sine)) - cosine * sine : PI);
    double half_chord = radius * sine;
    add_patch(sum, area, sub(times(centre, area), times(normal, half_chord * half_chord * half_chord * (2. / 3))));
    return 1;
}

/* Adds what lies between an arc of at most half a turn and its chord, whose ends go to the polygon. `from` and `to`
 * are from the disc's centre. */
static void add_arc(Patch *sum, Polygon *polygon, Disc disc, Vec from, Vec to)
{
    Vec by = turned_back(to, from);
    Vec chord = sub(to, from);
    double area = (disc.radius * disc.radius * angle_of(vec(by.x, fabs(by.y))) - fabs(by.y)) / 2;
    add_patch(sum, area, sub(times(disc.centre, area), times(left_of(chord), dot(chord, chord) * (1. / 12))));
    polygon->points[polygon->count++] = add(disc.centre, from);
    polygon->points[polygon->count++] = add(disc.centre, to);
}

/* Adds the arcs of a capsule's end that are under a line. The end begins at `aside` from its centre, which is `height`
 * above the line, and runs counter-clockwise. */
static void add_end(Patch *sum, Polygon *polygon, Disc disc, Vec aside, Vec normal, double height)
{
    int begins_under = !(height + dot(aside, normal) > 0);
    int ends_under = !(height - dot(aside, normal) > 0);
    Vec across = times(left_of(normal), sqrt(most(disc.radius * disc.radius - height * height, 0)));
    Vec dives = sub(across, times(normal, height));
    Vec surfaces = sub(negated(across), times(normal, height));
    int is_cut = fabs(height) < disc.radius && (cross(aside, normal) > 0) == begins_under;
    if (begins_under == ends_under && !is_cut) {
        if (begins_under) {
            add_arc(sum, polygon, disc, aside, negated(aside));
        }
        return;
    }
    if (begins_under) {
        add_arc(sum, polygon, disc, aside, surfaces);
    }
    if (ends_under || !begins_under) {
        add_arc(sum, polygon, disc, dives, ends_under ? negated(aside) : surfaces);
    }
}

/* A capsule that at most one side of a polygon cuts is a few arcs around a polygon. Returns whether it was so. */
static int add_capsule(Patch *sum, const PieceRow *piece, const PieceRow *field, const Placement *placement)
{
    Vec ends[2] = {placed(placement, corners_of(piece)[0].point), placed(placement, corners_of(piece)[1].point)};
    double radius = piece->radius;
    double heights[2] = {-radius, -radius};
    Vec normal = vec(0, 0);
    int cuts = 0;
    for (int i = 0; i < field->corner_count; i++) {
        const Corner *side = &corners_of(field)[i];
        double first = dot(sub(add(placement->pose.point, ends[0]), side->point), side->normal);
        double second = dot(sub(add(placement->pose.point, ends[1]), side->point), side->normal);
        if (least(first, second) >= radius) {
            return 1;
        }
        if (most(first, second) > -radius) {
            cuts++;
            heights[0] = first;
            heights[1] = second;
            normal = side->normal;
        }
    }
    if (cuts > 1) {
        return 0;
    }
    Vec room[MOST_POINTS];
    Polygon polygon = {.points = room};
    Vec aside = times(turned(corners_of(piece)[1].normal, placement->pose.rotation), radius);
    for (int i = 0; i < 2; i++) {
        add_end(sum, &polygon, (Disc){.centre = ends[i], .radius = radius}, aside, normal, heights[i]);
        aside = negated(aside);
        double from = heights[i] + dot(aside, normal);
        double to = heights[1 - i] + dot(aside, normal);
        if ((from > 0) != (to > 0)) {
            polygon.points[polygon.count++] =
                add(add(ends[i], aside), times(sub(ends[1 - i], ends[i]), from / (from - to)));
        }
    }
    add_polygon(sum, &polygon, (Disc){0});
    return 1;
}

/* Adds what a piece of a body has in common with a piece of a field. */
void add_overlap(Patch *sum, const PieceRow *piece, const PieceRow *field, const Placement *placement)
{
    if (piece->corner_count == 1 && field->corner_count > 2 && add_segment(sum, piece, field, placement)) {
        return;
    }
    int is_capsule = count_cells(piece) == CAPSULE_CELLS;
    if (is_capsule && field->corner_count > 2 && add_capsule(sum, piece, field, placement)) {
        return;
    }
    Vec room[2][MOST_POINTS];
    for (int cell = 0; cell < count_cells(piece); cell++) {
        for (int field_cell = 0; field_cell < count_cells(field); field_cell++) {
            Polygon polygon = {.points = room[0], .spare = room[1]};
            Disc own = start_cell(&polygon, piece, cell, placement);
            Disc other = clip_to_cell(&polygon, field, field_cell, placement);
            if (own.radius > 0 && other.radius > 0) {
                add_lens(sum, &polygon, own, other);
            } else {
                add_polygon(sum, &polygon, own.radius > 0 ? own : other);
            }
        }
    }
}

/* Whether a point of a piece's frame is in it. One on a seam is in both pieces, however it is rounded. */
int holds_point(const PieceRow *piece, Vec point)
{
    const Corner *corners = corners_of(piece);
    if (piece->corner_count <= 2) {
        Vec away = from_segment(point, corners[0].point, corners[piece->corner_count - 1].point);
        return dot(away, away) <= piece->radius * piece->radius;
    }
    for (int i = 0; i < piece->corner_count; i++) {
        if (!(dot(sub(point, corners[i].point), corners[i].normal) <= SLACK * piece->reach)) {
            return 0;
        }
    }
    return 1;
}
