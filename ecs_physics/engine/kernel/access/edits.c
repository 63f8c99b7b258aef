/* An edit changes rows, and then has effects: it wakes a body, or disturbs it so that its contacts are found anew.
 *
 * Most of an effect lies in the body's own row too. Only a sleeper's ring and an immovable body's neighbours need the
 * world's caches. So a copy in a batch is edited where it lies, unless the edit reaches others. */
#include "access/edits.h"

#include "access/joint_edits.h"
#include "characters/commands.h"
#include "collision/broadphase.h"
#include "dynamics/sleep.h"

#define MOST_EXTRAS 2

const Operand OPERANDS[][2] = EDIT_OPERANDS;

typedef enum { IGNORED, WAKES, DISTURBS } Effect;

/* What one member is given. */
typedef struct {
    double value[MOST_VALUES], extra[MOST_EXTRAS];
    int has_extra;
} Given;

INLINE const char *cell_of(const Strided *array, size_t copy, size_t member)
{
    return array->data + (ptrdiff_t)copy * array->by_copy + (ptrdiff_t)member * array->by_member;
}

INLINE int is_chosen(const Edit *edit, size_t copy, size_t member)
{
    return !edit->chosen.data || *cell_of(&edit->chosen, copy, member);
}

INLINE void read_numbers(const Strided *array, int width, size_t copy, size_t member, double *numbers)
{
    for (int axis = 0; axis < width; axis++) {
        memcpy(numbers + axis, cell_of(array, copy, member) + axis * array->by_axis, sizeof *numbers);
    }
}

INLINE Given given_to(const Edit *edit, int kind, size_t copy, size_t member)
{
    ASSERT(OPERANDS[kind][VALUES].width <= MOST_VALUES && OPERANDS[kind][EXTRAS].width <= MOST_EXTRAS);
    Given given = {.has_extra = edit->extras.data != NULL};
    read_numbers(&edit->values, OPERANDS[kind][VALUES].width, copy, member, given.value);
    if (given.has_extra) {
        read_numbers(&edit->extras, OPERANDS[kind][EXTRAS].width, copy, member, given.extra);
    }
    return given;
}

INLINE Vec vector_in(const double *numbers)
{
    return vec(numbers[0], numbers[1]);
}

INLINE int can_turn(const BodyRow *body)
{
    return body->motion != STATIC && !body->fixed_rotation;
}

INLINE int is_teleport(int kind)
{
    return kind == SET_POSITION || kind == SET_ANGLE || kind == DISTURB;
}

/* The moment of a push about the centre of mass. */
INLINE double moment_of(const BodyRow *body, const Given *given)
{
    if (!given->has_extra) {
        return 0;
    }
    return cross(sub(vector_in(given->extra), to_world(pose_of(body), body->centre)), vector_in(given->value));
}

INLINE Twist velocity_after_impulse(const BodyRow *body, const Given *given)
{
    return twist(add(body->velocity, times(vector_in(given->value), body->inverse_mass)),
                 body->spin + moment_of(body, given) * body->inverse_moment);
}

/* An angle that is set to the same pose leaves the whole turns between the two to the body's joints. */
static double winding_after(const BodyRow *body, double angle)
{
    double turns = floor((body->angle - angle) / (2 * PI) + 0.5) * (2 * PI);
    return fabs(body->angle - angle - turns) <= SAME_POSE ? body->winding + turns + 0.0 : 0;
}

INLINE Effect add_load(BodyRow *body, Vec force, double torque)
{
    if (body->motion != DYNAMIC || body->disabled) {
        return IGNORED;
    }
    body->force = add(body->force, force);
    if (can_turn(body)) {
        body->torque += torque;
    }
    return WAKES;
}

/* Travel that a sweep held back is not made up at a new velocity. */
INLINE Effect set_velocity(BodyRow *body, Vec velocity)
{
    if (body->motion == STATIC) {
        return IGNORED;
    }
    body->velocity = velocity;
    body->lag = 0;
    if (body->motion == KINEMATIC) {
        body->arrives_at = 0;
    }
    return WAKES;
}

INLINE Effect set_spin(BodyRow *body, double spin)
{
    if (!can_turn(body)) {
        return IGNORED;
    }
    body->spin = spin;
    if (body->motion == KINEMATIC) {
        body->turns_to_goal = 0;
    }
    return WAKES;
}

static Effect set_goal(WorldRow *settings, BodyRow *body, const Given *given)
{
    body->goal = vector_in(given->value);
    body->goal_angle = given->has_extra ? given->extra[0] : 0;
    body->turns_to_goal = given->has_extra;
    body->arrives_at = settings->tick + 1;
    settings->arrives_at = settings->arrives_at > body->arrives_at ? settings->arrives_at : body->arrives_at;
    return WAKES;
}

INLINE Effect edit_body(WorldRow *settings, BodyRow *body, int kind, const Given *given)
{
    switch (kind) {
    case SET_POSITION:
        body->position = vector_in(given->value);
        body->previous_position = body->position;
        if (body->motion == KINEMATIC) {
            body->arrives_at = 0;
        }
        return DISTURBS;
    case SET_ANGLE:
        body->winding = winding_after(body, given->value[0]);
        body->angle = given->value[0];
        body->previous_angle = body->angle;
        if (body->motion == KINEMATIC) {
            body->turns_to_goal = 0;
        }
        return DISTURBS;
    case DISTURB:
        return DISTURBS;
    case SET_VELOCITY:
        return set_velocity(body, vector_in(given->value));
    case SET_SPIN:
        return set_spin(body, given->value[0]);
    case ADD_FORCE:
        return add_load(body, vector_in(given->value), moment_of(body, given));
    case MOVE_TO:
        return set_goal(settings, body, given);
    case ADD_TORQUE:
        return add_load(body, vec(0, 0), given->value[0]);
    case ADD_LOAD:
        return add_load(body, vector_in(given->value), given->value[2]);
    case ADD_IMPULSE: {
        if (body->motion != DYNAMIC) {
            return IGNORED;
        }
        Twist after = velocity_after_impulse(body, given);
        set_spin(body, after.angular);
        return set_velocity(body, after.linear);
    }
    default:
        ASSERT(kind == WAKE);
        return WAKES;
    }
}

/* `world` is NULL for a copy that is edited where it lies. */
INLINE void take_effect(World *world, const Rows *rows, int slot, Effect effect)
{
    BodyRow *body = body_in(rows, slot);
    if (effect == DISTURBS) {
        body->rotation = rotation_by(body->angle);
        body->disturbed_at = rows->settings->tick;
        rows->settings->disturbed_at = rows->settings->tick;
        body->lag = 0;
    }
    if (effect == DISTURBS || (effect == WAKES && rows->settings->sleep)) {
        ASSERT(world || body->next_sleeper == NO_BODY);
        body->idle = 0;
        if (world) {
            wake_body(world, slot);
        }
    }
    if (effect == DISTURBS && world) {
        outdate_body(world, slot);
        unpair_body(world, slot);
    }
}

/* It takes the rows and the edit by value, so that the compiler knows that no write to a row can change them. */
INLINE void edit_members(World *world, Rows own_rows, Edit own_edit, int kind, size_t copy)
{
    const Rows *rows = &own_rows;
    const Edit *edit = &own_edit;
    const int64_t *slots = edit->members.slots;
    size_t count = edit->members.count;
    for (size_t i = 0; i < count; i++) {
        if (!is_chosen(edit, copy, i) || is_shared(rows, slots[i])) {
            continue;
        }
        if (world && i + ROWS_AHEAD < count) {
            const BodyRow *later = &rows->bodies[slots[i + ROWS_AHEAD]];
            __builtin_prefetch(&later->velocity, 1);
            __builtin_prefetch(&later->lag, 1);
            __builtin_prefetch(&later->motion);
        }
        Given given = given_to(edit, kind, copy, i);
        BodyRow *body = body_in(rows, slots[i]);
        if (may_be_command(rows, body, kind) && command_character(rows, body, kind, given.value)) {
            continue;
        }
        Effect effect = edit_body(rows->settings, body, kind, &given);
        take_effect(world, rows, (int)slots[i], effect);
    }
}

/* Gives a joint's body a a torque or a force along its free measure, and its body b the opposite. */
static void add_effort(World *world, const Rows *rows, const JointRow *joint, double effort)
{
    const BodyRow *a = body_in(rows, joint->a);
    if (a->disabled || (joint->b != NO_BODY && body_in(rows, joint->b)->disabled)) {
        return;
    }
    int is_torque = joint->free_measure == ANGLE;
    Vec point = to_world(pose_of(a), joint->anchor_a);
    int ends[] = {joint->a, joint->b};
    for (int end = 0; end < 2; end++) {
        if (ends[end] == NO_BODY || is_shared(rows, ends[end])) {
            continue;
        }
        BodyRow *body = body_in(rows, ends[end]);
        double own = end ? -effort : effort;
        Vec force = is_torque ? vec(0, 0) : times(free_axis_of(rows, joint), own);
        double torque = is_torque ? own : cross(sub(point, to_world(pose_of(body), body->centre)), force);
        take_effect(world, rows, ends[end], add_load(body, force, torque));
    }
}

/* Returns whether it has changed anything. */
static int edit_joint(JointRow *joint, ConstraintRow *constraints, int kind, const Given *given)
{
    if (kind == SET_MOTOR) {
        return set_motor(joint, constraints, given->value[0], given->has_extra ? given->extra[0] : joint->max_effort);
    }
    ASSERT(kind == SET_TARGET || kind == SET_STEER);
    return kind == SET_TARGET ? set_target(joint, constraints, given->value[0]) : set_steer(joint, given->value[0]);
}

static void edit_joints(World *world, const Rows *rows, const Edit *edit, size_t copy)
{
    for (size_t i = 0; i < edit->members.count; i++) {
        int64_t slot = edit->members.slots[i];
        JointRow *joint = &rows->joints[slot];
        if (!is_chosen(edit, copy, i) || joint->serial <= 0) {
            continue;
        }
        Given given = given_to(edit, edit->kind, copy, i);
        if (edit->kind == ADD_EFFORT) {
            add_effort(world, rows, joint, given.value[0]);
        } else if (edit_joint(joint, rows->constraints + MOST_CONSTRAINTS * slot, edit->kind, &given)) {
            int ends[] = {joint->a, joint->b};
            for (int end = 0; end < 2; end++) {
                if (ends[end] != NO_BODY && !is_shared(rows, ends[end])) {
                    take_effect(world, rows, ends[end], WAKES);
                }
            }
        }
    }
}

/* The edits that games make of every body at every frame each get a loop of their own. */
static void apply(World *world, const Rows *rows, const Edit *edit, size_t copy)
{
    if (edit->kind >= FIRST_JOINT_EDIT) {
        edit_joints(world, rows, edit, copy);
    } else if (edit->kind == SET_VELOCITY) {
        edit_members(world, *rows, *edit, SET_VELOCITY, copy);
    } else if (edit->kind == SET_POSITION) {
        edit_members(world, *rows, *edit, SET_POSITION, copy);
    } else if (edit->kind == ADD_FORCE) {
        edit_members(world, *rows, *edit, ADD_FORCE, copy);
    } else {
        edit_members(world, *rows, *edit, edit->kind, copy);
    }
}

INLINE int is_within(const double *numbers, Operand operand)
{
    int is_fit = 1;
    for (int axis = 0; axis < operand.width; axis++) {
        is_fit &= numbers[axis] >= operand.low && numbers[axis] <= operand.high;
    }
    return is_fit;
}

INLINE int leaves_speeds_within_limit(const BodyRow *body, const Given *given)
{
    Twist after = velocity_after_impulse(body, given);
    return fabs(after.linear.x) <= LIMIT && fabs(after.linear.y) <= LIMIT && fabs(after.angular) <= LIMIT;
}

static int can_have_goal(const Rows *rows, const BodyRow *body)
{
    const CharacterRow *character = character_of(rows, body);
    return body->motion == KINEMATIC && !(character && character->enabled);
}

INLINE int is_too_hard(const Rows *rows, const BodyRow *body, const Given *given)
{
    return body->motion == DYNAMIC ? !leaves_speeds_within_limit(body, given)
                                   : is_too_hard_a_push(rows, body, vector_in(given->value));
}

/* A shortcut for the usual array, whose numbers lie in a row. If it returns 0, the edit may still be accepted. */
static int are_plainly_within(const Edit *edit, size_t copy)
{
    Operand operand = OPERANDS[edit->kind][VALUES];
    const Strided *values = &edit->values;
    int is_in_a_row = values->by_member == operand.width * (ptrdiff_t)sizeof(double) &&
                      (operand.width == 1 || values->by_axis == sizeof(double));
    if (!operand.width || !is_in_a_row || edit->extras.data || edit->kind == ADD_IMPULSE || edit->kind == MOVE_TO) {
        return 0;
    }
    const char *first = cell_of(values, copy, 0);
    for (size_t i = 0; i < edit->members.count * (size_t)operand.width; i++) {
        double number;
        memcpy(&number, first + i * sizeof number, sizeof number);
        if (!(number >= operand.low && number <= operand.high)) {
            return 0;
        }
    }
    return 1;
}

/* The first chosen member whose numbers are out of range, that an impulse would make too fast, or that cannot have a
 * goal. */
int64_t first_refused(const Rows *rows, const Edit *edit, size_t copy)
{
    int kind = edit->kind;
    if (kind == ADD_LOAD || are_plainly_within(edit, copy)) {
        return ACCEPTED;
    }
    for (size_t i = 0; i < edit->members.count; i++) {
        if (!is_chosen(edit, copy, i)) {
            continue;
        }
        Given given = given_to(edit, kind, copy, i);
        int is_in_range = is_within(given.value, OPERANDS[kind][VALUES]) &&
                          (!given.has_extra || is_within(given.extra, OPERANDS[kind][EXTRAS]));
        if (!is_in_range || (kind == MOVE_TO && !can_have_goal(rows, body_in(rows, edit->members.slots[i])))) {
            return (int64_t)i;
        }
        const BodyRow *pushed = kind == ADD_IMPULSE ? body_in(rows, edit->members.slots[i]) : NULL;
        if (pushed && is_too_hard(rows, pushed, &given)) {
            return (int64_t)i;
        }
    }
    return ACCEPTED;
}

static int is_asleep(const Rows *rows, int64_t slot)
{
    return slot != NO_BODY && body_in(rows, slot)->next_sleeper != NO_BODY;
}

/* Whether an edit may wake any body but those that it names. */
int reaches_others(const Rows *rows, const Edit *edit, size_t copy)
{
    if (!rows->settings->sleep) {
        return 0;
    }
    for (size_t i = 0; i < edit->members.count; i++) {
        int64_t slot = edit->members.slots[i];
        if (!is_chosen(edit, copy, i)) {
            continue;
        }
        if (edit->kind >= FIRST_JOINT_EDIT) {
            if (is_asleep(rows, rows->joints[slot].a) || is_asleep(rows, rows->joints[slot].b)) {
                return 1;
            }
        } else if (is_asleep(rows, slot) || (is_teleport(edit->kind) && body_in(rows, slot)->motion != DYNAMIC)) {
            return 1;
        }
    }
    return 0;
}

/* For an edit that has been accepted, and that reaches no others. */
void edit_rows(const Rows *rows, const Edit *edit, size_t copy)
{
    ASSERT(!reaches_others(rows, edit, copy));
    apply(NULL, rows, edit, copy);
}

/* Wakes what lies on or hangs from the immovable members. A dynamic body's neighbours wake with it. */
static void wake_around_members(World *world, const Edit *edit, size_t copy)
{
    for (size_t i = 0; i < edit->members.count; i++) {
        int slot = (int)edit->members.slots[i];
        if (is_chosen(edit, copy, i) && world->bodies[slot].motion != DYNAMIC) {
            wake_around(world, slot);
        }
    }
}

/* For an edit that has been accepted. A teleport wakes what is near the body both before and after. */
void edit_world(World *world, const Edit *edit, size_t copy)
{
    Rows rows = rows_of_world(world);
    int wakes_neighbours = world->settings->sleep && is_teleport(edit->kind);
    if (wakes_neighbours) {
        wake_around_members(world, edit, copy);
    }
    apply(world, &rows, edit, copy);
    if (wakes_neighbours) {
        wake_around_members(world, edit, copy);
    }
}

/* For a kind of edit that takes no values. */
void edit_slot(World *world, int kind, int slot)
{
    ASSERT(OPERANDS[kind][VALUES].width == 0);
    int64_t only_slot = slot;
    Edit edit = {.kind = kind, .members = {.slots = &only_slot, .count = 1}};
    edit_world(world, &edit, 0);
}
