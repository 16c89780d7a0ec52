// What every plugin of a kind must do.
#pragma once

#include "../assembly.hpp"

#include <steinlab/data.hpp>

namespace steinlab {

struct Finding {
    std::string check;
    /// Empty if it has passed.
    std::string fault;
};

/// Tests the plugin that `setting` makes. Options that it refuses are an InputError.
std::vector<Finding> check_conformance(Registry registry, const std::string& kind, const Setting& setting);

/// The plugin under test, and what has been found.
class Suite {
public:
    Suite(const Registry& registry, std::string kind, Setting setting)
        : registry(registry), kind(std::move(kind)), setting(std::move(setting)), assembly_(registry) {}

    template <class Kind>
    std::shared_ptr<Kind> make() {
        return std::static_pointer_cast<Kind>(assembly_.make(kind, setting, kind));
    }
    /// Sixty rows of three numbers, with the response that is asked for.
    std::shared_ptr<Data> data(const Demand& demand);

    /// `test` fails by throwing.
    void check(const std::string& name, const std::function<void()>& test);

    const Registry& registry;
    const std::string kind;
    const Setting setting;
    std::vector<Finding> findings;

private:
    Assembly assembly_;
};

void expect(bool holds, const std::string& fault);
/// Within `tolerance`, relative to the larger of the two and 1.
void expect_near(double found, double expected, double tolerance, const std::string& what);
Matrix<double> normal_points(Index rows, Index cols, Random random);
/// `work` must give the same bits on one thread and, several times over, on four.
void expect_thread_safe(const std::function<Matrix<double>()>& work);

void check_target(Suite& suite);
void check_distribution(Suite& suite);
void check_kernel(Suite& suite);
void check_layer(Suite& suite);
void check_algorithm(Suite& suite);

}  // namespace steinlab
