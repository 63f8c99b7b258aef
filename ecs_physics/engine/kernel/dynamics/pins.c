/* What `joint_measures.c` and `joint_rows.c` do for a joint's rows, this does for its pin. */
#include "dynamics/pins.h"

#include "dynamics/joint_rows.h"
#include "dynamics/nets.h"

void add_pin(World *world, int index)
{
    System *system = &world->system;
    const JointRow *joint = &world->joints[index];
    if (!RESERVE(world->failed, system->pins, system->pins.count + 1)) {
        return;
    }
    Pin *pin = &system->pins.items[system->pins.count];
    if (join_nodes(world, joint->a, slot_of_b(world, joint), pin->node, /* has_edge */ 1)) {
        pin->joint = index;
        pin->force = joint->force;
        pin->impulse = vec(constraints_of(world, index)[0].impulse, constraints_of(world, index)[1].impulse);
        pin->anchor[0] = local_lever(world, joint, 0);
        pin->anchor[1] = local_lever(world, joint, 1);
        system->pins.count++;
    }
}

INLINE void measure_pin(const System *system, Pin *pin)
{
    Pose a = pin_node(system, pin, 0)->pose;
    Pose b = pin_node(system, pin, 1)->pose;
    Vec lever_a = turned(pin->anchor[0], a.rotation);
    Vec lever_b = turned(pin->anchor[1], b.rotation);
    pin->swing[0] = left_of(lever_a);
    pin->swing[1] = left_of(lever_b);
    pin->error = sub(add(a.point, lever_a), add(b.point, lever_b));
}

/* Sets the pins' errors and swings, from their nodes' poses. */
void measure_pins(World *world)
{
    EACH(pin, world->system.pins) {
        measure_pin(&world->system, pin);
    }
}

/* Measures the pins, and sets what lasts for an engine step. */
void prepare_pins(World *world, double impulse_scale)
{
    const System *system = &world->system;
    EACH(pin, system->pins) {
        measure_pin(system, pin);
        Vec mobility = vec(0, 0);
        for (int end = 0; end < 2; end++) {
            const double *inverse = pin_node(system, pin, end)->inverse_mass;
            Vec by_turning = each_times(times(pin->swing[end], inverse[ANGULAR_AXIS]), pin->swing[end]);
            mobility = add(add(mobility, vec(inverse[0], inverse[1])), by_turning);
            pin->lever[end] = inverse[ANGULAR_AXIS] > 0 ? length_of(pin->anchor[end]) : 0;
        }
        pin->is_in_net = is_of_net(system, pin->node);
        pin->stiffness = times(vec(1 / mobility.x, 1 / mobility.y), pin->is_in_net ? NET_STIFFNESS : RIGID_STIFFNESS);
        pin->impulse = times(pin->impulse, impulse_scale);
    }
}

/* By how much the turning of its bodies will change a pin's error in a solve.
 *
 * A Jacobian moves an anchor along its tangent u, but a turn by t takes it round an arc. With the lever r, the error
 * will grow by (cos t - 1) r + (sin t - t) u, and that is undone ahead. Undone a solve late, it would drain a whirling
 * arm. A spin that is over twice its slow mean may be gone after this solve, so that much of it is left out. That would
 * upset a swing, which is drained too little to need any of this. */
INLINE Vec arc_error_of(const World *world, const Pin *pin, double h)
{
    Vec error = vec(0, 0);
    for (int end = 0; end < 2; end++) {
        const Node *node = pin_node(&world->system, pin, end);
        double slow_spin = node->slow_velocity[ANGULAR_AXIS];
        if (fabs(slow_spin) * h <= LEAST_WHIRL) {
            continue;
        }
        double spin = velocity_of(world, node->slot).angular;
        double t = clamped(spin, least(2 * slow_spin, 0), most(2 * slow_spin, 0)) * h;
        Vec swing = end ? negated(pin->swing[end]) : pin->swing[end];
        Vec lever = vec(swing.y, -swing.x);
        error = sub(error, times(add(times(lever, 1. / 2), times(times(swing, t), 1. / 6)), t * t));
    }
    return error;
}

INLINE double capped_bias(const Pin *pin, double bias, double cap, double impulse, double stiffness)
{
    cap += pin->is_in_net ? bearing_bias(impulse, stiffness) : 0;
    return clamped(bias, -cap, cap);
}

/* Adds a solve's impulse to a pin's mean force. To spare a pass over the pins, that waits for the next that is due. */
INLINE void add_up_pin(const World *world, Pin *pin)
{
    pin->force += length_of(pin->impulse) * world->steps_a_second;
}

/* Sets each pin's `trial` for one solve. For an engine step's first, they have been measured. */
void aim_pins(World *world, double h, int is_first)
{
    const System *system = &world->system;
    const double rates[2] = {correction_rate(world, 0, h), correction_rate(world, 1, h)};
    double cap = MOST_CORRECTION * world->solver.effort * world->settings->unit;
    EACH(pin, system->pins) {
        if (!is_first) {
            add_up_pin(world, pin);
            measure_pin(system, pin);
        }
        Vec bias = times(add(pin->error, arc_error_of(world, pin, h)), rates[pin->is_in_net]);
        if (magnitude(bias) > cap) {
            bias.x = capped_bias(pin, bias.x, cap, pin->impulse.x, pin->stiffness.x);
            bias.y = capped_bias(pin, bias.y, cap, pin->impulse.y, pin->stiffness.y);
        }
        Vec speed = along_pin(pin, pin_node(system, pin, 0)->velocity, pin_node(system, pin, 1)->velocity);
        pin->trial = sub(each_times(negated(pin->stiffness), bias), each_times(pin->stiffness, speed));
    }
}

/* As `store_joints`, which must come after. */
void store_pins(World *world)
{
    EACH(pin, world->system.pins) {
        add_up_pin(world, pin);
        ConstraintRow *constraints = constraints_of(world, pin->joint);
        constraints[0].impulse = pin->impulse.x * world->solver.effort + 0.0;
        constraints[1].impulse = pin->impulse.y * world->solver.effort + 0.0;
        world->joints[pin->joint].force = pin->force;
        world->joints[pin->joint].driving = 0;
    }
}
