#include <steinlab/sampler.hpp>

namespace {

using namespace steinlab;

/// It leaves its speed out of its state.
struct Forgetful final : Sampler {
    Matrix<double> points;
    double speed = 0;

    void start(const Problem& problem) override { points = problem.starting_points(1); }
    void step(Index /*step*/, Figures* /*trace*/) override { points(0, 0) += ++speed; }
    void exchange(State& state) override { state.field("points", points.flat()); }
    Index steps() const override { return 10; }
    Index gradient_evaluations() const override { return 0; }
    View<const double> particles() const override { return points; }
};

}  // namespace

STEINLAB_PLUGIN(Forgetful, "forgetful", "Cannot be resumed");
