#include "network_model.hpp"
#include "onnx/importer.hpp"

#include <steinlab/files.hpp>

namespace {

using namespace steinlab;

struct Imported final : NetworkModel {
    std::filesystem::path path;
    onnx::ModelProto model;

    void declare(Options& options) override {
        options.add("path", path, "An ONNX file; any external data must lie in its folder").required();
        NetworkModel::declare(options);
    }

    void open() override {
        const Buffer<char> bytes = read_bytes(path, std::numeric_limits<int>::max());
        if (!model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) || model.graph().node().empty() ||
            model.opset_import().empty()) {
            refuse("path", "is not an ONNX model, or it is cut short.");
        }
        const Shape declared = onnx_input(model.graph(), path).shape;
        if (declared.size() == 4) expected_inputs = Layout{.shape = {declared[2], declared[3], declared[1]}};
    }

    Architecture describe(const Shape& input) override {
        Architecture architecture = import_onnx(model, path, input, *this);
        model = {};
        return architecture;
    }
};

}  // namespace

STEINLAB_PLUGIN(Imported, "onnx", "A trained network from an ONNX file");
