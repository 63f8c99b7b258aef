/* One step of one character: it is carried, gets free, walks or flies, pushes what is in its way, and walks again. */
#pragma once

#include "characters/surroundings.h"
#include "dynamics/flight.h"

typedef struct {
    World *world;
    const Actor *actor;
    CharacterRow *row;
    const CharacterRow *last; /* The row as the last step left it. */
    BodyRow *body;
    Seeker seeker;
    double dt, unit, skin;
    double flattest, step_height, snap, strength;
    Vec up;   /* Zero where there is no gravity. */
    Vec pull; /* The acceleration of its weight. */

    /* What it starts from. */
    int old_ground; /* A slot, or NO_BODY. */
    Vec carry;      /* How far that takes it. */
    Vec drift;      /* The velocity that it has from a belt, or has inherited. */
    Vec deck;       /* The sum of those two, as a velocity. */
    int was_pushing;

    /* What acts on it through the step. */
    Flight flight;
    Vec acceleration;   /* By forces, across its gravity if it has any. */
    double sinking;     /* The acceleration against up, by its weight and by forces. */
    Vec restraint;      /* What leashes add to its velocity, for this step only. */
    int first_tether;   /* Its own are the last in the cast's. */
    double most_height; /* That it can lift its riders by. */
    double borne_mass;  /* What they add to its own weight. */

    /* How it went. */
    Vec position;
    Vec velocity; /* The one that it wanted. */
    Obstacle ground;
    Obstacles *blockers, *touched;
    int flies, is_crushed;
} Stride;

/* Picks the obstacles that a move may go through. */
typedef int Passable(Stride *stride, const Obstacle *obstacle, Vec move);

INLINE int has_weight(const Stride *stride)
{
    return !is_zero(stride->pull);
}

INLINE int is_floor(const Stride *stride, Vec normal)
{
    return dot(normal, stride->up) >= stride->flattest;
}

INLINE int is_ceiling(const Stride *stride, Vec normal)
{
    return dot(normal, stride->up) <= -CEILING_FACING;
}

INLINE int is_grounded(const Stride *stride)
{
    return stride->ground.collider != NULL;
}

/* Whether an obstacle is underfoot, if only by a corner. */
INLINE int stands_on(const Stride *stride, const Obstacle *obstacle)
{
    return (is_grounded(stride) && slot_of(obstacle) == slot_of(&stride->ground)) || is_floor(stride, obstacle->normal);
}

/* A move across gravity, raised or lowered to follow a floor with this normal, if there is one. */
INLINE Vec along_floor(const Stride *stride, Vec move, Vec floor)
{
    return is_zero(floor) ? move : sub(move, times(stride->up, dot(move, floor) / dot(stride->up, floor)));
}

INLINE int has_tethers(const Stride *stride)
{
    return stride->world->cast.tethers.count > stride->first_tether;
}

/* A loop over the character's contacts of one kind in the last step. */
#define EACH_OLD_CONTACT(contact, stride, wanted) \
    for (const CharacterContactRow *contact = old_contact(stride, NULL, wanted); contact; \
         contact = old_contact(stride, contact, wanted))

/* The next such contact after one, or the first. */
INLINE const CharacterContactRow *old_contact(const Stride *stride, const CharacterContactRow *after, int kind)
{
    const CharacterContactRow *rows = stride->world->character_contacts.items;
    int end = stride->last->first_contact + stride->last->contact_count;
    for (int i = after ? (int)(after - rows) + 1 : stride->last->first_contact; i < end; i++) {
        if (rows[i].kind == kind) {
            return &rows[i];
        }
    }
    return NULL;
}

/* What the character did to a body in its last step, or NULL if it did not push that. */
INLINE const CharacterContactRow *last_push_of(const Stride *stride, int slot)
{
    EACH_OLD_CONTACT(push, stride, SHOVED)
    {
        if (push->other_id == stride->world->bodies[slot].id) {
            return push;
        }
    }
    return NULL;
}

/* walker.c */
int is_alongside(const Stride *stride, const Obstacle *obstacle);
Obstacle first_obstacle(Stride *stride, Vec start, Vec move, double skin, Passable *passable);
Obstacle go(Stride *stride, Vec move, Passable *passable);
void slide(Stride *stride, Vec move, Passable *passable);
void walk(Stride *stride, Vec move, Vec floor);
void keep_to_ground(Stride *stride, double reach);
void fall(Stride *stride, double distance);
int rise(Stride *stride, double distance);
void choose_ground(Stride *stride);

/* queues.c */
int is_shoved(const Stride *stride, const Actor *actor, Vec direction);
int is_backed(const Stride *stride, const Actor *actor, Vec direction, int most_between);

/* escapes.c */
void feel_around(Stride *stride);
void ride_and_get_free(Stride *stride);
void get_free_again(Stride *stride);
void check_crushing(Stride *stride);
void keep_pins(Stride *stride);

/* flight.c */
int start_flight(Stride *stride);
Vec wanted_velocity(const Stride *stride);
double rising_speed(const Stride *stride);
Vec floor_to_walk_on(const Stride *stride);
double flight_height(const Stride *stride);
void approach_move(Stride *stride);
void foresee_wall(Stride *stride);
void end_flight(Stride *stride);
void meet_platforms(Stride *stride);
void fade_momentum(Stride *stride);

/* tethers.c */
void pull_on_tethers(Stride *stride);
void settle_tethers(Stride *stride);

/* riders.c */
void make_room_for_riders(Stride *stride);

/* stride.c */
void take_stride(Stride *stride, World *world, Actor *actor);

/* weights.c */
void bear_down(Stride *stride);
void load_ballast(World *world);
void unload_ballast(World *world);
