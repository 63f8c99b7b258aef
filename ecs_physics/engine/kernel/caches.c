/* Keeps a world's caches true to its tables. Python says which bodies it has changed, and the work is done when a step
 * or a query needs it. */
#include "colliders.h"
#include "collision/broadphase.h"
#include "collision/materials.h"

#define USUAL_SUBSTEPS 8 /* For a guess at the next step's length, which only sizes the fat boxes. */

/* Has `update_caches` take up a body's row. */
void outdate_body(World *world, int slot)
{
    ASSERT(slot >= 0 && slot < world->slot_count);
    if (!world->notes.items[slot].outdated) {
        PUSH(world->outdated, slot);
    }
    world->notes.items[slot].outdated = 1;
}

/* The bits of a body's status that follow from its row alone. */
static uint32_t status_from_row(const BodyRow *body)
{
    uint32_t status = 0;
    int is_present = body->id && !body->disabled;
    if (is_present && body->motion == KINEMATIC) {
        status |= ACTIVE;
    }
    if (is_present && body->motion == DYNAMIC) {
        status |= body->next_sleeper == NO_BODY ? ACTIVE | MOVABLE : ASLEEP;
    }
    if (body->bullet) {
        status |= BULLET;
    }
    if (body->effort_level) {
        status |= RAISED;
    }
    if (body->motion == DYNAMIC && (body->linear_damping != 0 || body->angular_damping != 0)) {
        status |= DAMPED;
    }
    return status;
}

static void add_to_active(World *world, int slot)
{
    world->notes.items[slot].active_at = world->active.count;
    PUSH(world->active, slot);
}

static void remove_from_active(World *world, int slot)
{
    int place = world->notes.items[slot].active_at;
    ASSERT(place < world->active.count && world->active.items[place] == slot);
    world->active.count--;
    int last = world->active.items[world->active.count];
    world->active.items[place] = last;
    world->notes.items[last].active_at = place;
}

/* Takes up a change of a body's life, motion type or sleep. Only active bodies have pairs and active contacts. */
void update_status(World *world, int slot)
{
    ASSERT(slot >= 0 && slot < world->slot_count);
    uint32_t before = world->status.items[slot];
    uint32_t after = (before & (JOINTED | LIVELY | CROSSES | WATCHING)) | status_from_row(&world->bodies[slot]);
    uint32_t changed = before ^ after;
    world->status.items[slot] = after;
    if (changed & ASLEEP) {
        world->sleep.count += after & ASLEEP ? 1 : -1;
        world->sleep.is_partition_outdated = 1;
        ASSERT(world->sleep.count >= 0);
    }
    if (changed & ACTIVE) {
        if (after & ACTIVE) {
            add_to_active(world, slot);
        } else {
            remove_from_active(world, slot);
        }
        unpair_body(world, slot);
    }
}

/* Copies a body's row into the arrays that a step works on. */
void load_body(World *world, int slot)
{
    const BodyRow *body = &world->bodies[slot];
    Frame *frame = &world->frames.items[slot];
    Twist velocity = twist(body->velocity, body->spin);
    Twist none = {0};
    frame->pose = (Pose){.point = to_world(pose_of(body), body->centre), .rotation = body->rotation};
    frame->inverse_mass = body->inverse_mass;
    frame->inverse_moment = body->inverse_moment;
    world->motions.items[slot] = (Motion){.velocity = velocity, .shift = none};
    world->caches.items[slot].lookahead = 0;
    world->starts.items[slot] = (Start){
        .velocity = velocity,
        .acceleration = none,
        .position = body->position,
        .centre = frame->pose.point,
        .rotation = body->rotation,
        .angle = body->angle,
        .span = 1,
    };
}

/* The field of a body's notes that has this offset. */
static int *place_in_notes(World *world, int slot, size_t offset)
{
    return (int *)((char *)&world->notes.items[slot] + offset);
}

/* Keeps a body in a list or out of it. Its notes have its place at `offset`, counted from 1, or 0 if it is out. */
static void set_membership(World *world, Ints *list, size_t offset, int slot, int belongs)
{
    int *place = place_in_notes(world, slot, offset);
    ASSERT(!*place || (*place <= list->count && list->items[*place - 1] == slot));
    if (belongs && !*place) {
        PUSH(*list, slot);
        *place = list->count;
    } else if (*place && !belongs) {
        list->count--;
        int last = list->items[list->count];
        list->items[*place - 1] = last;
        *place_in_notes(world, last, offset) = *place;
        *place = 0;
    }
}

/* The bits of a body's status that follow from its pieces: CROSSES and LIVELY. */
static uint32_t status_from_pieces(World *world, int slot)
{
    const BodyRow *body = &world->bodies[slot];
    BodyCache *cache = &world->caches.items[slot];
    uint32_t status = body->bullet && body->motion == KINEMATIC ? CROSSES : 0;
    for (int i = 0; i < cache->collider_count; i++) {
        const PieceRow *piece = world->colliders.items[colliders_of(cache)[i]].piece;
        world->rolling.is_used |= piece->rolling_resistance > 0;
        if (piece->sensor) {
            status |= CROSSES;
        } else if (piece->restitution >= LIVELY_RESTITUTION || is_lively_layer(world, body->layer)) {
            status |= LIVELY;
        }
    }
    return status;
}

static int has_field(World *world, int slot)
{
    BodyCache *cache = &world->caches.items[slot];
    for (int i = 0; i < cache->collider_count; i++) {
        if (world->colliders.items[colliders_of(cache)[i]].piece->field) {
            return 1;
        }
    }
    return 0;
}

/* Takes up what kinds of piece a body has, and whether it is a mover. A *watcher* is a static body with a sensor. */
static void update_kinds(World *world, int slot)
{
    const BodyRow *body = &world->bodies[slot];
    uint32_t *status = &world->status.items[slot];
    uint32_t kinds = status_from_pieces(world, slot);
    int is_mover = body->id && body->motion != STATIC;
    int is_watcher = kinds & CROSSES && body->motion == STATIC;
    world->sweeps.crosser_count += !!(kinds & CROSSES) - !!(*status & CROSSES);
    /* A static sensor that has gone may have had contacts with sleepers. */
    world->sleep.is_partition_outdated |= world->notes.items[slot].watcher_at && world->resting.count;
    uint32_t cleared = is_watcher ? LIVELY | CROSSES : LIVELY | CROSSES | WATCHING;
    *status = (*status & ~cleared) | kinds;
    set_membership(world, &world->movers, offsetof(BodyNotes, mover_at), slot, is_mover);
    set_membership(world, &world->sleep.watchers, offsetof(BodyNotes, watcher_at), slot, is_watcher);
    if (kinds & CROSSES || world->notes.items[slot].field_at) {
        int is_field = has_field(world, slot);
        world->fields.are_outdated |= is_field || world->notes.items[slot].field_at;
        set_membership(world, &world->fields.bodies, offsetof(BodyNotes, field_at), slot, is_field);
    }
}

/* Works out how far a body reaches and how thin it is. Only a body that moves needs that. */
static void measure_body(World *world, int slot)
{
    const BodyRow *body = &world->bodies[slot];
    BodyCache *cache = &world->caches.items[slot];
    Frame *frame = &world->frames.items[slot];
    frame->reach = 0;
    frame->inner_radius = INFINITY;
    if (body->motion == STATIC) {
        return;
    }
    for (int i = 0; i < cache->collider_count; i++) {
        const PieceRow *piece = world->colliders.items[colliders_of(cache)[i]].piece;
        frame->reach = most(frame->reach, reach_from(piece, body->centre));
        if (!piece->sensor) {
            frame->inner_radius = least(frame->inner_radius, thickness_of(piece, world->settings->unit));
        }
    }
}

/* Works out anew all that is cached of a body. A static body's boxes are always fitted, since no step will do that. */
static void update_body(World *world, int slot, int with_boxes)
{
    ASSERT(world->notes.items[slot].outdated);
    world->notes.items[slot].outdated = 0;
    update_kinds(world, slot);
    update_status(world, slot);
    load_body(world, slot);
    measure_body(world, slot);
    world->queries.moving.has_changed = 1;
    if (world->bodies[slot].motion == STATIC) {
        world->queries.still.has_changed |= world->caches.items[slot].collider_count > 0;
        world->queries.terrain.may_have_moved |= is_terrain(world, &world->caches.items[slot]);
        fit_boxes(world, slot, 0);
    } else if (with_boxes || world->notes.items[slot].field_at) {
        fit_boxes(world, slot, world->settings->last_substep * USUAL_SUBSTEPS);
    }
}

void update_caches(World *world)
{
    EACH(slot, world->outdated) {
        update_body(world, *slot, 1);
    }
    world->outdated.count = 0;
}

/* Only for when a step follows at once. That fits the boxes of the bodies that it moves, and reads none before then
 * unless a body was disturbed or may sleep, or there are characters. */
void update_caches_for_step(World *world)
{
    const WorldRow *settings = world->settings;
    int with_boxes = settings->sleep || settings->disturbed_at == settings->tick || world->characters.count;
    EACH(slot, world->outdated) {
        update_body(world, *slot, with_boxes);
    }
    world->outdated.count = 0;
}

/* After the contacts and the touches have been replaced. */
void take_up_contacts(World *world)
{
    world->events.absent_count = world->touches.count;
    world->sleep.is_partition_outdated = world->resting.count || world->settings->sleep;
    world->queries.is_listed = 0;
}
