/* Finds a system's islands, and the order in which to eliminate their bodies.
 *
 * Eliminating a body couples all its remaining neighbours with each other. Taking the body with the fewest neighbours
 * first keeps those new couplings few, and a tree of joints gets none. */
#include "dynamics/direct_solver.h"

void free_system(System *system)
{
#define RELEASE(name) free(system->name.block);
    SYSTEM_ARRAYS(RELEASE)
}

/* The heap holds a degree in the high half and a node in the low. An entry whose degree has changed is skipped. */
static void push_node(System *system, int node, int *failed)
{
    int64_t entry = (int64_t)system->nodes.items[node].degree << 32 | node;
    if (!RESERVE(*failed, system->heap, system->heap.count + 1)) {
        return;
    }
    int at = system->heap.count++;
    for (; at && system->heap.items[(at - 1) / 2] > entry; at = (at - 1) / 2) {
        system->heap.items[at] = system->heap.items[(at - 1) / 2];
    }
    system->heap.items[at] = entry;
}

static int64_t pop_node(System *system)
{
    int64_t *heap = system->heap.items, top = heap[0], last = heap[--system->heap.count];
    int at = 0;
    for (int child; (child = 2 * at + 1) < system->heap.count; at = child) {
        child += child + 1 < system->heap.count && heap[child + 1] < heap[child];
        if (heap[child] >= last) {
            break;
        }
        heap[at] = heap[child];
    }
    heap[at] = last;
    return top;
}

static void add_neighbour(System *system, int node, int other, int *failed)
{
    Node *own = &system->nodes.items[node];
    APPEND(*failed, system->neighbours, (Neighbour){other, own->first_neighbour});
    if (!*failed) {
        own->first_neighbour = system->neighbours.count - 1, own->degree++;
    }
}

/* Marks a node's neighbours with its number, and drops from its list those that are eliminated or there twice. */
static void mark_neighbours(System *system, int node, int mark)
{
    Node *nodes = system->nodes.items;
    nodes[node].degree = 0;
    for (int *link = &nodes[node].first_neighbour; *link >= 0;) {
        Neighbour *neighbour = &system->neighbours.items[*link];
        Node *other = &nodes[neighbour->node];
        if (other->position >= 0 || other->mark == mark) {
            *link = neighbour->next;
        } else {
            other->mark = mark, nodes[node].degree++, link = &neighbour->next;
        }
    }
}

static int eliminate_all(System *system)
{
    Node *nodes = system->nodes.items;
    int failed = 0, mark = 0, position = 0;
    for (int node = 0; node < system->nodes.count; node++) {
        if (nodes[node].movable) {
            mark_neighbours(system, node, ++mark), push_node(system, node, &failed);
        }
    }
    while (system->heap.count && !failed) {
        int64_t entry = pop_node(system);
        Node *node = &nodes[(int)entry];
        if (node->position >= 0 || node->degree != entry >> 32) {
            continue;
        }
        node->position = position++;
        PUSH(system->node_order, (int)entry);
        node->first_edge = system->couplings.count;
        if (!RESERVE(failed, system->couplings, (size_t)system->couplings.count + (size_t)node->degree)) {
            break;
        }
        for (int link = node->first_neighbour; link >= 0; link = system->neighbours.items[link].next) {
            system->couplings.items[system->couplings.count++].to = system->neighbours.items[link].node;
        }
        node->last_edge = system->couplings.count;
        for (int edge = node->first_edge; edge < node->last_edge; edge++) {
            int neighbour = system->couplings.items[edge].to;
            mark_neighbours(system, neighbour, ++mark);
            for (int other = node->first_edge; other < node->last_edge; other++) {
                if (other != edge && nodes[system->couplings.items[other].to].mark != mark) {
                    add_neighbour(system, neighbour, system->couplings.items[other].to, &failed);
                }
            }
            push_node(system, neighbour, &failed);
        }
    }
    return !failed;
}

/* Sorts each node's couplings by when the other node is eliminated. The last node of an island has none. */
static void find_islands(System *system)
{
    Node *nodes = system->nodes.items;
    Coupling *couplings = system->couplings.items;
    for (int at = system->node_order.count - 1; at >= 0; at--) {
        Node *node = &nodes[system->node_order.items[at]];
        for (int edge = node->first_edge + 1; edge < node->last_edge; edge++) {
            for (int i = edge;
                 i > node->first_edge && nodes[couplings[i].to].position < nodes[couplings[i - 1].to].position; i--) {
                SWAP(couplings[i].to, couplings[i - 1].to);
            }
        }
        if (node->first_edge == node->last_edge) {
            PUSH(system->islands, (Island){0});
        }
        node->island = node->first_edge == node->last_edge ? system->islands.count - 1
                                                           : nodes[couplings[node->first_edge].to].island;
        system->islands.items[node->island].last_node++;
    }
}

static Island *island_of_row(System *system, const Row *row)
{
    const Node *a = &system->nodes.items[row->node[0]], *b = &system->nodes.items[row->node[1]];
    return &system->islands.items[a->movable ? a->island : b->island];
}

/* Brings each island's nodes together, and its rows, in the order that they had. */
static void group_by_island(System *system)
{
    Node *nodes = system->nodes.items;
    int node_count = 0, row_count = 0;
    EACH(row, system->rows) {
        island_of_row(system, row)->last_row++;
    }
    EACH(island, system->islands) {
        island->first_node = node_count, node_count += island->last_node, island->last_node = island->first_node;
        island->first_row = row_count, row_count += island->last_row, island->last_row = island->first_row;
    }
    int *by_position = system->row_order.items;
    memcpy(by_position, system->node_order.items, (size_t)node_count * sizeof(int));
    for (int at = 0; at < node_count; at++) {
        Island *island = &system->islands.items[nodes[by_position[at]].island];
        system->node_order.items[island->last_node++] = by_position[at];
        island->mass += nodes[by_position[at]].mass[0];
    }
    EACH(row, system->rows) {
        const Node *a = &nodes[row->node[0]], *b = &nodes[row->node[1]];
        system->row_order.items[island_of_row(system, row)->last_row++] = (int)(row - system->rows.items);
        row->edge = -1;
        if (!a->movable || !b->movable) {
            continue;
        }
        row->flip = b->position < a->position;
        for (row->edge = (row->flip ? b : a)->first_edge;
             system->couplings.items[row->edge].to != row->node[!row->flip];) {
            row->edge++;
        }
    }
}

/* Every row has a movable node. Returns 0 if memory runs out. */
int order_system(System *system)
{
    int failed = 0, count = system->nodes.count;
    system->couplings.count = system->islands.count = system->node_order.count = system->neighbours.count =
        system->heap.count = 0;
    if (!RESERVE(failed, system->islands, count) || !RESERVE(failed, system->node_order, count) ||
        !RESERVE(failed, system->row_order, count + system->rows.count) ||
        !RESERVE(failed, system->kinks, system->rows.count)) {
        return 0;
    }
    EACH(node, system->nodes) {
        node->position = node->first_neighbour = -1, node->mark = 0;
    }
    EACH(row, system->rows) {
        if (!system->nodes.items[row->node[0]].movable || !system->nodes.items[row->node[1]].movable) {
            continue;
        }
        if (row > system->rows.items && row->node[0] == row[-1].node[0] && row->node[1] == row[-1].node[1]) {
            continue;
        }
        add_neighbour(system, row->node[0], row->node[1], &failed);
        add_neighbour(system, row->node[1], row->node[0], &failed);
    }
    if (failed || !eliminate_all(system)) {
        return 0;
    }
    find_islands(system);
    group_by_island(system);
    return 1;
}
