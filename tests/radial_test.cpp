// The tiled step, against its definition.
#include "support/lab.hpp"

#include <steinlab/parallel.hpp>
#include <steinlab/radial.hpp>

namespace steinlab::testing {
namespace {

double squared_distance(View<const double> x, Index i, Index j) {
    double sum = 0;
    for (Index k = 0; k < x.cols; ++k) sum += std::pow(x(i, k) - x(j, k), 2);
    return sum;
}

double plain_bandwidth(View<const double> x) {
    std::vector<double> all;
    for (Index pair = 0; pair < x.rows * x.rows; ++pair)
        all.push_back(squared_distance(x, pair / x.rows, pair % x.rows));
    std::ranges::sort(all);
    return (all[(all.size() - 1) / 2] + all[all.size() / 2]) / 2 / std::log(x.rows + 1);
}

Matrix<double> plain_forces(View<const double> x, View<const double> s, double h) {
    Matrix<double> phi(x.rows, x.cols);
    for (Index i = 0; i < x.rows; ++i) {
        for (Index j = 0; j < x.rows; ++j) {
            const double k = std::exp(-squared_distance(x, i, j) / h) / static_cast<double>(x.rows);
            for (Index c = 0; c < x.cols; ++c) phi(i, c) += k * (s(j, c) + 2 / h * (x(i, c) - x(j, c)));
        }
    }
    return phi;
}

double bandwidth(const std::string& rule, View<const double> x) {
    return make<RadialKernel>("{ type = 'rbf', bandwidth = '" + rule + "' }")->fit_bandwidth(x);
}

}  // namespace

TEST_CASE("The repulsion points away from the other particle") {
    const auto phi =
        forces_of(*make<Kernel>("{ type = 'rbf', bandwidth = 1 }"), {matrix_of({{1}, {-1}}), matrix_of({{-1}, {1}})});
    CHECK(phi(0, 0) == Approx(-0.454211).margin(1e-6));
}

TEST_CASE("The RBF kernel acts on the whole vector") {
    const auto phi = forces_of(*make<Kernel>("{ type = 'rbf', bandwidth = 2 }"),
                               {matrix_of({{0, 0}, {1, 2}}), matrix_of({{0, 0}, {2, 2}}), 1, 0});
    CHECK(phi(0, 0) == Approx(0.082085).margin(1e-6));
    CHECK(phi(0, 1) == Approx(0.082085).margin(1e-6));
}

TEST_CASE("Each library's median rule gives that library's bandwidth") {
    const auto x = matrix_of({{0}, {1}, {3}});
    CHECK(bandwidth("median", x) == Approx(0.7213).margin(1e-4));
    CHECK(bandwidth("numpyro", x) == Approx(0.9102).margin(1e-4));
    CHECK(bandwidth("pyro", x) == Approx(2.8854).margin(1e-4));
    CHECK(bandwidth("blackjax", x) == Approx(3.6410).margin(1e-4));
}

TEST_CASE("The bandwidth is positive when most particles coincide") {
    const Index d = GENERATE(1, 7);
    Matrix<double> x(300, d);
    for (Index i = 0; i < x.rows; ++i) std::ranges::fill(x.row(i), i % 10 == 0 ? 2.1 : 0.1);
    CHECK(bandwidth("median", x) == Approx(4.0 * d / std::log(301)));
}

TEST_CASE("The tiled forces equal the double sum at any shape") {
    const auto [n, d] = GENERATE(table<Index, Index>({{2, 1},
                                                      {520, 401},
                                                      {3, 40},
                                                      {7, 300},
                                                      {65, 2},
                                                      {100, 753},
                                                      {129, 3},
                                                      {200, 8},
                                                      {257, 65},
                                                      {801, 1},
                                                      {777, 17},
                                                      {20, 4500},
                                                      {131, 263},
                                                      {300, 611}}));
    const auto x = normal_matrix(n, d, Random(n));
    const auto s = normal_matrix(n, d, Random(d + 1000));
    const auto expected = plain_forces(x, s, plain_bandwidth(x));
    Interaction single{x, s};
    single.is_single = true;
    on_every_instruction_set([&] {
        CHECK(distance(forces_of(*make<Kernel>("rbf"), {x, s}), expected) < 1e-13);
        const double error = distance(forces_of(*make<Kernel>("rbf"), single), expected);
        CHECK(error < 2e-5);
        CHECK(error > 1e-12);  // it has not fallen back on float64
    });
}

TEST_CASE("A kernel with two products gives the same forces when columns of zeros make the shape wide") {
    const Index n = GENERATE(9, 140, 530);
    const auto x = normal_matrix(n, 30, Random(1));
    const auto s = normal_matrix(n, 30, Random(2));
    Matrix<double> wide_x(n, 400), wide_s(n, 400);
    for (Index i = 0; i < n; ++i) {
        std::ranges::copy(x.row(i), &wide_x(i, 180));
        std::ranges::copy(s.row(i), &wide_s(i, 180));
    }
    const auto wide = forces_of(*make<Kernel>("imq"), {wide_x, wide_s});
    CHECK(distance(Matrix<double>(wide.columns(180, 210)), forces_of(*make<Kernel>("imq"), {x, s})) < 1e-13);
}

TEST_CASE("float32 keeps its digits far from the origin, at any scale, and between distant clusters") {
    const auto [scale, shift, gap] =
        GENERATE(table<double, double, double>({{1, 1e9, 0}, {1e-30, 0, 0}, {1e25, 0, 0}, {1, 0, 300}, {1, 0, 1e7}}));
    auto x = normal_matrix(200, 5, Random(1));
    auto s = normal_matrix(200, 5, Random(2));
    for (Index e = 0; e < x.size(); ++e) {
        x.data[e] = scale * x.data[e] + shift + (e < 100 ? gap : 0);
        s.data[e] /= scale;
    }
    Interaction single{x, s};
    single.is_single = true;
    CHECK(distance(forces_of(*make<Kernel>("rbf"), single), forces_of(*make<Kernel>("rbf"), {x, s})) < 1e-4 / scale);
}

TEST_CASE("Random batches give the exact forces on average, and the same bits on any threads") {
    const auto x = normal_matrix(61, 2, Random(1));
    const auto s = normal_matrix(61, 2, Random(2));
    const auto batched = [&](int threads, Index steps) {
        set_thread_count(threads);
        const auto kernel =
            make<Kernel>("{ type = 'random_batches', size = 8, kernel = { type = 'rbf', bandwidth = 1 } }");
        kernel->prepare(x.rows, x.cols, Random(3));
        Matrix<double> mean(x.rows, x.cols), phi = mean;
        for (Interaction interaction{x, s}; interaction.step < steps; ++interaction.step) {
            kernel->forces(interaction, phi);
            for (Index e = 0; e < phi.size(); ++e) mean.data[e] += phi.data[e] / static_cast<double>(steps);
        }
        return mean;
    };
    // One step is off by about 0.15, so the mean of 10,000 by 0.0015. A particle's own term, unweighted, would be 0.1.
    CHECK(distance(batched(1, 10'000), plain_forces(x, s, 1)) < 0.008);
    CHECK(distance(batched(1, 3), batched(3, 3)) == 0);
}

TEST_CASE("The median stays exact through drifts, jumps, ties and far-apart clusters") {
    set_thread_count(3);
    const Index n = GENERATE(4, 46, 130, 400);
    const Index d = GENERATE(1, 5);
    const auto kernel = make<RadialKernel>("rbf");
    Random random(n);
    auto x = normal_matrix(n, d, random);
    for (int step = 0; step < 24; ++step) {
        const double stretch = step % 4 == 3 ? std::exp(5 * random.normal()) : 1 + 0.02 * random.normal();
        for (double& value : x.flat()) value *= stretch;
        if (step == 12) {  // a lattice, on which many distances are equal
            for (Index e = 0; e < x.size(); ++e) x.data[e] = static_cast<double>(e % 4);
        }
        if (step == 16) {  // two clusters of one size, so that the middle values are far apart
            for (Index e = 0; e < x.size(); ++e) x.data[e] = e < x.size() / 2 ? 0 : 1;
        }
        if (step == 20) {  // a fifth of the particles are far away, among them those that centre the rest
            x = normal_matrix(n, d, random);
            for (Index i = 0; i < n; ++i) x(i, 0) += i % 5 == 0 || i == n / 2 ? 0x1p20 : 0;
        }
        INFO("n " << n << ", d " << d << ", step " << step);
        REQUIRE(kernel->fit_bandwidth(x) == Approx(plain_bandwidth(x)).epsilon(1e-8));
    }
}

}  // namespace steinlab::testing
