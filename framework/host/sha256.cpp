#include "sha256.hpp"

#include <fmt/ranges.h>
#include <nettle/sha2.h>

#include <array>
#include <fstream>
#include <map>
#include <mutex>
#include <set>
#include <vector>

namespace steinlab {
namespace {

namespace fs = std::filesystem;

class Digest {
public:
    Digest() { sha256_init(&context_); }

    void add(std::string_view bytes) {
        sha256_update(&context_, bytes.size(), reinterpret_cast<const std::uint8_t*>(bytes.data()));
    }

    void add_file(const fs::path& path) {
        std::vector<char> block(1 << 16);
        for (std::ifstream file(path, std::ios::binary); file;) {
            file.read(block.data(), std::ssize(block));
            add({block.data(), static_cast<std::size_t>(file.gcount())});
        }
    }

    /// Hidden files and runs' folders inside it are left out, as they change without the data changing.
    void add_folder(const fs::path& folder) {
        std::set<fs::path> files;
        for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied), end;
             entry != end; ++entry) {
            if (entry->path().filename().string().starts_with('.') ||
                (entry->is_directory() && exists(entry->path() / "recipe.toml"))) {
                entry.disable_recursion_pending();
            } else if (entry->is_regular_file()) {
                files.insert(entry->path());
            }
        }
        for (const fs::path& file : files) {
            add(file.lexically_relative(folder).string() + '\n');
            add_file(file);
        }
    }

    std::string finish() {
        std::array<std::uint8_t, SHA256_DIGEST_SIZE> digest{};
        sha256_digest(&context_, digest.size(), digest.data());
        return fmt::format("{:02x}", fmt::join(digest, ""));
    }

private:
    sha256_ctx context_{};
};

}  // namespace

std::string sha256(std::string_view bytes) {
    Digest digest;
    digest.add(bytes);
    return digest.finish();
}

std::string sha256_of_path(const fs::path& path) {
    static std::mutex mutex;
    static std::map<fs::path, std::string> known;
    const std::lock_guard lock(mutex);
    std::string& sum = known[path];
    if (!sum.empty()) return sum;
    Digest digest;
    if (is_directory(path)) digest.add_folder(path);
    if (is_regular_file(path)) digest.add_file(path);
    return sum = digest.finish();
}

}  // namespace steinlab
