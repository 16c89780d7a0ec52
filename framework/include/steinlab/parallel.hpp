// The only source of threads. Results must not depend on their number, so work is cut by its shape alone.
#pragma once

#include <steinlab/view.hpp>

namespace steinlab {

/// 0 means one thread for each core that the process may use. Not while a `parallel_for` is under way.
STEINLAB_API void set_thread_count(int threads);
STEINLAB_API int thread_count();

/// While one exists with `alone` set, this thread does all the tasks of its `parallel_for` itself.
class STEINLAB_API Solitude {
public:
    explicit Solitude(bool alone);
    Solitude(const Solitude&) = delete;
    Solitude& operator=(const Solitude&) = delete;
    ~Solitude();

private:
    bool before_;
};

namespace detail {
STEINLAB_API void run_tasks(Index count, void (*call)(const void*, Index), const void* task);
}

/// Calls `task(i)` for each i below `count`. A task may wait for one of lower i. If some throw, the exception of
/// the lowest i comes out. Inside another `parallel_for` of several tasks it is a plain loop.
template <class Task>
void parallel_for(Index count, const Task& task) {
    detail::run_tasks(
        count, [](const void* erased, Index i) { (*static_cast<const Task*>(erased))(i); }, &task);
}

/// Into how many blocks to cut `items` that take roughly `nanoseconds` each, with at least `grain` in a block.
STEINLAB_API Index block_count(Index items, double nanoseconds, Index grain = 1);

/// Calls `task(begin, end)` on blocks that cover [0, items). Work too small to share stays in one block.
template <class Task>
void parallel_blocks(Index items, double nanoseconds, const Task& task, Index grain = 1) {
    const Index blocks = block_count(items, nanoseconds, grain);
    parallel_for(blocks, [&](Index b) { task(items * b / blocks, items * (b + 1) / blocks); });
}

}  // namespace steinlab
