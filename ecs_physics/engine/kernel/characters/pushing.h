/* How a character moves the dynamic bodies that are in its way. */
#pragma once

#include "characters/stride.h"

/* All that one push must move. Its members are the cast's `convoy`, and their speeds count from the velocity `frame`.
 */
typedef struct {
    Stride *stride;
    Vec frame;
    int trusts_joints; /* A jointed body is taken to keep the speed that it has, and is not swept. */
    int sweep_count, depth;
    double first_speed;
    int pushers[MOST_CONVOY_SWEEPS + 1]; /* The slots of those through which the push has come so far. */
} Convoy;

/* The pushes of one character in one step. */
typedef struct {
    Stride *stride;
    double impulse_left;
    Vec frame; /* The velocity that the speeds of the present push count from. */
} Pusher;

INLINE int is_listed(const Ints *list, int item)
{
    EACH(each, *list) {
        if (*each == item) {
            return 1;
        }
    }
    return 0;
}

/* convoy.c */
void start_convoy(Convoy *convoy, Stride *stride, Vec frame, int trusts_joints);
double add_to_convoy(Convoy *convoy, int slot, Vec direction, double speed);
double speed_to_clear(const Stride *stride, const Obstacle *obstacle, double overlap, double most_speed, Vec frame);
int is_jammed(Stride *stride, const Obstacle *obstacle, Vec move);

/* pusher.c */
void push_aside(Pusher *pusher, Obstacles *obstacles, Vec goal);
