/* Measures how fast a contact closes, and decides whether it is an impact. */
#pragma once

#include "dynamics/shorthand.h"

/* A contact as its two bodies are now. */
typedef struct {
    Vec normal;
    double aside, along; /* Body b's centre from a's, crossed and dotted with the normal. */
    double closing[2];   /* The speed at which each point closes. */
    double fastest;      /* The most by which a point closes faster than it has room to. */
    int bounces, is_impact;
} Approach;

Approach approach_of(const World *world, const ContactRow *contact, double dt);
int arrives_at(const World *world, const ContactRow *contact, Vec normal, double closing, double gap, double speed);

/* How far a point with this gap may still close once the contact's nearest point has landed. */
INLINE double room_of(const ContactRow *contact, double gap)
{
    return gap - least(gap, most(least_gap(contact), 0));
}
