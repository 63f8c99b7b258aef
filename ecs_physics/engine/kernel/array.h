/* Growing arrays. They use no Python, so that a step needs no GIL. An array of all zeros is empty, and freeing its
 * `block` ends it. The macros may evaluate their arguments more than once. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "vector.h"

#define CACHE_LINE 64 /* Bytes. */

/* The items start on a cache line within `block`. */
#define ARRAY(Type) \
    struct { \
        Type *items; \
        void *block; \
        int count, capacity; \
    }
typedef ARRAY(void) AnyArray;
typedef ARRAY(int) Ints;

int array_grow(void *array, size_t item_size, size_t needed);
void array_release(void *array, size_t item_size);
void sort_ints(int *items, int count);
void sort_indices(Ints *indices, int limit);

/* Whether there is room for this many items now. If not, `failed` is set and the array is as it was. */
#define RESERVE(failed, array, needed) \
    ((size_t)(needed) <= (size_t)(array).capacity || array_grow(&(array), sizeof *(array).items, (size_t)(needed)) || \
     __extension__({ \
         (failed) = 1; \
         0; \
     }))

/* Empties an array, and gives its memory back. */
#define GIVE_BACK(array) array_release(&(array), sizeof *(array).items)

/* Adds an item at the end, or sets `failed`. */
#define APPEND(failed, array, ...) \
    do { \
        if (RESERVE(failed, array, (size_t)(array).count + 1)) { \
            (array).items[(array).count] = (__VA_ARGS__); \
            (array).count++; \
        } \
    } while (0)

/* Adds an item to an array that is known to have room. */
#define PUSH(array, ...) \
    __extension__({ \
        ASSERT((array).count < (array).capacity); \
        (array).items[(array).count++] = (__VA_ARGS__); \
    })

/* A loop in which `item` points at each item that the array had at the start. The array must not grow in it. */
#define EACH(item, array) \
    for (__typeof__((array).items + 0) item = (array).items, item##_end = item ? item + (array).count : item; \
         item < item##_end; item++)

/* As EACH, for the items that pass a test, where a branch on it could not be predicted. The outer loop tests a run of
 * up to 64 items into a mask, and the inner one goes through the bits that are set. So the loop's body must not change
 * what the test reads, and cannot `break`. */
#define EACH_WHERE(item, array, test) \
    for (__typeof__((array).items + 0) item, item##_next, item##_run = (array).items, \
         item##_end = item##_run ? item##_run + (array).count : item##_run; \
         item##_run < item##_end; item##_run = item##_next) \
        for (uint64_t item##_mask = __extension__({ \
                 uint64_t mask = 0; \
                 item##_next = item##_end - item##_run > 64 ? item##_run + 64 : item##_end; \
                 item = item##_next; \
                 if (item##_end - item >= 64) { \
                     prefetch_bytes(item, 0, 64 * sizeof *item); \
                 } \
                 while (item > item##_run) { \
                     item--; \
                     mask = 2 * mask + !!(test); \
                 } \
                 mask; \
             }); \
             item##_mask && __extension__({ \
                 item = item##_run + __builtin_ctzll(item##_mask); \
                 1; \
             }); \
             item##_mask &= item##_mask - 1)

/* Asks for the memory of an item that a loop will soon come to, or would if the array went on. */
INLINE void prefetch_bytes(const void *base, size_t offset, size_t size)
{
    _Pragma("GCC unroll 4") for (size_t at = 0; at < size; at += CACHE_LINE)
    {
        __builtin_prefetch((const void *)((uintptr_t)base + offset + at));
    }
}

#define PREFETCH_AHEAD(item, distance) prefetch_bytes(item, (distance) * sizeof *(item), sizeof *(item))

/* As `memcpy`, but it counts items, and takes NULL for none. */
#define COPY_ITEMS(to, from, count) \
    do { \
        if ((count) > 0) { \
            memcpy(to, from, (size_t)(count) * sizeof *(from)); \
        } \
    } while (0)

#define SWAP(a, b) \
    do { \
        __typeof__(a) first_of_swap = (a); \
        (a) = (b); \
        (b) = first_of_swap; \
    } while (0)
