#include "page.hpp"

#include "page_files.hpp"

#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>

namespace steinlab {

Json numbers(std::span<const double> values) {
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    for (const double value : values) {
        if (std::isfinite(value)) std::tie(low, high) = std::pair(std::min(low, value), std::max(high, value));
    }
    const double offset = high > low ? std::max(std::abs(low), std::abs(high)) / (high - low) : 1e3;
    const int digits = static_cast<int>(std::clamp(5 + std::log10(offset), 5.0, 17.0));
    Json list = Json::array();
    for (const double value : values)
        list.push_back(std::strtod(fmt::format("{:.{}g}", value, digits).c_str(), nullptr));
    return list;
}

Chart::Chart(const std::string& title, const std::string& x_label, const std::string& y_label)
    : spec{{"title", title}, {"x", {{"label", x_label}}}, {"y", {{"label", y_label}}}, {"series", Json::array()}} {}

Json& Chart::add(const char* kind, const std::string& name, int colour, std::span<const double> x,
                 std::span<const double> y) {
    return spec["series"].emplace_back(
        Json{{"kind", kind}, {"name", name}, {"colour", colour}, {"x", numbers(x)}, {"y", numbers(y)}});
}

void Chart::log_if_wide(const char* axis) {
    double low = HUGE_VAL;
    double high = 0;
    for (const Json& series : spec["series"]) {
        for (const double value : series[axis]) {
            low = std::min(low, value);
            high = std::max(high, value);
        }
    }
    spec[axis]["log"] = low > 0 && high > 30 * low;
}

Page::Page(const std::string& title)
    : content_{{"title", title}, {"figures", Json::array()}, {"sections", Json::array()}} {}

void Page::lead(std::optional<bool> converged, const std::vector<std::string>& sentences) {
    if (converged) content_["converged"] = *converged;
    content_["lead"] = sentences;
}

void Page::figure(const std::string& label, const std::string& value) {
    content_["figures"].push_back({{"label", label}, {"value", value}});
}

void Page::section(const std::string& heading, const std::string& note) {
    content_["sections"].push_back({{"heading", heading}, {"note", note}, {"blocks", Json::array()}});
}

void Page::add_code(std::string text) {
    constexpr std::size_t longest = 50'000;
    if (text.size() > longest) text.replace(longest, std::string::npos, "\n... (the rest is in the file)");
    add("code", {{"text", text}});
}

void Page::add(const char* type, Json block) {
    block["type"] = type;
    content_["sections"].back()["blocks"].push_back(std::move(block));
}

std::string Page::html() const {
    // With no "<" left in it, the data cannot end its script element.
    const std::string data =
        boost::replace_all_copy(content_.dump(-1, ' ', false, Json::error_handler_t::replace), "<", "\\u003c");
    std::string page = page_files::html;
    boost::replace_first(page, "/*STYLE*/", page_files::css);
    boost::replace_first(page, "/*SCRIPT*/",
                         std::string(page_files::charts) + page_files::heatmap + page_files::script);
    boost::replace_first(page, "/*DATA*/", data);
    return page;
}

std::string plain_name(const std::string& name) {
    std::string words = boost::replace_all_copy(name, "_", " ");
    for (const auto& [from, to] :
         std::initializer_list<std::pair<const char*, const char*>>{{"ksd", "Stein discrepancy"},
                                                                    {"mmd", "MMD from exact draws"},
                                                                    {"rmse", "RMSE"},
                                                                    {"rhat", "largest R-hat"},
                                                                    {"ess bulk", "least effective sample size"},
                                                                    {"ess tail", "the same in the tails"},
                                                                    {"kl nats", "information (nats)"},
                                                                    {"auc", "AUC"},
                                                                    {"log likelihood", "log-likelihood"},
                                                                    {"coverage", "coverage of 90% intervals"},
                                                                    {"train ", "training "},
                                                                    {"gamma", "annealing weight γ"},
                                                                    {"mean error", "worst mean error (in sd)"},
                                                                    {"sd error", "worst relative sd error"},
                                                                    {"sd ratio", "spread ÷ true spread"},
                                                                    {"mode error", "worst mode share error"}}) {
        boost::replace_first(words, from, to);
    }
    if (!words.empty()) words[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(words[0])));
    return words;
}

}  // namespace steinlab
