"""Finds a system's islands, and the order in which to eliminate their bodies.

Eliminating a body couples all its remaining neighbours with each other. Taking the body with the fewest neighbours
first keeps those new couplings few, and a tree of joints gets none.
"""

import heapq

from ecs_physics.engine.portable.dynamics.system import Island, Node, System


def eliminate_all(system: System) -> dict[Node, set[Node]]:
    """Return the movable nodes in the order of their elimination, each with the neighbours that it then has.

    Of nodes with equally few neighbours, the one that was made first goes first.
    """
    nodes = list(system.movable.values())
    number_of = {node: number for number, node in enumerate(nodes)}
    neighbours: dict[Node, set[Node]] = {node: set() for node in nodes}
    for row in system.rows:
        if row.a.movable and row.b.movable:
            neighbours[row.a].add(row.b)
            neighbours[row.b].add(row.a)
    heap = sorted((len(neighbours[node]), number) for number, node in enumerate(nodes))
    eliminated: dict[Node, set[Node]] = {}
    while heap:
        degree, number = heapq.heappop(heap)
        node = nodes[number]
        if node in eliminated or len(neighbours[node]) != degree:
            continue  # This entry is out of date.
        eliminated[node] = neighbours[node]
        for other in neighbours[node]:
            neighbours[other] = (neighbours[other] | neighbours[node]) - {node, other}
            heapq.heappush(heap, (len(neighbours[other]), number_of[other]))
    return eliminated


def order_system(system: System) -> None:
    """Set the nodes' couplings and the system's islands. Every row must have a movable node."""
    eliminated = eliminate_all(system)
    position_of = {node: position for position, node in enumerate(eliminated)}
    for node, neighbours in reversed(eliminated.items()):
        later = sorted(neighbours, key=position_of.__getitem__)
        node.couplings = {other: [] for other in later}
        if not later:  # The last node of an island has no couplings.
            system.islands.append(Island())
        system.island_of[node] = system.island_of[later[0]] if later else system.islands[-1]
    for node in eliminated:
        island = system.island_of[node]
        island.nodes.append(node)
        island.mass += node.mass[0]
    for row in system.rows:
        system.island_of[row.a if row.a.movable else row.b].rows.append(row)
