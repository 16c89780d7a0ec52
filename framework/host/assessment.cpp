#include "assessment.hpp"

#include "comparison.hpp"
#include "core/discrepancy.hpp"
#include "scores.hpp"
#include "verdict.hpp"

namespace steinlab {
namespace {

constexpr Index most_traced_rows = 500;
constexpr Index most_training_rows = 5000;
constexpr Index most_ksd_particles = 2000;

void append(Figures& figures, const Figures& more) {
    figures.insert(figures.end(), more.begin(), more.end());
}

/// In steps: about four for its pairs, and as many as a pass over the data has for its scores. It is worked out, not
/// timed, so that the trace is the same on every run.
double ksd_cost(const Target& target, const Sampler& sampler) {
    const auto rows = static_cast<double>(target.rows().size());
    const auto batch = static_cast<double>(sampler.batch_size());
    return 4 + (batch > 0 && batch < rows ? rows / batch : 1);
}

}  // namespace

Assessment::Assessment(const Experiment& experiment)
    : experiment_(experiment),
      target_(experiment.target()),
      sampler_(experiment.sampler()),
      data_(experiment.data()),
      truth_(target_.truth()),
      ksd_interval_(ksd_cost(target_, sampler_) / experiment.output.ksd_share) {
    if (data_ != nullptr) traced_rows_ = thinned(data_->test_rows, most_traced_rows);
    if (experiment.output.report || experiment.output.animation) film_ = Film(target_, truth_);
}

std::optional<Predictions> Assessment::predict(std::span<const Index> rows, Detail detail) const {
    if (rows.empty()) return std::nullopt;
    return target_.predict(sampler_.particles(), *data_, rows, detail);
}

Matrix<double> Assessment::scores(View<const double> particles) const {
    Matrix<double> scores(particles.rows, particles.cols);
    evaluate(target_, {.points = particles, .score = scores, .random = experiment_.random().stream("assessment")});
    return scores;
}

View<const double> Assessment::measured_particles() const {
    return sampler_.particles().slice(0, std::min(sampler_.particles().rows, most_ksd_particles));
}

double Assessment::stein_discrepancy(View<const double> scores) const {
    const View<const double> particles = measured_particles();
    auto& kernel = static_cast<RadialKernel&>(*experiment_.output.ksd_kernel);
    return steinlab::stein_discrepancy(particles, scores.slice(0, particles.rows), kernel,
                                       kernel.fit_bandwidth(particles));
}

void Assessment::watch(Index done) {
    film_.offer(sampler_.particles(), done, sampler_.steps());
}

void Assessment::trace(TraceRow& row) {
    // The final value is always computed, and the last two intervals are left to pay for it and the first.
    const auto step = static_cast<double>(row.step);
    if (target_.has_score() && step >= ksd_due_ &&
        ksd_due_ + 2 * ksd_interval_ <= static_cast<double>(sampler_.steps()) && row.step < sampler_.steps()) {
        row.figures.emplace_back("ksd", stein_discrepancy(scores(measured_particles())));
        ksd_due_ += ksd_interval_;
    }
    if (const auto predictions = predict(traced_rows_, Detail::scores)) {
        append(row.figures, score_predictions(*predictions, *data_, "test_"));
    }
}

void Assessment::conclude(Results& results) {
    std::optional<Predictions> fitted;
    if (data_ != nullptr) {
        results.predictions = predict(data_->test_rows, Detail::intervals);
        if (results.predictions) append(results.metrics, score_predictions(*results.predictions, *data_, "test_"));
        fitted = predict(thinned(data_->training_rows, most_training_rows), Detail::scores);
        if (fitted) append(results.metrics, score_predictions(*fitted, *data_, "train_"));
    }
    results.verdict = {false, {"The target has no score to check the particles with."}};
    if (target_.has_score()) {
        const Matrix<double> final_scores = scores(sampler_.particles());
        results.metrics.emplace_back("ksd", stein_discrepancy(final_scores));
        if (!results.trace.empty()) results.trace.back().figures.push_back(results.metrics.back());
        results.verdict = judge_particles(sampler_.particles(), final_scores, target_);
    }
    if (fitted && !target_.is_identified()) results.verdict = judge_predictions(*fitted, *data_);
    // The exact draws do not depend on the seed, so runs are measured against one sample.
    compare_with_truth(sampler_.particles(), truth_, static_cast<RadialKernel&>(*experiment_.output.mmd_kernel),
                       Random().stream("exact"), results);
    results.film = std::move(film_);
}

void Assessment::keep_state(Results& results) const {
    results.names = target_.names().all();
    results.particles = constrain(target_, sampler_.particles());
    results.parameters = summarise(results.particles, results.names);
}

}  // namespace steinlab
