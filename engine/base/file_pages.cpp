#include "engine/base/file_pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <utility>

#include "engine/base/huge_pages.h"

namespace rewrite {
namespace {

/// The system maps the neighbours of a page that is read, within an aligned window of this size.
constexpr size_t kNeighbourhood = size_t{64} << 10;
constexpr size_t kMostNotedRanges = 12;
constexpr size_t kMostNoted = size_t{16} << 20;
constexpr size_t kMostNotedHugePages = 4;

struct Mappings {
  std::shared_mutex mutex;
  std::map<const char*, const FileMapping*, std::greater<>> by_start;

  const FileMapping* at(const char* address) const {
    const auto found = by_start.lower_bound(address);
    return found != by_start.end() && std::less<>()(address, found->first + found->second->bytes().size())
               ? found->second
               : nullptr;
  }
};

Mappings& mappings() {
  // Never destroyed, since a static object may hold a model.
  static auto* const all = new Mappings();
  return *all;
}

/// Widens the range to multiples of `unit`, within its map.
void advise(std::string_view range, size_t unit, int advice) {
  const std::shared_lock lock(mappings().mutex);
  const FileMapping* mapping = mappings().at(range.data());
  if (mapping == nullptr) return;
  const std::string_view all = mapping->bytes();
  const auto address = reinterpret_cast<uintptr_t>(range.data());
  const auto offset = static_cast<size_t>(range.data() - all.data());
  const size_t start = offset - std::min<size_t>(offset, address % unit);
  const size_t end = std::min(all.size(), offset + range.size() + (unit - (address + range.size()) % unit) % unit);
  madvise(const_cast<char*>(all.data()) + start, end - start, advice);
}

}  // namespace

FileMapping::FileMapping(std::string_view bytes, std::string name) : bytes_(bytes), name_(std::move(name)) {
  const std::scoped_lock lock(mappings().mutex);
  mappings().by_start[bytes_.data()] = this;
}

FileMapping::~FileMapping() {
  const std::scoped_lock lock(mappings().mutex);
  mappings().by_start.erase(bytes_.data());
}

const FileMapping* mapping_at(const void* address) {
  const std::shared_lock lock(mappings().mutex);
  return mappings().at(static_cast<const char*>(address));
}

void load_file_pages([[maybe_unused]] std::string_view range) {
#ifdef MADV_POPULATE_READ
  advise(range, static_cast<size_t>(getpagesize()), MADV_POPULATE_READ);
#endif
}

void release_file_pages(std::string_view range) { advise(range, kNeighbourhood, MADV_DONTNEED); }

void note_reading(std::string_view range) {
  if (range.size() < kShortestNoted) return;
  using Clock = std::chrono::steady_clock;
  struct Noted {
    std::map<const char*, size_t> ranges;
    size_t bytes = 0;
    Clock::time_point released;
  };
  thread_local Noted noted;
  thread_local const char* last = nullptr;
  if (std::exchange(last, range.data()) == range.data()) return;
  if (noted.ranges.contains(range.data()) || mapping_at(range.data()) == nullptr) return;
  // The pause keeps a loop that goes to and fro between a few large tensors from doing nothing but this.
  if (noted.ranges.size() >= kMostNotedRanges ||
      (noted.bytes > kMostNoted && Clock::now() - noted.released > std::chrono::microseconds(500))) {
    for (const auto& [start, size] : noted.ranges) advise({start, size}, kHugePage, MADV_DONTNEED);
    noted = {.released = Clock::now()};
  }
  noted.ranges.emplace(range.data(), range.size());
  noted.bytes += range.size();
}

void note_short_reading(const char* start) {
  thread_local std::array<const char*, kMostNotedHugePages> noted{};
  thread_local size_t count = 0;
  const auto page = [](const char* address) { return reinterpret_cast<uintptr_t>(address) / kHugePage; };
  if (std::ranges::find(noted, page(start), page) != noted.end()) return;
  const char* oldest = std::exchange(noted[count++ % noted.size()], start);
  if (oldest != nullptr) advise({oldest, 1}, kHugePage, MADV_DONTNEED);
}

}  // namespace rewrite
