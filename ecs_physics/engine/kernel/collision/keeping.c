/* In a heap at rest nearly every pair keeps its contact, and nothing comes of that. A loop that looks for no more is
 * far shorter than the narrowphase's own, and changes nothing, so threads can share it. */
#include "collision/keeping.h"

#include "views.h"

#define PAIRS_A_STRETCH 4096 /* For a thread. */
#define FEWEST_STRETCHES 4

/* Whether the narrowphase's `finish_piece` would do nothing for a contact that is kept. */
INLINE int is_quiet(const ContactRow *contact, double unit)
{
    double gap = least_gap(contact);
    int keeps_its_touch = contact->flags & TOUCHING ? gap <= PARTING * unit : gap > 0;
    return keeps_its_touch && !(contact->flags & (FRESH | PASSING | GHOST)) && !(contact->restitution > 0);
}

/* It starts at the first pair of a piece, and at its first old contact. */
QuietRun find_quiet_run(const World *world, const Pair *pair, const Pair *end, const ContactRow *first_old,
                        const ContactRow *old_end, double dt)
{
    const Box *boxes = world->boxes.items;
    const Frame *frames = world->frames.items;
    const uint32_t *status = world->status.items;
    const double unit = world->settings->unit;
    const int any_jointed = world->figures.bodies.count;
    const ContactRow *old = first_old, *kept_end = old;
    const Pair *first = pair;
    for (int wall_count = 0; pair < end; pair++) {
        if (pair->key_b != first->key_b) {
            first = pair;
            kept_end = old;
            wall_count = 0;
        }
        double margin = any_jointed ? margin_of(world, pair, dt) : MARGIN * unit;
        if (!boxes_are_near(&boxes[pair->collider_a], &boxes[pair->collider_b], margin)) {
            continue;
        }
        PREFETCH_AHEAD(old, CONTACTS_AHEAD);
        wall_count += !is_dynamic_status(status[pair->a]);
        if (old == old_end || !is_contact_of(old, pair) || wall_count > 1 || !is_quiet(old, unit) ||
            !can_keep(old, centres_of(&frames[pair->a], &frames[pair->b]), &frames[pair->b], unit)) {
            break;
        }
        old++;
    }
    return pair == end ? (QuietRun){end, (int)(old - first_old)} : (QuietRun){first, (int)(kept_end - first_old)};
}

/* The place of the first pair, from one on, that starts a piece b. */
int start_of_piece(const Pairs *pairs, int place)
{
    while (0 < place && place < pairs->count && pairs->items[place].key_b == pairs->items[place - 1].key_b) {
        place++;
    }
    return place < pairs->count ? place : pairs->count;
}

/* Finds how far a stretch of the pairs is quiet. The walk has not begun. */
static void look_at_stretch(World *view, int item, double dt)
{
    const Pairs *pairs = &view->broadphase.pairs;
    const ContactRow *old = view->contacts.items, *old_end = old + view->contacts.count;
    int first = start_of_piece(pairs, item * PAIRS_A_STRETCH),
        end = start_of_piece(pairs, (item + 1) * PAIRS_A_STRETCH);
    for (const ContactRow *high = old_end; first < end && old < high;) {
        const ContactRow *middle = old + (high - old) / 2;
        if (middle->key_b < pairs->items[first].key_b) {
            old = middle + 1;
        } else {
            high = middle;
        }
    }
    QuietRun run = find_quiet_run(view, pairs->items + first, pairs->items + end, old, old_end, dt);
    view->broadphase.stretches.items[item] = (QuietStretch){
        .first = first,
        .end = (int)(run.end - pairs->items),
        .contacts_left = (int)(old_end - old),
        .contact_count = run.contact_count,
    };
}

/* Lets the step's threads find the quiet runs of a large world that is calm. */
void find_quiet_stretches(World *world, double dt)
{
    Broadphase *broadphase = &world->broadphase;
    int count = broadphase->pairs.count / PAIRS_A_STRETCH + 1;
    if (world->crew && count >= FEWEST_STRETCHES && HAS_ROOM_FOR(broadphase->stretches, count)) {
        broadphase->stretches.count = count;
        share_out(world, look_at_stretch, count, dt);
    }
}
