#include "scaling.hpp"

#include <steinlab/parallel.hpp>
#include <steinlab/simd.hpp>

namespace steinlab {
namespace {

enum Statistic : Index { lowest, highest, sum, squares, statistics };

/// Sums are of the differences from `origin`, which keeps the digits of a column that is far from zero.
Matrix<double> measure(View<const double> values, std::span<const Index> rows, const double* origin) {
    Matrix<double> result(statistics, values.cols);
    const View<double> into = result;
    std::copy_n(origin, values.cols, &into(lowest, 0));
    std::copy_n(origin, values.cols, &into(highest, 0));
    vector_for(std::ssize(rows), values.cols, [=](Index i, Index k) {
        const double value = values(rows[i], k);
        into(lowest, k) = value < into(lowest, k) ? value : into(lowest, k);
        into(highest, k) = value > into(highest, k) ? value : into(highest, k);
        into(sum, k) += value - origin[k];
        into(squares, k) += (value - origin[k]) * (value - origin[k]);
    });
    return result;
}

}  // namespace

void fit_scaling(const std::string& method, View<const double> values, std::span<const Index> rows,
                 std::span<Feature> features) {
    if (method == "none") return;
    const double* origin = &values(rows[0], 0);
    const Index count = std::ssize(rows);
    const Index blocks = block_count(count, static_cast<double>(values.cols), 64);
    std::vector<Matrix<double>> parts(blocks);
    parallel_for(blocks, [&](Index b) {
        const Index begin = count * b / blocks;
        parts[b] = measure(values, rows.subspan(begin, count * (b + 1) / blocks - begin), origin);
    });
    for (Index k = 0; k < values.cols; ++k) {
        double low = origin[k];
        double high = origin[k];
        double shift = 0;
        double square = 0;
        for (const Matrix<double>& part : parts) {
            low = std::min(low, part(lowest, k));
            high = std::max(high, part(highest, k));
            shift += part(sum, k) / static_cast<double>(count);
            square += part(squares, k) / static_cast<double>(count);
        }
        features[k].centre = method == "minmax" ? low : origin[k] + shift;
        const double spread = method == "minmax" ? high - low : std::sqrt(square - shift * shift);
        features[k].scale = spread > 0 ? spread : 1;
    }
}

}  // namespace steinlab
