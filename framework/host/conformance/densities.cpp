#include "suite.hpp"

#include "../gradient_check.hpp"

#include <steinlab/density.hpp>
#include <steinlab/distribution.hpp>
#include <steinlab/sampler.hpp>

#include <fmt/format.h>

namespace steinlab {
namespace {

/// The log densities, then the scores, where the target has them.
Matrix<double> results_of(const Target& target, View<const double> points, Index first) {
    std::vector<double> heights(target.has_log_density() ? points.rows : 0);
    const Matrix<double> scores = target.has_score() ? Matrix<double>(points.rows, points.cols) : Matrix<double>();
    target.evaluate({.points = points, .log_density = heights, .score = scores, .first = first});
    Matrix<double> both(points.rows, points.cols + 1);
    for (Index i = 0; i < points.rows; ++i) {
        if (!heights.empty()) both(i, 0) = heights[i];
        if (!scores.empty()) std::ranges::copy(scores.row(i), &both(i, 1));
    }
    return both;
}

/// An ordinary value of its domain. Later arguments get larger ones, which suits an interval's ends.
Expression ordinary(const Argument& argument, Index place) {
    if (argument.rank == 2) return {{2, 2}, {2, 0.5, 0.5, 1}};
    if (argument.rank == 1) return {{2}, {0.3, 0.7}};
    if (is_discrete(argument.domain)) return place == 0 ? 1 : 5;
    return argument.domain == Domain::probability ? 0.3 : std::array{1.5, 1.25, 2.5}.at(std::min<Index>(place, 2));
}

/// A distribution's log density as a function of those of its values that are plain real numbers.
struct OfArguments final : Density {
    const Distribution* distribution = nullptr;
    std::vector<Expression> values;
    std::vector<Index> places;

    Index dimension() const override { return std::ssize(places); }
    Expression log_density(Operand x) const override {
        std::vector<Expression> varied = values;
        for (Index k = 0; k < dimension(); ++k) varied[places[k]] = varied[places[k]] + slice(x, k, {});
        return distribution->log_density(varied);
    }
};

}  // namespace

void check_target(Suite& suite) {
    const auto target = suite.make<Target>();
    target->open();
    const auto demand = target->demand();
    const auto data = demand && !demand->variables ? suite.data(*demand) : nullptr;
    target->prepare(data.get());
    const Matrix<double> points = Problem{target.get()}.starting_points(64);

    if (target->has_score() && target->has_log_density()) {
        suite.check("its score agrees with finite differences", [&] {
            const GradientCheck check = check_gradient(*target, points.slice(0, 5), Random());
            expect(check.fault.empty(), check.fault);
        });
    }
    suite.check("a point's values do not depend on its block", [&] {
        const Matrix<double> all = results_of(*target, points, 0);
        for (Index i = 0; i < points.rows; i += 9) {
            const Matrix<double> one = results_of(*target, points.slice(i, i + 1), i);
            for (Index k = 0; k < all.cols; ++k)
                expect_near(all(i, k), one(0, k), target->is_identified() ? 1e-9 : 1e-3,
                            fmt::format("value {} of point {}", k + 1, i + 1));
        }
    });
    suite.check("it is safe on several threads", [&] {
        const Index rounds = target->cost(60).nanoseconds < 1e4 ? 2000 : 8;
        expect_thread_safe([&] {
            Matrix<double> all(rounds * 8, points.cols + 1);
            parallel_for(rounds, [&](Index r) {
                std::ranges::copy(results_of(*target, points.slice(r % 8 * 8, r % 8 * 8 + 8), 0).flat(),
                                  &all(8 * r, 0));
            });
            return all;
        });
    });
    suite.check("unconstrain undoes constrain", [&] {
        std::vector<double> back(points.cols);
        const Matrix<double> values = constrain(*target, points.slice(0, 1));
        target->unconstrain(values.flat().first(target->names().parameters.size()), back);
        for (Index k = 0; k < points.cols; ++k)
            expect_near(back[k], points(0, k), 1e-8, fmt::format("coordinate {}", k + 1));
    });
}

void check_distribution(Suite& suite) {
    const auto distribution = suite.make<Distribution>();
    const std::vector<Argument> signature = distribution->signature();
    OfArguments target;
    target.distribution = distribution.get();
    for (Index k = 0; k < std::ssize(signature); ++k) {
        target.values.push_back(ordinary(signature[k], k));
        if (signature[k].rank == 0 && !is_discrete(signature[k].domain)) target.places.push_back(k);
    }
    suite.check("its log density is finite, with the gradient of finite differences", [&] {
        expect(all_finite(distribution->log_density(target.values).values()), "it is not finite at ordinary values.");
        if (target.places.empty()) return;
        target.prepare(nullptr);
        const GradientCheck check = check_gradient(target, Matrix<double>(1, target.dimension()), Random());
        expect(check.fault.empty(), check.fault);
    });
    if (std::ranges::any_of(signature, &Argument::rank)) return;

    // Counts one by one, and real numbers on a grid that is fine near 0 and reaches far out.
    const Domain domain = signature[0].domain;
    std::vector<double> outcomes, widths;
    for (int k = -100'000; k < 100'000; ++k) {
        const double t = (k + 0.5) / 5000;
        const double outcome = is_discrete(domain) ? k : std::sinh(t);
        if (is_discrete(domain) && std::abs(k) > 1000) continue;
        outcomes.push_back(outcome);
        widths.push_back(is_discrete(domain) ? 1 : std::cosh(t) / 5000);
    }
    std::vector<Expression> values = target.values;
    values[0] = Expression({std::ssize(outcomes)}, outcomes);
    const Expression masses =
        where(lies_in(domain, values[0]) * distribution->support(values), exp(distribution->log_density(values)), 0) *
        Expression(values[0].shape(), widths);
    const double total = sum(masses).values()[0];
    // A periodic density has no total, and nothing to compare draws with.
    if (total > 1e6) return;
    suite.check("its total probability is 1", [&] { expect_near(total, 1, 0.002, "the total"); });
    suite.check("its draws follow its density", [&] {
        constexpr int count = 20'000;
        std::vector<double> arguments;
        for (const Expression& value : std::span(target.values).subspan(1)) arguments.push_back(value.values()[0]);
        const double edge = domain == Domain::binary ? 0 : target.values[0].values()[0];
        Random random;
        double below = 0;
        for (int i = 0; i < count; ++i) {
            const double draw = distribution->draw(random, arguments);
            if (std::isnan(draw)) return;
            below += draw <= edge ? 1.0 / count : 0;
        }
        expect_near(below, sum(masses * (values[0] <= edge)).values()[0], 0.02,
                    fmt::format("the share of draws up to {}", edge));
    });
}

}  // namespace steinlab
