import itertools
import random

import pytest

from ecs_physics.core.errors import GeometryError
from ecs_physics.core.geometry import Chain, Segment
from ecs_physics.core.geometry.paths import corners, distinct
from ecs_physics.core.geometry.piece import Piece

SQUARE = [(0, 0), (2, 0), (2, 2), (0, 2)]


def both_ways(*links):
    return sorted(run for a, b in links for run in ((*a, *b), (*b, *a)))


def test_a_straight_chain_is_a_segment():
    chain, segment = Chain([(0, 0), (1, 1), (1, 1), (3, 3)]), Segment((0, 0), (3, 3))
    assert chain._pieces() == segment._pieces() == (Piece(((0, 0), (3, 3))),)
    assert chain.outlines() == segment.outlines() == [[(0, 0), (3, 3)]]
    assert segment._mass_data().gyration == pytest.approx(18 / 12)


def test_links_know_their_neighbours():
    first, middle, _ = Chain(SQUARE)._pieces()
    assert sorted(first.edges) == both_ways(SQUARE[:2])
    assert sorted(first.neighbours) == both_ways(SQUARE[1:3])
    assert sorted(middle.neighbours) == both_ways(SQUARE[:2], SQUARE[2:])


def test_a_loop_closes_and_has_no_inside():
    loop = Chain(SQUARE, loop=True)
    assert loop._pieces() == Chain([*SQUARE, (0, 0)])._pieces() == Chain([*SQUARE, (0, 0)], True)._pieces()
    assert sorted(loop._pieces()[0].neighbours) == both_ways(SQUARE[1:3], SQUARE[::3])
    assert loop.outlines() == [[*SQUARE, (0, 0)]]
    assert loop._mass_data() == (8, (1, 1), pytest.approx(4 / 3))
    assert loop.area == 0 and not loop._contains(1.0, 1.0)
    assert len(Chain([(1, 0), *SQUARE[1:], (0, 0)], loop=True)._pieces()) == 4


def test_a_link_that_turns_back_is_kept():
    assert len(Chain([(0, 0), (2, 0), (1, 0)])._pieces()) == 2


def test_only_proper_crossings_are_refused():
    def splits(link, other):
        (ax, ay), (bx, by) = link
        first, second = ((bx - ax) * (y - ay) - (by - ay) * (x - ax) for x, y in other)
        return first * second < 0

    rng = random.Random(3)
    for _ in range(3000):
        points = [(rng.randrange(4), rng.randrange(4)) for _ in range(rng.randint(4, 9))]
        path, closed = distinct(points)
        path = corners(path, closed)
        links = list(itertools.pairwise(path + path[:1] if closed else path))
        if not links or any(splits(p, q) and splits(q, p) for p, q in itertools.combinations(links, 2)):
            with pytest.raises(GeometryError):
                Chain(points)
        else:
            assert len(Chain(points)._pieces()) == len(links)
