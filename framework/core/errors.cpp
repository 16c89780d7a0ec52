#include <steinlab/errors.hpp>

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace steinlab {
namespace {

/// Insertions, deletions, substitutions and swaps of neighbours, whatever the letter case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
    const auto same = [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); };
    std::vector<std::size_t> older(b.size() + 1), old(b.size() + 1), now(b.size() + 1);
    std::iota(now.begin(), now.end(), 0);
    for (std::size_t i = 1; i <= a.size(); ++i) {
        older.swap(old);
        old.swap(now);
        now[0] = i;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            now[j] = std::min({old[j] + 1, now[j - 1] + 1, old[j - 1] + (same(a[i - 1], b[j - 1]) ? 0 : 1)});
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1])) {
                now[j] = std::min(now[j], older[j - 2] + 1);
            }
        }
    }
    return now.back();
}

}  // namespace

InputError::~InputError() = default;

std::string suggest(std::string_view word, std::span<const std::string> known) {
    constexpr std::size_t longest = 100;
    constexpr std::size_t most_listed = 20;
    const std::string* nearest = nullptr;
    std::size_t least = std::clamp<std::size_t>(word.size() / 3, 1, 3) + 1;
    for (const std::string& candidate : known) {
        const std::size_t distance = edit_distance(word.substr(0, longest), candidate.substr(0, longest));
        if (distance < least) {
            least = distance;
            nearest = &candidate;
        }
    }
    if (nearest != nullptr) return fmt::format(R"( Did you mean "{}"?)", *nearest);
    if (known.empty()) return " There are none.";
    const auto listed = known.first(std::min(known.size(), most_listed));
    return fmt::format(" The choices are {}{}.", fmt::join(listed, ", "), known.size() > most_listed ? ", .." : "");
}

}  // namespace steinlab
