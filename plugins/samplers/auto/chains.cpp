#include "chains.hpp"

#include "../../kernels/columns.hpp"
#include "whitened_svgd.hpp"

#include <steinlab/product.hpp>
#include <steinlab/statistics.hpp>

#include <numeric>
#include <utility>

namespace steinlab {
namespace {

constexpr Index window_sweeps = 20;
constexpr Index fewest_windows = 3;
constexpr Index most_windows = 40;
constexpr Index most_rounds = 10;
constexpr Index most_leaps = 256;
/// Up to the first dimension the metric is dense and there are jumps. Up to the second it turns dense if it must.
constexpr Index few_dimensions = 50;
constexpr Index most_dense_dimensions = 600;

double squared_distance(std::span<const double> a, std::span<const double> b) {
    return vector_sum(std::ssize(a), [=](Index k) { return (a[k] - b[k]) * (a[k] - b[k]); });
}

Matrix<double> whitened(const Metric& metric, View<const double> points) {
    Matrix<double> z(points.rows, points.cols);
    metric.whiten(points, z);
    return z;
}

/// The walkers that are not so far below the best quarter that no mode's width could make up for it.
std::vector<Index> plausible(const Walkers& walkers) {
    std::vector<double> sorted = walkers.log_density;
    sort_numbers(sorted);
    const double floor = sorted[3 * sorted.size() / 4] - 20 -
                         5 * static_cast<double>(std::min(walkers.points.cols, few_dimensions)) -
                         5 * std::sqrt(walkers.points.cols);
    std::vector<Index> kept;
    for (Index i = 0; i < walkers.size(); ++i) {
        if (walkers.log_density[i] >= floor && walkers.log_density[i] > -HUGE_VAL) kept.push_back(i);
    }
    return kept;
}

/// Each is the farthest from those before it.
std::vector<Index> far_apart(View<const double> z, Index count) {
    std::vector<Index> picked{0};
    std::vector<double> gaps(z.rows, HUGE_VAL);
    while (std::ssize(picked) < count) {
        for (Index i = 0; i < z.rows; ++i)
            gaps[i] = std::min(gaps[i], squared_distance(z.row(i), z.row(picked.back())));
        picked.push_back(std::ranges::max_element(gaps) - gaps.begin());
    }
    return picked;
}

/// The climbers that a deep valley parts from the nearest of the particles.
Walkers beyond_valleys(const Target& target, const Metric& metric, const Walkers& particles, const Walkers& climbers) {
    if (climbers.size() == 0) return climbers;
    const Matrix<double> z = whitened(metric, particles.points);
    const Matrix<double> own = whitened(metric, climbers.points);
    Matrix<double> middles = climbers.points;
    std::vector<double> gaps(z.rows);
    for (Index i = 0; i < own.rows; ++i) {
        for (Index j = 0; j < z.rows; ++j) gaps[j] = squared_distance(own.row(i), z.row(j));
        const Index nearest = std::ranges::min_element(gaps) - gaps.begin();
        for (Index k = 0; k < z.cols; ++k) middles(i, k) = std::midpoint(middles(i, k), particles.points(nearest, k));
    }
    const Walkers valleys(target, std::move(middles));
    std::vector<Index> parted;
    for (Index i = 0; i < own.rows; ++i) {
        if (valleys.log_density[i] < climbers.log_density[i] - 5) parted.push_back(i);
    }
    return climbers.chosen(parted);
}

/// Each point as the mean of its nearest neighbours. A difference of two such points carries a walker between modes
/// without the scatter that would get the jump refused.
Matrix<double> smoothed(View<const double> points, const Metric& metric) {
    const Matrix<double> z = whitened(metric, points);
    const Index neighbours = std::min({points.rows, 2 * points.cols, Index{16}});
    Matrix<double> means(points.rows, points.cols);
    std::vector<std::pair<double, Index>> gaps(points.rows);
    for (Index i = 0; i < points.rows; ++i) {
        for (Index j = 0; j < points.rows; ++j) gaps[j] = {squared_distance(z.row(i), z.row(j)), j};
        std::partial_sort(gaps.begin(), gaps.begin() + neighbours, gaps.end());
        for (const auto& [gap, j] : std::span(gaps).first(neighbours)) {
            for (Index k = 0; k < points.cols; ++k) means(i, k) += points(j, k) / static_cast<double>(neighbours);
        }
    }
    return means;
}

/// The standard deviation in the widest direction. One half of the points finds the direction and the other measures
/// it, since among many directions some look wide by chance.
double widest_spread(View<const double> z) {
    Matrix<double> direction(z.slice(0, 1));
    Matrix<double> along(1, z.rows / 2);
    const View<const double> first = z.slice(0, along.cols);
    for (int round = 0; round < 8; ++round) {
        multiply(direction, transposed(first), along);
        multiply(along, first, direction);
        const double length =
            std::sqrt(std::inner_product(direction.data, direction.data + z.cols, direction.data, 0.0));
        for (double& element : direction.flat()) element /= length;
    }
    multiply(direction, transposed(z.slice(z.rows - along.cols, z.rows)), along);
    // From a quantile, which one straggling chain does not move.
    const auto spread = [](View<const double> values) {
        const Matrix<double> sizes(values);
        for (double& size : sizes.flat()) size = std::abs(size);
        sort_numbers(sizes.flat());
        return quantile_of_sorted(sizes.flat(), 0.85) / 1.44;
    };
    double widest = spread(along);
    for (Index k = 0; k < z.cols; ++k) widest = std::fmax(widest, spread(z.columns(k, k + 1)));
    return widest;
}

/// Every `stride`-th of the draws, at the start of chains of this length.
Draws rearranged(const Draws& draws, Index length, Index stride) {
    Draws result(draws.chains, length, draws.points.cols);
    result.thinning = draws.thinning * stride;
    for (Index i = 0; i < draws.points.rows; ++i) {
        const Index chain = i / draws.length;
        const Index draw = i % draws.length / stride;
        result.record(chain, draw, draws.points.row(i), draws.log_density[i]);
        result.divergent[chain * length + draw] += draws.divergent[i];
    }
    return result;
}

}  // namespace

void Chains::start(const Target& target, const Walkers& particles, const Walkers& starts, Index count) {
    Walkers kept = particles.chosen(plausible(particles));
    const Index d = kept.points.cols;
    is_dense_ = d <= few_dimensions;
    metric_.fit(kept.points, kept.scores, form_for(kept));
    // Particles move together, and can all end in one of several modes. Lone climbers do not.
    std::vector<double> levels = kept.log_density;
    sort_numbers(levels);
    const Walkers climbers =
        beyond_valleys(target, metric_, kept, climb(target, metric_, quantile_of_sorted(levels, 0.25), starts));
    if (d <= few_dimensions)
        anchors_ = scouts_ = smoothed(stacked(thinned(kept.points, 100), climbers.points), metric_);
    kept.append(climbers);
    walkers_ = kept.chosen(far_apart(whitened(metric_, kept.points), count));
    size_ = std::pow(d, -0.25);
    time_ = 2;
    open_window();
}

Index Chains::leaps() const {
    return static_cast<Index>(
        std::clamp(std::ceil(time_ / size_), 1.0, static_cast<double>(is_warm_ || windows_ > 1 ? most_leaps : 32)));
}

/// It holds the points chain after chain.
void Chains::open_window() {
    const Index d = walkers_.points.cols;
    window_ = Walkers(walkers_.size() * std::max(window_sweeps, is_dense_ ? divide_up(3 * d, walkers_.size()) : 0), d);
    sweeps_ = 0;
    log_sizes_ = 0;
}

bool Chains::sweep(const Target& target, Random random, Draws& draws, Figures* trace) {
    const Index count = leaps();
    // Once the tuning is fixed, the steps shrink to fit the trajectory.
    const double size = is_warm_ ? std::min(size_, time_ / static_cast<double>(count)) : size_;
    const Moved moved = hamiltonian_move(target, metric_, size, count, random, walkers_);
    if (anchors_.rows > 1) jump(target, anchors_, random.stream("jump"), walkers_);
    if (trace != nullptr)
        trace->insert(trace->end(), {{"acceptance", moved.acceptance}, {"step_size", size}, {"leapfrog_steps", count}});

    if (is_warm_) {
        const Index draw = sweeps_++ / draws.thinning;
        for (Index c = 0; c < draws.chains; ++c) {
            draws.divergent[c * draws.length + draw] += moved.diverged[c];
            draws.record(c, draw, walkers_.points.row(c), walkers_.log_density[c]);
        }
        return sweeps_left(draws) > 0;
    }
    const Index length = window_.size() / walkers_.size();
    for (Index c = 0; c < walkers_.size(); ++c) window_.set(c * length + sweeps_, walkers_, c);
    // A high goal leaves little room above it, so the gain grows with it.
    const double gain = (sweeps_ < length / 2 ? 0.4 : 0.12) / (1 - goal_);
    size_ = std::min(size_ * std::exp(std::max(gain * (moved.acceptance - goal_), -1.5)), 2.0);
    const Index averaged = length - length / 2;
    if (sweeps_ >= length / 2) log_sizes_ += std::log(size_) / static_cast<double>(averaged);
    if (++sweeps_ == length) close_window();
    return true;
}

void Chains::close_window() {
    const Index d = walkers_.points.cols;
    size_ = std::exp(log_sizes_);
    const std::vector<Index> kept = plausible(walkers_);
    const Index length = window_.size() / walkers_.size();
    const auto from_sweep = [&](Index first) {
        std::vector<Index> rows;
        for (const Index c : kept) {
            for (Index sweep = first; sweep < length; ++sweep) rows.push_back(c * length + sweep);
        }
        return window_.chosen(rows);
    };
    // Chains that are still on their way say little about the target's shape until they arrive.
    Walkers sample = from_sweep(0);
    if (Walkers late = from_sweep(length / 2);
        windows_ == 0 || late.mean_log_density() > sample.mean_log_density() + 1 + 0.5 * std::sqrt(d))
        sample = std::move(late);

    const double level = sample.mean_log_density();
    const bool is_level = std::abs(level - std::exchange(last_level_, level)) < 1 + 0.5 * std::sqrt(d);
    const bool needs_dense = !is_dense_ && d <= most_dense_dimensions && windows_ > 0 && leaps() > 24;
    // The tuning came from the window before, which must have been as calm as this one.
    const bool is_tuned = trajectory_time(sample.points) > 0.6 * time_;
    const bool is_settled =
        is_level && is_tuned && metric_.least_spread() > 0.3 && std::ssize(kept) == walkers_.size() && !needs_dense;
    if ((++windows_ > (leaps() > 8 ? 2 : 1) * fewest_windows && is_settled) || windows_ > most_windows) {
        is_warm_ = true;
        sweeps_ = 0;
        window_ = {};
        return;
    }
    for (Index c = 0; c < walkers_.size(); ++c) {
        if (!std::ranges::binary_search(kept, c)) walkers_.set(c, walkers_, kept[c % kept.size()]);
    }
    retune(sample);
    is_dense_ |= needs_dense;
    open_window();
}

/// A little over a quarter of the slowest oscillation makes a draw independent of the last.
double Chains::trajectory_time(View<const double> points) const {
    Matrix<double> centred;
    Matrix<double> z(points.rows, points.cols);
    std::vector<double> centre;
    column_means(points, centre);
    metric_.unpush(subtract(points, centre, centred), z);
    return 1.85 * std::fmax(1, widest_spread(z) / 1.2);
}

void Chains::retune(const Walkers& sample) {
    const bool can_be_dense = is_dense_ && form_for(sample) == Metric::Form::dense;
    metric_.fit(sample.points, sample.scores, can_be_dense ? Metric::Form::dense : Metric::Form::low_rank);
    time_ = trajectory_time(sample.points);
    if (scouts_.rows > 0) anchors_ = stacked(scouts_, smoothed(thinned(sample.points, 100), metric_));
}

bool Chains::try_again(const Target& target, const Diagnosis& diagnosis, double gradients, Draws& draws) {
    const Mixing& worst = diagnosis.worst;
    // Sweeps between independent draws, as a multiple of the present thinning.
    const double lag = std::fmax(static_cast<double>(draws.points.rows) / std::fmin(worst.ess_bulk, worst.ess_tail),
                                 1 + (worst.rhat * worst.rhat - 1) * static_cast<double>(draws.length) / 2);
    if (++rounds_ == most_rounds) return false;
    const auto per_sweep = static_cast<double>(draws.chains * (leaps() + 1));
    if (lag < 5 && !diagnosis.diverges) {  // so close that carrying on is cheaper than starting again
        if (per_sweep * static_cast<double>(sweeps_) > gradients) return false;
        draws = rearranged(draws, draws.length, 2);
        return true;
    }
    const bool is_gentler = diagnosis.diverges && goal_ < 0.99;
    if (is_gentler) goal_ = 1 - (1 - goal_) / 5;
    const Index d = draws.points.cols;
    is_dense_ |= d <= most_dense_dimensions && leaps() > 12;
    retune(Walkers(target, thinned(draws.points, std::max<Index>(1000, is_dense_ ? 4 * d : 0))));

    const double per_draw = per_sweep * static_cast<double>(draws.length) * (is_gentler ? 2 : 1);
    const double wanted = static_cast<double>(draws.thinning) * std::fmin(std::fmax(lag / 4, 1), 8);
    const auto thinning = static_cast<Index>(std::min(std::round(wanted), gradients / per_draw));
    if (thinning < draws.thinning) return false;
    draws.thinning = thinning;
    std::ranges::fill(draws.divergent, 0);
    is_warm_ = false;
    windows_ = fewest_windows;
    last_level_ = std::accumulate(draws.log_density.begin(), draws.log_density.end(), 0.0) /
                  static_cast<double>(draws.points.rows);
    open_window();
    window_ = Walkers(3 * window_.size(), d);
    return true;
}

bool Chains::lengthen(double gradients, Draws& draws) {
    constexpr Index factor = 4;
    constexpr Index most_numbers = 4'000'000;
    if (std::exchange(is_lengthened_, true) || factor * draws.points.size() > most_numbers ||
        static_cast<double>((factor - 1) * draws.points.rows * draws.thinning * (leaps() + 1)) > gradients)
        return false;
    draws = rearranged(draws, factor * draws.length, 1);
    return true;
}

Index Chains::sweeps_left(const Draws& draws) const {
    return draws.length * draws.thinning +
           (is_warm_ ? -sweeps_ : window_sweeps * std::max<Index>(fewest_windows + 1 - windows_, 1));
}

void Chains::exchange(State& state) {
    walkers_.exchange(state, "chains");
    window_.exchange(state, "chains.window");
    metric_.exchange(state, "chains.metric");
    state.field("chains.scouts", scouts_);
    state.field("chains.anchors", anchors_);
    state.numbers("chains.tuning", size_, time_, goal_, log_sizes_, last_level_, is_dense_, is_warm_, is_lengthened_,
                  sweeps_, windows_, rounds_);
}

}  // namespace steinlab
