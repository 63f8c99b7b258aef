/* The contact solver and the bundles for x86-64 processors with AVX2. Only `two_lanes_avx.c` may use that too.
 * `wide.h` says what this file must define. */
#include "dynamics/bundles.h"
#include "dynamics/contact_solver.h"
#include "dynamics/solver.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>

#define LANES 4
#define TARGET __attribute__((target("avx2")))

typedef double Wide __attribute__((vector_size(32)));
typedef int64_t Mask __attribute__((vector_size(32)));

typedef struct {
    Wide x, y, z, w;
} Four;

INLINE TARGET Wide pick(Mask mask, Wide a, Wide b)
{
    return _mm256_blendv_pd(b, a, (Wide)mask);
}

INLINE TARGET Wide larger(Wide a, Wide b)
{
    return _mm256_max_pd(a, b);
}

INLINE TARGET Wide smaller(Wide a, Wide b)
{
    return _mm256_min_pd(a, b);
}

INLINE TARGET Wide square_root(Wide a)
{
    return _mm256_sqrt_pd(a);
}

INLINE TARGET int in_any_lane(Mask mask)
{
    return _mm256_movemask_pd((Wide)mask) != 0;
}

INLINE TARGET Wide load_halves(const double *low, const double *high)
{
    return _mm256_insertf128_pd(_mm256_castpd128_pd256(_mm_loadu_pd(low)), _mm_loadu_pd(high), 1);
}

INLINE TARGET void store_halves(double *low, double *high, Wide values)
{
    _mm_storeu_pd(low, _mm256_castpd256_pd128(values));
    _mm_storeu_pd(high, _mm256_extractf128_pd(values, 1));
}

INLINE TARGET Four gather(const double **rows)
{
    Wide xy_even = load_halves(rows[0], rows[2]);
    Wide xy_odd = load_halves(rows[1], rows[3]);
    Wide zw_even = load_halves(rows[0] + 2, rows[2] + 2);
    Wide zw_odd = load_halves(rows[1] + 2, rows[3] + 2);
    return (Four){
        .x = _mm256_unpacklo_pd(xy_even, xy_odd),
        .y = _mm256_unpackhi_pd(xy_even, xy_odd),
        .z = _mm256_unpacklo_pd(zw_even, zw_odd),
        .w = _mm256_unpackhi_pd(zw_even, zw_odd),
    };
}

/* A row's fourth number is padding, and gets whatever is cheapest. */
INLINE TARGET void scatter(double **rows, Four values)
{
    store_halves(rows[0], rows[2], _mm256_unpacklo_pd(values.x, values.y));
    store_halves(rows[1], rows[3], _mm256_unpackhi_pd(values.x, values.y));
    store_halves(rows[0] + 2, rows[2] + 2, values.z);
    store_halves(rows[1] + 2, rows[3] + 2, _mm256_unpackhi_pd(values.z, values.z));
}

#include "dynamics/bundle_substeps.h"
#include "dynamics/contact_passes.h"

const ContactSolver FOUR_LANES = CONTACT_SOLVER;
const BundleSolver FOUR_LANE_BUNDLES = BUNDLE_SOLVER;

/* The processor must have AVX2, and the system must save its registers. */
int has_four_lanes(void)
{
    enum { BASIC_FEATURES = 1, EXTENDED_FEATURES = 7, SAVES_XMM_AND_YMM = 6 };

    unsigned eax, ebx, ecx, edx;
    if (!__get_cpuid(BASIC_FEATURES, &eax, &ebx, &ecx, &edx) || !(ecx & bit_OSXSAVE) || !(ecx & bit_AVX)) {
        return 0;
    }
    __asm__ volatile("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
    if ((eax & SAVES_XMM_AND_YMM) != SAVES_XMM_AND_YMM) {
        return 0;
    }
    return __get_cpuid_count(EXTENDED_FEATURES, 0, &eax, &ebx, &ecx, &edx) && ebx & bit_AVX2;
}
#else
const ContactSolver FOUR_LANES = {0};
const BundleSolver FOUR_LANE_BUNDLES = {0};

int has_four_lanes(void)
{
    return 0;
}
#endif
