#include "variables.hpp"

#include "columns.hpp"
#include "scaling.hpp"

#include <fmt/format.h>

#include <cmath>

namespace steinlab {
namespace {

std::vector<double> numbers_in(const Table& table, Index column) {
    std::vector<double> values(table.cells.rows);
    for (Index row = 0; row < table.cells.rows; ++row) values[row] = table.cells(row, column);
    return values;
}

}  // namespace

std::vector<UsedColumn> used_columns(const Table& table, std::span<const Demand::Variable> variables) {
    std::vector<UsedColumn> used;
    for (const Demand::Variable& variable : variables) {
        const auto column = table.find(variable.name);
        // N is the number of rows, whatever a column "n" holds.
        if (column && (variable.name != "N" || table.names[*column] == "N")) used.push_back({variable, *column});
    }
    return used;
}

Variable::Variable(const Table& table, Index column, std::span<const Index> rows, bool is_categorical,
                   bool has_levels) {
    const bool is_text = is_categorical ? table.non_numbers[column] > 0 : holds_words(table, column, rows);
    if (!is_text) array_.values = numbers_in(table, column);
    if (!is_text && !is_categorical && !has_levels) return;
    const Categories found = find_categories(table, column, rows, is_categorical);
    array_.levels = found.labels;
    for (const int code : found.codes) array_.codes.push_back(code + 1);
}

Variable::Variable(const Table& table, Index column, std::span<const Index> rows, const std::string& name,
                   std::span<const Feature> features) {
    std::map<std::string, double> codes;
    for (const Feature& feature : features) {
        if (feature.column != name) continue;
        unit_ = feature;
        if (!feature.category) continue;
        array_.levels.push_back(*feature.category);
        codes[*feature.category] = static_cast<double>(array_.levels.size());
    }
    const auto is_number = [&](Index row) { return !std::isnan(table.cells(row, column)); };
    if (codes.empty() && holds_words(table, column, rows))
        throw InputError(
            fmt::format("{} holds text, and the model was fitted to numbers.", table.locate(rows[0], column)));
    if (std::ranges::all_of(rows, is_number)) array_.values = numbers_in(table, column);
    if (codes.empty()) return;
    array_.codes.resize(table.cells.rows);
    for (const Index row : rows) {
        const std::string label = table.text(row, column);
        if (!codes.contains(label))
            throw InputError(fmt::format(R"({} holds "{}", which the model has never seen.{})",
                                         table.locate(row, column), label, suggest(label, array_.levels)));
        array_.codes[row] = codes[label];
    }
}

Variable::Variable(std::vector<double> values, std::vector<std::string> classes) {
    array_.levels = std::move(classes);
    (array_.levels.empty() ? array_.values : array_.codes) = std::move(values);
    for (double& code : array_.codes) ++code;
}

void Variable::scale(const std::string& method, std::span<const Index> training_rows) {
    if (array_.levels.empty())
        fit_scaling(method, {array_.values.data(), std::ssize(array_.values), 1}, training_rows, {&unit_, 1});
}

void Variable::describe(const std::string& name, std::vector<Feature>& features) const {
    if (array_.levels.empty()) features.push_back({name, {}, {}, unit_.centre, unit_.scale});
    for (const std::string& level : array_.levels) features.push_back({name, level});
}

std::vector<std::string> Variable::own_classes(std::span<const Index> rows, bool is_binary) const {
    constexpr double most_classes = 10'000;
    if (array_.values.empty() || (!is_binary && !array_.levels.empty())) return {};
    const double first = is_binary ? 0 : 1;
    double last = first + 1;
    for (const Index row : rows) {
        const double value = array_.values[row];
        if (value != std::floor(value) || value < first || value > (is_binary ? 1 : most_classes)) return {};
        last = std::max(last, value);
    }
    std::vector<std::string> labels;
    for (auto label = static_cast<int>(first); label <= last; ++label) labels.push_back(std::to_string(label));
    return labels;
}

Array Variable::at(std::span<const Index> rows) const {
    Array part{{std::ssize(rows)}, {}, array_.levels};
    for (const Index row : rows) {
        if (!array_.values.empty()) part.values.push_back((array_.values[row] - unit_.centre) / unit_.scale);
        if (!array_.codes.empty()) part.codes.push_back(array_.codes[row]);
    }
    return part;
}

}  // namespace steinlab
