#include "columns.hpp"
#include "features.hpp"
#include "scaling.hpp"
#include "split.hpp"
#include "variables.hpp"

#include <steinlab/simd.hpp>

#include <fmt/format.h>

#include <numeric>
#include <unordered_map>
#include <utility>

namespace {

using namespace steinlab;

class TableData final : public Data {
public:
    void declare(Options& options) override {
        options.add("path", path_, "A delimited text file or a LIBSVM file, which may be gzipped").required();
        options.add("response", response_, "The column to predict");
        options.add("features", features_, "The columns to predict it from; by default every other one");
        options.add("ignore", ignored_, "Columns left out of that default");
        options.add("categorical", categorical_, "Columns to take as categories even though they hold numbers");
        options.add("classes", classes_, "Keeps only the rows with these responses");
        options.add("positive", positive_, "Makes the response binary: this value against all others");
        options.add("missing", missing_, "What a missing value in a used column does: stop the run, or drop its row")
            .one_of({"error", "drop"});
        options
            .add("scale", scale_, "Fitted on the training rows; by default standard for a model and none for a formula")
            .one_of({"standard", "minmax", "none"});
        split_.declare(options);
        format_.declare(options);
    }

    void load(const Demand& demand, Random random) override {
        if (demand.inputs) {
            for (const Feature& feature : demand.inputs->features) format_.wanted.push_back(feature.column);
        }
        if (scale_.empty()) scale_ = demand.variables ? "none" : "standard";
        const std::string key = fmt::format("{} {} {} {} {} {} {}", format_.wanted.size(), format_.separator,
                                            format_.decimal, format_.header ? int{*format_.header} : -1,
                                            format_.skip.value_or(-1), format_.encoding, path_.string());
        table_ = shared(
            key, [&] { return read_table(path_, format_); }, [](const Table& table) { return 8 * table.cells.size(); });
        std::vector<Index> rows(table_->cells.rows);
        std::iota(rows.begin(), rows.end(), 0);
        responses.resize(rows.size());
        if (demand.variables) return load_variables(demand, rows, random);
        if (response_.empty()) response_ = table_->response;
        if (response_.empty()) refuse("response", "is missing: a model needs a column to predict.");
        const bool is_inherited = demand.inputs && !demand.inputs->features.empty();
        if (is_inherited) layout = *demand.inputs;

        if (demand.is_predicting) {
            for (const Index input : feature_columns()) handle_missing(input, rows);
            test_rows = rows;
        } else {
            const Index response = column("response", response_);
            const std::vector<Index> inputs = input_columns(response);
            handle_missing(response, rows);
            keep_classes(response, rows);
            for (const Index input : is_inherited ? feature_columns() : inputs) handle_missing(input, rows);
            split_.apply(*this, rows, table_->cells.rows, random);
            encode_response(response, rows, demand.response, is_inherited && layout.classes.empty());
            for (const Index input : is_inherited ? std::vector<Index>() : inputs) {
                add_features(*table_, input, is_categorical_[input], rows, training_rows, layout.features);
            }
        }
        if (layout.features.empty()) refuse("path", "has no feature that varies in the training rows.");
        layout.shape = {std::ssize(layout.features)};
        values_ = encode_features(*table_, layout.features, feature_columns(), rows, is_inherited, encoded_);
        if (!encoded_.empty()) table_.reset();

        if (!is_inherited) fit_scaling(scale_, values_, training_rows, layout.features);
        for (const Feature& feature : layout.features) {
            centres_.push_back(feature.centre);
            factors_.push_back(1 / feature.scale);
        }
    }

    void gather(std::span<const Index> rows, View<double> inputs) const override { gather_as(rows, inputs); }
    void gather(std::span<const Index> rows, View<float> inputs) const override { gather_as(rows, inputs); }

    std::vector<std::string> array_names() const override { return table_->names; }

    std::optional<Array> array(const std::string& name, std::span<const Index> rows) const override {
        const auto found = variables_.find(name);
        return found != variables_.end() ? std::optional(found->second.at(rows)) : std::nullopt;
    }

private:
    void load_variables(const Demand& demand, std::vector<Index>& rows, Random random) {
        for (const auto& [option, names] : {std::pair("features", &features_), std::pair("ignore", &ignored_)}) {
            if (!names->empty()) refuse(option, "is for a model. A formula uses the columns that it names.");
        }
        mark_categorical();
        if (demand.is_predicting) layout = *demand.inputs;
        std::vector<UsedColumn> used = used_columns(*table_, *demand.variables);
        if (demand.is_predicting)
            std::erase_if(used, [&](const UsedColumn& one) { return one.variable.name == layout.response.column; });
        const UsedColumn* response = demand.is_predicting ? nullptr : response_among(used);
        if (response != nullptr) {
            handle_missing(response->column, rows);
            keep_classes(response->column, rows);
        }
        for (const UsedColumn& one : used) handle_missing(one.column, rows);
        if (demand.is_predicting) {
            test_rows = rows;
            for (const auto& [variable, k] : used)
                variables_.emplace(variable.name, Variable(*table_, k, rows, variable.name, layout.features));
            return;
        }
        split_.apply(*this, rows, table_->cells.rows, random);
        for (const UsedColumn& one : used) {
            const auto& [variable, k] = one;
            Variable& values =
                variables_.emplace(variable.name, Variable(*table_, k, rows, is_categorical_[k], variable.has_levels))
                    .first->second;
            if (&one == response) adopt_response(one, values, rows);
            if (!variable.response) values.scale(scale_, training_rows);
            values.describe(variable.name, layout.features);
        }
    }

    /// Null if there is none, or no telling which.
    const UsedColumn* response_among(std::span<const UsedColumn> used) const {
        std::vector<const UsedColumn*> candidates;
        for (const UsedColumn& one : used) {
            if (one.variable.response && (response_.empty() || one.column == column("response", response_)))
                candidates.push_back(&one);
        }
        if (candidates.size() == 1) return candidates[0];
        if (!response_.empty()) refuse("response", "is not on the left of a ~ in the formula.");
        if (!classes_.empty() || !label_text(positive_).empty())
            refuse("response", "is missing, and classes and positive need it.");
        return nullptr;
    }

    void adopt_response(const UsedColumn& response, Variable& values, std::span<const Index> rows) {
        using enum Demand::Response;
        const Demand::Response wanted = *response.variable.response;
        const bool has_positive = !label_text(positive_).empty();
        if (has_positive && wanted != binary) refuse("positive", "needs a formula whose response is bernoulli.");
        // Numbers that are already what the distribution wants stay as they are, even if some class has no row.
        if (const auto labels = wanted == binary || wanted == classes ? values.own_classes(rows, wanted == binary)
                                                                      : std::vector<std::string>();
            !labels.empty() && !has_positive) {
            layout.classes = labels;
            for (const Index row : rows)
                responses[row] = table_->cells(row, response.column) - (wanted == binary ? 0 : 1);
        } else if (wanted == binary || wanted == classes) {
            encode_response(response.column, rows, wanted, false);
            values = Variable(responses, wanted == binary ? std::vector<std::string>() : layout.classes);
        }
        layout.response = {response.variable.name};
    }

    void mark_categorical() {
        is_categorical_.resize(table_->cells.cols);
        for (const Index k : columns("categorical", categorical_)) is_categorical_[k] = true;
    }

    template <class T>
    void gather_as(std::span<const Index> rows, View<T> inputs) const {
        const View<const double> values = values_;
        const double* centres = centres_.data();
        const double* factors = factors_.data();
        // The rows of a minibatch lie anywhere in memory, so all are asked for before the first is waited for.
        for (const Index row : rows) {
            for (Index k = 0; k < std::min<Index>(values.cols + 7, 64); k += 8)
                __builtin_prefetch(values.data + row * values.stride + k);
        }
        vector_for(inputs.rows, inputs.cols, [=](Index i, Index k) {
            inputs(i, k) = static_cast<T>((values(rows[i], k) - centres[k]) * factors[k]);
        });
    }

    Index column(std::string_view option, const std::string& name) const {
        if (const auto found = table_->find(name)) return *found;
        refuse(option, fmt::format(R"(names no column of {}: there is no "{}".{})", path_.filename().string(), name,
                                   suggest(name, table_->names)));
    }

    std::vector<Index> columns(std::string_view option, const std::vector<std::string>& names) const {
        std::vector<Index> found;
        found.reserve(names.size());
        for (const std::string& name : names) found.push_back(column(option, name));
        return found;
    }

    std::vector<Index> feature_columns() const {
        std::unordered_map<std::string_view, Index> exact;
        for (Index k = 0; k < table_->cells.cols; ++k) exact[table_->names[k]] = k;
        std::vector<Index> found;
        for (const Feature& feature : layout.features) {
            const auto place = exact.contains(feature.column) ? exact[feature.column] : table_->find(feature.column);
            if (!place) {
                throw InputError(fmt::format(R"({}: the model needs a column "{}".{})", path_.string(), feature.column,
                                             suggest(feature.column, table_->names)));
            }
            found.push_back(*place);
        }
        return found;
    }

    std::vector<Index> input_columns(Index response) {
        mark_categorical();
        std::vector<bool> taken(table_->cells.cols);
        taken[response] = true;
        std::vector<Index> inputs = columns("features", features_);
        for (const Index k : inputs) {
            if (taken[k])
                refuse("features", fmt::format(R"(holds "{}" twice, or it is the response.)", table_->names[k]));
            taken[k] = true;
        }
        for (const Index k : columns("ignore", ignored_)) taken[k] = true;
        for (Index k = 0; features_.empty() && k < table_->cells.cols; ++k) {
            if (!taken[k]) inputs.push_back(k);
        }
        if (inputs.empty()) refuse("path", "has no column besides the response to predict it from.");
        return inputs;
    }

    void handle_missing(Index column, std::vector<Index>& rows) const {
        if (table_->non_numbers[column] == 0) return;
        std::erase_if(rows, [&](Index row) {
            if (!table_->is_missing(row, column)) return false;
            if (missing_ == "drop") return true;
            throw InputError(fmt::format(
                R"({} has a missing value. Fill it in, or set data.missing = "drop" to leave out such rows.)",
                table_->locate(row, column)));
        });
    }

    /// The place of `wanted` among the labels; letter case counts only if it must.
    int label_code(std::string_view option, const NumberOrText& wanted, const std::vector<std::string>& labels) const {
        const std::string text = label_text(wanted);
        auto found = std::ranges::find(labels, text);
        if (found == labels.end())
            found =
                std::ranges::find_if(labels, [&](const std::string& label) { return folded(label) == folded(text); });
        if (found == labels.end()) {
            refuse(option,
                   fmt::format(R"(does not fit the response: no row in use has "{}".{})", text, suggest(text, labels)));
        }
        return static_cast<int>(found - labels.begin());
    }

    void keep_classes(Index response, std::vector<Index>& rows) const {
        if (classes_.empty()) return;
        const Categories found = find_categories(*table_, response, rows, is_categorical_[response]);
        std::vector<bool> kept(found.labels.size());
        for (const NumberOrText& label : classes_) kept[label_code("classes", label, found.labels)] = true;
        std::erase_if(rows, [&](Index row) { return !kept[found.codes[row]]; });
    }

    void encode_response(Index column, std::span<const Index> rows, Demand::Response wanted, bool keeps_scaling) {
        using enum Demand::Response;
        const Feature earlier = std::exchange(layout.response, {table_->names[column]});
        layout.classes.clear();
        const bool has_positive = !label_text(positive_).empty();
        const bool are_labels = is_categorical_[column] || holds_words(*table_, column, rows) || has_positive;
        if (wanted == number && are_labels) refuse("response", "is made of classes, and the model needs a number.");
        if (wanted == number || (wanted == any && !are_labels && classes_.empty())) {
            for (const Index row : rows) responses[row] = table_->cells(row, column);
            fit_scaling(scale_, {responses.data(), std::ssize(responses), 1}, training_rows, {&layout.response, 1});
            if (keeps_scaling && earlier.column == layout.response.column) layout.response = earlier;
            return;
        }
        const Categories found = find_categories(*table_, column, rows, is_categorical_[column]);
        if (found.labels.size() < 2) refuse("response", "has only one class in the rows in use.");
        const int positive = has_positive ? label_code("positive", positive_, found.labels) : -1;
        for (const Index row : rows)
            responses[row] = has_positive ? (found.codes[row] == positive ? 1 : 0) : found.codes[row];
        layout.classes = found.labels;
        if (has_positive) {
            const std::string& label = found.labels[positive];
            layout.classes = {found.labels.size() == 2 ? found.labels[1 - positive] : "not " + label, label};
        }
        if (wanted == binary && layout.classes.size() != 2) {
            refuse("response", fmt::format("has {} different values, and the model needs two. Set data.positive to one "
                                           "of them, or data.classes to two.",
                                           layout.classes.size()));
        }
    }

    std::filesystem::path path_;
    std::string response_;
    std::vector<std::string> features_, ignored_, categorical_;
    std::vector<NumberOrText> classes_;
    NumberOrText positive_;
    std::string missing_ = "error";
    std::string scale_;
    Split split_;
    TableFormat format_;

    std::shared_ptr<const Table> table_;
    std::vector<bool> is_categorical_;
    /// The unscaled features by row: part of the table where that will do, or else `encoded_`.
    View<const double> values_;
    Matrix<double> encoded_;
    std::vector<double> centres_, factors_;
    std::map<std::string, Variable> variables_;
};

}  // namespace

STEINLAB_PLUGIN(TableData, "table", "Rows of a CSV or similar file");
