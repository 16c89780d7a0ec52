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
template <class T>
struct ProfileTile {
    Index size;
    const T* squared;
    double bandwidth;
    /// May be `squared` itself.
    T* value;
    /// Null if not wanted; `curvature` is wanted only together with `slope`.
    T* slope = nullptr;
    T* curvature = nullptr;
};

/// Core's side of `Radial`.
class STEINLAB_API RadialKernel : public Kernel {
public:
    RadialKernel();
    ~RadialKernel() override;

    /// Called from several threads.
    virtual void profile(const ProfileTile<double>& tile) const = 0;
    virtual void profile(const ProfileTile<float>& tile) const = 0;
    /// Whether f′ = −f, which saves one of the two matrix products.
    virtual bool is_exponential() const { return false; }

    /// h for these particles, by the rule that the recipe chose.
    double fit_bandwidth(View<const double> particles);

    void declare_kind(Options& options) final;
    void forces(const Interaction& interaction, View<double> phi) final;
    void trace(Figures& figures) const final;

private:
    struct Workspace;

    /// Loads the pairs, and fits the bandwidth if that is asked for. False if their precision is too low.
    template <class Pairs>
    bool fit(const Interaction& interaction, Pairs& pairs);

    NumberOrText rule_ = "median";
    double factor_ = 1;
    double bandwidth_ = 1;
    std::unique_ptr<Workspace> workspace_;
};

/// Base of a radial kernel, which defines `template <class T> Profile<T> at(T u) const` for u ≥ 0, with T float or
/// double. All three values must be finite there.
template <class Self>
class Radial : public RadialKernel {
public:
    void profile(const ProfileTile<double>& tile) const final { serve(tile); }
    void profile(const ProfileTile<float>& tile) const final { serve(tile); }

private:
    template <class T>
    void serve(const ProfileTile<T>& tile) const {
        if (tile.curvature != nullptr) {
            fill<2>(tile);
        } else if (tile.slope != nullptr) {
            fill<1>(tile);
        } else {
            fill<0>(tile);
        }
    }

    template <int Order, class T>
    void fill(const ProfileTile<T> tile) const {
        const auto* self = static_cast<const Self*>(this);
        const auto inverse = static_cast<T>(1 / tile.bandwidth);
        vector_for(tile.size, [=](Index i) {
            const auto [value, slope, curvature] = self->at(tile.squared[i] * inverse);
            tile.value[i] = value;
            if constexpr (Order >= 1) tile.slope[i] = slope;
            if constexpr (Order >= 2) tile.curvature[i] = curvature;
        });
    }
};

}  // namespace steinlab
