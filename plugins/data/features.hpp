// From a table's columns to a model's inputs.
#pragma once

#include <steinlab/data.hpp>
#include <steinlab/table.hpp>

namespace steinlab {

/// Adds a column as one feature if it holds numbers. Categories become an indicator for each of the training rows'
/// labels but the first. `is_categorical` says that the user has asked for that.
void add_features(const Table& table, Index column, bool is_categorical, std::span<const Index> rows,
                  std::span<const Index> training_rows, std::vector<Feature>& features);

/// The unscaled features by row: a part of the table where that will do, or else `storage`. `columns` has each
/// feature's column. A label that the features do not know counts as the first, or is an InputError if `is_strict`.
View<const double> encode_features(const Table& table, std::span<const Feature> features,
                                   std::span<const Index> columns, std::span<const Index> rows, bool is_strict,
                                   Matrix<double>& storage);

}  // namespace steinlab
