"""An island's matrix M + sum(J' D J), in blocks of 3 x 3, one for each body and each coupling.

The matrix is symmetric and positive definite even where joints are redundant, and is factored as L D L' with no
pivoting. The right side is in the nodes' `change`, and rides along with the factoring. Only the lower half of a node's
own block is read.
"""

from collections.abc import Sequence

from ecs_physics.engine.portable.dynamics.system import Block, Island, Node, Row
from ecs_physics.engine.portable.vector import ANGULAR, STILL, Twist, divide, twist_plus


def clear_matrix(island: Island) -> None:
    """Make the matrix that of the masses alone, and the right side zero."""
    for node in island.nodes:
        x, y, moment = node.mass
        node.block, node.change = [[x, 0.0, 0.0], [0.0, y, 0.0], [0.0, 0.0, moment]], STILL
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


def add_to_matrix(row: Row, stiffness: float, force: float) -> None:
    """Add J' D J to the matrix, and J' force to the right side. A body that cannot turn gets no angular part."""
    a, b, j, k = row.a, row.b, row.jacobian_a, row.jacobian_b
    j = j if a.inverse[ANGULAR] else (j[0], j[1], 0.0)
    k = k if b.inverse[ANGULAR] else (k[0], k[1], 0.0)
    for node, jacobian in ((a, j), (b, k)):
        if node.movable:
            node.change = twist_plus(node.change, jacobian, force)
            if stiffness != 0:
                add_product(node.block, stiffness, jacobian, jacobian)
    if stiffness != 0 and b in a.couplings:
        add_product(a.couplings[b], stiffness, j, k)
    elif stiffness != 0 and a in b.couplings:
        add_product(b.couplings[a], stiffness, k, j)


def subtract_product(block: Block, left: list[Twist], right: Block) -> None:
    """Subtract left * right from a block. The left one is given by its lines."""
    (a0, a1, a2), (b0, b1, b2), (c0, c1, c2) = right
    for line, (x, y, z) in zip(block, left, strict=True):
        line[0] -= x * a0 + y * b0 + z * c0
        line[1] -= x * a1 + y * b1 + z * c1
        line[2] -= x * a2 + y * b2 + z * c2


def minus_product(vector: Twist, lines: Sequence[Sequence[float]], by: Twist) -> Twist:
    """Return vector - lines * by."""
    (a, b, c), (x, y, z) = lines, by
    return (
        vector[0] - (a[0] * x + a[1] * y + a[2] * z),
        vector[1] - (b[0] * x + b[1] * y + b[2] * z),
        vector[2] - (c[0] * x + c[1] * y + c[2] * z),
    )


def eliminate(node: Node) -> None:
    """Factor a node's own block, and take the node out of the equations of its later neighbours."""
    block = node.block
    d0 = divide(1.0, block[0][0])
    l10, l20 = block[1][0] * d0, block[2][0] * d0
    rest = block[2][1] - l20 * block[1][0]
    d1 = divide(1.0, block[1][1] - l10 * block[1][0])
    l21 = rest * d1
    d2 = divide(1.0, block[2][2] - l20 * block[2][0] - l21 * rest)
    block[1][0], block[2][0], block[2][1], node.pivots = l10, l20, l21, (d0, d1, d2)
    x, y, z = node.change
    y -= l10 * x
    node.change = x, y, z - l20 * x - l21 * y

    couplings = list(node.couplings.items())
    for _, (first, second, third) in couplings:
        for column in range(3):
            second[column] -= l10 * first[column]
            third[column] = third[column] - l20 * first[column] - l21 * second[column]
    for at, (other, coupling) in enumerate(couplings):
        scaled = [(d0 * x, d1 * y, d2 * z) for x, y, z in zip(*coupling, strict=True)]
        other.change = minus_product(other.change, scaled, node.change)
        subtract_product(other.block, scaled, coupling)
        for later, later_coupling in couplings[at + 1 :]:
            subtract_product(other.couplings[later], scaled, later_coupling)


def solve_matrix(island: Island) -> None:
    """Solve the island's equations, and leave the answer in the nodes' `change`."""
    for node in island.nodes:
        eliminate(node)
    for node in reversed(island.nodes):
        rest, block, pivots = node.change, node.block, node.pivots
        for other, coupling in node.couplings.items():
            rest = minus_product(rest, coupling, other.change)
        z = rest[2] * pivots[2]
        y = rest[1] * pivots[1] - block[2][1] * z
        node.change = rest[0] * pivots[0] - block[1][0] * y - block[2][0] * z, y, z
