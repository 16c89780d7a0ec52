// A small model behind BridgeStan's C interface: mu ~ normal(centre, 1), which fails above centre + 6, and
// sigma ~ lognormal(0, 0.25), with a transformed 2×2 matrix and a generated quantity. Like a library without
// STAN_THREADS, it must not be entered by two threads at once.
#include <nlohmann/json.hpp>

#include <atomic>
#include <cmath>
#include <cstring>

#define PUBLIC extern "C" __attribute__((visibility("default")))

namespace {

std::atomic<int> callers = 0;

int fail(char** message, const char* text) {
    if (message != nullptr) *message = strdup(text);
    return -1;
}

}  // namespace

PUBLIC void* bs_model_construct(const char* data, unsigned /*seed*/, char** message) {
    const auto json = nlohmann::json::parse(data, nullptr, false);
    if (json.contains("centre")) return new double(json["centre"]);
    fail(message, "variable does not exist; variable name=centre\n");
    return nullptr;
}

PUBLIC void bs_model_destruct(double* model) {
    delete model;
}

PUBLIC void bs_free_error_msg(char* message) {
    std::free(message);
}

PUBLIC const char* bs_model_info(const double* /*model*/) {
    return "STAN_THREADS=false";
}

PUBLIC const char* bs_param_names(const double* /*model*/, bool transformed, bool /*generated*/) {
    return transformed ? "mu,sigma,m.1.1,m.2.1,m.1.2,m.2.2,coin" : "mu,sigma";
}

PUBLIC int bs_param_unc_num(const double* /*model*/) {
    return 2;
}

PUBLIC int bs_param_constrain(const double* /*model*/, bool transformed, bool /*generated*/, const double* point,
                              double* values, const unsigned* rng, char** /*message*/) {
    const std::array all{point[0], std::exp(point[1]), 11.0, 21.0, 12.0, 22.0, transformed ? *rng % 2 : 0.0};
    std::copy_n(all.begin(), transformed ? all.size() : 2, values);
    return 0;
}

PUBLIC int bs_param_unconstrain(const double* /*model*/, const double* values, double* point, char** /*message*/) {
    point[0] = values[0];
    point[1] = std::log(values[1]);
    return 0;
}

PUBLIC int bs_log_density_gradient(const double* centre, bool /*propto*/, bool jacobian, const double* point,
                                   double* value, double* gradient, char** message) {
    if (point[0] > *centre + 6) return fail(message, "mu is too large");
    if (++callers > 1 || !jacobian) std::abort();
    gradient[0] = *centre - point[0];
    gradient[1] = -16 * point[1];
    *value = -gradient[0] * gradient[0] / 2 - 8 * point[1] * point[1];
    --callers;
    return 0;
}

PUBLIC void* bs_rng_construct(unsigned seed, char** /*message*/) {
    return new unsigned(seed);
}

PUBLIC void bs_rng_destruct(unsigned* rng) {
    delete rng;
}
