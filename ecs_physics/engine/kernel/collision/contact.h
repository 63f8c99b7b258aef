/* Makes the contact of one pair of pieces. */
#pragma once

#include "world.h"

/* What `make_contact` comes to. */
enum {
    NO_CONTACT,
    HAS_CONTACT,
    REPLACED, /* Another shape has taken the place of one that had the old contact, which must end first. */
};

int make_contact(World *world, const Pair *pair, Pose centres, double margin, const ContactRow *old, double dt,
                 ContactRow *contact);
