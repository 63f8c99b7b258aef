/* Takes a character out of what has moved into it, or it was placed in, and says when it cannot get out.
 *
 * It leaves a solid by the shortest way, which is the right one only while the solid is not deep in it. So where a fast
 * one is near, the step is cut into *slices*, and the character is carried and gets free in each. */
#include "characters/pushing.h"

/* Lists what the character touches where it is. */
void feel_around(Stride *stride)
{
    Ints *passed = &stride->world->cast.passed;
    passed->count = 0;
    list_near(&stride->seeker, stride->position, 2 * stride->skin, stride->touched, passed);
}

/* Whether a kinematic body drives a dynamic one at the character, or did so until that was crushed. */
static int is_driven(Stride *stride, const Obstacle *obstacle)
{
    Bearer driver = driver_behind(stride->world, slot_of(obstacle), negated(obstacle->normal));
    return driver.slot != NO_BODY && (stride->last->crushed || dot(driver.velocity, obstacle->normal) > 0);
}

/* Within a slice, the character has yet to move by what it has inherited, and so is behind what keeps pace with it. */
static int keeps_pace(const Stride *stride, const Obstacle *obstacle)
{
    return stride->seeker.slice < stride->dt && is_alongside(stride, obstacle);
}

/* Of free dynamic bodies, it yields only to its floor, and to a crate that must come out of a wall after a push. */
static int yields_to(Stride *stride, const Obstacle *obstacle, int ground)
{
    if (actor_in(stride->world, slot_of(obstacle))) {
        /* Under a press, the way out of another character would be sideways. */
        int is_held = stride->last->crushed || is_shoved(stride, stride->actor, vec(0, 0));
        return !(is_held || (obstacle->is_piled && stride->seeker.is_buried));
    }
    if (!is_loose(obstacle) || (slot_of(obstacle) == ground && is_floor(stride, obstacle->normal))) {
        return 1;
    }
    double speed = dot(body_of(stride->world, obstacle)->velocity, obstacle->normal);
    return (last_push_of(stride, slot_of(obstacle)) && speed < CREEP_SPEED * stride->unit) ||
           is_driven(stride, obstacle);
}

static int is_not_jammed(Stride *stride, const Obstacle *obstacle, Vec move)
{
    const Actor *other = actor_in(stride->world, slot_of(obstacle));
    return !(other ? is_backed(stride, other, over(move, length_of(move)), MOST_BETWEEN)
                   : is_jammed(stride, obstacle, move));
}

static int can_be_shouldered(Stride *stride, const Obstacle *obstacle, Vec move)
{
    return gives_way(stride->world, obstacle);
}

static int is_pinned(const Stride *stride, const Obstacle *obstacle)
{
    EACH(pin, stride->world->cast.pins) {
        if (pin->other_id == body_of(stride->world, obstacle)->id) {
            return 1;
        }
    }
    return 0;
}

/* Whether the front of a press has gone through the whole character, which it then pushes no more. */
static int has_gone_over(const Stride *stride, const Obstacle *obstacle)
{
    Hull hull = stride->seeker.hull;
    return is_pinned(stride, obstacle) &&
           -obstacle->gap > support(hull, obstacle->normal) + support(hull, negated(obstacle->normal));
}

/* Whether an obstacle comes along with a press. The seam between them must not wedge the character aside. */
static int is_same_press(const Stride *stride, const Obstacle *obstacle, const Obstacle *press)
{
    const World *world = stride->world;
    if (obstacle->collider->motion == STATIC || gives_way(world, obstacle)) {
        return 0;
    }
    Vec lead = sub(velocity_of_obstacle(world, obstacle), velocity_of_obstacle(world, press));
    return length_of(lead) < CREEP_SPEED * stride->unit && dot(obstacle->normal, press->normal) > -BRUSHING;
}

/* Whether it got any way out. To leave what cannot give way, it shoulders aside what can. */
static int leave(Stride *stride, const Obstacle *obstacle)
{
    Vec before = stride->position;
    Vec move = times(obstacle->normal, stride->skin - obstacle->gap);
    if (gives_way(stride->world, obstacle)) {
        slide(stride, move, NULL);
    } else {
        /* To slide along a crate that is caught behind it would drag that about. */
        Obstacle jam = first_obstacle(stride, before, move, stride->skin, is_not_jammed);
        slide(stride, jam.collider ? times(move, jam.share) : move, can_be_shouldered);
    }
    Vec moved = sub(stride->position, before);
    if (is_pinned(stride, obstacle) && dot(moved, obstacle->normal) < PUSH_WEDGING * length_of(moved)) {
        stride->position = before; /* It would only creep along a press that is a little askew. */
    }
    return length_of(sub(stride->position, before)) > stride->skin / 100;
}

/* Leaves the deepest solid that it can, and returns whether there was one. */
static int leave_one(Stride *stride, int ground)
{
    Obstacles *near = &stride->world->cast.near;
    const Obstacle *press = NULL;
    list_near(&stride->seeker, stride->position, stride->skin / 2, near, NULL);
    EACH(obstacle, *near) {
        if (keeps_pace(stride, obstacle) || !yields_to(stride, obstacle, ground) ||
            (press && is_same_press(stride, obstacle, press))) {
            continue;
        }
        if (!has_gone_over(stride, obstacle) && leave(stride, obstacle)) {
            return 1;
        }
        if (!press && obstacle->collider->motion != STATIC && !gives_way(stride->world, obstacle)) {
            press = obstacle;
        }
    }
    return 0;
}

/* It leaves the stride's blockers as they were. */
static void get_free(Stride *stride, int ground)
{
    int blocker_count = stride->blockers->count;
    for (int tries = 0; tries < MOST_SLIDES; tries++) {
        if (!leave_one(stride, ground)) {
            break;
        }
    }
    stride->blockers->count = blocker_count;
}

void get_free_again(Stride *stride)
{
    get_free(stride, is_grounded(stride) ? slot_of(&stride->ground) : NO_BODY);
    feel_around(stride);
}

static int is_deep_in(const Stride *stride, const Obstacle *obstacle)
{
    return obstacle->gap < -stride->skin && obstacle->collider->motion != STATIC && !is_one_way(obstacle) &&
           !obstacle->is_piled && !keeps_pace(stride, obstacle);
}

/* Whether a kinematic body moves a solid into the character, or did so and has stopped. */
static int presses(Stride *stride, const Obstacle *obstacle)
{
    if (!is_deep_in(stride, obstacle)) {
        return 0;
    }
    if (is_loose(obstacle)) {
        return is_driven(stride, obstacle);
    }
    int goes_on = stride->last->crushed || is_pinned(stride, obstacle);
    return goes_on || dot(velocity_of_obstacle(stride->world, obstacle), obstacle->normal) > 0;
}

static int is_pressed(Stride *stride)
{
    EACH(obstacle, *stride->touched) {
        if (presses(stride, obstacle)) {
            return 1;
        }
    }
    return 0;
}

/* Whether another character presses this one against a solid, and no solid sweeps this one along. */
static int is_cornered_by(const Stride *stride, const Obstacle *other)
{
    int has_backing = 0;
    EACH(obstacle, *stride->touched) {
        if (actor_in(stride->world, slot_of(obstacle))) {
            continue;
        }
        if (dot(velocity_of_obstacle(stride->world, obstacle), obstacle->normal) >= CREEP_SPEED * stride->unit) {
            return 0;
        }
        has_backing |= dot(obstacle->normal, other->normal) < -SAME_SURFACE;
    }
    return has_backing;
}

/* Whether an obstacle that the character cannot leave crushes it. One of a queue has only yet to move. */
static int is_crushed(Stride *stride)
{
    EACH(obstacle, *stride->touched) {
        const Actor *other = actor_in(stride->world, slot_of(obstacle));
        if (!other) {
            if (presses(stride, obstacle)) {
                return 1;
            }
        } else if (is_deep_in(stride, obstacle) &&
                   (stride->last->crushed || is_shoved(stride, other, obstacle->normal)) &&
                   is_cornered_by(stride, obstacle)) {
            return 1;
        }
    }
    return 0;
}

/* Sets `is_crushed`, and pins the bodies that do it, if the character cannot get out of what it touches. */
void check_crushing(Stride *stride)
{
    int is_stuck = is_pressed(stride);
    for (int tries = 0; tries < MOST_ESCAPES && is_stuck; tries++) {
        Vec before = stride->position;
        get_free_again(stride);
        is_stuck = is_pressed(stride);
        if (is_zero(sub(stride->position, before))) {
            break;
        }
    }
    if (!is_crushed(stride)) {
        return;
    }
    World *world = stride->world;
    stride->is_crushed = 1;
    EACH(obstacle, *stride->touched) {
        int is_press = is_loose(obstacle) ? presses(stride, obstacle) : is_deep_in(stride, obstacle);
        if (is_press && !actor_in(world, slot_of(obstacle)) && !is_pinned(stride, obstacle)) {
            CharacterContactRow pin = {
                .other_id = body_of(world, obstacle)->id,
                .other = slot_of(obstacle),
                .kind = PINNED,
                .normal = obstacle->normal,
            };
            APPEND(world->failed, world->cast.pins, pin);
            forget_neighbours(&stride->seeker);
        }
    }
}

/* Hands on to the next step the pins of the bodies that are still in the character. */
void keep_pins(Stride *stride)
{
    World *world = stride->world;
    EACH(pin, world->cast.pins) {
        EACH(obstacle, *stride->touched) {
            if (obstacle->gap < -stride->skin && body_of(world, obstacle)->id == pin->other_id) {
                APPEND(world->failed, world->cast.new_contacts, *pin);
                break;
            }
        }
    }
}

/* Whether an obstacle goes along with the character's ground: it is that ground, or it rides on the character. */
static int is_carried_too(Stride *stride, const Obstacle *obstacle, Vec move)
{
    const Actor *actor = actor_in(stride->world, slot_of(obstacle));
    return slot_of(obstacle) == stride->old_ground || (actor && actor->ground == stride->actor->slot);
}

/* Has the character's ground carry it, and the solids that move push it, through the whole step. */
void ride_and_get_free(Stride *stride)
{
    Seeker *seeker = &stride->seeker;
    int slices = slices_for(seeker, stride->position, stride->carry, stride->row->inherited);
    seeker->slice = stride->dt / slices;
    seeker->floor = stride->old_ground;
    for (int slice = 1; slice <= slices && !stride->world->failed; slice++) {
        seeker->ahead = slice < slices ? seeker->slice * slice : stride->dt;
        forget_neighbours(seeker);
        slide(stride, over(stride->carry, slices), is_carried_too);
        /* The platform that it has jumped from is about to be where it is now, and it gets free of that afterwards. */
        if (slices > 1 || is_zero(stride->row->inherited)) {
            get_free(stride, stride->old_ground);
        }
        if (slices > 1) {
            feel_around(stride);
            check_crushing(stride);
        }
    }
    stride->blockers->count = 0;
    seeker->slice = stride->dt;
    seeker->floor = NO_BODY;
}
