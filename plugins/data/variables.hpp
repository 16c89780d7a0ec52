// A table's columns as the variables of a formula.
#pragma once

#include <steinlab/data.hpp>
#include <steinlab/table.hpp>

namespace steinlab {

struct UsedColumn {
    Demand::Variable variable;
    Index column;
};

/// The variables that are columns of the table.
std::vector<UsedColumn> used_columns(const Table& table, std::span<const Demand::Variable> variables);

/// One column, by row of the table.
class Variable {
public:
    /// Text is categories. With `is_categorical` anything is; with `has_levels`, numbers are that as well.
    Variable(const Table& table, Index column, std::span<const Index> rows, bool is_categorical, bool has_levels);
    /// With the levels or the scaling that `describe` gave it in an earlier run.
    Variable(const Table& table, Index column, std::span<const Index> rows, const std::string& name,
             std::span<const Feature> features);
    /// From numbers, or from the places of `classes`, counted from 0.
    Variable(std::vector<double> values, std::vector<std::string> classes);

    /// Categories are left alone.
    void scale(const std::string& method, std::span<const Index> training_rows);
    void describe(const std::string& name, std::vector<Feature>& features) const;
    /// "0" and "1", or "1" to the largest value, if it holds just such numbers; otherwise nothing.
    std::vector<std::string> own_classes(std::span<const Index> rows, bool is_binary) const;

    Array at(std::span<const Index> rows) const;

private:
    Array array_;
    Feature unit_;
};

}  // namespace steinlab
