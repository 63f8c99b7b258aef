/* A crowd is leaves of about one size at about one place, which share one proxy in pymunk's tree. */
#pragma once

#include "array.h"
#include "collision/chipmunk.h"
#include "queries/quads.h"

#define NO_CROWD 0 /* Crowds count from 1. */

/* As RESERVE, for code that has no world to fail. */
#define HAS_ROOM_FOR(array, needed) RESERVE((int){0}, array, needed)

/* What a search can know of a leaf without looking at its collider. */
typedef struct {
    uint64_t category; /* A leaf has one bit. */
    int64_t group;     /* Its collision group, or 0. */
} LeafFilter;

typedef struct {
    uint64_t mask; /* The categories that the search wants. */
    int64_t group; /* A group that it does not want, or 0. */
} SearchFilter;

#define NO_FILTER ((SearchFilter){.mask = UINT64_MAX})

INLINE int passes_filter(SearchFilter search, LeafFilter leaf)
{
    return search.mask & leaf.category && !(leaf.group && leaf.group == search.group);
}

/* One for each leaf. */
typedef struct {
    LeafFilter filter;
    int crowd; /* Or NO_CROWD. */
    int place; /* Among that crowd's members. */
} Membership;

/* Four members of a crowd. Their fat boxes are from its origin. Rounding to floats keeps the order of numbers, so a
 * search may find a leaf too many, but misses none. */
typedef struct {
    QuadBox boxes;
    int leaves[4];
} FourMembers;

typedef struct {
    FourMembers *members;
    int count, capacity; /* In leaves. */
    LeafFilter filter;   /* It has all its members' categories, and the group 0 if theirs may differ. */
    Vec origin;
    Box box;
    cpShape *proxy; /* The tree's to make and to free. */
    uint32_t hash;  /* Of its box, or 0 while it is free. */
    int tree;
    int next; /* The next crowd in its bucket, or among the free ones. */
    unsigned char is_mixed;
    unsigned char is_out; /* Its proxy is about to go into pymunk's space. */
} Crowd;

typedef struct {
    ARRAY(Membership) memberships;
    ARRAY(Crowd) all;
    Ints buckets; /* The first crowd for each ending of a hash. Their number is a power of two. */
    int first_free;
    int empty_count; /* Of the crowds that are kept in case a leaf comes back. */
} Crowds;

INLINE Crowd *crowd_at(const Crowds *crowds, int number)
{
    ASSERT(number >= 1 && number <= crowds->all.count);
    return &crowds->all.items[number - 1];
}

/* Appends a crowd's members whose fat boxes meet a box to a list, which has room for all. */
INLINE void search_crowd(const Crowd *crowd, Box box, Ints *found)
{
    box = box_from(box, crowd->origin);
    QuadBox wanted = quad_box((float)box.l, (float)box.b, (float)box.r, (float)box.t);
    int *next = found->items + found->count;
    for (int first = 0; first < crowd->count; first += 64) {
        const FourMembers *members = crowd->members + first / 4;
        int count = crowd->count - first < 64 ? crowd->count - first : 64;
        uint64_t hits = 0;
        for (int i = (count - 1) / 4; i >= 0; i--) {
            hits = hits << 4 | bits_of(quad_boxes_meet(&members[i].boxes, &wanted));
        }
        for (hits &= UINT64_MAX >> (64 - count); hits; hits &= hits - 1) {
            unsigned place = (unsigned)__builtin_ctzll(hits);
            *next++ = members[place / 4].leaves[place % 4];
        }
    }
    found->count = (int)(next - found->items);
}

int stay_in_crowd(Crowds *crowds, int leaf, Box fat);
int join_crowd(Crowds *crowds, int leaf, int tree, Box fat);
void leave_crowd(Crowds *crowds, int leaf);
void free_crowd(Crowds *crowds, int number);
void free_crowds(Crowds *crowds);
