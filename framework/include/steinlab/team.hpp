#pragma once

#include <steinlab/plugin.hpp>

namespace steinlab {

/// Several processes that run one job, as under `mpirun`. Each holds the whole state and does a share of the work.
/// Every process must make the same calls in the same order, from its main thread and outside `parallel_for`.
class STEINLAB_API Team : public Plugin {
public:
    static constexpr const char* kind = "team";

    /// Called once, first.
    virtual void join() = 0;
    /// From 0. Rank 0 writes a single run's files.
    virtual int rank() const = 0;
    virtual int size() const = 0;
    /// How many of them are on this machine.
    virtual int neighbours() const = 0;

    /// Replaces each count by its sum over the ranks.
    virtual void sum(std::span<Index> counts) const = 0;

    struct Part {
        std::span<std::byte> bytes;
        int owner;
    };
    /// Copies each part from its owner to all others.
    virtual void share(std::span<const Part> parts) const = 0;

    /// Called last. It returns false if the others have not come within `seconds`; the process must then exit, which
    /// ends the job.
    virtual bool leave(double seconds) = 0;
};

/// Whether `flag` holds on any rank, once all have asked. `team` may be null.
inline bool anywhere(const Team* team, bool flag) {
    Index count = flag ? 1 : 0;
    if (team != nullptr) team->sum({&count, 1});
    return count > 0;
}

}  // namespace steinlab
