#include "tests/unit/interrupted/faults.h"

#include <dlfcn.h>
#include <sys/types.h>

#include <cerrno>
#include <csignal>
#include <string_view>

namespace rewrite {
namespace {

Fault planned = Fault::error;
int calls_left = -1;
bool struck = false;
bool has_links = true;

template <typename Result, typename... Arguments>
Result counted(const char* name, Arguments... arguments) {
  if (calls_left >= 0 && calls_left-- == 0) {
    struck = true;
    if (planned == Fault::error) {
      errno = ENOSPC;
      return -1;
    }
    std::raise(planned == Fault::kill ? SIGKILL : SIGTERM);
  }
  if (const std::string_view call = name; !has_links && (call == "link" || call == "symlink")) {
    errno = EPERM;
    return -1;
  }
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

}  // namespace

void plan_fault(Fault fault, int call) {
  planned = fault;
  calls_left = call;
}

bool fault_has_struck() { return struck; }
void forbid_links() { has_links = false; }

// NOLINTBEGIN(bugprone-macro-parentheses)
#define REPLACE(Result, name, parameters, ...)                                    \
  [[gnu::visibility("default")]] Result counted_##name parameters __asm__(#name); \
  Result counted_##name parameters { return counted<Result>(#name, __VA_ARGS__); }
// NOLINTEND(bugprone-macro-parentheses)

using Path = const char*;
REPLACE(ssize_t, pwrite, (int file, const void* bytes, size_t size, off_t at), file, bytes, size, at)
REPLACE(int, fallocate, (int file, int mode, off_t at, off_t size), file, mode, at, size)
REPLACE(int, fsync, (int file), file)
REPLACE(int, mkdir, (Path path, mode_t mode), path, mode)
REPLACE(int, unlink, (Path path), path)
REPLACE(int, link, (Path from, Path to), from, to)
REPLACE(int, symlink, (Path from, Path to), from, to)
REPLACE(int, rename, (Path from, Path to), from, to)
REPLACE(int, linkat, (int here, Path from, int there, Path to, int flags), here, from, there, to, flags)
REPLACE(int, renameat2, (int here, Path from, int there, Path to, unsigned flags), here, from, there, to, flags)

}  // namespace rewrite
