#include <steinlab/model.hpp>
#include <steinlab/product.hpp>

#include <fmt/format.h>

namespace {

using namespace steinlab;

/// y ~ Bernoulli(sigmoid(β·x + intercept)); β, intercept ~ N(0, 1/precision); precision ~ Gamma (Liu and Wang, 2016).
/// A point is β, the intercept and the log precision.
class LogisticRegression final : public Model {
public:
    void declare(Options& options) override {
        options.add("prior_shape", prior_.shape, "Shape of the Gamma prior on the coefficients' precision").positive();
        options.add("prior_rate", prior_.rate, "Its rate").positive();
    }

    std::optional<Demand> demand() const override { return Demand{Demand::Response::binary}; }
    void build() override { width_ = element_count(data().layout.shape); }
    Index dimension() const override { return width_ + 2; }
    Cost cost(Index batch) const override {
        return {static_cast<double>(batch) * (1 + 0.04 * static_cast<double>(width_)), 8, 24};
    }

    void evaluate(const Query& query) const override {
        for (Index i = 0; i < query.points.rows; ++i) write_prior(query, i);
        const View<const double> weights = query.points.columns(0, width_ + 1);
        const Index chunk = std::clamp<Index>(300'000 / weights.cols, 16, 128);  // stays in the cache
        for_each_chunk(query, chunk, [&](std::span<const Index> rows, double weight) {
            thread_local Matrix<double> scratch;
            thread_local Matrix<double> labels;
            double* y = labels.resize(1, std::ssize(rows)).data;
            for (const Index row : rows) *y++ = data().responses[row];
            y = labels.data;
            const View<const double> x = inputs(data(), rows);
            const View<double> margins = scratch.resize(x.rows, weights.rows);
            multiply(x, transposed(weights), margins);

            if (double* sums = query.log_density.data(); !query.log_density.empty()) {
                vector_for(margins.rows, margins.cols,
                           [=](Index r, Index i) { sums[i] += weight * bernoulli_logit(y[r], margins(r, i)); });
            }
            if (query.score.empty()) return;
            vector_for(margins.size(), [=](Index e) { margins.data[e] = sigmoid(margins.data[e]); });
            vector_for(margins.rows, margins.cols,
                       [=](Index r, Index i) { margins(r, i) = weight * (y[r] - margins(r, i)); });
            multiply(transposed(margins), x, query.score.columns(0, width_ + 1), Write::add);
        });
    }

    Names names() const override {
        Names names;
        for (Index k = 0; k < width_; ++k) {
            const std::string column = features().empty() ? std::to_string(k + 1) : features()[k].name();
            names.parameters.push_back(fmt::format("beta[{}]", column));
            if (!features().empty()) names.derived.push_back(fmt::format("beta_own_units[{}]", column));
        }
        names.parameters.insert(names.parameters.end(), {"intercept", "precision"});
        if (!features().empty()) names.derived.emplace_back("intercept_own_units");
        return names;
    }

    void constrain(std::span<const double> point, std::span<double> values) const override {
        std::ranges::copy(point, values.begin());
        values[width_ + 1] = std::exp(point.back());
        if (features().empty()) return;
        const auto own = values.subspan(width_ + 2);
        own.back() = point[width_];
        for (Index k = 0; k < width_; ++k) {
            own[k] = point[k] / features()[k].scale;
            own.back() -= own[k] * features()[k].centre;
        }
    }

    void unconstrain(std::span<const double> parameters, std::span<double> point) const override {
        std::ranges::copy(parameters, point.begin());
        point.back() = std::log(point.back());
    }

    /// The paper's code takes the prior's rate for a scale, which starts the weights much wider than the prior.
    void start(Random& random, std::span<double> point) const override { draw(random, 0.01 * random.gamma(1), point); }

    bool draw_prior(Random& random, std::span<double> point) const override {
        draw(random, random.gamma(prior_.shape) / prior_.rate, point);
        return true;
    }

    std::optional<Predictions> predict(View<const double> particles, const Data& source, std::span<const Index> rows,
                                       Detail detail) const override {
        const auto margins = [&](std::span<const Index> part, View<double> result) {
            multiply(inputs(source, part), transposed(particles.columns(0, width_ + 1)), result);
        };
        return steinlab::predict({Likelihood::bernoulli, particles.rows, 1, {}, margins}, source, rows, detail);
    }

private:
    const std::vector<Feature>& features() const { return data().layout.features; }

    /// The rows' features and a column of ones, valid until this thread's next call.
    View<const double> inputs(const Data& source, std::span<const Index> rows) const {
        thread_local Matrix<double> x;
        source.gather(rows, x.resize(std::ssize(rows), width_ + 1).columns(0, width_));
        for (Index r = 0; r < x.rows; ++r) x(r, width_) = 1;
        return x;
    }

    void write_prior(const Query& query, Index i) const {
        const auto point = query.points.row(i);
        const LogDensity weights =
            centred_normals(point.first(width_ + 1), point.back(), query.score.empty() ? nullptr : &query.score(i, 0));
        const LogDensity precision = prior_.at(point.back());
        if (!query.log_density.empty()) query.log_density[i] = weights.value + precision.value;
        if (!query.score.empty()) query.score(i, width_ + 1) = weights.slope + precision.slope;
    }

    static void draw(Random& random, double precision, std::span<double> point) {
        for (double& w : point) w = random.normal() / std::sqrt(precision);
        point.back() = std::log(precision);
    }

    GammaPrior prior_{1, 0.01};
    Index width_ = 0;
};

}  // namespace

STEINLAB_PLUGIN(LogisticRegression, "logistic_regression",
                "Two classes, with a learned prior scale for the coefficients");
