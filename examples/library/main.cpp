#include <steinlab/density.hpp>
#include <steinlab/lab.hpp>

#include <cstdio>

using namespace steinlab;

/// p(x) ∝ exp(−x⁴), whose standard deviation is 0.58.
struct Quartic final : Density {
    Index dimension() const override { return 1; }
    Expression log_density(Operand x) const override { return -square(square(x)); }
};

int main() {
    Lab lab;
    lab.add<Quartic>("quartic");
    const Posterior posterior = lab.run(R"(target = "quartic")");
    std::printf("sd %.1f from %td draws\n", posterior.sd[0], posterior.sample.rows);
    return posterior.verdict.converged ? 0 : 1;
}
