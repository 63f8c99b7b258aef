/* Finds all that has to move when a character pushes one body, and how fast there is room for it to go.
 *
 * The pushed body is swept along its move. Each dynamic body in its way must move too, and is swept in its turn. What
 * cannot move turns the body aside or, if it is met head on, jams it. Bodies are taken not to turn. */
#include "characters/pushing.h"

void start_convoy(Convoy *convoy, Stride *stride, Vec frame, int trusts_joints)
{
    convoy->stride = stride;
    convoy->frame = frame;
    convoy->trusts_joints = trusts_joints;
    convoy->sweep_count = 0;
    convoy->depth = 0;
    stride->world->cast.convoy.count = 0;
}

/* The speed away from a pusher at which a body ends the step `overlap` further off, but no more than `most_speed`. */
double speed_to_clear(const Stride *stride, const Obstacle *obstacle, double overlap, double most_speed, Vec frame)
{
    Vec velocity = sub(body_of(stride->world, obstacle)->velocity, frame);
    return least(overlap / stride->dt - dot(velocity, obstacle->normal), most_speed);
}

/* Adds a body that another would overlap, and returns how much of that overlap it cannot undo. */
static double shortfall_of(Convoy *convoy, const Obstacle *obstacle, double overlap, double most_travel)
{
    double dt = convoy->stride->dt;
    double speed =
        speed_to_clear(convoy->stride, obstacle, overlap - least(obstacle->gap, 0), most_travel / dt, convoy->frame);
    return (speed - add_to_convoy(convoy, slot_of(obstacle), negated(obstacle->normal), speed)) * dt;
}

static int is_pusher(const Convoy *convoy, int slot)
{
    for (int i = 0; i < convoy->depth; i++) {
        if (convoy->pushers[i] == slot) {
            return 1;
        }
    }
    return 0;
}

/* The share of a move that a body can make. `normal` is that of what stops it. */
static double room_for_move(Convoy *convoy, int slot, Vec heading, double travel, Vec *normal)
{
    Stride *stride = convoy->stride;
    Obstacles *met = &stride->world->cast.in_the_way;
    *normal = vec(0, 0);
    convoy->sweep_count++;
    if (convoy->sweep_count > MOST_CONVOY_SWEEPS || !(travel > 0)) {
        return 1;
    }
    /* The sweep goes a little further, so that a body stays in the convoy while it keeps just ahead. */
    double reach = travel + stride->skin, room = travel;
    int first = met->count;
    Vec carry = times(convoy->frame, stride->dt);
    list_in_way_of(stride->world, slot, stride->actor->slot, carry, times(heading, reach), met);
    for (int i = first; i < met->count; i++) {
        Obstacle obstacle = met->items[i]; /* The list grows for the bodies beyond. */
        double closing = -dot(heading, obstacle.normal), free = obstacle.share * reach;
        if (is_loose(&obstacle)) {
            if (closing < PUSH_GLANCING || is_pusher(convoy, slot_of(&obstacle)) || free > room + stride->skin) {
                continue;
            }
            free = room - shortfall_of(convoy, &obstacle, (room - free) * closing, room * closing) / closing;
        } else if ((travel - free) * closing < stride->skin / 10 && closing < PUSH_GLANCING) {
            continue;
        }
        if (free < room) {
            room = most(free, 0);
            *normal = obstacle.normal;
        }
    }
    met->count = first;
    return room / travel;
}

/* The share of a speed that a body has room for. `best_heading` is the direction in which it can give way. */
static double find_way(Convoy *convoy, int slot, Vec direction, double speed, Vec *best_heading)
{
    Vec heading = direction;
    double best_share = 0;
    if (speed <= 0) {
        return 1;
    }
    for (int turns = 0; turns < MOST_CONVOY_TURNS; turns++) {
        Vec normal;
        double travel = speed / dot(heading, direction) * convoy->stride->dt;
        double share = room_for_move(convoy, slot, heading, travel, &normal);
        if (share > best_share) {
            *best_heading = heading;
            best_share = share;
        }
        heading = across(direction, normal);
        double size = length_of(heading);
        if (share > 0.999 || size < PUSH_WEDGING * most(speed / convoy->first_speed, 1)) {
            break;
        }
        heading = over(heading, size);
    }
    return best_share;
}

/* Adds a body that should have a speed along a direction, and returns the speed that it has room for. */
double add_to_convoy(Convoy *convoy, int slot, Vec direction, double speed)
{
    World *world = convoy->stride->world;
    if (!convoy->depth) {
        convoy->first_speed = speed;
    }
    Vec heading = direction;
    double possible;
    if (convoy->trusts_joints && has_joints(world, slot)) {
        possible = least(most(dot(sub(world->bodies[slot].velocity, convoy->frame), direction), 0), speed);
    } else {
        ASSERT(convoy->depth <= MOST_CONVOY_SWEEPS);
        convoy->pushers[convoy->depth++] = slot;
        possible = speed * find_way(convoy, slot, direction, speed, &heading);
        convoy->depth--;
    }
    double slant = dot(heading, direction);
    ConvoyMember member = {.slot = slot, .direction = heading, .wanted = speed / slant, .possible = possible / slant};
    EACH(known, world->cast.convoy) {
        if (known->slot == slot) {
            *known = known->wanted < member.wanted ? member : *known;
            return possible;
        }
    }
    APPEND(world->failed, world->cast.convoy, member);
    return possible;
}

/* Whether a dynamic body has no room to get out of the way of a move. */
int is_jammed(Stride *stride, const Obstacle *obstacle, Vec move)
{
    double speed = -dot(move, obstacle->normal) / stride->dt;
    if (!is_loose(obstacle) || speed <= 0) {
        return 0;
    }
    Convoy convoy;
    start_convoy(&convoy, stride, vec(0, 0), /* trusts_joints */ 0);
    return add_to_convoy(&convoy, slot_of(obstacle), negated(obstacle->normal), speed) < speed / 2;
}
