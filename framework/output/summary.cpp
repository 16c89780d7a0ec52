#include "summary.hpp"

#include "core/layout_json.hpp"
#include "host/sha256.hpp"

#include <steinlab/parallel.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <numeric>

namespace steinlab {
namespace {

using Json = nlohmann::ordered_json;

Json object_of(const Figures& figures) {
    Json object = Json::object();
    for (const auto& [name, value] : figures) object[name] = value;
    return object;
}

std::string text_of(const Json& json) {
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

const char* name_of(InstructionSet set) {
    return set == InstructionSet::avx512 ? "avx512" : set == InstructionSet::avx2 ? "avx2" : "baseline";
}

}  // namespace

Checksums Checksums::of(const Experiment& experiment) {
    Checksums sums;
    for (const auto& [setting, path] : experiment.assembly().inputs) sums.inputs[path] = sha256_of_path(path);
    for (const auto& path : experiment.assembly().libraries) sums.plugins[path] = sha256_of_path(path);
    sums.plugins[Registry::core_library()] = sha256_of_path(Registry::core_library());
    return sums;
}

std::string study_summary_json(const Study& study, double total_seconds) {
    Json summary{{"format", run_format}, {"title", study.title}, {"timing", {{"total_seconds", total_seconds}}}};
    const auto settings_of = [&](const std::vector<std::string>& settings) {
        Json object = Json::object();
        for (std::size_t k = 0; k < settings.size(); ++k) {
            if (!settings[k].empty()) object[study.keys[k]] = settings[k];
        }
        return object;
    };
    const std::vector<std::string> metrics = study.metrics();
    for (const Group& group : study.groups()) {
        Json& entry = summary["groups"].emplace_back(
            Json{{"settings", settings_of(group.settings)}, {"runs", group.trials.size()}});
        for (const std::string& metric : metrics) {
            if (const Average average = group.average(metric); !std::isnan(average.mean))
                entry["metrics"][metric] = {{"mean", average.mean}, {"error", average.error}};
        }
    }
    for (const Trial& trial : study.trials) {
        Json& entry = summary["runs"].emplace_back(Json{{"folder", trial.name},
                                                        {"label", study.label(trial)},
                                                        {"converged", trial.converged},
                                                        {"metrics", object_of(trial.metrics)},
                                                        {"settings", settings_of(trial.settings)}});
        if (study.selection) entry["selected"] = trial.is_selected;
        if (!trial.failure.empty()) entry["failure"] = trial.failure;
    }
    return text_of(summary);
}

std::string summary_json(const Experiment& experiment, const Results& results, const Checksums& checksums,
                         const std::map<std::string, std::size_t>& files, double total_seconds) {
    Json summary{
        {"format", run_format},
        {"title", experiment.title},
        {"steps", results.steps},
        {"gradient_evaluations", results.gradient_evaluations},
        {"metrics", object_of(results.metrics)},
        {"verdict", {{"converged", results.verdict.converged}, {"reasons", results.verdict.reasons}}},
        {"timing",
         {{"read_seconds", experiment.read_seconds},
          {"step_seconds", results.step_seconds},
          {"total_seconds", total_seconds}}},
        {"machine", {{"threads", thread_count()}, {"instructions", name_of(instruction_set())}}},
        {"versions", {{"steinlab", STEINLAB_VERSION}, {"sdk", STEINLAB_SDK_VERSION}, {"compiler", __VERSION__}}},
        {"checksums", {{"inputs", checksums.inputs}, {"plugins", checksums.plugins}}}};
    summary["files"] = files;
    for (const TraceRow& row : results.trace)
        summary["timing"]["trace_seconds"].push_back(std::round(row.seconds * 1e6) / 1e6);
    for (const auto& [weight, share] : results.modes)
        summary["modes"].push_back({{"weight", weight}, {"share", share}});
    if (const Data* data = experiment.data()) {
        summary["data"] = {{"training_rows", data->training_rows.size()}, {"test_rows", data->test_rows.size()}};
        Layout layout = data->layout;
        if (experiment.sampler() != nullptr) layout.constants = experiment.target().constants();
        summary["data"]["layout"] = layout;
    }
    if (!results.probe.empty()) summary["probe"] = results.probe;
    for (const auto& [name, held] : results.information) {
        if (held.nats.empty()) continue;
        summary["layers"].push_back({{"name", name},
                                     {"filters", held.nats.size()},
                                     {"prior_precision", held.scale},
                                     {"kl_nats", std::accumulate(held.nats.begin(), held.nats.end(), 0.0)}});
    }
    Json& parameters = summary["parameters"] = Json::array();
    for (const ParameterSummary& p : results.parameters) {
        parameters.push_back(
            {{"name", p.name}, {"mean", p.mean}, {"sd", p.sd}, {"q05", p.q05}, {"q50", p.q50}, {"q95", p.q95}});
        if (!p.label.empty()) parameters.back()["label"] = p.label;
        if (const auto& m = p.mixing)
            parameters.back().update({{"rhat", m->rhat}, {"ess_bulk", m->ess_bulk}, {"ess_tail", m->ess_tail}});
    }
    return text_of(summary);
}

}  // namespace steinlab
