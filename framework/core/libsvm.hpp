// LIBSVM's sparse text: a label, then `index:value` for each feature that is not 0.
#pragma once

#include <steinlab/table.hpp>

namespace steinlab {

/// By its first lines.
bool is_libsvm(std::string_view text);

/// Fills a table that has its path, with the columns `label`, `x1`, `x2`, ...; those of `wanted` exist even if no row
/// has them.
void read_libsvm(std::string_view text, std::span<const std::string> wanted, Table& table);

}  // namespace steinlab
