// With c = 2 · repulsion / h, the two forces of a radial kernel are
//
//     n φ_i = Σ_j f_ij (attraction · s_j) + Σ_j f′_ij c x_j − (Σ_j f′_ij) c x_i.
//
// So each tile is multiplied with the scores, and its slopes with [c x, 1]; where f′ = −f that is one product.
#include <steinlab/product.hpp>
#include <steinlab/radial.hpp>

#include "pair_median.hpp"

namespace steinlab {
namespace {

/// The middle of all n² squared distances, in which the n zeros come first and every pair stands twice.
Bracket middle_of_all(PairMedian& median, PairTiles& pairs) {
    const Index n = pairs.count();
    const Index first = (n * n - 1) / 2 - n;
    const Index second = n * n / 2 - n;
    const Bracket middle = median.find(pairs, std::max<Index>(first, 0) / 2, second / 2);
    return {first < 0 ? 0 : middle.low, middle.high};
}

/// The median squared distance as the library named by `rule` takes it.
double typical_distance(const std::string& rule, PairMedian& median, PairTiles& pairs) {
    if (rule == "median" || rule == "numpyro") {
        const auto [low, high] = middle_of_all(median, pairs);
        return (low + high) / 2;
    }
    const Index total = pairs.count() * (pairs.count() - 1) / 2;
    const auto [low, high] = median.find(pairs, (total - 1) / 2, total / 2);
    return rule == "pyro" ? low : std::pow((std::sqrt(low) + std::sqrt(high)) / 2, 2);
}

double median_bandwidth(const std::string& rule, PairMedian& median, PairTiles& pairs) {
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
    const auto count = static_cast<double>(n);
    return std::max(typical / std::log(rule == "median" || rule == "pyro" ? count + 1 : count), 1e-280);
}

/// Rows that start on cache lines.
View<double> aligned_rows(Matrix<double>& matrix, Index rows, Index cols) {
    return matrix.resize(rows, divide_up(cols, 8) * 8).columns(0, cols);
}

}  // namespace

struct RadialKernel::Workspace {
    PairTiles pairs;
    PairMedian median;
    Matrix<double> pushes;  // [c x, 1], or [attraction · s − c x, −1] if one product does
    Matrix<double> pulls;   // attraction · s
    Matrix<double> sums;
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

double RadialKernel::fit_bandwidth(View<const double> particles, const Team* team) {
    PairTiles& pairs = workspace_->pairs;
    const auto* rule = std::get_if<std::string>(&rule_);
    pairs.load(particles, rule != nullptr, team);
    bandwidth_ =
        factor_ * (rule != nullptr ? median_bandwidth(*rule, workspace_->median, pairs) : std::get<double>(rule_));
    return bandwidth_;
}

void RadialKernel::forces(const Interaction& interaction, View<double> phi) {
    PairTiles& pairs = workspace_->pairs;
    if (interaction.adapt) {
        fit_bandwidth(interaction.particles, interaction.team);
    } else {
        pairs.load(interaction.particles, false, interaction.team);
    }
    pairs.sharpen(bandwidth_);

    const Index n = phi.rows;
    const Index d = phi.cols;
    const bool one_product = is_exponential();
    const double attraction = interaction.attraction;
    const double c = 2 * interaction.repulsion / bandwidth_;
    const View<const double> x = pairs.centred();
    const View<const double> s = interaction.scores;
    const View<double> pushes = aligned_rows(workspace_->pushes, n, d + 1);
    const View<double> pulls = one_product ? View<double>() : aligned_rows(workspace_->pulls, n, d);
    const View<double> sums = aligned_rows(workspace_->sums, pairs.lanes() * n, d + 1);
    const double row_nanoseconds = 2 + 0.3 * static_cast<double>(d);

    parallel_blocks(n, row_nanoseconds, [=](Index begin, Index end) {
        if (one_product) {
            vector_for(end - begin, d, [=](Index i, Index k) {
                pushes(begin + i, k) = attraction * s(begin + i, k) - c * x(begin + i, k);
            });
        } else {
            vector_for(end - begin, d, [=](Index i, Index k) {
                pushes(begin + i, k) = c * x(begin + i, k);
                pulls(begin + i, k) = attraction * s(begin + i, k);
            });
        }
        for (Index i = begin; i < end; ++i) pushes(i, d) = one_product ? -1 : 1;
    });

    pairs.for_each(
        [&](const Tile& tile, View<double> values) {
            thread_local Matrix<double> scratch;
            const View<double> slopes = one_product ? values : scratch.resize(values.rows, values.cols);
            profile({values.size(), values.data, bandwidth_, values.data, one_product ? nullptr : slopes.data});
            const View<double> lane = sums.slice(tile.lane * n, (tile.lane + 1) * n);
            const auto add = [&](const Block& to, const Block& from, bool flip) {
                pairs.in_turn(tile, to, [&] {
                    multiply({slopes, flip}, from.of(pushes), to.of(lane), to.turn == 0 ? Write::replace : Write::add);
                    if (!one_product) multiply({values, flip}, from.of(pulls), to.of(lane).columns(0, d), Write::add);
                });
            };
            add(tile.rows, tile.columns, false);
            if (!tile.is_diagonal()) add(tile.columns, tile.rows, true);
        },
        true);
    pairs.share(sums);

    // With one lane, that lane is counted twice.
    const double share = static_cast<double>(pairs.lanes()) / static_cast<double>(2 * n);
    const Index last = sums.rows - n;
    parallel_blocks(n, row_nanoseconds, [=](Index begin, Index end) {
        vector_for(end - begin, d, [=](Index row, Index k) {
            const Index i = begin + row;
            phi(i, k) = (sums(i, k) + sums(last + i, k) - c * (sums(i, d) + sums(last + i, d)) * x(i, k)) * share;
        });
    });
}

void RadialKernel::trace(Figures& figures) const {
    figures.emplace_back("bandwidth", bandwidth_);
}

}  // namespace steinlab
