/* A kinematic body would drive a crate through a wall. So dynamic bodies block a character, and it gives them the speed
 * that it needs before it walks on. Each member of a convoy is pushed directly, so that no light body has to pass on
 * the force for a heavy one. A member of mass m and speed v, which should have the speed u, gets the impulse
 *
 *     m (u - d - v + r dt),
 *
 * where r is the deceleration that held it back in the last step, and d is the least lag that the character's strength
 * affords. The part u - d - v is given at once, as far as there is room, so that the character can follow in this same
 * step. The rest is a force. To stop a body that comes at the character costs nothing, since the solver would do that
 * anyway. So against the motion of a deck that carries them both, speeds count from the deck's. */
#include "characters/pushing.h"
#include "dynamics/joints.h"

INLINE const BodyRow *row_in(const Pusher *pusher, int slot)
{
    return &pusher->stride->world->bodies[slot];
}

static double speed_along(const Pusher *pusher, int slot, Vec direction)
{
    return dot(sub(row_in(pusher, slot)->velocity, pusher->frame), direction);
}

/* A member's speed in a convoy that lags behind the wanted one. */
static double target_of(const ConvoyMember *member, double lag)
{
    return most(member->wanted - lag, least(member->wanted, 0));
}

/* The speed that it must be given to keep to that target. */
static double gain_of(const ConvoyMember *member, double lag, double dt)
{
    return most(target_of(member, lag) - member->speed + member->resistance * dt, 0);
}

static CharacterContactRow *push_of(const Pusher *pusher, int slot)
{
    EACH(push, pusher->stride->world->cast.pushes) {
        if (push->other == slot) {
            return push;
        }
    }
    return NULL;
}

/* A push that does nothing yet. Its place is where the body would be after the step if it did not give way. */
static CharacterContactRow new_push(const Pusher *pusher, int slot, Vec direction)
{
    const BodyRow *body = row_in(pusher, slot);
    return (CharacterContactRow){
        .other_id = body->id,
        .other = slot,
        .kind = SHOVED,
        .normal = direction,
        .place = dot(centre_of(body), direction) + dot(pusher->frame, direction) * pusher->stride->dt,
    };
}

/* The deceleration that a body has met with since a push. Lost speed shows it best. But a game may have set the
 * velocity since, so only what lost travel bears out counts. */
static double resistance_since(const Pusher *pusher, int slot, const CharacterContactRow *last)
{
    const Stride *stride = pusher->stride;
    double dt = stride->dt;
    double travel = dot(centre_of(row_in(pusher, slot)), last->normal) - last->place;
    double by_speed = last->acceleration + (last->speed - speed_along(pusher, slot, last->normal)) / dt;
    double by_travel = last->acceleration + 2 * (last->speed * dt - travel) / (dt * dt);
    double resistance = least(by_speed, 2 * by_travel);
    if (last->speed > 0) { /* The character followed it, and the solver may have pushed too. */
        resistance += impulse_between(stride->world, stride->actor->slot, slot) / (row_in(pusher, slot)->mass * dt);
    }
    return most(resistance, fabs(travel) < STALLED_PUSH * stride->unit * dt ? last->resistance : 0);
}

/* Gives a member its `speed` and its `resistance`. */
static void weigh(const Pusher *pusher, ConvoyMember *member)
{
    const CharacterContactRow *last = last_push_of(pusher->stride, member->slot);
    Vec pull = pull_on(pusher->stride->world->settings, row_in(pusher, member->slot));
    member->speed = most(speed_along(pusher, member->slot, member->direction), least(member->wanted, 0));
    if (push_of(pusher, member->slot)) {
        member->resistance = 0; /* An earlier convoy has seen to it. */
    } else if (last && last->acceleration + last->speed > 0 && dot(last->normal, member->direction) > ALIKE_FACING) {
        member->resistance = resistance_since(pusher, member->slot, last);
    } else {
        member->resistance = most(-dot(pull, member->direction), 0);
    }
}

static void give_impulse(Pusher *pusher, ConvoyMember member, double lag, double scale)
{
    World *world = pusher->stride->world;
    const BodyRow *body = row_in(pusher, member.slot);
    double dt = pusher->stride->dt;
    double figure_mass = has_joints(world, member.slot) ? mass_with_figure(world, member.slot) : body->mass;
    double most_resistance = MOST_RESISTANCE * pusher->stride->unit * figure_mass / body->mass;
    double target = target_of(&member, lag), gain = gain_of(&member, lag, dt) * scale;
    double kick = least(most(least(target, member.possible) - member.speed, 0), gain);
    double acceleration = least(gain - kick, most(target - member.speed - kick, 0) + most_resistance * dt) / dt;
    double change = member.speed + kick - speed_along(pusher, member.slot, member.direction);
    if (change != 0) {
        give_velocity(world, member.slot, add(body->velocity, times(member.direction, change)));
        forget_neighbours(&pusher->stride->seeker);
    }
    if (acceleration != 0) {
        press_on(world, member.slot, times(member.direction, body->mass * acceleration), 0);
    }
    pusher->impulse_left = most(pusher->impulse_left - body->mass * (kick + acceleration * dt), 0);
    if (!push_of(pusher, member.slot)) {
        /* A jam is found anew in each step, and says nothing of how the body moves once it is free. */
        int is_jam = member.possible < member.wanted && !has_joints(world, member.slot);
        CharacterContactRow push = new_push(pusher, member.slot, member.direction);
        push.speed = member.speed + kick;
        push.acceleration = acceleration;
        push.resistance = is_jam ? 0 : member.resistance;
        APPEND(world->failed, world->cast.pushes, push);
    }
}

static double cost_of(const Pusher *pusher, double lag)
{
    double cost = 0;
    EACH(member, pusher->stride->world->cast.convoy) {
        cost += row_in(pusher, member->slot)->mass * gain_of(member, lag, pusher->stride->dt);
    }
    return cost;
}

/* Gives the convoy at most an impulse, and returns by how much it falls short of its wanted speed. */
static double drive(Pusher *pusher, double impulse)
{
    Cast *cast = &pusher->stride->world->cast;
    double fastest = 0, total_mass = 0, lag = 0, scale = 1;
    EACH(member, cast->convoy) {
        fastest = most(fastest, member->wanted);
        total_mass += row_in(pusher, member->slot)->mass;
    }
    if (cost_of(pusher, 0) > impulse) {
        double least_cost = cost_of(pusher, fastest), step = fastest;
        lag = fastest;
        scale = least_cost > impulse ? impulse / least_cost : 1;
        for (int i = 0; i < LAG_HALVINGS && least_cost < impulse; i++) {
            step /= 2;
            lag -= cost_of(pusher, lag - step) <= impulse ? step : 0;
        }
    }
    EACH(member, cast->convoy) {
        ConvoyMember given = *member;
        if (lag > 0 && row_in(pusher, member->slot)->mass < SLIGHT_SHARE * total_mass) {
            given.speed = least(given.speed, target_of(member, lag));
        }
        give_impulse(pusher, given, lag, scale);
    }
    return lag;
}

/* A body that floats counts with the weight that it would have, or a jump would hang under an airship. */
static int cannot_lift_convoy(const Pusher *pusher)
{
    const Stride *stride = pusher->stride;
    double weight = 0;
    EACH(member, stride->world->cast.convoy) {
        weight += row_in(pusher, member->slot)->mass * most(member->resistance, -dot(stride->pull, member->direction));
    }
    return weight >= stride->strength * (1 - 1e-6);
}

/* Whether a member without room is truly held. A jointed one must first have withstood a push. */
static int is_stuck(const Pusher *pusher, int slot, Vec direction)
{
    if (!has_joints(pusher->stride->world, slot)) {
        return 1;
    }
    const CharacterContactRow *last = last_push_of(pusher->stride, slot);
    return last && last->acceleration > 0 &&
           last->speed + speed_along(pusher, slot, direction) < last->acceleration * pusher->stride->dt / 20;
}

/* Whether a body arrives in this step fast enough for an impact, which is the solver's to settle. */
static int is_thrown(const Pusher *pusher, const Obstacle *obstacle)
{
    const Stride *stride = pusher->stride;
    double closing = speed_along(pusher, slot_of(obstacle), obstacle->normal);
    return !last_push_of(stride, slot_of(obstacle)) && closing > stride->world->settings->bounce_speed &&
           obstacle->gap + closing * stride->dt > 2 * stride->skin;
}

/* Pushes one body, and all that is beyond it, with at most an impulse. */
static void push_convoy(Pusher *pusher, const Obstacle *obstacle, Vec goal, double impulse)
{
    Stride *stride = pusher->stride;
    World *world = stride->world;
    int slot = slot_of(obstacle);
    Vec direction = negated(obstacle->normal), frame = pusher->frame;
    double overlap = dot(sub(goal, stride->position), direction) + stride->skin - obstacle->gap;
    double wanted = speed_to_clear(stride, obstacle, overlap, dot(sub(stride->velocity, frame), direction), frame);
    double before = speed_along(pusher, slot, direction);
    Convoy convoy;
    start_convoy(&convoy, stride, frame, /* trusts_joints */ 1);
    double possible = add_to_convoy(&convoy, slot, direction, wanted);
    EACH(member, world->cast.convoy) {
        weigh(pusher, member);
    }
    double lag = drive(pusher, impulse);
    if (cannot_lift_convoy(pusher) || (possible < wanted / 2 && is_stuck(pusher, slot, direction))) {
        APPEND(world->failed, world->cast.too_heavy, slot);
    }
    double sure = world->cast.convoy.count > 1 ? least(possible, wanted - lag) : possible;
    if (sure < wanted && most(before, speed_along(pusher, slot, direction)) > sure + STALLED_PUSH * stride->unit) {
        double room = obstacle->gap - stride->skin + (sure - before) * stride->dt;
        PushLimit limit = {.direction = direction, .furthest = dot(stride->position, direction) + room};
        APPEND(world->failed, world->cast.limits, limit);
    }
}

static int is_lighter(const World *world, const Obstacle *a, const Obstacle *b)
{
    const BodyRow *body_a = body_of(world, a), *body_b = body_of(world, b);
    return body_a->mass != body_b->mass ? body_a->mass < body_b->mass : body_a->id < body_b->id;
}

/* Pushes what keeps the character from getting to its goal, the lightest first. */
void push_aside(Pusher *pusher, Obstacles *obstacles, Vec goal)
{
    World *world = pusher->stride->world;
    Vec deck = pusher->stride->deck;
    for (int i = 1; i < obstacles->count; i++) {
        for (int j = i; j && is_lighter(world, &obstacles->items[j], &obstacles->items[j - 1]); j--) {
            SWAP(obstacles->items[j], obstacles->items[j - 1]);
        }
    }
    for (int i = 0; i < obstacles->count; i++) {
        const Obstacle *obstacle = &obstacles->items[i];
        int slot = slot_of(obstacle);
        Vec direction = negated(obstacle->normal);
        APPEND(world->failed, world->cast.fronts, slot);
        pusher->frame = dot(deck, direction) < PUSH_GLANCING * length_of(deck) ? deck : vec(0, 0);
        if (!is_thrown(pusher, obstacle)) {
            push_convoy(pusher, obstacle, goal, pusher->impulse_left / (obstacles->count - i));
        } else if (push_of(pusher, slot)) {
            *push_of(pusher, slot) = new_push(pusher, slot, direction);
        } else {
            APPEND(world->failed, world->cast.pushes, new_push(pusher, slot, direction));
        }
    }
}
