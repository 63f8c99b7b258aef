/* The parts of a world that the stages of collision own. */
#pragma once

#include "array.h"
#include "body.h"
#include "queries/quads.h"

/* More than so many contacts do not stay in the cache, and a loop over them asks for one that far ahead. */
enum { MANY_CONTACTS = 8192, CONTACTS_AHEAD = 20 };

typedef ARRAY(ContactRow) Contacts;
typedef ARRAY(TouchRow) Touches;

/* What the contacts between two layers have. A value that is negative is mixed from the two pieces'. */
typedef struct {
    double friction, restitution;
} LayerMaterial;

/* Two colliders whose near boxes meet. Pairs are sorted as contacts are, by `key_b` and then by `key_a`. */
typedef struct {
    int64_t key_b, key_a;
    int collider_a, collider_b;
    int a, b; /* The bodies' slots. Body a is the one that is less free to move, or else the older. */
} Pair;

typedef ARRAY(Pair) Pairs;

/* Two colliders whose fat boxes meet, or lately did. Candidates are ordered and sorted as pairs are. */
typedef struct {
    int a, b;
} Candidate;

/* A run of pairs whose contacts stay as they are, and where those are among the old: so many from their end. */
typedef struct {
    int first, end;
    int contacts_left, contact_count;
} QuietStretch;

typedef struct {
    Pairs pairs;
    unsigned char are_pairs_outdated;
    int change_count;                  /* How many contacts came or went in the last narrowphase. */
    unsigned char is_calm;             /* Nearly all were kept as they were. */
    unsigned char has_every_candidate; /* The pairs are all the candidates, so near boxes do not matter. */
    ARRAY(Quad) rough_boxes;           /* By collider: its near box, as `rough_box_of` gives it. */
    ARRAY(Box) near_boxes;             /* By collider. */

    ARRAY(Candidate) candidates;
    int added_count;          /* Of candidates, since those that have come apart were last dropped. */
    Ints unpaired;            /* The colliders that are not PAIRED. */
    ARRAY(Box) old_fat_boxes; /* By collider: for one that has MOVED, the box that its candidates were found with. */

    /* Scratch. */
    Pairs new_pairs, spare_pairs;
    Ints places;
    ARRAY(QuietStretch) stretches;
} Broadphase;

/* Two dynamic pieces meet at this share of the step. The normal runs from a to b. */
typedef struct {
    double time;
    double overlap; /* By how much more than they should, if they started deep in contact. */
    Vec normal;
    Pair pair;
} Encounter;

typedef struct {
    Ints bodies; /* Those to sweep in this engine step. */
    ARRAY(Encounter) encounters;
    ARRAY(unsigned char) is_changed; /* Scratch, by collider. */
    int crosser_count;               /* How many bodies have the status CROSSES. */
    unsigned char any_brisk;         /* Whether any body has the status BRISK. */
    unsigned char any_speedy; /* Whether any is SPEEDY, MUST_SWEEP or kinematic. If not, none can reach a wall. */
} Sweeps;

/* The kinds of report. A pass is a touch that lasts for this step only, and a hit is an impact at a contact that
 * touches already. */
enum { BEGIN, END, PASS, IMPULSE, LATE_HIT };

/* What happened to one pair of pieces in a step. */
typedef struct {
    TouchRow touch;
    double rank; /* Of several that open one touch, the highest is reported. */
    int kind;
} Report;

typedef struct {
    ARRAY(Report) reports;
    Ints order;        /* Scratch for sorting them. */
    int early_reports; /* How many were made before anything moved. */
    int absent_count;  /* At least as many as the touches that no contact holds open. */

    /* What the last step brought. */
    Touches began, ended;
    Touches late_hits; /* The hits that `began` does not show. */
    Ints broken, runaways;
} Events;

/* Each list names the arrays that have a row for each slot, for each collider, or any other number. */
#define COLLISION_SLOT_ARRAYS(X) X(sweeps.bodies) X(events.runaways)
#define COLLISION_COLLIDER_ARRAYS(X) X(broadphase.unpaired) X(broadphase.near_boxes) X(broadphase.rough_boxes) \
    X(broadphase.old_fat_boxes)
#define COLLISION_ARRAYS(X) \
    X(broadphase.pairs) X(broadphase.new_pairs) X(broadphase.spare_pairs) X(broadphase.candidates) \
    X(broadphase.places) X(broadphase.stretches) X(sweeps.encounters) X(sweeps.is_changed) \
    X(events.reports) X(events.order) X(events.began) X(events.ended) X(events.late_hits) X(events.broken)

/* Whether a body with this status is dynamic, awake or not. */
INLINE int is_dynamic_status(uint32_t status)
{
    return (status & (MOVABLE | ASLEEP)) != 0;
}

INLINE Box box_between(Vec a, Vec b)
{
    return box_joined(box_at(a), box_at(b));
}

INLINE int point_count(const ContactRow *contact)
{
    return 1 + (contact->flags & TWO_POINTS);
}

_Static_assert(TWO_POINTS == 1 && offsetof(ContactRow, gap_1) == offsetof(ContactRow, gap_0) + sizeof(double),
               "the flag indexes the gaps");

/* In a mixed pile a branch on the number of points would be a coin toss. */
INLINE double least_gap(const ContactRow *contact)
{
    return least(contact->gap_0, (&contact->gap_0)[contact->flags & TWO_POINTS]);
}

/* Which piece of two reports the other. Of two sensors it is the one that senses, or the older if both do. */
INLINE int sensor_flags(const Collider *a, const Collider *b)
{
    int sensor_a = a->piece->sensor, sensor_b = b->piece->sensor;
    if (!sensor_a || !sensor_b) {
        return sensor_a ? SENSOR_A : sensor_b ? SENSOR_B : 0;
    }
    int b_reports = sensor_b > sensor_a || (sensor_b == sensor_a && b->key < a->key);
    return BOTH_SENSORS | (b_reports ? SENSOR_B : SENSOR_A);
}

INLINE int contact_precedes(const ContactRow *contact, int64_t key_b, int64_t key_a)
{
    return contact->key_b < key_b || (contact->key_b == key_b && contact->key_a < key_a);
}

INLINE int is_contact_of(const ContactRow *contact, const Pair *pair)
{
    return contact->key_b == pair->key_b && contact->key_a == pair->key_a;
}
