// The host and its plugins inside the test's own process.
#pragma once

#include "program.hpp"

#include "host/experiment.hpp"

#include <steinlab/kernel.hpp>

namespace steinlab::testing {

/// The built-in plugins.
const Registry& registry();

/// `setting` is written as in a recipe.
std::shared_ptr<Plugin> make_plugin(const std::string& kind, const std::string& setting);

template <class Kind>
std::shared_ptr<Kind> make(const std::string& setting) {
    return std::static_pointer_cast<Kind>(make_plugin(Kind::kind, setting));
}

/// A prepared formula without data.
std::shared_ptr<Target> formula_target(const std::string& model);

/// A recipe file, assembled with `--set` applied; of a sweep, the first run.
std::unique_ptr<Experiment> assemble(const std::string& recipe, const Words& settings = {});

Matrix<double> matrix_of(const std::vector<std::vector<double>>& rows);
Matrix<double> normal_matrix(Index rows, Index cols, Random random);
Matrix<double> scores_of(const Target& target, View<const double> points, std::span<const Index> batch = {});
Matrix<double> forces_of(Kernel& kernel, const Interaction& interaction);

/// The largest difference between elements; infinite if the shapes differ or there is a NaN.
double distance(View<const double> a, View<const double> b);

/// Runs `test` on each instruction set that this CPU has.
void on_every_instruction_set(const std::function<void()>& test);

}  // namespace steinlab::testing
