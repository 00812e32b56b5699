// The bytes of a file, mapped and never copied. Views into them are valid while the InputFile lives.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace rewrite {

class FileMapping;

class InputFile {
 public:
  /// Throws an Error that names the path and the cause. Only regular files can be read; an empty one is no error.
  static std::shared_ptr<const InputFile> open(const std::string& path);
  /// Bytes that are in no file.
  static std::shared_ptr<const InputFile> from_bytes(std::string bytes);

  InputFile();
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  std::string_view bytes() const { return bytes_; }
  /// Absolute; empty for bytes in memory.
  const std::string& path() const { return path_; }
  /// Whether the path leads to this very file, by whatever name or link.
  bool is_at(const std::string& path) const;
  /// Throws if the file has been written to since it was opened, which changes what the map shows.
  void check_unchanged() const;

 private:
  std::string_view bytes_;
  std::string path_;
  std::string memory_;
  std::unique_ptr<FileMapping> mapping_;
  uint64_t device_ = 0;
  uint64_t inode_ = 0;
  int64_t modified_ = 0;
};

using InputFiles = std::vector<std::shared_ptr<const InputFile>>;

/// The text without a UTF-8 byte order mark at its start.
inline std::string_view without_bom(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

}  // namespace rewrite
