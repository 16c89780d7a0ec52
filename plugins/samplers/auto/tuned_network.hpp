#pragma once

#include <steinlab/sampler.hpp>

namespace steinlab {

/// SVGD on a network, with the prior and the noise chosen by cross-validation among the training rows. Left to the
/// posterior, long training shrinks the weights to nothing, or fits the noise to the rows that it has learnt by heart.
class TunedNetwork final : public Sampler {
public:
    /// `owner` asks the host for the runs of SVGD.
    TunedNetwork(const Plugin& owner, int particles) : owner_(owner), count_(particles) {}

    void start(const Problem& problem) override;
    void step(Index step, Figures* trace) override;
    void exchange(State& state) override;
    Index steps() const override;
    Index gradient_evaluations() const override { return evaluations_ + (run_ ? run_->gradient_evaluations() : 0); }
    View<const double> particles() const override { return run_ ? run_->particles() : result_; }
    Index batch_size() const override;
    std::string remark(bool converged) const override;

private:
    class Restricted;

    /// The log noise precisions of an ensemble are the quantiles of a normal, which gives its errors heavy tails.
    struct Calibration {
        double centre = 0;
        double spread = 0;
        double score = -HUGE_VAL;
    };

    bool is_last() const { return fold_ == folds_; }
    std::vector<Index> training_rows() const;
    std::vector<Index> held_rows(Index fold) const;
    void start_run();
    void finish_run();
    Calibration calibrate() const;
    double disagreement() const;
    void set_noise(View<double> particles, const Calibration& calibration) const;

    const Plugin& owner_;
    int count_;
    Problem problem_;
    std::vector<Index> rows_;
    Index folds_ = 0;
    Index length_ = 0;
    bool is_large_ = false;

    /// Which prior is on trial, on which fold; the fold `folds_` is the last run, on all rows.
    Index trial_ = 0;
    Index fold_ = 0;
    Index taken_ = 0;
    Index all_taken_ = 0;
    Index evaluations_ = 0;
    Index best_trial_ = 0;
    Calibration best_;
    /// The particles of this trial's folds, and in the end those of the last run.
    Matrix<double> result_;
    std::shared_ptr<Target> restricted_;
    std::shared_ptr<Sampler> run_;
};

}  // namespace steinlab
