#include "importers/io/switchover.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "importers/io/output_place.h"

namespace rewrite {
namespace {

namespace fs = std::filesystem;

/// Relative, so that the folder can be moved.
void make_link(const fs::path& link, const fs::path& content) {
  fs::create_symlink(content.lexically_relative(link.parent_path()), link);
}

}  // namespace

Switchover::~Switchover() {
  std::error_code error;
  if (!folder_.empty()) fs::remove_all(folder_, error);
}

void Switchover::turn(const std::vector<Name>& names) {
  const fs::path folder = folder_ = temporary_beside(names.back().path);
  for (const char* side : {"old", "new"}) fs::create_directories(folder / side);
  if (!point_at("old")) {
    if (errno == EPERM || errno == EOPNOTSUPP || errno == ENOSYS) return;
    throw std::system_error(errno, std::generic_category());
  }
  for (size_t i = 0; i < names.size(); ++i) {
    const auto& [path, before, after] = names[i];
    const std::string number = std::to_string(i);
    if (!before.empty()) make_link(folder / "old" / number, before);
    if (!after.empty()) make_link(folder / "new" / number, after);
    const std::string link = temporary_beside(path);
    make_link(link, folder / "now" / number);
    std::error_code error;
    fs::rename(link, path, error);
    if (!error) continue;
    unlink(link.c_str());
    throw std::system_error(error);
  }
  if (!point_at("new")) throw std::system_error(errno, std::generic_category());
}

bool Switchover::point_at(const char* side) const {
  const std::string next = folder_ + "/next";
  return symlink(side, next.c_str()) == 0 && std::rename(next.c_str(), (folder_ + "/now").c_str()) == 0;
}

}  // namespace rewrite
