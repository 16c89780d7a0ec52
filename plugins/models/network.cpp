#include <steinlab/model.hpp>
#include <steinlab/network.hpp>

#include <fmt/core.h>

namespace {

using namespace steinlab;

/// Weights ~ N(0, 1/λ), with Gamma priors on λ and on a gaussian likelihood's noise precision τ (Liu and Wang, 2016).
/// A point is the weights, log τ if there is one, and log λ.
class NetworkModel final : public Model {
public:
    void declare(Options& options) override {
        options.add("layers", layers_, "In order; the last gives the mean, or the logits").required();
        options
            .add("likelihood", likelihood_name_,
                 "By default gaussian for a number, and otherwise what fits the last layer")
            .one_of({"gaussian", "bernoulli", "categorical"});
        options.add("prior_shape", prior_.shape, "Shape of the Gamma priors on the precisions of weights and noise")
            .positive();
        options.add("prior_rate", prior_.rate, "Their rate").positive();
    }

    std::optional<Demand> demand() const override {
        using enum Demand::Response;
        if (likelihood_name_.empty()) return Demand{any};
        return Demand{likelihood_name_ == "gaussian" ? number : likelihood_name_ == "bernoulli" ? binary : classes};
    }

    void build() override {
        network_ = Network(data().layout.shape, layers_.all());
        const Index classes = std::ssize(data().layout.classes);
        const Index outputs = network_.output_size();
        if (likelihood_name_.empty()) {
            likelihood_name_ = classes == 0 ? "gaussian" : classes == 2 && outputs == 1 ? "bernoulli" : "categorical";
        }
        likelihood_ = likelihood_name_ == "gaussian"    ? Likelihood::gaussian
                      : likelihood_name_ == "bernoulli" ? Likelihood::bernoulli
                                                        : Likelihood::categorical;
        const Index needed = likelihood_ == Likelihood::categorical ? classes : 1;
        if (outputs != needed) {
            refuse("layers", fmt::format("end in {} outputs, and the {} likelihood of these data needs {}.", outputs,
                                         likelihood_name_, needed));
        }
        size_ = network_.weight_count();
    }

    Index dimension() const override { return size_ + (has_noise() ? 2 : 1); }
    bool is_identified() const override { return false; }
    Cost cost(Index batch) const override { return {500 + 0.04 * static_cast<double>(batch * size_)}; }

    void evaluate(const Query& query) const override {
        for (Index i = 0; i < query.points.rows; ++i) write_prior(query, i);
        for_each_chunk(query, chunk_rows, [&](std::span<const Index> rows, double weight) {
            Work& work = load_rows(data(), rows);
            for (Index i = 0; i < query.points.rows; ++i) add_likelihood(query, i, weight, work);
        });
    }

    Names names() const override {
        Names names{network_.weight_names()};
        if (has_noise()) names.parameters.emplace_back("noise_precision");
        names.parameters.emplace_back("weight_precision");
        if (has_noise()) names.derived.emplace_back("noise_sd_own_units");
        return names;
    }

    void constrain(std::span<const double> point, std::span<double> values) const override {
        for (Index k = 0; k < dimension(); ++k) values[k] = k < size_ ? point[k] : std::exp(point[k]);
        if (has_noise()) values.back() = data().layout.response.scale / std::sqrt(values[size_]);
    }

    void unconstrain(std::span<const double> parameters, std::span<double> point) const override {
        for (Index k = 0; k < dimension(); ++k) point[k] = k < size_ ? parameters[k] : std::log(parameters[k]);
    }

    /// As in the paper's code: small weights, a weak prior, and the noise that these weights leave.
    void start(Random& random, std::span<double> point) const override {
        std::vector<float> weights(size_);
        network_.initialize(random, weights);
        std::ranges::copy(weights, point.begin());
        point.back() = std::log(0.1 * random.gamma(1));
        if (!has_noise()) return;
        std::vector<Index> sample(std::min<std::size_t>(rows().size(), 1000));
        for (std::size_t i = 0; i < sample.size(); ++i) sample[i] = rows()[i * rows().size() / sample.size()];
        Work& work = load_rows(data(), sample);
        work.upstream.resize(work.inputs.rows, 1);
        const double squares = -2 * fit(likelihood_, forward(point, work), work.responses, 1, work.upstream);
        point[size_] = -std::log(squares / static_cast<double>(sample.size()) + 1e-12);
    }

    bool draw_prior(Random& random, std::span<double> point) const override {
        for (double& log_precision : point.subspan(size_))
            log_precision = std::log(random.gamma(prior_.shape) / prior_.rate);
        for (double& w : point.first(size_)) w = random.normal() * std::exp(-point.back() / 2);
        return true;
    }

    std::optional<Predictions> predict(View<const double> particles, const Data& source, std::span<const Index> rows,
                                       Detail detail) const override {
        Ensemble ensemble{likelihood_, particles.rows, network_.output_size(), {}, {}};
        for (Index i = 0; has_noise() && i < particles.rows; ++i)
            ensemble.noise_sd.push_back(std::exp(-particles(i, size_) / 2));
        ensemble.evaluate = [&](std::span<const Index> part, View<double> result) {
            Work& work = load_rows(source, part);
            for (Index i = 0; i < particles.rows; ++i) {
                const View<const float> outputs = forward(particles.row(i), work);
                for (Index r = 0; r < outputs.rows; ++r)
                    std::ranges::copy(outputs.row(r), &result(r, i * outputs.cols));
            }
        };
        return steinlab::predict(ensemble, source, rows, detail);
    }

private:
    static constexpr Index chunk_rows = 128;

    struct Work {
        Matrix<float> inputs, weights, upstream, gradient;
        std::vector<float> responses;
        Network::Tape tape;
    };

    bool has_noise() const { return likelihood_ == Likelihood::gaussian; }

    /// This thread's scratch space, holding these rows.
    Work& load_rows(const Data& source, std::span<const Index> rows) const {
        thread_local Work work;
        source.gather(rows, work.inputs.resize(std::ssize(rows), network_.input_size()));
        source.gather_responses(rows, work.responses);
        return work;
    }

    View<const float> forward(std::span<const double> point, Work& work) const {
        float* weights = work.weights.resize(1, size_).data;
        vector_for(size_, [=](Index k) { weights[k] = static_cast<float>(point[k]); });
        return network_.forward(work.weights.flat(), work.inputs, work.tape);
    }

    void write_prior(const Query& query, Index i) const {
        const auto point = query.points.row(i);
        double* score = query.score.empty() ? nullptr : &query.score(i, 0);
        const LogDensity weights = centred_normals(point.first(size_), point.back(), score);
        double total = weights.value;
        for (Index k = size_; k < dimension(); ++k) {
            const LogDensity precision = prior_.at(point[k]);
            total += precision.value;
            if (score != nullptr) score[k] = precision.slope + (k + 1 == dimension() ? weights.slope : 0);
        }
        if (!query.log_density.empty()) query.log_density[i] = total;
    }

    void add_likelihood(const Query& query, Index i, double weight, Work& work) const {
        const auto point = query.points.row(i);
        const View<const float> outputs = forward(point, work);
        work.upstream.resize(outputs.rows, outputs.cols);
        LogDensity likelihood{fit(likelihood_, outputs, work.responses, 1, work.upstream), 0};
        if (has_noise())
            likelihood = centred_normals(static_cast<double>(outputs.rows), -2 * likelihood.value, point[size_]);
        if (!query.log_density.empty()) query.log_density[i] += weight * likelihood.value;
        if (query.score.empty()) return;

        // The factor is applied in float64, as a large noise precision would overflow float32.
        const double factor = weight * (has_noise() ? std::exp(point[size_]) : 1);
        network_.backward(work.weights.flat(), work.upstream, work.tape, work.gradient.resize(1, size_).flat());
        double* score = &query.score(i, 0);
        const float* gradient = work.gradient.data;
        vector_for(size_, [=](Index k) { score[k] += factor * gradient[k]; });
        if (has_noise()) score[size_] += weight * likelihood.slope;
    }

    Slots<Layer> layers_;
    std::string likelihood_name_;
    GammaPrior prior_{1, 0.1};

    Likelihood likelihood_ = Likelihood::gaussian;
    Network network_;
    Index size_ = 0;
};

}  // namespace

STEINLAB_PLUGIN(NetworkModel, "network", "A neural network with a normal prior of learned scale on its weights");
