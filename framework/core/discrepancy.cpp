#include "discrepancy.hpp"

#include "pair_tiles.hpp"

#include <steinlab/product.hpp>
#include <steinlab/statistics.hpp>

#include <numeric>

namespace steinlab {
namespace {

/// The root of the sum over all ordered pairs, of which `tile_sum` gives one tile's part.
template <class TileSum>
double root_of_sum(PairTiles<double>& pairs, const TileSum& tile_sum) {
    std::vector<double> parts(pairs.tiles().size());
    pairs.for_each([&](const Tile& tile, View<double> squared) {
        parts[&tile - pairs.tiles().data()] = (tile.is_diagonal() ? 1 : 2) * tile_sum(tile, squared);
    });
    const double sum = std::accumulate(parts.begin(), parts.end(), 0.0);
    return std::sqrt(sum < 0 ? 0 : sum);
}

/// u(x, x′) = f s·s′ + 2 f′ (s′ − s)·(x − x′) − 2 d f′ − 4 r² f″, with derivatives by r².
class SteinKernel {
public:
    SteinKernel(View<const double> points, View<const double> scores, const RadialKernel& kernel, double bandwidth)
        : scores_(scores), kernel_(kernel), bandwidth_(bandwidth), own_(points.rows) {
        pairs.load(points, false);
        pairs.sharpen(bandwidth);
        const View<const double> x = pairs.centred();
        for (Index i = 0; i < x.rows; ++i)
            own_[i] = std::inner_product(x.row(i).begin(), x.row(i).end(), &scores(i, 0), 0.0);
    }

    /// Replaces a tile's squared distances by u.
    void apply(const Tile& tile, View<double> squared) const {
        thread_local std::array<Matrix<double>, 5> scratch;
        for (Matrix<double>& matrix : scratch) matrix.resize(squared.rows, squared.cols);
        const View<double> f = scratch[0], slope = scratch[1], curvature = scratch[2], aligned = scratch[3],
                           crossed = scratch[4];
        const View<const double> x = pairs.centred();
        kernel_.profile({squared.size(), squared.data, bandwidth_, f.data, slope.data, curvature.data});
        multiply(tile.rows.of(scores_), transposed(tile.columns.of(scores_)), aligned);
        const double* row_own = &own_[tile.rows.begin];
        const double* column_own = &own_[tile.columns.begin];
        const auto d = static_cast<double>(x.cols);
        vector_for(squared.rows, squared.cols,
                   [=](Index i, Index j) { crossed(i, j) = -row_own[i] - column_own[j] - d; });
        multiply(tile.rows.of(x), transposed(tile.columns.of(scores_)), crossed, Write::add);
        multiply(tile.rows.of(scores_), transposed(tile.columns.of(x)), crossed, Write::add);
        const double inverse = 1 / bandwidth_;
        vector_for(squared.size(), [=](Index e) {
            squared.data[e] =
                f.data[e] * aligned.data[e] +
                inverse * (2 * slope.data[e] * crossed.data[e] - 4 * inverse * squared.data[e] * curvature.data[e]);
        });
    }

    PairTiles<double> pairs;

private:
    View<const double> scores_;
    const RadialKernel& kernel_;
    double bandwidth_;
    std::vector<double> own_;  // s·x
};

/// A row of 1/n, then rows of (a multinomial count − 1)/n.
Matrix<float> bootstrap_weights(Index rounds, Index n, Random random) {
    Matrix<float> weights(rounds + 1, n);
    const float unit = 1 / static_cast<float>(n);
    std::ranges::fill(weights.row(0), unit);
    parallel_blocks(rounds, 3 * static_cast<double>(n), [&](Index begin, Index end) {
        for (Index round = begin + 1; round <= end; ++round) {
            Random own = random.stream(round);
            std::ranges::fill(weights.row(round), -unit);
            for (Index drawn = 0; drawn < n;) {
                const std::uint64_t bits = own.bits();
                for (const std::uint64_t half : {bits >> 32, bits & 0xffff'ffff})
                    weights(round, static_cast<Index>(half * n >> 32)) += drawn++ < n ? unit : 0;
            }
        }
    });
    return weights;
}

}  // namespace

double stein_discrepancy(View<const double> points, View<const double> scores, const RadialKernel& kernel,
                         double bandwidth) {
    SteinKernel stein(points, scores, kernel, bandwidth);
    const auto tile_sum = [&](const Tile& tile, View<double> values) {
        stein.apply(tile, values);
        return vector_sum(values.size(), [=](Index e) { return values.data[e]; });
    };
    return root_of_sum(stein.pairs, tile_sum) / static_cast<double>(points.rows);
}

FitTest test_fit(View<const double> points, View<const double> scores, RadialKernel& kernel, Random random) {
    constexpr Index rounds = 999;
    const Index n = points.rows;
    Matrix<double> x(points), s(scores);
    for (Index k = 0; k < x.cols; ++k) {
        const Matrix<double> column(points.columns(k, k + 1));
        sort_numbers(column.flat());
        const double spread = quantile_of_sorted(column.flat(), 0.84) - quantile_of_sorted(column.flat(), 0.16);
        for (Index i = 0; i < n && spread > 0; ++i) {
            x(i, k) /= spread / 2;
            s(i, k) *= spread / 2;
        }
    }
    SteinKernel stein(x, s, kernel, kernel.fit_bandwidth(x));
    const Matrix<float> weights = bootstrap_weights(rounds, n, random);
    Matrix<double> parts(std::ssize(stein.pairs.tiles()), weights.rows);
    stein.pairs.for_each([&](const Tile& tile, View<double> values) {
        thread_local Matrix<float> u, weighted;
        stein.apply(tile, values);
        for (Index i = 0; i < values.rows && tile.is_diagonal(); ++i) values(i, i) = 0;
        std::ranges::copy(values.flat(), u.resize(values.rows, values.cols).data);
        multiply(weights.columns(tile.rows.begin, tile.rows.end), u, weighted.resize(weights.rows, values.cols));
        for (Index round = 0; round < weights.rows; ++round) {
            parts(&tile - stein.pairs.tiles().data(), round) =
                (tile.is_diagonal() ? 1 : 2) *
                vector_sum(values.cols, [a = &weighted(round, 0), b = &weights(round, tile.columns.begin)](Index j) {
                    return a[j] * b[j];
                });
        }
    });
    std::vector<double> sums(weights.rows);
    for (Index e = 0; e < parts.size(); ++e) sums[e % parts.cols] += parts.data[e];
    if (!std::isfinite(sums[0])) return {HUGE_VAL, 1.0 / (rounds + 1)};
    const double statistic = sums[0] * static_cast<double>(n) / static_cast<double>(n - 1);
    const auto as_large = std::count_if(sums.begin() + 1, sums.end(), [&](double sum) { return sum >= statistic; });
    return {statistic, static_cast<double>(as_large + 1) / (rounds + 1)};
}

double mean_discrepancy(View<const double> first, View<const double> second, const RadialKernel& kernel,
                        double bandwidth) {
    Matrix<double> both(first.rows + second.rows, first.cols);
    std::ranges::copy(second.flat(), std::ranges::copy(first.flat(), both.data).out);
    std::vector<double> weights(first.rows, 1 / static_cast<double>(first.rows));
    weights.resize(both.rows, -1 / static_cast<double>(second.rows));

    PairTiles<double> pairs;
    pairs.load(both, false);
    pairs.sharpen(bandwidth);
    return root_of_sum(pairs, [&](const Tile& tile, View<double> values) {
        kernel.profile({values.size(), values.data, bandwidth, values.data});
        const double* columns = &weights[tile.columns.begin];
        double sum = 0;
        for (Index i = 0; i < values.rows; ++i) {
            sum += weights[tile.rows.begin + i] *
                   vector_sum(values.cols, [=](Index j) { return columns[j] * values(i, j); });
        }
        return sum;
    });
}

}  // namespace steinlab
