/* Applies a step's reports to the sorted table of touches.
 *
 * A touch counts the contacts that hold it open, so a contact that merely goes on costs nothing here. While that count
 * is 0, the touch's `absence` counts steps, and the touch ends once it has waited as long as it may.
 *
 * A body that is disabled, moved and enabled between two steps, as a pooled shot is, starts afresh. If it at once meets
 * what it last touched, the old touch ends in that step and the new one's `began` is owed until the next, so that their
 * order is clear. */
#include "collision/touches.h"

#include "collision/broadphase.h"

/* What a touch's `absence` can be only while it is being settled. */
enum {
    HANDED_OVER = -2,      /* It goes on under another key. */
    BRIEFLY_HELD = -1,     /* No contact holds it, but something did within this step. */
    NEWLY_OWED = OWED + 1, /* It has replaced a touch in this step. */
};

/* The `impulse` of a new touch that goes on from a forerunner, and so has no `began`. */
#define NO_BEGINNING (-1)

/* The sum of a step's reports on one touch. */
typedef struct {
    const Report *opening; /* The highest in rank of those that could open it, or NULL. */
    const Report *fastest; /* Of those that could be a hit, or NULL. */
    double late_impulse;
    int change;       /* In its count. */
    int early_change; /* The part of that which came before anything moved. */
    int has_pass;
    double impulse;
} ReportSum;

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

static int by_key(const void *a, const void *b)
{
    return compare_touches(a, b);
}

static inline int are_touches_sorted(const Touches *touches)
{
    for (int i = 1; i < touches->count; i++) {
        if (compare_touches(&touches->items[i - 1], &touches->items[i]) >= 0) {
            return 0;
        }
    }
    return 1;
}

/* The place of the first touch that is not before a key. It is known to be from `low` up to `high`. */
INLINE int place_between(const World *world, int low, int high, const TouchRow *key)
{
    while (low < high) {
        int middle = (low + high) / 2;
        int order = compare_touches(&world->touches.items[middle], key);
        if (order == 0) {
            return middle;
        }
        if (order < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* The same among the first `count`. */
INLINE int place_of_touch(const World *world, int count, const TouchRow *key)
{
    return place_between(world, 0, count, key);
}

/* The same from a place on. Where keys come in order it is seldom far, so the strides double. */
INLINE int place_from(const World *world, int low, const TouchRow *key)
{
    int count = world->touches.count;
    int stride = 4;
    while (low + stride < count && compare_touches(&world->touches.items[low + stride], key) < 0) {
        low += stride;
        stride *= 2;
    }
    return place_between(world, low, low + stride < count ? low + stride : count, key);
}

INLINE TouchRow *touch_at(const World *world, int place, const TouchRow *key)
{
    int is_there = place < world->touches.count && compare_touches(&world->touches.items[place], key) == 0;
    return is_there ? &world->touches.items[place] : NULL;
}

/* The touch that has the same key as this one, or NULL. */
static TouchRow *find_touch(const World *world, const TouchRow *key)
{
    return touch_at(world, place_of_touch(world, world->touches.count, key), key);
}

/* Whether two bodies were in solid contact after the last step. */
int are_touching(const World *world, int64_t id_a, int64_t id_b)
{
    TouchRow key = {.id_a = id_a < id_b ? id_a : id_b, .id_b = id_a < id_b ? id_b : id_a, .sensor_part = SOLID};
    return find_touch(world, &key) != NULL;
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
    if (touch->sensor_part != SOLID || a->id != touch->id_a || b->id != touch->id_b) {
        return 0;
    }
    int either_moves = a->motion != STATIC || b->motion != STATIC;
    int have_pieces = world->caches.items[touch->a].collider_count && world->caches.items[touch->b].collider_count;
    int layers_collide = world->matrix[a->layer - 1] >> (b->layer - 1) & 1;
    int share_a_group = a->group && a->group == b->group;
    return either_moves && have_pieces && layers_collide && !share_a_group && !kept_apart(world, a->id, b->id) &&
           !was_switched_off(world, touch);
}

/* Returns the reports' numbers in the order of their keys. It is a merge sort between the two halves of `order`, which
 * is stable, so that each touch's reports stay in the order in which they were made. */
static const int *sort_reports(World *world)
{
    const Report *reports = world->events.reports.items;
    int count = world->events.reports.count;
    int *from = world->events.order.items;
    int *to = from + count;
    for (int i = 0; i < count; i++) {
        from[i] = i;
    }
    for (int width = 1; width < count; width *= 2) {
        for (int start = 0; start < count; start += 2 * width) {
            int middle = start + width < count ? start + width : count;
            int end = middle + width < count ? middle + width : count;
            int a = start, b = middle;
            for (int i = start; i < end; i++) {
                int takes_a = a < middle && (b == end || by_key(&reports[from[a]].touch, &reports[from[b]].touch) <= 0);
                to[i] = takes_a ? from[a++] : from[b++];
            }
        }
        SWAP(from, to);
    }
    return from;
}

INLINE void add_to_sum(ReportSum *sum, const Report *report, int is_early)
{
    sum->change += (report->kind == BEGIN) - (report->kind == END);
    if (is_early) {
        sum->early_change = sum->change;
    }
    sum->has_pass |= report->kind == PASS;
    if (report->kind == LATE_HIT) {
        sum->late_impulse += report->touch.impulse;
    } else {
        sum->impulse += report->touch.impulse;
    }
    /* A pass with no rank is told anew in every step for as long as its touch lasts. */
    int may_be_hit = report->kind == BEGIN || report->kind == LATE_HIT || (report->kind == PASS && report->rank != 0);
    if (may_be_hit && (!sum->fastest || report->touch.speed > sum->fastest->touch.speed)) {
        sum->fastest = report;
    }
    int can_open = report->kind == BEGIN || report->kind == PASS;
    if (can_open && (!sum->opening || report->rank > sum->opening->rank)) {
        sum->opening = report;
    }
}

/* Whether the reports open a new touch in place of this one. */
static int starts_afresh(const World *world, const TouchRow *touch, const ReportSum *sum)
{
    /* A character's touch has no count even while it lasts. The character reports it, with no rank. */
    int is_characters = sum->opening->kind == PASS && sum->opening->rank == 0;
    int was_let_go = touch->count + sum->early_change <= 0;
    return was_let_go && touch->absence < OWED && !is_characters && was_switched_off(world, touch);
}

/* A new touch waits in `began` until all the reports have been applied. One that is replaced goes to `ended`. */
INLINE void apply_sum(World *world, TouchRow *touch, const ReportSum *sum)
{
    Events *events = &world->events;
    if (!touch && !sum->opening) {
        return;
    }
    if (!touch) {
        PUSH(events->began, sum->opening->touch);
        touch = &events->began.items[events->began.count - 1];
        touch->impulse = sum->impulse;
    } else if (sum->opening && starts_afresh(world, touch, sum)) {
        int count = touch->count;
        PUSH(events->ended, *touch);
        *touch = sum->opening->touch;
        touch->impulse = sum->impulse;
        touch->count = count;
        touch->absence = NEWLY_OWED;
    }
    touch->count = touch->count + sum->change > 0 ? touch->count + sum->change : 0;
    if (touch->absence < OWED && (touch->count || sum->opening)) {
        int is_brief = !touch->count && (sum->has_pass || was_switched_off(world, touch));
        touch->absence = is_brief ? BRIEFLY_HELD : 0;
    }
    events->absent_count += !touch->count || touch->absence >= OWED;
}

/* A `began` that is fast enough is a hit too, so that most hits cost nothing. This lists the others. */
INLINE void list_late_hit(World *world, const TouchRow *touch, const ReportSum *sum, int has_begun)
{
    const TouchRow *hit = &sum->fastest->touch;
    if (hit->sensor_part != SOLID || !(hit->speed >= world->settings->hit_speed)) {
        return;
    }
    int is_told = has_begun ? sum->fastest == sum->opening : touch && touch->absence >= OWED;
    if (!is_told) {
        PUSH(world->events.late_hits, *hit);
        world->events.late_hits.items[world->events.late_hits.count - 1].impulse = sum->impulse + sum->late_impulse;
    }
}

static void apply_reports(World *world)
{
    const Report *reports = world->events.reports.items;
    const int *order = sort_reports(world);
    int count = world->events.reports.count;
    int place = 0;
    for (int i = 0; i < count;) {
        const TouchRow *key = &reports[order[i]].touch;
        ReportSum sum = {0};
        for (; i < count && compare_touches(&reports[order[i]].touch, key) == 0; i++) {
            add_to_sum(&sum, &reports[order[i]], order[i] < world->events.early_reports);
        }
        int began_before = world->events.began.count;
        place = place_from(world, place, key);
        TouchRow *touch = touch_at(world, place, key);
        apply_sum(world, touch, &sum);
        if (sum.fastest) {
            list_late_hit(world, touch, &sum, world->events.began.count > began_before);
        }
    }
}

/* For two touches of the same bodies, of which just one is between two sensors. The other's a is the sensor. */
static int have_same_sensor(const TouchRow *old, const TouchRow *touch)
{
    if (old->id_a == touch->id_a) {
        return old->part_a == touch->part_a;
    }
    return is_of_two_sensors(touch) ? old->part_a == touch->part_b : old->part_b == touch->part_a;
}

/* The first touch from one body to another that has just been let go, and that a new touch can go on from. */
static TouchRow *forerunner_between(const World *world, int64_t id_a, int64_t id_b, const TouchRow *touch)
{
    TouchRow key = {.id_a = id_a, .id_b = id_b, .sensor_part = 0};
    for (int i = place_of_touch(world, world->touches.count, &key); i < world->touches.count; i++) {
        TouchRow *old = &world->touches.items[i];
        if (old->id_a != id_a || old->id_b != id_b) {
            break;
        }
        int is_let_go = !old->count && !old->absence;
        if (is_let_go && is_of_two_sensors(old) != is_of_two_sensors(touch) && have_same_sensor(old, touch)) {
            return old;
        }
    }
    return NULL;
}

/* A part that turns from solid to sensor or back, inside a sensor that senses both, gives their touch another key. This
 * returns the touch under the old key, or NULL. */
static TouchRow *forerunner_of(const World *world, const TouchRow *touch)
{
    int may_have_changed = touch->sensor_part != SOLID && is_either_disturbed(world, touch->a, touch->b);
    if (!may_have_changed || was_switched_off(world, touch)) {
        return NULL;
    }
    TouchRow *old = forerunner_between(world, touch->id_a, touch->id_b, touch);
    return old ? old : forerunner_between(world, touch->id_b, touch->id_a, touch);
}

/* Has new touches go on from their forerunners, with no event. */
static void hand_over_touches(World *world)
{
    EACH(touch, world->events.began) {
        TouchRow *old = forerunner_of(world, touch);
        if (old) {
            old->absence = HANDED_OVER;
            touch->impulse = NO_BEGINNING;
        }
    }
}

/* Merges those in `began` into the table, from the back, so that each touch moves only once. */
static void insert_new_touches(World *world)
{
    Touches *touches = &world->touches;
    int unmoved = touches->count;
    touches->count += world->events.began.count;
    ASSERT(touches->count <= touches->capacity);
    for (int waiting = world->events.began.count; waiting > 0; waiting--) {
        const TouchRow *touch = &world->events.began.items[waiting - 1];
        int place = place_of_touch(world, unmoved, touch);
        memmove(touches->items + place + waiting, touches->items + place, (size_t)(unmoved - place) * sizeof *touch);
        touches->items[place + waiting - 1] = *touch;
        unmoved = place;
    }
}

/* Takes the touches that were handed over out of `began`, now that they are in the table. */
static void drop_handed_beginnings(World *world)
{
    Touches *began = &world->events.began;
    int kept = 0;
    EACH(touch, *began) {
        if (touch->impulse == NO_BEGINNING) {
            find_touch(world, touch)->impulse = 0;
        } else {
            began->items[kept++] = *touch;
        }
    }
    began->count = kept;
}

/* Takes a touch to the end of the step, and gives the event that is due. Returns whether it goes on. */
INLINE int age_touch(World *world, TouchRow *touch)
{
    if (touch->absence == HANDED_OVER) {
        return 0;
    }
    if (touch->absence == NEWLY_OWED) {
        touch->absence = OWED;
    } else if (touch->absence == OWED) {
        if (!are_present(world, touch)) {
            return 0;
        }
        touch->absence = 0;
        PUSH(world->events.began, *touch);
    } else if (!touch->count) {
        int most_absence = may_wait(world, touch) ? 1 : 0;
        touch->absence++;
        if (touch->absence > most_absence) {
            PUSH(world->events.ended, *touch);
            return 0;
        }
    }
    ASSERT(touch->absence >= 0 && touch->absence <= OWED && touch->count >= 0);
    return 1;
}

/* Removes the touches that nothing has held open for long enough, and gives the `began`s that are owed. */
static void close_absent_touches(World *world)
{
    Events *events = &world->events;
    int any_replaced = events->ended.count;
    int new_count = events->began.count;
    TouchRow *kept = world->touches.items;
    events->absent_count = 0;
    EACH(touch, world->touches) {
        if (!age_touch(world, touch)) {
            continue;
        }
        events->absent_count += !touch->count || touch->absence == OWED;
        if (kept != touch) {
            *kept = *touch;
        }
        kept++;
    }
    world->touches.count = (int)(kept - world->touches.items);
    if (any_replaced) {
        qsort(events->ended.items, (size_t)events->ended.count, sizeof(TouchRow), by_key);
    }
    if (events->began.count > new_count) {
        qsort(events->began.items, (size_t)events->began.count, sizeof(TouchRow), by_key);
    }
}

/* Fills `began` and `ended`, each in the order of keys. If memory runs out it changes nothing. */
void settle_touches(World *world)
{
    Events *events = &world->events;
    ASSERT(events->began.count == 0 && events->ended.count == 0 && are_touches_sorted(&world->touches));
    size_t report_count = (size_t)events->reports.count;
    size_t most_events = report_count + (size_t)events->absent_count;
    int has_room =
        RESERVE(world->failed, events->order, 2 * report_count) && RESERVE(world->failed, events->began, most_events) &&
        RESERVE(world->failed, events->ended, most_events) && RESERVE(world->failed, events->late_hits, report_count) &&
        RESERVE(world->failed, world->touches, report_count + (size_t)world->touches.count);
    if (!has_room) {
        return;
    }
    if (report_count) {
        apply_reports(world);
        int any_disturbed = world->settings->disturbed_at == world->settings->tick;
        if (any_disturbed) {
            hand_over_touches(world);
        }
        insert_new_touches(world);
        if (any_disturbed) {
            drop_handed_beginnings(world);
        }
    }
    if (events->absent_count) {
        close_absent_touches(world);
    }
    ASSERT(are_touches_sorted(&world->touches));
    ASSERT(are_touches_sorted(&events->began) && are_touches_sorted(&events->ended));
}

static void count_touching_contacts(World *world, Contacts *contacts)
{
    EACH(contact, *contacts) {
        if (!(contact->flags & TOUCHING)) {
            continue;
        }
        TouchRow key = touch_of(contact);
        orient_touch(&key, contact->flags);
        TouchRow *touch = find_touch(world, &key);
        if (touch) {
            touch->count++;
            touch->absence = touch->absence == OWED ? OWED : 0;
        } else {
            contact->flags &= ~TOUCHING;
        }
    }
}

/* Makes the counts true to the contacts, where the reports that would have done so are lost. */
void recount_touches(World *world)
{
    EACH(touch, world->touches) {
        touch->count = 0;
    }
    count_touching_contacts(world, &world->contacts);
    count_touching_contacts(world, &world->resting);
    world->events.absent_count = world->touches.count;
}
