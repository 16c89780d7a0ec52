// Prints what all cores reach together, as JSON: operations of a matrix product in the cache, calls of exp, and bytes
// read and written in memory, each in a second.
#include <steinlab/parallel.hpp>
#include <steinlab/product.hpp>
#include <steinlab/simd.hpp>

#include <chrono>
#include <cstdio>

namespace {

using namespace steinlab;

/// `work(a, b)` gets two matrices of its thread's own, and does `units`.
template <class T, class Work>
double rate(Index size, double units, int repeats, Work work) {
    std::vector<Matrix<T>> matrices(Index{2} * thread_count(), Matrix<T>(size, size));
    double best = 0;
    for (int attempt = 0; attempt < 20; ++attempt) {
        const auto start = std::chrono::steady_clock::now();
        parallel_for(thread_count(), [&](Index t) {
            for (int repeat = 0; repeat < repeats; ++repeat)
                work(View<T>(matrices[2 * t]), View<T>(matrices[2 * t + 1]));
        });
        const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
        best = std::max(best, units * repeats * thread_count() / time.count());
    }
    return best;
}

template <class T>
void print_rates(const char* name) {
    constexpr Index size = 768 / sizeof(T);
    std::printf(R"("%s flops": %g, "%s exps": %g, )", name,
                rate<T>(size, 2 * size * size * size, 200, [](View<T> a, View<T> b) { multiply(a, a, b); }), name,
                rate<T>(32, 1024, 10000, [](View<T> a, View<T> b) {
                    vector_for(a.size(), [=](Index e) { b.data[e] = decay_exp(a.data[e]); });
                }));
}

}  // namespace

int main() {
    std::printf("{");
    print_rates<double>("float64");
    print_rates<float>("float32");
    std::printf("\"bytes\": %g}\n", rate<double>(4096, 16.0 * 4096 * 4096, 1, [](View<double> a, View<double> b) {
                    std::ranges::copy(a.flat(), b.data);
                }));
}
