/* What the direct solver works on: nodes, which stand for bodies, and rows, which are scalar constraints on them.
 * Joints, the contacts of jointed bodies and impacts all describe themselves in these terms. */
#pragma once

#include "array.h"

/* A node has three axes: x, y and this one. */
enum { ANGULAR_AXIS = 2 };

/* This ends a list, or stands for no node, no coupling or no place. */
enum { NO_INDEX = -1 };

/* A body. One that is not movable has a node for each use, and no unknowns. */
typedef struct {
    Pose pose; /* Of its centre of mass. */
    double angle;
    double inverse_mass[3], mass[3]; /* On an axis that it cannot move along, these are 0 and 1. */
    double velocity[3];              /* Without the rows' impulses. */
    double change[3];                /* What those add to it, which is the answer. */
    double last_change[3];           /* The answer that a line search starts from. */
    double block[3][3];              /* Its own block of the matrix. */
    double inverse_pivots[3];

    /* Geometric stiffness, which `direct_solver.c` explains. */
    double slow_velocity[3];            /* Its recent mean velocity, which must not be damped. */
    double stiffening, last_stiffening; /* The inertia that is added to it in this solve, and was in the last. */
    double needed_inertia;

    /* For `islands.c`. */
    double substep_change[3]; /* What the rows add to its velocity in one substep of the contact solver. */
    double move_velocity[3];  /* It moves at this until the next solve. */

    int slot, is_movable;
    int spring_count, wheel_count; /* Of the springs that hold it, and of the wheels that it is the chassis of. */

    /* From `ordering.c`. */
    int island;
    int position;                      /* Its place in the order of elimination. */
    int first_coupling, end_coupling;  /* A run of the system's `couplings`. */
    int degree, first_neighbour, mark; /* Scratch. */
} Node;

/* The block of the matrix between a node and one that is eliminated later. */
typedef struct {
    double block[3][3];
    int to;
} Coupling;

/* Whether a row's impulse is at one of its bounds, or between them. */
typedef enum { AT_LOW = -1, FREE, AT_HIGH } RowState;

/* A scalar constraint, whose impulse is clamp(base - stiffness * J v, low, high) at the new velocities. Each pair of
 * values is for its two ends, a and b. */
typedef struct {
    double jacobian[2][3];
    double base, stiffness, low, high, impulse;
    double mass;      /* Its own effective mass. */
    double error;     /* What a joint's row measures, or a contact point's gap at the start of the engine step. */
    double radial[2]; /* Of a pin: how far each anchor is from its centre of mass, along the row. */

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
    int coupling;   /* The one between its nodes, or NO_INDEX unless both are movable. */
    int is_flipped; /* That coupling belongs to node b. */
    RowState state;
    int is_bounded; /* If not, its state never changes. */
} Row;

/* Movable nodes that rows tie together, and those rows. They are runs of the system's `node_order` and `row_order`. */
typedef struct {
    int first_node, end_node, first_row, end_row;
    double mass;
    double wall_load;                     /* The impulse that walls gave it in the last solve. */
    unsigned char is_snapping, is_opened; /* For `snapping.c`. */
} Island;

/* An item in a node's list of neighbours. */
typedef struct {
    int node, next;
} Neighbour;

/* A row that changes its state during a line search. Its unclamped impulse there is from + t by. */
typedef struct {
    double from, by, low, high;
    double speed; /* What the whole line adds to J v. */
} Breakpoint;

/* All the rows that are solved at one time. */
typedef struct {
    ARRAY(Node) nodes;
    ARRAY(Row) rows;
    ARRAY(Coupling) couplings;
    ARRAY(Island) islands;
    Ints node_order, row_order; /* Island by island. An island's nodes are in the order of elimination. */

    /* Scratch. */
    ARRAY(Neighbour) neighbours;
    ARRAY(int64_t) queue;
    ARRAY(Breakpoint) breakpoints;
} System;

#define SYSTEM_ARRAYS(X) \
    X(nodes) X(rows) X(couplings) X(islands) X(node_order) X(row_order) X(neighbours) X(queue) X(breakpoints)

#define EACH_AXIS(k) _Pragma("GCC unroll 3") for (int k = 0; k < 3; k++)
/* The nodes and the rows of an island. These loops cannot `break`. */
#define EACH_NODE(node, system, island) \
    for (int node##_at = (island)->first_node; node##_at < (island)->end_node; node##_at++) \
        for (Node *node = &(system)->nodes.items[(system)->node_order.items[node##_at]], *once = node; once; once = 0)
#define EACH_ROW(row, system, island) \
    for (int row##_at = (island)->first_row; row##_at < (island)->end_row; row##_at++) \
        for (Row *row = &(system)->rows.items[(system)->row_order.items[row##_at]], *once = row; once; once = 0)
