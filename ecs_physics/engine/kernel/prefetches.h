/* Memory that later work will need. A processor can wait for only so many lines at once, and drops the requests beyond
 * that. So they are made a few at a time, from loops that have all their own data at hand. */
#pragma once

#include "array.h"

enum { MOST_STRETCHES = 8, LINES_AT_ONCE = 10 };

typedef struct {
    struct {
        uintptr_t next, end;
    } stretches[MOST_STRETCHES];

    int count;
} Prefetches;

/* The latest to be added comes first. One that there is no room for is left out. */
INLINE void prefetch_later(Prefetches *prefetches, const void *start, size_t size)
{
    if (size && prefetches->count < MOST_STRETCHES) {
        prefetches->stretches[prefetches->count].next = (uintptr_t)start / CACHE_LINE * CACHE_LINE;
        prefetches->stretches[prefetches->count].end = (uintptr_t)start + size;
        prefetches->count++;
    }
}

INLINE void prefetch_some(Prefetches *prefetches)
{
    for (int left = LINES_AT_ONCE; left > 0 && prefetches->count;) {
        uintptr_t next = prefetches->stretches[prefetches->count - 1].next;
        uintptr_t end = prefetches->stretches[prefetches->count - 1].end;
        for (; left > 0 && next < end; left--, next += CACHE_LINE) {
            __builtin_prefetch((const void *)next, 1, 2); /* To be written, and into the second level. */
        }
        prefetches->stretches[prefetches->count - 1].next = next;
        prefetches->count -= next >= end;
    }
}
