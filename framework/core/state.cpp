#include <steinlab/errors.hpp>
#include <steinlab/state.hpp>

#include <fmt/format.h>

namespace steinlab {

std::size_t State::saved_size(const std::string& name) const {
    const auto saved = fields_.find(name);
    return saved != fields_.end() ? saved->second.size() : 0;
}

void State::bytes(const std::string& name, std::span<std::byte> memory) {
    const std::span letters(reinterpret_cast<char*>(memory.data()), memory.size());
    if (!restoring_) {
        fields_[name].assign(letters.begin(), letters.end());
        return;
    }
    const auto saved = fields_.find(name);
    if (saved == fields_.end() || saved->second.size() != memory.size()) {
        throw InputError(fmt::format(R"(The saved state has no field "{}" of {} bytes.)", name, memory.size()));
    }
    std::ranges::copy(saved->second, letters.begin());
}

}  // namespace steinlab
