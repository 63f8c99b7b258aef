/* Shares a velocity out among a character's walk, its rise and what it carries. */
#include "characters/momentum.h"

/* Zero where there is no gravity. A character on a ladder, whose `gravity_scale` is 0, keeps the up of its place. */
static Vec up_for(const WorldRow *settings, const BodyRow *body)
{
    Vec gravity = gravity_around(settings, body);
    if (!(magnitude(gravity) > WEAKEST_GRAVITY)) {
        return vec(0, 0);
    }
    double strength = length_of(gravity);
    return add(over(gravity, body->gravity_scale < 0 ? strength : -strength), vec(0, 0));
}

/* Keeps the velocity of a character in the air, or of one whose floor has ceased to be one, under another up. */
static void keep_velocity(CharacterRow *row, Vec up)
{
    Vec old_rise = times(row->up, row->rise);
    Vec carried = add(row->carried, old_rise);
    if (row->ground_id && !row->is_thrown) {
        carried = add(carried, row->deck);
        row->inherited = vec(0, 0);
        row->is_thrown = 1;
    }
    row->rise = (is_zero(row->up) ? row->rise : 0) + upward_part(add(carried, row->walk), up);
    row->carried = across(carried, up);
    row->walk = across(row->walk, up);

    /* The part of `move` that gravity hid until now must not count twice, as a walk and as the fall that it was. */
    Vec fall = across(old_rise, up);
    double speed = length_of(fall);
    if (speed > 0) {
        Vec heading = over(fall, speed);
        double regained = dot(sub(across(row->move, up), row->walk), heading);
        Vec shared = times(heading, clamped(regained, 0, clamped(dot(row->carried, heading), 0, speed)));
        row->carried = sub(row->carried, shared);
        row->walk = add(row->walk, shared);
    }
}

/* Takes up a change in the direction of a character's gravity. It does no harm if it is run twice. */
void follow_gravity(CharacterRow *row, const WorldRow *settings, const BodyRow *body)
{
    Vec up = up_for(settings, body);
    if (is_zero(sub(up, row->up))) {
        return;
    }
    int keeps_floor = row->ground_id && !row->is_thrown && dot(row->ground_normal, up) >= flattest_for(row);
    if (body->gravity_scale != 0 && keeps_floor) {
        row->carried = across(row->carried, up);
        row->walk = across(row->walk, up);
    } else if (body->gravity_scale != 0) {
        keep_velocity(row, up);
    }
    row->up = up;
}

/* A character without weight has no rise, and carries all of it. */
void add_momentum(CharacterRow *row, Vec velocity, int has_weight)
{
    if (has_weight) {
        row->rise += upward_part(velocity, row->up);
        velocity = across(velocity, row->up);
    }
    row->carried = add(row->carried, velocity);
}

/* Of a velocity across gravity, a character carries what its ground and its walk do not account for. */
static void set_sideways_velocity(CharacterRow *row, Vec velocity, int has_weight)
{
    int stays_down = row->ground_id && !row->is_thrown && row->rise <= 0;
    double speed = length_of(velocity);
    Vec heading = speed > 0 ? over(velocity, speed) : vec(0, 0);
    double spare = most(speed - (stays_down ? most(dot(row->deck, heading), 0) : 0), 0);
    double walked = most(dot(row->walk, heading), 0);
    double rate = stays_down || !has_weight ? row->acceleration : row->air_acceleration;
    /* A velocity that was read from the walk stays a walk, even if `move` has just been changed. */
    if (spare <= walked + NEGLIGIBLE * speed) {
        walked = spare;
    } else if (rate == INFINITY) {
        walked = clamped(dot(row->move, heading), 0, spare);
    }
    row->walk = times(heading, walked);
    row->carried = times(heading, spare - walked);
}

/* `before` is what its body's velocity read. That is the mean over the last step, which lags behind a falling rise. So
 * to give its vertical part back changes nothing. */
void set_whole_velocity(CharacterRow *row, Vec velocity, Vec before, int has_weight)
{
    Vec up = has_weight ? row->up : vec(0, 0);
    double rise = upward_part(velocity, up);
    if (rise != 0 && fabs(rise - dot(before, up)) <= NEGLIGIBLE * fabs(rise)) {
        rise = row->rise + upward_part(row->ground_id ? row->knock : add(row->knock, row->inherited), up);
    }
    row->rise = rise;
    row->given_rise = 0;
    row->knock = vec(0, 0);
    row->inherited = vec(0, 0);
    row->is_thrown = rise > 0;
    set_sideways_velocity(row, across(velocity, up), has_weight);
}
