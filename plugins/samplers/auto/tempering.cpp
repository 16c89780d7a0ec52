#include "tempering.hpp"

#include "whitened_svgd.hpp"

#include <steinlab/simd.hpp>

namespace steinlab {
namespace {

constexpr double widening = 10;
constexpr Index most_temperatures = 60;
constexpr Index leaps = 5;

/// of_target · log p + of_normal · log N(centre, widening² L Lᵀ)
class Blend final : public Target {
public:
    Blend(const Target& target, const Metric& metric, double of_target, double of_normal)
        : target_(target), metric_(metric), of_target_(of_target), of_normal_(of_normal / widening / widening) {}

    Index dimension() const override { return target_.dimension(); }
    Cost cost(Index /*batch*/) const override { return target_.cost(std::ssize(target_.rows())); }

    void evaluate(const Query& query) const override {
        target_.evaluate(query);
        blend(query);
    }

    /// From the target's own values.
    void blend(const Query& query) const {
        thread_local Matrix<double> z, pull;
        const Index d = dimension();
        metric_.whiten(query.points, z.resize(query.points.rows, d));
        metric_.unpull(z, pull.resize(z.rows, d));
        for (Index e = 0; e < query.score.size(); ++e)
            query.score.data[e] = of_target_ * query.score.data[e] - of_normal_ * pull.data[e];
        for (Index i = 0; i < std::ssize(query.log_density); ++i) {
            const double squares = vector_sum(d, [row = &z(i, 0)](Index k) { return row[k] * row[k]; });
            query.log_density[i] = of_target_ * query.log_density[i] - of_normal_ * squares / 2;
        }
    }

private:
    const Target& target_;
    const Metric& metric_;
    double of_target_, of_normal_;
};

/// The largest rise, up to `most`, that keeps an effective sample size of 0.8 of the points, and its weights.
double next_rise(std::span<const double> gaps, double most, std::vector<double>& weights) {
    const double top = std::ranges::max(gaps);
    const auto usable = static_cast<double>(std::ranges::count_if(gaps, [](double gap) { return std::isfinite(gap); }));
    double low = 0;
    double high = most;
    for (double rise = most;; rise = low > 0 ? (low + high) / 2 : high / 8) {
        double sum = 0;
        double squares = 0;
        weights.clear();
        for (const double gap : gaps) {
            sum += weights.emplace_back(std::isfinite(gap) ? std::exp(rise * (gap - top)) : 0);
            squares += weights.back() * weights.back();
        }
        (sum * sum >= 0.8 * usable * squares ? low : high) = rise;
        if (high - low > 0.01 * high && high > 1e-300) continue;
        for (double& weight : weights) weight /= sum;
        return rise;
    }
}

std::vector<Index> resample_systematically(std::span<const double> weights, double offset) {
    const Index n = std::ssize(weights);
    std::vector<Index> places;
    double reach = 0;
    for (Index i = 0; i < n; ++i) {
        reach += weights[i] * static_cast<double>(n);
        while (static_cast<double>(places.size()) + offset < reach && std::ssize(places) < n) places.push_back(i);
    }
    places.resize(n, places.back());
    return places;
}

}  // namespace

bool Tempering::start(const Target& target, Random random, Walkers& particles) {
    metric_.fit(particles.points, particles.scores, form_for(particles));
    Matrix<double> z(particles.size(), target.dimension());
    Matrix<double> places = z;
    random.normals(z.flat());
    metric_.push(z, places);
    for (Index i = 0; i < z.rows; ++i) {
        for (Index k = 0; k < z.cols; ++k) places(i, k) = metric_.centre()[k] + widening * places(i, k);
    }
    Walkers wide(target, std::move(places));
    if (std::ranges::max(wide.log_density) == -HUGE_VAL) return false;
    particles = std::move(wide);
    size_ = 5 * std::pow(z.cols, -0.25);
    return true;
}

bool Tempering::step(const Target& target, Random random, Walkers& particles) {
    std::vector<double> gaps = particles.log_density;
    Blend(target, metric_, 1, -1).blend({.points = particles.points, .log_density = gaps});
    std::vector<double> weights;
    const double rise = next_rise(gaps, 1 - weight_, weights);
    weight_ = rise == 1 - weight_ ? 1 : weight_ + rise;

    Walkers walkers = particles.chosen(resample_systematically(weights, random.uniform()));
    const Blend bridge(target, metric_, weight_, 1 - weight_);
    bridge.blend({.points = walkers.points, .log_density = walkers.log_density, .score = walkers.scores});
    size_ *= std::exp(
        2 * (hamiltonian_move(bridge, metric_, size_, leaps, random.stream("move"), walkers).acceptance - 0.8));
    particles = Walkers(target, std::move(walkers.points));
    return weight_ < 1 && ++steps_ < most_temperatures;
}

void Tempering::exchange(State& state) {
    metric_.exchange(state, "tempering.metric");
    state.numbers("tempering.progress", weight_, size_, steps_);
}

}  // namespace steinlab
