#include <steinlab/radial.hpp>

#include "pair_forces.hpp"
#include "pair_median.hpp"

namespace steinlab {
namespace {

/// The middle of all n² squared distances, in which the n zeros come first and every pair stands twice.
template <class T>
Bracket middle_of_all(PairMedian<T>& median, PairTiles<T>& pairs) {
    const Index n = pairs.count();
    const Index first = (n * n - 1) / 2 - n;
    const Index second = n * n / 2 - n;
    const Bracket middle = median.find(pairs, std::max<Index>(first, 0) / 2, second / 2);
    return {first < 0 ? 0 : middle.low, middle.high};
}

/// The median squared distance as the library named by `rule` takes it.
template <class T>
double typical_distance(const std::string& rule, PairMedian<T>& median, PairTiles<T>& pairs) {
    if (rule == "median" || rule == "numpyro") {
        const auto [low, high] = middle_of_all(median, pairs);
        return (low + high) / 2;
    }
    const Index total = pairs.count() * (pairs.count() - 1) / 2;
    const auto [low, high] = median.find(pairs, (total - 1) / 2, total / 2);
    return rule == "pyro" ? low : std::pow((std::sqrt(low) + std::sqrt(high)) / 2, 2);
}

template <class T>
double median_bandwidth(const std::string& rule, PairMedian<T>& median, PairTiles<T>& pairs, Index population) {
    const Index n = pairs.count();
    if (n == 1) return 1;
    double typical = typical_distance(rule, median, pairs);
    if (pairs.sharpen(typical)) typical = typical_distance(rule, median, pairs);
    if (typical == 0) {  // most particles coincide, so the distances between the others decide
        const Index total = n * (n - 1) / 2;
        const Index zeros = median.count_zeros(pairs);
        if (zeros == total) return 1;
        const Index rank = (zeros + total) / 2;
        typical = median.find(pairs, rank, rank).low;
    }
    const auto count = static_cast<double>(std::max(n, population));
    return std::max(typical / std::log(rule == "median" || rule == "pyro" ? count + 1 : count), 1e-280);
}

template <class T>
struct Pairs {
    PairTiles<T> tiles;
    PairMedian<T> median;
    PairForces<T> forces;
};

}  // namespace

struct RadialKernel::Workspace {
    Pairs<double> doubles;
    Pairs<float> floats;
};

RadialKernel::RadialKernel() : workspace_(std::make_unique<Workspace>()) {}
RadialKernel::~RadialKernel() = default;

void RadialKernel::declare_kind(Options& options) {
    options
        .add("bandwidth", rule_,
             "h in u = r²/h: a number, or a rule applied at each step. \"median\" is the median of all n² squared "
             "distances over log(n + 1); the others are those libraries' rules")
        .positive()
        .one_of({"median", "numpyro", "pyro", "blackjax"});
    options.add("bandwidth_factor", factor_, "Multiplies h").positive();
}

template <class Pairs>
bool RadialKernel::fit(const Interaction& interaction, Pairs& pairs) {
    const View<const double> x = interaction.particles;
    const auto* rule = interaction.adapt ? std::get_if<std::string>(&rule_) : nullptr;
    pairs.tiles.load(x, rule != nullptr || x.cols >= many_columns, interaction.team);
    if (!pairs.tiles.resolves(HUGE_VAL)) return false;
    if (interaction.adapt)
        bandwidth_ =
            factor_ * (rule != nullptr ? median_bandwidth(*rule, pairs.median, pairs.tiles, interaction.population)
                                       : std::get<double>(rule_));
    pairs.tiles.sharpen(bandwidth_);
    return pairs.tiles.resolves(bandwidth_);
}

double RadialKernel::fit_bandwidth(View<const double> particles) {
    fit({particles, {}}, workspace_->doubles);
    return bandwidth_;
}

void RadialKernel::forces(const Interaction& interaction, View<double> phi) {
    const auto attempt = [&](auto& pairs) {
        const bool fits = fit(interaction, pairs);
        if (fits) pairs.forces.compute(pairs.tiles, *this, bandwidth_, interaction, phi);
        return fits;
    };
    if (!interaction.is_single || !attempt(workspace_->floats)) attempt(workspace_->doubles);
}

void RadialKernel::trace(Figures& figures) const {
    figures.emplace_back("bandwidth", bandwidth_);
}

}  // namespace steinlab
