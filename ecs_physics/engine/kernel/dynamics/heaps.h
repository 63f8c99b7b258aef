/* The scratch records with which `effort.c` and `statics.c` judge a heap. */
#pragma once

#include "vector.h"

typedef struct {
    double work;     /* What one solve of it costs, in contacts. */
    double weight;   /* Of the bodies that were surveyed. */
    double squash;   /* Of its worst contact at the least effort, as a share of the thinner body. */
    double buckling; /* The share of its buckling load that its worst stack then carries. */
    double whirl;    /* How many times too far its worst joint is then opened. */
    int level;
    unsigned char is_grounded, is_pressed, needs_survey, has_eased;
} Heap;

/* What one contact or joint asks of the heap of a body. */
typedef struct {
    int slot;
    unsigned char is_pressed, needs_survey;
    double squash, whirl;
} Demand;

/* A body in a survey. */
typedef struct {
    Vec down;
    double load;                         /* Its weight, and its share of all that stands on it. */
    double free_load, tipping, buckling; /* Of the part of that which is free to tip. */
    double stiffness;                    /* Of its supports together. */
    int first;                           /* Its list of supports. */
    int waiting;                         /* How many bodies have yet to hand their load to it. */
    int beds[2];                         /* The numbers from 1 of the beds whose roots are its underside and its top. */
    unsigned char sides, is_entered;
} Member;

/* A contact that a body rests on. The stiffnesses leave out the square of the contacts' angular frequency. */
typedef struct {
    Vec point;
    double stiffness, rocking, thickness;
    int lower, next, is_level;
} Support;

/* Sums over the supports of a bed, with their points measured from `origin`. */
typedef struct {
    Vec origin, moment;
    double stiffness, rocking, tipping;
    int is_wide;
} Bed;

/* Disjoint sets. */
INLINE int root_in(int *parents, int member)
{
    while (parents[member] != member) {
        member = parents[member] = parents[parents[member]];
    }
    return member;
}

INLINE void unite(int *parents, int a, int b)
{
    a = root_in(parents, a);
    b = root_in(parents, b);
    parents[a > b ? a : b] = a > b ? b : a;
}
