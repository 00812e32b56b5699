#include "importers/onnx/external_data.h"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "importers/io/wire.h"
#include "importers/onnx/fields.h"

namespace rewrite::onnx {
namespace {

namespace fs = std::filesystem;

uint64_t parse_size(std::string_view key, std::string_view text) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) {
    fail("the {} of its external data, {}, is not a size", key, quote(text));
  }
  return number;
}

bool lies_in(const fs::path& file, const fs::path& folder) {
  return !folder.empty() && std::mismatch(folder.begin(), folder.end(), file.begin(), file.end()).first == folder.end();
}

}  // namespace

StoredBytes ExternalData::find(std::string_view tensor, std::optional<uint64_t> expected_size) {
  std::string_view location;
  uint64_t offset = 0;
  uint64_t length = 0;
  for (const Field& field : Fields(tensor)) {
    if (field.tag != bytes_tag(TensorField::external_data)) continue;
    const std::string_view key = bytes_field(field.payload, EntryField::key);
    const std::string_view value = bytes_field(field.payload, EntryField::value);
    if (key == "location") location = value;
    if (key == "offset" && !value.empty()) offset = parse_size(key, value);
    if (key == "length" && !value.empty()) length = parse_size(key, value);
  }
  auto found = files_.find(location);
  if (found == files_.end()) found = files_.emplace(location, open(location)).first;
  const std::string_view bytes = found->second->bytes();
  const uint64_t size = expected_size.value_or(length);
  if (length != 0 && length != size) fail("its shape needs {} bytes, but its external data has {}", size, length);
  if (offset > bytes.size() || size > bytes.size() - offset) {
    fail("its external data {} is truncated: it has {} bytes, and the tensor needs {} from offset {}", quote(location),
         bytes.size(), size, offset);
  }
  return tensors_[tensor.data()] = {bytes.substr(offset, size), found->second, location, expected_size.has_value()};
}

std::shared_ptr<const InputFile> ExternalData::open(std::string_view location) const {
  if (location.empty() || location.find('\0') != std::string_view::npos)
    fail("its external data has no valid location");
  if (model_path_.empty()) fail("its external data {} cannot be found for a model in memory", quote(location));
  const fs::path relative = fs::path(location).lexically_normal();
  if (relative.is_absolute() || *relative.begin() == "..") {
    fail("its external data {} lies outside the model's folder", quote(location));
  }
  std::error_code error;
  const fs::path folder = fs::path(model_path_).parent_path();
  const fs::path real = fs::canonical(folder / relative, error);
  if (error == std::errc::no_such_file_or_directory) fail("its external data {} is missing", quote(location));
  if (error) fail("its external data {} cannot be read: {}", quote(location), error.message());
  // A download cache links both the model and its data into one store.
  if (!lies_in(real, fs::canonical(folder, error)) && !lies_in(real, fs::canonical(model_path_, error).parent_path())) {
    fail("its external data {} is a link that leads outside the model's folder", quote(location));
  }
  auto file = InputFile::open(real);
  if (file->bytes().starts_with("version https://git-lfs")) {
    fail("its external data {} is a Git LFS pointer; fetch the data with `git lfs pull`", quote(location));
  }
  return file;
}

}  // namespace rewrite::onnx
