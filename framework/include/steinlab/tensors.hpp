// Named arrays of weights, and their files.
#pragma once

#include <steinlab/view.hpp>

#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace steinlab {

struct Tensor {
    Shape shape;
    std::vector<float> values;
};

using Tensors = std::map<std::string, Tensor>;

/// The most elements that one tensor, or one example's value inside a network, may have.
inline constexpr Index max_tensor_size = Index{1} << 30;

/// The element count of a shape that comes from outside; nothing if an extent is negative or it is past the limit.
STEINLAB_API std::optional<Index> checked_count(const Shape& shape);

enum class NumberType { float16, bfloat16, float32, float64, int32, int64 };

/// Little-endian numbers as floats; nothing unless the bytes hold exactly `count` of them.
STEINLAB_API std::optional<std::vector<float>> decode_numbers(std::string_view bytes, NumberType type, Index count);

struct STEINLAB_API Safetensors {
    Tensors tensors;
    std::map<std::string, std::string> metadata;

    /// A file that is cut short or inconsistent is an InputError.
    static Safetensors read(const std::filesystem::path& path);
    std::string bytes() const;
};

}  // namespace steinlab
