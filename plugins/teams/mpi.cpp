#include <steinlab/team.hpp>

#include <mpi.h>

#include <chrono>
#include <cmath>
#include <thread>

namespace {

using namespace steinlab;

/// An error in MPI ends the job, which is MPI's default.
class Mpi final : public Team {
public:
    void join() override {
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
        MPI_Comm_size(MPI_COMM_WORLD, &size_);
        MPI_Comm_dup(MPI_COMM_WORLD, &exit_);
        MPI_Comm machine = MPI_COMM_NULL;
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
        MPI_Comm_size(machine, &neighbours_);
        MPI_Comm_free(&machine);
    }

    int rank() const override { return rank_; }
    int size() const override { return size_; }
    int neighbours() const override { return neighbours_; }

    void sum(std::span<Index> counts) const override {
        static_assert(sizeof(Index) == sizeof(std::int64_t));
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Iallreduce(MPI_IN_PLACE, counts.data(), static_cast<int>(counts.size()), MPI_INT64_T, MPI_SUM,
                       MPI_COMM_WORLD, &request);
        wait({&request, 1}, HUGE_VAL);
    }

    void share(std::span<const Part> parts) const override {
        constexpr std::size_t most_bytes = 1 << 30;  // MPI counts in an int
        std::vector<MPI_Request> requests;
        for (const auto& [bytes, owner] : parts) {
            for (std::size_t at = 0; at < bytes.size(); at += most_bytes) {
                MPI_Ibcast(&bytes[at], static_cast<int>(std::min(most_bytes, bytes.size() - at)), MPI_BYTE, owner,
                           MPI_COMM_WORLD, &requests.emplace_back());
            }
        }
        wait(requests, HUGE_VAL);
    }

    bool leave(double seconds) override {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Ibarrier(exit_, &request);
        return wait({&request, 1}, seconds) && MPI_Finalize() == MPI_SUCCESS;
    }

private:
    /// MPI's own waiting spins, which in a long wait takes a core from the ranks that still work.
    static bool wait(std::span<MPI_Request> requests, double seconds) {
        const auto start = std::chrono::steady_clock::now();
        for (int is_done = 0;;) {
            MPI_Testall(static_cast<int>(requests.size()), requests.data(), &is_done, MPI_STATUSES_IGNORE);
            const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;
            if (is_done != 0 || waited.count() > seconds) return is_done != 0;
            if (waited.count() > 0.1) std::this_thread::sleep_for(std::chrono::microseconds(200));
        }
    }

    int rank_ = 0;
    int size_ = 1;
    int neighbours_ = 1;
    /// Leaving has a communicator of its own, as a rank that fails leaves while the others are in another call.
    MPI_Comm exit_ = MPI_COMM_NULL;
};

}  // namespace

STEINLAB_PLUGIN(Mpi, "mpi", "Spreads a job over the processes of mpirun or srun");
