"""Solves an island's equations A x = r, where A = M + sum(J' D J).

A is kept in blocks of 3 x 3, one for each node and one for each coupling. It is symmetric and positive definite even
where joints are redundant, so it is factored as L P L' with no pivoting, where L is unit lower triangular and P is
diagonal. Only the lower half of a node's own block is read. The right side is in the nodes' `change`.

The nodes are eliminated in their order. With the node's own block factored as L P L', its right side as y = L^-1 r and
its coupling to each later node i as W_i = L^-1 A_i, that is

    r_i -= W_i' P^-1 y,   A_ij -= W_i' P^-1 W_j.

Then, from the last node back to the first, x = L'^-1 P^-1 (y - sum(W_i x_i)).
"""

from collections.abc import Sequence

from ecs_physics.engine.portable.dynamics.system import Block, Island, Node, Row
from ecs_physics.engine.portable.vector import ANGULAR, STILL, Twist, divide, twist_plus


def clear_matrix(island: Island) -> None:
    """Make the matrix that of the masses alone, and the right side zero."""
    for node in island.nodes:
        x, y, moment = node.mass
        node.block = [[x, 0.0, 0.0], [0.0, y, 0.0], [0.0, 0.0, moment]]
        node.change = STILL
        for other in node.couplings:
            node.couplings[other] = [[0.0, 0.0, 0.0], [0.0, 0.0, 0.0], [0.0, 0.0, 0.0]]


def add_product(block: Block, stiffness: float, left: Twist, right: Twist) -> None:
    """Add stiffness * left * right' to a block."""
    x, y, z = right
    for line, each in zip(block, left, strict=True):
        scaled = stiffness * each
        line[0] += scaled * x
        line[1] += scaled * y
        line[2] += scaled * z


def subtract_product(block: Block, left: list[Twist], right: Block) -> None:
    """Subtract left * right from a block. The left one is given by its lines."""
    (a0, a1, a2), (b0, b1, b2), (c0, c1, c2) = right
    for line, (x, y, z) in zip(block, left, strict=True):
        line[0] -= x * a0 + y * b0 + z * c0
        line[1] -= x * a1 + y * b1 + z * c1
        line[2] -= x * a2 + y * b2 + z * c2


def minus_product(vector: Twist, lines: Sequence[Sequence[float]], by: Twist) -> Twist:
    """Return vector - lines * by."""
    first, second, third = lines
    x, y, z = by
    return (
        vector[0] - (first[0] * x + first[1] * y + first[2] * z),
        vector[1] - (second[0] * x + second[1] * y + second[2] * z),
        vector[2] - (third[0] * x + third[1] * y + third[2] * z),
    )


def add_to_matrix(row: Row, stiffness: float, impulse: float) -> None:
    """Add J' stiffness J to the matrix, and J' impulse to the right side. A body that cannot turn gets no spin."""
    a, b = row.a, row.b
    of_a = row.jacobian_a if a.inverse_mass[ANGULAR] else (row.jacobian_a[0], row.jacobian_a[1], 0.0)
    of_b = row.jacobian_b if b.inverse_mass[ANGULAR] else (row.jacobian_b[0], row.jacobian_b[1], 0.0)
    for node, jacobian in ((a, of_a), (b, of_b)):
        if node.is_movable:
            node.change = twist_plus(node.change, jacobian, impulse)
            if stiffness != 0:
                add_product(node.block, stiffness, jacobian, jacobian)
    if stiffness != 0 and b in a.couplings:
        add_product(a.couplings[b], stiffness, of_a, of_b)
    elif stiffness != 0 and a in b.couplings:
        add_product(b.couplings[a], stiffness, of_b, of_a)


def factor_block(node: Node) -> None:
    """Put L below the diagonal of a node's own block, and P^-1 in its `inverse_pivots`."""
    block = node.block
    inverse_0 = divide(1.0, block[0][0])
    l10 = block[1][0] * inverse_0
    l20 = block[2][0] * inverse_0
    rest = block[2][1] - l20 * block[1][0]
    inverse_1 = divide(1.0, block[1][1] - l10 * block[1][0])
    l21 = rest * inverse_1
    inverse_2 = divide(1.0, block[2][2] - l20 * block[2][0] - l21 * rest)
    block[1][0], block[2][0], block[2][1] = l10, l20, l21
    node.inverse_pivots = inverse_0, inverse_1, inverse_2


def update_neighbour(node: Node, neighbour: Node, later: list[Node]) -> None:
    """Take an eliminated node out of the equations of one neighbour. Its `later` ones are all that one's too."""
    coupling = node.couplings[neighbour]
    inverse_0, inverse_1, inverse_2 = node.inverse_pivots
    scaled = [(inverse_0 * x, inverse_1 * y, inverse_2 * z) for x, y, z in zip(*coupling, strict=True)]
    neighbour.change = minus_product(neighbour.change, scaled, node.change)
    subtract_product(neighbour.block, scaled, coupling)
    for other in later:
        subtract_product(neighbour.couplings[other], scaled, node.couplings[other])


def eliminate(node: Node) -> None:
    """Factor a node's own block, and take the node out of the equations of its later neighbours."""
    factor_block(node)
    l10, l20, l21 = node.block[1][0], node.block[2][0], node.block[2][1]
    x, y, z = node.change
    y -= l10 * x
    node.change = x, y, z - l20 * x - l21 * y
    for first, second, third in node.couplings.values():
        for column in range(3):
            second[column] -= l10 * first[column]
            third[column] = third[column] - l20 * first[column] - l21 * second[column]
    neighbours = list(node.couplings)
    for at, neighbour in enumerate(neighbours):
        update_neighbour(node, neighbour, neighbours[at + 1 :])


def substitute_back(node: Node) -> None:
    """Find a node's answer. Its later neighbours must have theirs."""
    rest, block, inverse_pivots = node.change, node.block, node.inverse_pivots
    for other, coupling in node.couplings.items():
        rest = minus_product(rest, coupling, other.change)
    z = rest[2] * inverse_pivots[2]
    y = rest[1] * inverse_pivots[1] - block[2][1] * z
    x = rest[0] * inverse_pivots[0] - block[1][0] * y - block[2][0] * z
    node.change = x, y, z


def solve_matrix(island: Island) -> None:
    """Leave the answer in the nodes' `change`. This uses the matrix up."""
    for node in island.nodes:
        eliminate(node)
    for node in reversed(island.nodes):
        substitute_back(node)
