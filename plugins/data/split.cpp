#include "split.hpp"

#include <steinlab/files.hpp>

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <sstream>

namespace steinlab {
namespace {

/// Marks the rows that line `split` of the file lists. Empty lines do not count.
void mark_listed(const Split& options, const Data& data, std::vector<bool>& is_test) {
    const Buffer<char> bytes = read_text(options.test_rows);
    std::string text(bytes.begin(), bytes.end());
    if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
    std::ranges::replace_if(
        text, [](char c) { return c == ',' || c == ';'; }, ' ');
    std::istringstream lines(text);
    int splits = 0;
    int number = 0;
    for (std::string line; std::getline(lines, line);) {
        ++number;
        if (line.find_first_not_of(" \t\r") == std::string::npos || ++splits != options.split) continue;
        std::istringstream words(line);
        for (std::string word; words >> word;) {
            double row = -1;  // NumPy writes 4.310000e+02 by default
            const auto parsed = std::from_chars(word.data(), word.data() + word.size(), row);
            if (*parsed.ptr != '\0' || row != std::floor(row) || row < 0 ||
                row >= static_cast<double>(is_test.size())) {
                throw InputError(fmt::format(R"({}:{}: "{}" is not a row number. The rows are numbered 0 to {}.)",
                                             options.test_rows.string(), number, word, is_test.size() - 1));
            }
            is_test[static_cast<std::size_t>(row)] = true;
        }
        return;
    }
    data.refuse("split", fmt::format("is past the {} splits in {}.", splits, options.test_rows.string()));
}

void mark_at_random(double fraction, std::vector<Index> rows, Random random, std::vector<bool>& marks) {
    if (fraction == 0) return;
    const Index held = std::max(1L, std::lround(fraction * static_cast<double>(rows.size())));
    random.shuffle(rows);
    for (Index i = 0; i < std::min(held, std::ssize(rows)); ++i) marks[rows[i]] = true;
}

}  // namespace

void Split::declare(Options& options) {
    options.add("test_fraction", test_fraction, "Share of the rows held out at random; by default none")
        .at_least(0)
        .below(1)
        .training_only();
    options
        .add("test_rows", test_rows,
             "In place of test_fraction: a file with a line of row numbers (from 0) for each split")
        .training_only();
    options
        .add("validation_fraction", validation_fraction,
             "Share of the training rows held out, for early stopping and a sweep's select")
        .at_least(0)
        .below(1)
        .training_only();
    options.add("split", split, "Which line of test_rows, or which random split").at_least(1).training_only();
}

void Split::apply(Data& data, const std::vector<Index>& usable, Index total, Random random) {
    std::vector<bool> is_test(total);
    if (test_rows.empty()) {
        const double fraction = test_fraction.value_or(0);
        test_fraction = fraction;
        mark_at_random(fraction, usable, random.stream(split), is_test);
    } else {
        // A list is the more particular wish, so --set data.test_rows works on a recipe that has a fraction.
        test_fraction.reset();
        mark_listed(*this, data, is_test);
    }
    for (const Index row : usable) (is_test[row] ? data.test_rows : data.training_rows).push_back(row);
    hold_out_validation(data, total, random);
}

void Split::hold_out_validation(Data& data, Index total, Random random) const {
    std::vector<bool> is_held(total);
    mark_at_random(validation_fraction.value_or(0), data.training_rows, random.stream("validation").stream(split),
                   is_held);
    std::ranges::copy_if(data.training_rows, std::back_inserter(data.validation_rows),
                         [&](Index row) { return is_held[row]; });
    std::erase_if(data.training_rows, [&](Index row) { return is_held[row]; });
    if (data.training_rows.empty()) data.refuse("", "leaves no rows to train on.");
}

std::string label_text(const NumberOrText& label) {
    return std::visit([](const auto& value) { return fmt::format("{}", value); }, label);
}

}  // namespace steinlab
