#include <dlfcn.h>

#include <filesystem>

#include "api/library.h"
#include "embed/internals.h"
#include "engine/base/text.h"

namespace graph_rewrite {
namespace {

std::string library_near_this_code() {
  Dl_info info{};
  if (dladdr(reinterpret_cast<const void*>(&library_near_this_code), &info) == 0) return "";
  std::error_code error;
  const std::filesystem::path file = std::filesystem::canonical(info.dli_fname, error);
  return error ? "" : engine::library_near(file.parent_path());
}

/// Found as this code is loaded: the loader's path may be relative to a folder that the program then leaves.
const std::string kLibrary = library_near_this_code();

}  // namespace

const std::string& shipped_rules() {
  if (kLibrary.empty()) throw Error("the shipped rules are missing: there is no share/rewrite/rules near the library");
  return kLibrary;
}

const std::string& checked_path(const std::string& path) {
  if (path.find('\0') != std::string::npos) throw Error("a path cannot hold a NUL: " + engine::quote(path));
  return path;
}

}  // namespace graph_rewrite
