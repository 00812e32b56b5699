// The names of the external data beside an output. A file that is already there is used if it holds the very same
// bytes, and is otherwise left alone: some other model may depend on it.
#pragma once

#include <set>
#include <string>

#include "importers/io/output_files.h"

namespace rewrite::onnx {

class DataFiles {
 public:
  DataFiles(std::string model_path, OutputFiles& files) : model_path_(std::move(model_path)), files_(files) {}

  /// Sees to it that the content is beside the model, and gives its location: `wanted`, or that with a number.
  std::string place(std::string_view wanted, const Rope& content);
  /// The same for a whole file of the input, which is not copied if it is there already.
  std::string place(std::string_view wanted, const InputFile& source);

  /// Whether a file of the input is where the output would look for it.
  bool is_shared(std::string_view location, const InputFile& source) const;
  /// The location for data that no file of the input holds.
  std::string new_location() const;

 private:
  std::string model_path_;
  OutputFiles& files_;
  std::set<std::string> claimed_;
};

}  // namespace rewrite::onnx
