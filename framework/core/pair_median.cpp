#include "pair_median.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

namespace steinlab {
namespace {

constexpr Bracket everything{0, std::numeric_limits<double>::infinity()};

/// Numbers that are not negative have the order of their bits.
std::uint64_t key(double value) {
    return std::bit_cast<std::uint64_t>(value);
}

constexpr std::size_t bins = 256;
using Histogram = std::array<Index, bins>;

/// Counts the distances whose keys lie in [low, high], 2^shift keys to a bin, and those below.
template <class T>
Index count_bins(PairTiles<T>& pairs, std::uint64_t low, std::uint64_t high, int shift, Histogram& histogram) {
    std::atomic<Index> below = 0;
    histogram.fill(0);
    pairs.for_each([&](const Tile& tile, View<const T> squared) {
        thread_local Matrix<double> kept;
        kept.resize(1, squared.size());
        const Bracket bracket{std::bit_cast<double>(low), std::bit_cast<double>(high)};
        const Sifted sifted = sift(squared, tile.is_diagonal(), bracket, kept.data);
        below += sifted.below;
        Histogram local{};
        for (Index i = 0; i < sifted.inside; ++i) ++local[(key(kept.data[i]) - low) >> shift];
        for (std::size_t bin = 0; bin < bins; ++bin) {
            if (local[bin] > 0) std::atomic_ref(histogram[bin]) += local[bin];
        }
    });
    Index all_below = below;
    if (const Team* team = pairs.team()) {
        team->sum(histogram);
        team->sum({&all_below, 1});
    }
    return all_below;
}

}  // namespace

template <class T>
Sifted PairMedian<T>::collect(PairTiles<T>& pairs, Bracket bracket) {
    struct alignas(64) {
        std::atomic<Index> below = 0;
        std::atomic<Index> inside = 0;
    } total;
    pairs.for_each([&](const Tile& tile, View<const T> squared) {
        thread_local Matrix<double> kept;
        kept.resize(1, squared.size());
        const Sifted sifted = sift(squared, tile.is_diagonal(), bracket, kept.data);
        total.below += sifted.below;
        const Index place = total.inside.fetch_add(sifted.inside);
        if (place + sifted.inside <= capacity_) std::copy_n(kept.data, sifted.inside, collected_.data + place);
    });
    const Sifted own{total.below, total.inside};
    return pairs.team() != nullptr ? pool(*pairs.team(), own) : own;
}

/// Puts together what the ranks have collected.
template <class T>
Sifted PairMedian<T>::pool(const Team& team, Sifted own) {
    std::vector<Index> counts(team.size() + 1);
    counts[team.rank()] = own.inside;
    counts.back() = own.below;
    team.sum(counts);
    const Sifted all{counts.back(), std::accumulate(counts.begin(), counts.end() - 1, Index{0})};
    if (all.inside > capacity_) return all;
    std::vector<Team::Part> parts;
    double* place = collected_.data;
    for (int rank = 0; rank < team.size(); place += counts[rank++]) {
        if (rank == team.rank()) std::memmove(place, collected_.data, own.inside * sizeof(double));
        parts.push_back({std::as_writable_bytes(std::span(place, counts[rank])), rank});
    }
    team.share(parts);
    return all;
}

template <class T>
bool PairMedian<T>::holds(Sifted sifted, Index first, Index second) const {
    return sifted.inside <= capacity_ && sifted.below <= first && second < sifted.below + sifted.inside;
}

template <class T>
Bracket PairMedian<T>::pick(Sifted sifted, Bracket bracket, Index first, Index second) {
    return select(collected_.flat().first(sifted.inside), bracket, first - sifted.below, second - sifted.below);
}

/// A bracket around `rank` that is one value, or holds few enough to collect: a radix search by histograms.
template <class T>
Bracket PairMedian<T>::narrow(PairTiles<T>& pairs, Index rank) const {
    std::uint64_t low = key(last_ > 0 ? last_ / 2 : everything.low);
    std::uint64_t high = key(last_ > 0 ? last_ * 2 : everything.high);
    for (Histogram histogram; low < high;) {
        const int shift = static_cast<int>(std::bit_width((high - low) / bins));
        Index before = count_bins(pairs, low, high, shift, histogram);
        if (rank < before) {
            high = low - 1;
            low = key(everything.low);
            continue;
        }
        std::size_t bin = 0;
        while (bin < bins && before + histogram[bin] <= rank) before += histogram[bin++];
        if (bin == bins) {
            low = high + 1;
            high = key(everything.high);
            continue;
        }
        low += bin << shift;
        high = std::min(high, low + (std::uint64_t{1} << shift) - 1);
        if (histogram[bin] <= capacity_ / 4) break;
    }
    return {std::bit_cast<double>(low), std::bit_cast<double>(high)};
}

template <class T>
Bracket PairMedian<T>::search(PairTiles<T>& pairs, Index first, Index second) {
    const Bracket bracket = narrow(pairs, first);
    const Sifted sifted = collect(pairs, bracket);
    if (second >= sifted.below + sifted.inside) {
        return {search(pairs, first, first).low, search(pairs, second, second).low};
    }
    return bracket.low == bracket.high ? bracket : pick(sifted, bracket, first, second);
}

template <class T>
Bracket PairMedian<T>::find(PairTiles<T>& pairs, Index first, Index second) {
    const Index total = pairs.count() * (pairs.count() - 1) / 2;
    capacity_ = std::clamp<Index>(total / 4, std::min<Index>(total, 8192), Index{1} << 22);
    collected_.resize(1, capacity_);

    const double guess = is_drifting_ ? last_ * growth_ : last_;
    Bracket bracket{guess * (1 - reach_), guess * (1 + reach_)};
    Sifted sifted = last_ > 0 ? collect(pairs, bracket) : Sifted();
    const bool overflowed = sifted.inside > capacity_;
    const bool is_crowded = sifted.inside > 256 + total / 100;
    if (last_ > 0 && !overflowed && !holds(sifted, first, second)) {  // it has most likely moved just a little further
        const double further = 1 + 6 * reach_;
        bracket = first < sifted.below ? Bracket{bracket.low / further, guess} : Bracket{guess, bracket.high * further};
        sifted = collect(pairs, bracket);
    }
    if (!holds(sifted, first, second) && total <= 1024) sifted = collect(pairs, bracket = everything);
    const Bracket found =
        holds(sifted, first, second) ? pick(sifted, bracket, first, second) : search(pairs, first, second);

    // Wide enough for twice the better guess's error. Earlier ones are forgotten slowly, unless that collects many.
    const double growth = last_ > 0 && found.low > 0 ? std::clamp(found.low / last_, 0.5, 2.0) : 1;
    const double if_still = std::abs(growth - 1);
    const double if_drifting = std::abs(growth / growth_ - 1);
    const double memory = overflowed ? 0.25 : is_crowded ? 0.5 : 0.95;
    reach_ = std::clamp(std::max(2 * std::min(if_still, if_drifting), reach_ * memory), 1e-6, 0.5);
    is_drifting_ = if_drifting < if_still;
    growth_ = growth;
    last_ = found.low;
    return found;
}

template class PairMedian<double>;
template class PairMedian<float>;

}  // namespace steinlab
