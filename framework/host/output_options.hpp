#pragma once

#include <steinlab/radial.hpp>

namespace steinlab {

/// A recipe's `[output]`.
struct OutputOptions final : Plugin {
    bool report = true;
    std::optional<bool> animation;
    std::vector<std::vector<NumberOrText>> pairs;
    std::string against;
    bool export_draws = true;
    double checkpoint_seconds = 60;
    double ksd_share = 0.1;
    Slot<Kernel> ksd_kernel{R"({ type = "imq", bandwidth = 1 })"};
    Slot<Kernel> mmd_kernel{"rbf"};

    void declare(Options& options) override {
        options.add("report", report, "Whether to write report.html");
        options.add("animation", animation,
                    "Whether to write animation.gif, where the target can be drawn; by default as report");
        options.add("export_draws", export_draws,
                    "Whether every plugin of kind writer gets the draws of chains, as for posterior.nc");
        options.add("checkpoint_seconds", checkpoint_seconds, "Between checkpoints").at_least(0);
        options.add("pairs", pairs,
                    "Parameters to plot against each other, by name or number; by default the first three");
        options.add("against", against,
                    "A metric for the horizontal axis of a sweep's charts; by default the first swept key");
        options.add("ksd_share", ksd_share, "Most of the steps' cost to spend on tracing the Stein discrepancy")
            .at_least(0);
        options.add("ksd_kernel", ksd_kernel, "A radial kernel for the Stein discrepancy");
        options.add("mmd_kernel", mmd_kernel, "A radial kernel for the MMD; a median rule is applied to exact draws");
    }
};

}  // namespace steinlab
