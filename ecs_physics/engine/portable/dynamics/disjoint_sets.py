"""Disjoint sets, or union-find. Each member names a parent, and the root of a set names itself."""

from typing import TypeVar

Item = TypeVar("Item")


def root_in(parents: dict[Item, Item], member: Item) -> Item:
    """Return the member that stands for a set, and halve the way there for the next time."""
    while parents.setdefault(member, member) != member:
        grandparent = parents[parents[member]]
        parents[member] = grandparent
        member = grandparent
    return member


def unite(parents: dict[Item, Item], a: Item, b: Item) -> None:
    """Join two sets."""
    parents[root_in(parents, a)] = root_in(parents, b)
