#include "chain_sampler.hpp"

#include <steinlab/simd.hpp>

namespace {

using namespace steinlab;

/// Stochastic gradient Langevin dynamics (Welling and Teh, 2011): x += ε s/2 + √ε N(0, I), with ε = rate / step^decay.
/// The chains share each minibatch.
class Sgld final : public ChainSampler {
public:
    void declare(Options& options) override {
        ChainSampler::declare(options);
        options
            .add("rate", rate_,
                 "ε at the first step; by default 0.1, or with data 1/rows. Keep it below the smallest variance")
            .positive();
        options.add("decay", decay_, "Power of the step number by which ε falls").at_least(0).at_most(1);
        options.add("batch_size", batch_size_, "Rows of data in each step's score; by default all").at_least(1);
    }

    Index batch_size() const override { return batch_size_.value_or(0); }

private:
    bool uses_log_density() const override { return false; }

    void set_out(const Problem& problem) override {
        if (!target->has_score()) refuse("", "needs a target that has a score.");
        batches_ = problem.batches(*this, batch_size_);
        rate_ = rate_.value_or(1 / std::max(10.0, static_cast<double>(target->rows().size())));
        next_ = points;
        noise_.resize(points.size());
    }

    void move(Index step, Random random, Figures* trace) override {
        evaluate(*target,
                 {.points = points, .score = next_, .batch = batches_.at(step), .random = random.stream("target")});
        evaluations += points.rows;
        const double size = *rate_ * std::pow(step + 1, -decay_);
        random.normals(std::span(noise_));
        vector_for(points.size(),
                   [size, root = std::sqrt(size), x = points.data, s = next_.data, noise = noise_.data()](Index e) {
                       s[e] = x[e] + size / 2 * s[e] + root * noise[e];
                   });
        if (!all_finite(next_.flat())) require_finite(next_, "next position", step, *target);
        points.swap(next_);
        if (trace != nullptr) trace->emplace_back("step_size", size);
    }

    std::optional<double> rate_;
    double decay_ = 0;
    std::optional<int> batch_size_;

    Batches batches_;
    Matrix<double> next_;
    std::vector<float> noise_;
};

}  // namespace

STEINLAB_PLUGIN(Sgld, "sgld", "Stochastic gradient Langevin dynamics");
