#include "execution.hpp"

#include "host/checkpoint.hpp"
#include "output/animation.hpp"
#include "output/report.hpp"
#include "output/summary.hpp"
#include "output/terminal.hpp"

#include <steinlab/files.hpp>
#include <steinlab/writer.hpp>

#include <fmt/format.h>

namespace steinlab {
namespace {

constexpr const char* newest = "checkpoint.bin";
constexpr const char* previous = "checkpoint.previous.bin";

/// With a `folder`, a damaged one is removed, lest it take the place of a whole one.
std::optional<State::Fields> load_checkpoint(const std::filesystem::path& path, const RunFolder* folder) {
    for (const char* name : {newest, previous}) {
        if (!exists(path / name)) continue;
        const Buffer<char> bytes = read_bytes(path / name, Index{1} << 40);
        if (auto fields = decode_checkpoint({bytes.data(), bytes.size()})) return fields;
        if (folder == nullptr) continue;
        fmt::print(stderr, "{} is damaged, so the run goes on from an earlier point.\n", printable(path / name));
        folder->remove(name);
    }
    return std::nullopt;
}

void write_draws(const Experiment& experiment, const Results& results, RunFolder& folder) {
    const Draws& draws = *experiment.sampler()->draws();
    folder.write("draws.csv", draws_csv(results, draws));
    if (!experiment.output.export_draws) return;
    for (const std::string& name : experiment.origin->names(Writer::kind)) {
        const auto writer = experiment.make<Writer>(name);
        folder.write(writer->file(), writer->encode(draws, results.draws, results.names));
    }
}

void write_pictures(Experiment& experiment, const Results& results, RunFolder& folder) {
    std::optional<Scene> scene;
    if (!results.film.frames.empty()) scene.emplace(experiment.target(), results);
    if (experiment.output.report)
        folder.write("report.html", report_html(experiment, results, scene ? &*scene : nullptr,
                                                to_toml_document(resolved(experiment))));
    if (*experiment.output.animation && scene) folder.write("animation.gif", animation_gif(*scene));
}

void write_state(const Experiment& experiment, const Results& results, RunFolder& folder) {
    if (const Trainer* trainer = experiment.trainer()) {
        folder.write("model.safetensors", trainer->fitted().save(experiment.data()->layout));
    } else {
        folder.write("particles.csv", particles_csv(results));
    }
    folder.write("trace.csv", trace_csv(results));
}

}  // namespace

Results run_into(Experiment& experiment, const std::filesystem::path& path, RunFolder* folder, const Stopwatch& clock,
                 const Run::Observer& observer) {
    const Checksums checksums = Checksums::of(experiment);
    Run run(experiment, load_checkpoint(path, folder));
    anywhere(experiment.team(), false);  // every rank has read the checkpoint before the leader replaces it
    const auto save = [&] {
        folder->is_durable |= clock.seconds() > 1;
        folder->write(newest, encode_checkpoint(run.save()), previous);
    };
    // The results matter more than a checkpoint, and the disk may have room for them.
    auto try_to_save = [&, has_warned = false]() mutable {
        try {
            save();
        } catch (const std::runtime_error& error) {
            if (!std::exchange(has_warned, true)) fmt::print(stderr, "{} The run goes on.\n", printable(error.what()));
        }
    };
    double due = clock.seconds() + experiment.output.checkpoint_seconds;
    run.take_steps([&](Index done, Index steps) {
        if (const double now = clock.seconds(); folder != nullptr && now >= due) {
            try_to_save();
            // Saving gets at most a tenth of the time.
            due = clock.seconds() + std::max(experiment.output.checkpoint_seconds, 9 * (clock.seconds() - now));
        }
        return observer(done, steps);
    });
    if (folder == nullptr) {
        if (run.has_failed()) throw std::runtime_error(run.finish().failure);
        return {};
    }

    const bool is_over = run.is_over();
    const bool may_go_on =
        !run.has_failed() && (!is_over || (experiment.algorithm().is_extendable() && !experiment.stops_early()));
    folder->is_durable |= clock.seconds() > 1;
    if (may_go_on) is_over ? try_to_save() : save();
    Results results = run.finish();
    write_state(experiment, results, *folder);
    if (!results.failure.empty()) {
        throw std::runtime_error(may_go_on && !is_over
                                     ? fmt::format("{} To carry on: steinlab resume {}", results.failure, path.string())
                                     : fmt::format("{} The last good state is in {}.", results.failure, path.string()));
    }
    if (results.draws.rows > 0) write_draws(experiment, results, *folder);
    if (results.predictions)
        folder->write("predictions.csv", predictions_csv(*results.predictions, *experiment.data()));
    if (!results.probe.empty()) folder->write("embedding.csv", embedding_csv(results.information));
    write_pictures(experiment, results, *folder);
    folder->remove(previous);
    if (!may_go_on) folder->remove(newest);
    auto files = folder->sizes();
    std::erase_if(files, [](const auto& file) { return file.first == newest || file.first == "resume.json"; });
    folder->write("summary.json", summary_json(experiment, results, checksums, files, clock.seconds()));
    return results;
}

}  // namespace steinlab
