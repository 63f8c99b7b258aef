"""Finds a system's islands, and gives their nodes an order of elimination and their couplings."""

from ecs_physics.engine.portable.body import is_in_net
from ecs_physics.engine.portable.dynamics.elimination import eliminate
from ecs_physics.engine.portable.dynamics.rows import island_of
from ecs_physics.engine.portable.dynamics.system import Island, Node, System


def find_islands(system: System, edges: list[tuple[Node, Node]], *, with_nets: bool) -> None:
    """Give each movable node its island, which is still empty."""
    neighbours: dict[Node, list[Node]] = {node: [] for node in system.movable.values()}
    for a, b in edges:
        neighbours[a].append(b)
        neighbours[b].append(a)
    for first in neighbours:
        if first in system.islands_by_node:
            continue
        island, reached = Island(), [first]
        system.islands.append(island)
        while reached:
            node = reached.pop()
            if node not in system.islands_by_node:
                system.islands_by_node[node] = island
                island.is_net |= with_nets and is_in_net(node.body)
                reached += neighbours[node]


def order_system(system: System, *, with_nets: bool) -> None:
    """Set the nodes' couplings and the system's islands. Every row must have a movable node.

    A net is never factored, so its nodes get no couplings, and keep the order in which they were made.
    """
    system.rows.sort(key=lambda row: not row.is_pin)
    edges = [(row.a, row.b) for row in system.rows if row.a.is_movable and row.b.is_movable]
    find_islands(system, edges, with_nets=with_nets)
    factored = [edge for edge in edges if not system.islands_by_node[edge[0]].is_net]
    eliminated = dict(eliminate(list(system.movable.values()), factored))
    position_of = {node: position for position, node in enumerate(eliminated)}
    for node, later in eliminated.items():
        node.couplings = {other: [] for other in sorted(later, key=position_of.__getitem__)}
        island = system.islands_by_node[node]
        island.nodes.append(node)
        island.mass += node.mass[0]
    for row in system.rows:
        island_of(system, row).rows.append(row)
