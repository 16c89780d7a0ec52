#include <steinlab/errors.hpp>
#include <steinlab/files.hpp>
#include <steinlab/tensors.hpp>

#include "shallow_json.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstring>

namespace steinlab {
namespace {

static_assert(std::endian::native == std::endian::little);

float from_half(std::uint16_t bits) {
    const int exponent = bits >> 10 & 0x1f;
    const int fraction = bits & 0x3ff;
    const float size = exponent == 0x1f ? (fraction == 0 ? HUGE_VALF : NAN)
                                        : std::ldexp(static_cast<float>(exponent == 0 ? fraction : fraction + 0x400),
                                                     std::max(exponent, 1) - 25);
    return bits >> 15 != 0 ? -size : size;
}

template <class Stored, class Convert>
std::optional<std::vector<float>> decode(std::string_view bytes, Index count, Convert convert) {
    if (bytes.size() != count * sizeof(Stored)) return std::nullopt;
    std::vector<float> values(count);
    for (Index i = 0; i < count; ++i) {
        Stored stored{};
        std::memcpy(&stored, bytes.data() + i * sizeof stored, sizeof stored);
        values[i] = static_cast<float>(convert(stored));
    }
    return values;
}

Tensor read_tensor(const nlohmann::json& entry, std::string_view data) {
    using enum NumberType;
    static const std::map<std::string, NumberType> types{{"F16", float16}, {"BF16", bfloat16}, {"F32", float32},
                                                         {"F64", float64}, {"I32", int32},     {"I64", int64}};
    const auto type = types.find(entry.at("dtype"));
    if (type == types.end())
        throw std::runtime_error(fmt::format("has the unsupported type {}", entry["dtype"].dump()));
    const Shape shape = entry.at("shape");
    const std::array<Index, 2> offsets = entry.at("data_offsets");
    const auto [begin, end] = offsets;
    if (begin < 0 || end < begin || end > std::ssize(data))
        throw std::runtime_error("lies outside the file, which may be cut short");
    auto values = decode_numbers(data.substr(begin, end - begin), type->second, checked_count(shape).value_or(-1));
    if (!values) throw std::runtime_error("has a shape that does not fit its bytes");
    if (!std::ranges::all_of(*values, [](float value) { return std::isfinite(value); }))
        throw std::runtime_error("holds NaN or infinity");
    return {shape, std::move(*values)};
}

}  // namespace

std::optional<Index> checked_count(const Shape& shape) {
    Index count = 1;
    for (const Index extent : shape) {
        if (extent < 0 || extent > max_tensor_size || (count *= extent) > max_tensor_size) return std::nullopt;
    }
    return count;
}

std::optional<std::vector<float>> decode_numbers(std::string_view bytes, NumberType type, Index count) {
    switch (type) {
        case NumberType::float16:
            return decode<std::uint16_t>(bytes, count, from_half);
        case NumberType::bfloat16:
            return decode<std::uint16_t>(bytes, count,
                                         [](std::uint32_t bits) { return std::bit_cast<float>(bits << 16); });
        case NumberType::float32:
            return decode<float>(bytes, count, std::identity());
        case NumberType::float64:
            return decode<double>(bytes, count, std::identity());
        case NumberType::int32:
            return decode<std::int32_t>(bytes, count, std::identity());
        case NumberType::int64:
            return decode<std::int64_t>(bytes, count, std::identity());
    }
    return std::nullopt;
}

Safetensors Safetensors::read(const std::filesystem::path& path) {
    const Buffer<char> buffer = read_bytes(path);
    const std::string_view bytes(buffer.data(), buffer.size());
    std::uint64_t length = 0;
    if (bytes.size() > sizeof length) std::memcpy(&length, bytes.data(), sizeof length);
    const bool fits = length > 0 && length <= std::min<std::size_t>(bytes.size() - sizeof length, 100 << 20);
    const auto header = nlohmann::json::parse(fits ? bytes.substr(sizeof length, length) : "", is_shallow, false);
    if (!header.is_object())
        throw InputError(fmt::format("{}: this is not a safetensors file, or it is cut short.", path.string()));

    Safetensors file;
    for (const auto& [name, entry] : header.items()) {
        try {
            if (name == "__metadata__") {
                entry.get_to(file.metadata);
            } else {
                file.tensors[name] = read_tensor(entry, bytes.substr(sizeof length + length));
            }
        } catch (const nlohmann::json::exception&) {
            throw InputError(fmt::format(R"({}: the header's entry "{}" is malformed.)", path.string(), name));
        } catch (const std::runtime_error& error) {
            throw InputError(fmt::format(R"({}: the tensor "{}" {}.)", path.string(), name, error.what()));
        }
    }
    return file;
}

std::string Safetensors::bytes() const {
    nlohmann::json header{{"__metadata__", metadata}};
    std::size_t offset = 0;
    for (const auto& [name, tensor] : tensors) {
        const std::size_t end = offset + tensor.values.size() * sizeof(float);
        header[name] = {{"dtype", "F32"}, {"shape", tensor.shape}, {"data_offsets", {offset, end}}};
        offset = end;
    }
    std::string text = header.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    text.resize((text.size() + 7) / 8 * 8, ' ');
    const std::uint64_t length = text.size();
    text.insert(0, reinterpret_cast<const char*>(&length), sizeof length);
    text.reserve(text.size() + offset);
    for (const auto& [name, tensor] : tensors) {
        text.append(reinterpret_cast<const char*>(tensor.values.data()), tensor.values.size() * sizeof(float));
    }
    return text;
}

}  // namespace steinlab
