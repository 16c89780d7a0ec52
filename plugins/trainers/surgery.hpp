// Changing a model's network for a trainer.
#pragma once

#include <steinlab/trainer.hpp>

namespace steinlab {

struct Surgery {
    /// `trainer` is blamed for options that do not fit the model.
    Surgery(const Architecture& architecture, const Plugin& trainer);

    bool is_variational(Index node) const;

    /// The layer of filters of that name, or the last one if the name is empty.
    Index find_classifier(const std::string& name) const;
    /// Gives it this many filters, and new weights.
    void replace_classifier(Index node, Index outputs);

    /// The layers of filters, other than `spared`, whose names fit one of the shell patterns in the option `layers`.
    std::vector<Index> match(const std::vector<std::string>& patterns, Index spared = -1) const;
    /// Sets these options (as in `variance = "weight"`), after turning the layer into a variational one if need be.
    void make_variational(Index node, const std::string& options);

    FittedNetwork finish(const Layout& layout, Random random) const;

    std::vector<std::shared_ptr<Layer>> layers;

private:
    const Architecture& architecture_;
    const Plugin& trainer_;
    std::string fresh_;
};

}  // namespace steinlab
