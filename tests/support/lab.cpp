#include "lab.hpp"

#include "host/recipe.hpp"
#include "host/sweep.hpp"

namespace steinlab::testing {

const Registry& registry() {
    static const Registry instance;
    return instance;
}

std::shared_ptr<Plugin> make_plugin(const std::string& kind, const std::string& setting) {
    static Assembly assembly(registry());
    return assembly.make(kind, parse_value(setting, {"test", source_folder}), kind);
}

std::shared_ptr<Target> formula_target(const std::string& model) {
    auto target = make<Target>("{ type = 'formula', model = " + to_toml({model}) + " }");
    target->open();
    target->prepare(nullptr);
    return target;
}

std::unique_ptr<Experiment> assemble(const std::string& recipe, const Words& settings) {
    Setting setting = read_recipe(recipe);
    std::vector<Entry> fixed;
    for (const std::string& assignment : settings) fixed.push_back(override_setting(setting, assignment));
    return std::make_unique<Experiment>(Sweep(setting, fixed).recipe(0), registry());
}

Matrix<double> matrix_of(const std::vector<std::vector<double>>& rows) {
    Matrix<double> matrix(std::ssize(rows), std::ssize(rows[0]));
    for (Index i = 0; i < matrix.rows; ++i) std::ranges::copy(rows[i], matrix.row(i).begin());
    return matrix;
}

Matrix<double> normal_matrix(Index rows, Index cols, Random random) {
    Matrix<double> matrix(rows, cols);
    for (double& value : matrix.flat()) value = random.normal();
    return matrix;
}

Matrix<double> scores_of(const Target& target, View<const double> points, std::span<const Index> batch) {
    Matrix<double> scores(points.rows, points.cols);
    evaluate(target, {.points = points, .score = scores, .batch = batch});
    return scores;
}

Matrix<double> forces_of(Kernel& kernel, const Interaction& interaction) {
    Matrix<double> phi(interaction.particles.rows, interaction.particles.cols);
    kernel.forces(interaction, phi);
    return phi;
}

double distance(View<const double> a, View<const double> b) {
    if (a.rows != b.rows || a.cols != b.cols) return INFINITY;
    double largest = 0;
    for (Index i = 0; i < a.rows; ++i) {
        for (Index k = 0; k < a.cols; ++k) {
            const double gap = std::abs(a(i, k) - b(i, k));
            largest = std::isnan(gap) ? INFINITY : std::max(largest, gap);
        }
    }
    return largest;
}

void on_every_instruction_set(const std::function<void()>& test) {
    for (const InstructionSet set : {InstructionSet::baseline, InstructionSet::avx2, InstructionSet::avx512}) {
        limit_instruction_set(set);
        INFO("instruction set " << static_cast<int>(set));
        if (instruction_set() == set) test();
    }
}

}  // namespace steinlab::testing
