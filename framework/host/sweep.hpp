#pragma once

#include "assembly.hpp"

#include <steinlab/figures.hpp>
#include <steinlab/view.hpp>

namespace steinlab {

/// A recipe's `[sweep]`: every combination of the values that it lists for some keys.
class Sweep {
public:
    struct Axis {
        std::string key;
        Setting::List values;
    };

    /// Takes `[sweep]` and `[first]` out of the recipe. They leave a key among `fixed` alone.
    Sweep(Setting recipe, const std::vector<std::string>& fixed);

    /// A recipe's `[first]`: another recipe, which runs before it and whose folder becomes the value of `key`.
    struct First {
        std::filesystem::path recipe;
        std::string key;
    };
    const std::optional<First>& first() const { return first_; }
    void finish_first(const std::filesystem::path& folder);

    /// None for a plain recipe, which is a sweep of one run.
    const std::vector<Axis>& axes() const { return axes_; }
    Index size() const { return size_; }
    /// The last axis changes fastest.
    std::vector<Setting> values(Index run) const;
    Setting recipe(Index run) const;
    /// `classes=[1, 2] seed=1`
    std::string label(Index run) const;

    /// Makes these paths absolute, wherever the recipe gives them.
    void pin_paths(const InputFiles& inputs);
    /// A recipe for the whole sweep. Its defaults are left open, as they may differ from run to run.
    Setting whole(const std::string& title) const;

private:
    void add_axes(const Setting& table, const std::string& prefix, const std::vector<std::string>& fixed);

    Setting base_;
    std::vector<Axis> axes_;
    Index size_ = 1;
    std::optional<First> first_;
};

/// How one run of a sweep ended.
struct SweepRow {
    std::string folder;
    /// Empty if it finished.
    std::string failure;
    bool converged = false;
    Figures metrics;
};

/// A swept value as a label: text without quotes, anything else as TOML.
std::string label_of(const Setting& value);

}  // namespace steinlab
