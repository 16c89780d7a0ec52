#include "tuned_network.hpp"

#include <steinlab/statistics.hpp>

#include <fmt/format.h>
#include <boost/math/distributions/normal.hpp>

#include <numeric>

namespace steinlab {
namespace {

/// Tried in turn for as long as each is better than the one before.
constexpr std::array prior_precisions{1.0, 5.0, 20.0, 60.0, 200.0};
constexpr Index fold_particles = 4;
constexpr Index batch = 100;
constexpr Index most_scored_rows = 400;
/// A fold's particles are repeated up to this number, each time with another noise.
constexpr Index scoring_members = 20;

}  // namespace

/// The target on some of its rows, with the prior's precision held fixed.
class TunedNetwork::Restricted final : public Target {
public:
    Restricted(const Target& whole, std::vector<Index> rows, double prior_precision)
        : whole_(whole), rows_(std::move(rows)), place_(whole.precisions().prior), value_(std::log(prior_precision)) {
        origin = whole.origin;
    }

    Index dimension() const override { return whole_.dimension(); }
    std::span<const Index> rows() const override { return rows_; }
    Cost cost(Index batch) const override { return whole_.cost(batch); }
    Names names() const override { return whole_.names(); }
    void start(Random& random, std::span<double> point) const override { whole_.start(random, point); }

    void evaluate(const Query& query) const override {
        thread_local Matrix<double> points;
        points.assign(query.points);
        fix(points);
        whole_.evaluate({points, query.log_density, query.score, query.batch.empty() ? rows() : query.batch,
                         query.random, query.first});
        for (Index i = 0; place_ && i < query.score.rows; ++i)
            query.score(i, *place_) = value_ - query.points(i, *place_);
    }

    void fix(View<double> points) const {
        for (Index i = 0; place_ && i < points.rows; ++i) points(i, *place_) = value_;
    }

private:
    const Target& whole_;
    std::vector<Index> rows_;
    std::optional<Index> place_;
    double value_;
};

void TunedNetwork::start(const Problem& problem) {
    problem_ = problem;
    const Target& target = *problem.target;
    rows_.assign(target.rows().begin(), target.rows().end());
    problem.random.stream("folds").shuffle(rows_);
    // Deep or trained networks want a gentler rate, and cannot afford a search.
    const bool is_given = problem.init != nullptr && problem.init->count();
    is_large_ = is_given || target.cost(batch).nanoseconds > 200'000;
    const bool can_hold_out = problem.data != nullptr && rows_.size() >= 20 && !is_given;
    folds_ = can_hold_out && (!is_large_ || target.precisions().noise) ? 5 : 0;
    length_ = is_large_ ? 2000 : std::clamp<Index>(2 * std::ssize(rows_), 5000, 20'000);
    start_run();
}

Index TunedNetwork::batch_size() const {
    return batch;
}

std::vector<Index> TunedNetwork::training_rows() const {
    std::vector<Index> rows;
    for (Index i = 0; i < std::ssize(rows_); ++i) {
        if (is_last() || i % folds_ != fold_) rows.push_back(rows_[i]);
    }
    return rows;
}

std::vector<Index> TunedNetwork::held_rows(Index fold) const {
    std::vector<Index> rows;
    for (Index i = fold; i < std::ssize(rows_) && std::ssize(rows) < most_scored_rows; i += folds_)
        rows.push_back(rows_[i]);
    return rows;
}

void TunedNetwork::start_run() {
    restricted_ = std::make_shared<Restricted>(*problem_.target, training_rows(), prior_precisions.at(trial_));
    run_ =
        owner_.make<Sampler>(fmt::format("{{ type = 'svgd', particles = {}, steps = {}, batch_size = {}, optimizer = "
                                         "{{ type = 'adam', rate = {}, decay = 'cosine' }} }}",
                                         is_last() ? count_ : fold_particles, length_, batch, is_large_ ? 1e-3 : 0.02));
    run_->start({restricted_.get(), problem_.init, problem_.random.stream(fold_), problem_.data, problem_.team});
}

void TunedNetwork::step(Index step, Figures* trace) {
    run_->step(taken_++, nullptr);
    all_taken_ = step + 1;
    if (trace != nullptr) trace->emplace_back("prior_precision", prior_precisions.at(trial_));
    if (taken_ == length_) finish_run();
}

void TunedNetwork::finish_run() {
    evaluations_ += run_->gradient_evaluations();
    taken_ = 0;
    const Matrix<double> found(run_->particles());
    static_cast<const Restricted&>(*restricted_).fix(found);
    if (is_last()) {
        result_ = found;
        if (folds_ > 0) set_noise(result_, best_);
        run_.reset();
        return;
    }
    if (fold_ == 0) result_ = Matrix<double>(folds_ * fold_particles, found.cols);
    std::ranges::copy(found.flat(), &result_(fold_ * fold_particles, 0));
    if (++fold_ == folds_) {
        const Calibration calibration = calibrate();
        const bool is_better = trial_ == 0 || calibration.score > best_.score;
        if (is_better) std::tie(best_, best_trial_) = std::pair(calibration, trial_);
        const bool goes_on = is_better && !is_large_ && trial_ + 1 < std::ssize(prior_precisions);
        trial_ = goes_on ? trial_ + 1 : best_trial_;
        if (goes_on) fold_ = 0;
    }
    start_run();
}

void TunedNetwork::set_noise(View<double> particles, const Calibration& calibration) const {
    const auto place = problem_.target->precisions().noise;
    for (Index i = 0; place && i < particles.rows; ++i) {
        const double level = (static_cast<double>(i) + 0.5) / static_cast<double>(particles.rows);
        particles(i, *place) = calibration.centre + calibration.spread * quantile(boost::math::normal(), level);
    }
}

/// Maximises the log-likelihood of each fold's held-out rows, by a compass search.
TunedNetwork::Calibration TunedNetwork::calibrate() const {
    const auto place = problem_.target->precisions().noise;
    Matrix<double> members(place ? scoring_members : fold_particles, result_.cols);
    const auto scored = [&](Calibration calibration) {
        calibration.score = 0;
        for (Index fold = 0; fold < folds_; ++fold) {
            for (Index m = 0; m < members.rows; ++m)
                std::ranges::copy(result_.row(fold * fold_particles + m % fold_particles), &members(m, 0));
            set_noise(members, calibration);
            const auto predictions = problem_.target->predict(members, *problem_.data, held_rows(fold), Detail::scores);
            if (!predictions) return calibration;
            const std::vector<double>& values = predictions->log_likelihood;
            calibration.score +=
                std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(folds_ * std::ssize(values));
        }
        return calibration;
    };
    Calibration best = scored({place ? result_(0, *place) : 0, 0.5});
    for (double reach = 0.5; place && reach > 0.04;) {
        const double before = best.score;
        for (const auto& [up, wider] : {std::pair(-1, 0), {1, 0}, {0, 1}, {0, -1}}) {
            const Calibration other =
                scored({best.centre + up * reach, std::clamp(best.spread + wider * reach, 0.0, 3.0)});
            if (other.score > best.score + 1e-4) best = other;
        }
        if (!(best.score > before)) reach /= 2;
    }
    // The noise has also made up for the smallness of a fold's ensemble. The mean of m members that vary by v is off by
    // v/m, and their own spread is short by as much again.
    const double excess =
        2 * (1.0 / fold_particles - 1.0 / count_) * (place ? disagreement() : 0) * std::exp(best.centre);
    best.centre -= std::log(std::max(1 - excess, 0.1));
    return best;
}

/// The median over held-out rows of the variance among a fold's particles, on the scaled response.
double TunedNetwork::disagreement() const {
    std::vector<double> variances;
    for (Index fold = 0; fold < folds_; ++fold) {
        std::vector<std::vector<double>> means;
        for (Index m = fold * fold_particles; m < (fold + 1) * fold_particles; ++m)
            means.push_back(
                problem_.target->predict(result_.slice(m, m + 1), *problem_.data, held_rows(fold), Detail::scores)
                    .value()
                    .mean);
        for (std::size_t i = 0; i < means[0].size(); ++i) {
            double squares = 0;
            for (const auto& a : means) {
                for (const auto& b : means)
                    squares += std::pow((a[i] - b[i]) / problem_.data->layout.response.scale, 2);
            }
            variances.push_back(squares / (2 * fold_particles * (fold_particles - 1)));
        }
    }
    sort_numbers(variances);
    return quantile_of_sorted(variances, 0.5);
}

Index TunedNetwork::steps() const {
    if (!run_) return all_taken_;
    const Index trials_left = is_last() || is_large_ || trial_ > 0 ? 0 : 1;
    return all_taken_ - taken_ + length_ * (folds_ - fold_ + trials_left * folds_ + 1);
}

void TunedNetwork::exchange(State& state) {
    const std::pair before(trial_, fold_);
    bool is_done = !run_;
    state.numbers("network.progress", trial_, fold_, taken_, all_taken_, evaluations_, best_trial_, best_.centre,
                  best_.spread, best_.score, is_done);
    state.field("network.result", result_);
    if (is_done) return run_.reset();
    if (before != std::pair(trial_, fold_)) start_run();
    run_->exchange(state);
}

std::string TunedNetwork::remark(bool /*converged*/) const {
    const std::string choice = folds_ == 0
                                   ? ""
                                   : fmt::format(
                                         " Cross-validation among the training rows chose a prior precision of {}{}, "
                                         "with a log-likelihood of {:.3f}.",
                                         prior_precisions.at(best_trial_),
                                         problem_.target->precisions().noise ? " and the noise" : "", best_.score);
    return "For a network, auto runs SVGD on minibatches." + choice;
}

}  // namespace steinlab
