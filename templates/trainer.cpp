#include <steinlab/batches.hpp>
#include <steinlab/trainer.hpp>

namespace {

using namespace steinlab;

class Mine final : public Trainer {
public:
    void declare(Options& options) override { options.add("rate", rate_, "Step size").positive(); }

    void start(const Architecture& architecture, const Data& data, Random random) override {
        data_ = &data;
        batches_ = Batches(data.training_rows, 32, random.stream("batches"));
        fitted_ = FittedNetwork(Network(architecture.input, architecture.layers), architecture.likelihood);
        require_outputs(*this, fitted_.network, fitted_.likelihood, data.layout);
        fitted_.network.initialize(random, architecture.values, fitted_.weights);
        pack();
    }

    void step(Index step, Figures* /*trace*/) override {
        const Network& network = fitted_.network;
        const auto rows = batches_.at(step);
        data_->gather(rows, inputs_.resize(std::ssize(rows), network.input_size()));
        data_->gather_responses(rows, responses_);
        const auto outputs = network.forward({fitted_.weights, fitted_.packed.flat()}, inputs_, tape_);
        fit(fitted_.likelihood, outputs, responses_, static_cast<float>(rate_ / 32),
            upstream_.resize(outputs.rows, outputs.cols));
        std::vector<float> next = fitted_.weights;
        network.backward(upstream_, tape_, next);  // adds the gradient
        fitted_.weights = next;
        pack();
        ++taken_;
    }

    void exchange(State& state) override {
        state.field("weights", std::span(fitted_.weights));
        state.field("taken", taken_);
        pack();
    }

    Index steps() const override { return 2000; }
    Index gradient_evaluations() const override { return taken_; }
    const FittedNetwork& fitted() const override { return fitted_; }

private:
    void pack() { fitted_.network.pack(fitted_.weights, fitted_.packed.flat()); }

    double rate_ = 0.02;

    const Data* data_ = nullptr;
    Batches batches_;
    FittedNetwork fitted_;
    Network::Tape tape_;
    Matrix<float> inputs_, upstream_;
    std::vector<float> responses_;
    Index taken_ = 0;
};

}  // namespace

STEINLAB_PLUGIN(Mine, "example", "Plain gradient ascent on the likelihood");
