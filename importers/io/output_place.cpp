#include "importers/io/output_place.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <random>

namespace rewrite {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHiddenPrefix = ".rewrite-";

fs::path in_real_folder(const fs::path& path) {
  std::error_code error;
  const fs::path whole = fs::absolute(path, error);
  const fs::path folder = fs::canonical(whole.parent_path(), error);
  return error ? whole : folder / whole.filename();
}

}  // namespace

OutputPlace::OutputPlace(const std::string& path) {
  std::error_code error;
  fs::path at = in_real_folder(path);
  for (int hops = 0; hops < 40 && fs::is_symlink(at, error); ++hops) {
    if (fs::equivalent(at.parent_path(), "/proc/self/fd", error)) {
      descriptor = std::atoi(at.filename().c_str());
      break;
    }
    // A link that a killed run left in place of a file is replaced like that file.
    const fs::path next = fs::read_symlink(at, error);
    if (next.parent_path().parent_path().filename().native().starts_with(kHiddenPrefix)) break;
    at = in_real_folder(at.parent_path() / next);
  }
  target = at;
  const fs::file_status status = fs::status(path, error);
  is_stream = descriptor || (fs::exists(status) && !fs::is_regular_file(status));
}

std::string temporary_beside(const std::string& target) {
  thread_local std::random_device random;
  return fs::path(target).parent_path() / fmt::format("{}{:08x}{:08x}.tmp", kHiddenPrefix, random(), random());
}

}  // namespace rewrite
