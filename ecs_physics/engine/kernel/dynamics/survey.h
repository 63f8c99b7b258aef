/* The scratch records with which `effort.c`, `demands.c` and `statics.c` judge a heap. */
#pragma once

#include "vector.h"

/* All the movable bodies that contacts and joints tie together. */
typedef struct {
    double work;     /* What one solve of it costs, in contacts. */
    double stirred;  /* How many of its contacts are between bodies that move against each other. */
    double weight;   /* Of the bodies that were surveyed. */
    double squash;   /* Of its worst contact at the least effort, as a share of the thinner body. */
    double buckling; /* The share of its buckling load that its worst stack then carries. */
    double opening;  /* How many times too far its worst joint is then opened. */
    int level;
    unsigned char is_grounded; /* It has a contact or a joint with a wall. If not, it is falling and bears no weight. */
    unsigned char is_pressed;  /* It has a contact with a far heavier body, whose force was measured. */
    unsigned char needs_survey;
    unsigned char has_eased; /* Its level has just fallen. */
} Heap;

/* What one contact or joint asks of the heap of a body. */
typedef struct {
    int slot;
    unsigned char is_pressed, needs_survey;
    double squash, opening;
} Demand;

/* A body in a survey. */
typedef struct {
    Vec down;
    double load;                         /* Its weight, and its share of all that stands on it. */
    double free_load, tipping, buckling; /* Of the part of that which is free to tip. */
    double stiffness;                    /* Of its supports together. */
    int first_support;
    int waiting;              /* How many bodies have yet to hand their load to it. */
    int beds[2];              /* The beds whose roots are its underside and its top, or NO_INDEX. */
    unsigned char held_sides; /* The sides from which contacts hold it. */
    unsigned char is_entered;
} Member;

/* A contact that a body rests on. The stiffnesses leave out the square of the contacts' angular frequency. */
typedef struct {
    Vec point;
    double stiffness, rocking; /* Against being pressed in, and against turning. */
    double thickness;          /* Of the thinner body. */
    int lower;                 /* The slot of the body below, or NO_BODY for a wall. */
    int next;                  /* The upper body's next support. */
    int is_level;
} Support;

/* Sums over the supports of a bed, with their points measured from `origin`. */
typedef struct {
    Vec origin, moment;
    double stiffness, rocking, tipping;
    int is_wide; /* It has more than one point. */
} Bed;
