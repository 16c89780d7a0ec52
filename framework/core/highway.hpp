// Comes before Highway's headers. Vectors are kept in arrays here, which the scalable targets cannot do, and the
// sets between the baseline and AVX2 are not worth their compile time.
#pragma once

#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
