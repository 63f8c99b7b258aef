/* Leaves of about one size at about one place, which share a leaf of pymunk's tree. It is only a cache. */
#pragma once

#include "array.h"
#include "collision/chipmunk.h"

/* What a filter knows of a leaf: one bit for its kind, and its collision group or 0. */
typedef struct {
    uint64_t kind;
    int64_t group;
} Badge;

/* The kinds that a search wants, and a group that it does not, or 0. */
typedef struct {
    uint64_t kinds;
    int64_t group;
} Sieve;

#define NO_SIEVE ((Sieve){~(uint64_t)0, 0})

INLINE int gets_through(Sieve sieve, Badge badge)
{
    return sieve.kinds & badge.kind && !(badge.group && badge.group == sieve.group);
}

/* One for each leaf. Crowds count from 1 here and below, and 0 is none. */
typedef struct {
    Badge badge;
    uint32_t hash;             /* Of the place where it is counted as a loner, or 0. */
    int crowd, previous, next; /* Its neighbours in the crowd are leaves, or -1. */
} Seat;

typedef struct {
    Box box;
    Badge badge;    /* The group is 0 if its members' may differ. */
    cpShape *proxy; /* The tree's to make and to free. */
    uint32_t hash;
    int tree, first, next; /* Its first leaf or -1, and the next crowd in its bucket or among the free ones. */
    unsigned char strayed; /* The tree's too. */
} Crowd;

typedef struct {
    int loners, first_crowd;
} Bucket;

typedef struct {
    ARRAY(Seat) seats;
    ARRAY(Crowd) all;
    ARRAY(Bucket) buckets; /* A power of two. */
    int first_free;
} Crowds;

INLINE Crowd *crowd_at(const Crowds *crowds, int number)
{
    return &crowds->all.items[number - 1];
}

int reserve_buckets(Crowds *crowds);
int take_seat(Crowds *crowds, int leaf, int tree, Box fat, int packed);
void leave_seat(Crowds *crowds, int leaf);
void free_crowd(Crowds *crowds, int number);
void free_crowds(Crowds *crowds);
