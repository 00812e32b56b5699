// The ranges of memory that files back. Their pages can be given up at any time, and come back when they are read,
// so a run keeps few of them, however many weights it reads. Ranges that no file backs are ignored.
#pragma once

#include <string>
#include <string_view>

namespace rewrite {

/// Lists a map that is never written to privately. It must be destroyed before the map is undone.
class FileMapping {
 public:
  FileMapping(std::string_view bytes, std::string name);
  FileMapping(const FileMapping&) = delete;
  FileMapping& operator=(const FileMapping&) = delete;
  ~FileMapping();

  std::string_view bytes() const { return bytes_; }
  const std::string& name() const { return name_; }

 private:
  std::string_view bytes_;
  std::string name_;
};

/// The one that holds an address, or null.
const FileMapping* mapping_at(const void* address);

/// Advice that a range is about to be read, or is done with.
void load_file_pages(std::string_view range);
void release_file_pages(std::string_view range);

inline constexpr size_t kShortestNoted = size_t{64} << 10;

/// For a reader that will not say when it is done: the range is released once enough others have been read.
void note_reading(std::string_view range);
/// The same for a range under `kShortestNoted`, which that ignores. Reading a bias may map the huge page around it.
void note_short_reading(const char* start);

}  // namespace rewrite
