// The formula language, and the programs that it compiles to.
#include "support/lab.hpp"

#include "host/gradient_check.hpp"

#include <fmt/ranges.h>

namespace steinlab::testing {
namespace {

std::vector<double> log_densities(const Target& target, View<const double> points) {
    std::vector<double> values(points.rows);
    target.evaluate({.points = points, .log_density = values});
    return values;
}

/// A random expression of N values, and the same thing worked out for one of them.
struct RandomExpression {
    std::string text;
    std::function<double(std::span<const double> point, int row)> value;
};

RandomExpression random_expression(Random& random, int depth, int rows) {
    using Point = std::span<const double>;
    const Index choice = random.below(depth == 0 ? 4 : 12);
    const Index k = random.below(3);
    if (choice == 0) return {fmt::format("b[{}]", k + 1), [=](Point p, int) { return p[k]; }};
    if (choice == 1) return {"x", [](Point, int i) { return std::sin(i); }};
    if (choice == 2) return {"b[g]", [](Point p, int i) { return p[i % 3]; }};
    if (choice == 3) return {"(X @ b)", [](Point p, int i) { return p[0] * std::sin(i) + p[1] * std::cos(i) + p[2]; }};
    const auto [left, f] = random_expression(random, depth - 1, rows);
    if (choice == 4) return {fmt::format("tanh({})", left), [f = f](Point p, int i) { return std::tanh(f(p, i)); }};
    if (choice == 5) return {fmt::format("(-{})", left), [f = f](Point p, int i) { return -f(p, i); }};
    if (choice == 6) {
        const auto cache = std::make_shared<std::pair<const double*, double>>();
        return {fmt::format("mean(({} + 0 * x) ^ 2)", left), [=, f = f](Point p, int) {
                    if (cache->first == p.data()) return cache->second;
                    *cache = {p.data(), 0};
                    for (int i = 1; i <= rows; ++i) cache->second += f(p, i) * f(p, i) / rows;
                    return cache->second;
                }};
    }
    const auto [right, g] = random_expression(random, depth - 1, rows);
    if (choice == 7)
        return {fmt::format("({} - {})", left, right), [f = f, g = g](Point p, int i) { return f(p, i) - g(p, i); }};
    if (choice == 8)
        return {fmt::format("({} / exp({} / 9))", left, right),
                [f = f, g = g](Point p, int i) { return f(p, i) / std::exp(g(p, i) / 9); }};
    if (choice == 9)
        return {fmt::format("({} * {})", left, right), [f = f, g = g](Point p, int i) { return f(p, i) * g(p, i); }};
    return {fmt::format("({} + {})", left, right), [f = f, g = g](Point p, int i) { return f(p, i) + g(p, i); }};
}

}  // namespace

TEST_CASE("Random formulas of any length have the value of a plain loop, in every lane, and its gradient") {
    for (int trial = 0; trial < 150; ++trial) {
        Random random(trial);
        const int rows = std::array{5, 65, 333, 1700}[trial % 4];
        const auto [text, value] = random_expression(random, 4, rows);
        INFO(text);
        const auto target = formula_target(
            fmt::format("let i = 1:{}\nlet x = sin(i)\nlet g = i % 3 + 1\nlet X = columns(x, cos(i), 1)\n"
                        "param b[3]\nx ~ normal({}, exp(b[1] / 4))",
                        rows, text));
        const auto points = normal_matrix(std::array{1, 5, 13, 41, 70}[trial % 5], 3, random);
        const std::vector<double> found = log_densities(*target, points);
        const Matrix<double> scores = scores_of(*target, points);
        for (Index p = 0; p < points.rows; p += 4) {
            double expected = 0;
            for (int i = 1; i <= rows; ++i)
                expected -= std::pow((std::sin(i) - value(points.row(p), i)) / std::exp(points(p, 0) / 4), 2) / 2 +
                            points(p, 0) / 4 + log_two_pi / 2;
            CHECK(found[p] == Approx(expected).epsilon(1e-10));
            const Matrix<double> alone = scores_of(*target, points.slice(p, p + 1));
            for (Index k = 0; k < 3; ++k) CHECK(scores(p, k) == Approx(alone(0, k)).epsilon(1e-9).margin(1e-8));
        }
        CHECK(check_gradient(*target, points.slice(0, 1), random).error < 1e-5);
    }
}

TEST_CASE("Constraints count their Jacobians, and can be undone") {
    // Each is flat, or has a prior whose moments are known.
    const auto [model, name, mean, sd] = GENERATE(table<std::string, std::string, double, double>({
        {"param x > 2; x - 2 ~ gamma(3, 1)", "x", 5, std::sqrt(3)},
        {"param x < -1; -1 - x ~ exponential(2)", "x", -1.5, 0.5},
        {"param x in (2, 5)", "x", 3.5, std::sqrt(0.75)},
        {"param p[2, 4] simplex", "p[2,4]", 0.25, std::sqrt(3. / 80)},
        {"param c[2] ordered; c ~ normal(0, 1)", "c[2]", std::numbers::inv_sqrtpi, std::sqrt(1 - std::numbers::inv_pi)},
        {"param c[3] ordered in (0, 1)", "c[1]", 0.25, std::sqrt(3. / 80)},
        {"param a in (0, 1); param b in (0, 1 - a)", "a", 1. / 3, std::sqrt(1. / 18)},
    }));
    INFO(model);
    Scratch scratch;
    scratch.write("r.toml", fmt::format("target = {{ type = 'formula', model = '{}' }}", model));
    const Json summary = scratch.run("r.toml").parameter(name);
    CHECK(summary["mean"].get<double>() == Approx(mean).margin(0.1 * sd));
    CHECK(summary["sd"].get<double>() == Approx(sd).epsilon(0.1));

    const auto target = formula_target(model);
    const auto point = normal_matrix(1, target->dimension(), Random(1));
    const Matrix<double> back(1, point.cols);
    target->unconstrain(constrain(*target, point).flat(), back.flat());
    CHECK(distance(point, back) < 1e-12);
}

TEST_CASE("Outside a distribution's support, both the density and the score fail") {
    const auto target = formula_target("param x\nx ~ exponential(1)");
    const auto points = matrix_of({{-1}, {1}});
    CHECK(std::isnan(log_densities(*target, points)[0]));
    CHECK(std::isnan(scores_of(*target, points)(0, 0)));
    CHECK(scores_of(*target, points)(1, 0) == -1);
}

TEST_CASE("A fault in a formula is named with the recipe's line and column") {
    const auto [line, message] = GENERATE(table<std::string, std::string>({
        {"mu ~ normal(thta, 1)",
         R"(r.toml:7:13: "thta" is not declared, and the recipe has no [data]. Did you mean "theta"?)"},
        {"mu ~ norml(0, 1)", R"(r.toml:7:6: "norml" is not a known distribution. Did you mean "normal"?)"},
        {"mu ~ normal(0)", "r.toml:7:6: this must be normal(mu, sigma), and it has 1 argument."},
        {"mu ~ normal(0, 1", "r.toml:7:12: this bracket is not closed."},
        {"mu ~ normal(0, -1)", "r.toml:7:16: -1 is -1, and sigma of normal must be positive."},
        {"  let σ = exq(mu)", R"(r.toml:7:11: "exq" is not a known function. Did you mean "exp"?)"},
        {"x = mu", R"(r.toml:7:3: expected "~", and found "=". A definition starts with "let")"},
        {"let x = theta[4]", "r.toml:7:14: the index 4 is not among 1 to 3."},
        {"let x = theta + [1, 2]", "r.toml:7:15: a vector of 3 and a vector of 2 do not fit"},
        {"mu ~ normal(theta, 1)", "r.toml:7:13: mu is a vector of 3, which does not fit mu, a number."},
        {"[1, 2.5] ~ poisson(exp(mu))", "is 2.5 at element 2, and the outcome of poisson must be a whole number"},
        {"mu ~ poisson(3)", "cannot depend on a parameter"},
        {"5 ~ binomial(3, inv_logit(mu))", "the outcome must be one that binomial can give"},
        {"theta ~ multi_normal(0, [[1, 2, 0], [2, 1, 0], [0, 0, 1]])", "must be symmetric and positive definite"},
        {"param mu", R"("mu" has been used before this definition)"},
        {"param idle", R"(r.toml:7:7: "idle" is never used)"},
        {"param a, b", "Each parameter, and its prior, has a line of its own."},
        {"param s in (2, 1)", "the lower bound must be below the upper"},
        {"for (i in 1:3) { mu }", "no blocks or loops"},
        {"mu ~ uniform(100, 200)",
         "r.toml:7:6: the outcome must be one that uniform can give with these arguments. Declare"},
        {"param huge[100000, 100000]", "limited to 8 axes and 10 million elements"},
        {"let x = identity(100000)", "past the limit of 268435456 elements"},
        {"let x = " + std::string(10'000, '(') + "1" + std::string(10'000, ')'), "nested past the limit of 500"},
        {"let x = " + std::string(10'000, '-') + "1", "nested past the limit of 500"},
        {"# " + std::string(1 << 20, 'x'), "longer than the limit of 1 MB"},
    }));
    Scratch scratch;
    scratch.write("r.toml",
                  "[target]\ntype = 'formula'\nmodel = \"\"\"\nparam mu\r\nparam theta[3]\ntheta ~ normal(mu, 1)\n" +
                      line + "\n\"\"\"\n");
    const Outcome outcome = scratch.attempt("r.toml");
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.error, Contains(message));
}

TEST_CASE("A long chain of definitions neither overflows the stack nor takes exponential time") {
    std::string model = "param b\nlet x0 = b * sin(1:100)\n";
    for (int k = 1; k <= 20'000; ++k) model += fmt::format("let x{} = (x{} + x{}) / 2\n", k, k - 1, k - 1);
    const auto target = formula_target(model + "0 * x0 ~ normal(x20000, 1)");
    double squares = 0;
    for (int i = 1; i <= 100; ++i) squares += std::pow(std::sin(i), 2);
    CHECK(scores_of(*target, matrix_of({{2}}))(0, 0) == Approx(-2 * squares));
}

TEST_CASE("Mangled formulas are run or refused") {
    const char* wanted = std::getenv("STEINLAB_FUZZ_TRIALS");
    const Words seeds{
        "param a > 0\nparam b [ 3 ] ordered\nlet c = a * b [ 2 : 3 ] + 1\nreport d = sum ( c ) ^ 2\nb ~ normal ( 0 , a "
        ")\ntarget += - d",
        "param p [ 2 , 3 ] simplex\nparam r in ( 0 , 1 )\np ~ dirichlet ( [ 1 , 2 , 3 ] )\n[ 1 , 2 ] ~ categorical ( p "
        ")\n1 ~ bernoulli ( r )",
        "param m [ 2 , 2 ]\nparam v [ 2 ]\nv ~ multi_normal ( 0 , m @ transpose ( m ) + identity ( 2 ) )\ntarget += "
        "log_sum_exp ( normal_lpdf ( m | v , 1 ) )"};
    Words words{"0",
                "70",
                "1e308",
                "-1",
                "0.5",
                ":",
                "\"",
                "`",
                "\n",
                "[ ]",
                "( )",
                "\xc3\xa9",
                "levels",
                "cholesky",
                "max",
                "columns",
                "concat",
                "mean",
                "where",
                "softmax",
                "outer",
                "gp_exp_quad_cov",
                "cumulative_sum",
                "diag_matrix",
                "categorical_logit",
                "binomial",
                "uniform",
                "N",
                "==",
                "%",
                "!",
                "/"};
    std::vector<Words> split;
    for (const std::string& seed : seeds) {
        std::istringstream stream(seed);
        Words& own = split.emplace_back();
        for (std::string word; std::getline(stream, word, ' ');) own.push_back(word);
        words.insert(words.end(), own.begin(), own.end());
    }
    int compiled = 0;
    const int trials = wanted != nullptr ? std::atoi(wanted) : 3000;
    for (int trial = 0; trial < trials; ++trial) {
        Random random(trial);
        Words text = split[trial % 3];
        for (Index change = random.below(3); change >= 0; --change) {
            std::string& word = text[random.below(std::ssize(text))];
            const std::string& other = words[random.below(std::ssize(words))];
            word =
                std::array{other, fmt::format("{} {}", word, other), std::string(),
                           fmt::format("{} ( {} )", other, word), fmt::format("[ {0} , {0} ]", word)}[random.below(5)];
        }
        const std::string model = fmt::format("{}", fmt::join(text, " "));
        INFO(model);
        try {
            const auto target = formula_target(model);
            const auto points = normal_matrix(3, target->dimension(), random);
            scores_of(*target, points);
            target->unconstrain(constrain(*target, points).row(0).first(target->names().parameters.size()),
                                points.row(0));
            ++compiled;
        } catch (const InputError&) {
        }
    }
    CHECK(compiled > trials / 100);
}

}  // namespace steinlab::testing
