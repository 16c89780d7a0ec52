#include "report.hpp"

#include "report_sections.hpp"
#include "tables.hpp"

#include <fmt/format.h>

#include <map>

namespace steinlab {
namespace {

constexpr std::size_t most_charts = 16;
constexpr std::size_t most_series = 12;
constexpr std::size_t most_points = 200;
constexpr std::size_t most_table_rows = 500;

/// Runs that differ only in these are repeats of one experiment.
bool is_repeat(const Sweep::Axis& axis) {
    return axis.key == "seed" || axis.key == "data.split";
}

std::optional<double> number_in(const Setting& value) {
    if (const auto* whole = std::get_if<std::int64_t>(&value.value)) return static_cast<double>(*whole);
    if (const auto* real = std::get_if<double>(&value.value)) return *real;
    return std::nullopt;
}

/// The mean of a metric over some runs, and its standard error.
std::pair<double, double> average(const std::vector<const SweepRow*>& runs, const std::string& name) {
    std::vector<double> values;
    for (const SweepRow* run : runs) {
        if (const auto value = find_figure(run->metrics, name)) values.push_back(*value);
    }
    const auto n = static_cast<double>(values.size());
    double mean = values.empty() ? NAN : 0;
    double squares = 0;
    for (const double value : values) mean += value / n;
    for (const double value : values) squares += (value - mean) * (value - mean);
    return {mean, n > 1 ? std::sqrt(squares / (n - 1) / n) : 0};
}

/// The runs, by the values of the keys other than the main one and the repeats, then by the main key's value.
struct Groups {
    const Sweep::Axis* main;
    std::vector<std::string> labels;
    std::map<std::string, std::map<std::size_t, std::vector<const SweepRow*>>> runs;

    Groups(const Sweep& sweep, const std::vector<SweepRow>& rows) {
        const auto& axes = sweep.axes();
        const auto first = std::ranges::find_if_not(axes, is_repeat);
        main = first != axes.end() ? &*first : axes.data();
        for (const Setting& value : main->values) labels.push_back(label_of(value));
        for (Index run = 0; run < std::ssize(rows); ++run) {
            const std::vector<Setting> values = sweep.values(run);
            std::vector<std::string> others;
            for (std::size_t a = 0; a < axes.size(); ++a) {
                if (&axes[a] != main && !is_repeat(axes[a])) others.push_back(label_of(values[a]));
            }
            const std::size_t place = std::ranges::find(labels, label_of(values[main - axes.data()])) - labels.begin();
            if (place < most_points) runs[fmt::format("{}", fmt::join(others, ", "))][place].push_back(&rows[run]);
        }
        labels.resize(std::min(labels.size(), most_points));
    }
};

Chart metric_chart(const Groups& groups, const std::string& name, const std::string& against) {
    const bool by_number =
        std::ranges::all_of(groups.main->values, [](const Setting& value) { return number_in(value).has_value(); });
    Chart chart(plain_name(name), against.empty() ? groups.main->key : against, name);
    if (against.empty() && !by_number) chart.spec["x"]["categories"] = groups.labels;
    for (const auto& [series, points] : groups.runs) {
        if (chart.spec["series"].size() == most_series) break;
        std::vector<std::array<double, 3>> marks;
        for (const auto& [place, runs] : points) {
            const auto [mean, error] = average(runs, name);
            const double x = !against.empty() ? average(runs, against).first
                             : by_number      ? *number_in(groups.main->values[place])
                                              : static_cast<double>(place);
            if (std::isfinite(x) && std::isfinite(mean)) marks.push_back({x, mean, error});
        }
        std::ranges::sort(marks);
        std::vector<double> x, y, low, high;
        for (const auto& [at, mean, error] : marks) {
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

}  // namespace

std::string sweep_report_html(const std::string& title, const Sweep& sweep, const std::vector<SweepRow>& rows,
                              const std::string& against, const Distances* distances, const std::string& recipe) {
    std::vector<std::string> keys;
    for (const Sweep::Axis& axis : sweep.axes()) keys.push_back(axis.key);
    const auto failed = std::ranges::count_if(rows, [](const SweepRow& row) { return !row.failure.empty(); });
    Page page(title);
    page.lead(std::nullopt,
              {fmt::format("{} runs over {}. Of these, {} converged and {} failed.", rows.size(),
                           fmt::join(keys, " and "), std::ranges::count(rows, true, &SweepRow::converged), failed)});

    if (distances != nullptr) add_distances(page, *distances);

    const Groups groups(sweep, rows);
    std::vector<std::string> names = sweep_metrics(rows);
    const std::string horizontal = std::ranges::count(names, against) > 0 ? against : "";
    std::erase(names, horizontal);
    names.resize(std::min(names.size(), most_charts));
    page.section("Metrics", std::ranges::any_of(sweep.axes(), is_repeat)
                                ? "Means over seeds and splits, with one standard error."
                                : "");
    for (const std::string& name : names) page.add(metric_chart(groups, name, horizontal));

    auto table = sweep_table(sweep, std::span(rows).first(std::min(rows.size(), most_table_rows)), 4);
    for (auto& row : table) row.resize(std::min<std::size_t>(row.size(), 2 * most_charts));
    page.section("Runs", "All of them are in results.csv.");
    page.add_table(table);
    page.section("Recipe", "Each run's folder has its own, with every default filled in.");
    page.add_code(recipe);
    return page.html();
}

}  // namespace steinlab
