#pragma once

#include <steinlab/random.hpp>

#include <cmath>
#include <functional>

namespace steinlab {

/// A smooth distribution on an interval, known by its log density up to a constant.
class Marginal {
public:
    Marginal(double low, double high, std::function<double(double)> log_density)
        : low_(low), high_(high), log_density_(std::move(log_density)) {
        for (int cell = 0; cell < cells; ++cell) top_ = std::max(top_, log_density_(middle(cell)));
    }

    /// E f, by the midpoint rule.
    double mean(const std::function<double(double)>& f) const {
        double sum = 0;
        double total = 0;
        for (int cell = 0; cell < cells; ++cell) {
            const double weight = std::exp(log_density_(middle(cell)) - top_);
            sum += weight * f(middle(cell));
            total += weight;
        }
        return sum / total;
    }

    /// By rejection. The margin covers a peak that lies between two cells' middles.
    double draw(Random& random) const {
        while (true) {
            const double x = std::lerp(low_, high_, random.uniform());
            if (std::log(random.uniform()) < log_density_(x) - top_ - 0.01) return x;
        }
    }

private:
    static constexpr int cells = 4096;

    double middle(int cell) const { return std::lerp(low_, high_, (cell + 0.5) / cells); }

    double low_;
    double high_;
    std::function<double(double)> log_density_;
    double top_ = -HUGE_VAL;
};

}  // namespace steinlab
