/* How stiff a contact is.
 *
 * A contact is a spring of angular frequency w and damping ratio z on its bodies' effective mass. Its *phase* is h w,
 * the radians that it goes through in a substep h. Solved implicitly, it closes a gap C at the speed rate C, and gives
 * a share of the impulse that a rigid contact would:
 *
 *     rate = w / (2 z + h w),   share = s / (1 + s),   where s = h w (2 z + h w). */
#pragma once

#include "dynamics/shorthand.h"

/* The kinds of spring, by what a contact is between. A loose body is a movable one that has no joint. */
enum { BETWEEN_LOOSE, WITH_WALL, WITH_JOINTED, SPRING_KINDS };

/* What the passes of a substep need. */
typedef struct {
    double inverse_substep;
    double push_out_speed;
    double rate[SPRING_KINDS], share[SPRING_KINDS];
} Softness;

/* The phase of a contact between loose bodies. It is capped, or a tiny step would turn an overlap into a kick. */
INLINE double contact_phase(double substep)
{
    return 2 * PI * least(CONTACT_FREQUENCY, STIFFEST_CONTACT * substep);
}

INLINE double spring_rate(double phase, double substep)
{
    return phase / (2 * CONTACT_DAMPING_RATIO + phase) / substep;
}

/* This is s above. */
INLINE double spring_stiffness(double phase)
{
    return phase * (2 * CONTACT_DAMPING_RATIO + phase);
}

/* How far a contact between loose bodies is pressed in, for each unit of force on each unit of their reduced mass. */
INLINE double contact_compliance(double substep)
{
    double inverse_frequency = substep / contact_phase(substep);
    return inverse_frequency * inverse_frequency;
}

/* The kind of spring that a contact has in the contact solver. A jointed body that is far heavier than what it touches
 * barely moves for it, and so is like a wall. */
INLINE int spring_between(const World *world, int a, int b)
{
    if (!is_either_jointed(world, a, b)) {
        return is_movable(world, a) ? BETWEEN_LOOSE : WITH_WALL;
    }
    double inverse_mass_a = frame_of(world, a)->inverse_mass;
    double inverse_mass_b = frame_of(world, b)->inverse_mass;
    int a_gives_way = status_of(world, a) & JOINTED && FAR_HEAVIER * inverse_mass_a >= inverse_mass_b;
    int b_gives_way = status_of(world, b) & JOINTED && FAR_HEAVIER * inverse_mass_b >= inverse_mass_a;
    return a_gives_way || b_gives_way ? WITH_JOINTED : WITH_WALL;
}

/* What the frequency of a kind of spring is multiplied by. */
INLINE double frequency_of(int spring)
{
    return spring == WITH_WALL ? WALL_FREQUENCY : spring == WITH_JOINTED ? JOINTED_FREQUENCY : 1;
}

/* A raised effort keeps the phase of each substep, and so its shorter substeps make the springs stiffer. */
INLINE Softness softness_for(const World *world, double substep)
{
    double push_out_speed = world->solver.effort > 1 ? RAISED_PUSH_OUT_SPEED : PUSH_OUT_SPEED;
    Softness softness = {.inverse_substep = 1 / substep, .push_out_speed = push_out_speed * world->settings->unit};
    for (int spring = 0; spring < SPRING_KINDS; spring++) {
        double phase = contact_phase(substep * world->solver.effort) * frequency_of(spring);
        softness.rate[spring] = spring_rate(phase, substep);
        softness.share[spring] = spring_stiffness(phase) / (1 + spring_stiffness(phase));
    }
    return softness;
}
