#pragma once

#include <steinlab/expression.hpp>

namespace steinlab {

/// Expressions, compiled to run on blocks of points with a point in each lane of the vector instructions. Long arrays
/// pass through in tiles that stay in the cache.
class STEINLAB_API Program {
public:
    Program() = default;
    /// The outputs may depend on one input.
    explicit Program(const std::vector<Expression>& outputs);

    /// `points` has the input in each row, and `results` a view for each output, with its elements in each row.
    /// Called from several threads.
    void run(View<const double> points, std::initializer_list<View<double>> results) const;

    /// For one point, roughly.
    double nanoseconds() const;

private:
    struct Plan;
    std::shared_ptr<const Plan> plan_;
};

}  // namespace steinlab
