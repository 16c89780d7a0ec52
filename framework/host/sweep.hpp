#pragma once

#include "assembly.hpp"
#include "study.hpp"

namespace steinlab {

/// A recipe's `[sweep]`: every combination of the values that it lists for some keys.
class Sweep {
public:
    /// Takes `[sweep]` and `[first]` out of the recipe. `fixed` is what `--set` has put in it, which they leave alone.
    Sweep(Setting recipe, const std::vector<Entry>& fixed);

    /// A recipe's `[first]`: another recipe, which runs before it and whose folder becomes the value of `key`.
    struct First {
        std::filesystem::path recipe;
        std::string key;
    };
    const std::optional<First>& first() const { return first_; }
    void finish_first(const std::filesystem::path& folder);

    /// The swept keys and the names of the sets of cases. None for a plain recipe, which is a sweep of one run.
    const std::vector<std::string>& keys() const { return keys_; }
    const std::optional<Selection>& selection() const { return selection_; }
    Index size() const { return std::ssize(runs_); }
    /// By key; empty for one that this run's cases do not sweep. The last key changes fastest.
    std::vector<std::string> settings(Index run) const;
    Setting recipe(Index run) const;

    /// Makes these paths absolute, wherever the recipe gives them.
    void pin_paths(const InputFiles& inputs);
    /// A recipe for the whole sweep. Its defaults are left open, as they may differ from run to run.
    Setting whole(const std::string& title) const;

private:
    struct Axis;
    /// One value of a key, or one case.
    struct Choice {
        std::string label;
        std::vector<Entry> assignments;
        std::vector<Axis> inner{};
    };
    struct Axis {
        std::string key;
        bool has_cases;
        std::vector<Choice> choices{};
    };
    using Pick = std::pair<const Axis*, const Choice*>;

    static void add_axes(const Setting& table, const std::string& prefix, const std::vector<Entry>& fixed,
                         std::vector<Axis>& axes);
    static Axis read_cases(const Entry& cases, const std::vector<Entry>& fixed);
    static void visit(std::vector<Axis>& axes, const std::function<void(Entry&)>& assignment);
    static Setting written(const std::vector<Axis>& axes);
    void read_selection(const Setting& table);
    void expand(std::vector<const Axis*> pending, std::vector<Pick>& picks, const Setting& blame);

    Setting base_;
    /// Shared by copies, as the runs point into it.
    std::shared_ptr<std::vector<Axis>> axes_ = std::make_shared<std::vector<Axis>>();
    std::vector<std::string> keys_;
    std::vector<std::vector<Pick>> runs_;
    std::optional<Selection> selection_;
    std::optional<First> first_;
};

}  // namespace steinlab
