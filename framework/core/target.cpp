#include <steinlab/model.hpp>
#include <steinlab/parallel.hpp>

#include <fmt/ranges.h>

namespace steinlab {

Target::Names Target::names() const {
    return {element_names("x", {dimension()})};
}

void Target::constrain(std::span<const double> point, std::span<double> values) const {
    std::ranges::copy(point, values.begin());
}

void Target::unconstrain(std::span<const double> parameters, std::span<double> point) const {
    std::ranges::copy(parameters, point.begin());
}

void Target::start(Random& random, std::span<double> point) const {
    for (double& coordinate : point) coordinate = random.normal();
}

void Model::prepare(const Data* data) {
    if (data == nullptr) refuse("", "needs a [data] table.");
    data_ = data;
    build();
}

void evaluate(const Target& target, const Query& query, const Team* team) {
    const Target::Cost cost = target.cost(std::ssize(query.batch.empty() ? target.rows() : query.batch));
    const auto block = [&](Index begin, Index end) {
        Query part = query;
        part.points = query.points.slice(begin, end);
        part.score = query.score.slice(begin, end);
        if (!query.log_density.empty()) part.log_density = query.log_density.subspan(begin, end - begin);
        part.first += begin;
        target.evaluate(part);
    };
    const Index count = query.points.rows;
    // Sending a number costs about a nanosecond, and a round of messages tens of microseconds.
    const bool is_shared = team != nullptr && cost.nanoseconds > 5 * static_cast<double>(query.points.cols) &&
                           cost.nanoseconds * static_cast<double>(count) > 2e5;
    if (!is_shared) return for_each_block(count, cost, block);

    const Index blocks = block_count(count, cost);
    const auto first_of = [&](Index rank) { return blocks * rank / team->size(); };
    std::exception_ptr error;
    try {
        const Index first = first_of(team->rank());
        parallel_for(first_of(team->rank() + 1) - first,
                     [&](Index b) { block(count * (first + b) / blocks, count * (first + b + 1) / blocks); });
    } catch (...) {
        error = std::current_exception();
    }
    if (anywhere(team, error != nullptr))
        std::rethrow_exception(
            error ? error : std::make_exception_ptr(std::runtime_error("The target has failed on another rank.")));
    std::vector<Team::Part> parts;
    for (int rank = 0; rank < team->size(); ++rank) {
        const Index begin = count * first_of(rank) / blocks;
        const Index end = count * first_of(rank + 1) / blocks;
        parts.push_back({std::as_writable_bytes(query.score.slice(begin, end).flat()), rank});
        if (!query.log_density.empty())
            parts.push_back({std::as_writable_bytes(query.log_density.subspan(begin, end - begin)), rank});
    }
    team->share(parts);
}

Matrix<double> constrain(const Target& target, View<const double> points) {
    Matrix<double> values(points.rows, std::ssize(target.names().all()));
    parallel_blocks(points.rows, 200 + 5 * static_cast<double>(values.cols), [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) target.constrain(points.row(i), values.row(i));
    });
    return values;
}

std::vector<std::string> element_names(const std::string& name, const Shape& shape) {
    if (shape.empty()) return {name};
    std::vector<std::string> names(element_count(shape));
    Shape place(shape.size(), 1);
    for (std::string& element : names) {
        element = fmt::format("{}[{}]", name, fmt::join(place, ","));
        for (Index axis = std::ssize(shape) - 1; axis >= 0 && ++place[axis] > shape[axis]; --axis) place[axis] = 1;
    }
    return names;
}

}  // namespace steinlab
