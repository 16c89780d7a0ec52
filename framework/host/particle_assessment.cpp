#include "assessment.hpp"

#include "comparison.hpp"
#include "core/discrepancy.hpp"
#include "scores.hpp"
#include "verdict.hpp"

namespace steinlab {
namespace {

class ParticleAssessment final : public Assessment {
public:
    explicit ParticleAssessment(const Experiment& source)
        : Assessment(source),
          target_(source.target()),
          sampler_(*source.sampler()),
          truth_(target_.truth()),
          ksd_interval_(ksd_cost() / source.output.ksd_share) {
        if (source.output.report || *source.output.animation) film_ = Film(target_, truth_);
    }

    void watch(Index done) override { film_.offer(sampler_.particles(), done, sampler_.steps()); }

    void trace(TraceRow& row) override {
        // The final value is always computed, and the last two intervals are left to pay for it and the first.
        const bool is_due = static_cast<double>(row.step) >= ksd_due_ &&
                            ksd_due_ + 2 * ksd_interval_ <= static_cast<double>(sampler_.steps());
        if (has_exact_score() && sampler_.draws() == nullptr && is_due && row.step < sampler_.steps()) {
            row.figures.emplace_back("ksd", stein_discrepancy(scores(measured_particles())));
            ksd_due_ += ksd_interval_;
        }
        if (const auto rows = static_cast<double>(target_.rows().size()); sampler_.batch_size() > 0)
            row.figures.emplace_back("passes", static_cast<double>(row.step) *
                                                   std::min(1.0, static_cast<double>(sampler_.batch_size()) / rows));
        target_.measure(sampler_.particles(), experiment.random().stream("measure"), row.figures);
        Assessment::trace(row);
    }

    void exchange(State& state) override {
        std::size_t frames = film_.frames.size();
        state.numbers("run.assessment", ksd_due_, frames);
        film_.frames.resize(frames);
        for (std::size_t f = 0; f < frames; ++f) {
            state.field("run.frame" + std::to_string(f) + ".step", film_.frames[f].step);
            state.field("run.frame" + std::to_string(f), film_.frames[f].points);
        }
    }

    void conclude(Results& results) override {
        const Draws* draws = sampler_.draws();
        if (draws != nullptr) members_ = thinned(draws->points, most_predicting_draws);
        results.verdict = {false, {"The target gives no way to check the particles."}};
        Assessment::conclude(results);
        target_.measure(sampler_.particles(), experiment.random().stream("measure"), results.metrics);
        if (has_exact_score()) {
            const Matrix<double> final_scores = scores(sampler_.particles());
            results.metrics.emplace_back("ksd", stein_discrepancy(final_scores));
            if (!results.trace.empty()) results.trace.back().figures.push_back(results.metrics.back());
            if (target_.is_identified() && draws == nullptr)
                results.verdict = judge_particles(sampler_.particles(), final_scores, target_);
        }
        if (draws != nullptr) conclude_chains(*draws, results);
        results.verdict = target_.judge(results.metrics).value_or(results.verdict);
        // The exact draws do not depend on the seed, so runs are measured against one sample.
        compare_with_truth(draws != nullptr ? draws->points : sampler_.particles(), truth_,
                           static_cast<RadialKernel&>(*experiment.output.mmd_kernel), Random().stream("exact"),
                           results);
        if (std::string remark = sampler_.remark(results.verdict.converged); !remark.empty())
            results.verdict.reasons.push_back(std::move(remark));
        results.film = std::move(film_);
    }

    void keep_state(Results& results) const override {
        const Target::Names names = target_.names();
        results.names = names.all();
        results.particles = constrain(target_, sampler_.particles());
        results.parameters = summarise(results.sample(), results.names);
        for (std::size_t k = 0; k < results.parameters.size(); ++k) {
            if (const auto label = names.labels.find(results.names[k]); label != names.labels.end())
                results.parameters[k].label = label->second;
            if (!mixing_.empty()) results.parameters[k].mixing = mixing_[k];
        }
    }

private:
    /// That of a policy is a noisy estimate.
    bool has_exact_score() const {
        return target_.has_score() && (target_.has_log_density() || target_.is_identified());
    }

    void conclude_chains(const Draws& draws, Results& results) {
        results.draws = constrain(target_, draws.points);
        if (!target_.is_identified()) return;
        const Diagnosis diagnosis(draws, results.draws, target_.names().all());
        mixing_ = diagnosis.columns;
        results.metrics.insert(results.metrics.end(), {{"rhat", diagnosis.worst.rhat},
                                                       {"ess_bulk", diagnosis.worst.ess_bulk},
                                                       {"ess_tail", diagnosis.worst.ess_tail},
                                                       {"divergences", diagnosis.divergences}});
        results.verdict = judge_chains(draws, diagnosis);
        // Without Metropolis's test, chains can agree on a wrong answer.
        if (!results.verdict.converged || !draws.log_density.empty()) return;
        const Matrix<double> sample = thinned(draws.points, 4 * most_predicting_draws);
        if (const auto fault = find_bias(sample, scores(sample), target_)) results.verdict = {false, {*fault}};
    }

    std::optional<Predictions> predict(std::span<const Index> rows, Detail detail) const override {
        return target_.predict(members_.rows > 0 ? members_ : sampler_.particles(), *experiment.data(), rows, detail);
    }

    Matrix<double> scores(View<const double> particles) const {
        Matrix<double> scores(particles.rows, particles.cols);
        evaluate(target_, {.points = particles, .score = scores, .random = experiment.random().stream("assessment")});
        return scores;
    }

    View<const double> measured_particles() const {
        constexpr Index most = 2000;
        return sampler_.particles().slice(0, std::min(sampler_.particles().rows, most));
    }

    double stein_discrepancy(View<const double> scores) const {
        const View<const double> particles = measured_particles();
        auto& kernel = static_cast<RadialKernel&>(*experiment.output.ksd_kernel);
        return steinlab::stein_discrepancy(particles, scores.slice(0, particles.rows), kernel,
                                           kernel.fit_bandwidth(particles));
    }

    /// In steps: about four for its pairs, and as many as a pass over the data has for its scores. It is worked out,
    /// not timed, so that the trace is the same on every run.
    double ksd_cost() const {
        const auto rows = static_cast<double>(target_.rows().size());
        const auto batch = static_cast<double>(sampler_.batch_size());
        return 4 + (batch > 0 && batch < rows ? rows / batch : 1);
    }

    const Target& target_;
    const Sampler& sampler_;
    Truth truth_;
    Film film_;
    /// The draws that predict, and how well all of them have mixed.
    Matrix<double> members_;
    std::vector<Mixing> mixing_;
    /// The steps that pay for one Stein discrepancy, and the step from which the next is due.
    double ksd_interval_;
    double ksd_due_ = 0;
};

}  // namespace

std::unique_ptr<Assessment> assess_particles(const Experiment& experiment) {
    return std::make_unique<ParticleAssessment>(experiment);
}

}  // namespace steinlab
