/* Open addressing with linear probing, in a table that is a power of two long and at most half full. */
#include "collision/pair_set.h"

#include <stdlib.h>
#include <string.h>

#include "assertions.h"

#define FIRST_CAPACITY 16
#define SECOND_MULTIPLIER 0xD6E8FEB86659FD93u /* Any odd number whose bits are well mixed would do. */

static IdPair ordered(int64_t a, int64_t b)
{
    return a < b ? (IdPair){.older = a, .newer = b} : (IdPair){.older = b, .newer = a};
}

static size_t next_place(const PairSet *set, size_t place)
{
    return (place + 1) & (set->capacity - 1);
}

/* Where the pair is, or else the empty entry where it would go. */
static IdPair *entry_for(const PairSet *set, IdPair pair)
{
    ASSERT(set->count < set->capacity); /* Or the probing would never end. */
    uint64_t hash = ((uint64_t)pair.older * GOLDEN_MULTIPLIER + (uint64_t)pair.newer) * SECOND_MULTIPLIER;
    for (size_t place = (size_t)(hash >> 32) & (set->capacity - 1);; place = next_place(set, place)) {
        IdPair *entry = &set->entries[place];
        if (!entry->older || (entry->older == pair.older && entry->newer == pair.newer)) {
            return entry;
        }
    }
}

int has_pair(const PairSet *set, int64_t a, int64_t b)
{
    return set->count && entry_for(set, ordered(a, b))->older;
}

/* Returns 0, with the set as it was, if memory runs out. */
static int grow(PairSet *set)
{
    size_t capacity = set->capacity ? 2 * set->capacity : FIRST_CAPACITY;
    PairSet larger = {.entries = calloc(capacity, sizeof(IdPair)), .count = set->count, .capacity = capacity};
    if (!larger.entries) {
        return 0;
    }
    for (size_t i = 0; i < set->capacity; i++) {
        if (set->entries[i].older) {
            *entry_for(&larger, set->entries[i]) = set->entries[i];
        }
    }
    free(set->entries);
    *set = larger;
    return 1;
}

/* Returns 0 if memory runs out. */
int add_pair(PairSet *set, int64_t a, int64_t b)
{
    if (2 * set->count >= set->capacity && !grow(set)) {
        return 0;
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
    size_t gap = (size_t)(entry_for(set, ordered(a, b)) - set->entries);
    set->entries[gap].older = 0;
    set->count--;
    /* Those that follow may have been probed past the gap, so each goes in again. */
    for (size_t place = next_place(set, gap); set->entries[place].older; place = next_place(set, place)) {
        IdPair moved = set->entries[place];
        set->entries[place].older = 0;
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
