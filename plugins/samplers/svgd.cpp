#include "diffusion.hpp"

#include <steinlab/kernel.hpp>
#include <steinlab/optimizer.hpp>
#include <steinlab/sampler.hpp>
#include <steinlab/schedule.hpp>

#include <fmt/format.h>

namespace {

using namespace steinlab;

/// Stein variational gradient descent (Liu and Wang, 2016), with the attraction weighted by an annealing schedule
/// (D'Angelo and Fortuin, 2020).
class Svgd final : public Sampler {
public:
    void declare(Options& options) override {
        options.add("particles", count_, "By default 100, or as many as [init] holds").at_least(1).at_most(1e6);
        options.add("steps", steps_, "Number of updates").at_least(0);
        options.add("batch_size", batch_size_, "Rows of data in each step's score; by default all").at_least(1);
        options.add("kernel", kernel_, "How particles interact");
        options.add("optimizer", optimizer_, "Turns the direction into a move");
        options.add("schedule", schedule_, "Weight of the attraction along the run");
        options.add("attraction", attraction_, "Weight of the pull towards high density").at_least(0);
        options.add("repulsion", repulsion_, "Weight of the push between particles").at_least(0);
        options
            .add("precision", precision_,
                 "Of a radial kernel's work on the pairs; particles and scores stay in float64")
            .one_of({"float64", "float32"});
        options.add("noise", noise_, "Makes each particle a Markov chain, which is exact as the rate goes to 0");
        options
            .add("draws", length_,
                 "With noise: kept from each particle in the second half of the steps; by default 100")
            .at_least(1);
    }

    void start(const Problem& problem) override {
        target_ = problem.target;
        team_ = problem.team;
        random_ = problem.random.stream("target");
        if (!target_->has_score()) refuse("", "needs a target that has a score.");
        const int n = problem.particle_count(*this, "particles", count_, 100);
        count_ = n;

        particles_ = problem.distinct_points(n);
        scores_ = direction_ = Matrix<double>(n, particles_.cols);
        batches_ = problem.batches(*this, batch_size_);
        kernel_->prepare(n, particles_.cols, problem.random.stream("kernel"));
        ascent_.start(*optimizer_, particles_.size());
        if (noise_) start_diffusion(problem.random.stream("noise"));
        if (length_ && !noise_) refuse("draws", "needs noise = true.");
    }

    void step(Index step, Figures* trace) override {
        evaluate(*target_,
                 {.points = particles_, .score = scores_, .batch = batches_.at(step), .random = random_.stream(step)},
                 team_);
        evaluations_ += particles_.rows;

        const double gamma = schedule_->at(step, steps_);
        if (!std::isfinite(gamma))
            throw std::runtime_error(fmt::format("At step {}, the schedule gives {}.", step + 1, gamma));
        const Interaction interaction{particles_,  scores_, gamma * attraction_,     repulsion_,
                                      !diffusion_, team_,   precision_ == "float32", step};
        try {
            if (diffusion_) diffusion_->fit(particles_, step);
            kernel_->forces(interaction, direction_);
        } catch (const std::runtime_error&) {
            require_finite(scores_, "score", step, *target_);  // the likelier cause
            throw;
        }
        if (trace != nullptr) trace_forces(interaction, gamma, *trace);

        // A score that is not finite always reaches the next position, so one test covers both.
        if (!ascent_.advance(particles_.flat(), direction_.flat(), step, steps_)) {
            require_finite(scores_, "score", step, *target_);
            require_finite(direction_, "next position", step, *target_);
        }
        if (diffusion_) diffusion_->shake(particles_, step, optimizer_->rate(step, steps_), direction_);
        particles_.swap(direction_);
    }

    void exchange(State& state) override {
        state.field("particles", particles_.flat());
        state.field("evaluations", evaluations_);
        ascent_.exchange(state, "optimizer");
        if (diffusion_) diffusion_->exchange(state);
    }

    Index steps() const override { return steps_; }
    bool is_extendable() const override { return schedule_->is_flat() && !optimizer_->decays() && !noise_; }
    const Draws* draws() const override { return diffusion_ ? &diffusion_->draws() : nullptr; }
    Index batch_size() const override { return batch_size_.value_or(0); }
    Index gradient_evaluations() const override { return evaluations_; }
    View<const double> particles() const override { return particles_; }

    std::string remark(bool converged) const override {
        if (converged || !target_->is_identified() || !target_->has_log_density()) return {};
        return R"(For intervals that can be trusted, run the sampler "auto" instead: leave out [sampler].)";
    }

private:
    /// Whether its move is the rate times the direction, whatever came before.
    static bool is_plain(const Optimizer& optimizer) {
        std::array<double, 3> values{3, 5, 7};
        optimizer.apply(Update<double>{1, values.data(), {&values[1], &values[2]}, 9, 0.5});
        return values[0] == 1.5;
    }

    void start_diffusion(Random random) {
        auto* radial = dynamic_cast<RadialKernel*>(kernel_.get());
        if (!is_plain(*optimizer_))
            refuse("noise", R"(needs the optimizer "sgd", as in optimizer = { type = "sgd", rate = 0.5 }.)");
        if (radial == nullptr || attraction_ != 1 || repulsion_ != 1)
            refuse("noise", "needs a radial kernel, and both forces as they are.");
        if (particles_.rows > 5000) refuse("noise", "factorises the kernel matrix, and is limited to 5000 particles.");
        length_ = length_.value_or(std::clamp(steps_ / 2, 1, 100));
        if (steps_ < 2 * *length_) refuse("steps", "must be at least twice the draws.");
        diffusion_.emplace(*radial, particles_.rows, particles_.cols, steps_, *length_, random);
    }

    /// The root mean square length of each force. The repulsion is what the attraction leaves of the direction.
    void trace_forces(Interaction pull, double gamma, Figures& trace) {
        pull.repulsion = 0;
        pull.adapt = false;
        kernel_->forces(pull, attraction_alone_.resize(particles_.rows, particles_.cols));
        const double* both = direction_.data;
        const double* first = attraction_alone_.data;
        const auto length = [&](auto force) {
            const double squares = vector_sum(particles_.size(), [=](Index i) { return force(i) * force(i); });
            return std::sqrt(squares / static_cast<double>(particles_.rows));
        };
        kernel_->trace(trace);
        trace.emplace_back("gamma", gamma);
        trace.emplace_back("attraction", length([=](Index i) { return first[i]; }));
        trace.emplace_back("repulsion", repulsion_ == 0 ? 0 : length([=](Index i) { return both[i] - first[i]; }));
    }

    std::optional<int> count_;
    int steps_ = 1000;
    std::optional<int> batch_size_;
    Slot<Kernel> kernel_{"rbf"};
    Slot<Optimizer> optimizer_{"rmsprop"};
    Slot<Schedule> schedule_{"constant"};
    double attraction_ = 1;
    double repulsion_ = 1;
    std::string precision_ = "float64";
    bool noise_ = false;
    std::optional<int> length_;

    const Target* target_ = nullptr;
    const Team* team_ = nullptr;
    Random random_;
    Batches batches_;
    Ascent<double> ascent_;
    std::optional<Diffusion> diffusion_;
    Matrix<double> particles_, scores_, direction_, attraction_alone_;
    Index evaluations_ = 0;
};

}  // namespace

STEINLAB_PLUGIN(Svgd, "svgd", "Stein variational gradient descent");
