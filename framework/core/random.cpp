#include <steinlab/random.hpp>

#include <Random123/philox.h>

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

/// Marsaglia and Tsang (2000). The standard library's algorithm differs from one vendor to the next.
double Random::gamma(double shape) {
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

void Random::shuffle(std::span<Index> items) {
    for (Index i = std::ssize(items) - 1; i > 0; --i) std::swap(items[i], items[below(i + 1)]);
}

}  // namespace steinlab
