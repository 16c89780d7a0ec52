#pragma once

#include <steinlab/data.hpp>

namespace steinlab {

/// The options that part a data set into training and test rows.
struct Split {
    std::optional<double> test_fraction;
    std::optional<double> validation_fraction;
    std::filesystem::path test_rows;
    int split = 1;

    void declare(Options& options);

    /// Sets the training and test rows of `data` from `usable`, the ascending rows in use out of `total`.
    void apply(Data& data, const std::vector<Index>& usable, Index total, Random random);
    /// The last part of `apply`, for data whose test rows come from elsewhere.
    void hold_out_validation(Data& data, Index total, Random random) const;
};

/// A label as a table's cell would spell it.
std::string label_text(const NumberOrText& label);

}  // namespace steinlab
