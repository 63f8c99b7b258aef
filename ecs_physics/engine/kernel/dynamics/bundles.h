/* Solves figures of hinges and welds side by side, in the lanes of a vector. */
#pragma once

#include "dynamics/shorthand.h"

/* It is written once, in `bundle_parts.h` and the files that include that, for any number of lanes. `two_lanes.c`,
 * `two_lanes_avx.c` and `four_lanes.c` each compile it for their own vectors. */
typedef struct BundleSolver {
    size_t (*size_of)(const Bundle *bundle); /* The bytes of `memory` that it needs. */

    /* The stages of `solver.c`, for a bundle that takes turns with the contact solver. */
    void (*accelerate)(const Bundle *bundle);
    void (*warm_start)(const Bundle *bundle);
    void (*integrate_velocities)(const Bundle *bundle);
    void (*solve_and_move)(const Bundle *bundle, int substep_number);
    void (*finish)(const Bundle *bundle);
} BundleSolver;

extern const BundleSolver TWO_LANE_BUNDLES, TWO_LANE_AVX_BUNDLES, FOUR_LANE_BUNDLES;

void bundle_figures(World *world, Substeps substeps, double impulse_scale);
void solve_waiting_figures(World *const *worlds, int count);
