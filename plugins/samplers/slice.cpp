#include "chain_sampler.hpp"

#include <atomic>

namespace {

using namespace steinlab;

/// Slice sampling by stepping out and shrinking, one coordinate at a time (Neal, 2003).
class Slice final : public ChainSampler {
public:
    void declare(Options& options) override {
        ChainSampler::declare(options);
        options.add("width", width_, "Of the first interval. The warm-up fits it to each coordinate").positive();
        options.add("max_steps", most_steps_, "The interval grows to at most this many widths").at_least(1);
    }

    void exchange(State& state) override {
        ChainSampler::exchange(state);
        state.field("widths", widths_.flat());
    }

private:
    void set_out(const Problem& /*problem*/) override {
        evaluate(*target, {.points = points, .log_density = log_density});
        std::ranges::fill(widths_.resize(points.rows, points.cols).flat(), width_);
    }

    void move(Index step, Random random, Figures* trace) override {
        const double each = target->cost(std::ssize(target->rows())).nanoseconds;
        std::atomic<Index> calls = 0;
        parallel_blocks(points.rows, each > 0 ? 6 * (each + 30) * static_cast<double>(points.cols) : 0,
                        [&](Index begin, Index end) {
                            for (Index c = begin; c < end; ++c) calls += sweep(c, step, random.stream(c));
                        });
        evaluations += calls;
        if (trace != nullptr)
            trace->emplace_back("evaluations_per_coordinate",
                                static_cast<double>(calls) / static_cast<double>(points.size()));
    }

    /// Returns the number of evaluations.
    Index sweep(Index chain, Index step, Random random) {
        thread_local Matrix<double> own;  // neighbouring chains share cache lines
        own.assign(points.slice(chain, chain + 1));
        const View<double> point = own;
        double height = log_density[chain];
        Index calls = 0;
        for (Index k = 0; k < point.cols; ++k) {
            const double start = point.data[k];
            const double level = height + std::log(random.uniform());
            const auto is_inside = [&](double place) {
                point.data[k] = place;
                target->evaluate({.points = point, .log_density = {&height, 1}});
                ++calls;
                return height >= level && height < HUGE_VAL;
            };
            const double width = widths_(chain, k);
            double low = start - width * random.uniform();
            double high = low + width;
            const Index down = random.below(most_steps_);
            for (Index left = down; left > 0 && is_inside(low); --left) low -= width;
            for (Index left = most_steps_ - 1 - down; left > 0 && is_inside(high); --left) high += width;
            for (double place = 0;
                 !is_inside(place = low + (high - low) * random.uniform()) && place != start && std::isfinite(place);)
                (place < start ? low : high) = place;
            if (!std::isfinite(point.data[k]))
                throw std::runtime_error("A slice has no end, so the target is improper.");
            // On the log scale, which one long stay in a funnel's mouth cannot dominate.
            if (step < warmup)
                widths_(chain, k) *= std::pow(std::clamp(4 * std::abs(point.data[k] - start) / width, 0.01, 100.0),
                                              1 / std::sqrt(step + 4));
        }
        std::ranges::copy(point.flat(), &points(chain, 0));
        log_density[chain] = height;
        return calls;
    }

    double width_ = 1;
    int most_steps_ = 1000;
    Matrix<double> widths_;
};

}  // namespace

STEINLAB_PLUGIN(Slice, "slice", "Slice sampling, which needs no gradient");
