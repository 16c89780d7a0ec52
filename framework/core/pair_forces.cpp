// With c = 2 · repulsion / h, the two forces of a radial kernel are
//
//     n φ_i = Σ_j f_ij (attraction · s_j) + Σ_j f′_ij c x_j − (Σ_j f′_ij) c x_i.
//
// So each tile is multiplied with the scores, and its slopes with [c x, 1]; where f′ = −f that is one product.
#include "pair_forces.hpp"

#include <steinlab/product.hpp>

namespace steinlab {
namespace {

/// That sum for a range of the coordinates.
template <class T>
struct Strip {
    View<const T> x;
    View<const double> s;
    View<double> phi;
    T attraction;
    T c;
    /// Of each pair: 1/n, if the particles are all that there are.
    T weight;
    bool one_product;
    View<T> pushes{};  // [c x, 1], or [attraction · s − c x, −1] if one product does
    View<T> pulls{};   // attraction · s
    View<T> sums{};    // for each lane

    Strip columns(Index left, Index right, Index lanes, Matrix<T>& space) const {
        const Index n = x.rows;
        const Index d = right - left;
        const View<T> all =
            space.resize((lanes + (one_product ? 1 : 2)) * n, divide_up(d + 1, line<T>) * line<T>).columns(0, d + 1);
        return {x.columns(left, right),
                s.columns(left, right),
                phi.columns(left, right),
                attraction,
                c,
                weight,
                one_product,
                all.slice(lanes * n, (lanes + 1) * n),
                all.slice((lanes + 1) * n, all.rows).columns(0, d),
                all.slice(0, lanes * n)};
    }

    void fill(Index begin, Index end) const {
        const Strip m = *this;
        if (one_product) {
            vector_for(end - begin, x.cols, [=](Index i, Index k) {
                m.pushes(begin + i, k) = m.attraction * static_cast<T>(m.s(begin + i, k)) - m.c * m.x(begin + i, k);
            });
        } else {
            vector_for(end - begin, x.cols, [=](Index i, Index k) {
                m.pushes(begin + i, k) = m.c * m.x(begin + i, k);
                m.pulls(begin + i, k) = m.attraction * static_cast<T>(m.s(begin + i, k));
            });
        }
        for (Index i = begin; i < end; ++i) pushes(i, x.cols) = one_product ? -1 : 1;
    }

    /// What a tile's other block does to `to`.
    void add(const Tile& tile, const Block& to, const Influence<T>& profile, Index lane, bool is_first) const {
        const bool flip = to.index != tile.rows.index;
        const Block& from = flip ? tile.rows : tile.columns;
        const View<T> result = to.of(sums.slice(lane * x.rows, (lane + 1) * x.rows));
        multiply({profile.slopes, flip}, from.of(pushes), result, is_first ? Write::replace : Write::add);
        if (!one_product) multiply({profile.values, flip}, from.of(pulls), result.columns(0, x.cols), Write::add);
    }

    void finish(Index begin, Index end) const {
        const Strip m = *this;
        const Index d = x.cols;
        const Index last = sums.rows - x.rows;
        const T share = last == 0 ? weight / 2 : weight;  // a lone lane is counted twice
        vector_for(end - begin, d, [=](Index row, Index k) {
            const Index i = begin + row;
            m.phi(i, k) =
                (m.sums(i, k) + m.sums(last + i, k) - m.c * (m.sums(i, d) + m.sums(last + i, d)) * m.x(i, k)) * share;
        });
    }
};

template <class T>
constexpr Index widest_strip = 12 * line<T> - 1;

/// Of at least `fewest` ranges of columns that, with one more, fill whole vectors and stay in the cache.
template <class T>
Index strip_width(Index d, Index fewest) {
    const Index strips = std::max(divide_up(d, widest_strip<T>), fewest);
    return divide_up(divide_up(d, strips) + 1, line<T>) * line<T> - 1;
}

/// Calls `task(left, right)` for such ranges, on all threads.
template <class T, class Task>
void for_each_strip(Index n, Index d, const Task& task) {
    const Index blocks =
        block_count(d, static_cast<double>(n) * (0.5 + 0.0025 * sizeof(T) * static_cast<double>(n)), 32);
    const Index width = strip_width<T>(d, std::min<Index>(blocks, 2));
    // Half of the columns to each of two threads, as when they were centred.
    const Index tasks = std::min(blocks, std::max<Index>(2, divide_up(d, width) / 16 * 2));
    parallel_for(tasks, [&](Index t) {
        const Index end = d * (t + 1) / tasks;
        for (Index left = d * t / tasks; left < end; left += width) task(left, std::min(end, left + width));
    });
}

/// Each thread takes whole strips through all the tiles.
template <class T>
void share_strips(std::span<const Tile> tiles, std::span<const Influence<T>> profiles, const Strip<T>& whole) {
    const Index n = whole.x.rows;
    for_each_strip<T>(n, whole.x.cols, [&](Index left, Index right) {
        thread_local Matrix<T> space;
        const Strip<T> strip = whole.columns(left, right, 1, space);
        strip.fill(0, n);
        std::uint64_t begun = 0;
        for (std::size_t t = 0; t < tiles.size(); ++t) {
            if (tiles[t].rows.size() == 0) continue;
            tiles[t].for_each_block([&](const Block& to) {
                strip.add(tiles[t], to, profiles[t], 0, (begun >> to.index & 1) == 0);
                begun |= std::uint64_t{1} << to.index;
            });
        }
        strip.finish(0, n);
    });
}

/// Threads and ranks share the tiles of one strip. `visit(add)` calls `add(tile, profile)` for each of them.
template <class T, class Visit>
void share_tiles(PairTiles<T>& pairs, const Strip<T>& strip, const Visit& visit) {
    const double row_nanoseconds = 2 + 0.3 * static_cast<double>(strip.x.cols);
    parallel_blocks(strip.x.rows, row_nanoseconds, [&](Index begin, Index end) { strip.fill(begin, end); });
    visit([&](const Tile& tile, const Influence<T>& profile) {
        tile.for_each_block([&](const Block& to) {
            pairs.in_turn(tile, to, [&] { strip.add(tile, to, profile, tile.lane, to.turn == 0); });
        });
    });
    pairs.share(strip.sums);
    parallel_blocks(strip.x.rows, row_nanoseconds, [&](Index begin, Index end) { strip.finish(begin, end); });
}

}  // namespace

template <class T>
void PairForces<T>::compute(PairTiles<T>& pairs, const RadialKernel& kernel, double bandwidth,
                            const Interaction& interaction, View<double> phi) {
    const Index n = phi.rows;
    const Index d = phi.cols;
    // In a sample each other particle stands for many, but a particle meets itself only once.
    const auto all = static_cast<double>(std::max(n, interaction.population));
    const double stands_for = n > 1 ? (all - 1) / static_cast<double>(n - 1) : 1;
    const Strip<T> whole{pairs.centred(),
                         interaction.scores,
                         phi,
                         static_cast<T>(interaction.attraction),
                         static_cast<T>(2 * interaction.repulsion / bandwidth),
                         static_cast<T>(stands_for / all),
                         kernel.is_exponential()};
    // f takes the place of the distances.
    const auto profile = [&](const Tile& tile, View<T> values, T* room) {
        kernel.profile({values.size(), values.data, bandwidth, values.data, whole.one_product ? nullptr : room});
        for (Index i = 0; stands_for != 1 && tile.is_diagonal() && i < values.rows; ++i)
            values(i, i) /= static_cast<T>(stands_for);
        return Influence<T>{values, whole.one_product ? values : View(room, values.rows, values.cols)};
    };

    if (!pairs.is_wide(n, d) && (d <= 2 * widest_strip<T> || !pairs.keeps())) {
        return share_tiles(pairs, whole.columns(0, d, pairs.lanes(), columns_), [&](const auto& add) {
            const auto visit = [&](const Tile& tile, View<T> values) {
                thread_local Matrix<T> room;
                add(tile, profile(tile, values, room.resize(values.rows, values.cols).data));
            };
            pairs.for_each(visit, true);
        });
    }

    // Many columns go a strip at a time, which stays in the cache. The profiles are kept between the strips.
    const auto kept = [&](const Tile& tile) -> Influence<T>& { return profiles_[&tile - pairs.tiles().data()]; };
    const auto keep = [&](const Tile& tile, View<T> values) {
        kept(tile) = profile(tile, values, whole.one_product ? nullptr : slopes_.data + tile.offset);
    };
    profiles_.resize(pairs.tiles().size());
    if (!whole.one_product) slopes_.resize(1, pairs.triangle_size());
    pairs.for_each(keep, true);
    if (pairs.is_wide(n, d)) return share_strips<T>(pairs.tiles(), profiles_, whole);
    for (Index left = 0, width = strip_width<T>(d, 1); left < d; left += width) {
        const Strip<T> strip = whole.columns(left, std::min(d, left + width), pairs.lanes(), columns_);
        share_tiles(pairs, strip, [&](const auto& add) {
            pairs.for_each_tile([&](const Tile& tile) { add(tile, kept(tile)); }, true);
        });
    }
}

template class PairForces<double>;
template class PairForces<float>;

}  // namespace steinlab
