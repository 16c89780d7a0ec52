#include "assessment.hpp"

#include "scores.hpp"
#include "verdict.hpp"

#include <numeric>

namespace steinlab {
namespace {

constexpr Index most_traced_rows = 500;
constexpr Index most_training_rows = 10'000;

void append(Figures& figures, const Figures& more) {
    figures.insert(figures.end(), more.begin(), more.end());
}

class TrainerAssessment final : public Assessment {
public:
    explicit TrainerAssessment(const Experiment& source) : Assessment(source), trainer_(*source.trainer()) {
        // In a short run, the trace must not cost more than the steps.
        traced_rows = thinned(traced_rows, std::max<Index>(100, trainer_.steps() / 8));
    }

    void conclude(Results& results) override {
        Assessment::conclude(results);
        results.information = trainer_.information();
        results.probe = trainer_.probe();
        double nats = 0;
        for (const auto& [name, held] : results.information)
            nats += std::accumulate(held.nats.begin(), held.nats.end(), 0.0);
        if (nats > 0) append(results.metrics, {{"kl_nats", nats}, {"compression_loss", 2 * nats}});
    }

private:
    std::optional<Predictions> predict(std::span<const Index> rows, Detail detail) const override {
        return trainer_.fitted().predict(*experiment.data(), rows, detail, experiment.random().stream("prediction"));
    }

    const Trainer& trainer_;
};

}  // namespace

std::unique_ptr<Assessment> Assessment::of(const Experiment& experiment) {
    if (experiment.trainer() != nullptr) return std::make_unique<TrainerAssessment>(experiment);
    return assess_particles(experiment);
}

Assessment::Assessment(const Experiment& experiment) : experiment(experiment) {
    if (experiment.data() == nullptr) return;
    traced_rows = thinned(experiment.data()->test_rows, most_traced_rows);
    traced_validation_rows = thinned(experiment.data()->validation_rows, 4 * most_traced_rows);
}

void Assessment::trace(TraceRow& row) {
    score(traced_rows, "test_", Detail::scores, row.figures);
    score(traced_validation_rows, "validation_", Detail::scores, row.figures);
}

void Assessment::score(std::span<const Index> rows, const std::string& prefix, Detail detail, Figures& figures) const {
    if (const auto predictions = rows.empty() ? std::nullopt : predict(rows, detail))
        append(figures, score_predictions(*predictions, *experiment.data(), prefix));
}

void Assessment::conclude(Results& results) {
    const Data* data = experiment.data();
    if (data == nullptr) return;
    if (!data->test_rows.empty()) results.predictions = predict(data->test_rows, Detail::intervals);
    if (results.predictions) append(results.metrics, score_predictions(*results.predictions, *data, "test_"));
    score(data->validation_rows, "validation_", Detail::intervals, results.metrics);
    if (data->training_rows.empty()) return;
    if (const auto fitted = predict(thinned(data->training_rows, most_training_rows), Detail::scores)) {
        append(results.metrics, score_predictions(*fitted, *data, "train_"));
        results.verdict = judge_predictions(*fitted, *data);
    }
}

}  // namespace steinlab
