/* Open addressing with linear probing, in a table that is a power of two long and at most half full. */
#include "collision/pair_set.h"

#include <stdlib.h>
#include <string.h>

static IdPair ordered(int64_t a, int64_t b)
{
    return a < b ? (IdPair){a, b} : (IdPair){b, a};
}

static size_t home_of(const PairSet *set, IdPair pair)
{
    uint64_t mixed = ((uint64_t)pair.older * 0x9E3779B97F4A7C15u + (uint64_t)pair.newer) * 0xD6E8FEB86659FD93u;
    return (size_t)(mixed >> 32) & (set->capacity - 1);
}

/* Where the pair is, or else the empty entry where it would go. */
static IdPair *entry_for(const PairSet *set, IdPair pair)
{
    size_t at = home_of(set, pair);
    while (set->entries[at].older && (set->entries[at].older != pair.older || set->entries[at].newer != pair.newer)) {
        at = (at + 1) & (set->capacity - 1);
    }
    return &set->entries[at];
}

int has_pair(const PairSet *set, int64_t a, int64_t b)
{
    return set->count && entry_for(set, ordered(a, b))->older;
}

/* Returns 0 if memory runs out. */
int add_pair(PairSet *set, int64_t a, int64_t b)
{
    if (2 * set->count >= set->capacity) {
        PairSet larger = {NULL, set->count, set->capacity ? 2 * set->capacity : 16};
        if (!(larger.entries = calloc(larger.capacity, sizeof(IdPair)))) {
            return 0;
        }
        for (size_t at = 0; at < set->capacity; at++) {
            if (set->entries[at].older) {
                *entry_for(&larger, set->entries[at]) = set->entries[at];
            }
        }
        free(set->entries);
        *set = larger;
    }
    IdPair *entry = entry_for(set, ordered(a, b));
    set->count += !entry->older;
    *entry = ordered(a, b);
    return 1;
}

void remove_pair(PairSet *set, int64_t a, int64_t b)
{
    if (!has_pair(set, a, b)) {
        return;
    }
    size_t at = (size_t)(entry_for(set, ordered(a, b)) - set->entries);
    set->entries[at].older = 0;
    set->count--;
    /* Those that follow may have been probed past the gap, so each goes in again. */
    while (set->entries[at = (at + 1) & (set->capacity - 1)].older) {
        IdPair moved = set->entries[at];
        set->entries[at].older = 0;
        *entry_for(set, moved) = moved;
    }
}

void clear_pairs(PairSet *set)
{
    if (set->count) {
        memset(set->entries, 0, set->capacity * sizeof(IdPair));
    }
    set->count = 0;
}
