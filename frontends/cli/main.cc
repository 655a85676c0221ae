// The `tenon` command: its flags, and the dispatch to subcommands.

#include <CLI/CLI.hpp>
#include <iostream>

#include "frontends/cli/commands.h"
#include "frontends/cli/printing.h"

namespace tenon::cli {
namespace {

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", tenon_version());
    app_.require_subcommand(1);

    CLI::App* run = AddWithInputs(app_, "run", "Run a model and print its outputs", RunCommand);
    run->add_option("-o,--output-dir", flags_.output_dir, "Save each output here as NAME.npy")
        ->type_name("DIR");
    AddWithInputs(app_, "explain",
                  "Show which provider takes each node, and why the others decline", ExplainCommand)
        ->add_option("--html", flags_.html_path,
                     "Also run it, and save a page that draws the partitions with their times")
        ->type_name("FILE");

    AddWithInputs(app_, "verify", "Compare with cpu, and name the first node that differs",
                  VerifyCommand)
        ->add_option("--repro", flags_.repro_dir,
                     "Save a minimal model that differs, with its data")
        ->type_name("DIR");
    CLI::App* bench =
        AddWithInputs(app_, "bench", "Measure start-up, latency and memory", BenchCommand);
    bench->add_option("--seconds", flags_.seconds, "How long to measure")
        ->check(CLI::NonNegativeNumber)
        ->capture_default_str();
    bench
        ->add_option("--trace", flags_.trace_path,
                     "Save a trace of the start and of some runs, for Perfetto")
        ->type_name("FILE");
    Add(app_, "providers", "List the plugins, their devices and their options", ProvidersCommand);

    CLI::App& cache =
        *app_.add_subcommand("cache", "Inspect and manage the weight cache")->require_subcommand(1);
    const auto add_action = [&](const char* name, const char* about, tenon_cache_action action) {
      return AddCacheDir(Add(cache, name, about,
                             [action](const Flags& flags) { return CacheCommand(flags, action); }));
    };
    add_action("list", "Show what is in the cache", TENON_CACHE_LIST);
    add_action("verify", "Checksum every entry, and remove the damaged ones", TENON_CACHE_VERIFY);
    add_action("prune", "Remove the least recently used entries", TENON_CACHE_PRUNE)
        ->add_option("--limit", flags_.limit, "The size to shrink to, such as 500MB")
        ->type_name("SIZE");
    add_action("clear", "Remove everything", TENON_CACHE_CLEAR);
    AddWithModel(cache, "warm", "Pack a model's weights ahead of its first use", WarmCommand)
        ->add_option("--seal", flags_.seal_dir, "Make a read-only cache that can be shipped")
        ->type_name("DIR");

    AddKitCommands();
  }

  int Run(int argc, char** argv) {
    CLI11_PARSE(app_, argc, argv);
    return command_(flags_);
  }

 private:
  using Command = std::function<int(const Flags&)>;

  CLI::App* Add(CLI::App& parent, const char* name, const char* about, const Command& command) {
    CLI::App* app =
        parent.add_subcommand(name, about)->callback([this, command] { command_ = command; });
    app->add_flag("--json", flags_.json, "Print JSON");
    return app;
  }

  void AddKitCommands() {
    CLI::App* project = Add(app_, "new-plugin", "Start a plugin's project", NewPluginCommand);
    project->add_option("DIR", flags_.project.folder, "A new or empty folder")->required();
    project->add_option("--lang", flags_.project.language, "Plain C, or C++ on the SDK")
        ->check(CLI::IsMember({"c", "c++"}))
        ->capture_default_str();
    project->add_option("--name", flags_.project.name,
                        "The provider's name. By default, the folder's");

    CLI::App* config = Add(app_, "config", "Print what a build needs to find Tenon", ConfigCommand);
    ConfigFlags& wanted = flags_.config;
    config->add_flag("--cflags", wanted.cflags, "Compiler flags for the headers");
    config->add_flag("--libs", wanted.libs, "Linker flags for an application");
    config->add_flag("--plugin", wanted.plugin, "Compiler and linker flags for a plugin");
    config->add_flag("--sdk", wanted.sdk, "The C++ SDK's source, to compile into a plugin");
    config->add_flag("--planning", wanted.planning,
                     "With --sdk: the source of its planner and portable kernels");
    config->add_flag("--cmake-dir", wanted.cmake_dir, "The folder for find_package(Tenon)");
    config->add_flag("--prefix", wanted.prefix, "The folder that Tenon is installed in");
  }

  CLI::App* AddCacheDir(CLI::App* app) {
    app->add_option("--cache-dir", flags_.session.cache_dir, "The cache's folder")
        ->type_name("DIR");
    return app;
  }

  CLI::App* AddWithModel(CLI::App& parent, const char* name, const char* about,
                         const Command& command) {
    CLI::App* app = AddCacheDir(Add(parent, name, about, command));
    SessionOptions& session = flags_.session;
    app->add_option("MODEL", flags_.model, "An .onnx file")->required();
    AddList(app, "-p,--providers", session.providers, "NAME,...",
            "Provider names or library paths, in order of preference")
        ->delimiter(',');
    AddList(app, "--option", flags_.options, "PROVIDER.NAME=VALUE", "A provider's option");
    AddList(app, "--shapes", flags_.inputs.shape_sets, "NAME=1x3,...",
            "A set of input shapes to compile ahead. Only such sets can be run");
    app->add_option("--threads", session.threads, "By default, one per usable core")
        ->check(CLI::PositiveNumber);
    app->add_option("--precision", flags_.precision,
                    "The least precision allowed: f32, f16 or bf16");
    app->add_flag("!--no-fallback", session.fallback, "Fail rather than fall back to cpu");
    app->add_flag("!--no-optimize", session.optimize, "Run each node by itself");
    app->add_flag("!--no-cache", session.cache, "Neither read nor write the cache");
    return app;
  }

  CLI::App* AddWithInputs(CLI::App& parent, const char* name, const char* about,
                          const Command& command) {
    CLI::App* app = AddWithModel(parent, name, about, command);
    AddList(app, "-i,--input", flags_.inputs.files, "NAME=FILE",
            "An input, as .npy or .pb. Others are generated");
    AddList(app, "--shape", flags_.inputs.shapes, "NAME=1x3x224x224",
            "The shape of a generated input");
    app->add_option("--data", flags_.inputs.folder, "Inputs as input_0.pb, input_1.pb and so on")
        ->type_name("DIR");
    return app;
  }

  // One value per flag, so that a list never swallows the model's path.
  static CLI::Option* AddList(CLI::App* app, const char* names, std::vector<std::string>& values,
                              const char* form, const char* about) {
    return app->add_option(names, values, about)->type_name(form)->allow_extra_args(false);
  }

  CLI::App app_{"Runs ONNX models on execution providers that it loads at run time.", "tenon"};
  Flags flags_;
  Command command_;
};

}  // namespace
}  // namespace tenon::cli

int main(int argc, char** argv) {
  try {
    const int status = tenon::cli::CommandLine().Run(argc, argv);
    if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
    return status;
  } catch (const std::bad_alloc&) {
    std::cerr << "tenon: error: out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "tenon: error: " << tenon::cli::Printable(error.what()) << '\n';
  }
  return 1;
}
