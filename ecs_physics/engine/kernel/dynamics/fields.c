/* A field gives a body an acceleration that depends on where the body is. It is held through an engine step, so that
 * contacts and joints meet it in every substep just as they meet the world's gravity.
 *
 * It is sampled where the body's velocity would take it in half of that step. The step is then Verlet's method, which
 * adds no energy, so an orbit stays round. The direct solver moves a body by the velocity at the end of each solve,
 * which is half a solve ahead, so a jointed body is sampled that much sooner. A step across the edge of a field is
 * sampled in slices.
 *
 * Fields do not go by the sensors' contacts. Those would show a fluid to a body only once it was deep inside. */
#include "dynamics/fields.h"

#include "collision/broadphase.h"
#include "dynamics/effort.h"
#include "dynamics/fluids.h"
#include "dynamics/integration.h"
#include "dynamics/overlap.h"
#include "dynamics/sleep.h"
#include "dynamics/slices.h"

#define FEW_FIELDS 48 /* To go through so few pieces is quicker than to search the trees. */

static void list_fields(World *world)
{
    Fields *fields = &world->fields;
    int *slots = fields->bodies.items;
    fields->colliders.count = 0;
    /* Insertion sort, as the bodies are nearly always in order already. */
    for (int i = 1; i < fields->bodies.count; i++) {
        for (int j = i; j > 0 && world->bodies[slots[j - 1]].id > world->bodies[slots[j]].id; j--) {
            SWAP(world->notes.items[slots[j]].field_at, world->notes.items[slots[j - 1]].field_at);
            SWAP(slots[j], slots[j - 1]);
        }
    }
    EACH(slot, fields->bodies) {
        BodyCache *cache = &world->caches.items[*slot];
        for (int i = 0; i < cache->collider_count; i++) {
            if (world->colliders.items[colliders_of(cache)[i]].piece->field) {
                APPEND(world->failed, fields->colliders, colliders_of(cache)[i]);
            }
        }
    }
    (void)RESERVE(world->failed, fields->near, fields->colliders.count);
    fields->are_outdated = world->failed != 0;
}

static int senses(const World *world, const Collider *field, const Collider *other)
{
    return (!other->piece->sensor || field->piece->sensor == SENSES_SENSORS) && may_collide(world, field, other);
}

static int senses_body(World *world, const Collider *field, int slot)
{
    BodyCache *cache = &world->caches.items[slot];
    for (int i = 0; i < cache->collider_count; i++) {
        if (senses(world, field, &world->colliders.items[colliders_of(cache)[i]])) {
            return 1;
        }
    }
    return 0;
}

/* A speed that no point of a field exceeds on account of its spin. */
static double whirl_of(const World *world, const Collider *field)
{
    return fabs(world->bodies[field->body].spin) * (frame_of(world, field->body)->reach + field->piece->radius);
}

/* The box of all the places that a field passes in some time. */
INLINE Box box_ahead(const World *world, int index, double time)
{
    const Collider *field = &world->colliders.items[index];
    Box box = world->boxes.items[index];
    if (field->motion == STATIC) {
        return box;
    }
    return box_swept(box_grown(box, whirl_of(world, field) * time), times(world->bodies[field->body].velocity, time));
}

/* It widens a search of the trees, with room for rounding. */
static void find_top_speed(World *world)
{
    Fields *fields = &world->fields;
    fields->top_speed = 0;
    EACH(slot, fields->bodies) {
        BodyCache *cache = &world->caches.items[*slot];
        for (int i = 0; world->bodies[*slot].motion != STATIC && i < cache->collider_count; i++) {
            double whirl = whirl_of(world, &world->colliders.items[colliders_of(cache)[i]]);
            fields->top_speed = most(fields->top_speed, 2 * (length_of(world->bodies[*slot].velocity) + whirl));
        }
    }
}

/* Lists in `near` the fields that sense a body, and whose boxes it can reach in some time. The fields move on for
 * `field_time`, which needs `top_speed` unless it is 0. */
static void find_near_fields(World *world, int slot, double time, double field_time)
{
    Fields *fields = &world->fields;
    BodyCache *cache = &world->caches.items[slot];
    double radius = 0;
    for (int i = 0; i < cache->collider_count; i++) {
        radius = most(radius, world->colliders.items[colliders_of(cache)[i]].piece->radius);
    }
    const Frame *frame = frame_of(world, slot);
    fields->extent = frame->reach + radius;
    Box box =
        box_swept(box_grown(box_at(frame->pose.point), fields->extent), times(world->bodies[slot].velocity, time));
    const Ints *candidates = &fields->colliders;
    if (candidates->count > FEW_FIELDS) {
        find_colliders(world, EVERY_TREE, box_grown(box, fields->top_speed * field_time), NO_FILTER);
        candidates = &world->found;
    }
    fields->near.count = 0;
    EACH(index, *candidates) {
        const Collider *field = &world->colliders.items[*index];
        if (field->piece->field && boxes_meet(box_ahead(world, *index, field_time), box) &&
            senses_body(world, field, slot)) {
            PUSH(fields->near, *index);
        }
    }
}

/* Whether a field's body has just come, been changed or been moved, or is moving. */
static int stirs(const World *world, int slot)
{
    const BodyRow *body = &world->bodies[slot];
    int moves = is_active(world, slot) && (!is_zero(body->velocity) || body->spin != 0);
    return body->disturbed_at == world->settings->tick || (moves && (body->motion == KINEMATIC || body->idle == 0));
}

static int is_any_near_stirring(const World *world)
{
    EACH(index, world->fields.near) {
        if (stirs(world, world->colliders.items[*index].body)) {
            return 1;
        }
    }
    return 0;
}

/* Wakes the sleepers near a field that stirs, and those that a field has left. */
static void wake_in_fields(World *world)
{
    int has_changed = world->fields.colliders.count != world->settings->field_count;
    EACH(slot, world->fields.bodies) {
        has_changed |= stirs(world, *slot);
    }
    if (!has_changed) {
        return;
    }
    /* They are all found first, since a field's body may be among them. */
    Ints *woken = &world->sleep.newly_asleep;
    woken->count = 0;
    find_top_speed(world);
    EACH(slot, world->movers) {
        if (is_asleep(world, *slot)) {
            find_near_fields(world, *slot, 0, 1 / world->steps_a_second);
            int count = world->settings->field_count ? world->bodies[*slot].near_fields : 0;
            if (world->fields.near.count != count || is_any_near_stirring(world)) {
                APPEND(world->failed, *woken, *slot);
            }
        }
    }
    EACH(slot, *woken) {
        wake_body(world, *slot);
    }
}

/* Takes up the fields that have come, gone or moved since the last step. */
void update_fields(World *world)
{
    if (world->fields.are_outdated) {
        list_fields(world);
    }
    if (world->sleep.count && !world->failed) {
        wake_in_fields(world);
    }
    if (!world->failed) {
        world->settings->field_count = world->fields.colliders.count;
    }
}

/* The acceleration at a point of a gravity field's frame. Right at the origin the pull fades, or a body that had come
 * to rest there would be thrown from side to side. */
static Vec gravity_at(const FieldRow *field, Vec point, double dt)
{
    double distance = length_of(point);
    if (field->strength == 0 || !(distance > 0)) {
        return field->vector;
    }
    double falling = field->radius > 0 && distance > field->radius ? field->radius / distance : 1;
    double pull = field->strength * falling * falling;
    return sub(field->vector, times(point, pull / most(distance, fabs(pull) * dt * dt / STIFFEST_FIELD)));
}

static int are_equal(const FieldRow *a, const FieldRow *b)
{
    return a->vector.x == b->vector.x && a->vector.y == b->vector.y && a->strength == b->strength &&
           a->radius == b->radius && a->add == b->add;
}

/* Sets a body's `field_gravity` from the fields that are near it. The pieces of one field count once. */
static void find_gravity(World *world, int slot, double lead, double dt)
{
    BodyRow *body = &world->bodies[slot];
    Vec centre = add(frame_of(world, slot)->pose.point, times(body->velocity, lead));
    Vec sum = vec(0, 0);
    int keeps_own = 1;
    const Collider *last = NULL;
    EACH(index, world->fields.near) {
        const Collider *collider = &world->colliders.items[*index];
        if (collider->piece->field != GRAVITY) {
            continue;
        }
        const FieldRow *field = field_of(collider->piece);
        if (last && last->body == collider->body && are_equal(field_of(last->piece), field)) {
            continue;
        }
        Pose pose = origin_ahead(world, collider->body, lead);
        Vec point = to_local(pose, centre);
        if (holds_point(collider->piece, point)) {
            sum = add(sum, turned(gravity_at(field, point, dt), pose.rotation));
            keeps_own &= field->add != 0;
            last = collider;
        }
    }
    body->has_field_gravity = last != NULL;
    body->field_gravity = last && keeps_own ? add(sum, world->settings->gravity) : sum;
}

/* How far into an engine step a body's fields are sampled. */
static double lead_of(const World *world, int slot, double dt)
{
    if (!(status_of(world, slot) & JOINTED)) {
        return dt / 2;
    }
    double solve = ISLAND_STRIDE * world->settings->last_substep / effort_at(level_of(world, slot));
    return most(dt - solve, 0) / 2;
}

/* Flies a body through the `near` fields in slices, as if it were free. Returns the means of what they do, and its
 * path. For each sample the body is put where it would have had to start, at the velocity that it has by then. It has
 * the added inertia of a whole step, since a change of that would add energy. */
static Immersion fly_in_slices(World *world, int slot, Twist own, int count, double dt)
{
    BodyRow *body = &world->bodies[slot];
    const Start *start = &world->starts.items[slot];
    Vec *centre = &world->frames.items[slot].pose.point;
    double slice = dt / count;
    double part = 1. / count;
    Immersion mean = {.before = start->velocity, .after = start->velocity};
    for (int i = 0; i < count; i++) {
        Twist back = twist_plus(mean.shift, mean.after, -(i * slice));
        if (!(fabs(back.linear.x) + fabs(back.linear.y) + fabs(back.angular) + fabs(mean.after.angular) <= RUNAWAY)) {
            break;
        }
        *centre = add(start->centre, back.linear);
        body->angle = start->angle + back.angular;
        body->rotation = back.angular != 0 ? rotation_by(body->angle) : start->rotation;
        body->velocity = mean.after.linear;
        body->spin = mean.after.angular;
        Immersion sample;
        find_gravity(world, slot, (i + 0.5) * slice, dt);
        immerse_or_fall(world, slot, own, (i + 0.5) * slice, dt, &sample);
        Motion path = path_through(&sample, mean.after, slice);
        mean.after = path.velocity;
        mean.shift = twist_plus(mean.shift, path.shift, 1);
        mean.push = twist_plus(mean.push, sample.push, part);
        mean.heave.rate += sample.heave.rate * part;
        mean.turn.rate += sample.turn.rate * part;
        mean.stiffness = most(mean.stiffness, sample.stiffness);
    }
    *centre = start->centre;
    body->angle = start->angle;
    body->rotation = start->rotation;
    body->velocity = start->velocity.linear;
    body->spin = start->velocity.angular;
    return mean;
}

/* Takes a body across the edge of a field, if it meets one. The slices are counted by the mean velocity, which is the
 * same backwards in time, or a float would gain energy at each bob.
 *
 * A body that proves not to be free meets the means of the slices, if its present velocity takes it across too. A light
 * one keeps its single sample, since its added inertia goes with that. */
static void cross_edges(World *world, int slot, Twist own, double lead, double dt)
{
    Start *start = &world->starts.items[slot];
    int count = count_slices(world, slot, add(start->velocity.linear, times(start->acceleration.linear, dt / 2)), dt);
    if (count == 1 || world->failed) {
        return;
    }
    Immersion mean = fly_in_slices(world, slot, own, count, dt);
    find_gravity(world, slot, lead, dt);
    if (!(status_of(world, slot) & IMMERSED)) {
        immerse_or_fall(world, slot, own, lead, dt, add_immersion(world, slot));
    }
    Immersion *immersion = &world->fields.immersions.items[world->fields.places.items[slot]];
    int is_light = most(mean.stiffness, immersion->stiffness) * dt * dt > STIFFEST_FIELD;
    if (!is_light && count_slices(world, slot, start->velocity.linear, dt) > 1) {
        immersion->push = mean.push;
        immersion->heave.rate = mean.heave.rate;
        immersion->turn.rate = mean.turn.rate;
    }
    immersion->is_sliced = 1;
    immersion->before = mean.before;
    immersion->after = mean.after;
    immersion->shift = mean.shift;
    start->acceleration = twist_plus((Twist){0}, twist_plus(mean.after, mean.before, -1), 1 / dt);
}

/* Returns whether a field that is near the body stirs. */
static int apply_to_body(World *world, int slot, double dt)
{
    BodyRow *body = &world->bodies[slot];
    double lead = lead_of(world, slot, dt);
    find_near_fields(world, slot, dt, dt);
    body->near_fields = world->fields.near.count;
    find_gravity(world, slot, lead, dt);
    if (!body->near_fields) {
        return 0;
    }
    if (!(status_of(world, slot) & STARTED)) {
        start_body(world, slot, dt);
    }
    if (!(status_of(world, slot) & RAN_AWAY)) {
        cross_edges(world, slot, accelerate_in_fields(world, slot, lead, dt), lead, dt);
    }
    return world->settings->sleep && is_any_near_stirring(world);
}

/* Starts the bodies that are near fields, with the accelerations that they have there. */
void apply_fields(World *world, double dt)
{
    Ints *stirred = &world->sleep.newly_asleep;
    stirred->count = 0;
    find_top_speed(world);
    EACH(slot, world->active) {
        if (is_movable(world, *slot) && apply_to_body(world, *slot, dt)) {
            APPEND(world->failed, *stirred, *slot);
        }
    }
    EACH(slot, *stirred) {
        world->bodies[*slot].idle = 0;
    }
}

/* Sets a character's `field_gravity` for a step. */
void find_own_gravity(World *world, int slot, double dt)
{
    find_near_fields(world, slot, dt / 2, 0);
    find_gravity(world, slot, dt / 2, dt);
}

/* Finds what the fluids do in a step to a character, as to a free body that cannot turn. Returns 0 if it is in none. */
int immerse_character(World *world, int slot, double mass, Vec velocity, double dt, Immersion *immersion)
{
    BodyRow *body = &world->bodies[slot];
    double inverse_mass = 1 / mass;
    SWAP(body->velocity, velocity);
    SWAP(body->inverse_mass, inverse_mass);
    find_near_fields(world, slot, dt / 2, 0);
    int is_immersed = immerse(world, slot, dt / 2, dt, immersion);
    body->velocity = velocity;
    body->inverse_mass = inverse_mass;
    return is_immersed;
}
