#include "selection.hpp"

#include <bit>
#include <cstring>

#include "highway.hpp"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/selection.cpp"
#include <hwy/foreach_target.h>

#include "lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace steinlab::HWY_NAMESPACE {

template <class T>
HWY_INLINE std::uint64_t word_of(const std::uint8_t* bytes) {
    std::conditional_t<(lanes<T> > 8), std::uint16_t, std::uint8_t> word;
    std::memcpy(&word, bytes, sizeof word);
    return word;
}

/// Sets a bit for each lane, from bit `place` on: in `below` if x < low, and in `within` if x ≤ high.
template <class T>
HWY_INLINE void mark(Vector<T> x, Vector<T> low, Vector<T> high, Index place, std::uint64_t& below,
                     std::uint64_t& within) {
    static_assert(lanes<T> <= 16);
    std::uint8_t bytes[8];
    hn::StoreMaskBits(Tag<T>(), hn::Lt(x, low), bytes);
    below |= word_of<T>(bytes) << place;
    hn::StoreMaskBits(Tag<T>(), hn::Le(x, high), bytes);
    within |= word_of<T>(bytes) << place;
}

template <class T>
Sifted sift_rows(View<const T> values, bool above_diagonal, T least, T most, double* kept) {
    constexpr Index step = lanes<T>;
    const Tag<T> tag;
    const auto low = hn::Set(tag, least);
    const auto high = hn::Set(tag, most);
    if (!above_diagonal && values.stride == values.cols) values = {values.data, 1, values.size()};
    Sifted sifted;
    for (Index i = 0; i < values.rows; ++i) {
        // Few values are inside, so 64 are marked in one word and only those marked are visited.
        for (Index j = above_diagonal ? i + 1 : 0; j < values.cols; j += 64) {
            const T* run = &values(i, j);
            const Index count = std::min<Index>(64, values.cols - j);
            std::uint64_t below = 0;
            std::uint64_t within = 0;
            if (count == 64) {
#pragma GCC unroll 16
                for (Index k = 0; k < 64; k += step) mark<T>(hn::LoadU(tag, run + k), low, high, k, below, within);
            } else {
                for (Index k = 0; k < count; k += step) {
                    mark<T>(load_first(run + k, std::min(step, count - k)), low, high, k, below, within);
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

Sifted sift_doubles(View<const double> values, bool above_diagonal, double least, double most, double* kept) {
    return sift_rows(values, above_diagonal, least, most, kept);
}

Sifted sift_floats(View<const float> values, bool above_diagonal, float least, float most, double* kept) {
    return sift_rows(values, above_diagonal, least, most, kept);
}

}  // namespace steinlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include <cmath>

namespace steinlab {

HWY_EXPORT(sift_doubles);
HWY_EXPORT(sift_floats);

Sifted sift(View<const double> values, bool above_diagonal, Bracket bracket, double* kept) {
    return HWY_DYNAMIC_DISPATCH(sift_doubles)(values, above_diagonal, bracket.low, bracket.high, kept);
}

Sifted sift(View<const float> values, bool above_diagonal, Bracket bracket, double* kept) {
    // Rounded inwards, the ends part the floats just as the bracket does.
    auto least = static_cast<float>(bracket.low);
    auto most = static_cast<float>(bracket.high);
    if (least < bracket.low) least = std::nextafter(least, HUGE_VALF);
    if (most > bracket.high) most = std::nextafter(most, -HUGE_VALF);
    return HWY_DYNAMIC_DISPATCH(sift_floats)(values, above_diagonal, least, most, kept);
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
        const auto [below, inside] =
            sift(View<const double>{values.data(), 1, std::ssize(values)}, false, guess, scratch.data);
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
