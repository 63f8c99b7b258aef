/* What gravity, forces, drag and walls do to a character's momentum in a step.
 *
 * A force is split as a dynamic body's load is, so that one which follows the position adds no energy. Its steady part
 * is held through the step, and the rest is a kick at the start. */
#include "characters/stride.h"
#include "dynamics/fields.h"

/* Uses up the force on the character's body, and returns the acceleration that is held. */
static Vec take_force(Stride *stride)
{
    CharacterRow *row = stride->row;
    Vec force = stride->body->force;
    double mass = mass_of_character(row, stride->body);
    int is_steady = magnitude(sub(force, row->force)) <= SAME_FORCE * magnitude(force);
    if (is_steady || is_zero(force) || is_zero(row->force) || stride->old_ground != NO_BODY) {
        row->steady_force = force;
    } else {
        add_momentum(row, times(over(sub(force, row->steady_force), mass), stride->dt), has_weight(stride));
    }
    row->force = force;
    stride->body->force = vec(0, 0);
    stride->body->load_age = 0;
    return over(row->steady_force, mass);
}

/* Adds buoyancy and drag to what acts on the character. As `linear_damping` does, drag spares its walk. */
static void meet_fluids(Stride *stride, Vec up)
{
    const CharacterRow *row = stride->row;
    Vec velocity = add(add(row->walk, row->carried), times(up, row->rise));
    Immersion immersion;
    if (!immerse_character(stride->world, stride->actor->slot, mass_of_character(row, stride->body), velocity,
                           stride->dt, &immersion)) {
        return;
    }
    double share = immersion.heave.share;
    stride->flight = flight_for(immersion.heave.rate * share, stride->dt);
    stride->acceleration = add(stride->acceleration, across(immersion.push.linear, up));
    if (share < 1) {
        /* The added inertia is only along gravity. This ends the step with the velocity that it would have without. */
        Flight own = flight_for(immersion.heave.rate, stride->dt);
        Vec gain = add(times(row->carried, own.kept - stride->flight.kept), times(stride->acceleration, own.p));
        stride->acceleration = over(gain, stride->flight.p);
    }
    stride->sinking = (stride->sinking - upward_part(immersion.push.linear, up)) * share;
}

/* Works out what acts on the character through the step. Returns 0 if that would make it run away. */
int start_flight(Stride *stride)
{
    CharacterRow *row = stride->row;
    Vec up = has_weight(stride) ? stride->up : vec(0, 0);
    /* What it has carried from a ladder becomes a rise. */
    Vec carried = row->carried;
    if (upward_part(carried, up) != 0) {
        row->carried = vec(0, 0);
        add_momentum(row, carried, 1);
    }
    Vec acceleration = take_force(stride);
    stride->flight = flight_for(stride->body->linear_damping, stride->dt);
    stride->acceleration = across(acceleration, up);
    stride->sinking = length_of(stride->pull) - upward_part(acceleration, up);
    if (stride->world->fields.colliders.count) {
        meet_fluids(stride, up);
    }
    double gain = (fabs(row->force.x) + fabs(row->force.y)) / mass_of_character(row, stride->body) * stride->dt;
    return gain <= LIMIT && fabs(row->carried.x) + fabs(row->carried.y) + fabs(row->rise) <= RUNAWAY;
}

/* The character's mean velocity in the step, but for its rise and its ground. Its part along gravity is ignored. */
Vec wanted_velocity(const Stride *stride)
{
    const CharacterRow *row = stride->row;
    Vec coasted = add(times(row->carried, stride->flight.p), times(stride->acceleration, stride->flight.q));
    return add(add(add(row->walk, row->knock), stride->drift), add(over(coasted, stride->dt), stride->restraint));
}

double rising_speed(const Stride *stride)
{
    return stride->row->rise + upward_part(add(stride->row->knock, stride->row->inherited), stride->up);
}

/* The normal of the character's floor, or zero if it has none or is leaving it. */
Vec floor_to_walk_on(const Stride *stride)
{
    int stays_down = stride->old_ground != NO_BODY && rising_speed(stride) <= 0 && stride->sinking >= 0;
    Vec normal = stride->last->ground_normal;
    return has_weight(stride) && stays_down && is_floor(stride, normal) ? normal : vec(0, 0);
}

/* What free flight gains in the step. The exact arc makes a jump just as high at any length of step. */
double flight_height(const Stride *stride)
{
    const CharacterRow *row = stride->row;
    double dt = stride->dt, speed = rising_speed(stride);
    double free = row->rise * stride->flight.p + (speed - row->rise) * dt - stride->sinking * stride->flight.q;
    double lowest = -row->max_fall * dt;
    if (stride->sinking > 0 && speed - stride->sinking * dt < -row->max_fall) {
        double spare = most(speed + row->max_fall, 0);
        lowest += spare * spare / (2 * stride->sinking);
    }
    double height = most(free, lowest);
    if (row->rise > 0 && !row->inherit) {
        height -= dot(stride->carry, stride->up); /* A jump has the speed that was asked for, off a lift too. */
    }
    return least(height, stride->most_height);
}

static double walking_rate(const Stride *stride)
{
    int is_in_air = has_weight(stride) && is_zero(floor_to_walk_on(stride));
    return is_in_air ? stride->row->air_acceleration : stride->row->acceleration;
}

void approach_move(Stride *stride)
{
    CharacterRow *row = stride->row;
    Vec up = has_weight(stride) ? stride->up : vec(0, 0);
    Vec goal = across(row->move, up);
    Vec change = sub(goal, across(row->walk, up));
    double size = length_of(change), most_change = walking_rate(stride) * stride->dt;
    row->walk = size <= most_change ? goal : add(across(row->walk, up), times(change, most_change / size));
}

/* A velocity without the part that runs into a wall or a ceiling, but for a `spare` speed. Another character may have
 * yet to move, so it is taken to keep its velocity, unless this looks `ahead` for a crush. */
static Vec stopped_by(const Stride *stride, Vec velocity, const Obstacle *wall, double spare, int ahead)
{
    Vec outward = has_weight(stride) ? across(wall->normal, stride->up) : wall->normal;
    double size = length_of(outward);
    if (size <= NEGLIGIBLE || (has_weight(stride) && is_floor(stride, wall->normal))) {
        return velocity;
    }
    if (!is_ceiling(stride, wall->normal)) {
        outward = over(outward, size);
    }
    double closing = dot(sub(velocity, velocity_of_obstacle(stride->world, wall)), outward);
    const Actor *other = actor_in(stride->world, slot_of(wall));
    if (other && !ahead) {
        closing = most(closing, dot(sub(velocity, other->last_velocity), outward));
    }
    return sub(velocity, times(outward, least(most(closing, least(dot(velocity, outward), 0)) + spare, 0)));
}

static int goes_along(Stride *stride, const Obstacle *obstacle, Vec move)
{
    return is_alongside(stride, obstacle);
}

/* Makes a carry of the inherited velocity that a wall will stop in this step, if something fast is near. What keeps
 * pace with the character then counts as moving against it, and so cannot pass through it at the wall. */
void foresee_wall(Stride *stride)
{
    CharacterRow *row = stride->row;
    Vec move = times(row->inherited, stride->dt);
    if (slices_for(&stride->seeker, stride->position, move, vec(0, 0)) == 1) {
        return;
    }
    Obstacle wall = first_obstacle(stride, stride->position, move, stride->skin, goes_along);
    if (wall.collider && !is_ceiling(stride, wall.normal)) {
        Vec kept = stopped_by(stride, row->inherited, &wall, 0, 1);
        stride->carry = add(stride->carry, times(sub(row->inherited, kept), stride->dt));
        row->inherited = kept;
    }
}

/* Applies the step's accelerations, and ends the motion that a floor, a ceiling or a wall has stopped. */
void end_flight(Stride *stride)
{
    CharacterRow *row = stride->row;
    const Obstacles *blockers = stride->blockers;
    Vec up = stride->up;
    Flight flight = stride->flight;
    int has_inertia = walking_rate(stride) < INFINITY;
    if (!has_weight(stride)) {
        row->rise = 0;
    } else if (stride->flies) {
        row->inherited = sub(row->inherited, times(up, least(dot(row->inherited, up) + row->max_fall, 0)));
        row->rise =
            most(row->rise * flight.kept - stride->sinking * flight.p, -row->max_fall - dot(row->inherited, up));
    } else {
        row->rise = 0;
        row->knock = across(row->knock, up);
        if (!is_zero(row->inherited) && blockers->count) {
            Vec closing =
                sub(row->inherited, velocity_of_obstacle(stride->world, &blockers->items[blockers->count - 1]));
            row->inherited = sub(row->inherited, times(up, dot(closing, up)));
        }
    }
    row->carried = add(times(row->carried, flight.kept), times(stride->acceleration, flight.p));
    /* On the ground it keeps enough of its walk to tell a step from a wall. */
    double spare = is_grounded(stride) ? stride->skin / 25 / stride->dt : 0;
    EACH(wall, *blockers) {
        Vec stopped = stopped_by(stride, row->carried, wall, 0, 0);
        if (is_loose(wall)) { /* A light body takes only its share, as in a collision that does not bounce. */
            double own = mass_of_character(row, stride->body);
            stopped = add(stopped, times(sub(row->carried, stopped), own / (own + body_of(stride->world, wall)->mass)));
        }
        row->carried = stopped;
        if (has_inertia && !is_loose(wall)) {
            row->walk = stopped_by(stride, row->walk, wall, spare, 0);
        }
    }
}

/* With an inherited velocity, it loses that against walls, lands on a floor that has caught up, and gets free. */
void meet_platforms(Stride *stride)
{
    CharacterRow *row = stride->row;
    EACH(wall, *stride->blockers) {
        if (!is_ceiling(stride, wall->normal)) {
            row->inherited = stopped_by(stride, row->inherited, wall, 0, 0);
        }
    }
    int was_grounded = is_grounded(stride);
    Vec velocity = add(stride->velocity, times(stride->pull, stride->dt));
    EACH(floor, *stride->touched) {
        int is_underfoot = !was_grounded && floor->gap < stride->skin && is_floor(stride, floor->normal);
        if (is_underfoot && dot(sub(velocity_of_obstacle(stride->world, floor), velocity), floor->normal) > 0) {
            stride->ground = *floor;
            row->rise = 0;
        }
    }
    if (stride->touched->count && stride->touched->items[0].gap < stride->skin / 2) {
        get_free_again(stride);
    }
}

/* On landing, it carries only what goes beyond the velocity of the ground, which from now on takes it along. */
static void match_ground(Stride *stride, const Obstacle *ground)
{
    CharacterRow *row = stride->row;
    double speed = length_of(row->carried);
    if (speed > 0) {
        Vec heading = over(row->carried, speed);
        Vec belt = belt_of(body_of(stride->world, ground), ground->collider->piece, ground->normal);
        Vec deck = add(velocity_of_obstacle(stride->world, ground), belt);
        row->carried = sub(row->carried, times(heading, clamped(dot(sub(deck, row->inherited), heading), 0, speed)));
    }
}

static Vec faded(const Stride *stride, Vec velocity, double least_speed)
{
    if (is_zero(velocity)) {
        return vec(0, 0);
    }
    velocity = times(velocity, decay(KNOCK_FADE * stride->dt));
    return length_of(velocity) > least_speed ? velocity : vec(0, 0);
}

void fade_momentum(Stride *stride)
{
    CharacterRow *row = stride->row;
    double least_speed = FADED_SPEED * stride->unit;
    if (is_grounded(stride) && stride->actor->ground == NO_BODY) {
        match_ground(stride, &stride->ground);
    }
    row->knock = faded(stride, row->knock, least_speed);
    if (is_grounded(stride) || !has_weight(stride)) {
        int is_driven = !is_zero(row->force) || !is_zero(stride->acceleration) || has_tethers(stride);
        row->carried = faded(stride, row->carried, is_driven ? DUST * stride->unit : least_speed);
    }
}
