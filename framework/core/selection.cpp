#include "selection.hpp"

#include <bit>

#include "highway.hpp"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/selection.cpp"
#include <hwy/foreach_target.h>

#include "lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace steinlab::HWY_NAMESPACE {

/// Sets a bit for each lane, from bit `place` on: in `below` if x < low, and in `within` if x ≤ high.
HWY_INLINE void mark(Vector<double> x, Vector<double> low, Vector<double> high, Index place, std::uint64_t& below,
                     std::uint64_t& within) {
    static_assert(lanes<double> <= 8);
    std::uint8_t bits[8];
    hn::StoreMaskBits(Tag<double>(), hn::Lt(x, low), bits);
    below |= std::uint64_t{bits[0]} << place;
    hn::StoreMaskBits(Tag<double>(), hn::Le(x, high), bits);
    within |= std::uint64_t{bits[0]} << place;
}

Sifted sift_rows(View<const double> values, bool above_diagonal, Bracket bracket, double* kept) {
    constexpr Index step = lanes<double>;
    const Tag<double> tag;
    const auto low = hn::Set(tag, bracket.low);
    const auto high = hn::Set(tag, bracket.high);
    if (!above_diagonal && values.stride == values.cols) values = {values.data, 1, values.size()};
    Sifted sifted;
    for (Index i = 0; i < values.rows; ++i) {
        // Few values are inside, so 64 are marked in one word and only those marked are visited.
        for (Index j = above_diagonal ? i + 1 : 0; j < values.cols; j += 64) {
            const double* run = &values(i, j);
            const Index count = std::min<Index>(64, values.cols - j);
            std::uint64_t below = 0;
            std::uint64_t within = 0;
            if (count == 64) {
#pragma GCC unroll 16
                for (Index k = 0; k < 64; k += step) mark(hn::LoadU(tag, run + k), low, high, k, below, within);
            } else {
                for (Index k = 0; k < count; k += step) {
                    mark(load_first(run + k, std::min(step, count - k)), low, high, k, below, within);
                }
                below &= (std::uint64_t{1} << count) - 1;
                within &= (std::uint64_t{1} << count) - 1;
            }
            sifted.below += std::popcount(below);
            for (within &= ~below; within != 0; within &= within - 1)
                kept[sifted.inside++] = run[std::countr_zero(within)];
        }
    }
    return sifted;
}

}  // namespace steinlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include <cmath>

namespace steinlab {

HWY_EXPORT(sift_rows);

Sifted sift(View<const double> values, bool above_diagonal, Bracket bracket, double* kept) {
    return HWY_DYNAMIC_DISPATCH(sift_rows)(values, above_diagonal, bracket, kept);
}

Bracket select(std::span<double> values, Bracket bracket, Index first, Index second) {
    constexpr Index few = 48;
    thread_local Matrix<double> scratch;
    while (std::ssize(values) > few && std::isfinite(bracket.high)) {
        // Among evenly spread values, a rank lies within √count / 2 places of where interpolation puts it.
        const auto count = static_cast<double>(values.size());
        const double centre = (static_cast<double>(first) + 0.5) / count;
        const double margin = 1.5 / std::sqrt(count) + (count > 1e3 ? 0.03 : 0);
        const double width = bracket.high - bracket.low;
        const Bracket guess{bracket.low + (centre - margin) * width, bracket.low + (centre + margin) * width};
        scratch.resize(1, std::ssize(values));
        const auto [below, inside] = sift({values.data(), 1, std::ssize(values)}, false, guess, scratch.data);
        if (first < below || second >= below + inside || inside > std::ssize(values) * 3 / 4) break;
        values = values.first(inside);
        std::copy_n(scratch.data, inside, values.begin());
        bracket = guess;
        first -= below;
        second -= below;
    }
    std::nth_element(values.begin(), values.begin() + first, values.end());
    return {values[first], *std::min_element(values.begin() + second, values.end())};
}

}  // namespace steinlab
#endif
