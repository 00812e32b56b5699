#include "importers/io/transfer.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/vfs.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <future>
#include <span>
#include <system_error>

#include "engine/base/file_pages.h"
#include "importers/io/held_signals.h"

namespace rewrite {
namespace {

/// The kernel takes whole blocks at aligned offsets fastest. Larger ones need huge pages, which a virtual machine
/// must often fetch from its host first.
constexpr size_t kBlock = size_t{256} << 10;
constexpr size_t kLargestPart = size_t{2} << 20;
constexpr size_t kShortestReleased = size_t{16} << 10;
/// What a thread takes on at a time.
constexpr uint64_t kStretch = size_t{8} << 20;

void require(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

/// Takes the bytes of one stretch of a file after another, through `write` or through a map.
class Sink {
 public:
  enum class Way : uint8_t { stream, write, map };

  Sink(const Descriptor& file, Way way) : file_(file), way_(way) {}
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  ~Sink() { unmap(); }

  void begin(uint64_t offset, size_t size) {
    offset_ = offset;
    if (way_ == Way::map && !map(size)) way_ = Way::write;
  }

  void put(std::string_view bytes) {
    if (way_ == Way::map) {
      std::memcpy(map_.data() + filled_, bytes.data(), bytes.size());
      filled_ += bytes.size();
      return;
    }
    while (!bytes.empty()) {
      const bool direct = buffer_.empty() && bytes.size() >= kBlock;
      const std::string_view part = bytes.substr(0, kBlock - buffer_.size());
      bytes.remove_prefix(part.size());
      if (direct) {
        write(part);
      } else if (buffer_.append(part).size() == kBlock) {
        end();
      }
    }
  }

  void end() {
    unmap();
    write(buffer_);
    buffer_.clear();
  }

 private:
  void write(std::string_view bytes) {
    require(file_.write(bytes, way_ == Way::stream ? std::nullopt : std::optional(offset_)));
    offset_ += bytes.size();
  }

  /// The pages are claimed here, where a failure is a result and no signal.
  bool map([[maybe_unused]] size_t size) {
#ifdef MADV_POPULATE_WRITE
    void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file_.number(), static_cast<off_t>(offset_));
    if (start == MAP_FAILED) return false;
    map_ = {static_cast<char*>(start), size};
    filled_ = 0;
    if (madvise(start, size, MADV_POPULATE_WRITE) == 0) return true;
    unmap();
#endif
    return false;
  }

  void unmap() {
    if (!map_.empty()) munmap(map_.data(), map_.size());
    map_ = {};
  }

  const Descriptor& file_;
  Way way_;
  uint64_t offset_ = 0;
  std::string buffer_;
  std::span<char> map_;
  size_t filled_ = 0;
};

/// Writes the stretches that it draws from `next`, as other threads may too.
void write_stretches(const Descriptor& file, Sink::Way way, const Rope& content, std::atomic<uint64_t>& next) {
  Sink sink(file, way);
  Rope::Cursor cursor;
  const auto put = [&](std::string_view part) {
    const bool is_long = part.size() >= kShortestReleased;
    if (is_long) load_file_pages(part);
    sink.put(part);
    if (is_long) release_file_pages(part);
    note_reading(part);  // Reading its neighbours may bring it back.
  };
  try {
    for (uint64_t at = 0; (at = next.fetch_add(kStretch)) < content.size();) {
      HeldSignals::check();
      const uint64_t end = std::min(at + kStretch, content.size());
      sink.begin(at, end - at);
      for (; at < end; at += kLargestPart) content.for_range(cursor, at, std::min(at + kLargestPart, end), put);
      sink.end();
    }
  } catch (...) {
    next = content.size();
    throw;
  }
}

/// Writes to one file take turns in the kernel, so a second thread gains only through a map. That is safe on the
/// file systems that keep reserved room for it.
bool suits_two_threads(const Descriptor& file) {
  cpu_set_t cores;
  struct statfs system {};
  return sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) > 1 &&
         fstatfs(file.number(), &system) == 0 &&
         (system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC ||
          system.f_type == OVERLAYFS_SUPER_MAGIC);
}

}  // namespace

void fill_file(const Descriptor& file, const Rope& content) {
  const bool is_large = content.size() > kBlock;
  const bool reserved = is_large && fallocate(file.number(), 0, 0, static_cast<off_t>(content.size())) == 0;
  require(reserved || !is_large || (errno != ENOSPC && errno != EDQUOT && errno != EFBIG));

  std::atomic<uint64_t> next = 0;
  std::future<void> helper;
  if (reserved && content.size() > 2 * kStretch && suits_two_threads(file)) {
    // Where no thread can be had, it is deferred, and finds nothing left to do.
    helper = std::async(std::launch::async | std::launch::deferred,
                        [&] { write_stretches(file, Sink::Way::map, content, next); });
  }
  write_stretches(file, Sink::Way::write, content, next);
  if (helper.valid()) helper.get();
}

void fill_stream(const Descriptor& stream, const Rope& content) {
  std::atomic<uint64_t> next = 0;
  write_stretches(stream, Sink::Way::stream, content, next);
}

}  // namespace rewrite
