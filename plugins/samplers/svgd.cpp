#include <steinlab/batches.hpp>
#include <steinlab/kernel.hpp>
#include <steinlab/optimizer.hpp>
#include <steinlab/sampler.hpp>
#include <steinlab/schedule.hpp>

#include <fmt/core.h>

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
    }

    void start(const Problem& problem) override {
        target_ = problem.target;
        random_ = problem.random.stream("target");
        if (!target_->has_score()) refuse("", "needs a target that has a score.");
        if (batch_size_ && target_->rows().empty()) refuse("batch_size", "needs a model with rows of data.");
        const int n = problem.particle_count(*this, "particles", count_, 100);
        count_ = n;

        particles_ = problem.starting_points(n);
        if (n > 1 && all_coincide()) {
            (problem.init != nullptr ? *problem.init : static_cast<const Plugin&>(*target_))
                .refuse("", "starts all particles at one point, and SVGD can never separate particles that coincide.");
        }
        scores_ = direction_ = Matrix<double>(n, particles_.cols);
        batches_ = Batches(target_->rows(), batch_size(), problem.random.stream("batches"));
        kernel_->prepare(n, particles_.cols, problem.random.stream("kernel"));
        ascent_.start(*optimizer_, particles_.size());
    }

    void step(Index step, Figures* trace) override {
        evaluate(*target_,
                 {.points = particles_, .score = scores_, .batch = batches_.at(step), .random = random_.stream(step)});
        evaluations_ += particles_.rows;

        const double gamma = schedule_->at(step, steps_);
        if (!std::isfinite(gamma))
            throw std::runtime_error(fmt::format("At step {}, the schedule gives {}.", step + 1, gamma));
        const Interaction interaction{particles_, scores_, gamma * attraction_, repulsion_};
        try {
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
        particles_.swap(direction_);
    }

    void exchange(State& state) override {
        state.field("particles", particles_.flat());
        state.field("evaluations", evaluations_);
        ascent_.exchange(state, "optimizer");
    }

    Index steps() const override { return steps_; }
    Index batch_size() const override { return batch_size_.value_or(0); }
    Index gradient_evaluations() const override { return evaluations_; }
    View<const double> particles() const override { return particles_; }

    std::string remark(bool converged) const override {
        if (converged || !target_->is_identified() || !target_->has_log_density()) return {};
        return R"(For intervals that can be trusted, run the sampler "auto" instead: leave out [sampler].)";
    }

private:
    bool all_coincide() const {
        return std::ranges::equal(particles_.slice(1, particles_.rows).flat(),
                                  particles_.slice(0, particles_.rows - 1).flat());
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

    const Target* target_ = nullptr;
    Random random_;
    Batches batches_;
    Ascent<double> ascent_;
    Matrix<double> particles_, scores_, direction_, attraction_alone_;
    Index evaluations_ = 0;
};

}  // namespace

STEINLAB_PLUGIN(Svgd, "svgd", "Stein variational gradient descent");
