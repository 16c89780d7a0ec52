#include "checkpoint.hpp"

#include "sha256.hpp"

#include <steinlab/errors.hpp>

#include <cstring>

namespace steinlab {
namespace {

constexpr std::string_view title = "steinlab checkpoint ";
constexpr std::string_view format = "1\n";
constexpr std::size_t digest_size = 64;

void put(std::string& bytes, std::string_view part) {
    const std::uint64_t size = part.size();
    bytes.append(reinterpret_cast<const char*>(&size), sizeof size).append(part);
}

std::optional<std::string> take(std::string_view& bytes) {
    std::uint64_t size = 0;
    if (bytes.size() < sizeof size) return std::nullopt;
    std::memcpy(&size, bytes.data(), sizeof size);
    if (size > bytes.size() - sizeof size) return std::nullopt;
    std::string part(bytes.substr(sizeof size, size));
    bytes.remove_prefix(sizeof size + size);
    return part;
}

}  // namespace

std::string encode_checkpoint(const State::Fields& fields) {
    std::string bytes = std::string(title).append(format);
    for (const auto& [name, value] : fields) {
        put(bytes, name);
        put(bytes, value);
    }
    bytes += sha256(bytes);
    return bytes;
}

std::optional<State::Fields> decode_checkpoint(std::string_view bytes) {
    if (bytes.size() < title.size() + digest_size || !bytes.starts_with(title)) return std::nullopt;
    std::string_view body = bytes.substr(0, bytes.size() - digest_size);
    if (!bytes.ends_with(sha256(body))) return std::nullopt;
    body.remove_prefix(title.size());
    if (!body.starts_with(format)) throw InputError("The checkpoint has a later format than this steinlab reads.");
    State::Fields fields;
    for (body.remove_prefix(format.size()); !body.empty();) {
        const auto name = take(body);
        auto value = take(body);
        if (!name || !value) return std::nullopt;
        fields[*name] = std::move(*value);
    }
    return fields;
}

}  // namespace steinlab
