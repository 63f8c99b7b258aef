/* Disjoint sets, or union-find. Each member names a parent, and the root of a set names itself. */
#pragma once

#include "vector.h"

/* Returns the member that stands for a set, and halves the way there for the next time. */
INLINE int root_in(int *parents, int member)
{
    while (parents[member] != member) {
        int grandparent = parents[parents[member]];
        parents[member] = grandparent;
        member = grandparent;
    }
    return member;
}

INLINE void unite(int *parents, int a, int b)
{
    int root_a = root_in(parents, a);
    int root_b = root_in(parents, b);
    parents[root_a > root_b ? root_a : root_b] = root_a > root_b ? root_b : root_a;
}
