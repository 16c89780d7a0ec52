// An offline HTML page, as a list of sections that page/page.js draws. It puts text into the page only as text.
#pragma once

#include <steinlab/view.hpp>

#include <nlohmann/json.hpp>

namespace steinlab {

using Json = nlohmann::ordered_json;

/// Rounded to what the eye can tell apart, relative to the spread of the values.
Json numbers(std::span<const double> values);

/// A plot with one pair of axes.
struct Chart {
    Json spec;

    Chart(const std::string& title, const std::string& x_label, const std::string& y_label);

    /// `kind` is "line", "dashed", "points", "marked" (both), "bars" or "steps"; the last two take the edges of bins
    /// as x. Colour 0 is the particles', 1 the truth's, −1 a neutral one, and higher ones tell series apart.
    /// It returns the series, to which "low" and "high" can be added for intervals.
    Json& add(const char* kind, const std::string& name, int colour, std::span<const double> x,
              std::span<const double> y);

    /// A logarithmic axis ("x" or "y") if all values on it are positive and span a wide range.
    void log_if_wide(const char* axis);
};

class Page {
public:
    explicit Page(const std::string& title);

    /// The opening: a verdict (or none), then sentences.
    void lead(std::optional<bool> converged, const std::vector<std::string>& sentences);
    void figure(const std::string& label, const std::string& value);

    /// Starts a section, to which the following calls add. One that stays empty is not shown.
    void section(const std::string& heading, const std::string& note = {});
    void add(const Chart& chart) { add("chart", chart.spec); }
    /// The first row is the header.
    void add_table(const std::vector<std::vector<std::string>>& rows) { add("table", {{"rows", rows}}); }
    void add_code(std::string text);
    void add(const char* type, Json block);

    std::string html() const;

private:
    Json content_;
};

/// A metric's or a trace column's name in words.
std::string plain_name(const std::string& name);

}  // namespace steinlab
