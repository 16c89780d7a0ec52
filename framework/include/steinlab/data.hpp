#pragma once

#include <steinlab/plugin.hpp>
#include <steinlab/random.hpp>

#include <map>

namespace steinlab {

/// One input of a model, made from a table's column: (value − centre) / scale.
struct Feature {
    std::string column{};
    /// For a column of categories, the value is 1 where the cell holds this one, and 0 elsewhere.
    std::optional<std::string> category{};
    /// The category for which all of the column's features are 0.
    std::optional<std::string> baseline{};
    double centre = 0;
    double scale = 1;

    std::string name() const { return category ? column + "=" + *category : column; }
};

/// A named part of a data set.
struct Array {
    Shape shape{};
    std::vector<double> values{};
    /// For categories: their names, and each element's place among them from 1. Categories of text have no values.
    std::vector<std::string> levels{};
    std::vector<double> codes{};
};

/// How examples are presented to a model. Whatever is fitted was fitted on the training rows alone.
struct Layout {
    /// Of one example's inputs.
    Shape shape{};
    /// Empty where the inputs have no names.
    std::vector<Feature> features{};
    /// For images: the scaling of each channel.
    std::vector<Feature> channels{};
    /// The response's name, and the scaling under which a model should see it if it is a number.
    Feature response{};
    /// The names of the classes; empty if the response is a number.
    std::vector<std::string> classes{};
    /// In a stored run: `Target::constants`.
    std::map<std::string, Array> constants{};
};

/// What a model asks of its data.
struct Demand {
    enum class Response { any, number, binary, classes };
    Response response = Response::any;
    /// If the model was made for certain inputs. What this says of them is taken over, not fitted; an extent of 0 is
    /// open.
    std::optional<Layout> inputs{};
    /// Every row is to be a test row, with a response of 0, and all of `inputs` holds.
    bool is_predicting = false;

    struct Variable {
        std::string name;
        /// Whether it is wanted as categories even if it holds numbers.
        bool has_levels = false;
        /// If it could be the response: of what sort.
        std::optional<Response> response{};
    };
    /// From a target that reads arrays by name in place of `gather`: those it would use if they exist.
    std::optional<std::vector<Variable>> variables{};
};

/// A data set: examples, numbered from 0 in the order of their file, and split into training and test rows.
/// After `load`, everything here may be called from several threads.
class STEINLAB_API Data : public Plugin {
public:
    static constexpr const char* kind = "data";

    /// Reads the files and fills the members below. `random` is for the split.
    virtual void load(const Demand& demand, Random random) = 0;

    /// Writes the scaled inputs of `rows`, an example to a row.
    virtual void gather(std::span<const Index> rows, View<double> inputs) const = 0;
    virtual void gather(std::span<const Index> rows, View<float> inputs) const = 0;

    /// The names for `array`.
    virtual std::vector<std::string> array_names() const { return {}; }
    /// One of the demand's variables, if it exists. Data that have rows give an element for each of `rows`.
    virtual std::optional<Array> array(const std::string& /*name*/, std::span<const Index> /*rows*/) const {
        return std::nullopt;
    }

    /// The responses of `rows` as a network sees them: scaled numbers, or the indices of classes.
    void gather_responses(std::span<const Index> rows, std::vector<float>& scaled) const {
        scaled.clear();
        const Feature& unit = layout.response;
        for (const Index row : rows) scaled.push_back(static_cast<float>((responses[row] - unit.centre) / unit.scale));
    }

    Layout layout;
    std::vector<Index> training_rows;
    std::vector<Index> test_rows;
    /// Held out of the training rows, for early stopping and for choosing settings.
    std::vector<Index> validation_rows;
    /// By row: a number in its own units, or an index into `layout.classes`.
    std::vector<double> responses;
    /// By row, if rows are known by more than their number.
    std::vector<std::string> row_names;
};

}  // namespace steinlab
