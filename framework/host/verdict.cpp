#include "verdict.hpp"

#include <fmt/format.h>

#include <map>

namespace steinlab {
namespace {

/// A mean and its standard error.
struct Estimate {
    double mean = 0;
    double error = 0;

    template <class Term>
    Estimate(Index count, Term term) {
        const auto n = static_cast<double>(count);
        for (Index i = 0; i < count; ++i) mean += term(i) / n;
        for (Index i = 0; i < count; ++i) error += std::pow(term(i) - mean, 2);
        error = std::sqrt(error / (n - 1) / n);
    }

    double errors_from(double value) const { return mean == value ? 0 : std::abs(mean - value) / error; }
};

std::string coordinate_name(const Target& target, Index k) {
    const std::vector<std::string> names = target.names().parameters;
    return std::ssize(names) == target.dimension() ? names[k] : fmt::format("coordinate {}", k + 1);
}

}  // namespace

Verdict judge_particles(View<const double> particles, View<const double> scores, const Target& target) {
    const Index n = particles.rows;
    const Index d = particles.cols;
    if (n < 10) return {false, {"Fewer than 10 particles are too few to stand for a distribution."}};
    if (!all_finite(scores.flat())) return {false, {"The score is not finite at some of the final particles."}};

    // Under p, s_k has mean 0, and b_k = −(x_k − mean x_k) s_k has mean 1.
    Index worst = 0;
    double most_errors = 0;
    double least_spread = 1;
    std::vector<double> spreads(n);
    for (Index k = 0; k < d; ++k) {
        const double centre = Estimate(n, [&](Index i) { return particles(i, k); }).mean;
        const double correction = static_cast<double>(n) / static_cast<double>(n - 1);
        const auto b = [&](Index i) { return (centre - particles(i, k)) * scores(i, k) * correction; };
        const Estimate spread(n, b);
        const double errors = std::max(Estimate(n, [&](Index i) { return scores(i, k); }).errors_from(0),
                                       spread.mean > 1 ? spread.errors_from(1) : 0);
        if (errors > most_errors) {
            most_errors = errors;
            worst = k;
        }
        least_spread = std::min(least_spread, spread.errors_from(1) > 7 ? 0 : spread.mean);
        for (Index i = 0; i < n; ++i) spreads[i] += b(i) / static_cast<double>(d);
    }

    if (most_errors > 7) {
        return {false,
                {fmt::format("The particles have not settled: in {} they miss Stein's identities by {:.3g} standard "
                             "errors, so their "
                             "intervals cannot be trusted. More steps, larger batches or a decaying rate may help.",
                             coordinate_name(target, worst), most_errors)}};
    }
    const Estimate spread(n, [&](Index i) { return spreads[i]; });
    if (least_spread == 0 || (least_spread < 0.75 && spread.mean < 1 - 4 * spread.error)) {
        return {false,
                {"The particles have collapsed: they are closer together than the target allows, so their intervals "
                 "are too narrow. More "
                 R"(particles may help, or the kernel "linear" if the target is close to normal.)"}};
    }
    return {true, {"The particles satisfy Stein's identities. That cannot reveal a mode that none of them has found."}};
}

Verdict judge_chains(const Draws& draws, const Diagnosis& diagnosis) {
    if (!diagnosis.faults.empty()) return {false, diagnosis.faults};
    const Mixing& worst = diagnosis.worst;
    return {true,
            {fmt::format("{} chains agree: R-hat is at most {:.3f} and the effective sample size at least {:.0f}, and "
                         "{} of {} transitions "
                         "diverged. That cannot reveal a mode that no chain has found.",
                         draws.chains, worst.rhat, std::fmin(worst.ess_bulk, worst.ess_tail), diagnosis.divergences,
                         draws.points.rows * draws.thinning)}};
}

std::optional<std::string> find_bias(View<const double> draws, View<const double> scores, const Target& target) {
    for (Index k = 0; k < draws.cols; ++k) {
        const double centre = Estimate(draws.rows, [&](Index i) { return draws(i, k); }).mean;
        const Estimate ratio(draws.rows, [&](Index i) { return (centre - draws(i, k)) * scores(i, k); });
        if (std::abs(ratio.mean - 1) < 0.2 || ratio.errors_from(1) < 4) continue;
        return fmt::format(
            "The chains agree, but by Stein's identity the variance of {} is about {:.2g} times the target's. Lower "
            "the rate.",
            coordinate_name(target, k), ratio.mean);
    }
    return std::nullopt;
}

Verdict judge_predictions(const Predictions& predictions, const Data& data) {
    const Index n = std::ssize(predictions.rows);
    const auto response = [&](Index i) { return predictions.observed[i]; };
    double explained = 0;  // the share of the squared error, or of the log loss, that the inputs remove
    if (data.layout.classes.empty()) {
        const double centre = Estimate(n, response).mean;
        explained = 1 - Estimate(n, [&](Index i) { return std::pow(response(i) - predictions.mean[i], 2); }).mean /
                            Estimate(n, [&](Index i) { return std::pow(response(i) - centre, 2); }).mean;
    } else {
        std::map<double, double> shares;
        for (Index i = 0; i < n; ++i) shares[response(i)] += 1 / static_cast<double>(n);
        explained = 1 - Estimate(n, [&](Index i) { return predictions.log_likelihood[i]; }).mean /
                            Estimate(n, [&](Index i) { return std::log(shares[response(i)]); }).mean;
    }
    if (explained > 0.05) {
        return {true,
                {"A network's weights are not identified, so it is judged on its predictions alone: they make use of "
                 "the inputs."}};
    }
    return {false, {"On the training rows, the predictions are hardly better than ignoring the inputs."}};
}

}  // namespace steinlab
