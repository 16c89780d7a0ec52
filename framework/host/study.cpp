#include "study.hpp"

#include "recipe.hpp"
#include "results.hpp"

#include <fmt/format.h>

namespace steinlab {
namespace {

using Settings = std::vector<std::string>;

void flatten(const Setting& setting, const std::string& key,
             std::vector<std::pair<std::string, std::string>>& entries) {
    const auto* table = std::get_if<Setting::Table>(&setting.value);
    if (table == nullptr) {
        entries.emplace_back(key, label_of(setting));
        return;
    }
    for (const auto& [name, inner] : *table) {
        if (key.empty() && (name == "title" || name == "output")) continue;
        flatten(inner, key.empty() ? name : fmt::format("{}.{}", key, name), entries);
    }
}

/// The trial's settings, with those for which `is_kept(key)` does not hold left empty.
template <class Filter>
Settings masked(const Study& study, Settings settings, Filter is_kept) {
    for (std::size_t k = 0; k < settings.size(); ++k) {
        if (!is_kept(study.keys[k])) settings[k].clear();
    }
    return settings;
}

bool is_selected_over(const Study& study, const std::string& key) {
    return study.selection && std::ranges::count(study.selection->over, key) > 0;
}

}  // namespace

bool is_repeat(const std::string& key) {
    return key == "seed" || key == "data.split";
}

std::string label_of(const Setting& value) {
    const auto* text = std::get_if<std::string>(&value.value);
    return text != nullptr ? *text : to_toml(value);
}

void Trial::take_results(const StoredRun& run) {
    converged = run.converged;
    metrics = run.metrics;
    metrics.emplace_back("step_seconds", run.step_seconds);
}

Average::Average(std::span<const double> values) {
    if (values.empty()) return;
    const auto n = static_cast<double>(values.size());
    double sum = 0;
    double squares = 0;
    for (const double value : values) sum += value - values[0];
    mean = values[0] + sum / n;
    for (const double value : values) squares += (value - mean) * (value - mean);
    error = std::sqrt(squares / (n - 1) / n);
}

Average Group::average(const std::string& metric) const {
    std::vector<double> values;
    for (const Trial* trial : trials) {
        if (const auto value = find_figure(trial->metrics, metric)) values.push_back(*value);
    }
    return Average(values);
}

Study Study::of(std::span<const StoredRun> runs) {
    Study study{"Runs compared"};
    std::vector<std::map<std::string, std::string>> recipes;
    for (const StoredRun& run : runs) {
        std::vector<std::pair<std::string, std::string>> entries;
        flatten(read_recipe(run.folder / "recipe.toml"), "", entries);
        recipes.emplace_back(entries.begin(), entries.end());
        for (const auto& [key, value] : entries) {
            if (std::ranges::count(study.keys, key) == 0) study.keys.push_back(key);
        }
    }
    std::erase_if(study.keys, [&](const std::string& key) {
        return std::ranges::all_of(recipes, [&](auto& recipe) { return recipe[key] == recipes[0][key]; });
    });
    for (std::size_t r = 0; r < runs.size(); ++r) {
        Trial& trial = study.trials.emplace_back(Trial{runs[r].label, runs[r].folder});
        for (const std::string& key : study.keys) trial.settings.push_back(recipes[r][key]);
        trial.take_results(runs[r]);
    }
    return study;
}

void Study::select() {
    if (!selection) return;
    const double sign = selection->by.ends_with("rmse") ? -1 : 1;
    std::map<Settings, std::pair<Trial*, double>> best;
    for (Trial& trial : trials) {
        trial.is_selected = false;
        const double score = sign * find_figure(trial.metrics, selection->by).value_or(NAN);
        auto& [winner, most] =
            best[masked(*this, trial.settings, [&](const std::string& key) { return !is_selected_over(*this, key); })];
        if (!std::isnan(score) && (winner == nullptr || score > most))
            std::tie(winner, most) = std::pair(&trial, score);
    }
    for (const auto& [settings, winner] : best) {
        if (winner.first != nullptr) winner.first->is_selected = true;
    }
}

std::string Study::label(const Trial& trial) const {
    std::string text;
    for (std::size_t k = 0; k < keys.size(); ++k) {
        if (!trial.settings[k].empty())
            text += fmt::format("{}{}={}", text.empty() ? "" : " ", keys[k].substr(keys[k].rfind('.') + 1),
                                trial.settings[k]);
    }
    return text;
}

std::vector<std::string> Study::metrics() const {
    return figure_names(trials, &Trial::metrics);
}

std::vector<std::string> Study::main_metrics() const {
    constexpr std::size_t most = 7;
    std::vector<std::string> names = metrics();
    const bool has_tests =
        std::ranges::any_of(names, [](const std::string& name) { return name.starts_with("test_"); });
    std::erase_if(names, [&](const std::string& name) {
        return name == "step_seconds" || name.starts_with("mode_share") || (has_tests && !name.starts_with("test_"));
    });
    names.resize(std::min(names.size(), most));
    names.emplace_back("step_seconds");
    return names;
}

std::vector<std::size_t> Study::grouping_keys() const {
    std::vector<std::size_t> places;
    for (std::size_t k = 0; k < keys.size(); ++k) {
        if (!is_repeat(keys[k]) && !is_selected_over(*this, keys[k])) places.push_back(k);
    }
    return places;
}

std::vector<Group> Study::groups() const {
    std::vector<Group> all;
    std::map<Settings, std::size_t> places;
    for (const Trial& trial : trials) {
        const Settings settings = masked(*this, trial.settings, [&](const std::string& key) {
            return !is_repeat(key) && !is_selected_over(*this, key);
        });
        const auto [place, is_new] = places.try_emplace(settings, all.size());
        if (is_new) all.push_back({settings});
        if (trial.failure.empty() && trial.is_selected) all[place->second].trials.push_back(&trial);
    }
    return all;
}

std::optional<std::size_t> Study::method_key() const {
    std::vector<std::size_t> places = grouping_keys();
    std::erase_if(places, [&](std::size_t k) {
        return std::ranges::all_of(trials,
                                   [&](const Trial& trial) { return trial.settings[k] == trials[0].settings[k]; });
    });
    for (const char* start : {"method", "sampler", "trainer", "model", "init"}) {
        const auto found = std::ranges::find_if(places, [&](std::size_t k) { return keys[k].starts_with(start); });
        if (found != places.end()) return *found;
    }
    return std::nullopt;
}

/// A group's baseline is the first group of the first method that agrees with it wherever both have a setting; failing
/// that, in everything but the method's own settings.
std::vector<Study::Pairing> Study::pairings() const {
    constexpr std::size_t most_groups = 2000;
    const auto method = method_key();
    const std::vector<Group> all = groups();
    if (!method || all.size() > most_groups) return {};
    std::vector<Pairing> result;
    for (const Group& group : all) {
        if (group.settings[*method] == all[0].settings[*method]) continue;
        const auto find_baseline = [&](bool is_strict) {
            return std::ranges::find_if(all, [&](const Group& other) {
                for (std::size_t k = 0; k < keys.size(); ++k) {
                    const std::string& own = k == *method ? all[0].settings[k] : group.settings[k];
                    const bool counts = k == *method || is_strict ||
                                        !(keys[k].starts_with("sampler") || keys[k].starts_with("trainer"));
                    if (counts && own != other.settings[k] &&
                        (k == *method || (!own.empty() && !other.settings[k].empty())))
                        return false;
                }
                return true;
            });
        };
        const auto baseline = find_baseline(true) != all.end() ? find_baseline(true) : find_baseline(false);
        if (baseline == all.end()) continue;
        std::map<Settings, const Trial*> partners;
        for (const Trial* trial : baseline->trials) partners[masked(*this, trial->settings, is_repeat)] = trial;
        Pairing pairing{{group.settings}, {baseline->settings}};
        for (const Trial* trial : group.trials) {
            const auto partner = partners.find(masked(*this, trial->settings, is_repeat));
            if (partner == partners.end()) continue;
            pairing.method.trials.push_back(trial);
            pairing.baseline.trials.push_back(partner->second);
        }
        if (!pairing.method.trials.empty()) result.push_back(std::move(pairing));
    }
    return result;
}

std::vector<double> Study::Pairing::differences(const std::string& metric) const {
    std::vector<double> values;
    for (std::size_t i = 0; i < method.trials.size(); ++i) {
        const auto own = find_figure(method.trials[i]->metrics, metric);
        const auto other = find_figure(baseline.trials[i]->metrics, metric);
        if (own && other) values.push_back(*own - *other);
    }
    return values;
}

}  // namespace steinlab
