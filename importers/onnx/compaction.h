// Which files of external data a result does without, because they hold weights that it has dropped.
#pragma once

#include <set>
#include <string_view>

#include "importers/onnx/data_files.h"
#include "importers/onnx/weights.h"

namespace rewrite::onnx {

/// The locations of the files that have lost a tensor, but for those that cost nothing to share and are still nearly
/// all in use. A file whose every tensor is kept is never among them, so an untouched model keeps its bytes.
std::set<std::string_view> files_to_vacate(const ExternalData& external, const Census& kept, const DataFiles& output);

}  // namespace rewrite::onnx
