#include "commands.hpp"

#include "output/run_folder.hpp"

#include <steinlab/files.hpp>

#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>

namespace steinlab {

ExitStatus new_plugin_command(const Arguments& arguments, const Registry& registry) {
    const std::string& kind = arguments.operands[0];
    const std::string& name = arguments.operands[1];
    Registry::require_kind(kind);
    if (name.empty() || name.size() > 60 || std::islower(static_cast<unsigned char>(name[0])) == 0 ||
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos)
        throw InputError(fmt::format(
            R"("{}" cannot be a plugin's name. Use small letters, digits and _, starting with a letter.)", name));
    if (registry.has(kind, name))
        throw InputError(fmt::format(R"(There is a {} "{}" already. Choose another name.)", kind, name));
    if (std::filesystem::exists(name))
        throw InputError(fmt::format("{} exists already, and is never overwritten.", name));

    const std::filesystem::path prefix = Registry::core_library().parent_path().parent_path();
    const auto filled = [&](const std::string& file) {
        const Buffer<char> bytes = read_bytes(prefix / "share/steinlab/templates" / file);
        std::string text(bytes.begin(), bytes.end());
        boost::replace_all(text, "example", name);
        boost::replace_all(text, "@KIND@", kind);
        return boost::replace_all_copy(text, "@PREFIX@", prefix.string());
    };
    const std::map<std::string, std::string> files{{name + ".cpp", filled(kind + ".cpp")},
                                                   {"recipe.toml", filled(kind + ".toml")},
                                                   {"CMakeLists.txt", filled("project.cmake")}};
    RunFolder folder(name);
    for (const auto& [file, text] : files) folder.write(file, text);
    fmt::print(
        "Edit {0}/{0}.cpp, and then:\n\n  cmake -S {0} -B {0}/build && cmake --build {0}/build\n  steinlab check "
        "{0}/build/{1}-{0}.so\n  steinlab {0}/recipe.toml --plugins {0}/build\n",
        name, kind);
    return finished;
}

}  // namespace steinlab
