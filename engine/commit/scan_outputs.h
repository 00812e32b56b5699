// ONNX Runtime runs a Scan only if it can tell the rank of each output of its body. Its inference may have had that
// from a node that a rule has replaced, such as a Reshape.
#pragma once

#include "engine/facts/inference.h"

namespace rewrite {

/// In a model that has changed, declares those ranks where the file does not.
void declare_scan_ranks(Inference& inference);

}  // namespace rewrite
