#include <steinlab/errors.hpp>
#include <steinlab/memory.hpp>

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <memory>

namespace steinlab {

void* detail::allocate(std::size_t bytes) {
    void* memory = ::operator new (bytes, std::align_val_t{64});
    // Huge pages spare a large array most of its page faults.
    constexpr std::size_t page = 2 << 20;
    if (void* start = memory; bytes >= 2 * page && std::align(page, page, start, bytes) != nullptr)
        madvise(start, bytes / page * page, MADV_HUGEPAGE);
    return memory;
}

double memory_limit() {
    static const double limit = [] {
        rlimit space{};
        getrlimit(RLIMIT_AS, &space);
        double least = std::min(static_cast<double>(space.rlim_cur),
                                static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)));
        if (double group = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> group) least = std::min(least, group);
        return least;
    }();
    return limit;
}

void require_memory(double bytes, const std::string& what) {
    if (bytes > memory_limit())
        throw InputError(fmt::format("{} would take about {:.1f} GB of memory, and there are {:.1f}.", what,
                                     bytes / 1e9, memory_limit() / 1e9));
}

}  // namespace steinlab
