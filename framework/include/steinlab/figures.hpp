#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace steinlab {

/// Named numbers in the order of their arrival: a row of the trace, or a run's metrics.
using Figures = std::vector<std::pair<std::string, double>>;

struct Verdict {
    bool converged = false;
    /// Whole sentences.
    std::vector<std::string> reasons;
};

inline std::optional<double> find_figure(const Figures& figures, std::string_view name) {
    for (const auto& [key, value] : figures) {
        if (key == name) return value;
    }
    return std::nullopt;
}

}  // namespace steinlab
