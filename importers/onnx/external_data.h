// The files that hold a model's weights outside it. None that lies outside the model's folder is ever opened.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "importers/io/input_file.h"

namespace rewrite::onnx {

struct StoredBytes {
  std::string_view bytes;
  std::shared_ptr<const InputFile> file;
  std::string_view location;
  bool size_is_known = true;
};

class ExternalData {
 public:
  using Files = std::map<std::string_view, std::shared_ptr<const InputFile>>;

  /// By the first byte of each tensor's message.
  using Tensors = std::unordered_map<const char*, StoredBytes>;

  /// An empty path stands for a model in memory, which can have no external data.
  explicit ExternalData(std::string model_path = {}) : model_path_(std::move(model_path)) {}

  /// The bytes that a tensor's external_data entries point to. Throws if they are not there.
  StoredBytes find(std::string_view tensor, std::optional<uint64_t> expected_size);
  /// By `location`, as the model spells it.
  const Files& files() const { return files_; }
  /// All that were asked for.
  const Tensors& tensors() const { return tensors_; }

 private:
  std::shared_ptr<const InputFile> open(std::string_view location) const;

  std::string model_path_;
  Files files_;
  Tensors tensors_;
};

}  // namespace rewrite::onnx
