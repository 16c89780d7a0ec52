#include <steinlab/simd.hpp>
#include <steinlab/statistics.hpp>

#include <hwy/contrib/sort/vqsort.h>

#include <cmath>

namespace steinlab {

void sort_numbers(std::span<double> values) {
    thread_local const hwy::Sorter sorter;
    if (vector_sum(std::ssize(values), [first = values.data()](Index i) { return Index{std::isnan(first[i])}; }) > 0)
        return;
    sorter(values.data(), values.size(), hwy::SortAscending());
}

double quantile_of_sorted(std::span<const double> values, double level) {
    const double place = level * static_cast<double>(values.size() - 1);
    const auto below = static_cast<std::size_t>(place);
    return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)], place - std::floor(place));
}

std::vector<double> density_histogram(std::span<const double> values, double low, double high, Index bins) {
    std::vector<double> heights(bins);
    const double width = (high - low) / static_cast<double>(bins);
    for (const double value : values) {
        const double place = (value - low) / width;
        if (place >= 0 && place < static_cast<double>(bins))
            heights[static_cast<Index>(place)] += 1 / (width * static_cast<double>(values.size()));
    }
    return heights;
}

std::vector<Index> thinned(std::span<const Index> rows, Index most) {
    std::vector<Index> kept(std::min(most, std::ssize(rows)));
    for (Index i = 0; i < std::ssize(kept); ++i) kept[i] = rows[i * std::ssize(rows) / std::ssize(kept)];
    return kept;
}

Matrix<double> thinned(View<const double> matrix, Index most) {
    Matrix<double> kept(std::min(most, matrix.rows), matrix.cols);
    for (Index i = 0; i < kept.rows; ++i)
        std::ranges::copy(matrix.row(i * matrix.rows / kept.rows), kept.row(i).begin());
    return kept;
}

}  // namespace steinlab
