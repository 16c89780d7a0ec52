// Every distribution against Boost.Math in long double, and every function against the C library.
#include "support/lab.hpp"

#include "host/gradient_check.hpp"

#include <steinlab/distribution.hpp>
#include <steinlab/program.hpp>

#include <fmt/ranges.h>
#include <boost/math/distributions/beta.hpp>
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/cauchy.hpp>
#include <boost/math/distributions/exponential.hpp>
#include <boost/math/distributions/gamma.hpp>
#include <boost/math/distributions/inverse_gamma.hpp>
#include <boost/math/distributions/laplace.hpp>
#include <boost/math/distributions/logistic.hpp>
#include <boost/math/distributions/lognormal.hpp>
#include <boost/math/distributions/negative_binomial.hpp>
#include <boost/math/distributions/poisson.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/distributions/uniform.hpp>
#include <boost/math/distributions/weibull.hpp>

namespace steinlab::testing {
namespace {

namespace math = boost::math;
using Real = long double;
using Point = std::vector<double>;
using Reals = const std::vector<Real>&;

struct Reference {
    /// Of the outcome and the arguments.
    Real (*density)(Reals);
    /// The first is an ordinary one, and the rest lie far out.
    std::vector<Point> points;
};

Real chance(Real margin) {
    return 1 / (1 + std::exp(-margin));
}

const std::map<std::string, Reference> univariate{
    {"bernoulli", {[](Reals v) { return v[0] == 1 ? v[1] : 1 - v[1]; }, {{1, 0.3}, {0, 0.3}, {1, 1e-200}}}},
    {"bernoulli_logit",
     {[](Reals v) { return chance(v[0] == 1 ? v[1] : -v[1]); }, {{1, 0.3}, {0, 1000}, {1, -1000}, {1, 30}}}},
    {"beta",
     {[](Reals v) { return pdf(math::beta_distribution<Real>(v[1], v[2]), v[0]); },
      {{0.3, 2, 5}, {1e-30, 0.1, 3}, {1e-9, 2, 1e9}}}},
    {"binomial",
     {[](Reals v) { return pdf(math::binomial_distribution<Real>(v[1], v[2]), v[0]); },
      {{11, 40, 0.3}, {0, 1e3, 0.5}, {3, 1e9, 1e-9}}}},
    {"binomial_logit",
     {[](Reals v) { return pdf(math::binomial_distribution<Real>(v[1], chance(v[2])), v[0]); },
      {{3, 10, -1}, {5, 5, -800}}}},
    {"cauchy",
     {[](Reals v) { return pdf(math::cauchy_distribution<Real>(v[1], v[2]), v[0]); }, {{1, 2, 3}, {1e100, 0, 1e-3}}}},
    {"double_exponential",
     {[](Reals v) { return pdf(math::laplace_distribution<Real>(v[1], v[2]), v[0]); }, {{1, 2, 3}, {-5e3, 0, 1}}}},
    {"exponential",
     {[](Reals v) { return pdf(math::exponential_distribution<Real>(v[1]), v[0]); },
      {{0.7, 2}, {1e3, 5}, {1, 1e-100}}}},
    {"gamma",
     {[](Reals v) { return pdf(math::gamma_distribution<Real>(v[1], 1 / v[2]), v[0]); },
      {{1.5, 3, 2}, {1e-100, 1e-3, 1e-3}, {3e3, 1e3, 1}}}},
    {"inv_gamma",
     {[](Reals v) { return pdf(math::inverse_gamma_distribution<Real>(v[1], v[2]), v[0]); },
      {{0.5, 6, 2}, {1e50, 2, 1}, {1e-3, 2, 3}}}},
    {"logistic",
     {[](Reals v) { return pdf(math::logistic_distribution<Real>(v[1], v[2]), v[0]); },
      {{1, 2, 3}, {2e3, 0, 1}, {-2e3, 0, 1}}}},
    {"lognormal",
     {[](Reals v) { return pdf(math::lognormal_distribution<Real>(v[1], v[2]), v[0]); },
      {{2, 0.5, 0.4}, {1e-40, 0, 1}, {1e40, 0, 1}}}},
    {"neg_binomial_2",
     {[](Reals v) { return pdf(math::negative_binomial_distribution<Real>(v[2], v[2] / (v[1] + v[2])), v[0]); },
      {{4, 3, 2}, {1e4, 2, 0.1}, {7, 5, 1e8}, {0, 1e6, 1e-3}}}},
    {"normal",
     {[](Reals v) { return pdf(math::normal_distribution<Real>(v[1], v[2]), v[0]); },
      {{1, 2, 3}, {100, 0, 1}, {1e-99, 0, 1e-100}}}},
    {"poisson",
     {[](Reals v) { return pdf(math::poisson_distribution<Real>(v[1]), v[0]); }, {{310, 300}, {1000, 1}, {0, 2e3}}}},
    {"poisson_log",
     {[](Reals v) { return pdf(math::poisson_distribution<Real>(std::exp(v[1])), v[0]); }, {{2, 1}, {3, -900}}}},
    {"student_t",
     {[](Reals v) { return pdf(math::students_t_distribution<Real>(v[1]), (v[0] - v[2]) / v[3]) / v[3]; },
      {{1, 5, 2, 3}, {1e60, 2, 0, 1}, {3, 1e7, 0, 1}, {1, 1e-3, 0, 1}}}},
    {"uniform",
     {[](Reals v) { return pdf(math::uniform_distribution<Real>(v[1], v[2]), v[0]); },
      {{1, -2, 3}, {1, -1e100, 1e100}}}},
    {"weibull",
     {[](Reals v) { return pdf(math::weibull_distribution<Real>(v[1], v[2]), v[0]); },
      {{1, 2, 3}, {1e-100, 0.5, 1}, {70, 2, 1}}}},
};

std::vector<Expression> constants_of(const Point& point) {
    return {point.begin(), point.end()};
}

/// The value of `expression` with a, b and c as parameters, after checking its gradient.
double value_of(const std::string& expression, const Point& abc) {
    const auto target =
        formula_target("param a\nparam b\nparam c\nreport v = " + expression + "\ntarget += v + 0 * (a + b + c)");
    Point values(4);
    target->constrain(abc, values);
    CHECK(check_gradient(*target, {abc.data(), 1, 3}, Random()).error < 1e-6);
    return values[3];
}

}  // namespace

TEST_CASE("Every distribution has a reference") {
    const Words elsewhere{"categorical", "categorical_logit", "dirichlet", "multi_normal"};
    for (const std::string& name : registry().names("distribution"))
        CHECK(univariate.count(name) + std::ranges::count(elsewhere, name) == 1);
}

TEST_CASE("Log densities and their gradients agree with Boost's, far into the tails") {
    for (const auto& [name, reference] : univariate) {
        const auto distribution = make<Distribution>(name);
        const std::vector<Argument> signature = distribution->signature();
        for (const Point& point : reference.points) {
            INFO(fmt::format("{}({})", name, fmt::join(point, ", ")));
            const Index count = std::ssize(point);
            const Expression input = Expression::input(count);
            std::vector<Expression> values;
            for (Index k = 0; k < count; ++k)
                values.push_back(is_discrete(signature[k].domain) ? point[k] : slice(input, k, {}));
            const Expression density = distribution->log_density(values);
            std::vector<Real> exact(point.begin(), point.end());
            const auto expected = static_cast<double>(std::log(reference.density(exact)));
            on_every_instruction_set([&, reference = reference] {
                double value = 0;
                Matrix<double> slopes(1, count);
                Program({density, gradient(density, input)})
                    .run({point.data(), 1, count}, {View(&value, 1, 1), slopes});
                CHECK(value == Approx(expected).epsilon(1e-11).margin(1e-10));
                for (Index k = 0; k < count; ++k) {  // by the log of each value, which suits every scale
                    if (is_discrete(signature[k].domain)) continue;
                    const auto moved = [&](Real factor) {
                        std::vector<Real> near = exact;
                        near[k] *= factor;
                        return std::log(reference.density(near));
                    };
                    CHECK(slopes(0, k) * point[k] ==
                          Approx(static_cast<double>((moved(1 + 1e-5L) - moved(1 - 1e-5L)) / 2e-5L))
                              .epsilon(1e-6)
                              .margin(1e-5));
                }
            });
            CHECK(distribution->log_density(constants_of(point)).values()[0] ==
                  Approx(expected).epsilon(1e-11).margin(1e-10));
        }
    }
}

TEST_CASE("A distribution's draws follow its density and have its mean") {
    constexpr int count = 20'000;
    for (const auto& [name, reference] : univariate) {
        INFO(name);
        const auto distribution = make<Distribution>(name);
        const Point& point = reference.points[0];
        Random random(1);
        Point draws(count);
        for (double& draw : draws) draw = distribution->draw(random, std::span(point).subspan(1));

        // The share at the ordinary outcome, or within 0.1 of it, within five standard errors.
        const bool is_count = is_discrete(distribution->signature()[0].domain);
        std::vector<Real> near(point.begin(), point.end());
        double expected = 0;
        for (int k = 0; k < 100; ++k) {
            near[0] = point[0] + (is_count ? 0 : (k - 49.5) / 500);
            expected += static_cast<double>(reference.density(near)) * (is_count ? 1 : 0.2) / 100;
        }
        const auto hits = std::ranges::count_if(draws, [&](double draw) { return std::abs(draw - point[0]) < 0.1; });
        CHECK(static_cast<double>(hits) == Approx(count * expected).margin(5 * std::sqrt(count * expected)));

        const double mean = distribution->mean(constants_of(point)).values()[0];
        CHECK(std::isnan(mean) == (name == "cauchy"));
        double sum = 0;
        double squares = 0;
        for (const double draw : draws)
            std::tie(sum, squares) = std::pair(sum + draw - mean, squares + std::pow(draw - mean, 2));
        CHECK_FALSE(std::abs(sum) > 5 * std::sqrt(squares));
    }
}

TEST_CASE("Functions and the distributions of vectors have their values and gradients") {
    constexpr double a = 0.3;
    constexpr double b = 1.7;
    constexpr double c = -2.4;
    const double spread = std::exp(a) + std::exp(b) + std::exp(c);
    const double mean = (a + b + c) / 3;
    const double variance = (std::pow(a - mean, 2) + std::pow(b - mean, 2) + std::pow(c - mean, 2)) / 2;
    const double determinant = 2 * b - a * a;
    const std::vector<std::pair<std::string, double>> cases{
        {"a + b * c - a / b", a + b * c - a / b},
        {"-a ^ 2", -a * a},
        {"b ^ -a ^ 2", std::pow(b, -a * a)},
        {"c ** 3", c * c * c},
        {"b % a", std::fmod(b, a)},
        {"a * (a < b) + b * (a > b) + c * (c <= c) * (b >= a) * (a != b) * !(a == b)", a + c},
        {"a * (a > 0 && c > 0) + b * (a > 0 || c > 0)", b},
        {"Phi(c)", std::erfc(-c / std::sqrt(2)) / 2},
        {"abs(c)", -c},
        {"atan(c)", std::atan(c)},
        {"a * (ceil(c) + floor(c) * 10 + round(c) * 100)", -232 * a},
        {"cos(b)", std::cos(b)},
        {"erfc(b)", std::erfc(b)},
        {"exp(c)", std::exp(c)},
        {"expm1(a / 1e20) * 1e20", a},
        {"fmax(a, b) + 2 * fmin(a, c)", b + 2 * c},
        {"inv(b) + inv_sqrt(a)", 1 / b + 1 / std::sqrt(a)},
        {"inv_logit(c)", 1 / (1 + std::exp(-c))},
        {"lbeta(a, b)", std::log(std::beta(a, b))},
        {"lchoose(10 * b, 3)", std::log(680)},
        {"lgamma(a)", std::lgamma(a)},
        {"lgamma(1e10 * b) / 1e11", std::lgamma(1e10 * b) / 1e11},
        {"lgamma(1e-200 * a)", std::lgamma(1e-200 * a)},
        {"log(b) + log10(a) + log2(a)", std::log(b) + std::log10(a) + std::log2(a)},
        {"log1m(a) + log1p(b)", std::log(0.7 * 2.7)},
        {"log1m_inv_logit(1000 * b)", -1000 * b},
        {"log1p_exp(100 * c) * 1e104", std::exp(100 * c) * 1e104},
        {"log_inv_logit(1000 * c)", 1000 * c},
        {"log(inv_logit(1000 * c))", 1000 * c},
        {"log_mix(a, b, c)", std::log(a * std::exp(b) + (1 - a) * std::exp(c))},
        {"logit(a)", std::log(a / (1 - a))},
        {"a * pi() + pi", (a + 1) * std::numbers::pi},
        {"pow(b, c)", std::pow(b, c)},
        {"sin(b) + tan(a) + tanh(c)", std::sin(b) + std::tan(a) + std::tanh(c)},
        {"sqrt(b) + square(c)", std::sqrt(b) + c * c},
        {"where(c > 0, sqrt(c), b)", b},
        {"log_sum_exp(a, b, c)", std::log(spread)},
        {"log_sum_exp([a, b, c] + 1000)", 1000 + std::log(spread)},
        {"log_sum_exp(a, uniform_lpdf(5 | c, b))", a},
        {"max([a, b, c]) - 2 * min([a, b, c]) + max(a, c)", b - 2 * c + a},
        {"softmax([a, b, c])[2] + log_softmax([a, b, c])[3]", std::exp(b) / spread + c - std::log(spread)},
        {"row_sums([[a, b], [c, 1]])[2]", c + 1},
        {"mean([a, b, c]) + sum([a, c])", mean + a + c},
        {"sd([a, b, c]) + variance([a, b, c])", std::sqrt(variance) + variance},
        {"cumulative_sum(concat(a, [b, c]))[2]", a + b},
        {"dot_product([a, b], [b, c])", a * b + b * c},
        {"outer([a, b], [b, c])[1, 2]", a * c},
        {"cholesky([[b, a], [a, 2]])[2, 2]", std::sqrt(2 - a * a / b)},
        {"([[a, b], [c, 1]] @ [[b, 2], [c, a]])[2, 1]", c * b + c},
        {"([a, b] @ [[1, 2], [3, 4]])[2] + ([[1, 2], [3, 4]] @ [[a, 1], [c, b]])[2, 2]", 2 * a + 8 * b + 3},
        {"transpose(columns([a, b], c))[2, 1] + sum(diagonal(diag_matrix([a, b]) + identity(2)))", c + a + b + 2},
        {"gp_exp_quad_cov([0, 1], a, b)[1, 2]", a * a * std::exp(-0.5 / b / b)},
        {"a * (size([[1, 2, 3]]) + 10 * rows([[1, 2, 3]]) + 100 * cols([[1, 2, 3]]))", 313 * a},
        {"sum(rep_vector(a, 3) * (1:3)) + sum([a, b, c][2:]) + sum([a, b, c][[3, 3]])", 6 * a + b + 3 * c},
        {"sum([[a, b], [c, 1]][[1, 2], [2, 1]]) + sum([[a, b], [c, 1]][:, 1])", b + 2 * c + a},
        {"categorical_logit_lpmf(2 | [a, b, c])", b - std::log(spread)},
        {"categorical_logit_lpmf(3 | 1000 * [a, b, c])", 1000 * (c - b)},
        {"sum(categorical_lpmf([1, 2] | [a, 1 - a]))", std::log(a * (1 - a))},
        {"dirichlet_lpdf([a, 1 - a] | [b, 2])", std::log(pdf(math::beta_distribution<>(b, 2), a))},
        {"multi_normal_lpdf([c, 1] | [a, 0], [[b, a], [a, 2]])",
         -log_two_pi - std::log(determinant) / 2 - (2 * (c - a) * (c - a) - 2 * a * (c - a) + b) / determinant / 2},
        {"sum(multi_normal_lpdf([[a, 0], [b, c], [100, 0]] | 0, [[4, 0], [0, 1]]))",
         -3 * log_two_pi - 3 * std::log(2) - (a * a + b * b + 1e4) / 8 - c * c / 2},
    };
    for (const auto& [expression, expected] : cases) {
        INFO(expression);
        CHECK(value_of(expression, {a, b, c}) == Approx(expected).epsilon(1e-12));
    }
}

TEST_CASE("A stranger's distribution works after ~") {
    Scratch scratch;
    scratch.write(
        "r.toml",
        "target = { type = 'formula', model = 'param x in (-pi, pi); report c = cos(x); x ~ von_mises(0, 2)' }");
    const auto run = scratch.run("r.toml", {}, {"--plugins", test_plugins});
    CHECK(run.parameter("c")["mean"].get<double>() ==
          Approx(std::cyl_bessel_i(1, 2) / std::cyl_bessel_i(0, 2)).margin(0.03));
}

}  // namespace steinlab::testing
