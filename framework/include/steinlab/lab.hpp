// steinlab inside your own program. Link to the CMake target steinlab::lab.
#pragma once

#include <steinlab/figures.hpp>
#include <steinlab/plugin.hpp>

namespace steinlab {

class Registry;

/// What a run has found.
struct Posterior {
    std::vector<std::string> names;
    /// The draws of chains, or else the particles: one in each row, and a column for each name.
    Matrix<double> sample;
    std::vector<double> mean, sd;
    Figures metrics;
    Verdict verdict;
};

/// Runs recipes in memory, and writes nothing.
class STEINLAB_API Lab {
public:
    /// It finds the same plugins as the command does, and those in `folders`.
    explicit Lab(const std::vector<std::filesystem::path>& folders = {});

    /// Lets recipes use a class of your own under `name`.
    template <class Type>
    void add(const std::string& name) {
        add(Type::kind, name, [] { return std::make_shared<Type>(); });
    }
    void add(const std::string& kind, const std::string& name, std::function<std::shared_ptr<Plugin>()> make);

    /// One run, with paths relative to the current folder. A bad recipe is an InputError, and a run that fails a
    /// std::runtime_error.
    Posterior run(const std::string& recipe) const;

private:
    std::shared_ptr<Registry> registry_;
};

}  // namespace steinlab
