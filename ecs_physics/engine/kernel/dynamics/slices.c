/* One sample is enough for an engine step in which a body stays well inside or outside each field. One that crosses an
 * edge is sampled in *slices* of the step, or it could skip a thin field, or feel it for a whole step.
 *
 * A slice takes a body across a fluid's edge by half of its inner radius. Gravity acts on a point and so begins at
 * once, which needs finer slices. */
#include "dynamics/slices.h"

#include "dynamics/fields.h"

/* How far a disc moves across the edge of a piece, between two points of the piece's frame. */
static double travel_across(const PieceRow *piece, Vec from, Vec to, double radius)
{
    const Corner *corners = corners_of(piece);
    if (piece->corner_count <= 2) {
        Vec a = corners[0].point;
        Vec b = corners[piece->corner_count - 1].point;
        double first = length_of(from_segment(from, a, b)) - piece->radius;
        double last = length_of(from_segment(to, a, b)) - piece->radius;
        double travel = length_of(sub(to, from));
        return most(first, last) > -radius && (first + last - travel) / 2 < radius ? travel : 0;
    }
    double travel = 0;
    for (int i = 0; i < piece->corner_count; i++) {
        double first = dot(sub(from, corners[i].point), corners[i].normal);
        double last = dot(sub(to, corners[i].point), corners[i].normal);
        if (least(first, last) > radius) {
            return 0;
        }
        if (most(first, last) > -radius) {
            travel = most(travel, fabs(last - first));
        }
    }
    return travel;
}

/* How many slices the `near` fields need, for a body with this mean velocity. */
int count_slices(const World *world, int slot, Vec velocity, double dt)
{
    const Frame *frame = frame_of(world, slot);
    double finest = FINEST_SLICE * world->settings->unit;
    double count = 1;
    EACH(index, world->fields.near) {
        const Collider *field = &world->colliders.items[*index];
        const BodyRow *vessel = &world->bodies[field->body];
        int is_fluid = field->piece->field == FLUID;
        double slice = is_fluid ? most(frame->inner_radius / 2, finest) : finest;
        Vec travel = times(sub(velocity, vessel->velocity), dt);
        if (vessel->spin == 0 && dot(travel, travel) <= slice * slice) {
            continue;
        }
        Vec from = to_local(origin_ahead(world, field->body, 0), frame->pose.point);
        Vec to = to_local(origin_ahead(world, field->body, dt), add(frame->pose.point, times(velocity, dt)));
        count = most(count, travel_across(field->piece, from, to, is_fluid ? world->fields.extent : 0) / slice);
    }
    return (int)ceil(least(count, MOST_SLICES));
}
