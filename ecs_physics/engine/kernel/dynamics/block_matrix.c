/* Solves an island's equations A x = r, where A = M + sum(J' D J).
 *
 * A is kept in blocks of 3 x 3, one for each node and one for each coupling. It is symmetric and positive definite even
 * where joints are redundant, so it is factored as L P L' with no pivoting, where L is unit lower triangular and P is
 * diagonal. Only the lower half of a node's own block is used. The right side is in the nodes' `change`.
 *
 * The nodes are eliminated in their order. With the node's own block factored as L P L', its right side as y = L^-1 r
 * and its coupling to each later node i as W_i = L^-1 A_i, that is
 *
 *     r_i -= W_i' P^-1 y,   A_ij -= W_i' P^-1 W_j.
 *
 * Then, from the last node back to the first, x = L'^-1 P^-1 (y - sum(W_i x_i)). */
#include "dynamics/rows.h"

/* Makes the matrix that of the masses alone, and the right side zero. */
void clear_matrix(System *system, const Island *island)
{
    EACH_NODE(node, system, island) {
        memset(node->matrix->block, 0, sizeof node->matrix->block);
        EACH_AXIS(k) {
            node->matrix->block[k][k] = node->mass[k];
            node->change[k] = 0;
        }
        for (int i = node->first_coupling; i < node->end_coupling; i++) {
            memset(system->couplings.items[i].block, 0, sizeof node->matrix->block);
        }
    }
}

enum { WHOLE_BLOCK, LOWER_HALF };

/* block += left right'. */
INLINE void add_product(double block[3][3], const double left[3], const double right[3], const int part)
{
    EACH_AXIS(k) {
        EACH_AXIS(l) {
            if (part == WHOLE_BLOCK || l <= k) {
                block[k][l] += left[k] * right[l];
            }
        }
    }
}

/* block -= left' right. */
INLINE void subtract_product(double block[3][3], double left[3][3], double right[3][3], const int part)
{
    EACH_AXIS(k) {
        EACH_AXIS(l) {
            if (part == WHOLE_BLOCK || l <= k) {
                block[k][l] -= left[0][k] * right[0][l] + left[1][k] * right[1][l] + left[2][k] * right[2][l];
            }
        }
    }
}

/* Adds J' stiffness J to the matrix, and J' impulse to the right side. A body that cannot turn gets no angular part. */
void add_to_matrix(System *system, const Row *row, double stiffness, double impulse)
{
    double jacobian[2][3];
    double scaled[2][3];
    memcpy(jacobian, row->jacobian, sizeof jacobian);
    for (int end = 0; end < 2; end++) {
        Node *node = node_at(system, row, end);
        if (!node->is_movable) {
            ASSERT(row->coupling.index == NO_INDEX);
            continue;
        }
        if (node->inverse_mass[ANGULAR_AXIS] == 0) {
            jacobian[end][ANGULAR_AXIS] = 0;
        }
        EACH_AXIS(k) {
            node->change[k] += jacobian[end][k] * impulse;
            scaled[end][k] = stiffness * jacobian[end][k];
        }
        if (stiffness != 0) {
            add_product(node->matrix->block, scaled[end], jacobian[end], LOWER_HALF);
        }
    }
    if (stiffness == 0 || row->coupling.index == NO_INDEX) {
        return;
    }
    Coupling *coupling = &system->couplings.items[row->coupling.index];
    ASSERT(coupling->to == row->node[!row->coupling.is_flipped]);
    if (row->coupling.is_flipped) {
        add_product(coupling->block, scaled[1], jacobian[0], WHOLE_BLOCK);
    } else {
        add_product(coupling->block, scaled[0], jacobian[1], WHOLE_BLOCK);
    }
}

/* The factors of a node's own block: the three numbers of L below its diagonal, and P^-1. */
typedef struct {
    double l10, l20, l21;
    double inverse_pivots[3];
} Factors;

/* Also leaves the factors in the node, for the way back. */
INLINE Factors factor_block(Node *node)
{
    double (*block)[3] = node->matrix->block;
    double inverse_0 = 1 / block[0][0];
    double l10 = block[1][0] * inverse_0;
    double l20 = block[2][0] * inverse_0;
    double rest = block[2][1] - l20 * block[1][0];
    double inverse_1 = 1 / (block[1][1] - l10 * block[1][0]);
    double l21 = rest * inverse_1;
    double inverse_2 = 1 / (block[2][2] - l20 * block[2][0] - l21 * rest);
    block[1][0] = l10;
    block[2][0] = l20;
    block[2][1] = l21;
    set_axes(node->matrix->inverse_pivots, vec(inverse_0, inverse_1), inverse_2);
    return (Factors){.l10 = l10, .l20 = l20, .l21 = l21, .inverse_pivots = {inverse_0, inverse_1, inverse_2}};
}

/* Takes an eliminated node out of the equations of the neighbour that one of its couplings leads to. The node's later
 * couplings run up to `end`. Blocks are copied, so that the compiler need not fear that they overlap. */
INLINE void update_neighbour(System *system, const Factors *factors, const double y[3], const Coupling *coupling,
                             const Coupling *end)
{
    double w[3][3];
    double scaled[3][3];
    memcpy(w, coupling->block, sizeof w);
    EACH_AXIS(k) {
        EACH_AXIS(l) {
            scaled[k][l] = factors->inverse_pivots[k] * w[k][l];
        }
    }
    Node *neighbour = &system->nodes.items[coupling->to];
    EACH_AXIS(k) {
        neighbour->change[k] -= scaled[0][k] * y[0] + scaled[1][k] * y[1] + scaled[2][k] * y[2];
    }
    subtract_product(neighbour->matrix->block, scaled, w, LOWER_HALF);

    /* The node's later neighbours are all among this one's couplings, in the same order. */
    Coupling *target = system->couplings.items + neighbour->first_coupling;
    for (const Coupling *later = coupling + 1; later < end; later++) {
        while (target->to != later->to) {
            target++;
        }
        ASSERT(target < system->couplings.items + neighbour->end_coupling);
        memcpy(w, later->block, sizeof w);
        subtract_product(target->block, scaled, w, WHOLE_BLOCK);
    }
}

/* As `update_neighbour`, with the step before it, for the one coupling that each node of a tree has. */
INLINE void update_parent(System *system, const Factors *factors, const double y[3], Coupling *coupling)
{
    double w[3][3];
    double scaled[3][3];
    EACH_AXIS(l) {
        w[0][l] = coupling->block[0][l];
        w[1][l] = coupling->block[1][l] - factors->l10 * w[0][l];
        w[2][l] = coupling->block[2][l] - factors->l20 * w[0][l] - factors->l21 * w[1][l];
        coupling->block[1][l] = w[1][l];
        coupling->block[2][l] = w[2][l];
        EACH_AXIS(k) {
            scaled[k][l] = factors->inverse_pivots[k] * w[k][l];
        }
    }
    Node *parent = &system->nodes.items[coupling->to];
    EACH_AXIS(k) {
        parent->change[k] -= scaled[0][k] * y[0] + scaled[1][k] * y[1] + scaled[2][k] * y[2];
    }
    subtract_product(parent->matrix->block, scaled, w, LOWER_HALF);
}

INLINE void eliminate(System *system, Node *node)
{
    Factors factors = factor_block(node);
    double y[3];
    y[0] = node->change[0];
    y[1] = node->change[1] - factors.l10 * y[0];
    y[2] = node->change[2] - factors.l20 * y[0] - factors.l21 * y[1];
    set_axes(node->change, vec(y[0], y[1]), y[2]);

    Coupling *first = system->couplings.items + node->first_coupling;
    Coupling *end = first + (node->end_coupling - node->first_coupling);
    if (end == first + 1) {
        update_parent(system, &factors, y, first);
        return;
    }
    for (Coupling *coupling = first; coupling < end; coupling++) {
        double (*w)[3] = coupling->block;
        EACH_AXIS(l) {
            w[1][l] -= factors.l10 * w[0][l];
            w[2][l] = w[2][l] - factors.l20 * w[0][l] - factors.l21 * w[1][l];
        }
    }
    for (const Coupling *coupling = first; coupling < end; coupling++) {
        update_neighbour(system, &factors, y, coupling, end);
    }
}

/* The node's later neighbours must have their answers. */
static void substitute_back(System *system, Node *node)
{
    double y[3];
    EACH_AXIS(k) {
        y[k] = node->change[k];
    }
    for (int i = node->first_coupling; i < node->end_coupling; i++) {
        const Coupling *coupling = &system->couplings.items[i];
        const double *known = system->nodes.items[coupling->to].change;
        EACH_AXIS(k) {
            const double *w = coupling->block[k];
            y[k] -= w[0] * known[0] + w[1] * known[1] + w[2] * known[2];
        }
    }
    double *x = node->change;
    x[2] = y[2] * node->matrix->inverse_pivots[2];
    x[1] = y[1] * node->matrix->inverse_pivots[1] - node->matrix->block[2][1] * x[2];
    x[0] = y[0] * node->matrix->inverse_pivots[0] - node->matrix->block[1][0] * x[1] - node->matrix->block[2][0] * x[2];
}

/* Leaves the answer in the nodes' `change`. It uses the matrix up. */
void solve_matrix(System *system, const Island *island)
{
    EACH_NODE(node, system, island) {
        eliminate(system, node);
    }
    for (int at = island->end_node - 1; at >= island->first_node; at--) {
        substitute_back(system, &system->nodes.items[system->node_order.items[at]]);
    }
}
