// The CSV files of a run. Numbers have the digits that read back exactly.
#pragma once

#include "host/results.hpp"

namespace steinlab {

/// Quoted where needed, and with an apostrophe before text that a spreadsheet would take for a formula.
std::string csv_cell(std::string_view text);

std::string particles_csv(const Results& results);
std::string trace_csv(const Results& results);
std::string predictions_csv(const Predictions& predictions, const Data& data);

/// The names of the trace's figures, in the order in which they first appear.
std::vector<std::string> trace_columns(const Results& results);

}  // namespace steinlab
