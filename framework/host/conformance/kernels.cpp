#include "suite.hpp"

#include <steinlab/parallel.hpp>
#include <steinlab/radial.hpp>

#include <fmt/format.h>

namespace steinlab {
namespace {

Matrix<double> forces_of(Kernel& kernel, const Interaction& interaction) {
    Matrix<double> phi(interaction.particles.rows, interaction.particles.cols);
    kernel.forces(interaction, phi);
    return phi;
}

void check_repulsion(Kernel& kernel, Index n, Index d) {
    const Matrix<double> x = normal_points(n, d, Random(1));
    kernel.prepare(n, d, Random(1));
    const Matrix<double> repulsion = forces_of(kernel, {x, normal_points(n, d, Random(2)), 0, 1});
    // With a score of 1 in coordinate c of particle j alone, row i of the attraction is K(x_i, x_j) e_c / n.
    const auto column = [&](Index j, Index c, double shift) {
        Matrix<double> scores(n, d);
        scores(j, c) = 1;
        const Matrix<double> moved{View<const double>(x)};
        moved(j, c) += shift;
        return forces_of(kernel, {moved, scores, 1, 0, false});
    };
    constexpr double step = 1e-5;
    Matrix<double> expected(n, d);
    for (Index j = 0; j < n; ++j) {
        for (Index c = 0; c < d; ++c) {
            const auto up = column(j, c, step);
            const auto down = column(j, c, -step);
            // In its own row a particle is both arguments, so by symmetry half of the change is the one wanted.
            for (Index e = 0; e < n * d; ++e)
                expected.data[e] += (up.data[e] - down.data[e]) / (2 * step) * (e / d == j ? 0.5 : 1);
            expect_near(column(j, c, 0)(0, 0), column(0, 0, 0)(j, c), 1e-11, fmt::format("k(x_1, x_{})", j + 1));
        }
    }
    for (Index e = 0; e < n * d; ++e)
        expect_near(repulsion.data[e], expected.data[e], 1e-7, fmt::format("the repulsion on particle {}", e / d + 1));
}

void check_profile(const RadialKernel& kernel) {
    for (const double u : {0.01, 0.7, 9.0}) {
        const std::array<double, 4> squared{u, u - 1e-6, u + 1e-6, 0};
        std::array<double, 4> f{}, slope{}, curvature{};
        kernel.profile({4, squared.data(), 1, f.data(), slope.data(), curvature.data()});
        expect_near(slope[0], (f[2] - f[1]) / 2e-6, 1e-6, fmt::format("f′({})", u));
        expect_near(curvature[0], (slope[2] - slope[1]) / 2e-6, 1e-6, fmt::format("f″({})", u));
        expect(std::isfinite(f[3] + slope[3] + curvature[3]), "at 0, a value is not finite.");
        expect(!kernel.is_exponential() || slope[0] == -f[0], "it says that f′ = −f, which is not so.");
    }
}

}  // namespace

void check_kernel(Suite& suite) {
    if (const auto radial = std::dynamic_pointer_cast<RadialKernel>(suite.make<Kernel>()))
        suite.check("its slope and curvature agree with finite differences", [&] { check_profile(*radial); });
    suite.check("it is symmetric, and its repulsion is its gradient", [&] {
        check_repulsion(*suite.make<Kernel>(), 7, 1);
        check_repulsion(*suite.make<Kernel>(), 9, 3);
    });
    suite.check("it gives the same bits on any threads, whatever it saw before", [&] {
        const Matrix<double> x = normal_points(300, 12, Random(1));
        const Matrix<double> s = normal_points(300, 12, Random(2));
        expect_thread_safe([&] {
            const auto kernel = suite.make<Kernel>();
            kernel->prepare(x.rows, x.cols, Random(1));
            if (thread_count() > 1) forces_of(*kernel, {s, x});
            return forces_of(*kernel, {x, s});
        });
    });
}

}  // namespace steinlab
