#include "constants.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <fstream>
#include <numeric>

namespace steinlab {
namespace {

namespace fs = std::filesystem;

void require(bool condition, const std::string& otherwise) {
    if (!condition) throw std::runtime_error(otherwise);
}

Index count_of(const Shape& shape) {
    const auto count = checked_count(shape);
    require(count.has_value(), "has an impossible shape");
    return *count;
}

std::string external_bytes(const onnx::TensorProto& proto, const fs::path& folder) {
    std::map<std::string, std::string> fields;
    for (const auto& entry : proto.external_data()) fields[entry.key()] = entry.value();
    const std::string& location = fields["location"];
    std::error_code error;
    const fs::path file = weakly_canonical(folder / location, error);  // links are followed first
    const fs::path inside = file.lexically_relative(folder);
    require(!inside.empty() && *inside.begin() != "..",
            fmt::format(R"(has its data in "{}", which is outside the model's folder)", location));
    require(is_regular_file(file, error),
            fmt::format(R"(has its data in "{}", and there is no such file beside the model)", location));

    const auto size = static_cast<Index>(file_size(file));
    const auto number = [&](const char* key, Index fallback) {
        const std::string& text = fields[key];
        const bool is_read =
            text.empty() || *std::from_chars(text.data(), text.data() + text.size(), fallback).ptr == '\0';
        return is_read ? fallback : -1;
    };
    const Index offset = number("offset", 0);
    const Index length = number("length", size - std::max<Index>(offset, 0));
    require(offset >= 0 && length >= 0 && length <= size - offset,
            fmt::format(R"(lies outside "{}", which may be cut short)", location));
    std::string bytes(length, '\0');
    require(!std::ifstream(file, std::ios::binary).seekg(offset).read(bytes.data(), length).fail(), "cannot be read");
    return bytes;
}

/// Numbers that the file holds in a typed list, as they would stand in raw data.
template <class Stored, class List>
std::string bytes_of(const List& list) {
    const std::vector<Stored> values(list.begin(), list.end());
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Stored)};
}

/// A tensor of `shape` whose element at each place comes from `source(place)`.
template <class Source>
Tensor generate(const Shape& shape, Source source) {
    Tensor result{shape, std::vector<float>(count_of(shape))};
    Shape place(shape.size());
    for (float& value : result.values) {
        value = source(place);
        for (Index axis = std::ssize(shape) - 1; axis >= 0 && ++place[axis] == shape[axis]; --axis) place[axis] = 0;
    }
    return result;
}

/// The element at `coordinate(axis)` along each axis.
template <class Coordinate>
float element(const Tensor& tensor, Coordinate coordinate) {
    Index offset = 0;
    for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis) {
        const Index place = coordinate(axis);
        if (place < 0 || place >= tensor.shape[axis]) throw std::runtime_error("reads outside its input");
        offset = offset * tensor.shape[axis] + place;
    }
    return tensor.values[offset];
}

Index whole(float value) {
    return std::isnan(value) ? 0 : static_cast<Index>(std::clamp(value, -0x1p40F, 0x1p40F));
}

Tensor literal(const Operation& operation, const fs::path& folder) {
    require(operation.node.attribute_size() == 1, "needs one value");
    const onnx::AttributeProto& value = operation.node.attribute(0);
    if (value.has_t()) return read_constant(value.t(), folder);
    if (value.has_f() || value.has_i()) return {{}, {value.has_f() ? value.f() : static_cast<float>(value.i())}};
    if (value.floats_size() > 0) return {{value.floats_size()}, {value.floats().begin(), value.floats().end()}};
    return {{value.ints_size()}, {value.ints().begin(), value.ints().end()}};
}

/// Concat and Gather appear on constants only where a shape is being worked out, so on lists.
Tensor fold_lists(const Operation& operation) {
    const Tensor& first = operation.constant(0);
    require(first.shape.size() == 1, "is supported on constants only if they are lists");
    if (operation.node.op_type() == "Gather") {
        Tensor result = operation.constant(1);
        for (float& value : result.values) value = first.values[axis_in(Shape(first.values.size()), whole(value))];
        return result;
    }
    Tensor result;
    for (int i = 0; i < operation.node.input_size(); ++i) {
        const std::vector<float>& more = operation.constant(i).values;
        result.values.insert(result.values.end(), more.begin(), more.end());
        result.shape = {count_of({std::ssize(result.values)})};
    }
    return result;
}

}  // namespace

Tensor read_constant(const onnx::TensorProto& proto, const fs::path& folder) {
    using Proto = onnx::TensorProto;
    static const std::map<int, NumberType> types{
        {Proto::FLOAT, NumberType::float32},     {Proto::FLOAT16, NumberType::float16},
        {Proto::BFLOAT16, NumberType::bfloat16}, {Proto::DOUBLE, NumberType::float64},
        {Proto::INT32, NumberType::int32},       {Proto::INT64, NumberType::int64}};
    const auto type = types.find(proto.data_type());
    require(type != types.end(),
            fmt::format("has the unsupported type {}", onnx::TensorProto_DataType_Name(proto.data_type())));
    std::string other;
    if (proto.data_location() == Proto::EXTERNAL) {
        other = external_bytes(proto, folder);
    } else if (!proto.has_raw_data()) {
        const bool is_half = type->second == NumberType::float16 || type->second == NumberType::bfloat16;
        other = bytes_of<float>(proto.float_data()) + bytes_of<double>(proto.double_data()) +
                bytes_of<std::int64_t>(proto.int64_data()) +
                (is_half ? bytes_of<std::uint16_t>(proto.int32_data()) : bytes_of<std::int32_t>(proto.int32_data()));
    }
    const Shape shape(proto.dims().begin(), proto.dims().end());
    auto values = decode_numbers(other.empty() ? proto.raw_data() : other, type->second, count_of(shape));
    require(values.has_value(), "has a shape that does not fit its data");
    return {shape, std::move(*values)};
}

const Tensor& Operation::constant(int place) const {
    require(has_input(place) && constants[place] != nullptr,
            fmt::format("needs a constant as its input {}", place + 1));
    return *constants[place];
}

const onnx::AttributeProto* Operation::attribute(std::string_view name) const {
    for (const onnx::AttributeProto& candidate : node.attribute()) {
        if (candidate.name() == name) return &candidate;
    }
    return nullptr;
}

Index Operation::integer(std::string_view name, Index fallback) const {
    return attribute(name) != nullptr ? whole(static_cast<float>(attribute(name)->i())) : fallback;
}

double Operation::real(std::string_view name, double fallback) const {
    return attribute(name) != nullptr ? attribute(name)->f() : fallback;
}

std::string Operation::text(std::string_view name, const std::string& fallback) const {
    return attribute(name) != nullptr ? attribute(name)->s() : fallback;
}

Shape Operation::integers(std::string_view name, int place, const Shape& fallback) const {
    Shape values;
    if (attribute(name) != nullptr) {
        for (const Index value : attribute(name)->ints())
            values.push_back(std::clamp(value, -(Index{1} << 40), Index{1} << 40));
    } else if (place >= 0 && has_input(place)) {
        for (const float value : constant(place).values) values.push_back(whole(value));
    }
    return values.empty() ? fallback : values;
}

std::size_t axis_in(const Shape& shape, Index axis) {
    require(axis >= -std::ssize(shape) && axis < std::ssize(shape), "names an axis that its input does not have");
    return axis < 0 ? axis + std::ssize(shape) : axis;
}

Shape reshaped(const Operation& operation, const Shape& shape) {
    const std::string& type = operation.node.op_type();
    const Index count = count_of(shape);
    Shape result;
    if (type == "Flatten") {
        const auto middle = shape.begin() + static_cast<Index>(axis_in(shape, operation.integer("axis", 1)));
        return {element_count({shape.begin(), middle}), element_count({middle, shape.end()})};
    }
    if (type == "Reshape") {
        result = operation.integers("shape", 1);
        for (std::size_t axis = 0; axis < std::min(result.size(), shape.size()); ++axis)
            result[axis] = result[axis] == 0 ? shape[axis] : result[axis];
        if (const auto open = std::ranges::find(result, -1); open != result.end()) {
            *open = 1;
            *open = count / std::max<Index>(count_of(result), 1);
        }
    } else if (const Shape axes = operation.integers("axes", 1); type == "Unsqueeze") {
        result.assign(shape.size() + axes.size(), -1);
        for (const Index axis : axes) result[axis_in(result, axis)] = 1;
        for (const Index extent : shape) *std::ranges::find(result, -1) = extent;
    } else {
        result = shape;
        for (const Index axis : axes) result[axis_in(shape, axis)] = -1;
        std::erase(result, axes.empty() ? 1 : -1);
    }
    require(count_of(result) == count, fmt::format("asks for a shape that does not fit its input's {} numbers. Do the "
                                                   "data have the size that the network was made for?",
                                                   count));
    return result;
}

Cut cut_of(const Operation& slice, const Shape& shape) {
    const Shape starts = slice.integers("starts", 1);
    Shape axes(starts.size());
    std::iota(axes.begin(), axes.end(), 0);
    axes = slice.integers("axes", 3, axes);
    const Shape ends = slice.integers("ends", 2);
    const Shape steps = slice.integers("steps", 4, Shape(starts.size(), 1));
    require(ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size() &&
                std::ranges::count(steps, 0) == 0,
            "is malformed");
    Cut cut{Shape(shape.size()), shape, Shape(shape.size(), 1)};
    for (std::size_t i = 0; i < starts.size(); ++i) {
        const std::size_t axis = axis_in(shape, axes[i]);
        const Index back = steps[i] < 0 ? 1 : 0;
        const auto place = [&](Index given) {
            return std::clamp(given < 0 ? given + shape[axis] : given, -back, shape[axis] - back);
        };
        cut.start[axis] = place(starts[i]);
        cut.step[axis] = steps[i];
        cut.size[axis] =
            std::max<Index>(0, divide_up((place(ends[i]) - place(starts[i])) * (1 - 2 * back), std::abs(steps[i])));
    }
    return cut;
}

Tensor transposed(const Tensor& tensor, const Shape& order) {
    Shape shape;
    Shape inverse(tensor.shape.size(), -1);
    for (const Index axis : order) {
        inverse[axis_in(tensor.shape, axis)] = std::ssize(shape);
        shape.push_back(tensor.shape[axis_in(tensor.shape, axis)]);
    }
    require(order.size() == inverse.size() && std::ranges::count(inverse, -1) == 0,
            "has an order that does not fit its input");
    return generate(shape, [&](const Shape& place) {
        return element(tensor, [&](std::size_t axis) { return place[inverse[axis]]; });
    });
}

Tensor fold(const Operation& operation, const fs::path& folder) {
    const std::string& type = operation.node.op_type();
    if (type == "Constant") return literal(operation, folder);
    if (type == "Concat" || type == "Gather") return fold_lists(operation);
    const Tensor& first = operation.constant(0);
    if (type == "Identity" || type == "Cast" || type == "CastLike") return first;
    if (type == "Reshape" || type == "Flatten" || type == "Squeeze" || type == "Unsqueeze")
        return {reshaped(operation, first.shape), first.values};
    if (type == "ConstantOfShape") {
        const std::vector<float> value =
            operation.attribute("value") != nullptr ? literal(operation, folder).values : std::vector{0.0F};
        require(value.size() == 1, "needs one value");
        return generate(operation.integers("", 0), [&](const Shape&) { return value[0]; });
    }
    if (type == "Transpose") {
        Shape reversed(first.shape.size());
        std::iota(reversed.rbegin(), reversed.rend(), 0);
        return transposed(first, operation.integers("perm", -1, reversed));
    }
    require(type == "Slice", "is not supported");
    const Cut cut = cut_of(operation, first.shape);
    return generate(cut.size, [&](const Shape& place) {
        return element(first, [&](std::size_t axis) { return cut.start[axis] + cut.step[axis] * place[axis]; });
    });
}

}  // namespace steinlab
