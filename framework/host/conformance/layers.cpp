#include "suite.hpp"

#include <steinlab/network.hpp>
#include <steinlab/parallel.hpp>

#include <fmt/format.h>

#include <numeric>

namespace steinlab {
namespace {

Matrix<float> normal_floats(Index rows, Index cols, Random random) {
    Matrix<float> values(rows, cols);
    random.normals(values.flat());
    return values;
}

/// The layer behind a linear one, whose gradient shows that by its input. It gets a vector, or else an image.
Network network_with(Suite& suite) {
    const auto layer = suite.make<Layer>();
    const auto first = [&] { return layer->make<Layer>("{ type = 'linear', units = 120 }"); };
    try {
        return {{4}, {first(), suite.make<Layer>()}};
    } catch (const InputError&) {
        return {{4}, {first(), layer->make<Layer>("{ type = 'unflatten', shape = [4, 5, 6] }"), layer}};
    }
}

}  // namespace

void check_layer(Suite& suite) {
    const Network network = network_with(suite);
    std::vector<float> start(network.weight_count());
    Random random;
    network.initialize(random, {}, start);
    const Matrix<float> input = normal_floats(3, 4, Random(1));
    const Matrix<float> upstream = normal_floats(3, network.output_size(), Random(2));
    // Σ outputs · upstream, and then its gradient.
    const auto pass = [&](std::span<const float> weights) {
        thread_local Network::Tape tape;
        Matrix<float> packed(1, network.packed_count());
        network.pack(weights, packed.flat());
        Random stream(3);
        const Noise noise = [&](std::span<float> values) { stream.normals(values); };
        const auto output = network.forward({weights, packed.flat(), &noise}, input, tape);
        std::vector<double> results{std::inner_product(output.data, output.data + output.size(), upstream.data, 0.0)};
        std::vector<float> gradient(weights.size());
        network.backward(upstream, tape, gradient);
        results.insert(results.end(), gradient.begin(), gradient.end());
        return results;
    };

    suite.check("its gradients agree with finite differences", [&] {
        const std::vector<double> results = pass(start);
        for (const Network::Part& part : network.parts()) {
            if (part.role == Parameter::Role::statistic) continue;
            const Matrix<float> direction = normal_floats(1, part.range.size, Random(4));
            const double claimed = std::inner_product(direction.data, direction.data + direction.size(),
                                                      &results[1 + part.range.offset], 0.0);
            const auto at = [&](float step) {
                std::vector<float> weights = start;
                for (Index k = 0; k < part.range.size; ++k) weights[part.range.offset + k] += step * direction.data[k];
                return pass(weights)[0];
            };
            // Long steps cross kinks and short ones drown in rounding, so the closest counts.
            double measured = NAN;
            for (const float step : {1e-2F, 3e-3F, 1e-3F, 3e-4F, 1e-4F}) {
                const double slope = (at(step) - at(-step)) / (2 * step);
                if (!(std::abs(slope - claimed) > std::abs(measured - claimed))) measured = slope;
            }
            expect_near(claimed, measured, 0.01,
                        fmt::format("the gradient by {}", part.node == 0 ? "its input" : part.name));
        }
    });
    suite.check("it is safe on several threads", [&] {
        expect_thread_safe([&] {
            Matrix<double> all(200, std::ssize(start) + 1);
            parallel_for(all.rows, [&](Index i) {
                std::vector<float> weights = start;
                weights[0] += static_cast<float>(i) / 100;
                std::ranges::copy(pass(weights), &all(i, 0));
            });
            return all;
        });
    });
}

}  // namespace steinlab
