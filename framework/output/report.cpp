#include "report.hpp"

#include "report_sections.hpp"
#include "tables.hpp"

#include <fmt/ranges.h>

namespace steinlab {
namespace {

std::string what_was_done(const Experiment& experiment, const Results& results) {
    if (const Trainer* trainer = experiment.trainer()) {
        const Network& network = trainer->fitted().network;
        return fmt::format(
            R"(The trainer "{}" took {} steps on a network of {} layers and {} parameters, with {} training rows.)",
            trainer->origin->type, results.steps, network.nodes().size(), network.weight_count(),
            experiment.data()->training_rows.size());
    }
    const Index d = experiment.target().dimension();
    const Index n = results.particles.rows;
    const Data* data = experiment.data();
    const Draws* draws = experiment.sampler()->draws();
    const std::string deed = draws != nullptr
                                 ? fmt::format("kept {} draws from each of {} chain{}", draws->length, draws->chains,
                                               draws->chains == 1 ? "" : "s")
                                 : fmt::format("moved {} particle{} for {} steps", n, n == 1 ? "" : "s", results.steps);
    const bool has_rows = !experiment.target().rows().empty();
    return fmt::format(R"(The sampler "{}" {} on the {} "{}" in {} dimension{}{}.)", experiment.sampler()->origin->type,
                       deed, has_rows ? "model" : "target", experiment.target().origin->type, d, d == 1 ? "" : "s",
                       data != nullptr && !data->training_rows.empty()
                           ? fmt::format(", fitted to {} rows", data->training_rows.size())
                           : "");
}

/// The main scores in a sentence that starts with a space.
std::string how_it_scored(const Experiment& experiment, const Results& results) {
    const auto metric = [&](const char* name) { return find_figure(results.metrics, name); };
    if (const auto rmse = metric("test_rmse")) {
        return fmt::format(
            " On {} test rows it predicts {} with a typical error (RMSE) of {:.3g}, and its 90% intervals hold "
            "{:.0f}% of the observed values.",
            results.predictions->rows.size(), results.predictions->name, *rmse,
            100 * metric("test_coverage").value_or(0));
    }
    if (const auto accuracy = metric("test_accuracy")) {
        return fmt::format(" It classifies {:.1f}% of {} test rows correctly.", 100 * *accuracy,
                           results.predictions->rows.size());
    }
    if (const auto ratio = metric("sd_ratio")) {
        return fmt::format(
            " Its means are within {:.2f} standard deviations of the true ones, and its spread is "
            "{:.0f}% of the true spread.",
            std::ceil(100 * *metric("mean_error")) / 100, 100 * *ratio);
    }
    return experiment.data() != nullptr && !experiment.data()->training_rows.empty()
               ? " No rows were held out, so there are no test scores."
               : "";
}

void add_traces(Page& page, const Results& results) {
    constexpr std::size_t most_charts = 24;
    page.section("Along the run",
                 results.predictions
                     ? "Test scores here are from at most 500 of the test rows, and without a trainer's noise."
                     : "");
    std::vector<Chart> charts;
    for (const std::string& name : trace_columns(results)) {
        std::vector<double> steps;
        std::vector<double> values;
        for (const TraceRow& row : results.trace) {
            if (const auto value = find_figure(row.figures, name)) {
                steps.push_back(static_cast<double>(row.step));
                values.push_back(*value);
            }
        }
        if (steps.size() < 2 || name == "passes" || charts.size() == most_charts) continue;
        const bool is_force = name == "attraction" || name == "repulsion";
        if (name != "repulsion" || charts.empty()) {
            charts.emplace_back(is_force ? "The two forces" : plain_name(name), "step",
                                is_force ? "typical length" : name);
        }
        Chart& chart = charts.back();
        chart.add("line", is_force ? name : "", static_cast<int>(chart.spec["series"].size()), steps, values);
        chart.spec["x"]["whole"] = true;
        if (name != "gamma") chart.log_if_wide("y");
    }
    std::stable_partition(charts.begin(), charts.end(),
                          [](const Chart& chart) { return chart.spec["y"]["label"] == "ksd"; });
    for (const Chart& chart : charts) page.add(chart);
}

}  // namespace

std::string report_html(const Experiment& experiment, const Results& results, const Scene* scene,
                        const std::string& recipe) {
    Page page(experiment.title);
    page.lead(results.verdict.converged, {what_was_done(experiment, results) + how_it_scored(experiment, results),
                                          fmt::format("{}", fmt::join(results.verdict.reasons, " "))});
    for (const auto& [name, value] : results.metrics) {
        const bool is_minor = name.starts_with("mode_share") || (name.starts_with("train_") && results.predictions);
        if (!is_minor) page.figure(plain_name(name), short_figure(value, name == "rhat" ? 4 : 3));
    }
    page.figure("Time for the steps", fmt::format("{:.3g} s", results.step_seconds));

    if (scene != nullptr) add_scene(page, *scene);
    if (results.predictions) add_predictions(page, *results.predictions, *experiment.data());
    add_information(page, results.information);
    if (experiment.sampler() != nullptr) add_posterior(page, experiment, results);
    add_traces(page, results);
    page.section("Recipe", "With every default filled in. Running it gives these results again.");
    page.add_code(recipe);
    return page.html();
}

}  // namespace steinlab
