#include <steinlab/kernel.hpp>
#include <steinlab/parallel.hpp>

#include <atomic>
#include <numeric>

namespace {

using namespace steinlab;

/// Li, Li, Liu, Liu and Lu (2020). At each step the particles are dealt into batches at random, and meet only those of
/// their own batch.
class RandomBatches final : public Kernel {
public:
    void declare(Options& options) override {
        options.add("kernel", kernel_, "Acts within each batch");
        options.add("size", most_, "The most particles in a batch").at_least(2);
    }

    void prepare(Index particles, Index dimension, Random random) override {
        random_ = random.stream("order");
        order_.resize(particles);
        batches_ = divide_up(particles, most_);
        const Index size = divide_up(particles, batches_);
        workers_.resize(std::min<Index>(batches_, thread_count()));
        for (Worker& worker : workers_) {
            worker.x = worker.s = worker.phi = Matrix<double>(size, dimension);
            (worker.kernel = kernel_.fresh())->prepare(size, dimension, random);
        }
    }

    void forces(const Interaction& interaction, View<double> phi) override {
        if (batches_ == 1) return workers_[0].kernel->forces(interaction, phi);
        std::iota(order_.begin(), order_.end(), 0);
        random_.stream(interaction.step).shuffle(order_);
        std::atomic<Index> next = 0;
        parallel_for(std::ssize(workers_), [&](Index w) {
            for (Index batch = next++; batch < batches_; batch = next++) move(batch, workers_[w], interaction, phi);
        });
    }

    void trace(Figures& figures) const override {
        if (batches_ == 1) workers_[0].kernel->trace(figures);
        figures.insert(figures.end(), first_figures_.begin(), first_figures_.end());
    }

private:
    struct Worker {
        std::shared_ptr<Kernel> kernel;
        Matrix<double> x, s, phi;
    };

    void move(Index batch, Worker& worker, const Interaction& interaction, View<double> phi) {
        // A batch that is one short borrows the next one's first particle, and does not move it.
        const Index begin = phi.rows * batch / batches_;
        const Index end = phi.rows * (batch + 1) / batches_;
        for (Index i = 0; i < worker.x.rows; ++i) {
            const Index particle = order_[(begin + i) % phi.rows];
            for (Index k = 0; k < phi.cols; ++k) {
                worker.x(i, k) = interaction.particles(particle, k);
                worker.s(i, k) = interaction.scores(particle, k);
            }
        }
        Interaction sample = interaction.with(worker.x, worker.s);
        sample.adapt = true;  // the worker's last fit was to another batch
        sample.team = nullptr;
        sample.population = std::max(phi.rows, interaction.population);
        worker.kernel->forces(sample, worker.phi);
        for (Index i = 0; i < end - begin; ++i) {
            for (Index k = 0; k < phi.cols; ++k) phi(order_[begin + i], k) = worker.phi(i, k);
        }
        if (batch > 0) return;
        first_figures_.clear();
        worker.kernel->trace(first_figures_);
    }

    Slot<Kernel> kernel_{"rbf"};
    int most_ = 500;
    Index batches_ = 1;
    Random random_;
    std::vector<Index> order_;
    std::vector<Worker> workers_;
    Figures first_figures_;
};

}  // namespace

STEINLAB_PLUGIN(RandomBatches, "random_batches",
                "For very many particles: another kernel, within random batches of them");
