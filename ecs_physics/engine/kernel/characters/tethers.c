/* Holds a character as a point mass on its ropes, rods and springs, where their other ends are not dynamic.
 *
 * A rope or a rod follows the RATTLE method, which keeps a swing's energy. With n the direction from the anchor at the
 * start of the step, and q the way from the anchor to where a free step would end, the character is first kicked along
 * -n, so that it ends short of there by the *pull* s for which
 *
 *     |q - s n| = length.
 *
 * After the step it loses the speed that it has along the new direction. A length that is not met at the start is
 * reached in a glide, as in `dynamics/adjustment.c`. A spring of phase w = omega dt and damping ratio z, which is too
 * long by C and would get longer by d, is only the kick:
 *
 *     s = (w^2 C + c d) / (1 + c),   where c = theta w^2 + 2 z w, and theta is just enough to keep it stable.
 *
 * On its feet, a character that walks to the end of a leash is merely stopped, as by a wall. */
#include "characters/stride.h"
#include "dynamics/joints.h"

#define EACH_TETHER(tether, stride) \
    for (Tether *tether = (stride)->world->cast.tethers.items + (stride)->first_tether; \
         tether < (stride)->world->cast.tethers.items + (stride)->world->cast.tethers.count; tether++)

/* Lets a length that is not met be reached gently, beyond what a winch reels in at every step. */
static void plan_glide(const Stride *stride, const JointRow *joint, Tether *tether)
{
    double dt = stride->dt, braking = GLIDE_BRAKING * stride->unit;
    double reeled = clamped(joint->reeled, least(joint->last_reeled, 0), most(joint->last_reeled, 0));
    double excess = tether->distance - clamped(tether->distance, tether->low, tether->high);
    double sign = excess > 0 ? 1 : -1;
    double rest = most(fabs(excess) - most(-sign * reeled, 0), 0);
    double left = rest > braking * dt * dt / 2 ? rest - (sqrt(2 * braking * rest) - braking * dt / 2) * dt : 0;
    left = most(left, 0);
    int is_rod = tether->low == tether->high;
    tether->high += sign > 0 || is_rod ? sign * left : 0;
    tether->low += sign < 0 || is_rod ? sign * left : 0;
    tether->pace = reeled / dt - sign * sqrt(2 * braking * left);
    tether->is_gliding = rest > stride->skin / 50;
}

/* Reads a joint's constraints. Returns whether it has any on the distance between its anchors. */
static int read_constraints(const Stride *stride, const JointRow *joint, Tether *tether)
{
    const ConstraintRow *constraints = constraints_of(stride->world, tether->joint);
    for (int i = 0; i < joint->constraint_count; i++) {
        int mode = constraints[i].mode;
        if (constraints[i].measure != DISTANCE) {
            return 0;
        }
        tether->is_spring |= mode == SPRING;
        if (mode != UPPER) {
            tether->low = joint->length + (mode == LOWER ? joint->low : 0);
        }
        if (mode != LOWER) {
            tether->high = joint->length + (mode == UPPER ? joint->high : 0);
        }
    }
    double mass = mass_of_character(stride->row, stride->body);
    double omega = joint->frequency != 0 ? 2 * PI * joint->frequency : sqrt(joint->stiffness / mass);
    tether->phase = least(omega * stride->dt, sqrt(RIGID_STIFFNESS));
    tether->damping = joint->damping_ratio;
    return joint->constraint_count > 0;
}

static void add_tether(Stride *stride, int edge)
{
    World *world = stride->world;
    const JointRow *joint = &world->joints[joint_at(world, edge)];
    int other = other_end(world, edge);
    Tether tether = {.joint = joint_at(world, edge), .low = -INFINITY, .high = INFINITY};
    if ((other != ground_slot(world) && is_dynamic_body(world, other)) || !read_constraints(stride, joint, &tether)) {
        return;
    }
    Vec own = edge & 1 ? joint->anchor_b : joint->anchor_a;
    Vec anchor = edge & 1 ? joint->anchor_a : joint->anchor_b, anchor_ahead = anchor;
    if (other != ground_slot(world)) {
        anchor_ahead = to_world(pose_ahead(&world->bodies[other], stride->dt), anchor);
        anchor = to_world(pose_of(&world->bodies[other]), anchor);
    }
    Vec way = sub(to_world(pose_of(stride->body), own), anchor);
    tether.offset = sub(turned(own, pose_ahead(stride->body, stride->dt).rotation), anchor_ahead);
    tether.velocity = over(sub(anchor_ahead, anchor), stride->dt);
    tether.distance = length_of(way);
    tether.normal = tether.distance > 0 ? over(way, tether.distance) : vec(0, 1);
    if (!tether.is_spring) {
        plan_glide(stride, joint, &tether);
    }
    APPEND(world->failed, world->cast.tethers, tether);
}

/* The move that the character would make in the open, along a floor with this normal or else through the air. */
static Vec free_move(const Stride *stride, Vec floor)
{
    Vec move = times(wanted_velocity(stride), stride->dt);
    if (!has_weight(stride)) {
        return move;
    }
    move = across(move, stride->up);
    return is_zero(floor) ? add(move, times(stride->up, flight_height(stride))) : along_floor(stride, move, floor);
}

/* The share of a move from `way` that keeps a tether within its lengths, or no further beyond them than it is. */
static double share_within(const Tether *tether, Vec way, Vec move)
{
    double distance = length_of(way), after = length_of(add(way, move)), square = dot(move, move);
    double allowed = clamped(after, least(tether->low, distance), most(tether->high, distance));
    if (allowed == after || !(square > 0)) {
        return 1;
    }
    double along = dot(way, move);
    double root = sqrt(most(along * along + square * ((allowed - distance) * (allowed + distance)), 0));
    return clamped(((after > allowed ? root : -root) - along) / square, 0, 1);
}

/* Takes from the character's velocity, for this step only, the part of its walk that a tether does not allow. */
static void restrain(Stride *stride, Tether *tether, Vec floor)
{
    Vec way = add(stride->position, tether->offset), move = free_move(stride, floor), lost;
    if (has_weight(stride)) {
        lost = times(across(wanted_velocity(stride), stride->up), 1 - share_within(tether, way, move));
    } else {
        double after = length_of(add(way, move));
        double outward = dot(add(stride->row->walk, stride->restraint), tether->normal);
        double excess = (after - clamped(after, tether->low, tether->high)) / stride->dt;
        lost = times(tether->normal, clamped(excess, least(outward, 0), most(outward, 0)));
    }
    stride->restraint = sub(stride->restraint, lost);
    tether->force =
        least(mass_of_character(stride->row, stride->body) * length_of(lost) / stride->dt, stride->strength);
}

/* The pull that a tether needs, if the way from its anchor would otherwise end as `way`. */
static double pull_for(const Tether *tether, Vec way, int tether_count)
{
    double along = dot(way, tether->normal), distance = length_of(way);
    if (tether->is_spring) {
        double square = tether->phase * tether->phase;
        double softness = most(square - 1.0 / tether_count, 0) + 2 * tether->damping * tether->phase;
        return (square * (tether->distance - tether->high) + softness * (distance - tether->distance)) / (1 + softness);
    }
    double allowed = clamped(distance, tether->low, tether->high);
    if (allowed == distance) {
        return 0;
    }
    double aside = cross(tether->normal, way);
    return along - copysign(sqrt(most(allowed * allowed - aside * aside, 0)), along);
}

/* Finds the pulls by Gauss and Seidel's method, and returns what they add to the character's move. */
static Vec solve_pulls(Stride *stride, Vec floor)
{
    int count = stride->world->cast.tethers.count - stride->first_tether;
    Vec end = add(stride->position, free_move(stride, floor)), shift = vec(0, 0);
    EACH_TETHER(tether, stride)
    {
        /* A short rope turns too far in a step for its old direction to serve. */
        Vec way = add(end, tether->offset);
        double distance = length_of(way);
        if (!tether->is_spring && distance > 0 && dot(way, tether->normal) < ALIKE_FACING * distance) {
            tether->normal = over(way, distance);
        }
        tether->pull = 0;
    }
    for (int pass = 0; pass < (count > 1 ? TETHER_PASSES : 1); pass++) {
        EACH_TETHER(tether, stride)
        {
            shift = add(shift, times(tether->normal, tether->pull));
            tether->pull = pull_for(tether, add(add(end, tether->offset), shift), count);
            shift = sub(shift, times(tether->normal, tether->pull));
        }
    }
    return shift;
}

/* Before the character walks. */
void pull_on_tethers(Stride *stride)
{
    World *world = stride->world;
    for (int edge = first_joint_edge(world, stride->actor->slot); edge != NO_INDEX;
         edge = next_joint_edge(world, edge)) {
        add_tether(stride, edge);
    }
    if (!has_tethers(stride)) {
        return;
    }
    Vec floor = floor_to_walk_on(stride);
    EACH_TETHER(tether, stride)
    {
        if (!tether->is_spring && (!has_weight(stride) || !is_zero(floor))) {
            restrain(stride, tether, floor);
        }
    }
    Vec kick = over(solve_pulls(stride, floor), stride->flight.p);
    /* The floor bears what does not outweigh the character. */
    if (!is_zero(floor) && dot(kick, stride->up) <= stride->sinking * stride->dt) {
        kick = across(kick, stride->up);
    } else if (!is_zero(floor)) {
        kick = over(solve_pulls(stride, vec(0, 0)), stride->flight.p);
    }
    add_momentum(stride->row, kick, has_weight(stride));
}

/* Takes the speed along a taut rope or a rod from a character that is off its feet. */
static void remove_strain(Stride *stride, Tether *tether)
{
    CharacterRow *row = stride->row;
    Vec way = add(stride->position, tether->offset);
    double distance = length_of(way);
    if (tether->is_spring || !(distance > 0) || (tether->pull == 0 && !tether->is_gliding)) {
        return;
    }
    Vec normal = over(way, distance);
    Vec own = add(add(add(row->walk, row->knock), add(row->inherited, stride->restraint)), row->carried);
    double speed = dot(sub(add(own, times(stride->up, row->rise)), tether->velocity), normal) - tether->pace;
    /* A glide also brakes its load, or that would fly on. */
    double braking = tether->is_gliding ? HELD_LEAD * GLIDE_BRAKING * stride->unit * stride->dt : 0;
    int is_rod = tether->low == tether->high;
    int is_long = distance - tether->low > tether->high - distance;
    double strain = clamped(tether->strain + speed, is_long && !is_rod ? -braking : -INFINITY,
                            is_long || is_rod ? INFINITY : braking);
    add_momentum(row, times(normal, tether->strain - strain), has_weight(stride));
    tether->strain = strain;
}

/* After the character has walked. It also works out the forces that the joints report. */
void settle_tethers(Stride *stride)
{
    if (!has_tethers(stride)) {
        return;
    }
    int count = stride->world->cast.tethers.count - stride->first_tether;
    for (int pass = 0; pass < (count > 1 ? TETHER_PASSES : 1) && !is_grounded(stride); pass++) {
        EACH_TETHER(tether, stride)
        {
            remove_strain(stride, tether);
        }
    }
    double mass = mass_of_character(stride->row, stride->body);
    EACH_TETHER(tether, stride)
    {
        tether->force += mass * fabs(tether->pull / stride->flight.p + tether->strain) / stride->dt;
    }
}
