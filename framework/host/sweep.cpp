#include "sweep.hpp"

#include "recipe.hpp"
#include "schema.hpp"

#include <fmt/format.h>

namespace steinlab {
namespace {

constexpr Index most_runs = 100'000;
constexpr std::size_t most_keys = 64;

struct FirstOptions final : Plugin {
    std::filesystem::path recipe;
    std::string key;

    void declare(Options& options) override {
        options.add("recipe", recipe, "Runs before this one").required();
        options.add("key", key, "Is set to the folder of that run").required();
    }
};

void pin(Setting& setting, const InputFiles& inputs) {
    if (auto* table = std::get_if<Setting::Table>(&setting.value)) {
        for (Entry& entry : *table) pin(entry.setting, inputs);
    } else if (auto* items = std::get_if<Setting::List>(&setting.value)) {
        for (Setting& item : *items) pin(item, inputs);
    } else if (const auto found = inputs.find(setting.place() + to_toml(setting)); found != inputs.end()) {
        setting.value = found->second.string();
    }
}

struct SelectOptions final : Plugin {
    Selection selection;

    void declare(Options& options) override {
        options.add("over", selection.over, "The swept keys whose best values are to be picked").required();
        options.add("by", selection.by, "What decides; never a test score")
            .one_of({"validation_log_likelihood", "validation_rmse", "validation_accuracy", "validation_auc"});
    }
};

struct RangeOptions final : Plugin {
    std::int64_t from = 0, to = 0, by = 1;

    void declare(Options& options) override {
        options.add("from", from, "The first").at_least(-1e15).at_most(1e15).required();
        options.add("to", to, "The last").at_least(-1e15).at_most(1e15).required();
        options.add("by", by, "The step").at_least(1).at_most(1e15);
    }
};

void configure(Plugin& options, const Setting& table, const std::string& key) {
    const Registry unused;
    Assembly(unused).configure(options, table, key);
}

[[noreturn]] void refuse_size(const Setting& blame) {
    throw InputError(
        fmt::format("{}: the sweep is past the limit of {} runs or {} keys.", blame.place(), most_runs, most_keys));
}

Setting::List range_in(const Setting& table, const std::string& key) {
    RangeOptions range;
    configure(range, table, "sweep." + key);
    if (range.to < range.from) range.refuse("to", "is below from.");
    if ((range.to - range.from) / range.by >= most_runs) refuse_size(table);
    Setting::List values;
    for (std::int64_t value = range.from; value <= range.to; value += range.by)
        values.push_back({value, table.source, table.line});
    return values;
}

const Setting::Table& table_in(const Setting& setting, std::string_view key, std::string_view wanted = "a table") {
    const auto* entries = std::get_if<Setting::Table>(&setting.value);
    if (entries == nullptr || (entries->empty() && key != "sweep"))
        throw InputError(fmt::format("{} must be {}.", cite(std::string(key), setting), wanted));
    return *entries;
}

/// A table with a type is one value. Any other stands for its keys.
void add_assignments(const std::string& key, const Setting& value, std::vector<Entry>& assignments) {
    const auto* entries = std::get_if<Setting::Table>(&value.value);
    if (entries == nullptr || value.find("type") != nullptr) return assignments.push_back({key, value});
    for (const auto& [name, inner] : *entries) add_assignments(fmt::format("{}.{}", key, name), inner, assignments);
}

/// Whether setting `outer` replaces `inner`.
bool covers(const std::string& outer, const std::string& inner) {
    return (inner + '.').starts_with(outer + '.') || inner.starts_with(outer + '[');
}

}  // namespace

Sweep::Sweep(Setting recipe, const std::vector<Entry>& fixed) : base_(std::move(recipe)) {
    if (const Setting* section = base_.find("first")) {
        FirstOptions options;
        configure(options, *section, "first");
        if (std::ranges::none_of(fixed, [&](const Entry& entry) { return covers(entry.key, options.key); }))
            first_ = {options.recipe, options.key};
    }
    const Setting section = base_.find("sweep") != nullptr ? base_["sweep"] : Setting{{}, base_.source};
    add_axes(section, "", fixed, *axes_);
    // What a case or a swept table would overwrite is put back, as one more key with a single value.
    for (const Entry& entry : fixed) {
        bool is_covered = false;
        visit(*axes_, [&](const Entry& assignment) { is_covered |= covers(assignment.key, entry.key); });
        std::erase_if(*axes_, [&](const Axis& axis) { return !axis.has_cases && axis.key == entry.key; });
        if (is_covered) axes_->push_back({entry.key, false, {{label_of(entry.setting), {entry}}}});
    }
    std::vector<const Axis*> pending;
    for (const Axis& axis : *axes_) pending.push_back(&axis);
    std::vector<Pick> picks;
    expand(pending, picks, section);
    if (const Setting* select = section.find("select")) read_selection(*select);

    std::erase_if(std::get<Setting::Table>(base_.value), [&](const Entry& entry) {
        const auto is_named = [&](const Axis& axis) { return axis.has_cases && axis.key == entry.key; };
        return entry.key == "sweep" || entry.key == "first" ||
               (std::ranges::any_of(*axes_, is_named) && std::ranges::count(fixed, entry.key, &Entry::key) > 0);
    });
    // Inside a sweep these are off unless the recipe asks for them.
    for (const char* key : {"report", "animation", "export_draws"}) {
        if (!keys_.empty() && std::holds_alternative<Setting::Table>(base_["output"].value) &&
            base_["output"].find(key) == nullptr) {
            base_["output"][key].value = false;
        }
    }
}

void Sweep::add_axes(const Setting& table, const std::string& prefix, const std::vector<Entry>& fixed,
                     std::vector<Axis>& axes) {
    const bool is_top = prefix.empty();
    for (const auto& [name, setting] :
         is_top ? table_in(table, "sweep")
                : table_in(table, "sweep." + prefix,
                           "a list of one or more values, or a range such as { from = 1, to = 20 }")) {
        if (is_top && name == "select") continue;
        if (is_top && name == "cases") {
            for (const Entry& cases : table_in(setting, "sweep.cases")) axes.push_back(read_cases(cases, fixed));
            continue;
        }
        const std::string key = is_top ? name : fmt::format("{}.{}", prefix, name);
        const bool is_range = setting.find("from") != nullptr || setting.find("to") != nullptr;
        const auto* list = std::get_if<Setting::List>(&setting.value);
        if (!is_range && (list == nullptr || list->empty())) {
            add_axes(setting, key, fixed, axes);
        } else if (std::ranges::count(fixed, key, &Entry::key) == 0) {
            std::erase_if(axes, [&](const Axis& axis) { return axis.key == key; });
            Axis& axis = axes.emplace_back(Axis{key, false});
            for (const Setting& value : is_range ? range_in(setting, key) : *list)
                axis.choices.push_back({label_of(value), {{key, value}}});
        }
        if (axes.size() > most_keys) refuse_size(setting);
    }
}

/// `--set NAME=CASE` keeps one of them.
Sweep::Axis Sweep::read_cases(const Entry& cases, const std::vector<Entry>& fixed) {
    const std::string key = "sweep.cases." + cases.key;
    const auto wanted = std::ranges::find(fixed, cases.key, &Entry::key);
    Axis axis{cases.key, true};
    std::vector<std::string> names;
    for (const auto& [name, settings] : table_in(cases.setting, key, "a table of named cases")) {
        names.push_back(name);
        if (wanted != fixed.end() && label_of(wanted->setting) != name) continue;
        Choice& choice = axis.choices.emplace_back(Choice{name, {}});
        const auto* entries = std::get_if<Setting::Table>(&settings.value);
        if (entries == nullptr)
            throw InputError(fmt::format("{} must be a table of the keys that this case sets.",
                                         cite(fmt::format("{}.{}", key, name), settings)));
        for (const auto& [inner, value] : *entries) {
            if (inner == "sweep") add_axes(value, "", fixed, choice.inner);
            if (inner != "sweep") add_assignments(inner, value, choice.assignments);
        }
    }
    if (axis.choices.empty())
        throw InputError(fmt::format("{} is not one of the cases.{}", cite(cases.key, wanted->setting),
                                     suggest(label_of(wanted->setting), names)));
    return axis;
}

void Sweep::read_selection(const Setting& table) {
    SelectOptions options;
    configure(options, table, "sweep.select");
    selection_ = options.selection;
    for (const std::string& key : selection_->over) {
        if (std::ranges::count(keys_, key) > 0 && !is_repeat(key)) continue;
        throw InputError(fmt::format(R"({}: sweep.select.over holds "{}", which is not a swept setting.{})",
                                     table.place(), key, suggest(key, keys_)));
    }
}

/// Cases come first, since a case's own sweep takes the place of the same key's outside it.
void Sweep::expand(std::vector<const Axis*> pending, std::vector<Pick>& picks, const Setting& blame) {
    if (std::ssize(runs_) == most_runs || picks.size() > most_keys) refuse_size(blame);
    if (pending.empty()) return runs_.push_back(picks);
    const auto cases = std::ranges::find_if(pending, &Axis::has_cases);
    const Axis* axis = cases != pending.end() ? *cases : pending.front();
    std::erase(pending, axis);
    if (std::ranges::count(keys_, axis->key) == 0) keys_.push_back(axis->key);
    for (const Choice& choice : axis->choices) {
        std::vector<const Axis*> next = pending;
        for (const Axis& inner : choice.inner) {
            std::erase_if(next, [&](const Axis* other) { return other->key == inner.key; });
            next.push_back(&inner);
        }
        picks.emplace_back(axis, &choice);
        expand(std::move(next), picks, blame);
        picks.pop_back();
    }
}

std::vector<std::string> Sweep::settings(Index run) const {
    std::vector<std::string> labels(keys_.size());
    for (const auto& [axis, choice] : runs_[run])
        labels[std::ranges::find(keys_, axis->key) - keys_.begin()] = choice->label;
    return labels;
}

Setting Sweep::recipe(Index run) const {
    std::vector<const Entry*> assignments;
    for (const auto& [axis, choice] : runs_[run]) {
        for (const Entry& assignment : choice->assignments) assignments.push_back(&assignment);
    }
    // A table is set before the keys inside it.
    std::stable_sort(assignments.begin(), assignments.end(),
                     [](const Entry* a, const Entry* b) { return a->key.size() < b->key.size(); });
    Setting result = base_;
    for (const Entry* assignment : assignments) replace_setting(result, assignment->key, assignment->setting);
    return result;
}

void Sweep::finish_first(const std::filesystem::path& folder) {
    replace_setting(base_, first_->key, {absolute(folder).string(), base_.source});
    first_.reset();
}

void Sweep::visit(std::vector<Axis>& axes, const std::function<void(Entry&)>& assignment) {
    for (Axis& axis : axes) {
        for (Choice& choice : axis.choices) {
            std::ranges::for_each(choice.assignments, assignment);
            visit(choice.inner, assignment);
        }
    }
}

void Sweep::pin_paths(const InputFiles& inputs) {
    pin(base_, inputs);
    visit(*axes_, [&](Entry& assignment) { pin(assignment.setting, inputs); });
}

Setting Sweep::written(const std::vector<Axis>& axes) {
    Setting table;
    for (const Axis& axis : axes) {
        Setting::List values;
        for (const Choice& choice : axis.choices) {
            if (!axis.has_cases) values.push_back(choice.assignments[0].setting);
            if (axis.has_cases) table["cases"][axis.key][choice.label].value = choice.assignments;
            if (!choice.inner.empty()) table["cases"][axis.key][choice.label]["sweep"] = written(choice.inner);
        }
        if (!axis.has_cases) table[axis.key].value = values;
    }
    return table;
}

Setting Sweep::whole(const std::string& title) const {
    Setting result = base_;
    result["title"].value = title;
    result["sweep"] = written(*axes_);
    if (!selection_) return result;
    Setting::List over;
    for (const std::string& key : selection_->over) over.push_back({key});
    result["sweep"]["select"].value = Setting::Table{{"over", {over}}, {"by", {selection_->by}}};
    return result;
}

}  // namespace steinlab
