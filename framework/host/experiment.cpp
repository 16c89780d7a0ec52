#include "experiment.hpp"

#include "stopwatch.hpp"

namespace steinlab {

void Experiment::declare(Options& options) {
    options.add("title", title, "Heads the results; by default the recipe's file name");
    options.add("seed", seed, "Decides every random number").at_least(0);
    options.add("data", data_, "The data set");
    options.add("target", target_, "The distribution to sample");
    options.add("model", model_, "With data, takes the place of the target");
    options.add("init", init_, "Where particles start; by default the target decides");
    options.add("sampler", sampler_, "The method");
}

void Experiment::check_structure() const {
    if (target_ && model_) refuse("model", "takes the place of [target]. Remove one of them.");
    if (!target_ && !model_) refuse("", "needs a [target], or [data] with a [model].");
    if (!sampler_) refuse("", R"(needs a [sampler], such as type = "svgd".)");
    if (data_ && !target().demand()) target().refuse("", "takes no [data].");
}

Experiment::Experiment(const Setting& recipe, const Registry& registry)
    : title(std::filesystem::path(recipe.source->name).stem()), assembly_(registry) {
    assembly_.configure(*this, recipe, "");
    check_structure();
    if (data_) {
        const Stopwatch reading;
        data_->load(target().demand().value_or(Demand()), random().stream("data"));
        read_seconds = reading.seconds();
    }
    (model_ ? *model_ : *target_).prepare(data());
    if (init_) init_->prepare(target());
    problem_ = {&target(), init_.get(), random().stream("sampler")};
    sampler_->start(problem_);
}

}  // namespace steinlab
