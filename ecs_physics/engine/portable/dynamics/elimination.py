"""Finds the order in which to eliminate the vertices of a graph, so that a matrix of its pattern fills in little.

Eliminating a vertex joins all its remaining neighbours to each other. The order is that of minimum degree: taking the
vertex with the fewest neighbours first keeps those new edges few, and a tree gets none.

A vertex's *generation* is one more than that of the latest of its neighbours to go. Of vertices with equally few
neighbours, the lowest generation goes first, and then the one that is listed first. So the limbs of a tree take turns.

The *work* is the sum of the squares of the degrees at elimination, which the cost of factoring follows.
"""

import heapq
from collections.abc import Iterable, Iterator
from typing import TypeVar

Vertex = TypeVar("Vertex")


def eliminate(vertices: list[Vertex], edges: Iterable[tuple[Vertex, Vertex]]) -> Iterator[tuple[Vertex, list[Vertex]]]:
    """Yield the vertices in the order of their elimination, each with the neighbours that it then has.

    A vertex is queued again whenever its rank may have changed, and its stale entries are skipped.
    """
    index_of = {vertex: index for index, vertex in enumerate(vertices)}
    neighbours: dict[int, set[int]] = {index: set() for index in range(len(vertices))}
    for a, b in edges:
        neighbours[index_of[a]].add(index_of[b])
        neighbours[index_of[b]].add(index_of[a])
    generations = [0] * len(vertices)
    queue = sorted((len(others), 0, index) for index, others in neighbours.items())
    while queue:
        degree, generation, index = heapq.heappop(queue)
        if index not in neighbours or (len(neighbours[index]), generations[index]) != (degree, generation):
            continue
        later = neighbours.pop(index)
        yield vertices[index], [vertices[other] for other in later]
        for other in later:
            neighbours[other] = (neighbours[other] | later) - {index, other}
            generations[other] = generation + 1
            heapq.heappush(queue, (len(neighbours[other]), generation + 1, other))
