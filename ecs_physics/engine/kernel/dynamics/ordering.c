/* Finds a system's islands, and lays out their nodes, couplings, pins and rows for the solvers.
 *
 * The order of elimination follows from the edges alone, and those seldom change. So a graph keeps the last order. */
#include "dynamics/disjoint_sets.h"
#include "dynamics/rows.h"

/* Gives each movable node its island. This leaves each island's number of nodes in its `end_node`. */
static void find_islands(System *system)
{
    Node *nodes = system->nodes.items;
    int *parents = system->node_order.items; /* That is free until the nodes are put in it. */
    for (int index = 0; index < system->nodes.count; index++) {
        parents[index] = index;
    }
    EACH(edge, system->edges) {
        unite(parents, edge->a, edge->b);
    }
    for (int index = 0; index < system->nodes.count; index++) {
        Node *node = &nodes[index];
        if (!node->is_movable) {
            continue;
        }
        if (parents[index] == index) {
            node->island = system->islands.count;
            PUSH(system->islands, (Island){0});
        } else {
            node->island = nodes[parents[index]].island; /* A parent has the lower index. */
        }
        Island *island = &system->islands.items[node->island];
        island->end_node++;
        island->is_net |= node->is_in_net;
        system->has_net |= node->is_in_net;
    }
}

INLINE int is_in_net_island(const System *system, const Node *node)
{
    return system->islands.items[node->island].is_net;
}

/* A net is never factored, so its edges are left out. */
static void update_graph(System *system, Graph *graph, int *failed)
{
    GraphEdges *edges = &system->edges;
    if (system->has_net && system->islands.count == 1) {
        edges->count = 0;
    } else if (system->has_net) {
        int kept = 0;
        EACH(edge, *edges) {
            edges->items[kept] = *edge;
            kept += !is_in_net_island(system, &system->nodes.items[edge->a]);
        }
        edges->count = kept;
    }
    use_edges(graph, edges, failed);
}

/* The first half of a counting sort: gives each island runs that are still empty, with room for all that it has. */
static void lay_out_islands(System *system)
{
    if (system->islands.count > 1) {
        EACH(pin, system->pins) {
            island_at(system, pin->node)->end_pin++;
        }
        EACH(row, system->rows) {
            island_of(system, row)->end_row++;
        }
    }
    Island before = {0};
    EACH(island, system->islands) {
        island->first_node = before.end_node;
        island->first_pin = before.end_pin;
        island->first_row = before.end_row;
        before.end_node += island->end_node;
        before.end_pin += island->end_pin;
        before.end_row += island->end_row;
        island->end_node = island->first_node;
        island->end_pin = island->first_pin;
        island->end_row = island->first_row;
    }
}

/* Puts a node next in its island, with the couplings of its vertex if it has one. */
INLINE void place_node(System *system, int index, const Vertex *vertex)
{
    Node *node = &system->nodes.items[index];
    if (!node->is_movable) {
        return;
    }
    Island *island = &system->islands.items[node->island];
    node->matrix = &system->matrices.items[index];
    node->position = island->end_node;
    node->first_coupling = vertex ? vertex->first_later : 0;
    node->end_coupling = vertex ? vertex->end_later : 0;
    system->node_order.items[island->end_node] = index;
    island->end_node++;
    island->mass += node->mass[0];
}

/* A net's nodes have no edges in the graph, and so keep the order in which they were made. */
static void place_nodes(System *system, const Graph *graph)
{
    EACH(index, graph->order) {
        place_node(system, *index, &graph->vertices.items[*index]);
    }
    for (int index = graph->vertices.count; index < system->nodes.count; index++) {
        place_node(system, index, NULL);
    }
    system->couplings.count = graph->later.count;
    for (int i = 0; i < graph->later.count; i++) {
        system->couplings.items[i].to = graph->later.items[i];
    }
}

/* Finds the coupling between two nodes, which belongs to the one that is eliminated first. */
INLINE CouplingPlace find_coupling(const System *system, const Island *island, const int ends[2])
{
    const Node *a = &system->nodes.items[ends[0]];
    const Node *b = &system->nodes.items[ends[1]];
    if (island->is_net || !a->is_movable || !b->is_movable) {
        return (CouplingPlace){.index = NO_INDEX};
    }
    int is_flipped = b->position < a->position;
    const Node *owner = is_flipped ? b : a;
    int at = owner->first_coupling;
    while (system->couplings.items[at].to != ends[!is_flipped]) {
        at++;
    }
    ASSERT(at < owner->end_coupling);
    return (CouplingPlace){.index = at, .is_flipped = is_flipped};
}

/* Brings each island's pins together, and its rows, in the order that they had. */
static void place_constraints(System *system)
{
    for (int index = 0; index < system->pins.count; index++) {
        Pin *pin = &system->pins.items[index];
        Island *island = island_at(system, pin->node);
        system->pin_order.items[island->end_pin] = index;
        island->end_pin++;
        pin->coupling = find_coupling(system, island, pin->node);
    }
    Node *nodes = system->nodes.items;
    Row *rows = system->rows.items;
    int count = system->rows.count;
    for (int index = 0; index < count;) {
        /* The rows of one source are together, and have the same nodes. */
        int a = rows[index].node[0], b = rows[index].node[1];
        Island *island = island_of(system, &rows[index]);
        CouplingPlace coupling = find_coupling(system, island, rows[index].node);
        int *place = system->row_order.items + island->end_row;
        for (; index < count && rows[index].node[0] == a && rows[index].node[1] == b; index++) {
            *place++ = index;
            rows[index].ends[0] = &nodes[a];
            rows[index].ends[1] = &nodes[b];
            rows[index].coupling = coupling;
        }
        island->end_row = (int)(place - system->row_order.items);
    }
}

/* Each row may have another across it, and the immovable nodes share one more body. */
static void reserve_nets(System *system, int *failed)
{
    EACH(island, system->islands) {
        if (island->is_net) {
            (void)RESERVE(*failed, system->net_bodies, system->nodes.count + 1);
            (void)RESERVE(*failed, system->net_pins, island->end_pin - island->first_pin);
            (void)RESERVE(*failed, system->net_rows, 2 * (size_t)(island->end_row - island->first_row));
        }
    }
}

/* Every pin and row must have a movable node. Returns 0 if memory runs out. */
int order_system(System *system, Graph *graph)
{
    int failed = 0;
    system->islands.count = 0;
    system->has_net = 0;
    (void)RESERVE(failed, system->islands, system->nodes.count);
    (void)RESERVE(failed, system->matrices, system->nodes.count);
    (void)RESERVE(failed, system->node_order, system->nodes.count);
    (void)RESERVE(failed, system->pin_order, system->pins.count + 1); /* Even none must have an address. */
    (void)RESERVE(failed, system->row_order, system->rows.count + 1);
    (void)RESERVE(failed, system->breakpoints, system->rows.count);
    if (failed) {
        return 0;
    }
    find_islands(system);
    update_graph(system, graph, &failed);
    if (failed || !RESERVE(failed, system->couplings, graph->later.count)) {
        return 0;
    }
    lay_out_islands(system);
    place_nodes(system, graph);
    place_constraints(system);
    reserve_nets(system, &failed);
    return !failed;
}
