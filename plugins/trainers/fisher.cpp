#include "descent.hpp"
#include "fisher_parts.hpp"
#include "surgery.hpp"

#include <fmt/format.h>
#include <zlib.h>

namespace {

using namespace steinlab;

/// A task's embedding: how precisely each filter of a frozen network must be set for it (Achille et al., 2019).
class Fisher final : public Trainer {
public:
    void declare(Options& options) override {
        options.add("method", method_, "Fits a variance to each filter, or averages squared gradients")
            .one_of({"variational", "monte_carlo"});
        options.add("epochs", epochs_, "Of the estimate").at_least(1);
        options.add("draws", draws_, "Class-balanced rows in each epoch").at_least(1);
        options.add("batch_size", batch_size_, "Rows in each step").at_least(1).at_most(1e6);
        options.add("beta", beta_, "Weight of the compression loss").positive();
        options.add("layers", patterns_, "Patterns for the names of the layers to measure");
        options.add(
            "classifier", classifier_,
            R"(The layer to replace and fit first; by default the last linear or convolution layer. "none" keeps the network whole)");
        options.add("classifier_epochs", classifier_epochs_, "Of that fit").at_least(0);
        options.add("classifier_optimizer", classifier_optimizer_, "For that fit");
        options.add("weight_decay", weight_decay_, "In that fit").at_least(0);
        options.add("optimizer", optimizer_, "For the classifier during the estimate");
        options.add("variance_optimizer", variance_optimizer_, "For the log variances");
    }

    void start(const Architecture& architecture, const Data& data, Random random) override {
        data_ = &data;
        random_ = random;
        Surgery surgery(architecture, *this);
        if (classifier_ != "none") {
            head_ = surgery.find_classifier(classifier_);
            classifier_ = surgery.layers[head_]->name;
            surgery.replace_classifier(head_, outputs_for(architecture.likelihood, data.layout));
        }
        measured_ = surgery.match(patterns_, head_);
        Descent::Plan plan{std::vector(surgery.layers.size(), Wanted::nothing), measured_, optimizer_.get(),
                           variance_optimizer_.get(), steps()};
        for (Index node = 0; node < std::ssize(surgery.layers); ++node) {
            const bool is_noisy = !is_sampled() && std::ranges::count(measured_, node) > 0;
            if (is_noisy || surgery.is_variational(node))
                surgery.make_variational(node, fmt::format(R"(variance = "filter", noise = {})", is_noisy));
            plan.wanted[node] = is_noisy ? Wanted::variances : node == head_ ? Wanted::all : Wanted::nothing;
        }
        fitted_ = surgery.finish(data.layout, random.stream("start"));
        const Network& network = fitted_.network;
        for (Index node = 0; node < std::ssize(network.nodes()); ++node) {
            const Network::Node& at = network.nodes()[node];
            at.layer->initialize_variances(
                at.weights.of(std::span(fitted_.weights)));  // whatever the probe's training left
            // What the short fit leaves of a random classifier would mark the embedding with the seed.
            if (node == head_) {
                for (float& w : filters_of(network, node).range.of(std::span(fitted_.weights))) w *= 0.01F;
            }
            if (head_ >= 0 && node > head_ && std::ranges::min(at.inputs) <= head_)
                refuse("classifier", fmt::format(R"(is bypassed on the way to "{}".)", at.layer->name));
        }
        network.pack(fitted_.weights, fitted_.packed.flat());
        for (const Index node : measured_) sums_.resize(sums_.size() + filters_of(network, node).shape[0]);
        rows_ = BalancedRows(data, data.training_rows);
        gather_ = Descent::from(data);
        descent_.emplace(fitted_, std::move(plan));
    }

    void set_up() override {
        if (head_ < 0 || classifier_epochs_ == 0) return;
        fit_classifier(fitted_, *data_,
                       {head_, draws_, classifier_epochs_ * divide_up(draws_, batch_size_), batch_size_,
                        *classifier_optimizer_, weight_decay_},
                       random_.stream("classifier"));
    }

    void step(Index step, Figures* trace) override {
        const std::vector<Index> rows = rows_.draw(batch_size_, random_.stream("rows").stream(step));
        if (is_sampled()) {
            add_sampled_fisher(fitted_, *data_, rows, measured_, random_.stream("labels").stream(step), sums_);
            if (!all_finite(std::span(sums_)))
                throw std::runtime_error(fmt::format("At step {}, a gradient is not finite.", step + 1));
        } else {
            descent_->step(step, rows, gather_, beta_, random_.stream("noise").stream(step));
            if (trace != nullptr) descent_->trace(*trace);
        }
        ++taken_;
    }

    void exchange(State& state) override {
        descent_->exchange(state);
        state.field("sums", std::span(sums_));
        state.field("taken", taken_);
    }

    Index steps() const override { return epochs_ * divide_up(draws_, batch_size_); }
    Index gradient_evaluations() const override { return taken_; }
    const FittedNetwork& fitted() const override { return fitted_; }

    LayerInformation information() const override {
        LayerInformation layers;
        auto sum = sums_.begin();
        for (const Index i : measured_) {
            const Network::Node& node = fitted_.network.nodes()[i];
            Information held =
                is_sampled() ? Information() : node.layer->information(node.weights.of(std::span(fitted_.weights)));
            for (Index f = 0; is_sampled() && f < filters_of(fitted_.network, i).shape[0]; ++f) {
                held.precision.push_back(*sum++ / static_cast<double>(taken_ * batch_size_));
            }
            layers.emplace_back(node.layer->name, std::move(held));
        }
        return layers;
    }

    /// The method, and a checksum of the frozen weights.
    std::string probe() const override {
        uLong checksum = 0;
        for (const Network::Part& part : fitted_.network.parts()) {
            if (part.node == head_ || part.role == Parameter::Role::variance) continue;
            checksum = crc32_z(checksum, reinterpret_cast<const Bytef*>(&fitted_.weights[part.range.offset]),
                               part.range.size * sizeof(float));
        }
        return fmt::format("{}-{:08x}", method_, checksum);
    }

private:
    bool is_sampled() const { return method_ == "monte_carlo"; }

    std::string method_ = "variational";
    int epochs_ = 2;
    int draws_ = 10'000;
    int batch_size_ = 64;
    double beta_ = 1e-7;
    std::vector<std::string> patterns_{"*"};
    std::string classifier_;
    int classifier_epochs_ = 10;
    Slot<Optimizer> classifier_optimizer_{R"({ type = "adam", rate = 4e-4 })"};
    double weight_decay_ = 1e-4;
    Slot<Optimizer> optimizer_{R"({ type = "adam", rate = 5e-4 })"};
    Slot<Optimizer> variance_optimizer_{R"({ type = "adam", rate = 1e-2 })"};

    const Data* data_ = nullptr;
    Random random_;
    Index head_ = -1;
    std::vector<Index> measured_;
    FittedNetwork fitted_;
    BalancedRows rows_;
    Descent::Gather gather_;
    std::optional<Descent> descent_;
    std::vector<double> sums_;
    Index taken_ = 0;
};

}  // namespace

STEINLAB_PLUGIN(Fisher, "fisher", "Measures the information in a frozen network's filters: a task embedding");
