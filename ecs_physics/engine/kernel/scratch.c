/* Gives back the scratch memory that one busy step has needed, as when a whole level's contacts begin at once. */
#include "scratch.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

#define MANY_REPORTS 32768 /* The step that made these took far longer than a pass over the heap does. */
#define FEW_REPORTS 4096 /* The memory for no more than these is not worth getting again. */
#define LEAST_USE 8      /* It is given back after a step that has used less than one part in this many. */

/* To be called before a step. Those who want the last step's events must have taken them. */
void trim_scratch(World *world)
{
    Events *events = &world->events;
    if (events->reports.capacity <= FEW_REPORTS || events->reports.count >= events->reports.capacity / LEAST_USE) {
        return;
    }
#ifdef __GLIBC__
    if (events->reports.capacity > MANY_REPORTS) {
        malloc_trim(0); /* The rows that Python had of that step's events have left a hole in the heap. */
    }
#endif
    GIVE_BACK(events->reports);
    GIVE_BACK(events->order);
    GIVE_BACK(events->began);
    GIVE_BACK(events->ended);
    GIVE_BACK(world->broadphase.new_pairs);
    GIVE_BACK(world->broadphase.spare_pairs);
    GIVE_BACK(world->broadphase.places);
}
