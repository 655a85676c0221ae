// The commands that start a plugin or an application: config and new-plugin.

#include <cctype>
#include <format>
#include <iostream>

#include "frontends/cli/commands.h"
#include "frontends/cli/files.h"
#include "frontends/cli/printing.h"

namespace tenon::cli {
namespace {

namespace fs = std::filesystem;

fs::path Prefix() { return fs::canonical("/proc/self/exe").parent_path().parent_path(); }

std::string NameFor(const fs::path& folder) {
  std::string name = fs::weakly_canonical(fs::absolute(folder) / "_").parent_path().filename();
  for (char& c : name)
    c = std::isalnum(static_cast<unsigned char>(c)) != 0 ? static_cast<char>(std::tolower(c)) : '_';
  return name;
}

std::string Filled(std::string text, const std::map<std::string, std::string>& blanks) {
  for (const auto& [blank, value] : blanks) {
    for (size_t at = 0; (at = text.find(blank, at)) != std::string::npos; at += value.size()) {
      text.replace(at, blank.size(), value);
    }
  }
  return text;
}

}  // namespace

int ConfigCommand(const Flags& flags) {
  const ConfigFlags& wanted = flags.config;
  const std::string prefix = Prefix();
  std::vector<std::string> words;
  if (wanted.plugin) {
    words = {"-shared", "-fPIC", "-fvisibility=hidden", "-Wl,-z,defs",
             std::format("-Wl,--version-script={}/share/plugin.lds", prefix)};
  }
  if (wanted.cflags || wanted.plugin || wanted.sdk)
    words.push_back(std::format("-I{}/include", prefix));
  if (wanted.sdk) words.insert(words.end(), {"-std=c++20", prefix + "/src/sdk.cc"});
  if (wanted.planning) words.push_back(prefix + "/src/planning.cc");
  if (wanted.plugin) words.emplace_back("-lm");
  if (wanted.libs) {
    words.insert(words.end(), {std::format("-L{}/lib", prefix),
                               std::format("-Wl,-rpath,{}/lib", prefix), "-ltenon"});
  }
  const bool wants_folder = wanted.cmake_dir || wanted.prefix;
  if (words.empty() != wants_folder || (wanted.cmake_dir && wanted.prefix)) {
    Reject(
        "give any of --cflags, --libs, --plugin, --sdk and --planning, or else one of --cmake-dir "
        "and "
        "--prefix");
  }
  if (wants_folder) words = {wanted.prefix ? prefix : prefix + "/lib/cmake/Tenon"};
  if (flags.json) {
    PrintJson(words);
  } else {
    std::cout << (wants_folder ? words[0] : CommandText(words)) << '\n';
  }
  return 0;
}

int NewPluginCommand(const Flags& flags) {
  const fs::path folder = flags.project.folder;
  const std::string name = flags.project.name.empty() ? NameFor(folder) : flags.project.name;
  if (name.empty() ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos ||
      name.front() == '_' || name.back() == '_' || name == "cpu") {
    Reject(
        std::format("'{}' cannot name a plugin; give --name with lower-case letters and digits, "
                    "joined by _, other than cpu",
                    name));
  }
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder))) {
    Reject(std::format("'{}' exists, and is not an empty folder", folder.string()));
  }

  const bool is_c = flags.project.language == "c";
  const std::string source = is_c ? "plugin.c" : "plugin.cc";
  const std::string sample = is_c ? "sample_c" : "sample_cpp";
  const std::string compile = std::format("{} -O2 {} $(tenon config --plugin{}) -o libtenon_{}.so",
                                          is_c ? "cc" : "c++", source, is_c ? "" : " --sdk", name);
  const std::map<std::string, std::string> blanks{{"@NAME@", name},
                                                  {"@SOURCE@", source},
                                                  {"@COMPILE@", compile},
                                                  {"@CMAKE_LANGUAGE@", is_c ? "C" : "CXX"},
                                                  {"@CMAKE_SDK@", is_c ? "" : "SDK "},
                                                  {"@BAZEL_LIBRARY@", is_c ? "abi" : "sdk"}};
  const fs::path share = Prefix() / "share";
  fs::create_directories(folder);
  WriteFile(
      folder / source,
      {Filled(
          ReadFile((share / "samples" / sample).replace_extension(fs::path(source).extension())),
          {{sample, name}})});
  for (const fs::path& file : fs::directory_iterator(share / "template")) {
    WriteFile(folder / file.stem(), {Filled(ReadFile(file), blanks)});
  }

  const std::string check = std::format("tenon-conform ./libtenon_{}.so", name);
  if (flags.json) {
    PrintJson({{"name", name}, {"folder", folder.string()}, {"build", compile}, {"test", check}});
  } else {
    std::cout << std::format("Created the plugin '{}'. To build and test it:\n\n  {}\n  {}\n  {}\n",
                             name, Printable(CommandText({"cd", folder})), compile, check);
  }
  return 0;
}

}  // namespace tenon::cli
