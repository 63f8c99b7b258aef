/* A *form* is the pieces that a body has in some of a batch's copies. The copies name their forms by number, and so
 * share them. */
#pragma once

#include "world.h"

#define EMPTY_FORM 0    /* The number of the form that has no pieces. */
#define UNKNOWN_FORM -1 /* In a seat that must be filled anew. */
#define RUN_LENGTH 8

/* One piece of a form. Only a static body's has a box, and more of a collider than the piece and its own layer. */
typedef struct {
    Box box;
    Collider collider;
} FormPiece;

/* It points into bytes that Python keeps. */
typedef struct {
    size_t size; /* Of those bytes. */
    Box bounds;
    int slot; /* Of the static body that it is for, or NO_BODY if it is for the movers. */
    int count;
    int has_sensors, is_lively;
    int run_count; /* It is 0 unless the form is a static body's and can be seated in part. */
    Box *runs;     /* Around each RUN_LENGTH pieces, with their margins. They follow the pieces. */
    FormPiece pieces[];
} Form;

/* `TRAITS` in `copies.py`: what a mover has in one copy, beside its row. */
typedef struct {
    int64_t form;
    double friction, restitution; /* Negative where the form's pieces keep their own. */
    double for_python[4];
} Traits;

/* A *fixture* is a static body that may differ between the copies. This is what it has in one of them. */
typedef struct {
    int64_t form; /* Negative for its original. */
    int64_t disturbed_at;
} Fixture;

/* What a body has in one workspace, from the last copy that was there. */
typedef struct {
    int64_t form;
    double friction, restitution;
    PieceRow *pieces; /* A mover's own copy of its form's, in which the material can be changed. */
    int first;        /* A static body has its form's pieces from this one on, as many as it has colliders. */
    int is_swapped;   /* A static body's colliders are in the tree of swapped pieces. */
} Seat;

INLINE int is_seated(const Seat *seat, Traits traits)
{
    return seat->form == traits.form && seat->friction == traits.friction && seat->restitution == traits.restitution;
}

/* forms.c */
Form *new_form(const World *workspace, int static_slot, const PieceRow *first, int count, const int *layer_of_part,
               int part_count);
int seat_mover(World *workspace, int slot, Seat *seat, Form *const *forms, Traits traits);
int seat_static(World *workspace, int slot, Seat *seat, Form *const *forms, int64_t number);
void unseat(World *workspace, int slot, Seat *seat);
