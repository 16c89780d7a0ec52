#include "discrepancy.hpp"

#include "pair_tiles.hpp"

#include <steinlab/product.hpp>

#include <numeric>

namespace steinlab {
namespace {

/// The root of the sum over all ordered pairs, of which `tile_sum` gives one tile's part.
template <class TileSum>
double root_of_sum(PairTiles& pairs, const TileSum& tile_sum) {
    std::vector<double> parts(pairs.tiles().size());
    pairs.for_each([&](const Tile& tile, View<double> squared) {
        parts[&tile - pairs.tiles().data()] = (tile.is_diagonal() ? 1 : 2) * tile_sum(tile, squared);
    });
    const double sum = std::accumulate(parts.begin(), parts.end(), 0.0);
    return std::sqrt(sum < 0 ? 0 : sum);
}

}  // namespace

/// u(x, x′) = f s·s′ + 2 f′ (s′ − s)·(x − x′) − 2 d f′ − 4 r² f″, with derivatives by r².
double stein_discrepancy(View<const double> points, View<const double> scores, const RadialKernel& kernel,
                         double bandwidth) {
    PairTiles pairs;
    pairs.load(points, false);
    pairs.sharpen(bandwidth);
    const View<const double> x = pairs.centred();
    std::vector<double> own(x.rows);  // s·x
    for (Index i = 0; i < x.rows; ++i)
        own[i] = std::inner_product(x.row(i).begin(), x.row(i).end(), &scores(i, 0), 0.0);

    const auto tile_sum = [&](const Tile& tile, View<const double> squared) {
        thread_local std::array<Matrix<double>, 5> scratch;
        for (Matrix<double>& matrix : scratch) matrix.resize(squared.rows, squared.cols);
        const View<double> f = scratch[0], slope = scratch[1], curvature = scratch[2], aligned = scratch[3],
                           crossed = scratch[4];
        kernel.profile({squared.size(), squared.data, bandwidth, f.data, slope.data, curvature.data});
        multiply(tile.rows.of(scores), transposed(tile.columns.of(scores)), aligned);
        const double* row_own = &own[tile.rows.begin];
        const double* column_own = &own[tile.columns.begin];
        const auto d = static_cast<double>(x.cols);
        vector_for(squared.rows, squared.cols,
                   [=](Index i, Index j) { crossed(i, j) = -row_own[i] - column_own[j] - d; });
        multiply(tile.rows.of(x), transposed(tile.columns.of(scores)), crossed, Write::add);
        multiply(tile.rows.of(scores), transposed(tile.columns.of(x)), crossed, Write::add);
        const double inverse = 1 / bandwidth;
        return vector_sum(squared.size(), [=](Index e) {
            return f.data[e] * aligned.data[e] +
                   inverse * (2 * slope.data[e] * crossed.data[e] - 4 * inverse * squared.data[e] * curvature.data[e]);
        });
    };
    return root_of_sum(pairs, tile_sum) / static_cast<double>(x.rows);
}

double mean_discrepancy(View<const double> first, View<const double> second, const RadialKernel& kernel,
                        double bandwidth) {
    Matrix<double> both(first.rows + second.rows, first.cols);
    std::ranges::copy(second.flat(), std::ranges::copy(first.flat(), both.data).out);
    std::vector<double> weights(first.rows, 1 / static_cast<double>(first.rows));
    weights.resize(both.rows, -1 / static_cast<double>(second.rows));

    PairTiles pairs;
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
