#include "curvature.hpp"
#include "distances.hpp"

#include <steinlab/batches.hpp>
#include <steinlab/optimizer.hpp>
#include <steinlab/sampler.hpp>

#include <numeric>

namespace {

using namespace steinlab;

/// Nonparametric variational inference (Gershman, Hoffman and Blei, 2012): q = (1/n) Σ N(μ_i, σ_i² I) maximises
///
///     Σ_i [ log p(μ_i) + σ_i² tr ∇² log p(μ_i)/2 − log Σ_j N(μ_i; μ_j, (σ_i² + σ_j²) I) ]
///
/// in turn over the means, without the trace, and over the variances. The particles are points of q.
class Npv final : public Sampler {
public:
    void declare(Options& options) override {
        options.add("components", components_, "By default 10, or as many as [init] holds").at_least(1).at_most(1e4);
        options.add("points", each_, "Of each component, as the particles; they have its mean and variance exactly")
            .at_least(2)
            .at_most(1e5);
        options.add("steps", steps_, "Updates of the means; the variances follow at every tenth").at_least(0);
        options.add("batch_size", batch_size_, "Rows of data in each step's score; by default all").at_least(1);
        options.add("optimizer", optimizer_, "For the means");
    }

    void start(const Problem& problem) override {
        target_ = problem.target;
        random_ = problem.random.stream("target");
        if (!target_->has_score()) refuse("", "needs a target that has a score.");
        batches_ = problem.batches(*this, batch_size_);
        const Index n = *(components_ = problem.particle_count(*this, "components", components_, 10));
        each_ = each_.value_or(std::max<Index>(divide_up(200, n), 2));
        means_ = problem.distinct_points(n);
        if (means_.size() > (Index{1} << 30) / *each_) refuse("points", "would be past the limit of 2^30 numbers.");
        scores_ = direction_ = Matrix<double>(n, means_.cols);
        weights_ = shares_ = inverses_ = logs_ = Matrix<double>(n, n);
        columns_ = Matrix<double>(2, n);
        variances_.assign(n, 1);
        ascent_.start(*optimizer_, means_.size());
        draw_offsets(problem.random.stream("points"));
    }

    void step(Index step, Figures* trace) override {
        const Query query{
            .points = means_, .score = scores_, .batch = batches_.at(step), .random = random_.stream(step)};
        evaluate(*target_, query);
        evaluations_ += means_.rows;
        require_finite(scores_, "score", step, *target_);
        weigh_pairs();
        find_direction();
        if (step % 10 == 0) update_variances(query);
        if (!ascent_.advance(means_.flat(), direction_.flat(), step, steps_))
            require_finite(direction_, "next position", step, *target_);
        means_.swap(direction_);
        if (trace != nullptr)
            trace->emplace_back("component_sd", std::sqrt(std::accumulate(variances_.begin(), variances_.end(), 0.0) /
                                                          static_cast<double>(means_.rows)));
    }

    void exchange(State& state) override {
        state.field("means", means_.flat());
        state.field("variances", std::span(variances_));
        state.field("evaluations", evaluations_);
        ascent_.exchange(state, "optimizer");
    }

    View<const double> particles() const override {
        for (Index c = 0; c < means_.rows; ++c) {
            vector_for(*each_, means_.cols,
                       [to = points_.slice(c * *each_, (c + 1) * *each_),
                        from = offsets_.slice(c * *each_, (c + 1) * *each_), mean = &means_(c, 0),
                        sd = std::sqrt(variances_[c])](Index i, Index k) { to(i, k) = mean[k] + sd * from(i, k); });
        }
        return points_;
    }

    Index steps() const override { return steps_; }
    bool is_extendable() const override { return !optimizer_->decays(); }
    Index batch_size() const override { return batch_size_.value_or(0); }
    Index gradient_evaluations() const override { return evaluations_; }
    std::string remark(bool converged) const override {
        return converged
                   ? ""
                   : R"(npv can only place round components of equal weight. The sampler "auto" has no such limit.)";
    }

private:
    void draw_offsets(Random random) {
        points_ = offsets_ = Matrix<double>(means_.rows * *each_, means_.cols);
        std::vector<double> values(*each_);
        for (Index e = 0; e < means_.size(); ++e) {
            for (double& value : values) value = random.normal();
            const double mean = std::accumulate(values.begin(), values.end(), 0.0) / *each_;
            for (double& value : values) value -= mean;
            const double sd = std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) / *each_);
            for (Index i = 0; i < *each_; ++i) offsets_(e / means_.cols * *each_ + i, e % means_.cols) = values[i] / sd;
        }
    }

    /// w_ij = (N_ij / Σ_k N_ik + N_ij / Σ_k N_jk) / (σ_i² + σ_j²)
    void weigh_pairs() {
        const Index n = means_.rows;
        const auto d = static_cast<double>(means_.cols);
        const View<double> w = weights_, shares = shares_, inverses = inverses_, logs = logs_;
        if (weighed_for_ != variances_) {
            weighed_for_ = variances_;
            vector_for(n, n, [=, v = variances_.data()](Index i, Index j) {
                inverses(i, j) = 1 / (v[i] + v[j]);
                logs(i, j) = d * std::log(v[i] + v[j]);
            });
        }
        const View<const double> r = distances_.find(means_);
        vector_for(n * n, [=](Index e) { w.data[e] = -(r.data[e] * inverses.data[e] + logs.data[e]) / 2; });
        // N is symmetric, so its columns are normalised side by side.
        double* tops = columns_.data;
        double* sums = &columns_(1, 0);
        std::fill_n(tops, n, -HUGE_VAL);
        std::fill_n(sums, n, 0);
        vector_for(n, n, [=](Index i, Index j) { tops[j] = w(i, j) > tops[j] ? w(i, j) : tops[j]; });
        vector_for(n, n, [=](Index i, Index j) { shares(i, j) = w(i, j) - tops[j]; });
        vector_for(n * n, [=](Index e) { shares.data[e] = decay_exp(shares.data[e]); });
        vector_for(n, n, [=](Index i, Index j) { sums[j] += shares(i, j); });
        vector_for(n, [=](Index j) { sums[j] = 1 / sums[j]; });
        for (Index i = 0; i < n; ++i) {
            for (Index j = 0; j < i; ++j)
                w(i, j) = w(j, i) = (shares(i, j) * sums[j] + shares(j, i) * sums[i]) * inverses(i, j);
            w(i, i) = 2 * shares(i, i) * sums[i] * inverses(i, i);
        }
    }

    /// s_i + Σ_j w_ij (μ_i − μ_j)
    void find_direction() {
        const View<const double> mu = distances_.centred;
        multiply(weights_, mu, direction_);
        double* totals = columns_.data;
        std::fill_n(totals, mu.rows, 0);
        vector_for(mu.rows, mu.rows, [=, w = View(weights_)](Index i, Index j) { totals[j] += w(i, j); });
        vector_for(mu.rows, mu.cols, [=, to = View(direction_), s = View(scores_)](Index i, Index k) {
            to(i, k) = s(i, k) + totals[i] * mu(i, k) - to(i, k);
        });
    }

    /// The derivative by σ_i² is a positive part less another, and the variance moves by their ratio.
    void update_variances(const Query& query) {
        const Index n = means_.rows;
        const Index d = means_.cols;
        std::vector<double> down(n);
        const std::vector<double> scales(d, std::sqrt(std::ranges::min(variances_)));
        for_each_curvature(*target_, query, scales, [&](Index k, View<const double> column) {
            for (Index i = 0; i < n; ++i) down[i] += column(i, k);
        });
        evaluations_ += n * d;
        for (Index i = 0; i < n; ++i) {
            double up = 0;
            for (Index j = 0; j < n; ++j) {
                up += weights_(i, j) * static_cast<double>(d);
                down[i] += weights_(i, j) * distances_.squared(i, j) * inverses_(i, j);
            }
            if (down[i] > 0) variances_[i] *= std::clamp(std::sqrt(up / down[i]), 0.1, 2.0);
        }
    }

    std::optional<int> components_, each_, batch_size_;
    int steps_ = 1000;
    Slot<Optimizer> optimizer_{R"({ type = "rmsprop", decay = "cosine" })"};

    const Target* target_ = nullptr;
    Random random_;
    Batches batches_;
    Ascent<double> ascent_;
    Matrix<double> means_, scores_, direction_, weights_, shares_, columns_, offsets_, points_;
    Distances distances_;
    /// 1/(σ_i² + σ_j²) and d times the log of that sum, and the variances that they are of.
    Matrix<double> inverses_, logs_;
    std::vector<double> weighed_for_;
    std::vector<double> variances_;
    Index evaluations_ = 0;
};

}  // namespace

STEINLAB_PLUGIN(Npv, "npv", "Nonparametric variational inference: a mixture of round normals");
