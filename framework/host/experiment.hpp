#pragma once

#include "assembly.hpp"
#include "output_options.hpp"

#include <steinlab/model.hpp>
#include <steinlab/sampler.hpp>
#include <steinlab/trainer.hpp>

namespace steinlab {

/// A recipe, validated and assembled: its data are loaded and its sampler or trainer stands before the first step.
/// Everything that is wrong with a recipe comes out of the constructor as an InputError.
class Experiment final : public Plugin {
public:
    Experiment(const Setting& recipe, const Registry& registry, const Team* team = nullptr);
    /// Blank, for its options alone.
    explicit Experiment(const Registry& registry) : assembly_(registry) {}

    void declare(Options& options) override;

    const Target& target() const { return model_ ? *model_ : *target_; }
    /// Null if the recipe has none.
    const Data* data() const { return data_.get(); }
    /// One of these is null. With a trainer, the target is not prepared.
    Sampler* sampler() const { return sampler_.get(); }
    Trainer* trainer() const { return trainer_.get(); }
    Algorithm& algorithm() const { return sampler_ ? static_cast<Algorithm&>(*sampler_) : *trainer_; }
    const Assembly& assembly() const { return assembly_; }
    const Team* team() const { return team_; }
    Random random() const { return Random(seed); }
    /// The places among the reported values of `output.pairs`.
    std::vector<std::array<Index, 2>> pairs() const;

    /// Whether the state with the best validation score is kept, in place of the last.
    bool stops_early() const { return early_stopping.value_or(false); }
    bool promises_convergence() const { return sampler_ && sampler_->promises_convergence(); }

    std::string title;
    std::int64_t seed = 1;
    std::optional<bool> early_stopping;
    std::optional<double> patience;
    OutputOptions output;
    double read_seconds = 0;

private:
    void check_structure() const;
    void choose_stopping();

    const Team* team_ = nullptr;
    Assembly assembly_;
    Slot<Data> data_;
    Slot<Target> target_;
    Slot<Model> model_;
    Slot<Init> init_;
    Slot<Sampler> sampler_;
    Slot<Trainer> trainer_;
};

}  // namespace steinlab
