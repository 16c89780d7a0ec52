// Kernels k(x, x′) = f(u), u = ‖x − x′‖²/h. A plugin gives the formula, and core does the rest: the option
// `bandwidth`, the exact median, tiles, threads and vector instructions.
#pragma once

#include <steinlab/kernel.hpp>
#include <steinlab/simd.hpp>

namespace steinlab {

/// f(u), f′(u) and f″(u).
template <class T>
struct Profile {
    T value;
    T slope;
    T curvature;
};

/// A tile of `size` squared distances, and where the profile at u = squared / bandwidth goes.
struct ProfileTile {
    Index size;
    const double* squared;
    double bandwidth;
    /// May be `squared` itself.
    double* value;
    /// Null if not wanted; `curvature` is wanted only together with `slope`.
    double* slope = nullptr;
    double* curvature = nullptr;
};

/// Core's side of `Radial`.
class STEINLAB_API RadialKernel : public Kernel {
public:
    RadialKernel();
    ~RadialKernel() override;

    /// Called from several threads.
    virtual void profile(const ProfileTile& tile) const = 0;
    /// Whether f′ = −f, which saves one of the two matrix products.
    virtual bool is_exponential() const { return false; }

    /// h for these particles, by the rule that the recipe chose.
    double fit_bandwidth(View<const double> particles, const Team* team = nullptr);

    void declare_kind(Options& options) final;
    void forces(const Interaction& interaction, View<double> phi) final;
    void trace(Figures& figures) const final;

private:
    struct Workspace;

    NumberOrText rule_ = "median";
    double factor_ = 1;
    double bandwidth_ = 1;
    std::unique_ptr<Workspace> workspace_;
};

/// Base of a radial kernel, which defines `template <class T> Profile<T> at(T u) const` for u ≥ 0.
/// All three values must be finite there.
template <class Self>
class Radial : public RadialKernel {
public:
    void profile(const ProfileTile& tile) const final {
        if (tile.curvature != nullptr) {
            fill<2>(tile);
        } else if (tile.slope != nullptr) {
            fill<1>(tile);
        } else {
            fill<0>(tile);
        }
    }

private:
    template <int Order>
    void fill(const ProfileTile tile) const {
        const auto* self = static_cast<const Self*>(this);
        const double inverse = 1 / tile.bandwidth;
        vector_for(tile.size, [=](Index i) {
            const auto [value, slope, curvature] = self->at(tile.squared[i] * inverse);
            tile.value[i] = value;
            if constexpr (Order >= 1) tile.slope[i] = slope;
            if constexpr (Order >= 2) tile.curvature[i] = curvature;
        });
    }
};

}  // namespace steinlab
