/* The bundles of one or two figures, for the processors that `four_lanes.c` serves. Their instructions have three
 * operands, which spares many copies. */
#include "dynamics/bundles.h"

#ifdef __x86_64__
#define TARGET __attribute__((target("avx2")))
#include "dynamics/two_lanes.h"

#include "dynamics/bundle_substeps.h"

const BundleSolver TWO_LANE_AVX_BUNDLES = BUNDLE_SOLVER;
#else
const BundleSolver TWO_LANE_AVX_BUNDLES = {0};
#endif
