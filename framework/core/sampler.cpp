#include <steinlab/memory.hpp>
#include <steinlab/parallel.hpp>
#include <steinlab/sampler.hpp>
#include <steinlab/simd.hpp>

#include <fmt/format.h>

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

const Plugin& starter(const Problem& problem) {
    return problem.init != nullptr ? *problem.init : static_cast<const Plugin&>(*problem.target);
}

}  // namespace

Matrix<double> Problem::starting_points(Index count) const {
    constexpr Index most_numbers = Index{1} << 30;
    const Index dimension = target->dimension();
    if (dimension > most_numbers / count) {
        throw InputError(fmt::format("{} particles of {} dimensions are more than the limit of {} numbers.", count,
                                     dimension, most_numbers));
    }
    require_memory(bytes_per_sampled_number * static_cast<double>(count * dimension),
                   fmt::format("{} particles of {} dimensions", count, dimension));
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
        starter(*this).refuse("", fmt::format("starts {} at a value that is {}.", fault->first, fault->second));
    }
    return points;
}

Matrix<double> Problem::distinct_points(Index count) const {
    Matrix<double> points = starting_points(count);
    if (count > 1 && std::ranges::equal(points.slice(1, count).flat(), points.slice(0, count - 1).flat()))
        starter(*this).refuse(
            "", "starts all particles at one point, and SVGD can never separate particles that coincide.");
    return points;
}

Batches Problem::batches(const Plugin& sampler, std::optional<int> size) const {
    if (size && target->rows().empty()) sampler.refuse("batch_size", "needs a model with rows of data.");
    return {target->rows(), size.value_or(0), random.stream("batches")};
}

Matrix<double> Problem::feasible_points(Index count) const {
    constexpr int most_rounds = 100;
    Matrix<double> points = starting_points(count);
    Matrix<double> scores = target->has_score() ? Matrix<double>(count, points.cols) : Matrix<double>();
    std::vector<double> log_density(count);
    const std::vector<double> first(points.row(0).begin(), points.row(0).end());
    std::vector<Index> good;
    for (int round = 0; round < most_rounds && std::ssize(good) < count; ++round) {
        if (round > 0) {
            Matrix<double> fresh = Problem{target, init, random.stream(round)}.starting_points(count);
            // Where a model overflows, it does so less near the origin.
            const double shrink = init == nullptr && round % 2 == 0 ? std::exp2(-round / 4.0) : 1;
            for (double& coordinate : fresh.flat()) coordinate *= shrink;
            for (const Index i : good) std::ranges::copy(points.row(i), fresh.row(i).begin());
            points.swap(fresh);
        }
        evaluate(*target, {.points = points, .log_density = log_density, .score = scores});
        good.clear();
        for (Index i = 0; i < count; ++i) {
            if (std::isfinite(log_density[i]) && (scores.empty() || all_finite(scores.row(i)))) good.push_back(i);
        }
    }
    if (good.empty()) {
        const std::string cause = target->explain(first);
        starter(*this).refuse("", fmt::format("has no start where the log density and its gradient are finite. {}",
                                              cause.empty() ? "Give one with [init]." : cause));
    }
    for (Index i = 0; i < count; ++i) {
        if (!std::ranges::binary_search(good, i))
            std::ranges::copy(points.row(good[i % good.size()]), points.row(i).begin());
    }
    return points;
}

int Problem::particle_count(const Plugin& sampler, std::string_view option, std::optional<int> given, int usual) const {
    const auto held = init != nullptr ? init->count() : std::nullopt;
    const int count = given.value_or(held.value_or(usual));
    if (held && *held != count)
        sampler.refuse(option, fmt::format("differs from the {} that [init] holds. Leave it out.", *held));
    return count;
}

void require_finite(View<const double> values, std::string_view what, Index step, const Target& target) {
    if (const auto fault = first_fault(values, target)) {
        throw std::runtime_error(
            fmt::format("At step {}, the {} of {} is {}.", step + 1, what, fault->first, fault->second));
    }
}

}  // namespace steinlab
