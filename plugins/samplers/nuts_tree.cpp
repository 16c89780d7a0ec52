#include "nuts_tree.hpp"

#include <steinlab/draws.hpp>
#include <steinlab/likelihood.hpp>

#include <utility>

namespace steinlab {
namespace {

View<double> as_row(std::vector<double>& values) {
    return {values.data(), 1, std::ssize(values)};
}

/// (a + b) · c
double along(const std::vector<double>& a, const std::vector<double>& b, const std::vector<double>& c) {
    return vector_sum(std::ssize(a),
                      [a = a.data(), b = b.data(), c = c.data()](Index k) { return (a[k] + b[k]) * c[k]; });
}

void add(std::vector<double>& to, double factor, const std::vector<double>& from) {
    vector_for(std::ssize(to), [=, to = to.data(), from = from.data()](Index k) { to[k] += factor * from[k]; });
}

}  // namespace

NutsTree::Outcome NutsTree::transition(const Target& target, const Metric& metric, double size, int most_depth,
                                       Random random, Point& point) {
    target_ = &target;
    metric_ = &metric;
    random_ = random;
    outcome_ = {};
    spare_.resize(most_depth + 1);
    End& start = ends_[0];
    start.point = point;
    start.momentum = start.force = move_ = point.x;
    random_.normals(std::span(start.momentum));
    metric.pull(as_row(point.score), as_row(start.force));
    ends_[1] = start;
    energy_ = along(start.momentum, start.momentum, start.momentum) / 4 - point.log_density;
    whole_.first = whole_.last = whole_.sum = start.momentum;
    whole_.proposal = point;
    whole_.log_weight = 0;

    Index side = 0;
    for (int depth = 0; depth < most_depth; ++depth) {
        const Index before = std::exchange(side, random_.below(2));
        if (before != side) whole_.first.swap(whole_.last);
        Stretch& next = spare_[depth];
        if (!build(depth, ends_[side], side == 0 ? -size : size, next) || !append(whole_, next, true)) break;
    }
    point = whole_.proposal;
    outcome_.acceptance /= static_cast<double>(outcome_.leaps);
    return outcome_;
}

bool NutsTree::build(int depth, End& end, double size, Stretch& stretch) {
    if (depth == 0) return leap(end, size, stretch);
    Stretch& next = spare_[depth - 1];
    return build(depth - 1, end, size, stretch) && build(depth - 1, end, size, next) && append(stretch, next, false);
}

bool NutsTree::leap(End& end, double size, Stretch& stretch) {
    auto& [point, momentum, force] = end;
    add(momentum, size / 2, force);
    metric_->push(as_row(momentum), as_row(move_));
    add(point.x, size, move_);
    target_->evaluate(
        {.points = as_row(point.x), .log_density = {&point.log_density, 1}, .score = as_row(point.score)});
    metric_->pull(as_row(point.score), as_row(force));
    add(momentum, size / 2, force);
    ++outcome_.leaps;

    const double error = along(momentum, momentum, momentum) / 4 - point.log_density - energy_;
    outcome_.has_diverged = !std::isfinite(error) || error > Draws::divergent_energy;
    if (outcome_.has_diverged) return false;
    outcome_.acceptance += std::exp(-std::max(error, 0.0));
    stretch.first = stretch.last = stretch.sum = momentum;
    stretch.proposal = point;
    stretch.log_weight = -error;
    return true;
}

bool NutsTree::append(Stretch& stretch, Stretch& next, bool favours_next) {
    const double odds = next.log_weight - stretch.log_weight;
    if (random_.uniform() < (favours_next ? std::exp(odds) : sigmoid(odds))) std::swap(stretch.proposal, next.proposal);
    stretch.log_weight += log1p_exp(odds);
    const auto goes_on = [](const auto& a, const auto& b, const auto& from, const auto& to) {
        return along(a, b, from) > 0 && along(a, b, to) > 0;
    };
    const bool is_straight = goes_on(stretch.sum, next.sum, stretch.first, next.last) &&
                             goes_on(stretch.sum, next.first, stretch.first, next.first) &&
                             goes_on(next.sum, stretch.last, stretch.last, next.last);
    add(stretch.sum, 1, next.sum);
    stretch.last.swap(next.last);
    return is_straight;
}

}  // namespace steinlab
