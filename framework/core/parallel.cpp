// Of T threads, thread t has tasks t, t + T, ... to itself, so that the same data come back to the same cache at
// every step. When they run out it takes the others' tasks; so the caller, who is thread 0, never waits for a
// worker that is asleep or has lost its core.
#include <steinlab/parallel.hpp>

#include "spin.hpp"

#include <sched.h>

#include <atomic>
#include <bit>
#include <exception>
#include <mutex>
#include <utility>

namespace steinlab {
namespace {

thread_local bool inside_task = false;

class Pool {
public:
    ~Pool() { stop(); }

    int size() const { return size_; }

    void resize(int threads) {
        stop();
        size_ = threads > 0 ? threads : usable_cores();
    }

    /// False if another thread's job has the pool.
    bool run(Index count, void (*call)(const void*, Index), const void* task) {
        const std::unique_lock lock(owner_, std::try_to_lock);
        if (!lock) return false;
        if (workers_.empty()) {
            queues_ = std::vector<Queue>(size_);
            for (int t = 1; t < size_; ++t) workers_.emplace_back([this, t] { serve(t); });
        }
        call_ = call;
        task_ = task;
        count_ = count;
        unfinished_.store(count, std::memory_order_relaxed);
        for (int t = size_ - 1; t >= 0; --t) queues_[t].unclaimed.store(share(t), std::memory_order_release);
        std::atomic_thread_fence(std::memory_order_seq_cst);
        if (sleepers_ > 0) wake();
        work(0);
        spin_until([&] { return unfinished_.load(std::memory_order_acquire) == 0; });
        if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
        return true;
    }

private:
    static int usable_cores() {
        cpu_set_t cores;
        return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    }

    Index share(int thread) const { return divide_up(count_ - thread, size_); }

    void work(int thread) {
        inside_task = true;
        for (int offset = 0; offset < size_; ++offset) {
            const int owner = (thread + offset) % size_;
            std::atomic<Index>& unclaimed = queues_[owner].unclaimed;
            Index done = 0;
            // A claim that succeeds belongs to the present job, which cannot end before the task is counted.
            for (Index left = unclaimed; left > 0;) {
                if (!unclaimed.compare_exchange_weak(left, left - 1)) continue;
                attempt(owner + (share(owner) - left) * size_);
                ++done;
                left = unclaimed;
            }
            if (done > 0) unfinished_.fetch_sub(done, std::memory_order_release);
        }
        inside_task = false;
    }

    void attempt(Index index) {
        try {
            call_(task_, index);
        } catch (...) {
            const std::lock_guard lock(error_mutex_);
            if (!error_ || index < error_index_) {
                error_ = std::current_exception();
                error_index_ = index;
            }
        }
    }

    void serve(int thread) {
        const std::atomic<Index>& unclaimed = queues_[thread].unclaimed;
        constexpr int turns_before_sleep = 1000;  // a few hundred microseconds
        for (int turn = 0; !stopping_; ++turn) {
            if (unclaimed.load(std::memory_order_relaxed) > 0) {
                work(thread);
                turn = 0;
            } else if (turn < turns_before_sleep) {
                spin(turn);
            } else {
                const int seen = alarm_;
                ++sleepers_;
                if (unclaimed == 0 && !stopping_) alarm_.wait(seen);
                --sleepers_;
                turn = 0;
            }
        }
    }

    void wake() {
        ++alarm_;
        alarm_.notify_all();
    }

    void stop() {
        stopping_ = true;
        wake();
        for (std::thread& worker : workers_) worker.join();
        workers_.clear();
        stopping_ = false;
    }

    struct alignas(64) Queue {
        std::atomic<Index> unclaimed = 0;
    };

    // Grouped into cache lines by who writes them, and when.
    alignas(64) void (*call_)(const void*, Index) = nullptr;
    const void* task_ = nullptr;
    Index count_ = 0;
    alignas(64) std::atomic<Index> unfinished_ = 0;
    alignas(64) std::vector<Queue> queues_;
    int size_ = usable_cores();
    std::atomic<int> sleepers_ = 0;
    std::atomic<int> alarm_ = 0;
    std::atomic<bool> stopping_ = false;
    alignas(64) std::mutex owner_;
    std::mutex error_mutex_;
    std::exception_ptr error_;
    Index error_index_ = 0;
    std::vector<std::thread> workers_;
};

Pool& pool() {
    static Pool instance;
    return instance;
}

}  // namespace

void set_thread_count(int threads) {
    pool().resize(threads);
}

int thread_count() {
    return pool().size();
}

Solitude::Solitude(bool alone) : before_(std::exchange(inside_task, inside_task || alone)) {}

Solitude::~Solitude() {
    inside_task = before_;
}

void detail::run_tasks(Index count, void (*call)(const void*, Index), const void* task) {
    if (count > 1 && !inside_task && pool().size() > 1 && pool().run(count, call, task)) return;
    for (Index i = 0; i < count; ++i) call(task, i);
}

Index block_count(Index items, double nanoseconds, Index grain) {
    // Two blocks pay from a few microseconds each. More must be longer, as they hop between the cores' caches.
    constexpr double shortest_half = 5'000;
    constexpr double shortest_block = 40'000;
    constexpr double most_blocks = 128;
    const double total = static_cast<double>(items) * nanoseconds;
    const double wanted = total < 2 * shortest_half ? 1 : std::clamp(total / shortest_block, 2.0, most_blocks);
    const Index blocks = std::clamp<Index>(items / grain, 1, static_cast<Index>(wanted));
    return static_cast<Index>(std::bit_floor(static_cast<std::size_t>(blocks)));
}

}  // namespace steinlab
