/* The parts of a world that the stages of dynamics own. */
#pragma once

#include "array.h"
#include "collision/pair_set.h"
#include "dynamics/heaps.h"

/* The joints as a graph on the bodies. It is made anew when a joint comes or goes. */
typedef struct {
    Ints joints;    /* The slots of those that are in force, in creation order. */
    Ints edges;     /* An edge is twice a joint's slot, plus 1 for its end b. Each names the next of its body. */
    Ints bodies;    /* The dynamic ones that have joints, figure by figure. */
    PairSet joined; /* The pairs of bodies that a joint keeps from colliding. */
    unsigned char are_outdated;
} Figures;

/* A contact that the solver works on. */
typedef struct {
    int contact, a, b;
    unsigned char two_points, apart, colour;
    int lane;
} SolverContact;

typedef ARRAY(SolverContact) SolverContacts;

/* Where the contact solver takes a contact to be during a step. */
typedef struct {
    Vec normal;
    double lever_a[2], lever_b[2], gap[2], tangent_a, tangent_b;
} ContactGeometry;

typedef struct {
    SolverContacts contacts, direct_contacts; /* For the contact solver and for the direct solver, at one level. */
    SolverContacts all_contacts, all_direct_contacts; /* The same at all levels, if there are several. */
    int level, effort;                                /* Of the heaps that are being solved. */
    Ints bodies;
    ARRAY(Twist) befores;    /* Each of those bodies' velocity before the last substep's impulses. */
    ARRAY(Twist) dampings;   /* The share of its velocity that a substep's damping leaves. */
    ARRAY(uint32_t) colours; /* By slot, the colours that its contacts have taken. */
    Ints lanes, packet_offsets;
    ARRAY(char) packets;
    ARRAY(ContactGeometry) geometries;
    unsigned char any_damped, has_wide_lanes;
} Solver;

/* The rows of a joint or of a contact in the direct solver. */
typedef struct {
    int index, first_row, row_count;
    double total; /* A contact's impulse so far, along its normal. */
    Vec axle;     /* Where the middle of a rolling piece was at the start, from its body's centre of mass. Else zero. */
} RowSource;

typedef ARRAY(RowSource) RowSources;

/* What the rows of the direct solver's system stand for. */
typedef struct {
    RowSources joints, contacts;
    unsigned char are_posed, any_adjusting;
} Islands;

/* The choice of each heap's effort. */
typedef struct {
    ARRAY(Demand) demands;
    ARRAY(Heap) heaps;
    ARRAY(Member) members;
    ARRAY(Support) supports;
    ARRAY(Bed) beds;
    Ints parents, heap_numbers, bed_parents, bodies, top_down;
    unsigned char any_raised, any_uneven;
} Survey;

typedef struct {
    Ints seeds, next_seeds;  /* The contacts that may be impacts, in this round and in the next. */
    Ints first_edges, edges; /* Each body's list of contacts. An edge is twice a contact's index, plus 1 for b. */
    Ints taken, struck;
} Impacts;

typedef struct {
    int count;     /* Of the bodies that are asleep. */
    Ints watchers; /* The static bodies that have a sensor. */
    unsigned char is_partition_outdated, any_watching;
} Sleepers;

/* Each list names the arrays that have a row for each slot, or any other number. */
#define DYNAMICS_SLOT_ARRAYS(X) \
    X(solver.bodies) X(solver.befores) X(solver.dampings) X(solver.colours) X(survey.parents) X(survey.heap_numbers) \
    X(impacts.first_edges) X(sleep.watchers)
#define DYNAMICS_ARRAYS(X) \
    X(figures.joints) X(figures.edges) X(figures.bodies) X(solver.contacts) X(solver.direct_contacts) \
    X(solver.all_contacts) X(solver.all_direct_contacts) X(solver.lanes) X(solver.packet_offsets) X(solver.packets) \
    X(solver.geometries) X(islands.joints) X(islands.contacts) X(survey.demands) X(survey.heaps) X(survey.members) \
    X(survey.supports) X(survey.beds) X(survey.bed_parents) X(survey.bodies) X(survey.top_down) X(impacts.seeds) \
    X(impacts.next_seeds) X(impacts.edges) X(impacts.taken) X(impacts.struck)
