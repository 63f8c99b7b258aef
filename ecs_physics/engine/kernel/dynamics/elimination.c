/* Eliminating a vertex joins all its remaining neighbours to each other. The order is that of minimum degree: taking
 * the vertex with the fewest neighbours first keeps those new edges few, and a tree gets none.
 *
 * A vertex's *generation* is one more than that of the latest of its neighbours to go. Of vertices with equally few
 * neighbours, the lowest generation goes first, and then the lowest number. So the limbs of a tree take turns, and the
 * processor can work on several at once.
 *
 * The *work* is the sum of the squares of the degrees at elimination, which the cost of factoring follows. */
#include "dynamics/elimination.h"

enum { DEGREE_SHIFT = 32 };

INLINE int64_t rank_of(const Vertex *vertex)
{
    return (int64_t)vertex->degree << DEGREE_SHIFT | vertex->generation;
}

INLINE int goes_before(Waiting a, Waiting b)
{
    return (a.rank < b.rank) | ((a.rank == b.rank) & (a.vertex < b.vertex));
}

/* The queue is a binary heap. A vertex is queued again whenever its rank may have changed, and its stale entries are
 * skipped. */
static void enqueue(Graph *graph, int vertex, int *failed)
{
    Waiting entry = {.rank = rank_of(&graph->vertices.items[vertex]), .vertex = vertex};
    if (!RESERVE(*failed, graph->queue, graph->queue.count + 1)) {
        return;
    }
    Waiting *heap = graph->queue.items;
    int at = graph->queue.count;
    graph->queue.count++;
    while (at > 0 && goes_before(entry, heap[(at - 1) / 2])) {
        heap[at] = heap[(at - 1) / 2];
        at = (at - 1) / 2;
    }
    heap[at] = entry;
}

static Waiting dequeue(Graph *graph)
{
    ASSERT(graph->queue.count > 0);
    graph->queue.count--;
    int count = graph->queue.count;
    Waiting *heap = graph->queue.items;
    Waiting top = heap[0];
    Waiting last = heap[count];
    int at = 0;
    for (int child = 1; child < count; child = 2 * at + 1) {
        child += child + 1 < count && goes_before(heap[child + 1], heap[child]);
        if (!goes_before(heap[child], last)) {
            break;
        }
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = last;
    return top;
}

INLINE int is_eliminated(const Vertex *vertex)
{
    return vertex->position != NO_INDEX;
}

static void add_neighbour(Graph *graph, int vertex, int other, int *failed)
{
    Vertex *own = &graph->vertices.items[vertex];
    APPEND(*failed, graph->neighbours, (Neighbour){.vertex = other, .next = own->first_neighbour});
    if (!*failed) {
        own->first_neighbour = graph->neighbours.count - 1;
        own->degree++;
    }
}

/* Makes the vertices, up to the highest that has an edge, and their lists of neighbours. */
static void list_neighbours(Graph *graph, int *failed)
{
    int count = 0;
    EACH(edge, graph->edges) {
        int higher = edge->a > edge->b ? edge->a : edge->b;
        count = higher < count ? count : higher + 1;
    }
    graph->vertices.count = 0;
    graph->neighbours.count = 0;
    if (!RESERVE(*failed, graph->vertices, count) || !RESERVE(*failed, graph->order, count)) {
        return;
    }
    for (int i = 0; i < count; i++) {
        PUSH(graph->vertices, (Vertex){.position = NO_INDEX, .first_neighbour = NO_INDEX});
    }
    EACH(edge, graph->edges) {
        add_neighbour(graph, edge->a, edge->b, failed);
        add_neighbour(graph, edge->b, edge->a, failed);
    }
}

/* Gives a vertex's neighbours a new mark and counts them. It drops those that are eliminated or are there twice. */
static void mark_neighbours(Graph *graph, Vertex *vertex, int mark)
{
    vertex->degree = 0;
    int *next = &vertex->first_neighbour;
    while (*next != NO_INDEX) {
        Neighbour *neighbour = &graph->neighbours.items[*next];
        Vertex *other = &graph->vertices.items[neighbour->vertex];
        if (is_eliminated(other) || other->mark == mark) {
            *next = neighbour->next;
        } else {
            other->mark = mark;
            vertex->degree++;
            next = &neighbour->next;
        }
    }
}

/* Lists the neighbours that a vertex still has when it is eliminated. */
static void list_later(Graph *graph, Vertex *vertex, int *failed)
{
    vertex->first_later = graph->later.count;
    if (RESERVE(*failed, graph->later, (size_t)graph->later.count + (size_t)vertex->degree)) {
        for (int at = vertex->first_neighbour; at != NO_INDEX; at = graph->neighbours.items[at].next) {
            PUSH(graph->later, graph->neighbours.items[at].vertex);
        }
    }
    vertex->end_later = graph->later.count;
}

/* Makes an eliminated vertex's neighbours each other's, which is the fill-in. `mark` is the last that was used. */
static void connect_neighbours(Graph *graph, const Vertex *vertex, int *mark, int *failed)
{
    Vertex *vertices = graph->vertices.items;
    const int *later = graph->later.items;
    for (int i = vertex->first_later; i < vertex->end_later; i++) {
        *mark += 1;
        mark_neighbours(graph, &vertices[later[i]], *mark);
        for (int j = vertex->first_later; j < vertex->end_later; j++) {
            if (j != i && vertices[later[j]].mark != *mark) {
                add_neighbour(graph, later[i], later[j], failed);
            }
        }
        vertices[later[i]].generation = vertex->generation + 1;
        enqueue(graph, later[i], failed);
    }
}

/* Sorts a vertex's later neighbours by when they are eliminated. They are few, so this is an insertion sort. */
static void sort_later(Graph *graph, const Vertex *vertex)
{
    const Vertex *vertices = graph->vertices.items;
    int *later = graph->later.items;
    for (int i = vertex->first_later + 1; i < vertex->end_later; i++) {
        for (int j = i; j > vertex->first_later && vertices[later[j - 1]].position > vertices[later[j]].position; j--) {
            SWAP(later[j], later[j - 1]);
        }
    }
}

/* Orders a graph by its edges, and sets `is_ordered`. It gives up if the work is over a limit, or memory runs out. */
void order_graph(Graph *graph, double most_work, int *failed)
{
    graph->is_ordered = 0;
    graph->order.count = 0;
    graph->later.count = 0;
    graph->queue.count = 0;
    list_neighbours(graph, failed);
    int mark = 0;
    for (int index = 0; index < graph->vertices.count; index++) {
        mark++;
        mark_neighbours(graph, &graph->vertices.items[index], mark);
        enqueue(graph, index, failed);
    }
    double work = 0;
    while (graph->queue.count && !*failed) {
        Waiting next = dequeue(graph);
        Vertex *vertex = &graph->vertices.items[next.vertex];
        if (is_eliminated(vertex) || rank_of(vertex) != next.rank) {
            continue;
        }
        work += (double)vertex->degree * vertex->degree;
        if (work > most_work) {
            return;
        }
        vertex->position = graph->order.count;
        PUSH(graph->order, next.vertex);
        list_later(graph, vertex, failed);
        connect_neighbours(graph, vertex, &mark, failed);
    }
    if (!*failed) {
        EACH(vertex, graph->vertices) {
            sort_later(graph, vertex);
        }
        graph->is_ordered = 1;
    }
}

/* Orders a graph for some edges, unless it has just those already. It may leave other edges in their array. */
void use_edges(Graph *graph, GraphEdges *edges, int *failed)
{
    size_t size = (size_t)edges->count * sizeof *edges->items;
    if (graph->is_ordered && graph->edges.count == edges->count &&
        (!size || !memcmp(graph->edges.items, edges->items, size))) {
        return;
    }
    SWAP(graph->edges, *edges);
    order_graph(graph, INFINITY, failed);
}

void free_graph(Graph *graph)
{
    free(graph->edges.block);
    free(graph->vertices.block);
    free(graph->order.block);
    free(graph->later.block);
    free(graph->neighbours.block);
    free(graph->queue.block);
}
