/* A set of unordered pairs of body ids. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* 2^64 divided by the golden ratio. Multiplying by it spreads a key over the upper half of a hash. */
#define GOLDEN_MULTIPLIER 0x9E3779B97F4A7C15u

typedef struct {
    int64_t older, newer;
} IdPair;

typedef struct {
    IdPair *entries; /* An empty one has id 0. */
    size_t count, capacity;
} PairSet;

int has_pair(const PairSet *set, int64_t a, int64_t b);
int add_pair(PairSet *set, int64_t a, int64_t b);
void remove_pair(PairSet *set, int64_t a, int64_t b);
void clear_pairs(PairSet *set);
