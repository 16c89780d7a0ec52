#include "summary.hpp"

#include <steinlab/parallel.hpp>

#include <fmt/format.h>
#include <nettle/sha2.h>
#include <nlohmann/json.hpp>

#include <fstream>

namespace steinlab {
namespace {

constexpr int summary_format = 1;

std::map<std::string, std::string> sha256_of(const std::set<std::filesystem::path>& paths) {
    std::map<std::string, std::string> sums;
    std::vector<char> block(1 << 16);
    for (const std::filesystem::path& path : paths) {
        if (!is_regular_file(path)) continue;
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
    return sums;
}

const char* name_of(InstructionSet set) {
    return set == InstructionSet::avx512 ? "avx512" : set == InstructionSet::avx2 ? "avx2" : "baseline";
}

}  // namespace

Checksums::Checksums(const Experiment& experiment)
    : inputs(sha256_of(experiment.assembly().inputs)), plugins(sha256_of(experiment.assembly().libraries)) {}

std::string summary_json(const Experiment& experiment, const Results& results, const Checksums& checksums,
                         double total_seconds) {
    using Json = nlohmann::ordered_json;
    Json summary{
        {"format", summary_format},
        {"title", experiment.title},
        {"steps", results.steps},
        {"gradient_evaluations", results.gradient_evaluations},
        {"metrics", Json::object()},
        {"verdict", {{"converged", results.verdict.converged}, {"reasons", results.verdict.reasons}}},
        {"timing",
         {{"read_seconds", experiment.read_seconds},
          {"step_seconds", results.step_seconds},
          {"total_seconds", total_seconds}}},
        {"machine", {{"threads", thread_count()}, {"instructions", name_of(instruction_set())}}},
        {"versions", {{"steinlab", STEINLAB_VERSION}, {"sdk", STEINLAB_SDK_VERSION}, {"compiler", __VERSION__}}},
        {"checksums", {{"inputs", checksums.inputs}, {"plugins", checksums.plugins}}}};
    for (const auto& [name, value] : results.metrics) summary["metrics"][name] = value;
    if (const Data* data = experiment.data()) {
        summary["data"] = {{"training_rows", data->training_rows.size()}, {"test_rows", data->test_rows.size()}};
        if (!data->layout.classes.empty()) summary["data"]["classes"] = data->layout.classes;
    }
    Json& parameters = summary["parameters"] = Json::array();
    for (const ParameterSummary& p : results.parameters) {
        parameters.push_back(
            {{"name", p.name}, {"mean", p.mean}, {"sd", p.sd}, {"q05", p.q05}, {"q50", p.q50}, {"q95", p.q95}});
    }
    return summary.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace steinlab
