#include "support/lab.hpp"

#include "host/pacer.hpp"

#include <steinlab/batches.hpp>
#include <steinlab/optimizer.hpp>
#include <steinlab/parallel.hpp>
#include <steinlab/product.hpp>

#include <numeric>

namespace steinlab::testing {
namespace {

/// Small whole numbers, whose products and sums are exact in any order. Its rows have a gap.
template <class T>
Matrix<T> integers(Index rows, Index cols, Random& random) {
    Matrix<T> matrix(rows, cols + 3);
    for (T& value : matrix.flat()) value = static_cast<T>(random.below(9) - 4);
    return matrix;
}

template <class T>
bool product_is_exact(Random& random) {
    const auto extent = [&] { return random.below(4) == 0 ? 1 : 1 + random.below(random.below(5) == 0 ? 420 : 70); };
    const Index m = extent();
    const Index n = extent();
    const Index depth = extent();
    const bool flip_a = random.below(2) == 0;
    const bool flip_b = random.below(2) == 0;
    const bool add = random.below(2) == 0;
    const Matrix<T> a = flip_a ? integers<T>(depth, m, random) : integers<T>(m, depth, random);
    const Matrix<T> b = flip_b ? integers<T>(n, depth, random) : integers<T>(depth, n, random);
    Matrix<T> result = integers<T>(m, n, random);
    const Matrix<T> expected{View<const T>(result)};
    for (Index i = 0; i < m; ++i) {
        for (Index j = 0; j < n; ++j) {
            if (!add) expected(i, j) = 0;
            for (Index k = 0; k < depth; ++k)
                expected(i, j) += (flip_a ? a(k, i) : a(i, k)) * (flip_b ? b(j, k) : b(k, j));
        }
    }
    multiply(Factor<T>(a.columns(0, a.cols - 3), flip_a), Factor<T>(b.columns(0, b.cols - 3), flip_b),
             result.columns(0, n), add ? Write::add : Write::replace);
    return std::ranges::equal(result.flat(), expected.flat());
}

/// Where an optimizer takes 0 by the directions 2 and then −1.
double after_two_steps(const std::string& setting) {
    const auto optimizer = make<Optimizer>(setting);
    Ascent<double> ascent;
    ascent.start(*optimizer, 1);
    double position = 0;
    for (Index step = 0; step < 2; ++step) {
        double direction = step == 0 ? 2 : -1;
        ascent.advance({&position, 1}, {&direction, 1}, step, 2);
        position = direction;
    }
    return position;
}

}  // namespace

TEST_CASE("Matrix products of any shape equal the schoolbook sum and touch nothing else") {
    on_every_instruction_set([] {
        Random random(1);
        for (int trial = 0; trial < 150; ++trial) {
            REQUIRE(product_is_exact<double>(random));
            REQUIRE(product_is_exact<float>(random));
        }
    });
}

TEST_CASE("parallel_for runs every task once and passes on the first exception") {
    set_thread_count(GENERATE(1, 2, 5));
    for (Index count = 0; count < 200; ++count) {
        std::vector<int> calls(count);
        parallel_for(count, [&](Index i) { parallel_for(2, [&](Index) { ++calls[i]; }); });
        REQUIRE(std::ranges::count(calls, 2) == count);
    }
    const auto failing = [](Index i) {
        if (i >= 3) throw std::runtime_error(std::to_string(i));
    };
    CHECK_THROWS_WITH(parallel_for(50, failing), "3");
}

TEST_CASE("Random streams have the moments of their distributions") {
    // Each tolerance is five standard errors of a mean of 100,000.
    const auto mean = [](auto draw) {
        double sum = 0;
        for (Index i = 0; i < 100'000; ++i) sum += draw(Random(7).stream("test").stream(i));
        return sum / 1e5;
    };
    CHECK(mean([](Random r) { return r.uniform(); }) == Approx(0.5).margin(0.0046));
    CHECK(mean([](Random r) { return std::pow(r.normal(), 2); }) == Approx(1).margin(0.023));
    CHECK(mean([](Random r) { return r.normal() * r.stream("other").normal(); }) == Approx(0).margin(0.016));
    CHECK(mean([](Random r) { return r.gamma(0.3); }) == Approx(0.3).margin(0.009));
    CHECK(mean([](Random r) { return std::pow(r.gamma(4) - 4, 2); }) == Approx(4).margin(0.12));
}

TEST_CASE("Minibatches use every row equally often and depend on the step alone") {
    std::vector<Index> rows(23);
    std::iota(rows.begin(), rows.end(), 100);
    Batches batches(rows, 5, Random(1));
    std::map<Index, int> uses;
    for (Index step = 0; step < 23; ++step) {
        REQUIRE(std::ranges::equal(batches.at(step), Batches(rows, 5, Random(1)).at(step)));
        for (const Index row : batches.at(step)) ++uses[row];
    }
    for (const Index row : rows) CHECK(uses[row] == 5);
}

TEST_CASE("Optimizers follow their published update rules") {
    CHECK(after_two_steps("{ type = 'sgd', rate = 0.1 }") == Approx(0.1));
    CHECK(after_two_steps("{ type = 'sgd', rate = 0.1, momentum = 0.75 }") == Approx(0.2 + 0.05));
    CHECK(after_two_steps("{ type = 'sgd', rate = 0.1, decay = 'cosine' }") == Approx(0.2 - 0.05));
    CHECK(after_two_steps("{ type = 'sgd', rate = 0.1, decay = 'linear' }") == Approx(0.2 - 0.05));
    CHECK(after_two_steps("{ type = 'adagrad', rate = 1 }") == Approx(1 - 1 / std::sqrt(5)));
    CHECK(after_two_steps("{ type = 'rmsprop', rate = 1 }") == Approx(1 - 1 / std::sqrt(3.7)));
    CHECK(after_two_steps("{ type = 'adam', rate = 1 }") == Approx(1 + 0.08 / 0.19 / std::sqrt(0.004996 / 0.001999)));
}

TEST_CASE("The pacer settles on the faster way, follows a change, and is not misled by falling costs") {
    Pacer pacer;
    const auto mean_time = [&](double alone, double together, double drift) {
        double total = 0;
        double scale = 1;
        for (int step = 0; step < 50'000; ++step, scale *= drift) {
            const double seconds = pacer.is_alone() ? alone : together;
            pacer.record(scale * seconds);
            total += seconds;
        }
        return total / 50'000;
    };
    CHECK(mean_time(1e-4, 2e-4, 1) < 1.03e-4);
    CHECK(mean_time(1e-4, 5e-5, 1) < 5.3e-5);
    CHECK(mean_time(8e-4, 5e-4, 0.9999) < 5.2e-4);
}

TEMPLATE_TEST_CASE("decay_exp agrees with the standard exp, stops at its floor and keeps NaN", "", float, double) {
    const TestType floor = sizeof(TestType) == 8 ? -600 : -60;
    on_every_instruction_set([&] {
        std::vector<TestType> x{NAN, -HUGE_VALF, 0};
        Random random(1);
        while (x.size() < 10'000) x.push_back(floor * static_cast<TestType>(std::pow(random.uniform(), 3)));
        std::vector<TestType> y(x.size());
        vector_for(std::ssize(x), [from = x.data(), to = y.data()](Index i) { to[i] = decay_exp(from[i]); });
        CHECK(std::isnan(y[0]));
        CHECK(y[2] == 1);
        long double worst = 0;
        for (std::size_t i = 1; i < x.size(); ++i)
            worst = std::max(worst, std::abs(y[i] / std::exp(static_cast<long double>(std::max(x[i], floor))) - 1));
        CHECK(worst < 2 * std::numeric_limits<TestType>::epsilon());
    });
}

}  // namespace steinlab::testing
