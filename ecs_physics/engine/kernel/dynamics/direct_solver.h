/* Solves constraints exactly, at any ratio of masses. Joints, the contacts of jointed bodies and impacts all use it. */
#pragma once

#include "array.h"

/* A body. Its three numbers are x, y and the angle. One that cannot move has a node for each use, and no unknowns. */
typedef struct {
    Pose pose; /* Of its centre of mass. */
    double angle, inverse[3], mass[3];
    double velocity[3]; /* Without the rows' impulses. */
    double change[3];   /* What those add, which is the answer. */
    double last_change[3];
    double block[3][3], pivots[3];
    double slow[3], stiffening, last_stiffening, need;
    double push[3],
        drive[3]; /* For `islands.c`: what the rows add in one substep, and the velocity that it moves by. */
    int slot, movable, springs, wheels;
    int island, position, first_edge, last_edge, degree, first_neighbour, mark;
} Node;

/* The block of the matrix between a node and one that is eliminated later. */
typedef struct {
    double block[3][3];
    int to;
} Coupling;

enum { AT_LOW = -1, FREE, AT_HIGH };

/* A scalar constraint, whose impulse is clamp(base - stiffness * J v, low, high) at the new velocities. */
typedef struct {
    double jacobian[2][3];
    double base, stiffness, low, high, impulse;
    double mass; /* Its own effective mass. */
    double error;
    double radial[2];  /* Of a pin: how far each anchor is from its centre of mass, along the row. */
    double trial, now; /* The impulse before its clamp, at no change and at the latest answer. */
    double lever[2], bend, stiffening, last_stiffening, need;
    double rate; /* For whoever aims it. */
    int node[2], edge, flip, side, bounded;
} Row;

typedef struct {
    int first_node, last_node, first_row, last_row;
    double mass, wall_load; /* The load is the impulse that immovable bodies gave it in the last solve. */
    int snapping;
} Island;

typedef struct {
    int node, next;
} Neighbour;

typedef struct {
    double from, by, low, high, speed;
} Kink;

#define SYSTEM_ARRAYS(X) X(nodes) X(rows) X(couplings) X(islands) X(node_order) X(row_order) X(neighbours) X(heap) X(kinks)

typedef struct {
    ARRAY(Node) nodes;
    ARRAY(Row) rows;
    ARRAY(Coupling) couplings;
    ARRAY(Island) islands;
    Ints node_order, row_order;
    ARRAY(Neighbour) neighbours;
    ARRAY(int64_t) heap;
    ARRAY(Kink) kinks;
} System;

#define EACH_AXIS(k) _Pragma("GCC unroll 3") for (int k = 0; k < 3; k++)
#define EACH_NODE(node, system, island) \
    for (int node##_at = (island)->first_node; node##_at < (island)->last_node; node##_at++) \
        for (Node *node = (system)->nodes.items + (system)->node_order.items[node##_at], *once = node; once; once = NULL)
#define EACH_ROW(row, system, island) \
    for (int row##_at = (island)->first_row; row##_at < (island)->last_row; row##_at++) \
        for (Row *row = (system)->rows.items + (system)->row_order.items[row##_at], *once = row; once; once = NULL)

/* J times one of the nodes' vectors. */
#define ALONG_ROW(system, row, vector) \
    along_row((row)->jacobian, (system)->nodes.items[(row)->node[0]].vector, (system)->nodes.items[(row)->node[1]].vector)

INLINE double along_row(const double j[2][3], const double *a, const double *b)
{
    return (j[0][0] * a[0] + j[0][1] * a[1] + j[0][2] * a[2]) + (j[1][0] * b[0] + j[1][1] * b[1] + j[1][2] * b[2]);
}

/* J1 M^-1 J2', for two rows between the same nodes. */
INLINE double response(const System *system, const Row *one, const Row *other)
{
    double sum = 0;
    for (int end = 0; end < 2; end++) {
        EACH_AXIS(k) {
            sum += system->nodes.items[one->node[end]].inverse[k] * one->jacobian[end][k] * other->jacobian[end][k];
        }
    }
    return sum;
}

/* Adds an impulse on a row to the nodes' changes. */
INLINE void push_along(System *system, const Row *row, double impulse)
{
    for (int end = 0; end < 2; end++) {
        Node *node = &system->nodes.items[row->node[end]];
        EACH_AXIS(k) {
            node->change[k] += node->inverse[k] * row->jacobian[end][k] * impulse;
        }
    }
}

INLINE int side_of_impulse(const Row *row, double impulse)
{
    return row->low == row->high ? AT_HIGH : impulse < row->low ? AT_LOW : impulse > row->high ? AT_HIGH : FREE;
}

/* The row that moves a rod's two ends sideways. */
INLINE Row across(const Row *row)
{
    Row turned_row = {.node = {row->node[0], row->node[1]}, .edge = row->edge, .flip = row->flip};
    for (int end = 0; end < 2; end++) {
        turned_row.jacobian[end][0] = -row->jacobian[end][1], turned_row.jacobian[end][1] = row->jacobian[end][0];
    }
    return turned_row;
}

/* ordering.c */
int order_system(System *system);
void free_system(System *system);

/* block_matrix.c */
void clear_matrix(System *system, const Island *island);
void add_to_matrix(System *system, const Row *row, double stiffness, double force);
void solve_matrix(System *system, const Island *island);

/* direct_solver.c */
void solve_island(System *system, const Island *island, double substep);
