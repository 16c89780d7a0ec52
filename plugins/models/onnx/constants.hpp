// The values of an ONNX graph that do not depend on its input. Whole numbers are held as floats too, which is exact
// for any extent that fits in memory.
#pragma once

#include <steinlab/tensors.hpp>

#include <onnx/onnx_pb.h>

namespace steinlab {

/// `folder` is where external data may lie. Everything here throws std::runtime_error with the end of a sentence.
Tensor read_constant(const onnx::TensorProto& proto, const std::filesystem::path& folder);

/// A node, with those of its inputs that are constant.
struct Operation {
    const onnx::NodeProto& node;
    /// Null for an input that is left out, or that depends on the network's input.
    std::vector<const Tensor*> constants;

    bool has_input(int place) const { return place < node.input_size() && !node.input(place).empty(); }
    const Tensor& constant(int place) const;
    const onnx::AttributeProto* attribute(std::string_view name) const;
    Index integer(std::string_view name, Index fallback) const;
    double real(std::string_view name, double fallback) const;
    std::string text(std::string_view name, const std::string& fallback) const;
    /// What old opsets give as the attribute `name`, and new ones as input `place`.
    Shape integers(std::string_view name, int place = -1, const Shape& fallback = {}) const;
};

/// The result of an operation all of whose inputs are constant.
Tensor fold(const Operation& operation, const std::filesystem::path& folder);

/// The shape after Reshape, Flatten, Squeeze or Unsqueeze.
Shape reshaped(const Operation& operation, const Shape& shape);

/// What a Slice takes along each axis.
struct Cut {
    Shape start, size, step;
};
Cut cut_of(const Operation& slice, const Shape& shape);

/// `axis` counted from the front.
std::size_t axis_in(const Shape& shape, Index axis);

Tensor transposed(const Tensor& tensor, const Shape& order);

}  // namespace steinlab
