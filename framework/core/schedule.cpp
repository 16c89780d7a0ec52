#include <steinlab/schedule.hpp>

namespace steinlab {

void Schedule::declare_kind(Options& options) {
    options.add("fraction", fraction_, "Share of the steps that follow the schedule; afterwards the weight is 1")
        .positive()
        .at_most(1);
}

double Schedule::at(Index step, Index steps) const {
    const double progress = static_cast<double>(step) / (fraction_ * static_cast<double>(steps));
    return progress < 1 ? weight(progress) : 1;
}

bool Schedule::is_flat() const {
    constexpr Index probes = 1009;
    for (Index step = 0; step < probes; ++step) {
        if (at(step, probes) != 1) return false;
    }
    return true;
}

}  // namespace steinlab
