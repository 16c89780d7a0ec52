#pragma once

#include "host/study.hpp"
#include "tables.hpp"

namespace steinlab {

/// A row for each run, with `digits` significant digits, or all of them if that is 0.
TextTable runs_table(const Study& study, int digits);
/// A row for each group: mean ± standard error.
TextTable means_table(const Study& study);
/// The same for the paired differences between methods. It has only its header if there are none.
TextTable differences_table(const Study& study);

/// Cells stay text, whatever they hold.
std::string markdown(const TextTable& table);
std::string latex(const TextTable& table);

}  // namespace steinlab
