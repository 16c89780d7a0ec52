#include "walkers.hpp"

#include <steinlab/draws.hpp>
#include <steinlab/simd.hpp>

#include <numeric>

namespace steinlab {
namespace {

double half_squares(std::span<const double> values) {
    return vector_sum(std::ssize(values), [=](Index k) { return values[k] * values[k]; }) / 2;
}

/// Walkers [begin, end) along their trajectories. The momenta are in the metric's coordinates.
class Flight {
public:
    void start(const Walkers& walkers, Index begin, Index end, double size, Random random) {
        x_.assign(walkers.points.slice(begin, end));
        s_.assign(walkers.scores.slice(begin, end));
        p_.resize(x_.rows, x_.cols);
        scratch_.resize(x_.rows, x_.cols);
        sizes_.clear();
        energies_.clear();
        is_lost_.assign(x_.rows, false);
        for (Index i = 0; i < x_.rows; ++i) {
            Random own = random.stream(begin + i);
            own.normals(p_.row(i));
            // Varied steps avoid periodic orbits, and a few short ones get out of tight places.
            const double share = own.uniform() < 0.1 ? 0.25 : 1;
            sizes_.push_back(size * share * std::exp2(0.8 * own.uniform() - 0.5));
            energies_.push_back(half_squares(p_.row(i)) - walkers.log_density[begin + i]);
        }
    }

    void fly(const Target& target, const Metric& metric, Index leaps, View<const double> origins) {
        log_density_.resize(x_.rows);
        for (Index leap = 0; leap <= leaps; ++leap) {
            metric.pull(s_, scratch_);
            advance(p_, leap == 0 || leap == leaps ? 0.5 : 1);
            if (leap == leaps) break;
            metric.push(p_, scratch_);
            advance(x_, 1);
            halt_lost(x_, origins);
            target.evaluate(
                {.points = x_, .log_density = leap + 1 == leaps ? log_density_ : std::span<double>(), .score = s_});
            halt_lost(s_, origins);
        }
    }

    double energy_error(Index i) const {
        const double error = half_squares(p_.row(i)) - log_density_[i] - energies_[i];
        return is_lost_[i] || !std::isfinite(error) ? HUGE_VAL : error;
    }

    void land(Index i, Walkers& walkers, Index place) const {
        std::ranges::copy(x_.row(i), &walkers.points(place, 0));
        std::ranges::copy(s_.row(i), &walkers.scores(place, 0));
        walkers.log_density[place] = log_density_[i];
    }

private:
    void advance(View<double> values, double share) const {
        vector_for(values.rows, values.cols,
                   [=, sizes = sizes_.data(), rates = View<double>(scratch_)](Index i, Index k) {
                       values(i, k) += share * sizes[i] * rates(i, k);
                   });
    }

    /// A walker that has met a value that is not finite waits at its start, so that the target sees none.
    void halt_lost(View<const double> values, View<const double> origins) {
        if (all_finite(values.flat())) return;
        for (Index i = 0; i < values.rows; ++i) {
            if (all_finite(values.row(i))) continue;
            is_lost_[i] = true;
            sizes_[i] = 0;
            std::ranges::copy(origins.row(i), &x_(i, 0));
            std::ranges::fill(s_.row(i), 0);
            std::ranges::fill(p_.row(i), 0);
        }
    }

    Matrix<double> x_, s_, p_, scratch_;
    std::vector<double> sizes_, energies_, log_density_;
    std::vector<bool> is_lost_;
};

}  // namespace

Matrix<double> stacked(View<const double> upper, View<const double> lower) {
    Matrix<double> both(upper.rows + lower.rows, upper.cols);
    std::ranges::copy(lower.flat(), std::ranges::copy(upper.flat(), both.data).out);
    return both;
}

Walkers::Walkers(const Target& target, Matrix<double> at)
    : points(std::move(at)), scores(points.rows, points.cols), log_density(points.rows) {
    evaluate(target, {.points = points, .log_density = log_density, .score = scores});
    for (Index i = 0; i < size(); ++i) {
        if (std::isfinite(log_density[i]) && all_finite(scores.row(i)) && all_finite(points.row(i))) continue;
        log_density[i] = -HUGE_VAL;
        std::ranges::fill(scores.row(i), 0);
    }
}

double Walkers::mean_log_density() const {
    return std::accumulate(log_density.begin(), log_density.end(), 0.0) / static_cast<double>(size());
}

void Walkers::set(Index place, const Walkers& source, Index from) {
    std::ranges::copy(source.points.row(from), &points(place, 0));
    std::ranges::copy(source.scores.row(from), &scores(place, 0));
    log_density[place] = source.log_density[from];
}

Walkers Walkers::chosen(std::span<const Index> places) const {
    Walkers result(std::ssize(places), points.cols);
    for (Index i = 0; i < result.size(); ++i) result.set(i, *this, places[i]);
    return result;
}

void Walkers::append(const Walkers& more) {
    points = stacked(points, more.points);
    scores = stacked(scores, more.scores);
    log_density.insert(log_density.end(), more.log_density.begin(), more.log_density.end());
}

void Walkers::exchange(State& state, const std::string& name) {
    state.field(name + ".points", points);
    state.field(name + ".scores", scores);
    state.field(name + ".log_density", log_density);
}

Moved hamiltonian_move(const Target& target, const Metric& metric, double size, Index leaps, Random random,
                       Walkers& walkers) {
    const Index count = walkers.size();
    std::vector<double> chances(count);
    Moved moved{0, chances};
    Target::Cost cost = target.cost(std::ssize(target.rows()));
    cost.nanoseconds =
        (cost.nanoseconds + (cost.nanoseconds > 0 ? 2 * metric.nanoseconds() + 20 : 0)) * static_cast<double>(leaps);
    for_each_block(count, cost, [&](Index begin, Index end) {
        thread_local Flight flight;
        flight.start(walkers, begin, end, size, random.stream("momenta"));
        flight.fly(target, metric, leaps, walkers.points.slice(begin, end));
        const Random coins = random.stream("coins");
        for (Index i = begin; i < end; ++i) {
            const double error = flight.energy_error(i - begin);
            chances[i] = std::exp(-std::max(error, 0.0));
            moved.diverged[i] = error > Draws::divergent_energy ? 1 : 0;
            if (coins.stream(i).uniform() < chances[i]) flight.land(i - begin, walkers, i);
        }
    });
    moved.acceptance = std::accumulate(chances.begin(), chances.end(), 0.0) / static_cast<double>(count);
    return moved;
}

Walkers climb(const Target& target, const Metric& metric, double level, Walkers starts) {
    constexpr int most_steps = 60;
    std::vector<double> lengths(starts.size(), 1);
    std::vector<Index> climbing(starts.size());
    std::iota(climbing.begin(), climbing.end(), 0);
    std::vector<Index> arrived;
    for (int step = 0; step < most_steps; ++step) {
        std::ranges::copy_if(climbing, std::back_inserter(arrived),
                             [&](Index i) { return starts.log_density[i] >= level; });
        std::erase_if(climbing, [&](Index i) { return starts.log_density[i] >= level; });
        if (climbing.empty()) break;
        Walkers tried = starts.chosen(climbing);
        Matrix<double> slopes(tried.size(), tried.points.cols);
        metric.pull(tried.scores, slopes);
        metric.push(slopes, tried.scores);
        for (Index j = 0; j < tried.size(); ++j) {
            const double factor = lengths[climbing[j]] / std::sqrt(2 * half_squares(slopes.row(j)) + 1e-300);
            for (Index k = 0; k < slopes.cols; ++k) tried.points(j, k) += factor * tried.scores(j, k);
        }
        tried = Walkers(target, std::move(tried.points));
        for (Index j = 0; j < tried.size(); ++j) {
            const bool is_higher = tried.log_density[j] > starts.log_density[climbing[j]];
            lengths[climbing[j]] *= is_higher ? 2 : 0.3;
            if (is_higher) starts.set(climbing[j], tried, j);
        }
    }
    // A wider mode is lower, and may still hold much of the mass.
    const double margin = std::min(5.0 + static_cast<double>(starts.points.cols), 15.0);
    std::ranges::copy_if(climbing, std::back_inserter(arrived),
                         [&](Index i) { return starts.log_density[i] > level - margin; });
    return starts.chosen(arrived);
}

void jump(const Target& target, View<const double> anchors, Random random, Walkers& walkers) {
    Matrix<double> places = walkers.points;
    for (Index i = 0; i < places.rows; ++i) {
        const Index a = random.below(anchors.rows);
        const Index b = (a + 1 + random.below(anchors.rows - 1)) % anchors.rows;
        for (Index k = 0; k < places.cols; ++k) places(i, k) += anchors(a, k) - anchors(b, k);
    }
    const Walkers proposed(target, std::move(places));
    for (Index i = 0; i < walkers.size(); ++i) {
        if (std::log(random.uniform()) < proposed.log_density[i] - walkers.log_density[i]) walkers.set(i, proposed, i);
    }
}

}  // namespace steinlab
