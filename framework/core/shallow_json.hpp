#pragma once

#include <nlohmann/json.hpp>

namespace steinlab {

/// A filter for nlohmann's `parse`. It drops what lies deeper than any of our files nest, since copying or printing
/// a value recurses without limit.
inline constexpr auto is_shallow = [](int depth, auto /*event*/, auto& /*value*/) { return depth < 8; };

}  // namespace steinlab
