// From a formula's tree to expressions, for given data.
#pragma once

#include "constraint.hpp"
#include "script.hpp"

#include <set>

namespace steinlab::formula {

using Constants = std::map<std::string, Array>;

struct Value {
    Expression x;
    /// Whether its first axis runs over a table's rows, each of which depends on that row alone.
    bool by_row = false;
    /// For a column of categories.
    std::shared_ptr<const Array> categories{};
};

/// Whether the data are new rows for `steinlab predict`.
inline bool is_predicting(const Data* data) {
    return data != nullptr && data->training_rows.empty() && !data->test_rows.empty();
}

/// A distribution applied to an outcome and its arguments.
struct Law {
    const Distribution& distribution;
    std::vector<Expression> values;
    /// What must hold of the values that depend on parameters, and the rule in words.
    std::vector<std::pair<Expression, std::string>> conditions{};
};

/// The names of a formula, for some rows of data. Everything wrong comes out as a Fault.
///
/// Whatever is worked out from all rows of a table, such as `mean(x)` or `N`, must keep its value from the training
/// rows when other rows are predicted. The scope that trains notes such values in `constants`, by their text, and one
/// that is given `frozen` looks them up there.
class Scope {
public:
    Scope(const Script& script, const Data& data, std::span<const Index> rows, const Constants& frozen)
        : script_(script), data_(&data), rows_(rows), frozen_(&frozen) {}
    /// For the training rows; in `steinlab predict`, for the stored run's constants.
    Scope(const Script& script, const Data* data);

    Value evaluate(const Node& node);
    /// Of a `param` line.
    Constraint constraint(const Statement& statement);
    /// Of a `~` line, for this outcome. Data outside their domains are Faults. Without an outcome, `values[0]` is 0.
    Law law(const Statement& statement, bool has_outcome = true);

    void define(const std::string& name, Value value) { names_.insert_or_assign(name, std::move(value)); }
    /// Of a `let` or `report` line. With frozen values, a fault waits until the name is used.
    void define(const Statement& statement);
    bool has_read(const std::string& name) const { return read_.contains(name); }

    /// Those that have been noted, or looked up.
    Constants constants;

private:
    Value look_up(const Node& node);
    Value compute(const Node& node, bool& spans_rows);
    Value call(const Node& node, std::vector<Value> arguments);
    Value index(const Node& node, bool& spans_rows);
    Value compare_with_label(const Node& node);
    Expression log_density(const Node& node, const std::vector<Value>& arguments) const;
    Law check(const Distribution& distribution, std::span<const Node* const> nodes, const std::vector<Value>& values,
              std::size_t first) const;
    void require(Operand holds, const Node& node, const Value& value, const std::string& rule) const;

    const Script& script_;
    const Data* data_;
    std::span<const Index> rows_;
    const Constants* frozen_ = nullptr;
    std::map<std::string, std::variant<Value, Fault>> names_;
    std::set<std::string> read_;
};

/// Runs `work`, and blames the node for any InputError.
template <class Work>
auto at(const Node& node, Work work) {
    try {
        return work();
    } catch (const InputError& error) {
        throw Fault{node.offset, error.what()};
    }
}

}  // namespace steinlab::formula
