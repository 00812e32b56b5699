#include "engine/commit/scan_outputs.h"

#include <algorithm>

namespace rewrite {

void declare_scan_ranks(Inference& inference) {
  Graph& graph = inference.environment().graph;
  const std::vector<ScopeId> scopes = graph.scopes();
  if (std::ranges::none_of(scopes, [&](ScopeId scope) { return graph[scope].edited; })) return;
  for (const ScopeId scope : scopes) {
    const NodeId owner = graph[scope].owner;
    if (!owner || graph[owner].pinned || !graph[owner].op.is(Framework::onnx, "Scan")) continue;
    for (const ValueId output : graph[scope].outputs) {
      if (graph[output].declared != nullptr && graph[output].declared->shape) continue;
      Type type = inference.of(output).type;
      if (!type.shape || type.dtype == DType::unknown) continue;
      std::ranges::fill(*type.shape, Dim::unknown());
      graph[output].declared = std::make_shared<const Type>(std::move(type));
      graph[output].redeclared = true;
    }
  }
}

}  // namespace rewrite
