/* A crowd is leaves of about one size at about one place, which share one proxy in pymunk's tree. */
#pragma once

#include "array.h"
#include "collision/chipmunk.h"

#define NO_LEAF (-1)
#define NO_CROWD 0 /* Crowds count from 1. */

/* As RESERVE, for code that has no world to fail. */
#define HAS_ROOM_FOR(array, needed) RESERVE((int){0}, array, needed)

/* What a search can know of a leaf without looking at its collider. */
typedef struct {
    uint64_t category; /* One bit. */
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

/* One for each leaf. A leaf that has a proxy of its own is a loner. */
typedef struct {
    LeafFilter filter;
    uint32_t hash;      /* Of the place where it is counted as a loner, or 0. */
    int crowd;          /* Or NO_CROWD. */
    int previous, next; /* Its neighbours in the crowd, or NO_LEAF. */
} Membership;

typedef struct {
    Box box;
    LeafFilter filter; /* The group is 0 if its members' may differ. */
    cpShape *proxy;    /* The tree's to make and to free. */
    uint32_t hash;     /* Of its place, or 0 while it is free. */
    int tree;
    int first;                   /* Its first leaf, or NO_LEAF. */
    int next;                    /* The next crowd in its bucket, or among the free ones. */
    unsigned char must_reinsert; /* As a leaf's. */
} Crowd;

/* For all the places whose hashes end alike. */
typedef struct {
    int loner_count, first_crowd;
} Bucket;

typedef struct {
    ARRAY(Membership) memberships;
    ARRAY(Crowd) all;
    ARRAY(Bucket) buckets; /* Their number is a power of two. */
    int first_free;
} Crowds;

INLINE Crowd *crowd_at(const Crowds *crowds, int number)
{
    ASSERT(number >= 1 && number <= crowds->all.count);
    return &crowds->all.items[number - 1];
}

int reserve_buckets(Crowds *crowds);
int assign_crowd(Crowds *crowds, int leaf, int tree, Box fat, int is_packed);
void leave_crowd(Crowds *crowds, int leaf);
void free_crowd(Crowds *crowds, int number);
void free_crowds(Crowds *crowds);
