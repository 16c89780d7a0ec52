#pragma once

#include <steinlab/figures.hpp>
#include <steinlab/parallel.hpp>
#include <steinlab/plugin.hpp>
#include <steinlab/predictions.hpp>
#include <steinlab/team.hpp>
#include <steinlab/truth.hpp>

namespace steinlab {

/// A block of points to evaluate, on the unconstrained scale. No view here has a gap between its rows.
struct Query {
    /// count × dimension.
    View<const double> points;
    /// Gets log p, up to a constant and with any Jacobian. Empty if not wanted.
    std::span<double> log_density{};
    /// Gets ∇ log p. Empty if not wanted.
    View<double> score{};
    /// A minibatch of `Target::rows()`, whose likelihood is to be scaled up to all rows. Empty means all rows.
    std::span<const Index> batch{};
    /// For a target that can only estimate: point i draws from `random.stream(first + i)`.
    Random random = Random();
    Index first = 0;

    /// For a target that works out the score in any case: `score` if it is wanted, or else room in `scratch`.
    View<double> score_or(Matrix<double>& scratch) const {
        return score.empty() ? scratch.resize(points.rows, points.cols) : score;
    }
};

/// A distribution to be sampled. After `prepare`, every const function may be called from several threads;
/// keep scratch space in `thread_local` matrices.
class STEINLAB_API Target : public Plugin {
public:
    static constexpr const char* kind = "target";

    /// Called first, to read whatever files `demand` depends on.
    virtual void open() {}
    /// What it asks of `[data]`; nothing if it takes none.
    virtual std::optional<Demand> demand() const { return std::nullopt; }
    /// Checks the options against each other and sets up. `data` is loaded, outlives the target, and is null
    /// if the recipe has none.
    virtual void prepare(const Data* /*data*/) {}

    virtual Index dimension() const = 0;
    /// Where it fails for a point, it writes NaN for that point and does not throw.
    virtual void evaluate(const Query& query) const = 0;
    /// Writes a positive definite approximation of −∇² log p on all rows, or returns false if it has none.
    /// The matrix has no gap between its rows.
    virtual bool curvature(std::span<const double> /*point*/, View<double> /*matrix*/) const { return false; }
    /// Why it fails at this point, in a sentence, if it can tell.
    virtual std::string explain(std::span<const double> /*point*/) const { return {}; }
    virtual bool has_log_density() const { return true; }
    virtual bool has_score() const { return true; }
    /// False where many distant points are equivalent, as in a network. It is then judged on its predictions.
    virtual bool is_identified() const { return true; }
    /// The rows of data that minibatches are drawn from; none if the density is not a sum over rows.
    virtual std::span<const Index> rows() const { return {}; }

    /// The coordinates that hold the log precisions of the prior on the weights and of the noise, if it has such.
    struct Precisions {
        std::optional<Index> prior, noise;
    };
    virtual Precisions precisions() const { return {}; }

    struct Cost {
        /// For one point, roughly. With 0, it is kept to one thread.
        double nanoseconds = 1000;
        /// The fewest points that make an efficient block.
        Index grain = 1;
        /// Blocks up to this size are more efficient still, so more than two are not cut below it.
        Index best = 1;
    };
    /// Decides how points are shared among threads. `batch` is the number of rows in the query.
    virtual Cost cost(Index /*batch*/) const { return {}; }

    /// What is reported: the parameters on their own scale, then any values derived from them.
    struct Names {
        std::vector<std::string> parameters;
        std::vector<std::string> derived{};
        /// What some of them stand for, such as the group of `alpha[3]`.
        std::map<std::string, std::string> labels{};

        std::vector<std::string> all() const {
            std::vector<std::string> both = parameters;
            both.insert(both.end(), derived.begin(), derived.end());
            return both;
        }
    };
    /// By default x[1], x[2], ...
    virtual Names names() const;
    /// Writes the values that `names` lists.
    virtual void constrain(std::span<const double> point, std::span<double> values) const;
    /// The inverse, from the parameters alone.
    virtual void unconstrain(std::span<const double> parameters, std::span<double> point) const;

    /// A starting point, for a recipe without `[init]`. By default standard normal.
    virtual void start(Random& random, std::span<double> point) const;
    /// Draws from the prior, or returns false if there is none.
    virtual bool draw_prior(Random& /*random*/, std::span<double> /*point*/) const { return false; }

    virtual Truth truth() const { return {}; }

    /// Adds scores of its own for these particles, to the trace and to the metrics.
    virtual void measure(View<const double> /*particles*/, Random /*random*/, Figures& /*figures*/) const {}

    /// For a target that is not identified and predicts nothing: the verdict, from the run's metrics.
    virtual std::optional<Verdict> judge(const Figures& /*metrics*/) const { return std::nullopt; }

    /// What it has worked out from the training rows and needs in order to predict. `steinlab predict` prepares it
    /// on data that have no training rows, and these in their layout.
    virtual std::map<std::string, Array> constants() const { return {}; }

    /// The predictions of `particles` for `rows` of `data`; nothing if the target has no response.
    virtual std::optional<Predictions> predict(View<const double> /*particles*/, const Data& /*data*/,
                                               std::span<const Index> /*rows*/, Detail /*detail*/) const {
        return std::nullopt;
    }
};

inline Index block_count(Index count, Target::Cost cost) {
    return block_count(count, cost.nanoseconds, std::max(cost.grain, std::min(cost.best, count / 2)));
}

/// Calls `task(begin, end)` on all threads, for blocks of `count` points that suit this cost.
template <class Task>
void for_each_block(Index count, Target::Cost cost, const Task& task) {
    const Index blocks = block_count(count, cost);
    parallel_for(blocks, [&](Index b) { task(count * b / blocks, count * (b + 1) / blocks); });
}

/// Evaluates any number of points, in blocks on all threads, and if it pays on all of a team's ranks.
STEINLAB_API void evaluate(const Target& target, const Query& query, const Team* team = nullptr);

/// The reported values of `points`, a row for each.
STEINLAB_API Matrix<double> constrain(const Target& target, View<const double> points);

/// `name[1]`, `name[2]`, ...; for a matrix `name[1,1]`, `name[1,2]`, ...; for a scalar `name`.
STEINLAB_API std::vector<std::string> element_names(const std::string& name, const Shape& shape);

}  // namespace steinlab
