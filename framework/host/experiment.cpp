#include "experiment.hpp"

#include "stopwatch.hpp"

#include <fmt/format.h>

namespace steinlab {

void Experiment::declare(Options& options) {
    options.add("title", title, "Heads the results; by default the recipe's file name");
    options.add("seed", seed, "Decides every random number").at_least(0);
    options.add("early_stopping", early_stopping,
                "Whether to keep the state that is best on the validation rows; by default it does, if there are any");
    options.add("patience", patience, "It then stops after this share of the steps without a gain; by default 0.25")
        .positive();
    options.add("data", data_, "The data set");
    options.add("target", target_, "The distribution to sample");
    options.add("model", model_, "With data, takes the place of the target");
    options.add("init", init_, "Where particles start; by default the target decides");
    options.add("sampler", sampler_, "The method; by default auto");
    options.add("trainer", trainer_, "Takes the place of the sampler, to fit one network");
    options.add("output", output, "What is written and measured");
}

void Experiment::check_structure() const {
    if (target_ && model_) refuse("model", "takes the place of [target]. Remove one of them.");
    if (!target_ && !model_) refuse("", "needs a [target], or [data] with a [model].");
    if (sampler_ && trainer_) refuse("trainer", "takes the place of [sampler]. Remove one of them.");
    if (trainer_ && (!model_ || !data_)) refuse("trainer", "needs [data] and a [model].");
    if (trainer_ && init_) refuse("init", "is for a sampler's particles, and a trainer has none.");
    if (data_ && !target().demand()) target().refuse("", "takes no [data].");
    for (const auto& [option, slot] :
         {std::pair("ksd_kernel", &output.ksd_kernel), std::pair("mmd_kernel", &output.mmd_kernel)}) {
        if (dynamic_cast<RadialKernel*>(slot->get()) == nullptr) output.refuse(option, "must be a radial kernel.");
        (*slot)->prepare(1, 1, random());
    }
}

std::vector<std::array<Index, 2>> Experiment::pairs() const {
    constexpr std::size_t most = 24;
    if (output.pairs.empty()) return {};
    if (output.pairs.size() > most) output.refuse("pairs", fmt::format("must hold at most {} pairs.", most));
    const std::vector<std::string> names = target().names().all();
    const auto place = [&](const NumberOrText& wanted) {
        if (const auto* number = std::get_if<double>(&wanted)) {
            if (*number == std::floor(*number) && *number >= 1 && *number <= static_cast<double>(names.size()))
                return static_cast<Index>(*number) - 1;
            output.refuse("pairs", fmt::format("must hold numbers from 1 to {}.", names.size()));
        }
        const auto& name = std::get<std::string>(wanted);
        const auto found = std::ranges::find(names, name);
        if (found == names.end()) output.refuse("pairs", "must name parameters." + suggest(name, names));
        return found - names.begin();
    };
    std::vector<std::array<Index, 2>> places;
    for (const auto& pair : output.pairs) {
        if (pair.size() != 2) output.refuse("pairs", R"(must be a list of pairs, such as [[1, 2], ["x[1]", "x[3]"]].)");
        places.push_back({place(pair[0]), place(pair[1])});
    }
    return places;
}

Experiment::Experiment(const Setting& recipe, const Registry& registry, const Team* team)
    : title(std::filesystem::path(recipe.source->name).stem()), team_(team), assembly_(registry) {
    if (recipe.find("trainer") == nullptr) sampler_.fallback = "auto";
    assembly_.configure(*this, recipe, "");
    check_structure();
    output.animation = output.animation.value_or(output.report);
    Target& target = model_ ? *model_ : *target_;
    const Stopwatch reading;
    target.open();
    if (data_) data_->load(target.demand().value_or(Demand()), random().stream("data"));
    read_seconds = reading.seconds();
    if (trainer_) {
        const Architecture* architecture = model_->architecture(*data_);
        if (architecture == nullptr) trainer_->refuse("", "needs a model that is a network.");
        trainer_->start(*architecture, *data_, random().stream("trainer"));
    } else {
        target.prepare(data());
        pairs();  // refuses unknown names before the run
        if (init_) init_->prepare(target);
        sampler_->start({&target, init_.get(), random().stream("sampler"), data(), team});
    }
    choose_stopping();
}

void Experiment::choose_stopping() {
    const bool has_own_end = sampler_ && (sampler_->draws() != nullptr || sampler_->promises_convergence());
    const bool is_possible = data_ && !data_->validation_rows.empty() && !has_own_end;
    if (stops_early() && !is_possible)
        refuse("early_stopping", "needs data.validation_fraction, and a sampler other than auto that runs no chains.");
    if (is_possible) early_stopping = early_stopping.value_or(true);
    if (patience && !stops_early()) refuse("patience", "is for early stopping, which is off.");
    if (stops_early()) patience = patience.value_or(0.25);
}

}  // namespace steinlab
