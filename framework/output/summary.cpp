#include "summary.hpp"

#include "core/layout_json.hpp"
#include "host/stored_run.hpp"

#include <steinlab/parallel.hpp>

#include <fmt/format.h>
#include <nettle/sha2.h>
#include <nlohmann/json.hpp>

#include <fstream>
#include <numeric>

namespace steinlab {
namespace {

using Json = nlohmann::ordered_json;

void add_sha256(const std::filesystem::path& path, std::map<std::string, std::string>& sums) {
    if (!is_regular_file(path)) return;
    std::vector<char> block(1 << 16);
    sha256_ctx context{};
    sha256_init(&context);
    for (std::ifstream file(path, std::ios::binary); file;) {
        file.read(block.data(), std::ssize(block));
        sha256_update(&context, file.gcount(), reinterpret_cast<const std::uint8_t*>(block.data()));
    }
    std::array<std::uint8_t, SHA256_DIGEST_SIZE> digest{};
    sha256_digest(&context, digest.size(), digest.data());
    sums[path.string()] = fmt::format("{:02x}", fmt::join(digest, ""));
}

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

Checksums::Checksums(const Experiment& experiment) {
    for (const auto& [setting, path] : experiment.assembly().inputs) add_sha256(path, inputs);
    for (const auto& path : experiment.assembly().libraries) add_sha256(path, plugins);
}

std::string sweep_summary_json(const std::string& title, const Sweep& sweep, const std::vector<SweepRow>& rows,
                               double total_seconds) {
    Json summary{{"format", run_format}, {"title", title}, {"timing", {{"total_seconds", total_seconds}}}};
    for (Index run = 0; run < std::ssize(rows); ++run) {
        const SweepRow& row = rows[run];
        Json& entry = summary["runs"].emplace_back(Json{{"folder", row.folder},
                                                        {"label", sweep.label(run)},
                                                        {"converged", row.converged},
                                                        {"metrics", object_of(row.metrics)}});
        const std::vector<Setting> values = sweep.values(run);
        for (std::size_t a = 0; a < values.size(); ++a) entry["settings"][sweep.axes()[a].key] = to_toml(values[a]);
        if (!row.failure.empty()) entry["failure"] = row.failure;
    }
    return text_of(summary);
}

std::string summary_json(const Experiment& experiment, const Results& results, const Checksums& checksums,
                         double total_seconds) {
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
