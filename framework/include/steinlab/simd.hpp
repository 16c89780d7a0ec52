// Plain loops at vector speed. A plugin is built for the baseline CPU; the body handed to `vector_for` is also
// compiled for AVX2 and AVX-512, and the best version runs. Inside it std::exp, expm1, log, log1p, pow, sin, cos,
// atan, tanh, erfc and sqrt work on whole vectors. Capture by value, and keep the body free of other calls that cannot
// inline.
#pragma once

#include <steinlab/view.hpp>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

// glibc declares its vector functions (libmvec) only under -ffast-math, which would also hide NaN.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(__FAST_MATH__)
#define STEINLAB_VECTOR_FUNCTION(name)                                            \
    extern "C" __attribute__((simd("notinbranch"))) double name(double) noexcept; \
    extern "C" __attribute__((simd("notinbranch"))) float name##f(float) noexcept;
STEINLAB_VECTOR_FUNCTION(exp)
STEINLAB_VECTOR_FUNCTION(log)
STEINLAB_VECTOR_FUNCTION(sin)
STEINLAB_VECTOR_FUNCTION(cos)
extern "C" __attribute__((simd("notinbranch"))) double pow(double, double) noexcept;
extern "C" __attribute__((simd("notinbranch"))) float powf(float, float) noexcept;
#if __GLIBC_PREREQ(2, 35)
STEINLAB_VECTOR_FUNCTION(log1p)
STEINLAB_VECTOR_FUNCTION(expm1)
STEINLAB_VECTOR_FUNCTION(atan)
STEINLAB_VECTOR_FUNCTION(tanh)
STEINLAB_VECTOR_FUNCTION(erfc)
#endif
#undef STEINLAB_VECTOR_FUNCTION
#endif

namespace steinlab {

enum class InstructionSet { baseline, avx2, avx512 };

/// The widest set that this CPU has.
STEINLAB_API InstructionSet instruction_set();

/// Keeps all vector code at or below `limit`, to test the paths of other CPUs. Not while a run is under way.
STEINLAB_API void limit_instruction_set(InstructionSet limit);

namespace detail {
#if defined(__x86_64__)
template <class Body>
[[gnu::target("avx512f,avx512dq,avx512bw,avx512vl,avx2,fma"), gnu::flatten]] auto with_avx512(Body body) {
    return body();
}
template <class Body>
[[gnu::target("avx2,fma"), gnu::flatten]] auto with_avx2(Body body) {
    return body();
}
#endif
}  // namespace detail

/// Calls `body()` compiled for this CPU. For nested loops; mark the innermost `#pragma omp simd`.
template <class Body>
auto vectorized(Body body) {
#if defined(__x86_64__)
    const InstructionSet set = instruction_set();
    if (set == InstructionSet::avx512) return detail::with_avx512(body);
    if (set == InstructionSet::avx2) return detail::with_avx2(body);
#endif
    return body();
}

/// Calls `body(i)` for each i below `count`. The calls must not depend on each other.
template <class Body>
void vector_for(Index count, Body body) {
    vectorized([=] {
#pragma omp simd
        for (Index i = 0; i < count; ++i) body(i);
    });
}

/// Calls `body(i, j)` for each element of a matrix, with vectors along its rows.
template <class Body>
void vector_for(Index rows, Index cols, Body body) {
    vectorized([=] {
        for (Index i = 0; i < rows; ++i) {
#pragma omp simd
            for (Index j = 0; j < cols; ++j) body(i, j);
        }
    });
}

/// The sum of `term(i)` for each i below `count`, in an order that is fixed for one build and CPU type.
template <class Term>
auto vector_sum(Index count, Term term) {
    return vectorized([=] {
        decltype(term(0)) sum = 0;
#pragma omp simd reduction(+ : sum)
        for (Index i = 0; i < count; ++i) sum += term(i);
        return sum;
    });
}

/// exp(x) for x ≤ 0, held at a negligible floor: results near underflow are tens of times slower. NaN stays NaN.
/// With no special cases to handle it inlines, and takes two thirds of libmvec's time. It is good to two units of
/// rounding.
template <class T>
[[gnu::always_inline]] inline T decay_exp(T x) {
    using Bits = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
    constexpr int digits = std::numeric_limits<T>::digits - 1;
    constexpr T floor = sizeof(T) == 8 ? -600 : -60;
    // With a plain constant, GCC would work on the unclamped x and choose afterwards.
    x = x < floor ? std::copysign(floor, x) : x;
    // x = k log 2 + r. Adding `shift` rounds k, and leaves the exponent of 2^k in the last bits.
    constexpr T shift = T(Bits{3} << (digits - 1)) + (std::numeric_limits<T>::max_exponent - 1);
    const T shifted = x * std::numbers::log2e_v<T> + shift;
    const T k = shifted - shift;
    const T r = x - k * T(0.693359375) - k * T(-2.121944400546905827679e-4);
    constexpr auto terms = [] {  // 1/n!
        std::array<T, sizeof(T) == 8 ? 14 : 8> all{1};
        for (std::size_t n = 1; n < all.size(); ++n) all[n] = all[n - 1] / T(n);
        return all;
    }();
    T sum = terms.back() * r + terms[terms.size() - 2];  // by pairs of terms, which halves the chain of dependence
#pragma GCC unroll 6
    for (std::size_t n = terms.size() - 2; n > 0; n -= 2) sum = sum * (r * r) + (terms[n - 1] * r + terms[n - 2]);
    return sum * std::bit_cast<T>(std::bit_cast<Bits>(shifted) << digits);
}

template <class T>
bool all_finite(std::span<T> values) {
    const T* first = values.data();
    return vector_sum(std::ssize(values), [=](Index i) { return first[i] * 0; }) == 0;
}

}  // namespace steinlab
