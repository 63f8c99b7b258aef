/* The parts of `array.h` that are too rare or too long to be inline. */
#include "array.h"

#ifdef __linux__
#include <sys/mman.h>
#endif

#define MOST_ITEMS (1 << 30)
#define SPARE_ITEMS 8
#define WORDS_AN_ITEM 32
#define MOST_TO_INSERT 32 /* Up to this many, an insertion sort beats `qsort`. */
#define HUGE_PAGE (1 << 21) /* Bytes. */
#define LARGEST_PAGE 65536 /* Bytes. */

/* Glibc keeps the pages of a large block that is freed amid its heap, and they go on counting as the process's. */
void array_release(void *any, size_t item_size)
{
    AnyArray *array = any;
#ifdef __linux__
    uintptr_t start = (uintptr_t)array->items / LARGEST_PAGE + 1;
    uintptr_t end = ((uintptr_t)array->items + (size_t)array->capacity * item_size) / LARGEST_PAGE;
    if (end > start) {
        (void)madvise((void *)(start * LARGEST_PAGE), (end - start) * LARGEST_PAGE, MADV_DONTNEED);
    }
#endif
    free(array->block);
    *array = (AnyArray){0};
}

/* A step goes through a large array many times, and with small pages it would often wait for their addresses. */
static void ask_for_huge_pages(void *items, size_t size)
{
#ifdef MADV_HUGEPAGE
    uintptr_t start = ((uintptr_t)items + HUGE_PAGE - 1) / HUGE_PAGE;
    uintptr_t end = ((uintptr_t)items + size) / HUGE_PAGE;
    if (end > start) {
        (void)madvise((void *)(start * HUGE_PAGE), (end - start) * HUGE_PAGE, MADV_HUGEPAGE);
    }
#endif
}

/* Grows an array by at least half. Returns 0, with the array as it was, if memory runs out. */
int array_grow(void *any, size_t item_size, size_t needed)
{
    AnyArray *array = any;
    ASSERT(array->count >= 0 && array->count <= array->capacity);
    size_t capacity = (size_t)array->capacity + (size_t)array->capacity / 2;
    if (capacity < needed + SPARE_ITEMS) {
        capacity = needed + SPARE_ITEMS;
    }
    if (needed >= MOST_ITEMS || capacity >= SIZE_MAX / 2 / item_size) {
        return 0;
    }
    size_t alignment = needed * item_size >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE;
    char *block = malloc(capacity * item_size + alignment);
    if (!block) {
        return 0;
    }
    void *items = block + alignment - (uintptr_t)block % alignment;
    ask_for_huge_pages(items, needed * item_size);
    if (array->count) {
        memcpy(items, array->items, (size_t)array->count * item_size);
    }
    int count = array->count;
    array_release(array, item_size);
    *array = (AnyArray){.items = items, .block = block, .count = count, .capacity = (int)capacity};
    return 1;
}

/* Where they are dense, setting a bit for each and reading those off is far quicker than comparing them. */
static int sort_as_bits(Ints *ints, int limit)
{
    int word_count = limit / 64 + 1;
    uint64_t *words = word_count <= WORDS_AN_ITEM * ints->count ? calloc((size_t)word_count, sizeof *words) : NULL;
    if (!words) {
        return 0;
    }
    EACH(item, *ints) {
        ASSERT(0 <= *item && *item < limit);
        words[*item / 64] |= (uint64_t)1 << *item % 64;
    }
    ints->count = 0;
    for (int i = 0; i < word_count; i++) {
        for (uint64_t bits = words[i]; bits; bits &= bits - 1) {
            PUSH(*ints, 64 * i + __builtin_ctzll(bits));
        }
    }
    free(words);
    return 1;
}

static int compare_ints(const void *a, const void *b)
{
    int value_a = *(const int *)a;
    int value_b = *(const int *)b;
    return (value_a > value_b) - (value_a < value_b);
}

void sort_ints(int *items, int count)
{
    if (count > MOST_TO_INSERT) {
        qsort(items, (size_t)count, sizeof *items, compare_ints);
        return;
    }
    for (int i = 1; i < count; i++) {
        for (int j = i; j > 0 && items[j] < items[j - 1]; j--) {
            SWAP(items[j], items[j - 1]);
        }
    }
}

/* Sorts indices that are below a limit. It may drop those that are there twice. */
void sort_indices(Ints *indices, int limit)
{
    if (indices->count <= MOST_TO_INSERT || !sort_as_bits(indices, limit)) {
        sort_ints(indices->items, indices->count);
    }
}
