"""The checks that rivals did the same work. They are no `assert`s, so that `python -O` keeps them."""

import numpy as np

from benchmarks.peers import BOX2D, OURS


class Disagreement(Exception):
    """Two answers differ, or a scene did not do what its row says."""


def require(holds, claim):
    if not holds:
        raise Disagreement(f"it is not so that {claim}")


def same_numbers(what, ours, theirs, tolerance=1e-6, strays=0.0):
    """All but a share of `strays` must be within the tolerance."""
    ours, theirs = np.ravel(ours), np.ravel(theirs)
    require(len(ours) == len(theirs) > 0, f"{what} are equally many: {len(ours)} and {len(theirs)}")
    apart = np.flatnonzero(~(np.abs(ours - theirs) <= tolerance))
    if len(apart) > strays * len(ours):
        first = apart[0]
        raise Disagreement(
            f"{len(apart)} of {len(ours)} {what} differ; number {first} is {ours[first]} against {theirs[first]}"
        )


def same_rays(fractions):
    """Each peer's fractions, by name, against ours. Box2D has single precision, so it may graze otherwise."""
    require(np.min(fractions[OURS]) < 1, "some rays hit")
    for name, theirs in fractions.items():
        leeway = (1e-3, 0.002) if name == BOX2D else ()
        same_numbers(f"fractions of {name}'s rays", fractions[OURS], theirs, *leeway)


def alike(what, figures, share):
    """Colliding bodies soon take different paths in different engines, so only a summary figure can agree."""
    ours = figures[OURS]
    for name, theirs in figures.items():
        require(
            abs(theirs - ours) <= share * abs(ours), f"{name}'s {what}, {theirs:g}, is within {share:.0%} of {ours:g}"
        )
