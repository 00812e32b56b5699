#include "importers/io/input_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "engine/base/descriptor.h"
#include "engine/base/error.h"
#include "engine/base/file_pages.h"
#include "engine/base/text.h"

namespace rewrite {
namespace {

int64_t modification_time(const struct stat& status) {
  return int64_t{status.st_mtim.tv_sec} * 1'000'000'000 + status.st_mtim.tv_nsec;
}

[[noreturn]] void cannot_read(const std::string& path, std::string_view cause) {
  fail("{}: cannot read: {}", printable(path), cause);
}

}  // namespace

std::shared_ptr<const InputFile> InputFile::open(const std::string& path) {
  // Without O_NONBLOCK, opening a pipe would wait for its writer.
  const Descriptor descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!descriptor || fstat(descriptor.number(), &status) != 0) cannot_read(path, std::strerror(errno));
  if (S_ISDIR(status.st_mode)) cannot_read(path, "it is a folder");
  if (!S_ISREG(status.st_mode)) cannot_read(path, "it is a pipe or a device; save its content to a file first");

  auto file = std::make_shared<InputFile>();
  file->path_ = std::filesystem::absolute(path);
  file->device_ = status.st_dev;
  file->inode_ = status.st_ino;
  file->modified_ = modification_time(status);
  if (status.st_size == 0) return file;
  const auto size = static_cast<size_t>(status.st_size);
  const void* map = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor.number(), 0);
  if (map == MAP_FAILED) cannot_read(path, std::strerror(errno));
  file->bytes_ = {static_cast<const char*>(map), size};
  file->mapping_ = std::make_unique<FileMapping>(file->bytes_, printable(file->path_));
  return file;
}

std::shared_ptr<const InputFile> InputFile::from_bytes(std::string bytes) {
  auto file = std::make_shared<InputFile>();
  file->memory_ = std::move(bytes);
  file->bytes_ = file->memory_;
  return file;
}

InputFile::InputFile() = default;

InputFile::~InputFile() {
  if (!mapping_) return;
  mapping_.reset();
  munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

bool InputFile::is_at(const std::string& path) const {
  struct stat status {};
  return !path_.empty() && stat(path.c_str(), &status) == 0 && status.st_dev == device_ && status.st_ino == inode_;
}

void InputFile::check_unchanged() const {
  // A file that was deleted, or replaced under its name, still backs the map.
  struct stat status {};
  if (!is_at(path_) || stat(path_.c_str(), &status) != 0) return;
  if (static_cast<size_t>(status.st_size) != bytes_.size() || modification_time(status) != modified_) {
    fail("{}: the file has changed since it was read", printable(path_));
  }
}

}  // namespace rewrite
