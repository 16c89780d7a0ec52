// Networks from ONNX and safetensors files.
#include "support/networks.hpp"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

namespace steinlab::testing {
namespace {

const std::string evaluate_only = "trainer = { type = 'variational', noise = false, epochs = 0 }\n";

/// y = softmax(relu(x W + b) · 2) on two features, with W = [[1, −2], [0.5, 4]] in float16 in a second file.
struct Example {
    onnx::ModelProto model;
    onnx::GraphProto& graph = *model.mutable_graph();
    onnx::TensorProto& weight = *graph.add_initializer();

    Example() {
        model.add_opset_import()->set_version(21);
        graph.add_input()->set_name("x");
        auto& shape = *graph.mutable_input(0)->mutable_type()->mutable_tensor_type()->mutable_shape();
        shape.add_dim()->set_dim_param("batch");
        shape.add_dim()->set_dim_value(2);
        graph.add_output()->set_name("y");
        weight.set_name("fc.weight");
        weight.set_data_type(onnx::TensorProto::FLOAT16);
        for (const int extent : {2, 2}) weight.add_dims(extent);
        weight.set_data_location(onnx::TensorProto::EXTERNAL);
        weight.add_external_data()->set_key("location");
        locate("w.bin");
        constant("b", {1, -1});
        constant("two", {2});
        node("MatMul", {"x", "fc.weight"}, "product");
        node("Add", {"product", "b"}, "sum");
        node("Relu", {"sum"}, "hidden");
        node("Mul", {"two", "hidden"}, "logits");
        node("Softmax", {"logits"}, "y");
    }

    void locate(const std::string& file) { weight.mutable_external_data(0)->set_value(file); }

    void constant(const std::string& name, const std::vector<float>& values) {
        onnx::TensorProto& tensor = *graph.add_initializer();
        tensor.set_name(name);
        tensor.set_data_type(onnx::TensorProto::FLOAT);
        tensor.add_dims(std::ssize(values));
        tensor.mutable_float_data()->Add(values.begin(), values.end());
    }

    void node(const std::string& type, const Words& inputs, const std::string& output) {
        onnx::NodeProto& added = *graph.add_node();
        added.set_op_type(type);
        for (const std::string& input : inputs) added.add_input(input);
        added.add_output(output);
    }

    /// Writes the files and a recipe, with only `share` of the model's bytes.
    std::string recipe(const Scratch& scratch, double share = 1) const {
        const std::string bytes = model.SerializeAsString();
        scratch.write("m/net.onnx",
                      bytes.substr(0, static_cast<std::size_t>(share * static_cast<double>(bytes.size()))));
        scratch.write("m/w.bin", std::string("\x00\x3c\x00\xc0\x00\x38\x00\x44", 8));
        scratch.write("t.csv", "a,b,y\n1,2,u\n3,0,v\n");
        return scratch.write("r.toml", evaluate_only +
                                           "data = { type = 'table', path = 't.csv', response = 'y', scale = 'none' }\n"
                                           "model = { type = 'onnx', path = 'm/net.onnx' }");
    }
};

/// ResNet-20 as a list of layers, under the names of its PyTorch weights.
std::string resnet20_layers() {
    const auto unit = [](const std::string& prefix, int number, int filters, int stride) {
        return fmt::format(
            "{{ type = 'conv2d', name = '{0}conv{1}', filters = {2}, size = 3, padding = 1, stride = {3}, bias = false "
            "}}, "
            "{{ type = 'batch_norm', name = '{0}bn{1}' }}, ",
            prefix, number, filters, stride);
    };
    std::string layers = unit("", 1, 16, 1) + "{ type = 'relu', name = 'out' }, ";
    std::string skip = "out";
    for (int block = 0; block < 9; ++block) {
        const std::string name = fmt::format("layer{}.{}.", block / 3 + 1, block % 3);
        const int filters = 16 << block / 3;
        const bool shrinks = block == 3 || block == 6;
        layers += unit(name, 1, filters, shrinks ? 2 : 1) + "'relu', " + unit(name, 2, filters, 1);
        if (shrinks) {
            layers += fmt::format(
                "{{ type = 'slice', name = '{0}skip', inputs = '{1}', start = [{2}, 0, 0], size = [{3}, {4}, {4}], "
                "step = [1, 2, 2] }}, ",
                name, skip, -filters / 4, filters, 512 / filters);
            skip = name + "skip";
        }
        layers += fmt::format("{{ type = 'add', inputs = ['{0}bn2', '{1}'] }}, {{ type = 'relu', name = '{0}out' }}, ",
                              name, skip);
        skip = name + "out";
    }
    return layers + "'global_average_pool', 'flatten', { type = 'linear', name = 'linear', units = 10 }";
}

}  // namespace

TEST_CASE("An ONNX graph with float16 weights in a second file gives its logits") {
    Scratch scratch;
    const auto run = scratch.run(Example().recipe(scratch));
    const std::string predicted = scratch.steinlab({"predict", run.folder, "t.csv"}).out;
    CHECK(csv_column(predicted, "logit[u]") == std::vector<double>{6, 8});
    CHECK(csv_column(predicted, "logit[v]") == std::vector<double>{10, 0});
    CHECK(Safetensors::read(run.folder / "model.safetensors").tensors.at("fc.bias").values ==
          std::vector<float>{1, -1});
}

TEST_CASE("A faulty ONNX file is refused with its cause") {
    Scratch scratch;
    Example example;
    const auto refusal = [&](double share = 1) {
        const Outcome outcome = scratch.attempt(example.recipe(scratch, share));
        CHECK(outcome.status == 2);
        return outcome.error;
    };
    SECTION("cut short") {
        CHECK_THAT(refusal(0.6), Contains("cut short"));
    }
    SECTION("an unknown operator") {
        example.graph.mutable_node(2)->set_op_type("LSTM");
        CHECK_THAT(refusal(), Contains(R"(the operator LSTM (node "hidden") is not supported)"));
    }
    SECTION("data that do not fit their shape") {
        example.weight.set_dims(0, 3);
        CHECK_THAT(refusal(), Contains(R"("fc.weight" has a shape that does not fit its data)"));
    }
    SECTION("a shape that does not fit the table") {
        example.weight.set_dims(0, 4);
        example.weight.set_dims(1, 1);
        CHECK_THAT(refusal(), Contains("MatMul") && Contains("has a weight of 1×4, and its input of 2 needs 1×2"));
    }
    SECTION("external data outside the folder") {
        const std::string outside = scratch.write("secret.bin", "12345678");
        create_directories(scratch.path / "m");
        fs::create_symlink(outside, scratch.path / "m/link.bin");
        for (const std::string& location : Words{"../secret.bin", outside, "link.bin"}) {
            example.locate(location);
            CHECK_THAT(refusal(), Contains("outside the model's folder"));
        }
    }
}

TEST_CASE("A faulty safetensors file is refused with its cause") {
    Scratch scratch;
    const auto recipe = Example().recipe(scratch);
    const auto refusal = [&](const std::string& bytes) {
        const Outcome outcome = scratch.attempt(
            recipe, {"model={ type = 'network', layers = [{ type = 'linear', units = 2, bias = false }] }",
                     "model.weights=" + scratch.write("w.safetensors", bytes)});
        CHECK(outcome.status == 2);
        return outcome.error;
    };
    const auto file = [](Tensors tensors) { return Safetensors{std::move(tensors), {}}.bytes(); };
    const Tensor square{{2, 2}, {1, 2, 3, 4}};
    const std::string good = file({{"linear1.weight", square}});
    CHECK_THAT(refusal(good.substr(0, good.size() - 1)), Contains("lies outside the file"));
    CHECK_THAT(refusal(good.substr(0, 20)), Contains("cut short"));
    CHECK_THAT(refusal(file({{"linear1.weight", {{2, 3}, square.values}}})), Contains("does not fit its bytes"));
    CHECK_THAT(refusal(file({{"linear1.weight", {{1, 4}, square.values}}})),
               Contains("to be 2×2, and the trained weights have 1×4"));
    CHECK_THAT(refusal(file({{"linear.weight", square}})),
               Contains(R"(lacks the tensor "linear1.weight". Did you mean "linear.weight"?)"));
    CHECK_THAT(refusal(file({{"linear1.weight", square}, {"linear1.bias", square}})), Contains("has no place"));
}

TEST_CASE("The trained networks give their expected logits and accuracy") {
    const fs::path models = shared_file("data/models");
    if (models.empty()) return;
    const auto [name, from_list] = GENERATE(
        table<std::string, bool>({{"mnist-cnn", false}, {"resnet20-cifar10", false}, {"resnet20-cifar10", true}}));
    const Json expected = Json::parse(contents(models / (name + ".expected.json")));
    const std::string images = models / expected["images"].get<std::string>();
    const Json& scaling = expected["preprocessing"];
    const std::string more =
        expected.contains("labels")
            ? fmt::format("labels = '{}'", (models / expected["labels"].get<std::string>()).string())
            : fmt::format("mean = {}, sd = {}", scaling["mean"].dump(), scaling["std"].dump());
    const std::string model = from_list ? fmt::format("type = 'network', weights = '{}.safetensors', layers = [{}]",
                                                      (models / name).string(), resnet20_layers())
                                        : fmt::format("type = 'onnx', path = '{}.onnx'", (models / name).string());
    Scratch scratch;
    const auto run = scratch.run(
        scratch.write("r.toml", fmt::format("{}data = {{ type = 'images', path = '{}', {} }}\nmodel = {{ {} }}",
                                            evaluate_only, images, more, model)));
    CHECK(run.metric("train_accuracy") == Approx(expected["accuracy"].get<double>()));
    const std::string predicted = scratch.steinlab({"predict", run.folder, images, "--set", "data.limit=5"}).out;
    for (int c = 0; c < 10; ++c) {
        const std::vector<double> logits = csv_column(predicted, fmt::format("logit[{}]", c));
        for (int i = 0; i < 5; ++i)
            CHECK(logits.at(i) == Approx(expected["logits_first_5"][i][c].get<double>()).epsilon(0).margin(1e-4));
    }
}

}  // namespace steinlab::testing
