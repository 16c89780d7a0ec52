#include "chain_sampler.hpp"
#include "nuts_tree.hpp"

namespace {

using namespace steinlab;

/// Dual averaging of the log step size (Hoffman and Gelman, 2014).
struct StepSize {
    double size = 1;
    double anchor = std::log(10);
    double shortfall = 0;
    double mean_log = 0;
    double count = 0;

    void learn(double missing_acceptance) {
        shortfall += (missing_acceptance - shortfall) / (++count + 10);
        size = std::exp(anchor - std::sqrt(count) / 0.05 * shortfall);
        mean_log += (std::log(size) - mean_log) * std::pow(count, -0.75);
    }

    void restart() { *this = {std::exp(mean_log), mean_log + std::log(10)}; }
};

class Nuts final : public ChainSampler {
public:
    void declare(Options& options) override {
        ChainSampler::declare(options);
        options.add("acceptance", goal_, "What the step size is tuned for. Raise it against divergences")
            .above(0)
            .below(1);
        options.add("max_depth", most_depth_, "A trajectory doubles at most this often").at_least(1).at_most(20);
        options.add("metric", form_, "Each chain fits its own during the warm-up").one_of({"diagonal", "dense"});
    }

    void exchange(State& state) override {
        ChainSampler::exchange(state);
        for (std::size_t c = 0; c < chains_.size(); ++c) {
            Chain& chain = chains_[c];
            const std::string name = "chain" + std::to_string(c);
            state.field(name + ".score", chain.point.score);
            state.field(name + ".seen", chain.seen);
            state.field(name + ".seen_scores", chain.seen_scores);
            auto& [size, anchor, shortfall, mean_log, count] = chain.tuning;
            state.numbers(name + ".tuning", size, anchor, shortfall, mean_log, count, chain.last.leaps);
            chain.metric.exchange(state, name + ".metric");
        }
    }

    std::string remark(bool converged) const override {
        return converged ? ""
                         : R"(More draws or a higher acceptance may help; the sampler "auto" chooses both by itself.)";
    }

private:
    struct Chain {
        NutsTree::Point point;
        Metric metric;
        StepSize tuning;
        /// The points of this window of the warm-up, and their scores.
        std::vector<double> seen, seen_scores;
        NutsTree::Outcome last;
    };

    void set_out(const Problem& /*problem*/) override {
        if (!target->has_score()) refuse("", "needs a target that has a score.");
        Matrix<double> scores(points.rows, points.cols);
        evaluate(*target, {.points = points, .log_density = log_density, .score = scores});
        chains_.resize(points.rows);
        for (Index c = 0; c < points.rows; ++c) {
            chains_[c].point.score.assign(scores.row(c).begin(), scores.row(c).end());
            chains_[c].metric = Metric(points.cols);
        }
    }

    void move(Index step, Random random, Figures* trace) override {
        const double leap = target->cost(std::ssize(target->rows())).nanoseconds;
        const double nanoseconds = leap > 0 ? (leap + 500) * static_cast<double>(chains_[0].last.leaps + 1) : 0;
        parallel_blocks(points.rows, nanoseconds, [&](Index begin, Index end) {
            for (Index c = begin; c < end; ++c) advance(c, step, random.stream(c));
        });
        double acceptance = 0;
        double leaps = 0;
        for (const Chain& chain : chains_) {
            evaluations += chain.last.leaps;
            leaps += static_cast<double>(chain.last.leaps) / static_cast<double>(points.rows);
            acceptance += chain.last.acceptance / static_cast<double>(points.rows);
        }
        if (trace != nullptr)
            trace->insert(
                trace->end(),
                {{"acceptance", acceptance}, {"step_size", chains_[0].tuning.size}, {"leapfrog_steps", leaps}});
    }

    void advance(Index c, Index step, Random random) {
        thread_local NutsTree tree;
        Chain& chain = chains_[c];
        chain.point.x.assign(points.row(c).begin(), points.row(c).end());
        chain.point.log_density = log_density[c];
        chain.last = tree.transition(*target, chain.metric, chain.tuning.size, most_depth_, random, chain.point);
        std::ranges::copy(chain.point.x, &points(c, 0));
        log_density[c] = chain.point.log_density;
        diverged[c] = chain.last.has_diverged ? 1 : 0;
        if (step < warmup) adapt(chain, step + 1);
    }

    /// The metric is fitted to windows that double in length, and the last tenth of the warm-up tunes the step alone.
    void adapt(Chain& chain, Index done) const {
        const Index d = points.cols;
        chain.tuning.learn(goal_ - chain.last.acceptance);
        if (done == warmup) return chain.tuning.restart();
        const Index last_fit = warmup - std::max(warmup / 10, 20);
        if (done > last_fit) return;
        chain.seen.insert(chain.seen.end(), chain.point.x.begin(), chain.point.x.end());
        chain.seen_scores.insert(chain.seen_scores.end(), chain.point.score.begin(), chain.point.score.end());
        Index end = last_fit;
        while (end > done) end /= 2;
        const Index count = std::ssize(chain.seen) / d;
        if (end != done || count < 10) return;
        const bool is_dense = form_ == "dense" && count >= 2 * d;
        chain.metric.fit({chain.seen.data(), count, d}, {chain.seen_scores.data(), count, d},
                         is_dense ? Metric::Form::dense : Metric::Form::diagonal);
        chain.seen = chain.seen_scores = {};
        chain.tuning.restart();
    }

    double goal_ = 0.8;
    int most_depth_ = 10;
    std::string form_ = "diagonal";

    std::vector<Chain> chains_;
};

}  // namespace

STEINLAB_PLUGIN(Nuts, "nuts", "The No-U-Turn sampler, with step and metric adaptation");
