#pragma once

#include <filesystem>
#include <map>
#include <string_view>

namespace steinlab {

/// The folder that a run writes to, locked against other processes.
class RunFolder {
public:
    /// Throws the InputError that the constructor would, before any slow work is done.
    static void require_unused(const std::filesystem::path& path);

    /// Creates `runs/NAME-DATE-TIME`, with a number added if that is taken.
    static std::filesystem::path fresh_path(const std::string& name);

    /// Unless it `may_hold_files`, it must be new or empty.
    explicit RunFolder(std::filesystem::path path, bool may_hold_files = false);
    RunFolder(const RunFolder&) = delete;
    RunFolder& operator=(const RunFolder&) = delete;
    ~RunFolder();

    /// The file appears whole or not at all. One that is there already is first renamed to `backup`, if that is given.
    void write(const std::string& name, std::string_view contents, const std::string& backup = {});
    void remove(const std::string& name) const;

    const std::filesystem::path& path() const { return path_; }
    /// Of the files written so far.
    const std::map<std::string, std::size_t>& sizes() const { return sizes_; }

    /// Whether a write waits for the disk. That costs more than a quick run, which is simply done again if a power cut
    /// takes its files.
    bool is_durable = true;

private:
    std::filesystem::path path_;
    int lock_ = -1;
    std::map<std::string, std::size_t> sizes_;
};

}  // namespace steinlab
