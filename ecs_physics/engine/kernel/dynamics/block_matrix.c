/* An island's matrix M + sum(J' D J), in blocks of 3 x 3, one for each body and each coupling. It is symmetric and
 * positive definite even where joints are redundant, and is factored as L D L' with no pivoting. The right side is in
 * the nodes' `change`, and rides along with the factoring. Only the lower half of a node's own block is used. */
#include "dynamics/direct_solver.h"

void clear_matrix(System *system, const Island *island)
{
    EACH_NODE(node, system, island) {
        memset(node->block, 0, sizeof node->block);
        EACH_AXIS(k) {
            node->block[k][k] = node->mass[k], node->change[k] = 0;
        }
        for (int edge = node->first_edge; edge < node->last_edge; edge++) {
            memset(system->couplings.items[edge].block, 0, sizeof node->block);
        }
    }
}

/* Adds J' D J to the matrix, and J' force to the right side. */
void add_to_matrix(System *system, const Row *row, double stiffness, double force)
{
    double j[2][3], scaled[2][3];
    memcpy(j, row->jacobian, sizeof j);
    for (int end = 0; end < 2; end++) {
        Node *node = &system->nodes.items[row->node[end]];
        if (!node->movable) {
            continue;
        }
        if (node->inverse[2] == 0) {
            j[end][2] = 0;
        }
        EACH_AXIS(k) {
            node->change[k] += j[end][k] * force, scaled[end][k] = stiffness * j[end][k];
        }
        if (stiffness != 0) {
            EACH_AXIS(k) {
                EACH_AXIS(l) {
                    if (l <= k) {
                        node->block[k][l] += scaled[end][k] * j[end][l];
                    }
                }
            }
        }
    }
    if (stiffness == 0 || row->edge < 0) {
        return;
    }
    double (*block)[3] = system->couplings.items[row->edge].block;
    if (row->flip) {
        EACH_AXIS(k) {
            EACH_AXIS(l) {
                block[k][l] += scaled[1][k] * j[0][l];
            }
        }
    } else {
        EACH_AXIS(k) {
            EACH_AXIS(l) {
                block[k][l] += scaled[0][k] * j[1][l];
            }
        }
    }
}

static void eliminate(System *system, Node *node)
{
    double (*a)[3] = node->block, d[3], x[3];
    d[0] = 1 / a[0][0];
    double l10 = a[1][0] * d[0], l20 = a[2][0] * d[0], rest = a[2][1] - l20 * a[1][0];
    d[1] = 1 / (a[1][1] - l10 * a[1][0]);
    double l21 = rest * d[1];
    d[2] = 1 / (a[2][2] - l20 * a[2][0] - l21 * rest);
    a[1][0] = l10, a[2][0] = l20, a[2][1] = l21;
    x[0] = node->change[0];
    x[1] = node->change[1] - l10 * x[0];
    x[2] = node->change[2] - l20 * x[0] - l21 * x[1];
    EACH_AXIS(k) {
        node->change[k] = x[k], node->pivots[k] = d[k];
    }

    Coupling *first = system->couplings.items + node->first_edge, *end = first + (node->last_edge - node->first_edge);
    for (Coupling *edge = first; edge < end; edge++) {
        EACH_AXIS(l) {
            edge->block[1][l] -= l10 * edge->block[0][l];
            edge->block[2][l] = edge->block[2][l] - l20 * edge->block[0][l] - l21 * edge->block[1][l];
        }
    }
    for (Coupling *edge = first; edge < end; edge++) {
        double w[3][3], v[3][3];
        memcpy(w, edge->block, sizeof w);
        EACH_AXIS(k) {
            EACH_AXIS(l) {
                v[k][l] = d[k] * w[k][l];
            }
        }
        Node *other = &system->nodes.items[edge->to];
        EACH_AXIS(k) {
            other->change[k] -= v[0][k] * x[0] + v[1][k] * x[1] + v[2][k] * x[2];
            EACH_AXIS(l) {
                if (l <= k) {
                    other->block[k][l] -= v[0][k] * w[0][l] + v[1][k] * w[1][l] + v[2][k] * w[2][l];
                }
            }
        }
        /* The later neighbours are all among that node's couplings, in the same order. */
        Coupling *target = system->couplings.items + other->first_edge;
        for (const Coupling *later = edge + 1; later < end; later++) {
            while (target->to != later->to) {
                target++;
            }
            memcpy(w, later->block, sizeof w);
            EACH_AXIS(k) {
                EACH_AXIS(l) {
                    target->block[k][l] -= v[0][k] * w[0][l] + v[1][k] * w[1][l] + v[2][k] * w[2][l];
                }
            }
        }
    }
}

/* Leaves the answer in the nodes' `change`. */
void solve_matrix(System *system, const Island *island)
{
    EACH_NODE(node, system, island) {
        eliminate(system, node);
    }
    for (int at = island->last_node - 1; at >= island->first_node; at--) {
        Node *node = &system->nodes.items[system->node_order.items[at]];
        double x[3];
        EACH_AXIS(k) {
            x[k] = node->change[k];
        }
        for (int edge = node->first_edge; edge < node->last_edge; edge++) {
            const Coupling *coupling = &system->couplings.items[edge];
            const double *y = system->nodes.items[coupling->to].change;
            EACH_AXIS(k) {
                x[k] -= coupling->block[k][0] * y[0] + coupling->block[k][1] * y[1] + coupling->block[k][2] * y[2];
            }
        }
        node->change[2] = x[2] * node->pivots[2];
        node->change[1] = x[1] * node->pivots[1] - node->block[2][1] * node->change[2];
        node->change[0] =
            x[0] * node->pivots[0] - node->block[1][0] * node->change[1] - node->block[2][0] * node->change[2];
    }
}
