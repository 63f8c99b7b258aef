/* A reading is worked out from the rows alone, so a copy in a batch is read where it lies. */
#include "access/readings.h"

#include "characters/commands.h"

#include "access/joint_edits.h"

const int WIDTHS[] = READING_WIDTHS;

/* A joint's end at the world itself. */
static const BodyRow GROUND = {.rotation = {1, 0}};

/* A teleport is not blended. */
INLINE double blended(const Rows *rows, const BodyRow *body, double before, double now, double share)
{
    return body->moved_at == rows->settings->tick ? before + (now - before) * share : now;
}

/* A reading of one number has it as its x. */
INLINE Vec read_body(const Rows *rows, const BodyRow *body, int kind, Vec argument)
{
    if (kind >= FIRST_CHARACTER_READING) {
        return read_character(rows, body, kind);
    }
    switch (kind) {
    case READ_POSITION:
        return body->position;
    case READ_ANGLE:
        return vec(body->angle, 0);
    case READ_VELOCITY:
        return body->velocity;
    case READ_SPIN:
        return vec(body->spin, 0);
    case READ_SLEEPING:
        return vec(body->next_sleeper != NO_BODY, 0);
    case READ_POINT:
        return to_world(pose_of(body), argument);
    case READ_BLENDED_POSITION:
        return vec(blended(rows, body, body->previous_position.x, body->position.x, argument.x),
                   blended(rows, body, body->previous_position.y, body->position.y, argument.x));
    default:
        ASSERT(kind == READ_BLENDED_ANGLE);
        return vec(blended(rows, body, body->previous_angle, body->angle, argument.x), 0);
    }
}

/* A joint's angle, or the one for the same pose if that is within limits that span less than a turn. */
static double angle_within_limits(const JointRow *joint, double angle)
{
    double middle = (joint->low + joint->high) / 2;
    double from_middle = fabs(angle - middle);
    int spans_less_than_a_turn = joint->high - joint->low < 2 * PI - 4 * WINDING_SLACK;
    int is_in_another_turn = PI < from_middle && from_middle < INFINITY;
    if (joint->limited_measure != ANGLE || !spans_less_than_a_turn || !is_in_another_turn) {
        return angle;
    }
    double other = angle - floor((angle - middle) / (2 * PI) + 0.5) * (2 * PI);
    int is_locked = joint->low == 0 && joint->high == 0;
    int is_within_limits = joint->low - WINDING_SLACK <= other && other <= joint->high + WINDING_SLACK;
    return is_locked || is_within_limits ? other : angle;
}

static Vec velocity_of_point(const BodyRow *body, Vec point)
{
    return velocity_at(twist(body->velocity, body->spin), sub(point, to_world(pose_of(body), body->centre)));
}

static double read_joint(const Rows *rows, const JointRow *joint, int kind)
{
    if (kind == READ_MOTOR_EFFORT || kind == READ_JOINT_FORCE) {
        return kind == READ_JOINT_FORCE ? joint->force : joint->effort;
    }
    const BodyRow *a = body_in(rows, joint->a);
    const BodyRow *b = joint->b == NO_BODY ? &GROUND : body_in(rows, joint->b);
    if (joint->free_measure == ANGLE) {
        double angle = (a->angle + a->winding) - (b->angle + b->winding) - joint->angle;
        return kind == READ_JOINT_POSITION ? angle_within_limits(joint, angle) : a->spin - b->spin;
    }
    Vec point = to_world(pose_of(a), joint->anchor_a);
    Vec axis = free_axis_of(rows, joint);
    if (kind == READ_JOINT_POSITION) {
        Vec offset = sub(point, to_world(pose_of(b), joint->anchor_b));
        return joint->free_measure == FORWARD ? joint->target : dot(offset, axis);
    }
    return dot(sub(velocity_of_point(a, point), velocity_of_point(b, point)), axis);
}

/* It takes the rows by value, so that the compiler knows that no write of a number can change them. */
INLINE void read_bodies(Rows rows, int kind, Members members, Vec argument, double *numbers)
{
    int width = WIDTHS[kind];
    ASSERT(width == 1 || width == 2);
    for (size_t i = 0; i < members.count; i++) {
        Vec value = read_body(&rows, body_in(&rows, members.slots[i]), kind, argument);
        *numbers++ = value.x;
        if (width == 2) {
            *numbers++ = value.y;
        }
    }
}

/* The readings that games take of every body at every frame each get a loop of their own. */
void read_members(const Rows *rows, int kind, Members members, Vec argument, double *numbers)
{
    if (kind >= FIRST_JOINT_READING) {
        for (size_t i = 0; i < members.count; i++) {
            numbers[i] = read_joint(rows, &rows->joints[members.slots[i]], kind);
        }
    } else if (kind == READ_POSITION) {
        read_bodies(*rows, READ_POSITION, members, argument, numbers);
    } else if (kind == READ_ANGLE) {
        read_bodies(*rows, READ_ANGLE, members, argument, numbers);
    } else if (kind == READ_BLENDED_POSITION) {
        read_bodies(*rows, READ_BLENDED_POSITION, members, argument, numbers);
    } else {
        read_bodies(*rows, kind, members, argument, numbers);
    }
}

/* Says of each member whether it has an entry with a part on one of some layers. */
void flag_members(World *world, const TouchEntries *entries, Members members, uint32_t mask, int64_t ignored_slot,
                  unsigned char *flags)
{
    int mark = new_mark(world);
    EACH(entry, *entries) {
        ASSERT(entry->layer >= 1 && entry->layer <= LAYER_COUNT);
        int is_selected = mask >> (entry->layer - 1) & 1;
        if (is_selected && entry->other != ignored_slot) {
            world->notes.items[entry->own].mark = mark;
        }
    }
    for (size_t i = 0; i < members.count; i++) {
        flags[i] = world->notes.items[members.slots[i]].mark == mark;
    }
}
