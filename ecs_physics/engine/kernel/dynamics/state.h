/* The parts of a world that the stages of dynamics own. */
#pragma once

#include "array.h"
#include "collision/pair_set.h"
#include "dynamics/survey.h"
#include "layout.h"

/* The joints as a graph on the bodies. It is made anew when a joint comes or goes. */
typedef struct {
    Ints joints;    /* The slots of those that are in force, in creation order. */
    Ints edges;     /* For each edge, the next edge of the same body. `joints.h` says what an edge is. */
    Ints bodies;    /* The bodies that have joints, figure by figure. */
    PairSet joined; /* The pairs of bodies that a joint keeps from colliding. */
    unsigned char are_outdated;
    unsigned char any_breakable; /* As of the start of this step. */
} Figures;

/* A contact that is solved in this engine step. Body b is always movable. */
typedef struct {
    int index; /* In the world's contacts. */
    int a, b;
    unsigned char has_two_points;
    unsigned char is_speculative; /* Its pieces are apart, and the solver may only keep them from overlapping. */
    unsigned char bucket;         /* `colouring.c` sorts by this. */
    int lane;                     /* Its place in the solver's `lanes`. */
} SolverContact;

typedef ARRAY(SolverContact) SolverContacts;

/* Where a contact is taken to be during an engine step, in the world's frame. */
typedef struct {
    Vec normal;
    double lever_a[2], lever_b[2], gap[2]; /* For each point. */
    double tangent_a, tangent_b;           /* The levers of its friction. */
} ContactGeometry;

/* Some heaps of one level, which are solved together. Its arrays are runs of others, and own no memory. */
typedef struct {
    SolverContacts contacts, direct_contacts;
    Ints joints;
    int level, work;
    int has_kinematic; /* One of its contacts or joints is with a kinematic body. */
} SolverTask;

/* The part of the solver's work that is at one body, or at the root of a heap for all its bodies. */
typedef struct {
    int work, task, has_kinematic;
} Share;

/* The work of `tasks.c`. */
typedef struct {
    ARRAY(SolverTask) list;
    SolverContacts contacts;
    Ints joints;
    Ints parents;        /* By slot: disjoint sets of bodies. */
    ARRAY(Share) shares; /* By slot. */
    int steps_to_wait;
    ARRAY(unsigned char) progress; /* For `move_bodies`. */
} Tasks;

/* The work of `solver.c`. While a task is being solved, all is for that task alone. */
typedef struct {
    SolverContacts contacts, direct_contacts; /* For the contact solver, and for the direct solver. */
    Ints joints;                              /* It owns no memory. Some of them may be asleep. */
    int effort, thread;

    Ints bodies; /* The active bodies that are solved. Those that the direct solver moves are the first. */
    int island_body_count;
    ARRAY(Twist) previous_velocities; /* For each, its velocity before the latest substep's gravity and impulses. */
    ARRAY(Twist) dampings;            /* For each, the share of its velocity that a substep's damping leaves. */

    ARRAY(uint32_t) colours; /* By slot, a bit for each colour that the body's contacts have taken. */
    Ints lanes;              /* The index of the contact in each lane of each packet, or EMPTY_LANE. */
    int packet_count;        /* Of the contact solver's own packets. The direct contacts fill some more. */
    int colour_ends[COLOURS],
        colour_count; /* For each colour in use, the packet after its last. Then come those that overflow. */
    ARRAY(char) packets;
    Ints packet_offsets;               /* In bytes, since a packet of one point is shorter than one of two. */
    ARRAY(double) slips;               /* By lane. Only the packets that have a belt set theirs. */
    ARRAY(ContactGeometry) geometries; /* For each direct contact. */
    unsigned char any_damped, has_wide_lanes;
} Solver;

/* The rows of a joint or of a contact in the direct solver. A contact has one for each point, and then its friction. */
typedef struct {
    int index; /* In the world's joints or contacts. */
    int first_row, row_count;
    int node[2];
    int first_constraint;                 /* A joint's that has a row. Those before it are its pin. */
    double total_impulse, total_friction; /* A contact's so far, along its normal and across it. */
    Vec axle; /* Where the middle of a rolling piece was at the start, from its body's centre of mass. Else zero. */
} RowSource;

typedef ARRAY(RowSource) RowSources;

/* What the rows of the direct solver's system stand for. The joints' rows come first. */
typedef struct {
    RowSources joints, contacts;
    unsigned char any_adjusting, any_jammed; /* The second is for any solve so far in the engine step. */
} Islands;

/* The choice of each heap's effort. */
typedef struct {
    ARRAY(Demand) demands;
    ARRAY(Heap) heaps;
    Ints parents, heap_numbers; /* By slot: disjoint sets of bodies, and each body's place in `heaps`. */
    unsigned char any_raised;   /* A body starts this engine step above the lowest level. */
    unsigned char any_uneven;   /* A body has a contact with a far heavier one. */

    /* For `statics.c`. */
    ARRAY(Member) members; /* By slot. */
    ARRAY(Support) supports;
    ARRAY(Bed) beds;
    Ints bed_parents;      /* Disjoint sets of the bodies' undersides and tops. */
    Ints bodies, top_down; /* The slots in the survey, as they were found and in the order of handing down. */
} Survey;

/* The work of `impacts.c`. */
typedef struct {
    Ints seeds, next_seeds;  /* The contacts that may be impacts, in this round and in the next. */
    Ints first_edges, edges; /* Each body's list of contacts. An edge is twice a contact's index, plus 1 for b. */
    Ints stamps;             /* By contact, the round that it was solved in, or minus the mark of its latest group. */
    Ints bodies, contacts;   /* The group that is being solved. */
} Impacts;

typedef struct {
    int count;               /* Of the bodies that are asleep. */
    Ints watchers;           /* The static bodies that have a sensor. */
    Ints parents, ring_ends; /* By slot: disjoint sets of bodies, and for a root the latest member of its ring. */
    Ints newly_asleep;       /* Scratch. */
    unsigned char is_partition_outdated, any_watching;
} Sleepers;

/* Each list names the arrays that have a row for each slot, or any other number. */
#define DYNAMICS_SLOT_ARRAYS(X) \
    X(solver.colours) X(survey.parents) X(survey.heap_numbers) X(impacts.first_edges) X(sleep.watchers) \
    X(sleep.parents) X(sleep.ring_ends)
#define TASK_ARRAYS(X) \
    X(solver.bodies) X(solver.previous_velocities) X(solver.dampings) X(solver.lanes) X(solver.packet_offsets) \
    X(solver.packets) X(solver.slips) X(solver.geometries) X(islands.joints) X(islands.contacts) \
    X(rolling.rollers) BUNDLING_ARRAYS(X)
#define DYNAMICS_ARRAYS(X) \
    TASK_ARRAYS(X) X(figures.joints) X(figures.edges) X(figures.bodies) X(solver.contacts) X(solver.direct_contacts) \
    X(tasks.list) X(tasks.contacts) X(tasks.joints) X(tasks.parents) X(tasks.shares) X(survey.demands) \
    X(survey.heaps) X(survey.members) X(survey.supports) X(survey.beds) X(survey.bed_parents) X(survey.bodies) \
    X(survey.top_down) X(impacts.seeds) X(impacts.next_seeds) X(impacts.edges) X(impacts.stamps) X(impacts.bodies) \
    X(impacts.contacts) X(tasks.progress) X(sleep.newly_asleep) LINKAGE_ARRAYS(X)
