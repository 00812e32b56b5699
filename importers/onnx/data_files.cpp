#include "importers/onnx/data_files.h"

#include <filesystem>

#include "engine/base/error.h"
#include "engine/base/file_pages.h"
#include "engine/base/text.h"
#include "importers/io/output_place.h"

namespace rewrite::onnx {
namespace {

namespace fs = std::filesystem;

/// onnx refuses external data behind a link, soft or hard.
bool holds(const fs::path& path, const Rope& content) {
  constexpr size_t kStep = size_t{4} << 20;
  std::error_code error;
  if (!fs::is_regular_file(fs::symlink_status(path, error)) || fs::hard_link_count(path, error) != 1 ||
      fs::file_size(path, error) != content.size()) {
    return false;
  }
  const auto file = InputFile::open(path);
  std::string_view rest = file->bytes();
  bool same = true;
  content.for_each([&](std::string_view piece) {
    for (size_t at = 0; same && at < piece.size(); at += kStep) {
      const std::string_view part = piece.substr(at, kStep);
      same = rest.starts_with(part);
      release_file_pages(rest.substr(0, part.size()));
      release_file_pages(part);
      if (same) rest.remove_prefix(part.size());
    }
  });
  return same;
}

}  // namespace

std::string DataFiles::new_location() const { return fs::path(model_path_).filename().string() + ".data"; }

bool DataFiles::is_shared(std::string_view location, const InputFile& source) const {
  return source.is_at(fs::path(model_path_).parent_path() / location);
}

std::string DataFiles::place(std::string_view wanted, const InputFile& source) {
  const OutputPlace model(model_path_);
  if (!model.is_stream && is_shared(wanted, source) && source.is_at(fs::path(model.target).parent_path() / wanted)) {
    return std::string(wanted);
  }
  Rope content;
  content.borrow(source.bytes());
  return place(wanted, content);
}

std::string DataFiles::place(std::string_view wanted, const Rope& content) {
  std::error_code error;
  const fs::path model = fs::absolute(model_path_, error);
  const OutputPlace destination(model);
  if (destination.is_stream) {
    fail("{}: cannot write: the model has external data, so the output must be a file", printable(model_path_));
  }
  if (!fs::is_directory(model.parent_path(), error)) {
    fail("{}: cannot write: its folder does not exist", printable(model_path_));
  }
  const fs::path folder = fs::canonical(model.parent_path(), error);
  if (folder != fs::path(destination.target).parent_path()) {
    fail(
        "{}: cannot write: it is a link into another folder, and external data can lie in only one; name the file "
        "itself",
        printable(model_path_));
  }
  for (size_t attempt = 0;; ++attempt) {
    std::string location = attempt == 0 ? std::string(wanted) : fmt::format("{}.{}", wanted, attempt);
    const fs::path path = (folder / location).lexically_normal();
    if (path == destination.target || !claimed_.insert(path).second) continue;
    if (fs::exists(fs::symlink_status(path, error))) {
      if (holds(path, content)) return location;
      continue;
    }
    files_.add_folder(path.parent_path());
    files_.add_unclaimed(path, content);
    return location;
  }
}

}  // namespace rewrite::onnx
