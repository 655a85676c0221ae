#include "program_cache.h"

#include <filesystem>
#include <fstream>
#include <optional>
#include <random>
#include <sstream>

#include "tenon/abi/ext/blob_store.h"

namespace simulated {
namespace {

namespace fs = std::filesystem;
namespace sdk = tenon::sdk;

// A file's first line. With the key in it, a file under the wrong name counts as damaged too.
std::string SealOf(const std::string& key, std::string_view program) {
  uint64_t hash = 0xCBF29CE484222325;  // FNV-1a
  for (const unsigned char byte : program) hash = (hash ^ byte) * 0x100000001B3;
  return sdk::StrCat(key, " ", hash);
}

std::optional<std::string> Load(const fs::path& folder, const std::string& key) {
  std::ifstream file(folder / key, std::ios::binary);
  std::string seal;
  std::ostringstream program;
  if (!std::getline(file, seal) || !(program << file.rdbuf()) ||
      seal != SealOf(key, program.view()))
    return std::nullopt;
  return std::move(program).str();
}

// The file gets its name only once it is whole.
bool Save(const fs::path& folder, const std::string& key, std::string_view program) {
  const fs::path partial = folder / sdk::StrCat(key, ".", std::random_device()());
  std::ofstream file(partial, std::ios::binary);
  file << SealOf(key, program) << '\n' << program;
  file.close();
  std::error_code error;
  // The host's folder is private, unless it is being sealed for other users.
  fs::permissions(partial, fs::perms::group_read | fs::perms::others_read, fs::perm_options::add,
                  error);
  if (file) fs::rename(partial, folder / key, error);
  const bool is_saved = file && !error;
  fs::remove(partial, error);
  return is_saved;
}

}  // namespace

std::string FindOrCompile(const sdk::Context& context, const sdk::Host& host,
                          const std::string& key, const std::function<std::string()>& compile) {
  const auto* store = host.Extension<tenon_blob_store>(TENON_EXT_BLOB_STORE);
  if (store == nullptr) return compile();
  for (size_t i = 0; const char* sealed = store->sealed_folder(store, i); ++i) {
    if (std::optional<std::string> program = Load(sealed, key)) return std::move(*program);
  }
  const char* const own = store->own_folder(store);
  if (own == nullptr) return compile();
  if (std::optional<std::string> program = Load(own, key)) return std::move(*program);
  std::string program = compile();
  if (!Save(own, key, program))
    context.Log(TENON_LOG_WARNING, sdk::StrCat("cannot save a program in '", own, "'"));
  return program;
}

}  // namespace simulated
