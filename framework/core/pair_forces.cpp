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
        constexpr Index line = 64 / sizeof(T);
        const View<T> all =
            space.resize((lanes + (one_product ? 1 : 2)) * n, divide_up(d + 1, line) * line).columns(0, d + 1);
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
    void add(const Tile& tile, const Block& to, View<const T> values, View<const T> slopes, Index lane,
             bool is_first) const {
        const bool flip = to.index != tile.rows.index;
        const Block& from = flip ? tile.rows : tile.columns;
        const View<T> result = to.of(sums.slice(lane * x.rows, (lane + 1) * x.rows));
        multiply({slopes, flip}, from.of(pushes), result, is_first ? Write::replace : Write::add);
        if (!one_product) multiply({values, flip}, from.of(pulls), result.columns(0, x.cols), Write::add);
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

/// Calls `task(left, right)` for ranges of columns that, with one more, fill whole vectors and stay in the cache.
template <class T, class Task>
void for_each_strip(Index n, Index d, const Task& task) {
    constexpr Index line = 64 / sizeof(T);
    const Index blocks =
        block_count(d, static_cast<double>(n) * (0.5 + 0.0025 * sizeof(T) * static_cast<double>(n)), 32);
    const Index strips = std::max(divide_up(d, 12 * line - 1), std::min<Index>(blocks, 2));
    const Index width = divide_up(divide_up(d, strips) + 1, line) * line - 1;
    // Half of the columns to each of two threads, as when they were centred.
    const Index tasks = std::min(blocks, std::max<Index>(2, strips / 16 * 2));
    parallel_for(tasks, [&](Index t) {
        const Index end = d * (t + 1) / tasks;
        for (Index left = d * t / tasks; left < end; left += width) task(left, std::min(end, left + width));
    });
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
    // Turns a tile's distances into f, and returns f′ or what stands for it.
    const auto profile = [&](const Tile& tile, View<T> values, T* room) {
        kernel.profile({values.size(), values.data, bandwidth, values.data, whole.one_product ? nullptr : room});
        for (Index i = 0; stands_for != 1 && tile.is_diagonal() && i < values.rows; ++i)
            values(i, i) /= static_cast<T>(stands_for);
        return whole.one_product ? values : View(room, values.rows, values.cols);
    };
    thread_local Matrix<T> scratch;

    if (pairs.is_wide(n, d)) {
        const std::vector<Tile>& tiles = pairs.tiles();
        kernels_.assign(tiles.size(), {});
        slopes_.resize(1, pairs.triangle_size());
        pairs.for_each([&](const Tile& tile, View<T> values) {
            kernels_[&tile - tiles.data()] = {values, profile(tile, values, slopes_.data + tile.offset)};
        });
        return for_each_strip<T>(n, d, [&](Index left, Index right) {
            const Strip<T> strip = whole.columns(left, right, 1, scratch);
            strip.fill(0, n);
            std::uint64_t begun = 0;
            for (std::size_t t = 0; t < tiles.size(); ++t) {
                if (tiles[t].rows.size() == 0) continue;
                tiles[t].for_each_block([&](const Block& to) {
                    strip.add(tiles[t], to, kernels_[t].values, kernels_[t].slopes, 0, (begun >> to.index & 1) == 0);
                    begun |= std::uint64_t{1} << to.index;
                });
            }
            strip.finish(0, n);
        });
    }

    const Strip<T> strip = whole.columns(0, d, pairs.lanes(), columns_);
    const double row_nanoseconds = 2 + 0.3 * static_cast<double>(d);
    parallel_blocks(n, row_nanoseconds, [&](Index begin, Index end) { strip.fill(begin, end); });
    pairs.for_each(
        [&](const Tile& tile, View<T> values) {
            const View<T> slopes = profile(tile, values, scratch.resize(values.rows, values.cols).data);
            tile.for_each_block([&](const Block& to) {
                pairs.in_turn(tile, to, [&] { strip.add(tile, to, values, slopes, tile.lane, to.turn == 0); });
            });
        },
        true);
    pairs.share(strip.sums);
    parallel_blocks(n, row_nanoseconds, [&](Index begin, Index end) { strip.finish(begin, end); });
}

template class PairForces<double>;
template class PairForces<float>;

}  // namespace steinlab
