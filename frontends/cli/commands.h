// The subcommands. Each returns the exit status, or throws tenon::Error.

#ifndef TENON_FRONTENDS_CLI_COMMANDS_H_
#define TENON_FRONTENDS_CLI_COMMANDS_H_

#include <string>
#include <vector>

#include "frontends/cli/inputs.h"

namespace tenon::cli {

struct ConfigFlags {
  bool cflags = false;
  bool libs = false;
  bool plugin = false;
  bool sdk = false;
  bool planning = false;
  bool cmake_dir = false;
  bool prefix = false;
};

struct ProjectFlags {
  std::string folder;
  std::string name;
  std::string language = "c++";
};

struct Flags {
  std::string model;
  SessionOptions session;
  std::string precision = "f32";
  std::vector<std::string> options;  // PROVIDER.NAME=VALUE

  InputFlags inputs;
  bool json = false;

  std::string output_dir;  // run
  double seconds = 2;      // bench
  std::string trace_path;  // bench
  std::string seal_dir;    // cache warm
  std::string limit;       // cache prune
  std::string html_path;   // explain
  std::string repro_dir;   // verify
  ConfigFlags config;
  ProjectFlags project;  // new-plugin
};

SessionOptions OptionsOf(const Flags& flags);

// Creates the session that the flags describe, with a progress bar unless they have a monitor.
Session OpenSession(const Flags& flags);

int RunCommand(const Flags& flags);
int ExplainCommand(const Flags& flags);
int BenchCommand(const Flags& flags);
int VerifyCommand(const Flags& flags);
int ProvidersCommand(const Flags& flags);
int ConfigCommand(const Flags& flags);
int NewPluginCommand(const Flags& flags);
int CacheCommand(const Flags& flags, tenon_cache_action action);
int WarmCommand(const Flags& flags);

}  // namespace tenon::cli

#endif  // TENON_FRONTENDS_CLI_COMMANDS_H_
