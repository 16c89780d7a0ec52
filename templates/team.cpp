#include <steinlab/team.hpp>

namespace {

using namespace steinlab;

/// The environment variable STEINLAB_TEAM=example makes a run join it.
struct Mine final : Team {
    void join() override {}
    int rank() const override { return 0; }
    int size() const override { return 1; }
    int neighbours() const override { return 1; }
    void sum(std::span<Index> /*counts*/) const override {}
    void share(std::span<const Part> /*parts*/) const override {}
    bool leave(double /*seconds*/) override { return true; }
};

}  // namespace

STEINLAB_PLUGIN(Mine, "example", "A team of one");
