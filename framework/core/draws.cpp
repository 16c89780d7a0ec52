#include <steinlab/draws.hpp>
#include <steinlab/memory.hpp>
#include <steinlab/parallel.hpp>

#include <fmt/format.h>

#include <numeric>

namespace steinlab {
namespace {

// docs/methods.md says how these were chosen.
constexpr double most_rhat = 1.01;
constexpr double least_ess = 400;
constexpr double most_sd_error = 0.045;
constexpr double most_divergent_share = 1e-3;

}  // namespace

Draws::Draws(Index chain_count, Index draws_each, Index dimension, bool has_log_density)
    : chains(chain_count), length(draws_each) {
    constexpr Index most_numbers = Index{1} << 29;
    if (dimension > most_numbers / chains / length) {
        throw InputError(fmt::format("{} chains of {} draws in {} dimensions are more than the limit of {} numbers.",
                                     chains, length, dimension, most_numbers));
    }
    require_memory(bytes_per_sampled_number * static_cast<double>(chains * length * dimension),
                   fmt::format("{} draws of {} dimensions", chains * length, dimension));
    points = Matrix<double>(chains * length, dimension);
    divergent.resize(points.rows);
    if (has_log_density) log_density.resize(points.rows);
}

void Draws::record(Index chain, Index draw, std::span<const double> point, double log_p) {
    std::ranges::copy(point, points.row(chain * length + draw).begin());
    if (!log_density.empty()) log_density[chain * length + draw] = log_p;
}

void Draws::exchange(State& state) {
    state.numbers("draws.sizes", chains, length, thinning);
    state.field("draws.points", points);
    state.field("draws.log_density", log_density);
    state.field("draws.divergent", divergent);
}

Diagnosis::Diagnosis(const Draws& draws, View<const double> values, std::span<const std::string> names)
    : columns(values.cols + 1), divergences(std::accumulate(draws.divergent.begin(), draws.divergent.end(), 0.0)) {
    parallel_for(values.cols + (draws.log_density.empty() ? 0 : 1), [&](Index k) {
        Matrix<double> column(draws.chains, draws.length);
        for (Index i = 0; i < values.rows; ++i) column.data[i] = k < values.cols ? values(i, k) : draws.log_density[i];
        columns[k] = measure_mixing(column);
    });
    columns.back().sd_error = NAN;  // the log density's is not reported

    // Sets the worst value of a figure, and names the quantity that has it.
    const auto find_worst = [&](double Mixing::*figure, double sign) {
        Index place = 0;
        for (Index k = 0; k < std::ssize(columns); ++k) {
            if (std::isnan(columns[place].*figure) || sign * (columns[k].*figure - columns[place].*figure) > 0)
                place = k;
        }
        worst.*figure = columns[place].*figure;
        return place < values.cols ? names[place] : "the log density";
    };
    const std::string unmixed = find_worst(&Mixing::rhat, 1);
    const std::string slowest = find_worst(&Mixing::ess_bulk, -1);
    const std::string slowest_tail = find_worst(&Mixing::ess_tail, -1);
    const std::string heaviest = find_worst(&Mixing::sd_error, 1);
    columns.pop_back();

    const auto transitions = static_cast<double>(values.rows * draws.thinning);
    diverges = divergences > most_divergent_share * transitions;
    if (diverges) {
        faults.push_back(fmt::format(
            "{} of {} transitions diverged, so a part of the posterior may be out of reach. Usual causes are a "
            "funnel (write group effects as mu + tau * z) and a bound that is not declared.",
            divergences, transitions));
    }
    if (std::isnan(worst.rhat)) {
        faults.emplace_back("The chains are too short to be judged, or have not moved.");
    } else if (worst.rhat > most_rhat) {
        faults.push_back(fmt::format("The chains disagree about {}: its R-hat is {:.4g}, and should be at most {}.",
                                     unmixed, worst.rhat, most_rhat));
    }
    if (const double ess = std::fmin(worst.ess_bulk, worst.ess_tail); ess < least_ess) {
        faults.push_back(fmt::format("The effective sample size of {} is {:.0f}, and should be at least {}.",
                                     ess == worst.ess_bulk ? slowest : slowest_tail, ess, least_ess));
    }
    has_mixed = std::ssize(faults) == (diverges ? 1 : 0);
    if (faults.empty() && worst.sd_error > most_sd_error) {
        faults.push_back(
            fmt::format("The chains have mixed and the quantiles hold, but the standard deviation of {} is uncertain "
                        "by {:.0f}% or more. "
                        "Its tails are heavy: more draws may help, unless it has no standard deviation.",
                        heaviest, 100 * worst.sd_error));
    }
}

}  // namespace steinlab
