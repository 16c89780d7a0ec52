#include "moment_layer.hpp"
#include "surgery.hpp"

#include <fmt/format.h>

namespace {

using namespace steinlab;

/// Probabilistic backpropagation (Hernández-Lobato and Adams, 2015): assumed density filtering, one row at a time, with
/// Gamma(6, 6) priors on the precisions of the weights and the noise. It has no rate to tune.
class Pbp final : public Trainer {
public:
    void declare(Options& options) override {
        options.add("epochs", epochs_, "Passes over the training rows").at_least(0);
        options.add("samples", samples_, "Noisy passes that make a prediction").at_least(1).at_most(10'000);
    }

    void start(const Architecture& architecture, const Data& data, Random random) override {
        data_ = &data;
        random_ = random.stream("order");
        if (architecture.likelihood != Likelihood::gaussian)
            refuse("", "is for regression, and the response is made of classes.");
        if (!architecture.values.empty()) refuse("", "cannot start from trained weights.");
        Surgery surgery(architecture, *this);
        const Network network(architecture.input, architecture.layers);
        const Index count = std::ssize(network.nodes());
        for (Index k = 0; k < count; ++k) {
            const Network::Node& node = network.nodes()[k];
            const bool is_linear = node.layer->origin->type == "linear" && node.layer->parameters().size() == 2;
            if (count % 2 == 0 || node.inputs != std::vector{k} ||
                !(k % 2 == 0 ? is_linear : node.layer->origin->type == "relu"))
                refuse("", "needs a chain of linear layers with biases, and a relu between each two.");
            if (k % 2 == 1) continue;
            const Index inputs = network.shape_of(k)[0];
            layers_.emplace_back(inputs, node.shape[0], k + 1 < count, random.stream("start").stream(k));
            // Such a layer has no variance for its bias; the floor stands in, with the mean of the weights' variances.
            surgery.make_variational(k, fmt::format(R"(variance = "weight", clamp = 80, input_floor = {})",
                                                    1 / static_cast<double>(inputs)));
        }
        fitted_ = surgery.finish(data.layout, random);
        fitted_.samples = samples_;
        input_ = Moments(network.input_size());
    }

    void step(Index step, Figures* trace) override {
        const auto [pass, part] = std::div(step, parts());
        if (part == 0 || order_.empty()) {
            order_ = data_->training_rows;
            random_.stream(pass).shuffle(order_);
        }
        const Index count = std::ssize(order_);
        const auto rows =
            std::span(order_).subspan(count * part / parts(), count * (part + 1) / parts() - count * part / parts());
        data_->gather(rows, inputs_.resize(std::ssize(rows), std::ssize(input_.mean)));
        data_->gather_responses(rows, responses_);
        for (Index i = 0; i < inputs_.rows; ++i) learn(inputs_.row(i), responses_[i]);
        evaluations_ += inputs_.rows;
        if (part + 1 == parts()) {
            for (MomentLayer& layer : layers_) layer.refine_prior(prior_);
        }
        is_exported_ = false;
        if (trace != nullptr)
            trace->emplace_back("noise_sd", std::sqrt(noise_.variance()) * data_->layout.response.scale);
    }

    void exchange(State& state) override {
        for (std::size_t k = 0; k < layers_.size(); ++k) layers_[k].exchange(state, fmt::format("layer{}", k));
        state.numbers("beliefs", noise_.shape, noise_.rate, prior_.shape, prior_.rate, evaluations_);
        order_.clear();
        is_exported_ = false;
    }

    const FittedNetwork& fitted() const override {
        if (std::exchange(is_exported_, true)) return fitted_;
        for (std::size_t k = 0; k < layers_.size(); ++k)
            layers_[k].export_to(fitted_.network.nodes()[2 * k].weights.of(std::span(fitted_.weights)),
                                 prior_.variance());
        fitted_.network.pack(fitted_.weights, fitted_.packed.flat());
        fitted_.log_noise_precision = static_cast<float>(-std::log(noise_.variance()));
        return fitted_;
    }

    Index steps() const override { return epochs_ * parts(); }
    bool is_extendable() const override { return true; }
    Index gradient_evaluations() const override { return evaluations_; }

private:
    /// Steps in a pass.
    Index parts() const { return divide_up(std::ssize(data_->training_rows), 32); }

    void learn(std::span<const double> inputs, double response) {
        std::ranges::copy(inputs, input_.mean.begin());
        const Moments* moments = &input_;
        for (MomentLayer& layer : layers_) moments = &layer.forward(*moments);
        const double error = response - moments->mean[0];
        const double total = moments->variance[0] + noise_.variance();
        slopes_.mean[0] = error / total;
        slopes_.variance[0] = (error * error / total - 1) / total / 2;
        noise_ = noise_.after(error, moments->variance[0]);
        moments = &slopes_;
        for (Index k = std::ssize(layers_) - 1; k >= 0; --k) moments = &layers_[k].update(*moments, k > 0);
    }

    int epochs_ = 40;
    int samples_ = 200;

    const Data* data_ = nullptr;
    Random random_;
    std::vector<MomentLayer> layers_;
    GammaBelief noise_, prior_;
    Index evaluations_ = 0;
    /// Brought up to date when it is asked for.
    mutable FittedNetwork fitted_;
    mutable bool is_exported_ = false;

    std::vector<Index> order_;
    Matrix<double> inputs_;
    std::vector<float> responses_;
    Moments input_;
    Moments slopes_{1};
};

}  // namespace

STEINLAB_PLUGIN(Pbp, "pbp", "Probabilistic backpropagation, for regression with relu networks");
