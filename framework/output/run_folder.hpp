#pragma once

#include <filesystem>
#include <string_view>

namespace steinlab {

/// The folder that a run writes to. It is new or was empty, and is locked against other runs.
class RunFolder {
public:
    /// Throws the InputError that the constructor would, before any slow work is done.
    static void require_unused(const std::filesystem::path& path);

    /// Creates `runs/NAME-DATE-TIME`, with a number added if that is taken.
    static std::filesystem::path fresh_path(const std::string& name);

    explicit RunFolder(std::filesystem::path path);
    RunFolder(const RunFolder&) = delete;
    RunFolder& operator=(const RunFolder&) = delete;
    ~RunFolder();

    /// The file appears whole or not at all.
    void write(const std::string& name, std::string_view contents) const;

    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
    int lock_ = -1;
};

}  // namespace steinlab
