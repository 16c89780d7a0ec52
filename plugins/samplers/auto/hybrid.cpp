#include "hybrid.hpp"

#include <steinlab/statistics.hpp>

namespace steinlab {
namespace {

constexpr Index most_svgd_steps = 100;
constexpr Index polishing_steps = 30;
constexpr double wanted_sd_error = 0.03;

/// How far the points' quantiles are from the draws', in interquartile ranges.
double quantile_gap(View<const double> points, View<const double> draws) {
    double gap = 0;
    for (Index k = 0; k < points.cols; ++k) {
        const Matrix<double> few(points.columns(k, k + 1));
        const Matrix<double> many(draws.columns(k, k + 1));
        sort_numbers(few.flat());
        sort_numbers(many.flat());
        const double unit = quantile_of_sorted(many.flat(), 0.75) - quantile_of_sorted(many.flat(), 0.25);
        for (int level = 1; level < 20; ++level)
            gap +=
                std::abs(quantile_of_sorted(few.flat(), level / 20.0) - quantile_of_sorted(many.flat(), level / 20.0)) /
                unit;
    }
    return gap;
}

}  // namespace

Hybrid::Hybrid(const Problem& problem, Sizes sizes, std::shared_ptr<Kernel> kernel)
    : sizes_(sizes),
      kernel_(std::move(kernel)),
      random_(problem.random.stream("moves")),
      draws_(sizes.chains, sizes.draws, problem.target->dimension()) {
    target_.inner = problem.target;
    particles_ = Walkers(target_, problem.feasible_points(sizes.particles));
    // Every other climber starts farther out.
    Matrix<double> starts = thinned(particles_.points, 48);
    for (Index i = 1; i < starts.rows; i += 2) {
        for (Index k = 0; k < starts.cols; ++k) starts(i, k) = std::lerp(starts(i - 1, k), starts(i, k), 3);
    }
    starts_ = Walkers(target_, std::move(starts));
    kernel_->prepare(sizes.particles, target_.dimension(), Random());
}

void Hybrid::step(Index step, Figures* trace) {
    const Random random = random_.stream(step);
    if (stage_ == exploring) {
        if (!svgd_.step(target_, *kernel_, 0.02, particles_) || svgd_.steps() == most_svgd_steps)
            start_tempering(random);
    } else if (stage_ == tempering) {
        if (!tempering_.step(target_, random, particles_)) start_chains();
    } else if (stage_ == sampling) {
        const bool goes_on = chains_.sweep(target_, random, draws_, trace);
        for (Index c = 0; c < sizes_.chains; ++c)
            particles_.set((step * sizes_.chains + c) % sizes_.particles, chains_.walkers(), c);
        if (!goes_on) check_draws();
    } else if (!svgd_.step(target_, *kernel_, 1e-3, particles_) || svgd_.steps() == polishing_steps) {
        if (quantile_gap(spare_.points, draws_.points) < quantile_gap(particles_.points, draws_.points))
            particles_ = spare_;
        stage_ = done;
    }
    steps_ = step + 1;
    if (trace != nullptr && stage_ != tempering) trace->emplace_back("log_density", particles_.mean_log_density());
}

Index Hybrid::steps() const {
    if (stage_ >= polishing) return steps_ + (stage_ == done ? 0 : polishing_steps - svgd_.steps());
    return chains_.sweeps_left(draws_) + (stage_ == sampling ? steps_ : 2 * most_svgd_steps);
}

void Hybrid::exchange(State& state) {
    Index count = target_.count;
    state.numbers("progress", stage_, steps_, count);
    target_.count = count;
    particles_.exchange(state, "particles");
    spare_.exchange(state, "spare");
    svgd_.exchange(state);
    tempering_.exchange(state);
    chains_.exchange(state);
    draws_.exchange(state);
}

void Hybrid::start_tempering(Random random) {
    spare_ = particles_;
    stage_ = tempering;
    if (target_.dimension() > 50 || !tempering_.start(target_, random, particles_)) start_chains();
}

/// Where tempering fell short, what SVGD had found may be the better half.
void Hybrid::start_chains() {
    for (Index i = 0; i < sizes_.particles && !tempering_.has_arrived(); i += 2) particles_.set(i, spare_, i);
    chains_.start(target_, particles_, starts_, sizes_.chains);
    stage_ = sampling;
}

void Hybrid::check_draws() {
    const Diagnosis diagnosis(draws_, constrain(*target_.inner, draws_.points), target_.inner->names().all());
    const bool has_failed = !diagnosis.faults.empty();
    const double gradients = sizes_.gradients - static_cast<double>(target_.count);
    if (!diagnosis.has_mixed || diagnosis.diverges
            ? chains_.try_again(target_, diagnosis, gradients, draws_)
            : diagnosis.worst.sd_error > wanted_sd_error && chains_.lengthen(gradients, draws_))
        return;
    spare_ = particles_ = Walkers(target_, thinned(draws_.points, sizes_.particles));
    svgd_ = {};
    stage_ = has_failed || target_.dimension() > 10 || particles_.size() < sizes_.particles ? done : polishing;
}

}  // namespace steinlab
