// What a run hands to whoever writes or shows it.
#pragma once

#include "film.hpp"

#include <steinlab/draws.hpp>
#include <steinlab/figures.hpp>
#include <steinlab/layer.hpp>
#include <steinlab/predictions.hpp>

namespace steinlab {

struct ParameterSummary {
    std::string name;
    double mean, sd, q05, q50, q95;
    /// What it stands for, if the target says.
    std::string label{};
    /// From chains.
    std::optional<Mixing> mixing{};
};

struct TraceRow {
    /// The number of steps taken.
    Index step;
    Figures figures;
    /// Spent on the steps so far.
    double seconds = 0;
};

/// The names in the member `figures` of all rows, in the order in which they first appear.
template <class Rows, class Row>
std::vector<std::string> figure_names(const Rows& rows, Figures Row::*figures) {
    std::vector<std::string> names;
    for (const Row& row : rows) {
        for (const auto& [name, value] : row.*figures) {
            if (std::ranges::count(names, name) == 0) names.push_back(name);
        }
    }
    return names;
}

struct Results {
    /// Why the run stopped early, if it did. Then only the steps, the particles and the trace are filled in.
    std::string failure;
    Index steps = 0;
    Index gradient_evaluations = 0;
    double step_seconds = 0;
    std::vector<TraceRow> trace;

    /// On the parameters' own scale, followed by any derived values.
    Matrix<double> particles;
    /// The same for the draws of chains that have finished.
    Matrix<double> draws;
    std::vector<std::string> names;
    std::vector<ParameterSummary> parameters;

    Figures metrics;
    Verdict verdict;
    /// Of the test rows, if there are any.
    std::optional<Predictions> predictions;

    struct Mode {
        double weight;
        double share;
    };
    /// Where the target knows the truth: its modes, and exact draws on the unconstrained scale.
    std::vector<Mode> modes;
    Matrix<double> exact;
    Film film;

    /// From a trainer. With a probe, the information is a task embedding.
    LayerInformation information;
    std::string probe;

    /// What the parameters are summarised from.
    View<const double> sample() const { return draws.rows > 0 ? draws : particles; }
};

}  // namespace steinlab
