#include <steinlab/random.hpp>

#include <steinlab/simd.hpp>

#include <Random123/philox.h>
#include <Random123/threefry.h>

#include <cmath>
#include <numbers>

namespace steinlab {
namespace {

/// Keeps a stream's own numbers apart from the keys of the streams derived from it.
enum Use : std::uint64_t { drawing, by_index, by_name };

std::uint64_t philox(std::uint64_t key, Use use, std::uint64_t counter) {
    return r123::Philox2x64()({{counter, use}}, {{key}})[0];
}

}  // namespace

Random Random::stream(std::string_view purpose) const {
    std::uint64_t key = key_;
    for (const unsigned char letter : purpose) key = philox(key, by_name, letter);
    return Random(key);
}

Random Random::stream(Index index) const {
    return Random(philox(key_, by_index, index));
}

std::uint64_t Random::bits() {
    return philox(key_, drawing, counter_++);
}

double Random::uniform() {
    return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52;
}

Index Random::below(Index count) {
    return static_cast<Index>(static_cast<__uint128_t>(bits()) * static_cast<std::uint64_t>(count) >> 64);
}

double Random::normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
}

/// Threefry needs only additions, rotations and XOR, so it vectorises; Random123 knows of no statistical flaw in it
/// from 12 rounds on. Box and Muller's transform makes two normals from each two words.
void Random::normals(std::span<float> values) {
    constexpr Index block = 512;
    const std::uint64_t seed = bits();
    const threefry4x32_key_t key{{static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32), 0, 0}};
    for (Index begin = 0; begin < std::ssize(values); begin += block) {
        const Index count = std::min(block, std::ssize(values) - begin);
        const Index quarter = divide_up(count, 64) * 16;
        alignas(64) float radii[block / 2], angles[block / 2], last[block];
        float* out = count == 4 * quarter ? &values[begin] : last;
        vectorized([&, key, begin, quarter, out] {
            for (std::uint32_t i = 0; i < static_cast<std::uint32_t>(quarter); ++i) {
                const auto words = threefry4x32_R(13, {{i, static_cast<std::uint32_t>(begin / block), 0, 0}}, key);
                for (const Index half : {0, 1}) {
                    (radii + half * quarter)[i] =
                        (static_cast<float>(static_cast<std::int32_t>(words.v[2 * half] >> 1)) + 0.5F) * 0x1p-31F;
                    (angles + half * quarter)[i] =
                        static_cast<float>(static_cast<std::int32_t>(words.v[2 * half + 1])) *
                        (0x1p-31F * std::numbers::pi_v<float>);
                }
            }
#pragma omp simd
            for (Index i = 0; i < 2 * quarter; ++i) radii[i] = std::sqrt(-2 * std::log(radii[i]));
#pragma omp simd
            for (Index i = 0; i < 2 * quarter; ++i) {
                const float cosine = std::cos(angles[i]);
                out[i] = radii[i] * cosine;
                out[2 * quarter + i] =
                    radii[i] * std::copysign(std::sqrt(std::max((1 - cosine) * (1 + cosine), 0.0F)), angles[i]);
            }
        });
        if (out == last) std::copy_n(last, count, &values[begin]);
    }
}

void Random::normals(std::span<double> values) {
    thread_local std::vector<float> singles;
    singles.resize(values.size());
    normals(std::span(singles));
    std::ranges::copy(singles, values.begin());
}

/// Marsaglia and Tsang (2000). The standard library's algorithm differs from one vendor to the next.
double Random::gamma(double shape) {
    if (!(shape > 0 && shape < HUGE_VAL)) return NAN;
    if (shape < 1) {
        const double boost = std::pow(uniform(), 1 / shape);
        return boost * gamma(shape + 1);
    }
    const double d = shape - 1.0 / 3;
    while (true) {
        const double z = normal();
        const double v = std::pow(1 + z / std::sqrt(9 * d), 3);
        if (v > 0 && std::log(uniform()) < z * z / 2 + d * (1 - v + std::log(v))) return d * v;
    }
}

/// The middle one of the trials' uniform numbers has a beta distribution, and settles half of them (Knuth, 3.4.1).
double Random::binomial(double trials, double chance) {
    double count = 0;
    while (trials > 16 && std::isfinite(trials)) {
        const double middle = std::floor(trials / 2) + 1;
        const double lower = gamma(middle);
        const double value = lower / (lower + gamma(trials + 1 - middle));
        count += value < chance ? middle : 0;
        trials = value < chance ? trials - middle : middle - 1;
        chance = value < chance ? (chance - value) / (1 - value) : chance / value;
    }
    for (int trial = 0; trial < std::min(trials, 16.0); ++trial) count += uniform() < chance ? 1 : 0;
    return count;
}

/// The time of a far arrival has a gamma distribution (Knuth, 3.4.1); the rest is by inversion.
double Random::poisson(double rate) {
    if (!(rate < 1e15)) return rate;
    double count = 0;
    while (rate > 100) {
        const double arrivals = std::floor(rate * 7 / 8);
        const double time = gamma(arrivals);
        if (time >= rate) return count + binomial(arrivals - 1, rate / time);
        count += arrivals;
        rate -= time;
    }
    double chance = std::exp(-rate);
    double more = 0;
    for (double left = uniform() - chance; left > 0 && chance > 0; left -= chance) chance *= rate / ++more;
    return count + more;
}

void Random::shuffle(std::span<Index> items) {
    for (Index i = std::ssize(items) - 1; i > 0; --i) std::swap(items[i], items[below(i + 1)]);
}

}  // namespace steinlab
