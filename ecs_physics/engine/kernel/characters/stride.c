/* One step of one character, from top to bottom. It leaves the character's row as it will be after the step. */
#include "characters/pushing.h"

static void start_stride(Stride *stride, World *world, Actor *actor)
{
    Cast *cast = &world->cast;
    CharacterRow *row = &world->characters.items[actor->index];
    BodyRow *body = &world->bodies[actor->slot];
    double unit = world->settings->unit;
    stride->world = world;
    stride->actor = actor;
    stride->row = row;
    stride->last = &cast->old_characters.items[actor->index];
    stride->body = body;
    start_seeker(&stride->seeker, world, actor->collider, pose_ahead(body, cast->dt).rotation, &cast->neighbours);
    stride->seeker.pins = &cast->pins;
    stride->dt = cast->dt;
    stride->unit = unit;
    stride->skin = stride->seeker.skin;
    stride->flattest = flattest_for(row);
    stride->step_height = or_default(row->step_height, DEFAULT_STEP_HEIGHT, unit);
    stride->snap = most(or_default(row->snap, DEFAULT_SNAP, unit), 1.5 * stride->skin) + stride->skin / 2;
    stride->strength = or_default(row->push_force, DEFAULT_PUSH_FORCE, unit);
    stride->up = row->up;
    stride->pull = is_zero(row->up) ? vec(0, 0) : pull_on(world->settings, body);
    stride->old_ground = actor->ground;
    stride->carry = actor->carry;
    stride->was_pushing = old_contact(stride, NULL, SHOVED) != NULL;
    stride->restraint = vec(0, 0);
    stride->first_tether = cast->tethers.count;
    stride->most_height = INFINITY;
    stride->borne_mass = 0;
    stride->position = body->position;
    stride->ground.collider = NULL;
    stride->blockers = &cast->blockers;
    stride->touched = &cast->touched;
    stride->flies = 0;
    stride->is_crushed = 0;
    cast->blockers.count = 0;
    cast->pushes.count = 0;
    cast->pins.count = 0;
    if (!is_teleported(row, body, unit)) {
        EACH_OLD_CONTACT(pin, stride, PINNED)
        {
            APPEND(world->failed, cast->pins, *pin);
        }
    }
}

/* Has one search serve all the sweeps of a usual step. */
static void guess_region(Stride *stride)
{
    const CharacterRow *row = stride->row;
    Vec own = add(add(row->move, row->carried), add(row->knock, times(stride->up, row->rise)));
    Box box = box_swept(stride->seeker.likely, add(stride->carry, times(own, stride->dt)));
    Vec down = times(stride->up, stride->old_ground != NO_BODY ? -least(stride->snap, stride->unit) : 0);
    stride->seeker.likely = box_grown(box_swept(box, down), 4 * stride->skin);
}

/* The velocity of what it stands on or, in the air, what it has kept of that. */
static Vec platform_velocity(const Stride *stride)
{
    const CharacterRow *row = stride->row;
    if (stride->old_ground == NO_BODY) {
        int was_taken_off = slot_if_alive(stride->world, row->ground_slot, row->ground_id) != NO_BODY;
        return was_taken_off || !has_weight(stride) ? vec(0, 0) : row->inherited;
    }
    if (!row->inherit || !has_weight(stride)) {
        return vec(0, 0);
    }
    const BodyRow *ground = &stride->world->bodies[stride->old_ground];
    return is_debris(stride->world, stride->old_ground) ? ground->velocity
                                                        : add(point_velocity(ground, row->foot), row->belt);
}

static int is_one_way_obstacle(Stride *stride, const Obstacle *obstacle, Vec move)
{
    return is_one_way(obstacle);
}

/* Once it is a little way into a one-way platform, that no longer holds it. */
static void drop_through(Stride *stride)
{
    if (!go(stride, times(stride->up, -5 * stride->skin), is_one_way_obstacle).collider) {
        stride->old_ground = NO_BODY;
        if (!stride->row->inherit) {
            stride->row->rise = least(stride->row->rise, dot(stride->carry, stride->up) / stride->dt);
        }
    }
}

/* Rises or falls by a height, of which its walk may have gained some on a slope. */
static void fly(Stride *stride, double height, double gained)
{
    if (height > 0) {
        stride->flies = rise(stride, most(height - most(gained, 0), 0));
    } else {
        fall(stride, -height);
        stride->flies = !is_grounded(stride);
    }
}

/* Walks or flies for a step, and sets the stride's `velocity`. Returns the move that it would have made in the open. */
static Vec walk_once(Stride *stride, int pushes)
{
    double dt = stride->dt;
    Vec up = stride->up, start = stride->position, wanted = wanted_velocity(stride);
    if (!has_weight(stride)) {
        slide(stride, times(wanted, dt), NULL);
        if (!is_zero(up) && dot(wanted, up) <= NEGLIGIBLE * length_of(wanted)) {
            keep_to_ground(stride, stride->skin);
        }
        stride->velocity = add(wanted, over(stride->carry, dt));
        return times(wanted, dt);
    }
    Vec floor = floor_to_walk_on(stride), sideways = across(wanted, up), drift = across(stride->drift, up);
    if (pushes && dot(drift, sub(sideways, drift)) < 0) {
        walk(stride, times(drift, dt), floor); /* Or it would stand firm against a crate that the same belt brings. */
        walk(stride, times(sub(sideways, drift), dt), floor);
    } else if (!is_zero(sideways)) {
        walk(stride, times(sideways, dt), floor);
    }
    if (!is_zero(floor) && !is_grounded(stride)) {
        keep_to_ground(stride, stride->snap);
    }
    Vec along = along_floor(stride, sideways, floor);
    Vec own = add(along, times(up, most(rising_speed(stride), -stride->row->max_fall)));
    stride->velocity = add(own, over(stride->carry, dt));
    stride->flies = 0;
    if (is_grounded(stride)) {
        return times(along, dt);
    }
    double height = flight_height(stride);
    fly(stride, height, upward_part(sub(stride->position, start), up));
    return add(times(along, dt), times(up, is_zero(floor) ? height : 0));
}

static int heads_into(const Stride *stride, const Obstacle *obstacle)
{
    double by_deck = dot(stride->deck, obstacle->normal) - NEGLIGIBLE * stride->unit;
    return dot(stride->velocity, obstacle->normal) < most(by_deck, 0);
}

/* Adds to `touched` the bodies that it has set going and that run a little ahead, which does not end their contact. */
static void feel_ahead(Stride *stride)
{
    Obstacles *ahead = &stride->world->cast.near;
    double near = 2 * stride->skin;
    double speed = most(length_of(stride->velocity), length_of(sub(stride->velocity, stride->deck)));
    list_near(&stride->seeker, stride->position, near + speed * stride->dt, ahead, NULL);
    EACH(obstacle, *ahead) {
        if (obstacle->gap > near && last_push_of(stride, slot_of(obstacle)) && heads_into(stride, obstacle)) {
            APPEND(stride->world->failed, *stride->touched, *obstacle);
        }
    }
}

static int has_body(const Obstacles *obstacles, int slot)
{
    EACH(obstacle, *obstacles) {
        if (slot_of(obstacle) == slot) {
            return 1;
        }
    }
    return 0;
}

/* Adds a dynamic body that it heads into to those that it has yet to push. Its ground counts only where that blocks it.
 */
static void note_if_in_way(Stride *stride, Obstacle obstacle)
{
    Cast *cast = &stride->world->cast;
    int slot = slot_of(&obstacle);
    if (!is_loose(&obstacle) || !heads_into(stride, &obstacle) || has_body(&cast->loose, slot)) {
        return;
    }
    int is_underfoot =
        has_body(stride->blockers, slot) ? is_floor(stride, obstacle.normal) : stands_on(stride, &obstacle);
    if (!is_underfoot && !is_listed(&cast->fronts, slot)) {
        APPEND(stride->world->failed, cast->loose, obstacle);
    }
}

static void list_loose_in_way(Stride *stride)
{
    stride->world->cast.loose.count = 0;
    EACH(obstacle, *stride->touched) {
        note_if_in_way(stride, *obstacle);
    }
    EACH(blocker, *stride->blockers) {
        Obstacle at_hand = *blocker;
        at_hand.gap = stride->skin; /* A sweep gives the gap at its own start. */
        note_if_in_way(stride, at_hand);
    }
}

/* Stays out of bodies that will be stopped in this step, and goes on rising under a load that it can lift. */
static void keep_behind(Stride *stride, Vec start)
{
    Cast *cast = &stride->world->cast;
    EACH(limit, cast->limits) {
        double excess = dot(stride->position, limit->direction) - limit->furthest;
        double advance = dot(sub(stride->position, start), limit->direction);
        if (excess > 0 && advance > 0) {
            go(stride, times(sub(start, stride->position), least(excess / advance, 1)), NULL);
        }
    }
    Obstacles *blockers = stride->blockers;
    if (!has_weight(stride) || stride->flies || is_grounded(stride) || !blockers->count) {
        return;
    }
    Obstacle overhead = blockers->items[blockers->count - 1];
    if (is_loose(&overhead) && !is_listed(&cast->too_heavy, slot_of(&overhead))) {
        int kept = 0;
        EACH(blocker, *blockers) {
            if (slot_of(blocker) != slot_of(&overhead) || !is_ceiling(stride, blocker->normal)) {
                blockers->items[kept++] = *blocker;
            }
        }
        blockers->count = kept;
        stride->flies = 1;
    }
}

static void walk_and_push(Stride *stride)
{
    Cast *cast = &stride->world->cast;
    Vec start = stride->position;
    Pusher pusher = {.stride = stride, .impulse_left = stride->strength * stride->dt};
    cast->fronts.count = 0;
    cast->too_heavy.count = 0;
    cast->limits.count = 0;
    for (int attempt = 0;; attempt++) {
        int pushes = stride->was_pushing || attempt;
        Vec move = walk_once(stride, pushes);
        feel_around(stride);
        if (stride->was_pushing) {
            feel_ahead(stride);
        }
        list_loose_in_way(stride);
        if (!cast->loose.count || attempt == MOST_PUSHES) {
            break;
        }
        push_aside(&pusher, &cast->loose, add(start, move));
        if (!stride->blockers->count && (pushes || is_zero(stride->drift))) {
            break;
        }
        stride->position = start;
        stride->ground.collider = NULL;
        stride->blockers->count = 0;
    }
    if (cast->fronts.count) {
        keep_behind(stride, start);
    }
}

static void note_walls(Stride *stride)
{
    CharacterRow *row = stride->row;
    row->wall_normal = vec(0, 0);
    row->on_ceiling = 0;
    EACH(blocker, *stride->blockers) {
        if (is_ceiling(stride, blocker->normal)) {
            row->on_ceiling = 1;
        } else if (!is_floor(stride, blocker->normal)) {
            row->wall_normal = blocker->normal;
        }
    }
    EACH(obstacle, *stride->touched) {
        if (is_zero(row->wall_normal) && dot(obstacle->normal, stride->last->wall_normal) > SAME_PUSH) {
            row->wall_normal = obstacle->normal;
        }
    }
}

/* `platform` is the velocity that it inherits, or has inherited. */
static void note_ground(Stride *stride, Vec platform)
{
    CharacterRow *row = stride->row;
    const Obstacle *ground = &stride->ground;
    if (!is_grounded(stride)) {
        row->ground_id = 0;
        row->ground_slot = 0;
        row->ground_normal = vec(0, 0);
        row->foot = vec(0, 0);
        row->belt = vec(0, 0);
        row->deck = vec(0, 0);
        row->inherited = stride->actor->ground != NO_BODY ? platform : row->inherited;
        return;
    }
    int is_same = slot_of(ground) == stride->actor->ground;
    row->ground_id = body_of(stride->world, ground)->id;
    row->ground_slot = slot_of(ground);
    row->ground_normal = ground->normal;
    row->foot = ground->point;
    row->belt = belt_of(body_of(stride->world, ground), ground->collider->piece, ground->normal);
    row->deck = is_same ? stride->deck : vec(0, 0);
    row->inherited = row->inherit && is_same ? platform : vec(0, 0);
}

void take_stride(Stride *stride, World *world, Actor *actor)
{
    start_stride(stride, world, actor);
    CharacterRow *row = stride->row;
    if (!start_flight(stride)) {
        actor->has_run_away = 1;
        return;
    }
    Vec platform = platform_velocity(stride);
    int has_ground = actor->ground != NO_BODY;
    if (has_ground && !is_zero(platform) && row->rise + upward_part(row->knock, stride->up) > 0) {
        stride->carry =
            times(sub(platform, row->belt), stride->dt); /* It leaves a turning platform along the tangent. */
    }
    row->inherited = has_ground ? vec(0, 0) : platform;
    guess_region(stride);
    if (!is_zero(row->inherited)) {
        foresee_wall(stride);
    }
    ride_and_get_free(stride);
    if (row->drops && has_ground) {
        drop_through(stride);
    }

    stride->drift = stride->old_ground != NO_BODY ? row->belt : row->inherited;
    stride->deck = add(over(stride->carry, stride->dt), stride->drift);
    approach_move(stride);
    pull_on_tethers(stride);
    make_room_for_riders(stride);
    walk_and_push(stride);
    end_flight(stride);
    if (!is_zero(row->inherited)) {
        meet_platforms(stride);
    }
    check_crushing(stride);
    if (stride->touched->count > 1) {
        choose_ground(stride);
    }

    settle_tethers(stride);
    fade_momentum(stride);
    note_walls(stride);
    note_ground(stride, platform);
    row->position = stride->position;
    row->crushed = stride->is_crushed;
    actor->is_buried = stride->seeker.is_buried;
    row->is_buried = actor->is_buried;
    row->drops = 0;
    row->is_thrown = 0;
}
