/* Finds a system's islands, and the order in which to eliminate their nodes.
 *
 * Eliminating a node couples all its remaining neighbours with each other. The order is that of minimum degree: taking
 * the node with the fewest neighbours first keeps those new couplings few, and a tree of joints gets none. Of nodes
 * with equally few, the one that was made first goes first. */
#include "dynamics/rows.h"

/* The queue is a binary heap, whose least key is on top. A key has a degree in its high half and a node in its low. A
 * node is queued again whenever its degree may have changed, and its stale keys are skipped. */
enum { DEGREE_SHIFT = 32 };

static void enqueue(System *system, int node, int *failed)
{
    int64_t key = (int64_t)system->nodes.items[node].degree << DEGREE_SHIFT | node;
    if (!RESERVE(*failed, system->queue, system->queue.count + 1)) {
        return;
    }
    int64_t *keys = system->queue.items;
    int at = system->queue.count;
    system->queue.count++;
    while (at > 0 && keys[(at - 1) / 2] > key) {
        keys[at] = keys[(at - 1) / 2];
        at = (at - 1) / 2;
    }
    keys[at] = key;
}

static int64_t dequeue(System *system)
{
    ASSERT(system->queue.count > 0);
    system->queue.count--;
    int count = system->queue.count;
    int64_t *keys = system->queue.items;
    int64_t top = keys[0];
    int64_t last = keys[count];
    int at = 0;
    for (int child = 1; child < count; child = 2 * at + 1) {
        child += child + 1 < count && keys[child + 1] < keys[child];
        if (keys[child] >= last) {
            break;
        }
        keys[at] = keys[child];
        at = child;
    }
    keys[at] = last;
    return top;
}

INLINE int is_eliminated(const Node *node)
{
    return node->position != NO_INDEX;
}

static void add_neighbour(System *system, int node, int other, int *failed)
{
    Node *own = &system->nodes.items[node];
    APPEND(*failed, system->neighbours, (Neighbour){.node = other, .next = own->first_neighbour});
    if (!*failed) {
        own->first_neighbour = system->neighbours.count - 1;
        own->degree++;
    }
}

/* Makes neighbours of the movable nodes that have a row between them. A pair may be listed more than once. */
static void list_neighbours(System *system, int *failed)
{
    EACH(node, system->nodes) {
        node->position = NO_INDEX;
        node->first_neighbour = NO_INDEX;
        node->mark = 0;
    }
    EACH(row, system->rows) {
        if (!node_at(system, row, 0)->is_movable || !node_at(system, row, 1)->is_movable) {
            continue;
        }
        int repeats = row > system->rows.items && row->node[0] == row[-1].node[0] && row->node[1] == row[-1].node[1];
        if (!repeats) {
            add_neighbour(system, row->node[0], row->node[1], failed);
            add_neighbour(system, row->node[1], row->node[0], failed);
        }
    }
}

/* Gives a node's neighbours a new mark and counts them. It drops those that are eliminated or are there twice. */
static void mark_neighbours(System *system, Node *node, int mark)
{
    node->degree = 0;
    int *next = &node->first_neighbour;
    while (*next != NO_INDEX) {
        Neighbour *neighbour = &system->neighbours.items[*next];
        Node *other = &system->nodes.items[neighbour->node];
        if (is_eliminated(other) || other->mark == mark) {
            *next = neighbour->next;
        } else {
            other->mark = mark;
            node->degree++;
            next = &neighbour->next;
        }
    }
}

/* Gives a node that is being eliminated a coupling to each neighbour that it still has. */
static void add_couplings(System *system, Node *node, int *failed)
{
    int count = system->couplings.count;
    node->first_coupling = count;
    if (RESERVE(*failed, system->couplings, (size_t)count + (size_t)node->degree)) {
        for (int at = node->first_neighbour; at != NO_INDEX; at = system->neighbours.items[at].next) {
            system->couplings.items[count].to = system->neighbours.items[at].node;
            count++;
        }
        ASSERT(count - node->first_coupling == node->degree);
    }
    node->end_coupling = count;
    system->couplings.count = count;
}

/* Makes an eliminated node's neighbours each other's, which is the fill-in. `mark` is the last that was used. */
static void connect_neighbours(System *system, const Node *node, int *mark, int *failed)
{
    Node *nodes = system->nodes.items;
    const Coupling *couplings = system->couplings.items;
    for (int i = node->first_coupling; i < node->end_coupling; i++) {
        int neighbour = couplings[i].to;
        *mark += 1;
        mark_neighbours(system, &nodes[neighbour], *mark);
        for (int j = node->first_coupling; j < node->end_coupling; j++) {
            if (j != i && nodes[couplings[j].to].mark != *mark) {
                add_neighbour(system, neighbour, couplings[j].to, failed);
            }
        }
        enqueue(system, neighbour, failed);
    }
}

/* Lists the movable nodes in `node_order`, and gives each its position there and its couplings. */
static void eliminate_all(System *system, int *failed)
{
    Node *nodes = system->nodes.items;
    int mark = 0;
    for (int index = 0; index < system->nodes.count; index++) {
        if (nodes[index].is_movable) {
            mark++;
            mark_neighbours(system, &nodes[index], mark);
            enqueue(system, index, failed);
        }
    }
    while (system->queue.count && !*failed) {
        int64_t key = dequeue(system);
        int index = (int)key;
        Node *node = &nodes[index];
        if (is_eliminated(node) || node->degree != key >> DEGREE_SHIFT) {
            continue;
        }
        node->position = system->node_order.count;
        PUSH(system->node_order, index);
        add_couplings(system, node, failed);
        connect_neighbours(system, node, &mark, failed);
    }
}

/* Sorts a node's couplings by when the other node is eliminated. They are few, so this is an insertion sort. */
static void sort_couplings(System *system, const Node *node)
{
    const Node *nodes = system->nodes.items;
    Coupling *couplings = system->couplings.items;
    for (int i = node->first_coupling + 1; i < node->end_coupling; i++) {
        for (int j = i; j > node->first_coupling; j--) {
            if (nodes[couplings[j - 1].to].position < nodes[couplings[j].to].position) {
                break;
            }
            SWAP(couplings[j].to, couplings[j - 1].to);
        }
    }
}

/* The last node of an island has no couplings, and every other has one to a later node of the same island. This leaves
 * each island's number of nodes in its `end_node`. */
static void find_islands(System *system)
{
    Node *nodes = system->nodes.items;
    for (int at = system->node_order.count - 1; at >= 0; at--) {
        Node *node = &nodes[system->node_order.items[at]];
        if (node->first_coupling == node->end_coupling) {
            node->island = system->islands.count;
            PUSH(system->islands, (Island){0});
        } else {
            sort_couplings(system, node);
            const Node *later = &nodes[system->couplings.items[node->first_coupling].to];
            ASSERT(later->position > at);
            node->island = later->island;
        }
        system->islands.items[node->island].end_node++;
    }
}

/* Finds the coupling between a row's nodes, which belongs to the one that is eliminated first. */
static void find_coupling(const System *system, Row *row)
{
    const Node *a = node_at(system, row, 0);
    const Node *b = node_at(system, row, 1);
    if (!a->is_movable || !b->is_movable) {
        row->coupling = NO_INDEX;
        return;
    }
    int is_flipped = b->position < a->position;
    const Node *owner = is_flipped ? b : a;
    int at = owner->first_coupling;
    while (system->couplings.items[at].to != row->node[!is_flipped]) {
        at++;
    }
    ASSERT(at < owner->end_coupling);
    row->coupling = at;
    row->is_flipped = is_flipped;
}

/* The first half of a counting sort: gives each island runs that are still empty, with room for its nodes and rows. */
static void lay_out_islands(System *system)
{
    EACH(row, system->rows) {
        island_of(system, row)->end_row++;
    }
    int nodes_before = 0;
    int rows_before = 0;
    EACH(island, system->islands) {
        island->first_node = nodes_before;
        island->first_row = rows_before;
        nodes_before += island->end_node;
        rows_before += island->end_row;
        island->end_node = island->first_node;
        island->end_row = island->first_row;
    }
    ASSERT(nodes_before == system->node_order.count && rows_before == system->rows.count);
}

/* The second half: brings each island's nodes together, and its rows, in the order that they had. */
static void fill_islands(System *system)
{
    int node_count = system->node_order.count;
    int *by_position = system->row_order.items; /* That is free until the rows are put in it. */
    memcpy(by_position, system->node_order.items, (size_t)node_count * sizeof(int));
    for (int at = 0; at < node_count; at++) {
        const Node *node = &system->nodes.items[by_position[at]];
        Island *island = &system->islands.items[node->island];
        system->node_order.items[island->end_node] = by_position[at];
        island->end_node++;
        island->mass += node->mass[0];
    }
    for (int index = 0; index < system->rows.count; index++) {
        Row *row = &system->rows.items[index];
        Island *island = island_of(system, row);
        system->row_order.items[island->end_row] = index;
        island->end_row++;
        find_coupling(system, row);
    }
}

/* The system must have a row, and every row a movable node. Returns 0 if memory runs out. */
int order_system(System *system)
{
    ASSERT(system->rows.count > 0);
    int failed = 0;
    system->couplings.count = 0;
    system->islands.count = 0;
    system->node_order.count = 0;
    system->neighbours.count = 0;
    system->queue.count = 0;
    (void)RESERVE(failed, system->islands, system->nodes.count);
    (void)RESERVE(failed, system->node_order, system->nodes.count);
    (void)RESERVE(failed, system->row_order, system->nodes.count + system->rows.count);
    (void)RESERVE(failed, system->breakpoints, system->rows.count);
    list_neighbours(system, &failed);
    if (!failed) {
        eliminate_all(system, &failed);
    }
    if (failed) {
        return 0;
    }
    find_islands(system);
    lay_out_islands(system);
    fill_islands(system);
    return 1;
}
