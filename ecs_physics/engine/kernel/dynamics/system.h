/* What the direct solver works on: nodes, which stand for bodies, and rows, which are scalar constraints on them.
 * Joints, the contacts of jointed bodies and impacts all describe themselves in these terms. */
#pragma once

#include "duo.h"
#include "dynamics/elimination.h"

/* A node has three axes: x, y and this one. */
enum { ANGULAR_AXIS = 2 };

/* What factoring needs of a node. A net has no use for it, and so many nodes that their size sets its speed. */
typedef struct {
    double block[3][3]; /* Its own block of the matrix. */
    double inverse_pivots[3];
    double last_change[3]; /* The answer that a line search starts from. */
} NodeMatrix;

/* A body. One that is not movable has a node for each use, and no unknowns. */
typedef struct {
    int slot;
    unsigned char is_movable, is_in_net;
    Pose pose;          /* Of its centre of mass. */
    double velocity[3]; /* Without the rows' impulses. */
    double change[3];   /* What those add to it, which is the answer. */

    /* For `islands.c`. */
    double substep_change[3]; /* What the rows add to its velocity in one substep of the contact solver. */
    double angle;

    /* Geometric stiffness, which `direct_solver.c` explains. */
    double slow_velocity[3];            /* Its recent mean velocity, which must not be damped. */
    double stiffening, last_stiffening; /* The inertia that is added to it in this solve, and was in the last. */
    double needed_inertia;

    double inverse_mass[3], mass[3]; /* On an axis that it cannot move along, these are 0 and 1. */
    int spring_count, wheel_count;   /* Of the springs that hold it, and of the wheels that it is the chassis of. */

    /* From `ordering.c`. */
    int island;
    int position;                     /* Its place in the order of elimination. */
    int first_coupling, end_coupling; /* A run of the system's `couplings`. */

    NodeMatrix *matrix;
} Node;

/* The block of the matrix between a node and one that is eliminated later. */
typedef struct {
    double block[3][3];
    int to;
} Coupling;

/* Where the coupling between two nodes is. */
typedef struct {
    int index;      /* NO_INDEX unless both are movable, and are in no net. */
    int is_flipped; /* It belongs to node b. */
} CouplingPlace;

/* Whether a row's impulse is at one of its bounds, or between them. */
typedef enum { AT_LOW = -1, FREE, AT_HIGH } RowState;

/* A scalar constraint, whose impulse is clamp(base - stiffness * J v, low, high) at the new velocities. Each pair of
 * values is for its two ends, a and b. */
typedef struct {
    double jacobian[2][3];
    double base, stiffness, low, high, impulse;
    double mass;  /* Its own effective mass. */
    double error; /* What a joint's row measures, or a contact point's gap at the start of the engine step. */

    union {
        /* In a solve: the impulse before its clamp, if no velocity changes and at the latest answer. */
        struct {
            double trial, unclamped;
        };

        /* In `snapping.c`: how far it is from being met, and its stiffness if it must be held, or else 0. */
        struct {
            double violation, snap_stiffness;
        };
    };

    /* Geometric stiffness, which `direct_solver.c` explains. */
    double lever[2];                    /* From each centre of mass to its anchor, if the body can turn. */
    double curvature;                   /* Of a rod: 2 divided by its length. */
    double stiffening, last_stiffening; /* The mass that is added across a rod in this solve, and was in the last. */
    double needed_mass;

    union {
        double target_speed; /* Of a motor, of a pull, and of any row in an impact. */
        double spring_rate;  /* Of a spring: its impulse in one solve for each unit of error. */
    };

    int node[2];
    Node *ends[2]; /* The same nodes, once the system has been ordered. */
    CouplingPlace coupling;
    RowState state;
    unsigned char is_bounded; /* If not, its state never changes. */
    unsigned char only_turns; /* Its Jacobian has no linear part, which spares most of its arithmetic. */
} __attribute__((aligned(sizeof(Vec)))) Row;

/* The two rows that hold the anchors of a hinge or a weld together. `pins.h` explains. Each Vec but the anchors has
 * what a Row would, for x and for y. */
typedef struct {
    int node[2];
    CouplingPlace coupling;
    int joint, is_in_net;
    Vec swing[2]; /* How each anchor moves for a turn of its body. */
    Vec stiffness, trial, impulse, error;
    double lever[2];
    double force;  /* Its joint's, so far. */
    Vec anchor[2]; /* From each centre of mass, in that body's frame. */
} Pin;

/* A node, a pin and a row with no more than `nets.c` needs in its sweeps, so that many fit in the cache. */
typedef struct {
    Duo linear, spin; /* The answer. The last three each have one number twice. */
    Duo inverse_mass, inverse_moment;
} NetBody;

typedef struct {
    NetBody *a, *b;
    Duo swing_a, swing_b;
    Duo trial, stiffness, gain, cross_gain, impulse;
} NetPin;

typedef struct {
    NetBody *a, *b;
    Vec along_a, along_b;
    double lever_a, lever_b;
    double trial, stiffness, gain, low, high, impulse;
} NetRow;

/* Movable nodes that rows tie together, and those pins and rows. They are runs of the system's orders. */
typedef struct {
    int first_node, end_node, first_pin, end_pin, first_row, end_row;
    double mass;
    double wall_load;                     /* The impulse that walls gave it in the last solve. */
    unsigned char is_snapping, is_opened; /* For `snapping.c`. */
    unsigned char has_levers;             /* One of its rows may need geometric stiffness. None does in an impact. */
    unsigned char is_net;                 /* It has a body of a net, and so is swept and not factored. */
} Island;

/* A row that changes its state during a line search. Its unclamped impulse there is from + t by. */
typedef struct {
    double from, by, low, high;
    double speed; /* What the whole line adds to J v. */
} Breakpoint;

/* All the rows that are solved at one time. */
typedef struct {
    ARRAY(Node) nodes;
    ARRAY(NodeMatrix) matrices;
    ARRAY(Pin) pins;
    ARRAY(Row) rows;
    GraphEdges edges; /* Between the movable nodes that have a pin or a row. */
    ARRAY(Coupling) couplings;
    ARRAY(Island) islands;
    Ints node_order, pin_order, row_order; /* Island by island. An island's nodes are in the order of elimination. */
    unsigned char has_net;
    Graph graph, passing_graph; /* The first is that of the last islands, which impacts must not push out. */

    /* Scratch. */
    ARRAY(Breakpoint) breakpoints;
    ARRAY(NetBody) net_bodies;
    ARRAY(NetPin) net_pins;
    ARRAY(NetRow) net_rows;
} System;

#define SYSTEM_ARRAYS(X) \
    X(nodes) X(matrices) X(pins) X(rows) X(edges) X(couplings) X(islands) X(node_order) X(pin_order) \
    X(row_order) X(breakpoints) X(net_bodies) X(net_pins) X(net_rows)

#define EACH_AXIS(k) _Pragma("GCC unroll 3") for (int k = 0; k < 3; k++)
/* The nodes, the pins and the rows of an island. These loops cannot `break`. */
#define EACH_IN_ORDER(item, array, order, first, end) \
    for (const int *item##_at = (order).items + (first), *item##_end = (order).items + (end); \
         item##_at < item##_end; item##_at++) \
        for (__typeof__(*(array).items) *item = &(array).items[*item##_at], *once = item; once; once = 0)
#define EACH_NODE(node, system, island) \
    EACH_IN_ORDER(node, (system)->nodes, (system)->node_order, (island)->first_node, (island)->end_node)
#define EACH_PIN(pin, system, island) \
    EACH_IN_ORDER(pin, (system)->pins, (system)->pin_order, (island)->first_pin, (island)->end_pin)
#define EACH_ROW(row, system, island) \
    EACH_IN_ORDER(row, (system)->rows, (system)->row_order, (island)->first_row, (island)->end_row)
