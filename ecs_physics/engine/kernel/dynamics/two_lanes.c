/* The contact solver and the bundles for any processor. Without AVX2, four lanes are slower than two. */
#define TARGET
#include "dynamics/two_lanes.h"

#include "dynamics/bundle_substeps.h"
#include "dynamics/contact_passes.h"

const ContactSolver TWO_LANES = CONTACT_SOLVER;
const BundleSolver TWO_LANE_BUNDLES = BUNDLE_SOLVER;
