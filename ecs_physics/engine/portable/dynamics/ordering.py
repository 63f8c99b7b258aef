"""Finds a system's islands, and the order in which to eliminate their nodes.

Eliminating a node couples all its remaining neighbours with each other. The order is that of minimum degree: taking the
node with the fewest neighbours first keeps those new couplings few, and a tree of joints gets none. Of nodes with
equally few, the one that was made first goes first.
"""

import heapq
from typing import TypeAlias

from ecs_physics.engine.portable.dynamics.rows import island_of
from ecs_physics.engine.portable.dynamics.system import Island, Node, System

Graph: TypeAlias = dict[Node, set[Node]]
"""This gives the neighbours of each movable node."""


def list_neighbours(system: System) -> Graph:
    """Make neighbours of the movable nodes that have a row between them."""
    neighbours: Graph = {node: set() for node in system.movable.values()}
    for row in system.rows:
        if row.a.is_movable and row.b.is_movable:
            neighbours[row.a].add(row.b)
            neighbours[row.b].add(row.a)
    return neighbours


def eliminate_all(neighbours: Graph) -> Graph:
    """Return the nodes in the order of their elimination, each with the neighbours that it then has.

    A node is queued again whenever its degree may have changed, and its stale keys are skipped.
    """
    nodes = list(neighbours)
    index_of = {node: index for index, node in enumerate(nodes)}
    queue = sorted((len(neighbours[node]), index) for index, node in enumerate(nodes))
    eliminated: Graph = {}
    while queue:
        degree, index = heapq.heappop(queue)
        node = nodes[index]
        if node in eliminated or len(neighbours[node]) != degree:
            continue
        eliminated[node] = neighbours[node]
        for other in neighbours[node]:
            neighbours[other] = (neighbours[other] | neighbours[node]) - {node, other}
            heapq.heappush(queue, (len(neighbours[other]), index_of[other]))
    return eliminated


def find_islands(system: System, eliminated: Graph) -> None:
    """Give each node its couplings and its island. Only the last node of an island has no coupling to a later one."""
    position_of = {node: position for position, node in enumerate(eliminated)}
    for node, neighbours in reversed(eliminated.items()):
        later = sorted(neighbours, key=position_of.__getitem__)
        node.couplings = {other: [] for other in later}
        if not later:
            system.islands.append(Island())
        system.islands_by_node[node] = system.islands_by_node[later[0]] if later else system.islands[-1]


def fill_islands(system: System, eliminated: Graph) -> None:
    """Bring each island's nodes together, and its rows, in the order that they had."""
    for node in eliminated:
        island = system.islands_by_node[node]
        island.nodes.append(node)
        island.mass += node.mass[0]
    for row in system.rows:
        island_of(system, row).rows.append(row)


def order_system(system: System) -> None:
    """Set the nodes' couplings and the system's islands. Every row must have a movable node."""
    eliminated = eliminate_all(list_neighbours(system))
    find_islands(system, eliminated)
    fill_islands(system, eliminated)
