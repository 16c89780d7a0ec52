// The information in a network's filters, and the distances between tasks.
#include "report.hpp"

#include "report_sections.hpp"

#include <fmt/format.h>

#include <numeric>

namespace steinlab {

void add_information(Page& page, const LayerInformation& layers) {
    constexpr Index most_points = 20'000;
    constexpr std::size_t most_named = 6;
    if (layers.empty()) return;
    const bool has_nats = !layers[0].second.nats.empty();
    page.section("Information in the weights",
                 has_nats ? "KL(posterior ‖ prior) in nats, which is half the compression loss. A filter's precision, "
                            "1/σ², says how exactly its weights must be set."
                          : "A filter's Fisher information says how much the predictions change with its weights.");
    const char* precision = has_nats ? "precision" : "Fisher information";
    Index filters = 0;
    for (const auto& [name, held] : layers) filters += std::ssize(held.precision);

    Chart by_layer("By layer", layers.size() > most_named ? "layer, numbered as in the table" : "layer",
                   has_nats ? "nats" : "mean Fisher information");
    std::vector<Chart> by_filter{{"By filter", "filter, layer after layer", has_nats ? "nats" : precision}};
    if (has_nats) by_filter.emplace_back("Precision by filter", "filter, layer after layer", precision);
    std::vector<std::vector<std::string>> rows{{"layer", "filters", fmt::format("mean {}", precision)}};
    if (has_nats) rows[0].insert(rows[0].end(), {"prior's precision", "nats"});
    std::vector<double> edges{0.5};
    std::vector<double> totals;
    Index before = 0;
    for (const auto& [name, held] : layers) {
        const Index count = std::ssize(held.precision);
        const double mean =
            std::accumulate(held.precision.begin(), held.precision.end(), 0.0) / static_cast<double>(count);
        totals.push_back(has_nats ? std::accumulate(held.nats.begin(), held.nats.end(), 0.0) : mean);
        edges.push_back(edges.back() + 1);
        rows.push_back(
            {fmt::format("{}. {}", totals.size(), name), std::to_string(count), fmt::format("{:.3g}", mean)});
        if (has_nats)
            rows.back().insert(rows.back().end(),
                               {fmt::format("{:.3g}", held.scale), fmt::format("{:.0f}", totals.back())});
        for (std::size_t c = 0; c < by_filter.size(); ++c) {
            std::vector<double> x, y;
            for (Index f = 0; f < count; f += divide_up(filters, most_points)) {
                const double value = (has_nats && c == 0 ? held.nats : held.precision)[f];
                if (value <= 0) continue;  // a dead filter has no place on a log scale
                x.push_back(static_cast<double>(before + f + 1));
                y.push_back(value);
            }
            by_filter[c].add("points", layers.size() <= most_named ? name : "", static_cast<int>(totals.size()) - 1, x,
                             y)["size"] = 3.5;
        }
        before += count;
    }
    if (layers.size() <= most_named) {
        for (double& edge : edges) --edge;
        for (const auto& [name, held] : layers) by_layer.spec["x"]["categories"].push_back(name);
    }
    by_layer.spec["x"].update({{"whole", true}, {"low", edges.front()}, {"high", edges.back()}});
    by_layer.spec["y"]["low"] = 0;
    by_layer.add("bars", "", 0, edges, totals);
    page.add(by_layer);
    for (Chart& chart : by_filter) {
        chart.spec["x"]["whole"] = true;
        chart.log_if_wide("y");
        page.add(chart);
    }
    page.add_table(rows);
}

void add_distances(Page& page, const Distances& distances) {
    constexpr Index most_tasks = 200;
    const Index n = std::min(distances.values.rows, most_tasks);
    page.section(
        "Distances between the tasks",
        fmt::format(
            R"(By the distance "{}". Stronger colour is closer, and the tree joins tasks in order of their mean distance.{})",
            distances.name, n < distances.values.rows ? " These are the first 200." : ""));
    Json block{{"title", ""},
               {"series", Json::array()},
               {"merges", Json::array()},
               {"labels", std::span(distances.labels).first(n)}};
    for (Index i = 0; i < n; ++i) block["values"].push_back(numbers(distances.values.row(i).first(n)));
    for (const auto& [first, second, height] : cluster(distances.values.slice(0, n).columns(0, n)))
        block["merges"].push_back({first, second, height});
    page.add("heatmap", block);
}

std::string distances_report_html(const Distances& distances) {
    Page page("Task embeddings compared");
    std::string text = fmt::format("There are {} embeddings from one probe.", distances.labels.size());
    Index a = 0;
    Index b = 1;
    for (Index e = 0; e < distances.values.size(); ++e) {
        const auto [i, j] = std::div(e, distances.values.cols);
        if (i != j && distances.values(i, j) < distances.values(a, b)) std::tie(a, b) = std::pair(i, j);
    }
    if (distances.labels.size() > 2)
        text += fmt::format(" The closest are {} and {}.", distances.labels[a], distances.labels[b]);
    page.lead(std::nullopt, {text});
    add_distances(page, distances);
    return page.html();
}

}  // namespace steinlab
