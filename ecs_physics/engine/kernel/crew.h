/* The threads that a step may use. The bindings provide them, since the rest of the kernel calls no Python. */
#pragma once

typedef void CrewJob(void *context, int item, int thread);

typedef struct Crew {
    int thread_count; /* The caller's own is number 0. */
    /* Does a job for each item, and returns when all are done. */
    void (*run)(const struct Crew *crew, CrewJob *job, void *context, int item_count);
} Crew;
