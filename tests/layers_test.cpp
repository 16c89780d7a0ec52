#include "support/networks.hpp"

#include <fmt/format.h>

#include <numeric>

namespace steinlab::testing {
namespace {

std::vector<float> flat(const Json& nested) {
    if (nested.is_number()) return {nested.get<float>()};
    std::vector<float> values;
    for (const Json& item : nested) std::ranges::copy(flat(item), std::back_inserter(values));
    return values;
}

/// One example's shape, of a batch that the oracle holds with its channels first.
Shape example_shape(const Json& batch) {
    const Json& one = batch[0];
    return one[0].is_number() ? Shape{std::ssize(one)}
                              : Shape{std::ssize(one[0]), std::ssize(one[0][0]), std::ssize(one)};
}

Matrix<float> channels_last(const Json& batch) {
    const Index channels = std::ssize(batch[0]);
    Matrix<float> result(std::ssize(batch), element_count(example_shape(batch)));
    const Index pixels = result.cols / channels;
    for (Index i = 0; i < result.rows; ++i) {
        const std::vector<float> values = flat(batch[i]);
        for (Index e = 0; e < result.cols; ++e) result(i, e % pixels * channels + e / pixels) = values[e];
    }
    return result;
}

bool agree(std::span<const float> ours, std::span<const float> expected) {
    return std::ranges::equal(ours, expected,
                              [](float a, float b) { return std::abs(a - b) <= 2e-6 + 1e-5 * std::abs(b); });
}

std::string oracle_layer(const Json& oracle, const std::string& variance) {
    const Json& options = oracle["options"];
    const std::string common =
        fmt::format("variance = '{}', bias = {}, name = 'it'", variance, !oracle["bias"].is_null());
    if (options.empty())
        return fmt::format("{{ type = 'variational_linear', units = {}, {} }}", oracle["weight"].size(), common);
    return fmt::format(
        "{{ type = 'variational_conv2d', filters = {}, size = {}, stride = {}, padding = {}, dilation = {}, groups = "
        "{}, {} }}",
        oracle["weight"].size(), options["kernel_size"].dump(), options.value("stride", Json(1)).dump(),
        options.value("padding", Json(0)).dump(), options.value("dilation", Json(1)).dump(), options.value("groups", 1),
        common);
}

Matrix<float> random_floats(Index rows, Index cols, Random random) {
    Matrix<float> matrix(rows, cols);
    random.normals(matrix.flat());
    return matrix;
}

}  // namespace

TEST_CASE("Variational layers reproduce the original's outputs, loss and gradients") {
    const std::string variance = GENERATE("filter", "weight");
    for (const Json& oracle : Json::parse(contents(source_folder / "tests/oracles/variational_layers.json"))) {
        INFO(oracle["name"] << ", a variance for each " << variance);
        Bench bench(example_shape(oracle["input"]), {oracle_layer(oracle, variance)});
        const Layer& layer = *bench.network.nodes()[0].layer;
        const auto logs = bench.part("it.log_variance");
        const std::size_t each = logs.size() / oracle["weight"].size();
        const auto spread = [&](const Json& by_filter) {
            std::vector<float> values;
            for (const float value : flat(by_filter)) values.insert(values.end(), each, value);
            return values;
        };
        for (const std::string name : {"weight", "bias"})
            std::ranges::copy(flat(oracle[name]), bench.part("it." + name).begin());
        layer.initialize_variances(bench.weights);
        CHECK(agree(logs, spread(oracle["initial_log_variance"])));
        CHECK(agree(bench.part("it.log_prior_variance"), flat(oracle["initial_log_prior_variance"])));

        std::ranges::copy(spread(oracle["log_variance"]), logs.begin());
        bench.weights.back() = oracle["log_prior_variance"];
        bench.pack();
        const auto input = channels_last(oracle["input"]);
        CHECK(agree(bench.forward(input).flat(), channels_last(oracle["output_without_noise"]).flat()));
        const auto noise = channels_last(oracle["noise"]);
        const auto output = bench.forward(input, {noise.data, noise.data + noise.size()});
        CHECK(agree(output.flat(), channels_last(oracle["output"]).flat()));
        CHECK(bench.compression(oracle["beta"]) == Approx(oracle["compression_loss"].get<double>()).epsilon(1e-6));
        const std::vector<double> nats = layer.information(bench.weights).nats;
        CHECK(2 * std::accumulate(nats.begin(), nats.end(), 0.0) ==
              Approx(oracle["compression_loss"].get<double>()).epsilon(1e-6));

        const Matrix<float> below(input.rows, input.cols);
        const std::array<View<const float>, 1> inputs{input};
        const std::array<View<float>, 1> belows{below};
        layer.backward({inputs, output, bench.weights, bench.packed.flat().first(layer.packed_size()),
                        bench.tape.saved[0].flat(), bench.tape.setup.noise},
                       {channels_last(oracle["upstream"]), belows, bench.gradient});
        const Json& expected = oracle["gradient"];
        CHECK(agree(below.flat(), channels_last(expected["input"]).flat()));
        for (const std::string name : {"weight", "bias", "log_prior_variance"})
            CHECK(agree(bench.part("it." + name, bench.gradient), flat(expected.value(name, Json()))));
        std::vector<float> by_filter(oracle["weight"].size());
        for (std::size_t i = 0; i < logs.size(); ++i)
            by_filter[i / each] += bench.part("it.log_variance", bench.gradient)[i];
        CHECK(agree(by_filter, flat(expected["log_variance"])));
    }
}

TEST_CASE("The compression loss is twice the KL divergence, and counts each layer of a block once") {
    const std::string layer = "{ type = 'variational_linear', units = 1, bias = false, clamp = 80, inputs = 'input' }";
    Bench bench({2},
                {layer, layer,
                 "{ type = 'add', inputs = ['variational_linear1', 'variational_linear2', 'variational_linear1'] }"});
    bench.weights = {1, 1, std::log(0.25F), 0, 1, 1, std::log(0.25F), 0};
    bench.pack();
    CHECK(bench.compression() == Approx(2 * 3.272589));
    CHECK(bench.network.nodes()[0].layer->information(std::span(bench.weights).first(4)).nats[0] == Approx(1.636294));
}

TEST_CASE("A log variance above the clamp is held there and gets no gradient") {
    Bench bench({2}, {"{ type = 'variational_linear', units = 1, bias = false }"});
    bench.weights = {0, 0, 0, 0};
    bench.pack();
    const std::array<float, 2> input{1, 2};
    const auto output = bench.forward({input.data(), 1, 2}, {1});
    CHECK(output(0, 0) * output(0, 0) == Approx(0.248936));
    bench.network.backward(output, bench.tape, bench.gradient);
    bench.compression(1);
    CHECK(bench.gradient[2] == 0);
    CHECK(bench.gradient[0] != 0);
}

TEST_CASE("A variational layer with one input starts at finite values") {
    CHECK(all_finite(std::span<const float>(Bench({1}, {"{ type = 'variational_linear', units = 3 }"}).weights)));
    CHECK(all_finite(std::span<const float>(Bench({1}, {"{ type = 'variational_linear', units = 1 }"}).weights)));
}

TEST_CASE("Two equal rows of a batch get different noise, unless the layer's is off") {
    const bool noise = GENERATE(true, false);
    Bench bench({1}, {fmt::format("{{ type = 'variational_linear', units = 1, noise = {} }}", noise)});
    Random random;
    const Noise source = [&](std::span<float> values) { random.normals(values); };
    const std::array<float, 2> input{1, 1};
    const auto output =
        bench.network.forward({bench.weights, bench.packed.flat(), &source}, {input.data(), 2, 1}, bench.tape);
    CHECK((output(0, 0) != output(1, 0)) == noise);
}

TEST_CASE("Bulk normal numbers have a normal's moments and no correlation") {
    on_every_instruction_set([] {
        const auto values = random_floats(1, 1'000'003, Random(1));
        const auto mean = [&](auto term) {
            double sum = 0;
            for (Index i = 0; i < 999'000; ++i) sum += term(values.data + i);
            return sum / 999'000;
        };
        // Five standard errors each.
        CHECK(mean([](const float* x) { return x[0]; }) == Approx(0).margin(0.005));
        CHECK(mean([](const float* x) { return x[0] * x[0]; }) == Approx(1).margin(0.007));
        CHECK(mean([](const float* x) { return std::pow(x[0], 4); }) == Approx(3).margin(0.05));
        for (const int lag : {1, 128, 256, 512}) {
            CHECK(mean([&](const float* x) { return x[0] * x[lag]; }) == Approx(0).margin(0.005));
            CHECK(mean([&](const float* x) { return x[0] * x[0] * x[lag] * x[lag]; }) == Approx(1).margin(0.02));
        }
    });
}

TEST_CASE("Every layer's gradients agree with finite differences") {
    // The layer reads "a", a 5×6×4 image, unless it says otherwise. Those not listed need no options.
    const std::multimap<std::string, std::string> options{
        {"add", "inputs = ['a', 'b', 'a']"},
        {"average_pool", "size = 3, stride = 2, padding = 1, round_up = true"},
        {"average_pool", "size = [2, 3], padding = 1, count_padding = false"},
        {"clip", "low = -0.5, high = 1, gain = 0.7, offset = 0.1"},
        {"concatenate", "inputs = ['a', 'input', 'b']"},
        {"conv2d", "filters = 6, size = [2, 3], stride = [2, 1], padding = [0, 1, 2, 1], dilation = 2, groups = 2"},
        {"linear", "units = 7, inputs = 'list'"},
        {"max_pool", "size = 3, stride = 2, padding = 1"},
        {"multiply", "inputs = ['a', 'b']"},
        {"multiply", "inputs = ['pixel', 'a']"},
        {"slice", "start = [-1, 1, 0], size = [6, 2, 4], step = [1, 2, 2]"},
        {"unflatten", "shape = [3, 8, 5]"},
        {"variational_conv2d", "filters = 3, size = 1, padding = 1, start_factor = 0.05"},
        {"variational_conv2d", "filters = 8, size = 3, groups = 4, variance = 'weight', start_factor = 0.05"},
        {"variational_conv2d", "filters = 4, size = 3, groups = 4, stride = 2, padding = 1, start_factor = 0.05"},
        {"variational_linear", "units = 5, inputs = 'list', start_factor = 1"},
    };
    const std::string type = GENERATE(from_range(registry().names("layer")));
    const bool training = GENERATE(false, true);
    Words settings;
    for (auto [entry, end] = options.equal_range(type); entry != end; ++entry)
        settings.push_back(fmt::format("{{ type = '{}', {} }}", type, entry->second));
    if (settings.empty()) settings.push_back(type);
    for (const std::string& setting : settings) {
        INFO(setting << ", training " << training);
        Bench bench({5, 6, 3},
                    {"{ type = 'conv2d', filters = 4, size = 1, name = 'b' }", "{ type = 'flatten', name = 'list' }",
                     "{ type = 'global_average_pool', inputs = 'b', name = 'pixel' }",
                     "{ type = 'conv2d', filters = 4, size = 1, inputs = 'input', name = 'a' }", setting});
        const auto input = random_floats(3, 90, Random(1));
        const auto upstream = random_floats(3, bench.network.output_size(), Random(2));
        const auto objective = [&] {
            bench.pack();
            const auto output = bench.forward(input, {0.5F, -1, 2, 0.3F, -0.7F, 1.1F, -2}, training);
            return std::inner_product(output.data, output.data + output.size(), upstream.data, 0.0);
        };
        objective();
        bench.network.backward(upstream, bench.tape, bench.gradient);
        for (const Network::Part& part : bench.network.parts()) {
            if (part.role == Parameter::Role::statistic) continue;
            INFO(part.name);
            const auto direction = random_floats(1, part.range.size, Random(3));
            const auto claimed = std::inner_product(direction.data, direction.data + direction.size(),
                                                    &bench.gradient[part.range.offset], 0.0);
            const std::vector<float> centre = bench.weights;
            const auto at = [&](float step) {
                for (Index k = 0; k < part.range.size; ++k)
                    bench.weights[part.range.offset + k] += step * direction.data[k];
                const double value = objective();
                bench.weights = centre;
                return value;
            };
            // Steps of 1e-4 seldom cross a kink, and leave float32 rounding of about 0.02 in sums near 10.
            CHECK(claimed == Approx((at(1e-4F) - at(-1e-4F)) / 2e-4).epsilon(0.005).margin(0.05));
        }
    }
}

TEST_CASE("Layers refuse shapes that do not fit") {
    CHECK_THROWS_WITH(Bench({5, 5, 3}, {"{ type = 'conv2d', filters = 4, size = 7 }"}),
                      Contains("does not fit into the 5×5×3 image"));
    CHECK_THROWS_WITH(Bench({5, 5, 3}, {"{ type = 'conv2d', filters = 4, size = 1, groups = 2 }"}),
                      Contains("must divide"));
    CHECK_THROWS_WITH(Bench({5, 5, 3}, {"{ type = 'linear', units = 4 }"}), Contains("flatten"));
    CHECK_THROWS_WITH(Bench({5}, {"{ type = 'max_pool', size = 2 }"}), Contains("needs an image"));
    CHECK_THROWS_WITH(Bench({5}, {"{ type = 'linear', units = 4 }", "{ type = 'add', inputs = ['input', 'linear1'] }"}),
                      Contains("one shape, not 5 and 4"));
    CHECK_THROWS_WITH(Bench({5}, {"{ type = 'relu', inputs = 'inptu' }"}), Contains(R"(Did you mean "input"?)"));
}

}  // namespace steinlab::testing
