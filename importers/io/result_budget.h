// In TensorFlow and MXNet an attribute says how many results a node has, so a few bytes could fill the memory with
// them.
#pragma once

#include <cstdint>
#include <string_view>

#include "engine/base/error.h"
#include "engine/base/text.h"

namespace rewrite {

/// What the results of one file may take: about a million with short names, and one more for each byte of the file.
class ResultBudget {
 public:
  explicit ResultBudget(uint64_t file_size) : bytes_left_((file_size + kSpareResults) * kBytesOfResult) {}

  /// Each result has a copy of its node's name. Throws when there is no room for them.
  void take(uint64_t results, std::string_view name) {
    const uint64_t each = kBytesOfResult + name.size();
    if (results > bytes_left_ / each) fail("{} has more results than a file of this size may declare", quote(name));
    bytes_left_ -= results * each;
  }

 private:
  static constexpr uint64_t kSpareResults = 1'000'000;
  static constexpr uint64_t kBytesOfResult = 128;
  uint64_t bytes_left_;
};

}  // namespace rewrite
