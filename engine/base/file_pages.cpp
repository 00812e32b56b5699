#include "engine/base/file_pages.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>

namespace rewrite {
namespace {

/// A fault maps the pages around it too, within a block of this size.
constexpr uintptr_t kFaultBlock = 64 << 10;

struct Addresses {
  uintptr_t begin = 0;
  uintptr_t end = 0;
};

struct Maps {
  std::mutex mutex;
  std::map<uintptr_t, uintptr_t> begin_by_end;
};

Maps& maps() {
  // Never destroyed, since a model in another static object may outlive it.
  static auto& all = *new Maps();
  return all;
}

Addresses addresses_of(std::string_view range) {
  const auto begin = reinterpret_cast<uintptr_t>(range.data());
  return {begin, begin + range.size()};
}

/// Empty if no map holds the whole range.
Addresses map_around(Addresses range) {
  const std::scoped_lock lock(maps().mutex);
  const auto found = maps().begin_by_end.lower_bound(range.end);
  if (range.begin == range.end || found == maps().begin_by_end.end() || found->second > range.begin) return {};
  return {found->second, found->first};
}

}  // namespace

void note_file_map(std::string_view map) {
  const std::scoped_lock lock(maps().mutex);
  maps().begin_by_end[addresses_of(map).end] = addresses_of(map).begin;
}

void forget_file_map(std::string_view map) {
  const std::scoped_lock lock(maps().mutex);
  maps().begin_by_end.erase(addresses_of(map).end);
}

bool lies_in_file(std::string_view range) { return map_around(addresses_of(range)).end != 0; }

void release_file_pages(std::string_view range) {
  const Addresses read = addresses_of(range);
  const Addresses map = map_around(read);
  if (map.end == 0) return;
  const uintptr_t begin = std::max(map.begin, read.begin / kFaultBlock * kFaultBlock);
  const uintptr_t end = std::min(map.end, (read.end + kFaultBlock - 1) / kFaultBlock * kFaultBlock);
  madvise(const_cast<char*>(range.data()) - (read.begin - begin), end - begin, MADV_DONTNEED);
}

}  // namespace rewrite
