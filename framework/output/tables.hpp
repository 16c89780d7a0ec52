// The CSV files of a run. Numbers have the digits that read back exactly.
#pragma once

#include "host/results.hpp"
#include "host/stored_run.hpp"

namespace steinlab {

/// Quoted where needed, and with an apostrophe before text that a spreadsheet would take for a formula.
std::string csv_cell(std::string_view text);

std::string particles_csv(const Results& results);
std::string draws_csv(const Results& results, const Draws& draws);
std::string trace_csv(const Results& results);
std::string predictions_csv(const Predictions& predictions, const Data& data);
std::string forecast_csv(const Forecast& forecast);
std::string embedding_csv(const LayerInformation& layers);
std::string distances_csv(const Distances& distances);

/// The names of the trace's figures, in the order in which they first appear.
std::vector<std::string> trace_columns(const Results& results);

/// With this many significant digits, but a large count whole.
std::string short_figure(double value, int digits);

/// Rows of cells; the first is the header.
using TextTable = std::vector<std::vector<std::string>>;

TextTable parameter_rows(std::span<const ParameterSummary> parameters);
std::string text_csv(const TextTable& table);

}  // namespace steinlab
