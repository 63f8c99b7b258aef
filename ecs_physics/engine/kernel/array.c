#include "array.h"

#define CACHE_LINE 64
#define MOST_ITEMS (1 << 30)

int array_grow(void *any, size_t item_size, size_t needed)
{
    AnyArray *array = any;
    size_t capacity = (size_t)array->capacity + (size_t)array->capacity / 2;
    if (capacity < needed + 8) {
        capacity = needed + 8;
    }
    if (needed >= MOST_ITEMS || capacity >= SIZE_MAX / 2 / item_size) {
        return 0;
    }
    char *block = malloc(capacity * item_size + CACHE_LINE);
    if (!block) {
        return 0;
    }
    void *items = block + CACHE_LINE - (uintptr_t)block % CACHE_LINE;
    if (array->count) {
        memcpy(items, array->items, (size_t)array->count * item_size);
    }
    free(array->block);
    *array = (AnyArray){items, block, array->count, (int)capacity};
    return 1;
}

static int by_value(const void *a, const void *b)
{
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

void sort_ints(int *items, int count)
{
    if (count > 32) {
        qsort(items, (size_t)count, sizeof *items, by_value);
        return;
    }
    for (int i = 1; i < count; i++) {
        for (int j = i; j > 0 && items[j] < items[j - 1]; j--) {
            SWAP(items[j], items[j - 1]);
        }
    }
}
