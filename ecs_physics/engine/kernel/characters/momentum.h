/* A character's velocity, as its row holds it: its walk, its rise, what it carries, a knock-back, and what it has
 * inherited. All of this needs only rows, so it serves the edits between two steps too. */
#pragma once

#include "dynamics/field_state.h"
#include "elementary.h"
#include "layout.h"

/* The acceleration of a body's weight, or zero if that is too small to have a direction. */
INLINE Vec pull_on(const WorldRow *settings, const BodyRow *body)
{
    Vec pull = times(gravity_around(settings, body), body->gravity_scale);
    return magnitude(pull) > WEAKEST_GRAVITY ? pull : vec(0, 0);
}

/* The mass that forces act on. */
INLINE double mass_of_character(const CharacterRow *row, const BodyRow *body)
{
    return row->mass > 0 ? row->mass : body->mass;
}

/* An option in world units, given its default in metres. */
INLINE double or_default(double option, double metres, double unit)
{
    return option == UNSET ? metres * unit : option;
}

/* The least part that the normal of a floor has along up. */
INLINE double flattest_for(const CharacterRow *row)
{
    return most(rotation_by(row->max_slope).x - 1e-6, 1e-3);
}

/* A vector without its part along a unit vector. */
INLINE Vec across(Vec vector, Vec axis)
{
    return sub(vector, times(axis, dot(vector, axis)));
}

/* A vector's part along up, or 0 if that is only rounding, which would take a character off its floor. */
INLINE double upward_part(Vec vector, Vec up)
{
    double part = dot(vector, up);
    return fabs(part) > NEGLIGIBLE * magnitude(vector) ? part : 0;
}

void follow_gravity(CharacterRow *row, const WorldRow *settings, const BodyRow *body);
void add_momentum(CharacterRow *row, Vec velocity, int has_weight);
void set_whole_velocity(CharacterRow *row, Vec velocity, Vec before, int has_weight);
