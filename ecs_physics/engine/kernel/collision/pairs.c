/* The list of pairs holds every two colliders that may collide, of which one is active, and whose near boxes meet. It
 * is sorted as the contacts are. It is picked from the candidates, of which there may be ten times as many, so that the
 * stages that go through it have little to skip. Each of them tests a pair again on tighter boxes, so it does not
 * matter which other pairs the list holds. */
#include "collision/broadphase.h"

/* Only pairs whose tight boxes meet count, so that the limit does not depend on the history of the fat ones. */
void check_pair_limit(World *world, const Pairs *pairs, PairCount *count)
{
    if (pairs->count <= MOST_PAIRS || world->failed) {
        return;
    }
    const Box *boxes = world->boxes.items;
    double margin = MARGIN * world->settings->unit;
    for (; count->checked < pairs->count; count->checked++) {
        const Pair *pair = &pairs->items[count->checked];
        count->near += boxes_meet(boxes[pair->collider_a], box_grown(boxes[pair->collider_b], margin));
    }
    if (count->near > MOST_PAIRS && count->near > (int64_t)PAIRS_A_BODY * world->active.count) {
        world->failed = TOO_MANY_PAIRS;
    }
}

static inline int are_pairs_sorted(const Pairs *pairs)
{
    for (int i = 1; i < pairs->count; i++) {
        if (!pair_precedes(&pairs->items[i - 1], &pairs->items[i])) {
            return 0;
        }
    }
    return 1;
}

/* Returns 0 if memory runs out. In a heap that has settled most candidates are pairs, and no new ones come. To take
 * them all then saves picking again whenever one body shifts. */
static int pick_pairs(World *world, int are_candidates_new)
{
    Broadphase *broadphase = &world->broadphase;
    const Quad *boxes = broadphase->rough_boxes.items;
    int takes_all = !are_candidates_new && 2 * (int64_t)broadphase->pairs.count >= broadphase->candidates.count;
    broadphase->pairs.count = 0;
    EACH_WHERE(each, broadphase->candidates, takes_all | rough_boxes_meet(boxes[each->a], boxes[each->b])) {
        APPEND(world->failed, broadphase->pairs, ordered_pair(world, each->a, each->b));
    }
    broadphase->has_every_candidate = takes_all && !world->failed;
    return !world->failed;
}

/* Brings the pairs up to date. If it fails, it can be tried again. */
void find_pairs(World *world)
{
    Broadphase *broadphase = &world->broadphase;
    int are_candidates_new = broadphase->unpaired.count > 0;
    if (are_candidates_new && !update_candidates(world)) {
        return;
    }
    if (broadphase->are_pairs_outdated && !broadphase->has_every_candidate && !pick_pairs(world, are_candidates_new)) {
        return;
    }
    broadphase->are_pairs_outdated = 0;
    ASSERT(are_pairs_sorted(&broadphase->pairs));
    check_pair_limit(world, &broadphase->pairs, &(PairCount){0});
}
