/* Lets a character climb and jump with others on its head. They move after it, and so would be in its way. It takes
 * them to be as much higher as they have room for, and lifts them as it would a crate: with no more than its strength.
 */
#include "characters/stride.h"

static void list_riders_of(World *world, const Actor *actor)
{
    for (int place = actor->first_rider; place; place = world->cast.actors.items[place - 1].next_rider) {
        APPEND(world->failed, world->cast.riders, place - 1);
    }
}

/* Lists and marks all that stand on a character, directly or not. Returns their mass. */
static double list_riders(Stride *stride)
{
    World *world = stride->world;
    Cast *cast = &world->cast;
    double load = 0;
    cast->riders.count = 0;
    stride->seeker.carrier = world->notes.items[stride->actor->slot].actor_at;
    list_riders_of(world, stride->actor);
    for (int i = 0; i < cast->riders.count; i++) {
        Actor *rider = &cast->actors.items[cast->riders.items[i]];
        const CharacterRow *row = &world->characters.items[rider->index];
        rider->carried_by = stride->seeker.carrier;
        load += mass_of_character(row, &world->bodies[rider->slot]);
        stride->borne_mass += most(row->mass, 0);
        list_riders_of(world, rider);
    }
    return load;
}

/* How far the riders can all go up, to at most `wanted`. A dynamic body in their way is theirs to push. */
static double headroom_of_riders(Stride *stride, double wanted)
{
    World *world = stride->world;
    Obstacles *met = &world->cast.in_the_way;
    double reach = wanted + stride->skin, room = wanted;
    EACH(place, world->cast.riders) {
        const Actor *rider = &world->cast.actors.items[*place];
        met->count = 0;
        list_in_way_of(world, rider->slot, stride->actor->slot, rider->carry, times(stride->up, reach), met);
        EACH(obstacle, *met) {
            const Actor *other = actor_in(world, slot_of(obstacle));
            int is_rider = other && other->carried_by == stride->seeker.carrier;
            if (!is_loose(obstacle) && !is_rider && is_ceiling(stride, obstacle->normal)) {
                room = least(room, most(obstacle->share * reach - stride->skin, 0));
            }
        }
    }
    met->count = 0;
    return room;
}

void make_room_for_riders(Stride *stride)
{
    if (!stride->actor->first_rider) {
        return;
    }
    double dt = stride->dt, load = list_riders(stride);
    double speed = has_weight(stride) ? rising_speed(stride) : 0;
    if (speed > 0 && !has_tethers(stride)) {
        double spare = stride->strength / load - length_of(stride->pull);
        if (spare <= 0) {
            return; /* They end its jump as a ceiling does. */
        }
        double last_speed = most(dot(sub(stride->actor->last_velocity, stride->last->deck), stride->up), 0);
        stride->most_height = (last_speed + spare * dt) * dt;
    }
    double stride_length = length_of(wanted_velocity(stride)) * dt;
    if (stride_length > 0 || speed > 0 || stride->sinking < 0) {
        double climb = stride_length * least(1 / stride->flattest, STEEPEST_CLIMB) + stride->step_height;
        double wanted = climb + most(speed, 0) * dt + 2 * stride->skin;
        double room = headroom_of_riders(stride, wanted);
        stride->seeker.ignores_riders = room == wanted;
        stride->seeker.lift = room == wanted ? vec(0, 0) : times(stride->up, room);
        forget_neighbours(&stride->seeker);
    }
}
