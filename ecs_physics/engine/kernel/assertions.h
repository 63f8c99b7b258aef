/* Assertions state what a stage assumes. They are compiled in only for `make sanitize` and `make soak`. */
#pragma once

#ifdef KERNEL_ASSERTIONS
#include <stdio.h>
#include <stdlib.h>

#define ASSERT(condition) ((condition) ? (void)0 : fail_assertion(#condition, __FILE__, __LINE__))

static inline void fail_assertion(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: the kernel assumed that %s\n", file, line, condition);
    abort();
}
#else
/* The condition is still compiled, so that it cannot go stale, but is never evaluated. */
#define ASSERT(condition) ((void)sizeof(!(condition)))
#endif
