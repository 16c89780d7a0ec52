#include "report_sections.hpp"

#include <steinlab/statistics.hpp>
#include "tables.hpp"

#include <fmt/format.h>

#include <numeric>

namespace steinlab {
namespace {

constexpr Index most_marginals = 12;
constexpr Index most_points = 1500;
constexpr Index most_table_rows = 200;

Matrix<double> column(View<const double> matrix, Index k, Index most) {
    return thinned(matrix.columns(k, k + 1), most);
}

const char* sample_name(const Results& results) {
    return results.draws.rows > 0 ? "draws" : "particles";
}

/// Nearly all of the particles and of the exact draws, if there are any.
std::pair<double, double> range_of(std::initializer_list<View<const double>> samples, Index k) {
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    for (const View<const double>& sample : samples) {
        if (sample.rows == 0) continue;
        const Matrix<double> sorted = column(sample, k, sample.rows);
        sort_numbers(sorted.flat());
        low = std::min(low, quantile_of_sorted(sorted.flat(), 0.01));
        high = std::max(high, quantile_of_sorted(sorted.flat(), 0.99));
    }
    const double margin = high > low ? 0.15 * (high - low) : std::max(0.5, 1e-6 * std::abs(low));
    return {low - margin, high + margin};
}

Chart marginal(const Results& results, View<const double> exact, Index k) {
    const auto [low, high] = range_of({results.sample(), exact}, k);
    const Index bins = std::clamp<Index>(static_cast<Index>(2.5 * std::sqrt(results.sample().rows)), 10, 40) | 1;
    std::vector<double> edges(bins + 1);
    for (Index b = 0; b <= bins; ++b)
        edges[b] = std::lerp(low, high, static_cast<double>(b) / static_cast<double>(bins));
    const auto heights = [&, low = low, high = high](View<const double> sample) {
        return density_histogram(column(sample, k, sample.rows).flat(), low, high, bins);
    };
    Chart chart(results.names[k], results.names[k], "density");
    chart.spec["y"]["low"] = 0;
    chart.add("bars", exact.rows > 0 ? sample_name(results) : "", 0, edges, heights(results.sample()));
    if (exact.rows > 0) chart.add("steps", "exact draws", 1, edges, heights(exact));
    return chart;
}

Chart pair(const Results& results, View<const double> exact, Index a, Index b) {
    Chart chart(fmt::format("{} against {}", results.names[b], results.names[a]), results.names[a], results.names[b]);
    chart.spec["square"] = true;
    for (const auto& [axis, k] : {std::pair("x", a), std::pair("y", b)}) {
        const auto [low, high] = range_of({results.sample(), exact}, k);
        chart.spec[axis].update({{"low", low}, {"high", high}});
    }
    const auto add = [&](const char* name, int colour, View<const double> sample) -> Json& {
        return chart.add("points", name, colour, column(sample, a, most_points).flat(),
                         column(sample, b, most_points).flat());
    };
    if (exact.rows > 0) add("exact draws", 1, exact)["opacity"] = 0.35;
    add(exact.rows > 0 ? sample_name(results) : "", 0, results.sample())["size"] =
        results.sample().rows > 400 ? 3.5 : 5;
    return chart;
}

/// The first few chains of one quantity, draw by draw.
Chart chain_traces(const Results& results, const Draws& draws, Index k) {
    constexpr Index most_chains = 4;
    constexpr Index most_draws = 250;
    Chart chart(results.names[k], "draw", results.names[k]);
    for (Index c = 0; c < std::min(draws.chains, most_chains); ++c) {
        const Matrix<double> values =
            column(results.draws.slice(c * draws.length, (c + 1) * draws.length), k, most_draws);
        std::vector<double> places(values.rows);
        for (Index i = 0; i < values.rows; ++i)
            places[i] = static_cast<double>(i * draws.length) / static_cast<double>(values.rows) + 1;
        chart.add("line", "", static_cast<int>(c), places, values.flat())["opacity"] = 0.6;
    }
    return chart;
}

void add_chains(Page& page, const Results& results, const Draws& draws) {
    std::vector<Index> order;
    for (Index k = 0; k < std::ssize(results.parameters); ++k) {
        if (const auto& mixing = results.parameters[k].mixing; mixing && mixing->rhat > 0) order.push_back(k);
    }
    std::ranges::sort(order, std::greater(), [&](Index k) { return results.parameters[k].mixing->rhat; });
    order.resize(std::min<std::size_t>(order.size(), 3));
    page.section("Chains",
                 "The first chains, for the parameters on which they agree least. They should overlap like noise.");
    for (const Index k : order) page.add(chain_traces(results, draws, k));
}

void add_modes(Page& page, const Results& results) {
    page.section("Modes", "The share of the particles that each mode holds.");
    std::vector<std::vector<std::string>> rows{{"mode", "particles", "truth"}};
    for (const auto& [weight, share] :
         std::span(results.modes).first(std::min(std::ssize(results.modes), most_table_rows))) {
        rows.push_back(
            {std::to_string(rows.size()), fmt::format("{:.1f}%", 100 * share), fmt::format("{:.1f}%", 100 * weight)});
    }
    if (rows.size() > 1) page.add_table(rows);
}

}  // namespace

void add_scene(Page& page, const Scene& scene) {
    constexpr int resolution = 2000;
    Chart chart("", scene.x.label, scene.y.label);
    for (const auto& [name, axis] : {std::pair("x", scene.x), std::pair("y", scene.y)}) {
        chart.spec[name].update({{"low", axis.low}, {"high", axis.high}});
    }
    chart.add("points", "particles", 0, {}, {});
    if (scene.is_line()) {
        std::vector<double> x(scene.curve().size());
        for (std::size_t i = 0; i < x.size(); ++i)
            x[i] = std::lerp(scene.x.low, scene.x.high, static_cast<double>(i) / static_cast<double>(x.size() - 1));
        if (!x.empty()) chart.add("line", "target's density", 1, x, scene.curve());
    } else {
        chart.add("line", "contours around 50, 80, 95 and 99% of the target's probability in this window", 1, {}, {});
        const auto bands = scene.bands(1000, 750);
        std::vector<int> runs;
        for (const int band : bands.flat()) {
            if (runs.empty() || runs[runs.size() - 2] != band) runs.insert(runs.end(), {band, 0});
            ++runs.back();
        }
        chart.spec["bands"] = {{"width", bands.cols}, {"height", bands.rows}, {"runs", runs}};
    }
    chart.spec["resolution"] = resolution;
    for (const Film::Frame& frame : scene.film.frames) {
        Json& entry = chart.spec["frames"].emplace_back(Json{{"step", frame.step}});
        for (Index k = 0; k < frame.points.cols; ++k) {
            std::vector<long> places(frame.points.rows);
            for (Index i = 0; i < frame.points.rows; ++i) {
                places[i] = std::lround(resolution *
                                        std::clamp((k == 0 ? scene.x : scene.y).place(frame.points(i, k)), -0.1, 1.1));
            }
            entry[k == 0 ? "x" : "y"] = places;
        }
        if (scene.is_line()) entry["bins"] = numbers(scene.histogram(frame));
    }
    page.section("Particles over time", "Early steps, where most of the movement happens, are shown more slowly.");
    page.add("scene", chart.spec);
}

void add_posterior(Page& page, const Experiment& experiment, const Results& results) {
    const Target& target = experiment.target();
    const Index count = std::ssize(results.names);
    const Index own = std::ssize(target.names().parameters);
    const Matrix<double> exact = constrain(target, results.exact);
    add_modes(page, results);

    // A network's weights mean nothing one by one, but what comes after them does.
    std::vector<Index> shown;
    for (Index k = 0; k < count; ++k) {
        if (target.is_identified() || !results.names[k].ends_with(']')) shown.push_back(k);
    }
    std::vector<Index> charted = shown;
    if (target.is_identified()) charted.resize(std::min(own, most_marginals));
    charted.resize(std::min(std::ssize(charted), most_marginals));
    page.section("Marginals",
                 std::ssize(charted) < own ? fmt::format("{} of the {} parameters.", charted.size(), own) : "");
    for (const Index k : charted) page.add(marginal(results, exact, k));

    auto pairs = experiment.pairs();
    if (pairs.empty() && target.is_identified() && own > 2) pairs = {{0, 1}, {0, 2}, {1, 2}};
    page.section("Pairs", "output.pairs chooses them.");
    for (const auto& [a, b] : pairs) page.add(pair(results, exact, a, b));

    if (results.draws.rows > 0) add_chains(page, results, *experiment.sampler()->draws());

    page.section("Parameters", std::ssize(shown) > most_table_rows || std::ssize(shown) < count
                                   ? "All of them are in summary.json."
                                   : "");
    shown.resize(std::min(std::ssize(shown), most_table_rows));
    std::vector<ParameterSummary> listed;
    listed.reserve(shown.size());
    for (const Index k : shown) listed.push_back(results.parameters[k]);
    page.add_table(parameter_rows(listed));
}

}  // namespace steinlab
