#include <steinlab/target.hpp>

#include <atomic>

namespace {

using namespace steinlab;

/// A normal centred on (10, 10) that goes wrong in the way it is told to.
struct Faulty final : Target {
    std::string fault;
    mutable std::atomic<int> calls = 0;

    void declare(Options& options) override {
        options.add("fault", fault, "What goes wrong").one_of({"nan", "gradient", "throw", "memory"});
    }

    Index dimension() const override { return 2; }

    void evaluate(const Query& query) const override {
        if (fault == "throw") throw std::runtime_error("The solver gave up.");
        for (Index i = 0; i < query.points.rows; ++i) {
            const double x = query.points(i, 0) - 10;
            const double y = query.points(i, 1) - 10;
            if (!query.log_density.empty()) query.log_density[i] = -(x * x + y * y) / 2;
            if (query.score.empty()) continue;
            query.score(i, 0) = -x + (fault == "memory" ? 1e-13 * ++calls : 0);
            query.score(i, 1) = fault == "gradient" ? -1.02 * y : -y;
            if (fault == "nan" && query.first + i == 2 && y > -5) query.score(i, 1) = NAN;
        }
    }
};

}  // namespace

STEINLAB_PLUGIN(Faulty, "faulty", "Goes wrong on request");
