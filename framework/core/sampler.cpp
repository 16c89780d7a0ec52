#include <steinlab/parallel.hpp>
#include <steinlab/sampler.hpp>

#include <fmt/core.h>

namespace steinlab {
namespace {

/// `particle 3, coordinate 2 (x[2])` for the first value that is not finite, and what it is.
std::optional<std::pair<std::string, const char*>> first_fault(View<const double> values, const Target& target) {
    for (Index i = 0; i < values.rows; ++i) {
        for (Index k = 0; k < values.cols; ++k) {
            if (std::isfinite(values(i, k))) continue;
            const std::vector<std::string> names = target.names().parameters;
            const std::string name = std::ssize(names) == values.cols ? fmt::format(" ({})", names[k]) : "";
            return std::pair(fmt::format("particle {}, coordinate {}{}", i + 1, k + 1, name),
                             std::isnan(values(i, k)) ? "NaN" : "infinite");
        }
    }
    return std::nullopt;
}

}  // namespace

Matrix<double> Problem::starting_points(Index count) const {
    constexpr Index most_numbers = Index{1} << 30;
    const Index dimension = target->dimension();
    if (dimension > most_numbers / count) {
        throw InputError(fmt::format("{} particles of {} dimensions are more than the limit of {} numbers.", count,
                                     dimension, most_numbers));
    }
    Matrix<double> points(count, dimension);
    const Random streams = random.stream("start");
    const double nanoseconds = target->cost(1).nanoseconds + 50 * static_cast<double>(dimension);
    parallel_blocks(count, nanoseconds, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            Random stream = streams.stream(i);
            if (init != nullptr) {
                init->draw(i, stream, points.row(i));
            } else {
                target->start(stream, points.row(i));
            }
        }
    });
    if (const auto fault = first_fault(points, *target)) {
        const Plugin* source = init != nullptr ? static_cast<const Plugin*>(init) : target;
        source->refuse("", fmt::format("starts {} at a value that is {}.", fault->first, fault->second));
    }
    return points;
}

void require_finite(View<const double> values, std::string_view what, Index step, const Target& target) {
    if (const auto fault = first_fault(values, target)) {
        throw std::runtime_error(
            fmt::format("At step {}, the {} of {} is {}.", step + 1, what, fault->first, fault->second));
    }
}

}  // namespace steinlab
