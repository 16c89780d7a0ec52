#include "run_folder.hpp"

#include <steinlab/errors.hpp>

#include <fcntl.h>
#include <fmt/chrono.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace steinlab {

namespace fs = std::filesystem;

namespace {

bool make_folder(const fs::path& path) {
    std::error_code error;
    const bool is_new = create_directories(path, error);
    if (error) throw InputError(fmt::format("Cannot create the folder {}: {}.", path.string(), error.message()));
    return is_new;
}

/// A process that was killed in its first write leaves nothing else.
bool holds_drafts_only(const fs::path& path) {
    std::error_code error;
    const auto is_draft = [](const fs::directory_entry& entry) {
        return entry.path().filename() == ".resume.json.part";
    };
    return std::all_of(fs::directory_iterator(path, error), fs::directory_iterator(), is_draft) && !error;
}

}  // namespace

void RunFolder::require_unused(const fs::path& path) {
    std::error_code error;
    if (exists(path, error) && !(is_directory(path) && holds_drafts_only(path))) {
        throw InputError(fmt::format(
            "{} already holds something, and results are never overwritten. Choose another --out.", path.string()));
    }
}

fs::path RunFolder::fresh_path(const std::string& name) {
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    localtime_r(&now, &local);
    const std::string stem = fmt::format("runs/{}-{:%Y%m%d-%H%M%S}", name, local);
    fs::path path = stem;
    for (int number = 2; !make_folder(path); ++number) path = fmt::format("{}-{}", stem, number);
    return path;
}

RunFolder::RunFolder(fs::path path, bool may_hold_files) : path_(std::move(path)) {
    if (!may_hold_files) require_unused(path_);
    make_folder(path_);
    if (access(path_.c_str(), W_OK) != 0) {
        throw InputError(fmt::format("Cannot write to {}: {}.", path_.string(), std::strerror(errno)));
    }
    lock_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const bool is_taken = flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (is_taken || !(may_hold_files || holds_drafts_only(path_))) {
        close(lock_);
        throw InputError(fmt::format("Another run is writing to {}.", path_.string()));
    }
}

RunFolder::~RunFolder() {
    close(lock_);
}

void RunFolder::write(const std::string& name, std::string_view contents, const std::string& backup) {
    const fs::path target = path_ / name;
    const fs::path draft = path_ / ("." + name + ".part");
    std::FILE* file = std::fopen(draft.c_str(), "wbe");
    bool done = file != nullptr && std::fwrite(contents.data(), 1, contents.size(), file) == contents.size() &&
                std::fflush(file) == 0 && (!is_durable || fdatasync(fileno(file)) == 0);
    if (file != nullptr) done = std::fclose(file) == 0 && done;
    if (done && !backup.empty()) std::rename(target.c_str(), (path_ / backup).c_str());
    sizes_[name] = contents.size();
    if (done && std::rename(draft.c_str(), target.c_str()) == 0) return;
    const std::string cause = std::strerror(errno);
    std::remove(draft.c_str());
    throw std::runtime_error(fmt::format("Cannot write {}: {}.", target.string(), cause));
}

void RunFolder::remove(const std::string& name) const {
    for (const std::string& file : {name, "." + name + ".part"}) {
        if (std::remove((path_ / file).c_str()) != 0 && errno != ENOENT && errno != ENOTDIR)
            throw std::runtime_error(
                fmt::format("Cannot remove {}: {}.", (path_ / file).string(), std::strerror(errno)));
    }
}

}  // namespace steinlab
