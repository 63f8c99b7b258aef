/* The part of a world that characters own. */
#pragma once

#include "array.h"
#include "body.h"

typedef ARRAY(CharacterRow) Characters;
typedef ARRAY(CharacterContactRow) CharacterContacts;

/* A character that takes part in this step. */
typedef struct {
    int index, slot; /* Its place in the table of characters, and its body's. */
    int ground;      /* The slot of what it stands on, or NO_BODY. */
    Vec carry;       /* How far that takes it in the step. */
    Vec last_velocity;
    const Collider *collider; /* Its solid piece. */
    /* Places in the cast, counted from 1. The last is that of the character which has last listed it as a rider. */
    int first_rider, next_rider, carried_by;
    int is_ordered, is_buried, has_run_away;
} Actor;

/* A solid piece near a character, where its body will be. */
typedef struct {
    const Collider *collider;
    Pose pose;
    Box box;
    int is_piled;    /* It is another character's, which the seeker is deep inside. */
    int is_measured; /* It has the fields below. */
    Vec position, normal;
    double gap, slack; /* From the seeker at that position. */
    Corner corners[MAX_CORNERS];
} NearPiece;

typedef ARRAY(NearPiece) NearPieces;

/* A solid that has been met. */
typedef struct {
    const Collider *collider; /* NULL if nothing was. */
    double share;             /* Of the sweep, which came before it was met. */
    double gap;               /* Where the sweep started. */
    Vec point, normal;        /* The normal points at the seeker. */
    int is_true;              /* The point is on the outline, and not on a seam. */
    int is_piled;
} Obstacle;

typedef ARRAY(Obstacle) Obstacles;

/* A body that moves far in the step. */
typedef struct {
    Box box;
    double travel;
} FastBody;

/* A body that must move along a direction for a push. */
typedef struct {
    int slot;
    Vec direction;
    double wanted, possible;  /* The speed that would get it out of the way, and the part that it has room for. */
    double speed, resistance; /* What it has along the direction, and the deceleration that holds it back. */
} ConvoyMember;

/* A pushed body will be stopped in this step, so the character may get only this far along a direction. */
typedef struct {
    Vec direction;
    double furthest;
} PushLimit;

/* A joint that holds a character to something immovable. `tethers.c` has the equations. */
typedef struct {
    int joint;
    Vec offset;            /* Added to the character's position, it gives the way from the anchor at the step's end. */
    Vec normal;            /* The direction of that way at the step's start. */
    Vec velocity;          /* The anchor's. */
    double distance;       /* At the step's start. */
    double low, high;      /* The distances that are allowed at its end. */
    double pace;           /* How fast those change then. */
    double phase, damping; /* A spring's angular frequency times the step, and its damping ratio. */
    int is_spring, is_gliding;
    double pull;   /* How far it draws the character back in the step. */
    double strain; /* The further speed that it has taken from the character. */
    double force;
} Tether;

/* What is added to a dynamic body's mass and moment for one step. */
typedef struct {
    int slot;
    double mass, moment;
    double inverse_mass, inverse_moment; /* Its own. */
} Ballast;

/* A spring of such a body, as the user has tuned it. */
typedef struct {
    int joint;
    double frequency, damping_ratio, mobility;
} RetunedSpring;

/* A move of a character, of which `leap` is made at once. */
typedef struct {
    int slot, is_upward;
    Vec start, end, leap;
} Hop;

/* A character's body, and a dynamic one that it stands on or passes through. */
typedef struct {
    int slot, floor;
} Parting;

/* What characters may change of a body before the step has succeeded. */
typedef struct {
    int slot;
    Vec position, previous_position, velocity, force;
    double torque, lag, load_age;
    int64_t loaded_at;
} KeptBody;

/* The characters' work in one step. */
typedef struct {
    ARRAY(Actor) actors; /* In creation order. A body's `actor_at` is its place here, counted from 1. */
    Ints order;          /* The same, with riders after those that they stand on. */
    double dt;
    int has_begun;

    /* How far bodies move in the step: all but the fast ones by no more than `margin`. */
    double margin;
    ARRAY(FastBody) fast;
    int has_drivers; /* There is a solid kinematic body that is no character. */

    /* Most kinematic bodies may share a collision group. If few do not, these are their colliders. */
    int64_t group;
    Ints outsiders;

    /* What is undone or finished after the solver. */
    Characters old_characters;
    CharacterContacts new_contacts;
    ARRAY(KeptBody) kept;
    ARRAY(Tether) tethers;
    ARRAY(Ballast) ballast;
    ARRAY(RetunedSpring) springs;
    ARRAY(Hop) hops;
    ARRAY(Parting) partings;

    /* Scratch for one character. */
    NearPieces neighbours, neighbours_of_others;
    Ints candidates, passed, riders, fronts, too_heavy;
    Obstacles hits, near, touched, blockers, loose, in_the_way;
    CharacterContacts pins, pushes;
    ARRAY(ConvoyMember) convoy;
    ARRAY(PushLimit) limits;
} Cast;

#define CHARACTER_ARRAYS(X) \
    X(characters) X(character_contacts) X(cast.actors) X(cast.order) X(cast.fast) X(cast.outsiders) \
    X(cast.old_characters) X(cast.new_contacts) X(cast.kept) X(cast.tethers) X(cast.ballast) X(cast.springs) \
    X(cast.hops) X(cast.partings) X(cast.neighbours) X(cast.neighbours_of_others) X(cast.candidates) X(cast.passed) \
    X(cast.riders) X(cast.fronts) X(cast.too_heavy) X(cast.hits) X(cast.near) X(cast.touched) X(cast.blockers) \
    X(cast.loose) X(cast.in_the_way) X(cast.pins) X(cast.pushes) X(cast.convoy) X(cast.limits)
