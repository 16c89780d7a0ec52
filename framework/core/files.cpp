#include <steinlab/errors.hpp>
#include <steinlab/files.hpp>
#include <steinlab/memory.hpp>

#include <fmt/format.h>
#include <link.h>
#include <unicode/ucnv.h>
#include <zlib.h>

#include <array>
#include <cstring>
#include <fstream>
#include <memory>

namespace steinlab {
namespace {

using Converter = std::unique_ptr<UConverter, decltype(&ucnv_close)>;

Converter open_converter(const char* encoding) {
    UErrorCode status = U_ZERO_ERROR;
    Converter converter(ucnv_open(encoding, &status), ucnv_close);
    ucnv_setToUCallBack(converter.get(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
    if (U_FAILURE(status) != 0) throw InputError(fmt::format(R"("{}" is not a known encoding.)", encoding));
    return converter;
}

/// Keeps the contents and doubles the size, up to `most`. Pages that are never written cost nothing.
void grow(Buffer<char>& buffer, Index used, Index most) {
    Buffer<char> larger(std::min(most, 2 * std::ssize(buffer)));
    std::copy_n(buffer.data(), used, larger.data());
    buffer.swap(larger);
}

/// The loader maps segments without looking at the file's length, and a short file then raises SIGBUS.
const char* defect_of(const std::filesystem::path& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) return "cannot be read";
    ElfW(Ehdr) header{};
    file.read(reinterpret_cast<char*>(&header), sizeof header);
    if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return "is not a shared library";
    std::uintmax_t needed = header.e_shoff + std::uintmax_t{header.e_shnum} * header.e_shentsize;
    file.seekg(static_cast<std::streamoff>(header.e_phoff));
    for (int i = 0; i < header.e_phnum; ++i) {
        ElfW(Phdr) segment{};
        file.read(reinterpret_cast<char*>(&segment), sizeof segment);
        needed = std::max<std::uintmax_t>(needed, segment.p_offset + segment.p_filesz);
    }
    return file && needed <= file_size(path) ? nullptr : "is cut short. Copy or build it again";
}

}  // namespace

void require_library(const std::filesystem::path& path) {
    if (const char* defect = defect_of(path)) throw InputError(fmt::format("{} {}.", path.string(), defect));
}

Buffer<char> read_bytes(const std::filesystem::path& path, Index limit) {
    const auto failure = [&](std::string_view cause) {
        return InputError(fmt::format("{}: {}.", path.string(), cause));
    };
    const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rb"), gzclose);
    if (!file) throw failure(std::strerror(errno));
    gzbuffer(file.get(), 1 << 16);
    limit = std::min(limit, static_cast<Index>(memory_limit() / 4));  // what is made of it needs room too

    const auto too_large = [&] { return failure(fmt::format("holds more than the limit of {} MB", limit >> 20)); };
    std::error_code unknown_size;
    const auto stored = std::max<Index>(static_cast<Index>(file_size(path, unknown_size)), 1 << 12);
    if (stored > limit) throw too_large();
    constexpr Index usual_packing = 8;
    Buffer<char> bytes(std::min(limit, gzdirect(file.get()) != 0 ? stored : usual_packing * stored) + 1);
    Index used = 0;
    int status = Z_OK;
    for (int got = 1; got > 0 && status == Z_OK && used <= limit; used += std::max(got, 0)) {
        if (used == std::ssize(bytes)) grow(bytes, used, limit + 1);
        got = gzread(file.get(), bytes.data() + used, std::min<Index>(std::ssize(bytes) - used, 1 << 26));
        gzerror(file.get(), &status);  // from zlib 1.3.2 on, the next read forgets that the file was cut short
    }
    if (used > limit) throw too_large();
    if (status == Z_ERRNO) throw failure(std::strerror(errno));
    if (status != Z_OK) throw failure("the gzip data are damaged or cut short");
    bytes.resize(used);
    return bytes;
}

Buffer<char> read_text(const std::filesystem::path& path, const std::string& encoding, Index limit) {
    const Buffer<char> bytes = read_bytes(path, limit);
    if (bytes.empty()) return {};
    UErrorCode status = U_ZERO_ERROR;
    int32_t mark = 0;
    const char* marked = ucnv_detectUnicodeSignature(
        bytes.data(), static_cast<int32_t>(std::min<Index>(4, std::ssize(bytes))), &mark, &status);
    const Converter from = open_converter(marked != nullptr ? marked : encoding.c_str());
    const Converter to = open_converter("utf-8");

    Buffer<char> text(3 * bytes.size());
    char* out = text.data();
    const char* in = bytes.data() + mark;
    std::array<UChar, 1024> pivot{};
    UChar* pivot_in = pivot.data();
    UChar* pivot_out = pivot.data();
    for (Index left = std::ssize(bytes) - mark; left > 0 && U_SUCCESS(status) != 0;) {
        const Index part = std::min<Index>(left, 1 << 28);  // ICU counts in 32 bits
        left -= part;
        ucnv_convertEx(to.get(), from.get(), &out, out + std::min(4 * part, text.data() + text.size() - out), &in,
                       in + part, pivot.data(), &pivot_in, &pivot_out, pivot.data() + pivot.size(), 0,
                       static_cast<UBool>(left == 0), &status);
    }
    text.resize(out - text.data());
    if (U_FAILURE(status) != 0 || std::memchr(text.data(), 0, text.size()) != nullptr) {
        const auto line = 1 + std::count(text.begin(), std::ranges::find(text, '\0'), '\n');
        throw InputError(fmt::format(
            R"({}:{}: this is not {} text. Save it as UTF-8, or for a table set encoding, such as "windows-1252".)",
            path.string(), line, marked != nullptr ? marked : encoding));
    }
    return text;
}

}  // namespace steinlab
