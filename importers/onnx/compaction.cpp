#include "importers/onnx/compaction.h"

#include <algorithm>

namespace rewrite::onnx {
namespace {

/// The bytes that the ranges cover; tied weights overlap.
uint64_t covered(std::vector<std::string_view>& ranges) {
  std::ranges::sort(ranges, {}, [](std::string_view range) { return range.data(); });
  uint64_t bytes = 0;
  const char* reached = ranges.empty() ? nullptr : ranges.front().data();
  for (const std::string_view range : ranges) {
    const char* start = std::max(reached, range.data());
    reached = std::max(reached, range.data() + range.size());
    bytes += static_cast<uint64_t>(reached - start);
  }
  return bytes;
}

}  // namespace

std::set<std::string_view> files_to_vacate(const ExternalData& external, const Census& kept, const DataFiles& output) {
  if (!kept.complete) return {};
  struct Use {
    std::vector<std::string_view> before, after;
    bool sizes_are_known = true;
  };
  std::map<std::string_view, Use> uses;
  for (const auto& [message, tensor] : external.tensors()) {
    uses[tensor.location].before.push_back(tensor.bytes);
    uses[tensor.location].sizes_are_known &= tensor.size_is_known;
  }
  for (const StoredBytes* tensor : kept.tensors) uses[tensor->location].after.push_back(tensor->bytes);

  std::set<std::string_view> vacated;
  for (auto& [location, use] : uses) {
    const InputFile& file = *external.files().at(location);
    const uint64_t needed = covered(use.after);
    if (!use.sizes_are_known || needed == covered(use.before)) continue;
    if (!output.is_shared(location, file) || needed * 10 < file.bytes().size() * 9) vacated.insert(location);
  }
  return vacated;
}

}  // namespace rewrite::onnx
