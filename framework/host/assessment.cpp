#include "assessment.hpp"

#include "scores.hpp"
#include "verdict.hpp"

namespace steinlab {
namespace {

constexpr Index most_traced_rows = 500;
constexpr Index most_training_rows = 5000;

void append(Figures& figures, const Figures& more) {
    figures.insert(figures.end(), more.begin(), more.end());
}

}  // namespace

Assessment::Assessment(const Experiment& experiment)
    : experiment_(experiment), target_(experiment.target()), sampler_(experiment.sampler()), data_(experiment.data()) {
    if (data_ != nullptr) traced_rows_ = thinned(data_->test_rows, most_traced_rows);
}

std::optional<Predictions> Assessment::predict(std::span<const Index> rows, Detail detail) const {
    if (rows.empty()) return std::nullopt;
    return target_.predict(sampler_.particles(), *data_, rows, detail);
}

Matrix<double> Assessment::scores() const {
    const View<const double> particles = sampler_.particles();
    Matrix<double> scores(particles.rows, particles.cols);
    evaluate(target_, {.points = particles, .score = scores, .random = experiment_.random().stream("assessment")});
    return scores;
}

void Assessment::trace(TraceRow& row) {
    if (const auto predictions = predict(traced_rows_, Detail::scores)) {
        append(row.figures, score_predictions(*predictions, *data_, "test_"));
    }
}

void Assessment::conclude(Results& results) const {
    std::optional<Predictions> fitted;
    if (data_ != nullptr) {
        results.predictions = predict(data_->test_rows, Detail::intervals);
        if (results.predictions) append(results.metrics, score_predictions(*results.predictions, *data_, "test_"));
        fitted = predict(thinned(data_->training_rows, most_training_rows), Detail::scores);
        if (fitted) append(results.metrics, score_predictions(*fitted, *data_, "train_"));
    }
    if (fitted && !target_.is_identified()) {
        results.verdict = judge_predictions(*fitted, *data_);
    } else if (target_.has_score()) {
        results.verdict = judge_particles(sampler_.particles(), scores(), target_);
    } else {
        results.verdict = {false, {"The target has no score to check the particles with."}};
    }
}

void Assessment::keep_state(Results& results) const {
    const Target::Names names = target_.names();
    results.names = names.parameters;
    results.names.insert(results.names.end(), names.derived.begin(), names.derived.end());
    results.particles = constrain(target_, sampler_.particles());
    results.parameters = summarise(results.particles, results.names);
}

}  // namespace steinlab
