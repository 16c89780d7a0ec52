#include "comparison.hpp"

#include "core/discrepancy.hpp"
#include "scores.hpp"

#include <steinlab/parallel.hpp>

#include <fmt/format.h>

namespace steinlab {
namespace {

constexpr Index most_points = 4000;

void overrule(Verdict& verdict, std::string reason) {
    if (verdict.converged) verdict.reasons.clear();
    verdict.converged = false;
    verdict.reasons.push_back(std::move(reason));
}

void compare_moments(View<const double> particles, const Truth& truth, Results& results) {
    const auto summaries = summarise(particles, std::vector<std::string>(particles.cols));
    double mean_error = 0;
    double sd_error = 0;
    double ratio = 0;
    for (Index k = 0; k < particles.cols; ++k) {
        mean_error = std::max(mean_error, std::abs(summaries[k].mean - truth.mean[k]) / truth.sd[k]);
        sd_error = std::max(sd_error, std::abs(summaries[k].sd / truth.sd[k] - 1));
        ratio += summaries[k].sd / truth.sd[k] / static_cast<double>(particles.cols);
    }
    results.metrics.insert(results.metrics.end(),
                           {{"mean_error", mean_error}, {"sd_error", sd_error}, {"sd_ratio", ratio}});
    if (mean_error > 0.15 || sd_error > 0.15) {
        overrule(results.verdict,
                 fmt::format("Against the known moments, the worst mean is off by {:.2g} standard deviations "
                             "and the worst standard deviation by {:.0f}%.",
                             mean_error, 100 * sd_error));
    }
}

void compare_modes(View<const double> particles, const Truth& truth, Results& results) {
    std::vector<double> shares(truth.mode_weights.size());
    for (Index i = 0; i < particles.rows; ++i) truth.assign_mode(particles.row(i), shares);
    std::size_t worst = 0;
    const auto error = [&](std::size_t m) { return std::abs(shares[m] - truth.mode_weights[m]); };
    for (std::size_t m = 0; m < shares.size(); ++m) {
        shares[m] /= static_cast<double>(particles.rows);
        results.metrics.emplace_back(fmt::format("mode_share[{}]", m + 1), shares[m]);
        results.modes.push_back({truth.mode_weights[m], shares[m]});
        if (error(m) > error(worst)) worst = m;
    }
    results.metrics.emplace_back("mode_error", error(worst));
    if (error(worst) > 0.08) {
        overrule(results.verdict, fmt::format("Mode {} holds {:.0f}% of the particles and should hold {:.0f}%.",
                                              worst + 1, 100 * shares[worst], 100 * truth.mode_weights[worst]));
    }
}

}  // namespace

Matrix<double> exact_draws(const Truth& truth, Index count, Index dimension, Random random) {
    if (!truth.draw) return {};
    Matrix<double> draws(count, dimension);
    parallel_blocks(count, 50.0 * static_cast<double>(dimension), [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            Random stream = random.stream(i);
            truth.draw(stream, draws.row(i));
        }
    });
    return draws;
}

void compare_with_truth(View<const double> particles, const Truth& truth, RadialKernel& kernel, Random random,
                        Results& results) {
    const Index d = particles.cols;
    const Index fewest = std::clamp<Index>(2'000'000 / d, 20, 200);
    results.exact = exact_draws(truth, std::clamp<Index>(200'000 / d, fewest, most_points), d, random);
    const View<const double> draws = results.exact;
    if (!draws.empty()) {
        const double bandwidth = kernel.fit_bandwidth(draws.slice(0, fewest));
        results.metrics.emplace_back("mmd",
                                     mean_discrepancy(thinned(particles, most_points), draws, kernel, bandwidth));
    }
    if (!truth.sd.empty()) compare_moments(particles, truth, results);
    if (!truth.mode_weights.empty()) compare_modes(particles, truth, results);
}

}  // namespace steinlab
