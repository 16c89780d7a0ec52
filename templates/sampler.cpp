#include <steinlab/sampler.hpp>

namespace {

using namespace steinlab;

class Mine final : public Sampler {
public:
    void declare(Options& options) override {
        options.add("steps", steps_, "Number of updates").at_least(0);
        options.add("rate", rate_, "Step size").positive();
    }

    void start(const Problem& problem) override {
        problem_ = problem;
        scores_ = points_ = problem.starting_points(problem.particle_count(*this, "", std::nullopt, 1000));
    }

    void step(Index step, Figures* /*trace*/) override {
        evaluate(*problem_.target, {.points = points_, .score = scores_});
        Random random = problem_.random.stream(step);
        for (Index e = 0; e < points_.size(); ++e)
            points_.data[e] += rate_ * scores_.data[e] + std::sqrt(2 * rate_) * random.normal();
        evaluations_ += points_.rows;
    }

    void exchange(State& state) override {
        state.field("points", points_.flat());
        state.field("evaluations", evaluations_);
    }

    Index steps() const override { return steps_; }
    Index gradient_evaluations() const override { return evaluations_; }
    View<const double> particles() const override { return points_; }

private:
    int steps_ = 500;
    double rate_ = 0.02;

    Problem problem_;
    Matrix<double> points_, scores_;
    Index evaluations_ = 0;
};

}  // namespace

STEINLAB_PLUGIN(Mine, "example", "Langevin dynamics without a correction");
