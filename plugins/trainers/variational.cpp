#include "descent.hpp"
#include "surgery.hpp"

#include <steinlab/batches.hpp>
#include <steinlab/schedule.hpp>

#include <fmt/format.h>

namespace {

using namespace steinlab;

/// Mean-field variational inference. With β = 1/(2 · rows) the objective is the evidence lower bound for each row.
class VariationalTrainer final : public Trainer {
public:
    void declare(Options& options) override {
        options.add("epochs", epochs_, "Passes over the training rows; by default 10, or enough for 5000 steps")
            .at_least(0);
        options.add("batch_size", batch_size_, "Rows in each step").at_least(1);
        options
            .add("beta", beta_, "Weight of the compression loss; by default 1/(2 · rows), for the evidence lower bound")
            .at_least(0);
        options.add("schedule", schedule_, "Multiplies beta along the run");
        options.add("layers", patterns_,
                    "Patterns for the names of layers to make variational; by default all, unless the model has some");
        options.add("variance", variance_, "For those layers: one variance for each filter, or for each weight")
            .one_of({"filter", "weight"});
        options.add("noise", noise_, "Without it, an ordinary network is trained, with no compression loss");
        options.add("samples", samples_, "Noisy passes that make a prediction").at_least(1).at_most(10'000);
        options.add("classifier", classifier_,
                    "A layer to start anew, with an output for each class; by default the last linear or "
                    "convolution layer of a trained network whose outputs do not fit");
        options.add("optimizer", optimizer_, "For the weights");
        options.add("variance_optimizer", variance_optimizer_,
                    "For the log variances, and a gaussian likelihood's noise");
    }

    void start(const Architecture& architecture, const Data& data, Random random) override {
        Surgery surgery(architecture, *this);
        const Index outputs = outputs_for(architecture.likelihood, data.layout);
        if (!classifier_.empty() || (!architecture.values.empty() &&
                                     Network(architecture.input, architecture.layers).output_size() != outputs)) {
            surgery.replace_classifier(surgery.find_classifier(classifier_), outputs);
        }
        Descent::Plan plan{.wanted = std::vector(surgery.layers.size(), Wanted::all),
                           .noisy = noise_ ? add_noise(surgery) : std::vector<Index>(),
                           .for_weights = optimizer_.get(),
                           .for_variances = variance_optimizer_.get(),
                           .is_training = true};
        fitted_ = surgery.finish(data.layout, random.stream("start"));
        fitted_.samples = noise_ ? samples_ : 0;

        const Index rows = std::ssize(data.training_rows);
        const Index size = std::min<Index>(batch_size_, rows);
        epochs_ = epochs_.value_or(std::max<Index>(10, divide_up(5000 * size, rows)));
        beta_ = beta_.value_or(0.5 / static_cast<double>(rows));
        steps_ = plan.steps = divide_up(*epochs_ * rows, size);
        // Batches of all rows come in the file's order, which would tie each block's statistics to a few classes.
        rows_ = data.training_rows;
        random.stream("order").shuffle(rows_);
        batches_ = Batches(rows_, size, random.stream("batches"));
        gather_ = Descent::from(data);
        random_ = random.stream("noise");
        descent_.emplace(fitted_, std::move(plan));
    }

    void step(Index step, Figures* trace) override {
        descent_->step(step, batches_.at(step), gather_, *beta_ * schedule_->at(step, steps_), random_.stream(step));
        ++evaluations_;
        if (trace != nullptr) descent_->trace(*trace);
    }

    void exchange(State& state) override {
        descent_->exchange(state);
        state.field("evaluations", evaluations_);
    }

    Index steps() const override { return steps_; }
    bool is_extendable() const override {
        return schedule_->is_flat() && !optimizer_->decays() && !variance_optimizer_->decays();
    }
    Index gradient_evaluations() const override { return evaluations_; }
    const FittedNetwork& fitted() const override { return fitted_; }
    LayerInformation information() const override { return noise_ ? Trainer::information() : LayerInformation(); }

private:
    /// Returns all the nodes that are then variational.
    std::vector<Index> add_noise(Surgery& surgery) {
        std::vector<Index> noisy;
        for (Index node = 0; node < std::ssize(surgery.layers); ++node) {
            if (surgery.is_variational(node)) noisy.push_back(node);
        }
        if (patterns_.empty() && noisy.empty()) patterns_ = {"*"};
        for (const Index node : surgery.match(patterns_)) {
            surgery.make_variational(node, fmt::format(R"(variance = "{}", noise = true)", variance_));
            if (!surgery.is_variational(node)) noisy.push_back(node);
        }
        return noisy;
    }

    std::optional<int> epochs_;
    int batch_size_ = 128;
    std::optional<double> beta_;
    Slot<Schedule> schedule_{"constant"};
    std::vector<std::string> patterns_;
    std::string variance_ = "filter";
    bool noise_ = true;
    int samples_ = 20;
    std::string classifier_;
    Slot<Optimizer> optimizer_{R"({ type = "adam", rate = 3e-3, decay = "cosine" })"};
    Slot<Optimizer> variance_optimizer_{R"({ type = "adam", rate = 1e-2, decay = "cosine" })"};

    FittedNetwork fitted_;
    std::optional<Descent> descent_;
    Descent::Gather gather_;
    std::vector<Index> rows_;
    Batches batches_;
    Random random_;
    Index steps_ = 0;
    Index evaluations_ = 0;
};

}  // namespace

STEINLAB_PLUGIN(VariationalTrainer, "variational", "Fits a network's weights and their variances");
