#include "report.hpp"

#include "report_sections.hpp"
#include "study_tables.hpp"

#include <fmt/ranges.h>

#include <charconv>

namespace steinlab {
namespace {

constexpr std::size_t most_charts = 16;
constexpr std::size_t most_series = 12;
constexpr std::size_t most_points = 200;
constexpr std::size_t most_table_rows = 500;

double number_in(const std::string& label) {
    double value = NAN;
    return std::from_chars(label.data(), label.data() + label.size(), value).ptr == label.data() + label.size() ? value
                                                                                                                : NAN;
}

std::string name_of(const Group& group, std::size_t left_out) {
    std::vector<std::string> parts;
    for (std::size_t k = 0; k < group.settings.size(); ++k) {
        if (k != left_out && !group.settings[k].empty()) parts.push_back(group.settings[k].substr(0, 60));
    }
    return fmt::format("{}", fmt::join(parts, ", "));
}

/// A metric against key `main` or against another metric, with a series for each setting of the other keys.
Chart metric_chart(const Study& study, std::span<const Group> groups, std::size_t main, const std::string& name,
                   const std::string& against) {
    std::vector<std::string> labels, names;
    std::map<std::string, std::vector<std::array<double, 3>>> marks;
    const bool by_number =
        std::ranges::none_of(groups, [&](const Group& group) { return std::isnan(number_in(group.settings[main])); });
    for (const Group& group : groups) {
        const std::string& label = group.settings[main];
        const std::size_t place = std::ranges::find(labels, label) - labels.begin();
        if (place == most_points) continue;
        if (place == labels.size()) labels.push_back(label);
        const Average average = group.average(name);
        const double x = !against.empty() ? group.average(against).mean
                         : by_number      ? number_in(label)
                                          : static_cast<double>(place);
        if (!std::isfinite(x) || !std::isfinite(average.mean)) continue;
        const std::string series = name_of(group, against.empty() || by_number ? main : study.keys.size());
        if (marks[series].empty() && names.size() < most_series) names.push_back(series);
        marks[series].push_back({x, average.mean, std::isnan(average.error) ? 0 : average.error});
    }
    Chart chart(plain_name(name), against.empty() ? study.keys[main] : against, name);
    if (against.empty() && !by_number) chart.spec["x"]["categories"] = labels;
    for (const std::string& series : names) {
        std::ranges::sort(marks[series]);
        std::vector<double> x, y, low, high;
        for (const auto& [at, mean, error] : marks[series]) {
            x.push_back(at);
            y.push_back(mean);
            low.push_back(mean - error);
            high.push_back(mean + error);
        }
        chart.add(by_number ? "marked" : "points", series, static_cast<int>(chart.spec["series"].size()), x, y)
            .update({{"low", numbers(low)}, {"high", numbers(high)}});
    }
    chart.log_if_wide("x");
    return chart;
}

/// The mean trace of a group's first few runs, over those that have as many rows as the first.
std::map<std::string, std::vector<double>> mean_trace(const Group& group) {
    constexpr std::size_t most_runs = 5;
    std::map<std::string, std::vector<double>> means;
    double count = 0;
    for (const Trial* trial : std::span(group.trials).first(std::min(group.trials.size(), most_runs))) {
        const auto columns = StoredRun(trial->folder).trace();
        if (columns.empty() || (count > 0 && columns.at("step").size() != means["step"].size())) continue;
        ++count;
        for (const auto& [name, values] : columns) {
            std::vector<double>& mean = means[name];
            mean.resize(values.size());
            for (std::size_t i = 0; i < values.size(); ++i) mean[i] += (values[i] - mean[i]) / count;
        }
    }
    return means;
}

void add_curves(Page& page, const Study& study, std::span<const Group> groups) {
    if (groups.size() > most_series) return;
    std::vector<std::map<std::string, std::vector<double>>> traces;
    for (const Group& group : groups) traces.push_back(mean_trace(group));
    page.section("Along the runs", "Means over the first repeats. Any test scores here are from at most 500 rows.");
    for (const char* axis : {"passes", "seconds"}) {
        for (const std::string& metric : study.main_metrics()) {
            Chart chart(plain_name(metric), axis == std::string("passes") ? "passes over the data" : axis, metric);
            for (std::size_t g = 0; g < groups.size(); ++g) {
                if (traces[g].contains(axis) && traces[g].contains(metric))
                    chart.add("line", name_of(groups[g], study.keys.size()), static_cast<int>(g), traces[g][axis],
                              traces[g][metric]);
            }
            chart.log_if_wide("x");
            if (!chart.spec["series"].empty()) page.add(chart);
        }
    }
}

void add_table(Page& page, TextTable table) {
    table.resize(std::min(table.size(), most_table_rows));
    for (auto& row : table) row.resize(std::min<std::size_t>(row.size(), 2 * most_charts));
    if (table.size() > 1) page.add_table(table);
}

}  // namespace

std::string study_report_html(const Study& study, const std::string& against, const Distances* distances,
                              const std::string& recipe) {
    const auto failed = std::ranges::count_if(study.trials, [](const Trial& trial) { return !trial.failure.empty(); });
    Page page(study.title);
    page.lead(std::nullopt,
              {fmt::format("{} runs, which differ in {}. Of these, {} converged and {} failed.{}", study.trials.size(),
                           study.keys.empty() ? "nothing" : fmt::format("{}", fmt::join(study.keys, ", ")),
                           std::ranges::count(study.trials, true, &Trial::converged), failed,
                           study.selection ? fmt::format(" For each repeat, {} chose {}.", study.selection->by,
                                                         fmt::join(study.selection->over, " and "))
                                           : "")});
    if (distances != nullptr) add_distances(page, *distances);

    const TextTable means = means_table(study);
    page.section("Means", "Over seeds and splits, ± one standard error.");
    add_table(page, means);
    page.section("Paired differences", "Each method less the first, on the same seeds and splits.");
    add_table(page, differences_table(study));

    const std::vector<Group> groups = study.groups();
    add_curves(page, study, groups);
    if (const auto places = study.grouping_keys(); !places.empty()) {
        std::vector<std::string> names = study.metrics();
        const std::string horizontal = std::ranges::count(names, against) > 0 ? against : "";
        std::erase(names, horizontal);
        names.resize(std::min(names.size(), most_charts));
        page.section("Metrics");
        for (const std::string& name : names) page.add(metric_chart(study, groups, places[0], name, horizontal));
        page.section("Against time");
        for (const std::string& name : study.main_metrics()) {
            if (name != "step_seconds" && groups.size() <= most_series)
                page.add(metric_chart(study, groups, places[0], name, "step_seconds"));
        }
    }

    page.section("Runs", "All of them are in results.csv.");
    add_table(page, runs_table(study, 4));
    page.section("For a paper", "The means as Markdown and LaTeX; table.md and table.tex hold them too.");
    page.add_code(markdown(means));
    page.add_code(latex(means));
    page.section("Recipe", "Each run's folder has its own, with every default filled in.");
    if (!recipe.empty()) page.add_code(recipe);
    return page.html();
}

}  // namespace steinlab
