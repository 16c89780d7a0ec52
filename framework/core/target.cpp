#include <steinlab/model.hpp>
#include <steinlab/parallel.hpp>

#include <fmt/format.h>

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

void evaluate(const Target& target, const Query& query) {
    const Target::Cost cost = target.cost(std::ssize(query.batch.empty() ? target.rows() : query.batch));
    const auto block = [&](Index begin, Index end) {
        Query part = query;
        part.points = query.points.slice(begin, end);
        part.score = query.score.slice(begin, end);
        if (!query.log_density.empty()) part.log_density = query.log_density.subspan(begin, end - begin);
        part.first += begin;
        target.evaluate(part);
    };
    for_each_block(query.points.rows, cost, block);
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
