#pragma once

#include <steinlab/network.hpp>

#include <onnx/onnx_pb.h>

namespace steinlab {

struct OnnxInput {
    std::string name;
    /// As the file declares it, with the batch first and 0 for an extent that it leaves open.
    Shape shape;
};

OnnxInput onnx_input(const onnx::GraphProto& graph, const std::filesystem::path& path);

/// The graph as layers, for examples of shape `input`. It ends before a final softmax or sigmoid, at the logits.
/// `asker` gets the layers from the host.
Architecture import_onnx(const onnx::ModelProto& model, const std::filesystem::path& path, const Shape& input,
                         const Plugin& asker);

}  // namespace steinlab
