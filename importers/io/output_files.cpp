#include "importers/io/output_files.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <set>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "importers/io/output_place.h"
#include "importers/io/transfer.h"

namespace rewrite {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot_write(const std::string& path, int cause) {
  fail("{}: cannot write: {}", printable(path), std::strerror(cause));
}

void require(bool succeeded, const std::string& path) {
  if (!succeeded) cannot_write(path, errno);
}

Rope borrowing(std::string_view bytes) {
  Rope content;
  content.borrow(bytes);
  return content;
}

/// A file with no name leaves nothing behind even if the process is killed, but not every file system has them.
int open_unnamed(const fs::path& folder) {
  return access("/proc/self/fd", X_OK) == 0 ? open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666) : -1;
}

bool descriptors_are_scarce(const Descriptor& newest) {
  rlimit limit{};
  return getrlimit(RLIMIT_NOFILE, &limit) != 0 || static_cast<rlim_t>(newest.number()) > limit.rlim_cur / 2;
}

bool sync_to_disk(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file && fsync(file.number()) == 0;
}

/// Fails if the name is taken, on the file systems that can tell.
bool rename_to_free_name(const std::string& from, const std::string& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
  return (errno == EINVAL || errno == ENOSYS) && std::rename(from.c_str(), to.c_str()) == 0;
}

}  // namespace

OutputFiles::OutputFiles(InputFiles sources) : sources_(std::move(sources)) { check_sources(); }

void OutputFiles::check_sources() const {
  for (const auto& source : sources_) source->check_unchanged();
}

void OutputFiles::add_folder(const std::string& path) {
  fs::path folder;
  for (const fs::path& part : fs::path(path)) {
    std::error_code error;
    if (fs::is_directory(folder /= part, error)) continue;
    if (!signals_) signals_.emplace();
    require(mkdir(folder.c_str(), 0777) == 0, folder);
    folders_.push_back(folder);
  }
}

void OutputFiles::add(const std::string& path, const Rope& content) {
  try {
    stage(path, content);
  } catch (const std::system_error& error) {
    // Writing from the map of a file that was cut short fails too.
    check_sources();
    cannot_write(path, error.code().value());
  }
}

void OutputFiles::add_copy(const std::string& path, const InputFile& source) {
  add(path, borrowing(source.bytes()));
  source.check_unchanged();
}

void OutputFiles::add_unclaimed(const std::string& path, const Rope& content) {
  if (access(path.c_str(), F_OK) == 0) cannot_write(path, EEXIST);
  add(path, content);
  files_.back().unclaimed = true;
}

void OutputFiles::remove(const std::string& path) {
  std::error_code error;
  if (!fs::exists(fs::symlink_status(path, error))) return;
  Pending& file = files_.emplace_back();
  file.path = path;
  file.target = fs::canonical(fs::absolute(path).parent_path()) / fs::path(path).filename();
  file.replaces = true;
}

void OutputFiles::stage(const std::string& path, const Rope& content) {
  const OutputPlace destination(path);
  if (destination.is_stream) {
    const Descriptor stream(destination.descriptor ? fcntl(*destination.descriptor, F_DUPFD_CLOEXEC, 0)
                                                   : open(path.c_str(), O_WRONLY | O_CLOEXEC));
    require(static_cast<bool>(stream), path);
    return fill_stream(stream, content);
  }
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  require(exists ? access(path.c_str(), W_OK) == 0 : errno == ENOENT && !path.empty(), path);

  Pending& file = files_.emplace_back();
  file.path = path;
  file.target = destination.target;
  file.temporary = temporary_beside(file.target);
  file.replaces = exists;
  std::optional<Descriptor> named;
  if (!file.unnamed.emplace(open_unnamed(fs::path(file.target).parent_path()))) {
    file.unnamed.reset();
    if (!signals_) signals_.emplace();
    named.emplace(open(file.temporary.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666));
  }
  const Descriptor& opened = named ? *named : *file.unnamed;
  require(static_cast<bool>(opened), path);
  if (exists) {
    // Only some users may give a file away.
    std::ignore = fchown(opened.number(), old.st_uid, old.st_gid);
    fchmod(opened.number(), old.st_mode & 0777);
  }
  fill_file(opened, content);
  if (named) return require(named->close(), path);
  if (descriptors_are_scarce(opened)) give_temporary_name(file);
}

void OutputFiles::give_temporary_name(Pending& file) {
  if (!signals_) signals_.emplace();
  if (!file.unnamed) return;
  const std::string self = fmt::format("/proc/self/fd/{}", file.unnamed->number());
  require(linkat(AT_FDCWD, self.c_str(), AT_FDCWD, file.temporary.c_str(), AT_SYMLINK_FOLLOW) == 0, file.path);
  require(file.unnamed->close(), file.path);
  file.unnamed.reset();
}

/// Several files that replace others would otherwise be half old and half new for a moment.
void OutputFiles::switch_together() {
  const auto is_member = [](const Pending& file) { return !file.unclaimed; };
  if (std::ranges::count_if(files_, is_member) < 2 || std::ranges::none_of(files_, &Pending::replaces)) return;
  std::vector<Switchover::Name> names;
  for (Pending& file : files_) {
    if (file.replaces) {
      const std::string backup = temporary_beside(file.target);
      if (link(file.target.c_str(), backup.c_str()) != 0) {
        return require(errno == EPERM || errno == EOPNOTSUPP || errno == ENOSYS, file.path);
      }
      file.backup = backup;
    }
    if (is_member(file)) names.push_back({file.target, file.backup, file.temporary});
  }
  for (Pending& file : files_) file.displaced = true;
  try {
    switchover_.emplace().turn(names);
  } catch (const std::system_error& error) {
    cannot_write(files_.back().path, error.code().value());
  }
}

/// Not every file system can, so a failure is no error.
void OutputFiles::sync_folders() const {
  std::set<std::string> folders;
  for (const Pending& file : files_) folders.insert(fs::path(file.target).parent_path());
  for (const std::string& folder : folders) sync_to_disk(folder);
}

void OutputFiles::commit() {
  // The only copy of a model is not given up before its successor is on the disk.
  const bool durable = std::ranges::any_of(files_, [&](const Pending& file) {
    return file.replaces && std::ranges::any_of(sources_, [&](const auto& source) { return source->is_at(file.path); });
  });
  for (const Pending& file : files_) {
    if (!durable || file.temporary.empty()) continue;
    require(file.unnamed ? fsync(file.unnamed->number()) == 0 : sync_to_disk(file.temporary), file.path);
  }
  check_sources();
  HeldSignals::check();

  for (Pending& file : files_) {
    give_temporary_name(file);
    if (!file.unclaimed) continue;
    require(rename_to_free_name(file.temporary, file.target), file.path);
    file.displaced = true;
  }
  if (durable && files_.size() > 1) sync_folders();
  switch_together();
  for (Pending& file : files_) {
    if (file.unclaimed) continue;
    const char* target = file.target.c_str();
    require((file.temporary.empty() ? unlink(target) : std::rename(file.temporary.c_str(), target)) == 0, file.path);
    file.displaced = true;
  }
  if (durable) sync_folders();

  for (Pending& file : files_) {
    file.displaced = false;
    file.temporary.clear();
  }
  folders_.clear();
  clean_up();
}

void OutputFiles::clean_up() {
  bool restored = true;
  for (const Pending& file : files_) {
    if (!file.displaced) continue;
    if (!file.backup.empty()) restored = std::rename(file.backup.c_str(), file.target.c_str()) == 0 && restored;
    if (!file.replaces) unlink(file.target.c_str());
  }
  // What could not be put back may be the only copy, or what a name still leads to.
  if (!restored && switchover_) switchover_->leave();
  for (const Pending& file : files_) {
    if (restored && !file.temporary.empty()) unlink(file.temporary.c_str());
    if (restored && !file.backup.empty()) unlink(file.backup.c_str());
  }
  files_.clear();
  switchover_.reset();
  for (; !folders_.empty(); folders_.pop_back()) rmdir(folders_.back().c_str());
  signals_.reset();
}

void write_file(const std::string& path, const Rope& content, InputFiles sources) {
  OutputFiles files(std::move(sources));
  files.add(path, content);
  files.commit();
}

void write_text(const std::string& path, std::string_view text) { write_file(path, borrowing(text)); }

void replace_text(const std::string& path, std::string_view before, std::string_view after) {
  const auto file = InputFile::open(path);
  if (file->bytes() != before) fail("{}: the file has changed since it was read", printable(path));
  write_file(path, borrowing(after), {file});
}

}  // namespace rewrite
