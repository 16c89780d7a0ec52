#include "network_model.hpp"

#include <steinlab/statistics.hpp>

#include <fmt/format.h>

namespace steinlab {

struct NetworkModel::Work {
    Matrix<float> inputs, weights, packed, upstream, gradient;
    std::vector<float> responses;
    Network::Tape tape;
};

void NetworkModel::declare(Options& options) {
    options.add("weights", weights_file_,
                "A safetensors file with trained values, named LAYER.PARAMETER as in PyTorch");
    options
        .add("likelihood", likelihood_name, "By default gaussian for a number, and otherwise what fits the last layer")
        .one_of({"gaussian", "bernoulli", "categorical"});
    options
        .add("prior_shape", prior_.shape,
             "For a sampler: shape of the Gamma priors on the precisions of weights and noise")
        .positive();
    options.add("prior_rate", prior_.rate, "Their rate").positive();
}

std::optional<Demand> NetworkModel::demand() const {
    using enum Demand::Response;
    const auto response = likelihood_name.empty()          ? any
                          : likelihood_name == "gaussian"  ? number
                          : likelihood_name == "bernoulli" ? binary
                                                           : classes;
    return Demand{response, expected_inputs};
}

const Architecture* NetworkModel::architecture(const Data& data) {
    architecture_ = describe(data.layout.shape);
    network_ = Network(architecture_.input, architecture_.layers);
    if (!weights_file_.empty()) load_weights();
    if (likelihood_name.empty()) {
        const std::size_t classes = data.layout.classes.size();
        likelihood_name = classes == 0                                  ? "gaussian"
                          : classes == 2 && network_.output_size() == 1 ? "bernoulli"
                                                                        : "categorical";
    }
    architecture_.likelihood = likelihood_named(likelihood_name);
    return &architecture_;
}

/// A file for another network must not load in part.
void NetworkModel::load_weights() {
    Tensors& values = architecture_.values = Safetensors::read(weights_file_).tensors;
    std::vector<std::string> unused;
    for (const auto& [name, tensor] : values) {
        const bool is_optional = name.ends_with("num_batches_tracked") || name.ends_with("log_variance") ||
                                 name.ends_with("log_prior_variance");
        if (!is_optional && std::ranges::count(network_.parts(), name, &Network::Part::name) == 0)
            unused.push_back(name);
    }
    for (const Network::Part& part : network_.parts()) {
        if (part.role == Parameter::Role::variance || values.contains(part.name)) continue;
        refuse("weights",
               fmt::format(R"(lacks the tensor "{}".{})", part.name, unused.empty() ? "" : suggest(part.name, unused)));
    }
    if (!unused.empty())
        refuse("weights", fmt::format(R"(holds "{}", for which the network has no place.)", unused[0]));
}

void NetworkModel::build() {
    architecture(data());
    require_outputs(*this, network_, architecture_.likelihood, data().layout);
    base_.resize(network_.weight_count());
    Random random;
    network_.initialize(random, architecture_.values, base_);
    for (const Network::Part& part : network_.parts()) {
        const bool is_sampled = part.role == Parameter::Role::weight;
        (is_sampled ? sampled_ : fixed_).push_back(part.range);
        const Shape& output = network_.nodes()[part.node].shape;
        size_ += is_sampled ? part.range.size : 0;
        work_ += is_sampled ? part.range.size * element_count(output) / output.back() : 0;
    }
}

void NetworkModel::evaluate(const Query& query) const {
    for (Index i = 0; i < query.points.rows; ++i) write_prior(query, i);
    for_each_chunk(query, work_ < 100'000 ? 128 : 4 * network_.block_rows(),
                   [&](std::span<const Index> rows, double weight) {
                       Work& work = load_rows(data(), rows);
                       for (Index i = 0; i < query.points.rows; ++i) add_likelihood(query, i, weight, work);
                   });
}

Target::Names NetworkModel::names() const {
    Names names;
    for (const Network::Part& part : network_.parts()) {
        if (part.role == Parameter::Role::weight)
            std::ranges::move(element_names(part.name, part.shape), std::back_inserter(names.parameters));
    }
    if (has_noise()) names.parameters.emplace_back("noise_precision");
    names.parameters.emplace_back("weight_precision");
    if (has_noise()) names.derived.emplace_back("noise_sd_own_units");
    return names;
}

void NetworkModel::constrain(std::span<const double> point, std::span<double> values) const {
    for (Index k = 0; k < dimension(); ++k) values[k] = k < size_ ? point[k] : std::exp(point[k]);
    if (has_noise()) values.back() = data().layout.response.scale / std::sqrt(values[size_]);
}

void NetworkModel::unconstrain(std::span<const double> parameters, std::span<double> point) const {
    for (Index k = 0; k < dimension(); ++k) point[k] = k < size_ ? parameters[k] : std::log(parameters[k]);
}

/// As in the paper's code: small weights, a weak prior, and the noise that these weights leave. A trained network is
/// only jittered, by a hundredth of such weights.
void NetworkModel::start(Random& random, std::span<double> point) const {
    std::vector<float> fresh(base_.size());
    network_.initialize(random, {}, fresh);
    double* next = point.data();
    for (const auto [offset, size] : sampled_) {
        for (Index k = offset; k < offset + size; ++k)
            *next++ = architecture_.values.empty() ? fresh[k] : base_[k] + 0.01 * fresh[k];
    }
    point.back() = std::log(0.1 * random.gamma(1));
    if (!has_noise()) return;
    const std::vector<Index> sample = thinned(rows(), work_ < 100'000 ? 1000 : 64);
    Work& work = load_rows(data(), sample);
    const double squares = -2 * fit(Likelihood::gaussian, forward(point, work), work.responses, 1, work.upstream);
    point[size_] = -std::log(squares / static_cast<double>(sample.size()) + 1e-12);
}

bool NetworkModel::draw_prior(Random& random, std::span<double> point) const {
    for (double& log_precision : point.subspan(size_))
        log_precision = std::log(random.gamma(prior_.shape) / prior_.rate);
    for (double& w : point.first(size_)) w = random.normal() * std::exp(-point.back() / 2);
    return true;
}

std::optional<Predictions> NetworkModel::predict(View<const double> particles, const Data& source,
                                                 std::span<const Index> rows, Detail detail) const {
    Ensemble ensemble{architecture_.likelihood,
                      particles.rows,
                      network_.output_size(),
                      {},
                      {},
                      std::min<Index>(96, 4 * network_.block_rows())};
    for (Index i = 0; has_noise() && i < particles.rows; ++i)
        ensemble.noise_sd.push_back(std::exp(-particles(i, size_) / 2));
    ensemble.evaluate = [&](std::span<const Index> part, View<double> result) {
        Work& work = load_rows(source, part);
        for (Index i = 0; i < particles.rows; ++i) Ensemble::store(forward(particles.row(i), work), i, result);
    };
    return steinlab::predict(ensemble, source, rows, detail);
}

/// This thread's scratch space, holding these rows.
NetworkModel::Work& NetworkModel::load_rows(const Data& source, std::span<const Index> rows) const {
    thread_local Work work;
    source.gather(rows, work.inputs.resize(std::ssize(rows), network_.input_size()));
    source.gather_responses(rows, work.responses);
    work.upstream.resize(std::ssize(rows), network_.output_size());
    work.packed.resize(1, network_.packed_count());
    work.weights.resize(1, network_.weight_count());
    for (const Network::Range& range : fixed_)
        std::ranges::copy(range.of(std::span(base_)), work.weights.data + range.offset);
    return work;
}

View<const float> NetworkModel::forward(std::span<const double> point, Work& work) const {
    const double* from = point.data();
    for (const Network::Range& range : sampled_) {
        vector_for(range.size,
                   [=, to = work.weights.data + range.offset](Index k) { to[k] = static_cast<float>(from[k]); });
        from += range.size;
    }
    network_.pack(work.weights.flat(), work.packed.flat());
    return network_.forward({work.weights.flat(), work.packed.flat()}, work.inputs, work.tape);
}

void NetworkModel::write_prior(const Query& query, Index i) const {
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

void NetworkModel::add_likelihood(const Query& query, Index i, double weight, Work& work) const {
    const auto point = query.points.row(i);
    LogDensity likelihood{fit(architecture_.likelihood, forward(point, work), work.responses, 1, work.upstream), 0};
    if (has_noise())
        likelihood = centred_normals(static_cast<double>(work.inputs.rows), -2 * likelihood.value, point[size_]);
    if (!query.log_density.empty()) query.log_density[i] += weight * likelihood.value;
    if (query.score.empty()) return;

    std::ranges::fill(work.gradient.resize(1, network_.weight_count()).flat(), 0.0F);
    network_.backward(work.upstream, work.tape, work.gradient.flat());
    // The factor is applied in float64, as a large noise precision would overflow float32.
    const double factor = weight * (has_noise() ? std::exp(point[size_]) : 1);
    double* score = &query.score(i, 0);
    for (const Network::Range& range : sampled_) {
        vector_for(range.size,
                   [=, gradient = work.gradient.data + range.offset](Index k) { score[k] += factor * gradient[k]; });
        score += range.size;
    }
    if (has_noise()) *score += weight * likelihood.slope;
}

}  // namespace steinlab
