#include "fisher_parts.hpp"

#include "descent.hpp"

#include <steinlab/parallel.hpp>

namespace steinlab {
namespace {

/// The gradient of log p(y) by the outputs, for a y drawn from them.
void draw_upstream(const FittedNetwork& fitted, View<const float> outputs, Random& random, View<float> upstream) {
    float response = 0;
    if (fitted.likelihood == Likelihood::gaussian) {
        upstream(0, 0) = static_cast<float>(random.normal()) * std::exp(fitted.log_noise_precision / 2);
        return;
    }
    if (fitted.likelihood == Likelihood::bernoulli) {
        response = random.uniform() < sigmoid(outputs(0, 0)) ? 1 : 0;
    } else {
        std::ranges::copy(outputs.flat(), upstream.data);
        softmax(upstream.flat());
        double left = random.uniform();
        for (Index c = 0; c + 1 < upstream.cols && (left -= upstream(0, c)) > 0; ++c) ++response;
    }
    fit(fitted.likelihood, outputs, {&response, 1}, 1, upstream);
}

}  // namespace

const Network::Part& filters_of(const Network& network, Index node) {
    return *std::ranges::find(network.parts(), node, &Network::Part::node);
}

BalancedRows::BalancedRows(const Data& data, std::span<const Index> rows)
    : by_class_(std::max<std::size_t>(data.layout.classes.size(), 1)) {
    for (const Index row : rows)
        by_class_[data.layout.classes.empty() ? 0 : static_cast<std::size_t>(data.responses[row])].push_back(row);
    std::erase_if(by_class_, [](const std::vector<Index>& members) { return members.empty(); });
}

std::vector<Index> BalancedRows::draw(Index count, Random random) const {
    std::vector<Index> rows(count);
    for (Index& row : rows) {
        const std::vector<Index>& members = by_class_[random.below(std::ssize(by_class_))];
        row = members[random.below(std::ssize(members))];
    }
    return rows;
}

void fit_classifier(FittedNetwork& fitted, const Data& data, const ClassifierFit& fit, Random random) {
    constexpr Index most_numbers = Index{1} << 28;
    const Network& network = fitted.network;
    const Network::Node& classifier = network.nodes()[fit.node];
    const Shape& shape = network.shape_of(classifier.inputs[0]);
    const Index width = element_count(shape);

    std::vector<Index> rows =
        BalancedRows(data, data.training_rows).draw(std::min(fit.rows, most_numbers / width), random.stream("rows"));
    if (std::ssize(data.training_rows) <= std::ssize(rows)) rows = data.training_rows;
    std::ranges::sort(rows);
    rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
    Matrix<float> features;
    features.resize(std::ssize(rows), width);
    const Index block = network.block_rows();
    parallel_for(divide_up(features.rows, block), [&](Index b) {
        thread_local Matrix<float> inputs;
        thread_local Network::Tape tape;
        const auto part = std::span(rows).subspan(b * block, std::min(block, features.rows - b * block));
        data.gather(part, inputs.resize(std::ssize(part), network.input_size()));
        network.forward({fitted.weights, fitted.packed.flat()}, inputs, tape);
        std::ranges::copy(tape.value(classifier.inputs[0]).flat(), &features(b * block, 0));
    });

    // The classifier and what follows it, as a network of their own that shares no layers with the whole.
    std::vector<std::shared_ptr<Layer>> layers;
    for (const Network::Node& node : std::span(network.nodes()).subspan(fit.node))
        layers.push_back(node.layer->vary<Layer>("{}"));
    layers[0]->inputs.clear();
    FittedNetwork head(Network(shape, layers), fitted.likelihood);
    const auto own = std::span(fitted.weights).subspan(classifier.weights.offset);
    std::ranges::copy(own, head.weights.begin());
    head.network.pack(head.weights, head.packed.flat());

    std::vector<Wanted> wanted(layers.size());
    wanted[0] = Wanted::all;
    Descent descent(head, {wanted, {}, &fit.optimizer, &fit.optimizer, fit.steps, false, fit.weight_decay});
    const Descent::Gather gather = [&](std::span<const Index> part, View<float> inputs, std::vector<float>& responses) {
        for (Index i = 0; i < inputs.rows; ++i)
            std::ranges::copy(features.row(std::ranges::lower_bound(rows, part[i]) - rows.begin()), &inputs(i, 0));
        data.gather_responses(part, responses);
    };
    const BalancedRows balanced(data, rows);
    for (Index step = 0; step < fit.steps; ++step)
        descent.step(step, balanced.draw(fit.batch_size, random.stream(step)), gather, 0, random);
    std::ranges::copy(head.weights, own.begin());
    network.pack(fitted.weights, fitted.packed.flat());
}

void add_sampled_fisher(const FittedNetwork& fitted, const Data& data, std::span<const Index> rows,
                        std::span<const Index> nodes, Random random, std::span<double> sums) {
    const Network& network = fitted.network;
    std::vector<Wanted> wanted(network.nodes().size());
    for (const Index node : nodes) wanted[node] = Wanted::all;
    const Index shares = std::min<Index>(std::ssize(rows), 16);
    const Matrix<double> parts(shares, std::ssize(sums));
    parallel_for(shares, [&](Index share) {
        thread_local Matrix<float> input, upstream, gradient;
        thread_local Network::Tape tape;
        gradient.resize(1, network.weight_count());
        for (const Index node : nodes) std::ranges::fill(network.nodes()[node].weights.of(gradient.flat()), 0.0F);
        for (Index i = share; i < std::ssize(rows); i += shares) {
            data.gather(rows.subspan(i, 1), input.resize(1, network.input_size()));
            Random stream = random.stream(i);
            draw_upstream(fitted, network.forward({fitted.weights, fitted.packed.flat()}, input, tape), stream,
                          upstream.resize(1, network.output_size()));
            network.backward(upstream, tape, gradient.flat(), wanted);
            double* sum = &parts(share, 0);
            for (const Index node : nodes) {
                const Network::Part& part = filters_of(network, node);
                const Index fan_in = part.range.size / part.shape[0];
                for (Index f = 0; f < part.shape[0]; ++f) {
                    float* slopes = gradient.data + part.range.offset + f * fan_in;
                    *sum++ += vector_sum(fan_in,
                                         [=](Index k) {
                                             const float slope = slopes[k];
                                             slopes[k] = 0;
                                             return slope * slope;
                                         }) /
                              static_cast<double>(fan_in);
                }
            }
        }
    });
    vector_for(shares, parts.cols,
               [sums, parts = View<double>(parts)](Index share, Index f) { sums[f] += parts(share, f); });
}

}  // namespace steinlab
