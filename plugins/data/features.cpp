#include "features.hpp"

#include "columns.hpp"

#include <steinlab/parallel.hpp>

#include <fmt/format.h>

namespace steinlab {

void add_features(const Table& table, Index column, bool is_categorical, std::span<const Index> rows,
                  std::span<const Index> training_rows, std::vector<Feature>& features) {
    constexpr std::size_t most = 10'000;
    const std::string& name = table.names[column];
    if (!is_categorical && !holds_words(table, column, rows)) return features.push_back({name});
    find_categories(table, column, rows, is_categorical);  // refuses doubtful spellings in the test rows too
    const std::vector<std::string> labels = find_categories(table, column, training_rows, true).labels;
    const bool are_identifiers = labels.size() > 20 && 2 * labels.size() > training_rows.size() && !is_categorical;
    if (labels.size() > most || are_identifiers) {
        throw InputError(
            fmt::format(R"({}: column "{}" has {} different texts, too many to learn from. List it in data.ignore.)",
                        table.path.string(), name, labels.size()));
    }
    for (const std::string& label : std::span(labels).subspan(1)) features.push_back({name, label, labels[0]});
}

View<const double> encode_features(const Table& table, std::span<const Feature> features,
                                   std::span<const Index> columns, std::span<const Index> rows, bool is_strict,
                                   Matrix<double>& storage) {
    const Index width = std::ssize(features);
    bool are_adjacent_numbers = true;
    for (Index k = 0; k < width; ++k) {
        if (!features[k].category && holds_words(table, columns[k], rows)) {
            throw InputError(
                fmt::format("{} holds text, and the model was fitted to numbers.", table.locate(rows[0], columns[k])));
        }
        are_adjacent_numbers = are_adjacent_numbers && !features[k].category && columns[k] == columns[0] + k;
    }
    if (are_adjacent_numbers) return table.cells.columns(columns[0], columns[0] + width);

    if (width > (Index{1} << 30) / table.cells.rows) {
        throw InputError(fmt::format("{}: {} rows of {} features are more than the limit of 2^30 numbers.",
                                     table.path.string(), table.cells.rows, width));
    }
    storage.resize(table.cells.rows, width);
    parallel_blocks(storage.rows, static_cast<double>(width), [&](Index begin, Index end) {
        for (Index row = begin; row < end; ++row) {
            for (Index k = 0; k < width; ++k) storage(row, k) = features[k].category ? 0 : table.cells(row, columns[k]);
        }
    });
    for (Index first = 0, end = 0; first < width; first = end) {
        std::vector<std::string> known;
        while (end < width && columns[end] == columns[first]) known.push_back(features[end++].category.value_or(""));
        if (!features[first].category) continue;
        known.push_back(features[first].baseline.value_or(""));
        const Categories found = find_categories(table, columns[first], rows, true);
        std::vector<Index> places;
        places.reserve(found.labels.size());
        for (const std::string& label : found.labels)
            places.push_back(first + (std::ranges::find(known, label) - known.begin()));
        for (const Index row : rows) {
            const Index place = places[found.codes[row]];
            if (place < end) storage(row, place) = 1;
            if (place <= end || !is_strict) continue;
            const std::string& label = found.labels[found.codes[row]];
            throw InputError(fmt::format(R"({} holds "{}", which the model has never seen.{})",
                                         table.locate(row, columns[first]), label, suggest(label, known)));
        }
    }
    return storage;
}

}  // namespace steinlab
