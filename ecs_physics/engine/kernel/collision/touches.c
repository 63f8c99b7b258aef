/* A touch counts the contacts that hold it open, so a contact that merely goes on costs nothing here.
 *
 * A body that is disabled, moved and enabled between two steps, as a pooled shot is, starts afresh. If it at once meets
 * what it last touched, the old touch ends in that step and the new one begins in the next, so that their order is
 * clear. */
#include "collision/touches.h"

#include "collision/broadphase.h"

#define HANDED_OVER (-2) /* Within a step, the `absence` of a touch that goes on under another key. */

INLINE int compare_touches(const TouchRow *a, const TouchRow *b)
{
    if (a->id_a != b->id_a) {
        return a->id_a < b->id_a ? -1 : 1;
    }
    if (a->id_b != b->id_b) {
        return a->id_b < b->id_b ? -1 : 1;
    }
    return (a->sensor_part > b->sensor_part) - (a->sensor_part < b->sensor_part);
}

static TouchRow *touch_like(const World *world, const TouchRow *key)
{
    for (int low = 0, high = world->touches.count; low < high;) {
        int middle = (low + high) / 2, order = compare_touches(&world->touches.items[middle], key);
        if (!order) {
            return &world->touches.items[middle];
        }
        if (order < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return NULL;
}

/* Whether two bodies were in solid contact after the last step. */
int are_touching(const World *world, int64_t id_a, int64_t id_b)
{
    return touch_like(world, &(TouchRow){id_a < id_b ? id_a : id_b, id_a < id_b ? id_b : id_a, SOLID}) != NULL;
}

/* Puts a touch in the order of events, and sets its key. */
static void orient(TouchRow *touch, int flags)
{
    if (flags & SENSOR_B || (!(flags & SENSOR_A) && touch->id_a > touch->id_b)) {
        SWAP(touch->id_a, touch->id_b);
        SWAP(touch->part_a, touch->part_b);
        SWAP(touch->layer_a, touch->layer_b);
        SWAP(touch->velocity_a, touch->velocity_b);
        SWAP(touch->a, touch->b);
        touch->normal = negated(touch->normal);
    }
    touch->sensor_part = flags & (SENSOR_A | SENSOR_B) ? touch->part_a : SOLID;
    if (flags & BOTH_SENSORS) {
        touch->sensor_part |= ((int64_t)touch->part_b + 1) << 32;
    }
}

static TouchRow touch_of(const ContactRow *c)
{
    return (TouchRow){
        c->key_a >> INDEX_BITS, c->key_b >> INDEX_BITS, .part_a = c->part_a, .part_b = c->part_b, .a = c->a, .b = c->b};
}

static void report(World *world, int kind, TouchRow touch, int flags, double rank)
{
    orient(&touch, flags);
    touch.layer_epoch = world->settings->layer_epoch;
    APPEND(world->failed, world->events.reports, (Report){touch, rank, kind});
}

/* In the world: the deeper point, or the middle of two that are about as deep. */
Vec contact_point(const World *world, const ContactRow *c)
{
    double level = KEEP_MANIFOLD * world->settings->unit;
    double lever = c->gap_1 > c->gap_0 + level   ? c->lever_0
                   : c->gap_0 > c->gap_1 + level ? c->lever_1
                                                 : (c->lever_0 + c->lever_1) / 2;
    double along = c->tangent_lever - (world->bodies[c->a].motion == DYNAMIC ? 0 : least_gap(c) / 2);
    return to_world(world->frames.items[c->a].pose, sub(times(c->normal, along), times(left_of(c->normal), lever)));
}

/* The velocities are the two bodies' just before. */
void begin_touch(World *world, ContactRow *c, Twist velocity_a, Twist velocity_b)
{
    const Frame *a = &world->frames.items[c->a], *b = &world->frames.items[c->b];
    const Collider *collider_a = collider_with(world, c->a, c->key_a),
                   *collider_b = collider_with(world, c->b, c->key_b);
    if (!collider_a || !collider_b) {
        return; /* Only a state from outside has such a contact. */
    }
    TouchRow touch = touch_of(c);
    touch.layer_a = collider_a->layer;
    touch.layer_b = collider_b->layer;
    touch.point = contact_point(world, c);
    touch.normal = turned(c->normal, a->pose.rotation);
    Vec closing = sub(velocity_at(velocity_a, sub(touch.point, a->pose.point)),
                      velocity_at(velocity_b, sub(touch.point, b->pose.point)));
    touch.speed = most(dot(closing, touch.normal), 0);
    touch.velocity_a = velocity_a.linear;
    touch.velocity_b = velocity_b.linear;
    c->flags |= TOUCHING | FRESH;
    report(world, BEGIN, touch, c->flags, touch.speed);
}

void end_touch(World *world, ContactRow *c)
{
    c->flags &= ~(TOUCHING | FRESH);
    report(world, END, touch_of(c), c->flags, 0);
}

/* An impulse on a fresh contact counts towards its `began`. */
void report_impulse(World *world, const ContactRow *c, double impulse)
{
    TouchRow touch = touch_of(c);
    touch.impulse = impulse;
    report(world, IMPULSE, touch, c->flags, 0);
}

/* Two pieces met at this share of the step, and may be apart again at its end. */
void report_pass(World *world, const Collider *a, const Collider *b, Vec point, Vec normal, double speed,
                 double impulse, double time)
{
    TouchRow touch = {a->key >> INDEX_BITS,
                      b->key >> INDEX_BITS,
                      0,
                      a->piece->part,
                      b->piece->part,
                      a->layer,
                      b->layer,
                      0,
                      point,
                      normal,
                      speed,
                      world->motions.items[a->body].velocity.linear,
                      world->motions.items[b->body].velocity.linear,
                      impulse,
                      a->body,
                      b->body};
    report(world, PASS, touch, sensor_flags(a, b), RUNAWAY * (2 - time));
}

/* Whether a body of a touch has been disabled since the last step, if only for a moment. */
static int was_switched_off(const World *world, const TouchRow *touch)
{
    const BodyRow *a = &world->bodies[touch->a], *b = &world->bodies[touch->b];
    int64_t next = world->settings->tick + 1;
    return (a->switched_off_at == next && a->motion != STATIC) || (b->switched_off_at == next && b->motion != STATIC);
}

/* A resting contact can flicker for a step, so a solid touch waits one, unless the two can no longer touch. */
static int may_wait(const World *world, const TouchRow *touch)
{
    const BodyRow *a = &world->bodies[touch->a], *b = &world->bodies[touch->b];
    return touch->sensor_part == SOLID && a->id == touch->id_a && b->id == touch->id_b &&
           (a->motion != STATIC || b->motion != STATIC) && world->caches.items[touch->a].collider_count &&
           world->caches.items[touch->b].collider_count && world->matrix[a->layer - 1] >> (b->layer - 1) & 1 &&
           !(a->group && a->group == b->group) && !kept_apart(world, a->id, b->id) && !was_switched_off(world, touch);
}

/* A stable merge sort of the reports' numbers, which are in the first half of the array. Returns the sorted half. */
static const int *sort_reports(World *world)
{
    int count = world->events.reports.count, *from = world->events.order.items, *to = from + count;
    const Report *reports = world->events.reports.items;
    for (int i = 0; i < count; i++) {
        from[i] = i;
    }
    for (int width = 1; width < count; width *= 2) {
        for (int start = 0; start < count; start += 2 * width) {
            int a = start, middle = start + width < count ? start + width : count, b = middle,
                end = middle + width < count ? middle + width : count;
            for (int at = start; at < end; at++) {
                to[at] =
                    a < middle && (b == end || compare_touches(&reports[from[a]].touch, &reports[from[b]].touch) <= 0)
                        ? from[a++]
                        : from[b++];
            }
        }
        SWAP(from, to);
    }
    return from;
}

/* Whether a report opens a new touch in place of one that had this count when the step began. */
static int starts_afresh(const World *world, const TouchRow *touch, int count, const Report *best)
{
    int is_callers = best->kind == PASS && best->rank == 0; /* A character's touch has no count even while it lasts. */
    return count <= 0 && touch->absence < OWED && !is_callers && was_switched_off(world, touch);
}

/* The place of the first touch that is not before a key. */
static int place_of_touch(const World *world, int count, const TouchRow *key)
{
    int low = 0;
    for (int high = count; low < high;) {
        int middle = (low + high) / 2;
        if (compare_touches(&world->touches.items[middle], key) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* A part that turns from solid to sensor or back, inside a sensor that senses both, gives their touch another key. */
static TouchRow *forerunner_of(const World *world, const TouchRow *touch)
{
    int64_t tick = world->settings->tick;
    int is_disturbed = world->bodies[touch->a].disturbed_at == tick || world->bodies[touch->b].disturbed_at == tick;
    if (touch->sensor_part == SOLID || !is_disturbed || was_switched_off(world, touch)) {
        return NULL;
    }
    int of_two_sensors = touch->sensor_part >> 32 != 0;
    for (int is_turned = 0; is_turned < 2; is_turned++) {
        TouchRow key = {is_turned ? touch->id_b : touch->id_a, is_turned ? touch->id_a : touch->id_b, 0};
        for (int at = place_of_touch(world, world->touches.count, &key); at < world->touches.count; at++) {
            TouchRow *old = &world->touches.items[at];
            if (old->id_a != key.id_a || old->id_b != key.id_b) {
                break;
            }
            if (old->count || old->absence || (old->sensor_part >> 32 != 0) == of_two_sensors) {
                continue;
            }
            /* The touch with a solid has the hitbox as its a. */
            int is_same_hitbox = !is_turned       ? old->part_a == touch->part_a
                                 : of_two_sensors ? old->part_a == touch->part_b
                                                  : old->part_b == touch->part_a;
            if (is_same_hitbox) {
                return old;
            }
        }
    }
    return NULL;
}

/* Has new touches go on from their forerunners. Their `impulse` of -1 says that they have no `began`. */
static void hand_over_touches(World *world)
{
    EACH(touch, world->events.began) {
        TouchRow *old = forerunner_of(world, touch);
        if (old) {
            old->absence = HANDED_OVER, touch->impulse = -1;
        }
    }
}

static void drop_handed_beginnings(World *world)
{
    int kept = 0;
    EACH(touch, world->events.began) {
        if (touch->impulse == -1) {
            touch_like(world, touch)->impulse = 0;
        } else {
            world->events.began.items[kept++] = *touch;
        }
    }
    world->events.began.count = kept;
}

/* Applies the reports, and lists the touches that are new or are replaced. A pass makes a touch's absence -1. */
static void count_reports(World *world)
{
    const int *order = sort_reports(world);
    for (int at = 0, count = world->events.reports.count; at < count;) {
        const Report *first = &world->events.reports.items[order[at]], *best = NULL, *each;
        int change = 0, early_change = 0, passed = 0;
        double impulse = 0;
        for (; at < count && !compare_touches(&(each = &world->events.reports.items[order[at]])->touch, &first->touch);
             at++) {
            change += (each->kind == BEGIN) - (each->kind == END);
            if (order[at] < world->events.early_reports) {
                early_change = change;
            }
            passed |= each->kind == PASS;
            impulse += each->touch.impulse;
            if ((each->kind == BEGIN || each->kind == PASS) && (!best || each->rank > best->rank)) {
                best = each;
            }
        }
        TouchRow *touch = touch_like(world, &first->touch);
        if (!touch && !best) {
            continue;
        }
        if (!touch) {
            PUSH(world->events.began, best->touch);
            touch = &world->events.began.items[world->events.began.count - 1];
            touch->impulse = impulse;
        } else if (best && starts_afresh(world, touch, touch->count + early_change, best)) {
            int held = touch->count;
            PUSH(world->events.ended, *touch);
            *touch = best->touch;
            touch->impulse = impulse, touch->count = held, touch->absence = OWED + 1;
        }
        touch->count = touch->count + change > 0 ? touch->count + change : 0;
        if (touch->absence < OWED && (touch->count || best)) {
            touch->absence = touch->count ? 0 : -(passed || was_switched_off(world, touch));
        }
        world->events.absent_count += !touch->count || touch->absence >= OWED;
    }
}

static void insert_new_touches(World *world)
{
    Touches *touches = &world->touches;
    int old = touches->count;
    touches->count += world->events.began.count;
    for (int fresh = world->events.began.count; fresh > 0; fresh--) {
        const TouchRow *touch = &world->events.began.items[fresh - 1];
        int low = place_of_touch(world, old, touch);
        memmove(touches->items + low + fresh, touches->items + low, (size_t)(old - low) * sizeof *touch);
        touches->items[low + fresh - 1] = *touch;
        old = low;
    }
}

static int by_key(const void *a, const void *b)
{
    return compare_touches(a, b);
}

/* Removes the touches that nothing has held open for long enough, and gives the `began`s that are owed. */
static void close_absent_touches(World *world)
{
    TouchRow *kept = world->touches.items;
    int replaced = world->events.ended.count, fresh = world->events.began.count;
    world->events.absent_count = 0;
    EACH(touch, world->touches) {
        if (touch->absence == HANDED_OVER) {
            continue;
        } else if (touch->absence > OWED) {
            touch->absence = OWED;
        } else if (touch->absence == OWED) {
            if (!are_present(world, touch)) {
                continue;
            }
            touch->absence = 0;
            PUSH(world->events.began, *touch);
        } else if (!touch->count && touch->absence++ >= may_wait(world, touch)) {
            PUSH(world->events.ended, *touch);
            continue;
        }
        world->events.absent_count += !touch->count || touch->absence == OWED;
        if (kept != touch) {
            *kept = *touch;
        }
        kept++;
    }
    world->touches.count = (int)(kept - world->touches.items);
    if (replaced) {
        qsort(world->events.ended.items, (size_t)world->events.ended.count, sizeof(TouchRow), by_key);
    }
    if (world->events.began.count > fresh) {
        qsort(world->events.began.items, (size_t)world->events.began.count, sizeof(TouchRow), by_key);
    }
}

/* Fills `began` and `ended` from the step's reports. If memory runs out it changes nothing. */
void settle_touches(World *world)
{
    size_t reports = (size_t)world->events.reports.count;
    if (!RESERVE(world->failed, world->events.order, 2 * reports) ||
        !RESERVE(world->failed, world->events.began, reports + (size_t)world->events.absent_count) ||
        !RESERVE(world->failed, world->events.ended, reports + (size_t)world->events.absent_count) ||
        !RESERVE(world->failed, world->touches, reports + (size_t)world->touches.count)) {
        return;
    }
    if (reports) {
        count_reports(world);
        int is_disturbed = world->settings->disturbed_at == world->settings->tick;
        if (is_disturbed) {
            hand_over_touches(world);
        }
        insert_new_touches(world);
        if (is_disturbed) {
            drop_handed_beginnings(world);
        }
    }
    if (world->events.absent_count) {
        close_absent_touches(world);
    }
}

/* Makes the counts true to the contacts, where the reports that would have done so are lost. */
void recount_touches(World *world)
{
    EACH(touch, world->touches) {
        touch->count = 0;
    }
    for (int resting = 0; resting < 2; resting++) {
        EACH(contact, *(resting ? &world->resting : &world->contacts)) {
            if (!(contact->flags & TOUCHING)) {
                continue;
            }
            TouchRow key = touch_of(contact);
            orient(&key, contact->flags);
            TouchRow *touch = touch_like(world, &key);
            if (touch) {
                touch->count++, touch->absence = touch->absence == OWED ? OWED : 0;
            } else {
                contact->flags &= ~TOUCHING;
            }
        }
    }
    world->events.absent_count = world->touches.count;
}
