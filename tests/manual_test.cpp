// Runs what the manual shows. A block with a name is a file, a `toml` block is also run, and so is an `sh` block.
#include "support/networks.hpp"

#include <onnx/onnx_pb.h>

#include <sstream>

#ifndef __SANITIZE_ADDRESS__  // the manual builds plugins and programs without sanitizers
namespace steinlab::testing {
namespace {

/// What a page leaves to the reader: the parts of a recipe that it is not about.
const std::map<std::string, Words>& completions() {
    const std::string images =
        "data={ type = 'images', path = 'train-images-idx3-ubyte.gz', labels = 'train-labels-idx1-ubyte.gz', limit = "
        "64 }";

    const std::string regression =
        "model={ type = 'network', layers = [{ type = 'linear', units = 5 }, 'relu', { type = 'linear', units = 1 }] }";
    const std::string convolution =
        "model={ type = 'network', layers = [{ type = 'conv2d', filters = 2, size = 3 }, 'flatten', { type = 'linear', "
        "units = 10 }] }";
    static const std::map<std::string, Words> all{
        {"houses.toml", {regression, "trainer=pbp"}},
        {"clothes.toml",
         {"data.limit=64", "data.classes=[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]", convolution, "trainer=variational",
          "trainer.epochs=1"}},
        {"residual.toml", {images, "trainer=variational", "trainer.epochs=1"}},
        {"training.toml", {images, convolution}},
        {"embedding.toml", {images}},
        {"schedules.toml", {"target=banana", "sampler={ type = 'svgd', steps = 20, particles = 10 }"}},
        {"cases.toml", {"data={ type = 'table', response = 'medv' }", regression, "data.split=1", "set=protein"}},
        {"second.toml", {images, "trainer=fisher"}},
    };
    return all;
}

/// The reader's own files.
void write_stand_ins(const Scratch& scratch) {
    for (const char* folder : {"data", "experiments"})
        fs::create_directory_symlink(source_folder / folder, scratch.path / folder);
    for (const auto& file : fs::directory_iterator("/usr/share/datasets/fashion-mnist"))
        fs::create_symlink(file, scratch.path / file.path().filename());
    fs::copy(test_plugins / "libbridge.so", scratch.path / "lotka_volterra_model.so");
    fs::copy(source_folder / "data/boston.csv", scratch.path / "protein.csv");
    scratch.write("protein.test-rows.txt", "0 1 2\n");
    scratch.write("hares.json", R"({"centre": 0})");
    scratch.write(
        "patients.csv",
        "clinic,dose,recovered\nA,0,no\nA,1,yes\nA,2,no\nA,3,yes\nB,0,no\nB,1,no\nB,2,yes\nB,3,no\nB,1,yes\n");
    scratch.write("houses.csv", "address,rooms,price\na,1,10\nb,2,19\nc,3,32\nd,4,41\ne,5,48\n");
    scratch.write("probe.toml", "trainer = 'variational'" + contents(bars_recipe(scratch)));

    onnx::ModelProto model;
    model.add_opset_import()->set_version(17);
    onnx::GraphProto& graph = *model.mutable_graph();
    graph.add_input()->set_name("0");
    for (const int extent : {1, 1, 28, 28})
        graph.mutable_input(0)->mutable_type()->mutable_tensor_type()->mutable_shape()->add_dim()->set_dim_value(
            extent);
    const auto add = [&](const std::string& type, const Shape& weights) {
        onnx::NodeProto& node = *graph.add_node();
        node.set_op_type(type);
        node.add_input(std::to_string(graph.node_size() - 1));
        node.add_output(std::to_string(graph.node_size()));
        if (weights.empty()) return;
        onnx::TensorProto& tensor = *graph.add_initializer();
        tensor.set_name("w" + node.output(0));
        tensor.set_data_type(onnx::TensorProto::FLOAT);
        tensor.mutable_dims()->Add(weights.begin(), weights.end());
        for (Index e = 0; e < element_count(weights); ++e) tensor.add_float_data(0.01F);
        node.add_input(tensor.name());
    };
    add("Flatten", {});
    add("MatMul", {784, 4});
    add("MatMul", {4, 10});
    graph.add_output()->set_name("3");
    scratch.write("resnet18.onnx", model.SerializeAsString());
}

}  // namespace

TEST_CASE("Every recipe and command in the manual runs") {
    std::vector<fs::path> pages{source_folder / "README.md"};
    for (const auto& file : fs::directory_iterator(source_folder / "docs")) {
        if (file.path().extension() == ".md") pages.push_back(file);
    }
    int runs = 0;
    for (const fs::path& page : pages) {
        Scratch scratch;
        write_stand_ins(scratch);
        std::istringstream lines(contents(page));
        for (std::string line; std::getline(lines, line);) {
            INFO(page << ": " << line);
            CHECK(!line.starts_with("    steinlab "));  // it would not be run
            if (!line.starts_with("```")) continue;
            std::string language;
            std::string name;
            std::string block;
            std::istringstream(line.substr(3)) >> language >> name;
            while (std::getline(lines, line) && line != "```") block += line + '\n';
            if (!name.empty()) scratch.write(name, block);
            if (language == "toml") {
                REQUIRE(!name.empty());
                scratch.run(name, completions().contains(name) ? completions().at(name) : Words());
                ++runs;
            } else if (language == "sh") {
                const Outcome outcome = scratch.shell(block);
                INFO(block << outcome.error);
                CHECK(outcome.status == 0);
                ++runs;
            }
        }
    }
    CHECK(runs > 15);
}

TEST_CASE("The plugin reference is what describe prints") {
    INFO("Run: build/bin/steinlab describe >docs/reference.md");
    CHECK((Scratch().steinlab({"describe"}).out == contents(source_folder / "docs/reference.md")));
}

}  // namespace steinlab::testing
#endif
