/* The order in which to eliminate the vertices of a graph, so that a matrix of its pattern fills in little. */
#pragma once

#include "array.h"

/* This ends a list, or stands for no node, no coupling or no place. */
enum { NO_INDEX = -1 };

typedef struct {
    int a, b;
} GraphEdge;

typedef ARRAY(GraphEdge) GraphEdges;

typedef struct {
    int position;                                  /* Its place in the order. */
    int first_later, end_later;                    /* A run of the graph's `later`. */
    int degree, generation, first_neighbour, mark; /* Scratch. */
} Vertex;

/* An item in a vertex's list of neighbours. */
typedef struct {
    int vertex, next;
} Neighbour;

/* A vertex in the queue. Its rank has its degree in the high half, and its generation in the low. */
typedef struct {
    int64_t rank;
    int vertex;
} Waiting;

typedef struct {
    GraphEdges edges; /* Two vertices may have more than one. */

    ARRAY(Vertex) vertices;
    Ints order;
    Ints later; /* For each vertex, the neighbours that it has when it is eliminated, in their order. */
    unsigned char is_ordered;

    /* Scratch. */
    ARRAY(Neighbour) neighbours;
    ARRAY(Waiting) queue;
} Graph;

void order_graph(Graph *graph, double most_work, int *failed);
void use_edges(Graph *graph, GraphEdges *edges, int *failed);
void free_graph(Graph *graph);
