#include "scope.hpp"

#include "functions.hpp"
#include "indexing.hpp"

#include <fmt/format.h>

namespace steinlab::formula {
namespace {

bool is_text(const Value& value) {
    return value.categories && value.categories->values.empty();
}

/// Whether the call takes each row by itself, given that some argument has rows.
bool keeps_rows(const std::string& name, const std::vector<Value>& arguments, Operand result) {
    const auto found = builtins().find(name);
    using enum Builtin::Reach;
    const bool is_pairwise = found == builtins().end() || (found->second.most > found->second.fewest &&
                                                           arguments.size() > 1 && name != "[]" && name != "concat");
    if (name == "columns") return true;
    if (name == "transpose") return arguments[0].x.rank() == 1;
    if (is_pairwise || found->second.reach == element)
        return std::ranges::all_of(
                   arguments, [&](const Value& value) { return !value.by_row || value.x.rank() >= result.rank(); }) &&
               result.rank() > 0;
    return found->second.reach == row && arguments[0].by_row && arguments[0].x.rank() > 1 &&
           (arguments.size() == 1 || !arguments[1].by_row);
}

}  // namespace

Scope::Scope(const Script& script, const Data* data) : script_(script), data_(data) {
    if (data == nullptr) return;
    rows_ = is_predicting(data) ? std::span(data->test_rows).first(1) : std::span(data->training_rows);
    if (is_predicting(data)) frozen_ = &data->layout.constants;
}

Value Scope::evaluate(const Node& node) {
    if (frozen_ != nullptr) {
        if (const auto found = frozen_->find(std::string(node.source)); found != frozen_->end()) {
            constants.insert(*found);
            return {{found->second.shape, found->second.values}};
        }
    }
    bool spans_rows = false;
    Value value = node.kind == Node::Kind::name ? look_up(node) : at(node, [&] { return compute(node, spans_rows); });
    if (node.kind == Node::Kind::name && node.word == "N" && !names_.contains("N")) spans_rows = true;
    if (!spans_rows || value.by_row) return value;
    if (frozen_ != nullptr)
        throw Fault{node.offset,
                    fmt::format(R"("{}" ties the rows together, so it cannot be had for a new row.)", node.source)};
    constexpr Index largest_constant = 100'000;
    if (const auto numbers = value.x.values();
        value.x.is_constant() && value.x.size() <= largest_constant && all_finite(numbers))
        constants[std::string(node.source)] = {value.x.shape(), {numbers.begin(), numbers.end()}};
    return value;
}

Value Scope::look_up(const Node& node) {
    const std::string& name = node.word;
    read_.insert(name);
    if (const auto found = names_.find(name); found != names_.end()) {
        if (const auto* fault = std::get_if<Fault>(&found->second)) throw Fault(*fault);
        return std::get<Value>(found->second);
    }
    if (auto array = data_ != nullptr ? data_->array(name, rows_) : std::nullopt) {
        Value value{{array->shape, array->values.empty() ? array->codes : array->values}, !rows_.empty()};
        if (!array->levels.empty()) value.categories = std::make_shared<Array>(std::move(*array));
        define(name, value);
        return value;
    }
    if (name == "N" && !rows_.empty()) return {static_cast<double>(rows_.size())};
    if (name == "pi") return {std::numbers::pi};

    std::vector<std::string> known = data_ != nullptr ? data_->array_names() : std::vector<std::string>();
    for (const auto& [other, value] : names_) {
        if (std::ranges::count(known, other) == 0) known.push_back(other);
    }
    throw Fault{node.offset, fmt::format(R"("{}" is {}.{})", name,
                                         data_ != nullptr ? "neither declared nor in the data"
                                                          : "not declared, and the recipe has no [data]",
                                         known.empty() ? "" : suggest(name, known))};
}

Value Scope::compute(const Node& node, bool& spans_rows) {
    using enum Node::Kind;
    if (node.kind == number) return {node.number};
    if (node.kind == text) throw InputError(R"(text is for comparing with a column, as in sex == "female".)");
    if (node.kind == open) throw InputError("a range needs both ends, unless it is an index.");
    if (node.kind == Node::Kind::index) return this->index(node, spans_rows);
    if ((node.word == "==" || node.word == "!=") && (node.children[0].kind == text || node.children[1].kind == text))
        return compare_with_label(node);
    std::vector<Value> arguments;
    for (const Node& child : node.children) spans_rows |= arguments.emplace_back(evaluate(child)).by_row;
    if (node.kind == Node::Kind::range) return {formula::range(arguments[0].x, arguments[1].x)};
    Value result = this->call(node, arguments);
    result.by_row = spans_rows && node.word != "levels" && keeps_rows(node.word, arguments, result.x);
    return result;
}

Value Scope::call(const Node& node, std::vector<Value> arguments) {
    const std::string& name = node.word;
    if (name == "levels")
        return {arguments[0].categories ? static_cast<double>(arguments[0].categories->levels.size())
                                        : max(arguments[0].x)};
    if (!builtins().contains(name)) return {log_density(node, arguments)};

    const bool is_product = name == "*" || name == "@";
    const bool has_parameter =
        std::ranges::any_of(arguments, [](const Value& value) { return !value.x.is_constant(); });
    std::vector<Expression> operands;
    for (const Value& value : arguments) {
        const Node& child = node.children[operands.size()];
        if (is_text(value) && name != "==" && name != "!=" && name != "size") {
            throw Fault{
                child.offset,
                fmt::format(
                    R"({0} holds text, so it takes no arithmetic. Write effect[{0}] for an effect of each group, or ({0} == "{1}").)",
                    child.source, value.categories->levels.back())};
        }
        if (is_product && has_parameter && value.x.is_constant())
            require(abs(value.x) < HUGE_VAL, child, value, "it must be finite");
        operands.push_back(std::isalpha(static_cast<unsigned char>(name[0])) != 0 ? collected(value.x) : value.x);
    }
    return {builtins().find(name)->second.call(operands)};
}

Value Scope::compare_with_label(const Node& node) {
    const bool is_first = node.children[0].kind == Node::Kind::text;
    const Node& label = node.children[is_first ? 0 : 1];
    const Value column = evaluate(node.children[is_first ? 1 : 0]);
    if (!column.categories) throw InputError("only a column of categories can be compared with text.");
    const auto& [shape, values, levels, codes] = *column.categories;
    const auto found = std::ranges::find(levels, label.word);
    if (found == levels.end())
        throw Fault{label.offset, fmt::format(R"(no row holds "{}".{})", label.word, suggest(label.word, levels))};
    const Expression same = equal({shape, codes}, static_cast<double>(found - levels.begin() + 1));
    return {node.word == "==" ? same : 1 - same, column.by_row};
}

Value Scope::index(const Node& node, bool& spans_rows) {
    const Value array = evaluate(node.children[0]);
    const Index count = std::ssize(node.children) - 1;
    if (count == 0 || count > array.x.rank())
        throw InputError(fmt::format("{} is {}, and cannot take {} {}.", node.children[0].source,
                                     describe(array.x.shape()), count, count == 1 ? "index" : "indices"));
    spans_rows = array.by_row;
    bool by_row = array.by_row;
    std::vector<Selection> selections;
    for (const Node& child : std::span(node.children).subspan(1)) {
        const auto is_open = [&](int end) {
            return child.kind == Node::Kind::range && child.children[end].kind == Node::Kind::open;
        };
        if (selections.empty()) by_row = by_row && is_open(0) && is_open(1);
        if (child.kind == Node::Kind::range) {
            const Expression first = is_open(0) ? 1 : evaluate(child.children[0]).x;
            const auto extent = static_cast<double>(array.x.shape()[selections.size()]);
            selections.push_back({range(first, is_open(1) ? extent : evaluate(child.children[1]).x), true});
            continue;
        }
        const Value places = evaluate(child);
        const bool leads = std::ranges::all_of(selections, [](const Selection& earlier) { return !earlier.is_range; });
        if (places.by_row) by_row = !array.by_row && leads;
        spans_rows |= places.by_row;
        selections.push_back({places.categories ? Expression(places.x.shape(), places.categories->codes) : places.x});
    }
    return {select(array.x, selections), by_row};
}

Constraint Scope::constraint(const Statement& statement) {
    Shape shape;
    for (const Node& extent : statement.extents)
        shape.push_back(at(extent, [&] { return extent_of(evaluate(extent).x); }));
    const auto bound = [&](const std::optional<Node>& node) {
        return node ? std::optional(evaluate(*node).x) : std::nullopt;
    };
    return at(statement.head, [&] {
        constexpr double most_elements = 1e7;
        double elements = 1;
        for (const Index extent : shape) elements *= static_cast<double>(extent);
        if (elements > most_elements || shape.size() > 8)
            throw InputError("a parameter is limited to 8 axes and 10 million elements.");
        return Constraint(shape, statement.form, bound(statement.lower), bound(statement.upper));
    });
}

void Scope::define(const Statement& statement) {
    try {
        define(statement.head.word, evaluate(*statement.value));
    } catch (const Fault& fault) {
        if (frozen_ == nullptr) throw;
        names_.insert_or_assign(statement.head.word, fault);
    }
}

}  // namespace steinlab::formula
